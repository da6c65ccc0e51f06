// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "readers/settings/modprobe.h"

#include "util/paste.h"
#include "util/text.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t"

bool modprobe_is_command(const char *line)
{
	static const char *const commands[] = { "options",   "alias",	"install", "remove",
						"blacklist", "softdep", "weakdep" };
	size_t len;

	line += strspn(line, BLANKS);
	len = strcspn(line, BLANKS);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (len == strlen(commands[i]) && !strncmp(line, commands[i], len))
			return true;
	return false;
}

/* Cut the next word out of @rest, without its double quotes. @open is set if one is never closed.
 */
static char *next_word(char **rest, bool *open)
{
	char *word = *rest + strspn(*rest, BLANKS), *to = word, *from = word;
	char quote = 0;

	if (!*word)
		return NULL;
	for (; *from && (quote || !strchr(BLANKS, *from)); from++) {
		if (*from == quote)
			quote = 0;
		else if (!quote && *from == '"')
			quote = *from;
		else
			*to++ = *from;
	}
	*rest = from + (*from != 0);
	*to = 0;
	*open = quote;
	return word;
}

/* The kernel and modprobe take '-' and '_' for the same. */
static void underscore(char *name)
{
	while ((name = strchr(name, '-')))
		*name = '_';
}

/* MODULE_OTHER stands for libcfs, which lnet needs; -1 for a module that is not LNet's. */
static int module_named(const char *name)
{
	for (enum module module = 0; module < MODULE_OTHER; module++)
		if (!strcmp(name, module_names[module]))
			return module;
	return strcmp(name, "libcfs") ? -1 : MODULE_OTHER;
}

bool modprobe_is_for_lnet(const char *line)
{
	char command[16], module[16];

	if (sscanf(line, "%15s %15[^ \t\\]", command, module) != 2)
		return false;
	underscore(module);
	return (!strcmp(command, "options") || !strcmp(command, "install")) &&
	       (module_named(module) >= 0 || !strcmp(module, "ko2iblnd_opa"));
}

static size_t trimmed_len(const char *line)
{
	size_t len = strlen(line);

	while (len && strchr(BLANKS "\r", line[len - 1]))
		len--;
	return len;
}

static bool fails_to_continue(const char *line, size_t len)
{
	return len && line[len - 1] == '\\' && line[len];
}

void modprobe_trim(char *line)
{
	size_t len = trimmed_len(line);

	line[len - fails_to_continue(line, len)] = 0;
}

/* The code point of the first that paste_tidy() would replace before any remark, or 0. */
static unsigned find_lookalike(const char *line)
{
	for (const unsigned char *c = (const unsigned char *)line; *c && *c != '#'; c++) {
		char one[4];

		if (*c < 0xc2 || *c >= 0xf0)
			continue;
		snprintf(one, sizeof(one), "%.*s", *c < 0xe0 ? 2 : 3, (const char *)c);
		paste_tidy(one);
		if (!(*one & 0x80))
			return *c < 0xe0 ? (*c & 0x1f) << 6 | (c[1] & 0x3f) :
					   (*c & 0xf) << 12 | (c[1] & 0x3f) << 6 | (c[2] & 0x3f);
	}
	return 0;
}

void modprobe_note_characters(struct config *config, const char *line, struct place place)
{
	unsigned code = find_lookalike(line);
	size_t len = trimmed_len(line);

	if (code)
		config_note(
			config, SEVERITY_ERROR, "bad-character", place,
			"the line holds U+%04X, %s, which modprobe takes as part of a word; type the line again in plain ASCII",
			code,
			code == 0xfeff			 ? "a byte-order mark" :
			code == 0xa0			 ? "a no-break space" :
			code >= 0x2018 && code <= 0x201d ? "a typographic quote" :
							   "a typographic space or dash");
	if (fails_to_continue(line, len))
		config_note(
			config, SEVERITY_ERROR, "bad-character", place,
			"%s follows the '\\', so modprobe does not join the next line to this one; remove it",
			line[len] == '\r' ? "a carriage return (U+000D)" : "a blank");
	else if (len && line[len] == '\r' && !strncmp(line, "install", 7))
		config_note(
			config, SEVERITY_ERROR, "bad-character", place,
			"the shell takes the carriage return (U+000D) as part of the command; save the file with Unix line ends");
}

