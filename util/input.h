/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * A file, or standard input, as a stream of bytes or of lines. gzip is undone. Lines come as UTF-8
 * whatever the file's BOM, UTF-16 or line ends, without colour codes or the NULs that a crash
 * leaves. Nothing waits for more input than it needs, so a live pipe works. Errors name the file.
 */
#ifndef UTIL_INPUT_H
#define UTIL_INPUT_H

#include <lnd/base.h>
#include <sys/types.h>

#define INPUT_MAX_LINE (1U << 20)

struct input;

struct input_line {
	char *text; /* ends in NUL; yours to change, until the next call */
	size_t len;
	uint64_t number; /* from 1 */
	bool had_nul;
	bool unfinished; /* the file ended before the line did */
};

/* @path "-" is standard input. Returns 0 or a negative errno. */
int input_open(const char *path, struct input **out, struct lnd_error *why);

/* The same for bytes in memory, which must outlive the stream. */
int input_open_memory(const char *name, const void *data, size_t size, struct input **out,
		      struct lnd_error *why);

void input_close(struct input *in);

/* The path, or "standard input". */
const char *input_name(const struct input *in);

/* When the file was last written, in seconds since the epoch; now, if it is no file. */
time_t input_modified(const struct input *in);

/* Show progress on stderr, if that is a terminal and reading takes a while. */
void input_show_progress(struct input *in);

/* Look at the next bytes, leaving them unread. Returns how many: under @least only at the end. */
ssize_t input_peek(struct input *in, size_t least, const char **data, struct lnd_error *why);

/* Returns how many bytes were read, or 0 at the end. */
ssize_t input_read(struct input *in, void *data, size_t size, struct lnd_error *why);

/* Returns 1, 0 at the end, or a negative errno: -E2BIG for a line over INPUT_MAX_LINE. */
int input_line(struct input *in, struct input_line *line, struct lnd_error *why);

/* Have the next input_line() give the last line again. */
void input_unread_line(struct input *in);

#endif
