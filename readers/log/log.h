/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Events from a kernel's log, in any of the ways that it gets written down. */
#ifndef READERS_LOG_LOG_H
#define READERS_LOG_LOG_H

#include "model/origin.h"
#include "util/input.h"

struct log_reader;

/* Reads from @in, and counts in @totals. NULL if there is no memory. */
struct log_reader *log_reader_new(struct input *in, struct source_totals *totals);
void log_reader_free(struct log_reader *reader);

/*
 * Take @line, which is the last that @in gave; the rest of a wrapped line is read from there too.
 * Returns 1 with @out set, 0 for a line that holds no event, or a negative errno.
 */
int log_read_line(struct log_reader *reader, struct input_line *line,
		  const struct source_event **out, struct lnd_error *why);

/* The host of lines that name none: the file's name, or what a heading or a prompt gave. */
const char *log_reader_host(const struct log_reader *reader);

/* Whether @text is a log's line, or a heading or prompt that may turn to another host. */
bool log_reader_wants(struct log_reader *reader, const char *text);

/* Whether any line so far was recognisably a log's. */
bool log_reader_is_sure(const struct log_reader *reader);

#endif
