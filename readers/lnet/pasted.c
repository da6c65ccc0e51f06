// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "readers/lnet/pasted.h"

#include "readers/lnet/lnetctl.h"
#include "util/paste.h"
#include "util/units.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KEY_CHARS "abcdefghijklmnopqrstuvwxyz0123456789_-"

struct sieve {
	size_t indent;	/* of the present output as a whole */
	bool may_shift; /* after a prompt or prose, the next may be indented otherwise */
	bool in_prose;
};

static const char *unquoted(const char *line)
{
	while (*line == '>')
		line += 1 + (line[1] == ' ');
	return line;
}

bool pasted_starts_output(const char *line)
{
	return lnetctl_starts_section(unquoted(line));
}

static bool has_key(const char *line, bool is_nested)
{
	size_t len = strspn(line, is_nested ? KEY_CHARS " " : KEY_CHARS);

	return len && line[len] == ':' && strchr(" \t", line[len + 1]);
}

/* What YAML is to see of @line. What looks like a part of the output stays, to be read or refused.
 */
static const char *sift(struct sieve *sieve, const char *line)
{
	size_t indent = strspn(line, " ");
	bool is_nested;

	if (paste_is_decoration(line) || line[indent] == '#') {
		sieve->may_shift = true;
		return "";
	}
	if (!line[indent])
		return "";
	if (lnetctl_starts_section(line) && (sieve->may_shift || indent <= sieve->indent))
		sieve->indent = indent;
	line += indent < sieve->indent ? indent : sieve->indent;
	is_nested = strchr(" \t", *line) || !strncmp(line, "- ", 2);
	sieve->in_prose = !has_key(line, is_nested) && strcmp(line, "---") != 0 &&
			  (sieve->in_prose || !is_nested);
	sieve->may_shift = sieve->in_prose;
	return sieve->in_prose ? "" : line;
}

/* lnetctl leaves "descr: failed to ping NID: Input/output error" bare, which YAML forbids. */
static void write_line(const char *line, FILE *to)
{
	const char *key = line + strspn(line, " "), *words = key + strlen("descr: ");

	if (strncmp(key, "descr: ", strlen("descr: ")) != 0 || strchr("\"'!", *words)) {
		fprintf(to, "%s\n", line);
		return;
	}
	fprintf(to, "%.*s'", (int)(words - line), line);
	for (; *words; words++)
		fprintf(to, *words == '\'' ? "'%c" : "%c", *words);
	fputs("'\n", to);
}

static int copy_output(struct input *in, pasted_ends *ends, void *context, FILE *to,
		       uint64_t *lines_before, struct lnd_error *why)
{
	struct sieve sieve = { .may_shift = true };
	struct input_line line;
	size_t size = 0;
	int got;

	while ((got = input_line(in, &line, why)) > 0) {
		paste_tidy(line.text);
		if (!size) {
			*lines_before = line.number - 1;
		} else if (ends(context, unquoted(line.text))) {
			input_unread_line(in);
			return 0;
		}
		size += line.len + 1;
		if (size > lnetctl_yaml_options.max_size)
			return lnd_fail(why, -E2BIG, "%s is larger than the limit of %s for YAML",
					input_name(in),
					size_str(lnetctl_yaml_options.max_size).text);
		paste_restore_nids(line.text);
		write_line(sift(&sieve, unquoted(line.text)), to);
	}
	return got;
}

/* YAML's errors read "FILE:LINE: cause". */
static void shift_error(const char *name, uint64_t lines_before, struct lnd_error *why)
{
	size_t len = strlen(name);
	struct lnd_error old = *why;
	uint64_t line;
	char *rest;

	if (strncmp(old.text, name, len) != 0 || old.text[len] != ':')
		return;
	line = strtoull(old.text + len + 1, &rest, 10);
	if (line)
		lnd_fail(why, -EINVAL, "%s:%" PRIu64 "%s", name, line + lines_before, rest);
}

int pasted_read(struct input *in, pasted_ends *ends, void *context, struct yaml_file *out,
		uint64_t *lines_before, struct lnd_error *why)
{
	char *text = NULL;
	size_t len = 0;
	FILE *to = open_memstream(&text, &len);
	int err = to ? copy_output(in, ends, context, to, lines_before, why) : 0;

	if ((!to || fclose(to)) && !err)
		err = lnd_fail(why, -ENOMEM, "out of memory reading %s", input_name(in));
	if (!err) {
		err = yaml_load_memory(input_name(in), text, len, &lnetctl_yaml_options, out, why);
		if (err && why)
			shift_error(input_name(in), *lines_before, why);
	}
	free(text);
	return err;
}