/* The command runs in place of loading the module. Only a module's first counts. */
static void read_install(struct config *config, const char *name, char *rest, struct place place)
{
	int found = module_named(name);
	enum module module = found == MODULE_OTHER ? MODULE_LNET : found;
	bool is_simple = strcspn(rest, ";|&`$") >= strcspn(rest, "#"), open;
	const char *program = next_word(&rest, &open), *base;

	if (found < 0 || !program || config->has_install[found])
		return;
	config->has_install[found] = true;
	base = strrchr(program, '/') ? strrchr(program, '/') + 1 : program;
	if (is_simple && module == MODULE_O2IBLND && !strcmp(base, "ko2iblnd-probe"))
		return;
	config->has_settings = true;
	if (is_simple && (!strcmp(base, "false") || !strcmp(base, "true"))) {
		config_refuse(
			config, module, place,
			"modprobe runs %.64s in place of loading %s; remove the line if the node needs that module",
			program, name);
		return;
	}
	config->may_not_load[module] = true;
	config_note(
		config, SEVERITY_WARNING, "not-checked", place,
		"modprobe runs a command in place of loading %s, so whether it loads is not checked",
		name);
}

/* These are libcfs's, and from 2.15 also lnet's. */
static void read_partitions(struct config *config, const char *name, const char *value)
{
	struct config_partitions *partitions = &config->partitions;

	if (value && !strcmp(name, "cpu_npartitions"))
		partitions->asked = (int)strtol(value, NULL, 0);
	if (!value || strcmp(name, "cpu_pattern") != 0)
		return;
	partitions->has_no_pattern = !*value;
	partitions->in_pattern = 0;
	/* Other patterns, such as "N", follow the node's NUMA layout. */
	if (isdigit((unsigned char)value[strspn(value, "Nn" BLANKS)]))
		for (; *value; value++)
			partitions->in_pattern += *value == '[';
}

static void read_libcfs_options(struct config *config, char *rest)
{
	char *value;
	bool open;

	while ((value = next_word(&rest, &open))) {
		char *name = strsep(&value, "=");

		underscore(name);
		read_partitions(config, name, value);
	}
}

static void set_number(struct config *config, const struct param *param, const char *text,
		       struct place place)
{
	const struct setting before = config->options[param - config_params];
	const char *module = module_names[param->module], *refusal;
	char *end;
	long long value = strtoll(text, &end, 0);

	if (end == text || *end || isspace((unsigned char)*text)) {
		config_refuse(config, param->module, place,
			      "%s takes a whole number, not '%.40s'; the %s module will not load",
			      param->name, text, module);
		return;
	}
	refusal = config_set_option(config, param, value, place);
	if (refusal) {
		config_refuse(config, param->module, place,
			      "%s=%.40s keeps the %s module from loading: %s", param->name, text,
			      module, refusal);
		return;
	}
	if (text[0] == '0' && value > 7 && (text[1] | 0x20) != 'x')
		config_note(config, SEVERITY_WARNING, "octal", place,
			    "%s=%.40s means %lld: a leading 0 makes it octal", param->name, text,
			    value);
	if (before.place.file && before.asked != value)
		config_note(config, SEVERITY_WARNING, "overridden", before.place,
			    "%s=%d has no effect: %.150s:%u sets it to %lld", param->name,
			    before.asked, place.file, place.line, value);
}

static const char *owner_of(const char *name)
{
	for (enum module module = 0; module < MODULE_OTHER; module++)
		if (param_find(module, name))
			return module_names[module];
	return NULL;
}

static void note_unknown(struct config *config, enum module module, const char *name,
			 struct place place)
{
	const char *owner = owner_of(name);
	struct guess guess = { .word = name };
	char prefixed[80];

	snprintf(prefixed, sizeof(prefixed), "lnet_%s", name);
	for (const struct param *param = config_params; param->name; param++)
		if (param->module == module)
			guess_offer(&guess, param->name);
	if (param_find(module, prefixed))
		guess.best = param_find(module, prefixed)->name;
	else if (owner)
		guess.best = NULL;
	if (guess.best)
		config_note(config, SEVERITY_WARNING, "unknown-option", place,
			    "%s has no option '%.64s', so it has no effect; did you mean %s?",
			    module_names[module], name, guess.best);
	else if (owner)
		config_note(config, SEVERITY_WARNING, "unknown-option", place,
			    "%.64s has no effect here: it is an option of %s, not of %s", name,
			    owner, module_names[module]);
	else
		config_note(config, SEVERITY_WARNING, "unknown-option", place,
			    "%s has no option '%.64s', so it has no effect", module_names[module],
			    name);
}

