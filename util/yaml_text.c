// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "util/yaml_text.h"

#include "util/paste.h"
#include "util/text.h"
#include "util/units.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define LOWER	   "abcdefghijklmnopqrstuvwxyz"
#define WORD_CHARS LOWER "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."

static int copy_lines(struct input *in, size_t max_size, FILE *to, struct lnd_error *why)
{
	struct input_line line;
	uint64_t written = 0;
	size_t size = 0;
	int got;

	while ((got = input_line(in, &line, why)) > 0) {
		size += line.len + 1;
		if (size > max_size)
			return lnd_fail(why, -E2BIG, "%s is larger than the limit of %s for YAML",
					input_name(in), size_str(max_size).text);
		if (line.had_nul)
			return lnd_fail(why, -EILSEQ,
					"%s:%" PRIu64 ": a NUL byte; this is not a text file",
					input_name(in), line.number);
		/* The caller may have read the first lines. */
		while (++written < line.number)
			fputc('\n', to);
		paste_tidy(line.text);
		fprintf(to, "%s\n", paste_is_decoration(line.text) ? "" : line.text);
	}
	return got;
}

static const char *next_line(const char *line)
{
	return strchr(line, '\n') + 1;
}

/* The length of pdsh's "host:" or of mail's ">", if every line starts with the same one. */
static size_t shared_prefix(const char *data)
{
	const char *first = data + strspn(data, "\n");
	size_t len = *first == '>' ? 0 : strspn(first, WORD_CHARS);
	size_t lines = 0;

	if (first[len] != (len ? ':' : '>'))
		return 0;
	len++;
	for (const char *line = first; *line; line = next_line(line)) {
		if (*line == '\n')
			continue;
		if (strncmp(line, first, len) != 0 || !strchr(" \n", line[len]))
			return 0;
		lines++;
	}
	return lines > 2 ? len : 0;
}

static void drop_prefix(struct yaml_text *text, size_t len)
{
	char *to = text->data;

	for (const char *line = text->data, *next; *line; line = next) {
		next = next_line(line);
		if (*line != '\n')
			line += len + (line[len] == ' ');
		memmove(to, line, next - line);
		to += next - line;
	}
	*to = 0;
	text->len = to - text->data;
}

static bool starts_like_key(const char *line, const char *const *keys)
{
	char word[32];
	struct guess guess = { .word = word };

	snprintf(word, sizeof(word), "%.*s", (int)strspn(line, WORD_CHARS), line);
	while (keys && *keys)
		guess_offer(&guess, *keys++);
	return guess.best && guess.distance <= 1;
}

static bool starts_yaml(const char *line, const char *const *keys)
{
	size_t word = strspn(line, LOWER "0123456789_-");
	const char *rest = line + word + strspn(line + word, " \t");
	size_t len = strcspn(line, "\n");

	if (*line == '-')
		return strchr(" \t\n", line[1]) || (len == 3 && word == 3) ||
		       !strncmp(line, "--- ", 4);
	if (strchr("{[\"'%&!?", *line) || (word && *rest == ':'))
		return true;
	if (!keys)
		return memchr(line, ':', len);
	/* "Name: x" and "name x" are slips, to be reported; "Net settings of oss1" is a title. */
	rest = line + strspn(line, WORD_CHARS);
	return (word || *rest == ':') && starts_like_key(line, keys);
}

/* A file with nothing but a title is left alone, for the caller to refuse. */
static void blank_title(struct yaml_text *text, const char *const *keys)
{
	const char *line = text->data;
	bool titled = false;

	for (; *line; line = next_line(line)) {
		const char *start = line + strspn(line, " \t");

		if (*start == '\n' || *start == '#')
			continue;
		if (starts_yaml(start, keys))
			break;
		titled = true;
	}
	if (!*line || !titled)
		return;
	for (char *at = text->data; at < line; at++)
		if (*at != '\n')
			*at = ' ';
}

int yaml_text_read(struct input *in, const struct yaml_options *options, struct yaml_text *out,
		   struct lnd_error *why)
{
	struct yaml_text text = { 0 };
	FILE *to = open_memstream(&text.data, &text.len);
	size_t prefix;
	int err = 0;

	if (to)
		err = copy_lines(in, options->max_size ? options->max_size : YAML_MAX_SIZE, to,
				 why);
	if ((!to || fclose(to)) && !err)
		err = lnd_fail(why, -ENOMEM, "out of memory reading %s", input_name(in));
	if (err) {
		free(text.data);
		return err;
	}
	prefix = shared_prefix(text.data);
	if (prefix)
		drop_prefix(&text, prefix);
	blank_title(&text, options->keys);
	*out = text;
	return 0;
}
