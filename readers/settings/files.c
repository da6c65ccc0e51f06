// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Finds a node's files, and tells modprobe's lines from YAML, even where one paste holds both. */
#include "readers/settings/lnetctl.h"
#include "readers/settings/modprobe.h"
#include "util/paste.h"
#include "util/text.h"
#include "util/units.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define MAX_COMMAND 16384
#define MAX_STRAYS  20

struct sorting {
	struct config *config;
	const char *file;
	FILE *rest; /* every line but modprobe's, which are left blank */
	bool has_commands, has_yaml;

	char command[MAX_COMMAND];
	struct place command_place; /* set while a command is being continued */

	/* Lines that are neither, which matter if the file turns out not to be YAML. */
	size_t stray_count;
	struct stray {
		uint32_t line;
		bool on_top;
		char start[48];
	} strays[MAX_STRAYS];
};

/* Also behind pdsh's "host: " or a mail's "> ", and in JSON, which is YAML too. */
static bool starts_yaml(const char *text)
{
	const char *second = strchr(text, ' ');

	return lnetctl_starts_section(text) || *text == '{' ||
	       (second && second > text && strchr(":>", second[-1]) &&
		lnetctl_starts_section(second));
}

static void end_command(struct sorting *s)
{
	if (s->command_place.file && s->command[0] != '#')
		modprobe_read(s->config, s->command, s->command_place);
	s->command_place.file = NULL;
	s->command[0] = 0;
}

static int add_to_command(struct sorting *s, const char *text, uint32_t line, struct lnd_error *why)
{
	size_t len = strlen(s->command), more = strlen(text);
	bool continues = more && text[more - 1] == '\\';

	if (len + more >= MAX_COMMAND)
		return lnd_fail(why, -E2BIG, "%s:%u: the line is longer than the limit of %d bytes",
				s->file, line, MAX_COMMAND);
	if (!s->command_place.file)
		s->command_place = (struct place){ s->file, line };
	else if (s->command[0] == '#' && modprobe_is_command(text))
		config_note(
			s->config, SEVERITY_WARNING, "no-effect", (struct place){ s->file, line },
			"the line has no effect: the comment before it ends in '\\', which continues it");
	memcpy(s->command + len, text, more - continues);
	s->command[len + more - continues] = 0;
	if (!continues)
		end_command(s);
	return 0;
}

static void add_stray(struct sorting *s, const char *text, uint32_t line)
{
	struct stray *stray = &s->strays[s->stray_count];

	if (s->stray_count == MAX_STRAYS)
		return;
	s->stray_count++;
	stray->line = line;
	stray->on_top = !s->has_commands;
	snprintf(stray->start, sizeof(stray->start), "%s", text);
}

static int sort_line(struct sorting *s, char *line, uint32_t number, struct lnd_error *why)
{
	size_t len = paste_tidy(line);
	const char *text = line + strspn(line, " \t");

	if (*text != '#' && !text_is_utf8(text))
		return lnd_fail(why, -EILSEQ, "%s:%u: this line is not UTF-8; " TEXT_UTF8_REMEDY,
				s->file, number);
	/* A paste that doubles line ends puts a blank line after each backslash. */
	if (s->command_place.file && s->command[0] != '#' && modprobe_is_command(text))
		end_command(s);
	if (s->command_place.file && len) {
		fputc('\n', s->rest);
		return add_to_command(s, line, number, why);
	}
	if (modprobe_is_command(text) || (*line == '#' && line[len - 1] == '\\' && !s->has_yaml)) {
		s->has_commands |= *line != '#';
		fputc('\n', s->rest);
		return add_to_command(s, text, number, why);
	}
	fprintf(s->rest, "%s\n", line);
	if (!*text || *text == '#' || s->has_yaml || paste_is_decoration(text))
		return 0;
	s->has_yaml = starts_yaml(text);
	if (!s->has_yaml)
		add_stray(s, text, number);
	return 0;
}

static int sort_lines(struct sorting *s, struct input *in, struct lnd_error *why)
{
	struct input_line line;
	size_t size = 0;
	int got;

	while ((got = input_line(in, &line, why)) > 0) {
		size += line.len + 1;
		if (size > CONFIG_MAX_SIZE)
			return lnd_fail(why, -E2BIG,
					"%s is larger than the limit of %s for settings", s->file,
					size_str(CONFIG_MAX_SIZE).text);
		if (line.had_nul)
			return lnd_fail(
				why, -EILSEQ,
				"%s is not a text file; for a capture, use 'lndtrace explain'",
				s->file);
		got = sort_line(s, line.text, line.number, why);
		if (got)
			break;
	}
	if (!got && !size && !s->config->folders)
		return lnd_fail(why, -ENODATA, "%s is empty; did the command that wrote it fail?",
				s->file);
	end_command(s);
	return got;
}

/* Returns whether it looks like a slip in a line of settings, rather than like a title. */
static bool note_slip(struct sorting *s, const struct stray *stray)
{
	struct place place = { s->file, stray->line };
	char word[sizeof(stray->start)];
	struct guess guess = { .word = word };

	snprintf(word, sizeof(word), "%.*s", (int)strcspn(stray->start, " \t="), stray->start);
	guess_offer(&guess, "options");
	if (guess.best && (strchr(stray->start, '=') || !stray->on_top))
		config_note(
			s->config, SEVERITY_WARNING, "no-effect", place,
			"modprobe has no command '%s', so the line has no effect; did you mean options?",
			word);
	else if (param_find(MODULE_O2IBLND, word) || param_find(MODULE_LNET, word))
		config_note(
			s->config, SEVERITY_WARNING, "no-effect", place,
			"the line has no effect: start it with 'options MODULE', or end the one before with '\\'");
	else
		return false;
	return true;
}

