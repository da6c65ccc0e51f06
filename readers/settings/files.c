// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "readers/settings/files.h"

#include "readers/settings/addresses.h"
#include "readers/settings/modprobe.h"
#include "util/paste.h"
#include "util/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define MAX_COMMAND 16384
#define MAX_STRAYS  20

struct sorting {
	struct config *config;
	const char *file;
	FILE *rest; /* every line but modprobe's, which are left blank */
	bool has_commands, has_yaml, has_addresses;
	struct address_reader addresses;

	char command[MAX_COMMAND];
	struct place command_place; /* set while a command is being continued */
	bool is_lnets;		    /* that command is meant for one of LNet's modules */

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

static int refuse_charset(const struct sorting *s, uint32_t number, struct lnd_error *why)
{
	return lnd_fail(why, -EILSEQ, "%s:%u: this line is not UTF-8; " TEXT_UTF8_REMEDY, s->file,
			number);
}

static int sort_line(struct sorting *s, char *line, uint32_t number, struct lnd_error *why)
{
	size_t len = paste_tidy(line);
	const char *text = line + strspn(line, " \t");

	if (*text != '#' && !text_is_utf8(text))
		return refuse_charset(s, number, why);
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
	if (addresses_read_line(&s->addresses, s->config, line)) {
		s->has_addresses = true;
		fputc('\n', s->rest);
		return 0;
	}
	fprintf(s->rest, "%s\n", line);
	if (!*text || *text == '#' || s->has_yaml || paste_is_decoration(text))
		return 0;
	s->has_yaml = starts_yaml(text);
	if (!s->has_yaml)
		add_stray(s, text, number);
	return 0;
}

/* A line that modprobe itself will read, with whatever an editor has put into it. */
static int sort_exact_line(struct sorting *s, char *line, uint32_t number, struct lnd_error *why)
{
	bool is_first = !s->command_place.file;
	char meant[128];

	snprintf(meant, sizeof(meant), "%s", line);
	meant[strcspn(meant, "\r")] = 0;
	paste_tidy(meant);
	if (is_first)
		s->is_lnets = modprobe_is_for_lnet(meant);
	if (s->is_lnets)
		modprobe_note_characters(s->config, line, (struct place){ s->file, number });
	modprobe_trim(line);
	if (is_first && !modprobe_is_command(meant))
		return sort_line(s, line, number, why);
	if (s->is_lnets && !text_is_utf8(line))
		return refuse_charset(s, number, why);
	s->has_commands |= is_first;
	fputc('\n', s->rest);
	return add_to_command(s, line, number, why);
}

static int sort_lines(struct sorting *s, const struct host_file *file, struct lnd_error *why)
{
	char *copy = strdup(file->text), *rest = copy;
	int err = copy ? 0 : lnd_fail(why, -ENOMEM, "out of memory reading %s", s->file);

	if (!err && !file->len && !file->in_folder)
		err = lnd_fail(why, -ENODATA, "%s is empty; did the command that wrote it fail?",
			       s->file);
	for (uint32_t i = 0; !err && rest && *rest; i++)
		err = (file->is_exact ? sort_exact_line : sort_line)(
			s, strsep(&rest, "\n"), file->lines ? file->lines[i] : i + 1, why);
	end_command(s);
	free(copy);
	return err;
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
	if (!s->stray_count || slips || s->has_commands || s->has_yaml || s->has_addresses)
		return 0;
	return lnd_fail(
		why, -EINVAL,
		"%s:%u: this is neither a modprobe.d file nor lnetctl's YAML, which has a line 'net:'; for a log, use 'lndtrace explain'",
		s->file, s->strays[0].line);
}

static int load_yaml(const struct host_file *file, const char *text, size_t len,
		     struct lnetctl_file *out, struct lnd_error *why)
{
	const char *slash = strrchr(file->name, '/');
	char name[sizeof(why->text)];
	int err;

	snprintf(name, sizeof(name), "%s%s", file->name,
		 file->lines ? " (counting this host's lines only)" : "");
	err = yaml_load_memory(name, text, len, &lnetctl_yaml_options, &out->yaml, why);
	if (err) {
		out->yaml.root = NULL;
		return err;
	}
	out->lines = file->lines;
	out->line_count = file->line_count;
	out->is_listing = strcmp(slash ? slash + 1 : file->name, "lnet.conf") != 0 &&
			  lnetctl_is_listing(out->yaml.root);
	return 0;
}

const char *config_keep_name(struct config *config, const char *name)
{
	char *copy = config->file_count < CONFIG_MAX_FILES ? strdup(name) : NULL;

	if (copy)
		config->files[config->file_count++] = copy;
	return copy;
}

int settings_file_read(struct config *config, const struct host_file *file,
		       struct lnetctl_file *yaml, struct lnd_error *why)
{
	struct sorting s = { .config = config, .file = config_keep_name(config, file->name) };
	char *rest = NULL;
	size_t len = 0;
	int err = 0;

	*yaml = (struct lnetctl_file){ .name = s.file };
	s.rest = s.file ? open_memstream(&rest, &len) : NULL;
	if (s.rest)
		err = sort_lines(&s, file, why);
	if ((!s.rest || fclose(s.rest)) && !err)
		err = lnd_fail(why, -ENOMEM, "out of memory reading %s", file->name);
	if (!err)
		err = judge_strays(&s, why);
	if (!err && s.has_yaml)
		err = load_yaml(file, rest, len, yaml, why);
	free(rest);
	return err;
}