static void read_option(struct config *config, const struct param *param, const char *value,
			struct place place)
{
	if (param->since > config->release)
		config_note(config, SEVERITY_WARNING, "no-effect", place,
			    "%s has no effect: it came with Lustre 2.%d", param->name,
			    param->since);
	else if (!value)
		config_refuse(
			config, param->module, place,
			"%s has no value, so the %s module will not load; write %s=VALUE with no spaces",
			param->name, module_names[param->module], param->name);
	else if (param->most)
		set_number(config, param, value, place);
	else if (param - config_params < PARAM_COUNT + TEXT_COUNT)
		config_set_text(config, param - config_params - PARAM_COUNT, value, place);
}

static void read_options(struct config *config, enum module module, char *rest, struct place place)
{
	bool open = false, remark = false, after_bare = false;
	char *word;

	while ((word = next_word(&rest, &open))) {
		char *value = strchr(word, '=');
		const struct param *param;

		if (value)
			*value++ = 0;
		underscore(word);
		remark |= *word == '#';
		param = param_find(module, word);
		if (module == MODULE_LNET && config->release >= 15)
			read_partitions(config, word, value);
		if (param && remark)
			config_note(
				config, SEVERITY_WARNING, "not-a-comment", place,
				"%s counts although it follows '#': modprobe has comments only on lines of their own",
				word);
		if (open && !remark)
			config_refuse(
				config, module, place,
				"a quote in %.64s is never closed, so it takes in the rest of the line",
				word);
		else if (param)
			read_option(config, param, value, place);
		else if (!remark && (*word == '\'' || strpbrk(word, "(@")))
			config_note(
				config, SEVERITY_WARNING, "no-effect", place,
				"'%.64s' has no effect: a value with spaces needs double quotes around it, and single quotes are none",
				word);
		else if (!remark && !after_bare)
			note_unknown(config, module, word, place);
		/* The pieces of "name = value" earn one note. */
		after_bare = param ? !value || !*value : after_bare && !*word && value && !*value;
	}
}

static void note_other_module(struct config *config, const char *name, struct place place)
{
	struct guess guess = { .word = name };

	guess_offer(&guess, "ko2iblnd");
	guess_offer(&guess, "ko2iblnd_opa");
	guess_offer(&guess, "ksocklnd");
	guess_offer(&guess, "kkfilnd");
	if (!strcasecmp(name, "lnet") || !strcmp(name, "inet"))
		guess.best = "lnet";
	if (guess.best && guess.distance <= 2 && strcmp(name, "kgnilnd") != 0 &&
	    strcmp(name, "kefalnd") != 0)
		config_note(
			config, SEVERITY_WARNING, "no-effect", place,
			"there is no module '%.64s', so the line has no effect; did you mean %s?",
			name, strchr(guess.best, '_') ? "ko2iblnd-opa" : guess.best);
	else if (!strncmp(name, "ko2iblnd", 8))
		config_note(
			config, SEVERITY_WARNING, "no-effect", place,
			"'options ko2iblnd-%.64s' has no effect unless the module is loaded under that alias, and Lustre's probe picks only ko2iblnd-opa",
			name + 8 + (name[8] == '_'));
	else
		return;
	config->has_settings = true;
}

void modprobe_read(struct config *config, char *line, struct place place)
{
	bool open;
	char *command = next_word(&line, &open), *module = next_word(&line, &open);

	if (!module)
		return;
	underscore(module);
	if (!strcmp(command, "blacklist") && !strcmp(module, "ko2iblnd"))
		config_note(
			config, SEVERITY_INFO, "blacklisted", place,
			"ko2iblnd is blacklisted, which can keep LNet from loading it on demand");
	if (!strcmp(command, "install"))
		read_install(config, module, line, place);
	if (strcmp(command, "options") != 0)
		return;
	if (!strcmp(module, "libcfs")) {
		read_libcfs_options(config, line);
		return;
	}
	if (!strcmp(module, "lnet")) {
		read_options(config, MODULE_LNET, line, place);
	} else if (!strcmp(module, "ksocklnd")) {
		read_options(config, MODULE_SOCKLND, line, place);
	} else if (!strcmp(module, "kkfilnd")) {
		read_options(config, MODULE_KFILND, line, place);
	} else if (!strcmp(module, "ko2iblnd") ||
		   (config->opa && !strcmp(module, "ko2iblnd_opa"))) {
		read_options(config, MODULE_O2IBLND, line, place);
	} else if (!strcmp(module, "ko2iblnd_opa")) {
		config_note(
			config, SEVERITY_WARNING, "no-effect", place,
			"'options ko2iblnd-opa' has no effect without an Omni-Path or qib device; if the node has one, give --opa. To tune other adapters, write 'options ko2iblnd'");
	} else {
		note_other_module(config, module, place);
		return;
	}
	config->has_settings = true;
}