static int judge_strays(struct sorting *s, struct lnd_error *why)
{
	bool slips = false;

	for (const struct stray *stray = s->strays; stray < s->strays + s->stray_count; stray++) {
		if (note_slip(s, stray))
			slips = true;
		else if (!stray->on_top && !s->has_yaml)
			config_note(s->config, SEVERITY_WARNING, "no-effect",
				    (struct place){ s->file, stray->line },
				    "the line has no effect: '%s' is no modprobe command",
				    stray->start);
	}
	if (!s->stray_count || slips || s->has_commands || s->has_yaml)
		return 0;
	return lnd_fail(
		why, -EINVAL,
		"%s:%u: this is neither a modprobe.d file nor lnetctl's YAML, which has a line 'net:'; for a log, use 'lndtrace explain'",
		s->file, s->strays[0].line);
}

static int read_yaml(struct sorting *s, const char *text, size_t len, struct lnd_error *why)
{
	struct yaml_file yaml;
	int err = yaml_load_memory(s->file, text, len, &lnetctl_yaml_options, &yaml, why);

	if (err)
		return err;
	err = lnetctl_read(s->config, yaml.root, s->file, why);
	yaml_free(&yaml);
	return err;
}

static const char *keep_name(struct config *config, const char *name, struct lnd_error *why)
{
	char *copy = config->file_count < CONFIG_MAX_FILES ? strdup(name) : NULL;

	if (copy)
		config->files[config->file_count++] = copy;
	else
		lnd_fail(why, 0, "%s: more than the limit of %d files", name, CONFIG_MAX_FILES);
	return copy;
}

int config_read_input(struct config *config, struct input *in, struct lnd_error *why)
{
	struct sorting s = { .config = config, .file = keep_name(config, input_name(in), why) };
	char *rest = NULL;
	size_t len = 0;
	int err = 0;

	if (!s.file)
		return -E2BIG;
	s.rest = open_memstream(&rest, &len);
	if (s.rest)
		err = sort_lines(&s, in, why);
	if ((!s.rest || fclose(s.rest)) && !err)
		err = lnd_fail(why, -ENOMEM, "out of memory reading %s", s.file);
	if (!err)
		err = judge_strays(&s, why);
	if (!err && s.has_yaml)
		err = read_yaml(&s, rest, len, why);
	free(rest);
	return err;
}

static int read_file(struct config *config, const char *path, struct lnd_error *why)
{
	struct input *in;
	int err = input_open(path, &in, why);

	if (err)
		return err;
	err = config_read_input(config, in, why);
	input_close(in);
	return err;
}

static bool has_suffix(const char *name, const char *suffix)
{
	const char *dot = strrchr(name, '.');

	return dot && !strcmp(dot, suffix);
}

/* A copy such as lustre.conf.rpmsave looks as if it applied. */
static void note_if_passed_over(struct config *config, const char *path)
{
	struct config *trial = config_new(config->release, config->opa);

	if (trial && !read_file(trial, path, NULL) && trial->has_settings)
		config_note(config, SEVERITY_WARNING, "no-effect",
			    (struct place){ keep_name(config, path, NULL), 0 },
			    "the file has no effect: modprobe reads only names that end in .conf");
	config_free(trial);
}

static int read_folder(struct config *config, const char *folder, struct lnd_error *why);

static int read_entry(struct config *config, const char *folder, const char *name,
		      struct lnd_error *why)
{
	char path[PATH_MAX];
	struct stat status;

	snprintf(path, sizeof(path), "%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/",
		 name);
	if (*name == '.' || stat(path, &status))
		return 0;
	if (S_ISDIR(status.st_mode))
		return strcmp(name, "modprobe.d") ? 0 : read_folder(config, path, why);
	if (!S_ISREG(status.st_mode))
		return 0;
	if (has_suffix(name, ".conf") || has_suffix(name, ".yaml") || has_suffix(name, ".yml"))
		return read_file(config, path, why);
	if (status.st_size < MAX_COMMAND)
		note_if_passed_over(config, path);
	return 0;
}

/* In modprobe's order, so that a later file wins. */
static int read_folder(struct config *config, const char *folder, struct lnd_error *why)
{
	struct dirent **entries;
	int count = scandir(folder, &entries, NULL, alphasort);
	size_t files = config->file_count;
	int err = 0;

	if (count < 0)
		return lnd_fail(why, -errno, "cannot read %s: %s", folder, strerror(errno));
	config->folders++;
	for (int i = 0; i < count; i++) {
		if (!err)
			err = read_entry(config, folder, entries[i]->d_name, why);
		free(entries[i]);
	}
	config->folders--;
	free(entries);
	if (!err && config->file_count == files)
		return lnd_fail(why, -ENOENT, "%s holds no .conf or .yaml file", folder);
	return err;
}

int config_read(struct config *config, const char *path, struct lnd_error *why)
{
	const char *comma = strchr(path, ',');
	char first[PATH_MAX];
	struct stat status;
	int err;

	if (!stat(path, &status))
		return (S_ISDIR(status.st_mode) ? read_folder : read_file)(config, path, why);
	if (!comma)
		return read_file(config, path, why);
	snprintf(first, sizeof(first), "%.*s", (int)(comma - path), path);
	err = config_read(config, first, why);
	return err ? err : config_read(config, comma + 1, why);
}
