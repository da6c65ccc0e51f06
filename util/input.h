/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * A file, or standard input, as a stream of bytes or of lines. Compression is undone. Lines come in
 * UTF-8 if a byte-order mark names another charset, and without their ends, colour codes or the
 * NULs that a crash leaves. Nothing waits for more input than it needs, so a live pipe works.
 * Errors name the file.
 */
#ifndef UTIL_INPUT_H
#define UTIL_INPUT_H

#include <lnd/base.h>
#include <sys/types.h>

#define INPUT_MAX_LINE	 (1U << 20)
#define INPUT_STDIN_NAME "standard input"

struct input;

struct input_line {
	char *text; /* ends in NUL; yours to change, until the next call */
	size_t len;
	uint64_t number;	       /* from 1 */
	bool had_nul, had_bom, had_cr; /* which are not in the text */
	bool was_recoded;	       /* from UTF-16 or UTF-32 */
	bool unfinished;	       /* the file ended before the line did */
};

/* @path "-" is standard input. Returns 0 or a negative errno. Reading an archive fails. */
int input_open(const char *path, struct input **out, struct lnd_error *why);

/* The same for bytes in memory, which must outlive the stream. */
int input_open_memory(const char *name, const void *data, size_t size, struct input **out,
		      struct lnd_error *why);

struct input_visitor {
	/* Takes @in over. A negative errno ends the visits. */
	int (*visit)(void *context, struct input *in, struct lnd_error *why);
	void *context;
	bool keeps; /* it reads @in after it returns, so members need a temporary copy */
	bool (*wants)(void *context, const char *name); /* of members; NULL wants them all */
};

/* Visit the file, or each file in it if it is an archive, as "ARCHIVE/MEMBER". */
int input_each(const char *path, const struct input_visitor *visitor, struct lnd_error *why);

/* Before the first read. Returns 1 for an archive, 0, or a negative errno, which is final. */
int input_is_archive(struct input *in, struct lnd_error *why);

/* Visit the files of such an archive, which stays yours. */
int input_each_member(struct input *archive, const struct input_visitor *visitor,
		      struct lnd_error *why);

void input_close(struct input *in);

/* The path, or INPUT_STDIN_NAME. */
const char *input_name(const struct input *in);

/* The host that the file was taken from; NULL unless someone who knows has set it. */
const char *input_host(const struct input *in);
void input_set_host(struct input *in, const char *host);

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
