/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Events from a file of any kind that lndtrace reads, told apart by its content. */
#ifndef READERS_SOURCE_H
#define READERS_SOURCE_H

#include "model/origin.h"
#include "readers/recording/parts.h"
#include "util/input.h"

struct source_options {
	bool progress;		       /* on stderr, if that is a terminal */
	bool messages;		       /* a "message" event for each o2ib message of a capture */
	struct recording_part **parts; /* a list to add the parts of recordings to, or NULL */
};

struct snapshot;
struct source;

/* @path "-" is standard input. @options may be NULL. Returns 0 or a negative errno. */
int source_open(const char *path, const struct source_options *options, struct source **out,
		struct lnd_error *why);

/* The same for a stream, which it takes over even if it fails. */
int source_open_input(struct input *in, const struct source_options *options, struct source **out,
		      struct lnd_error *why);

/*
 * Returns 1 and an event that is valid until the next call, 0 at the end, or a negative errno.
 * A file that proves to be of no known kind ends with an error, never with 0.
 */
int source_next(struct source *source, const struct source_event **out, struct lnd_error *why);

/* NULL unless it has proved to be a snapshot that lndtrace saved. */
const struct snapshot *source_snapshot(const struct source *source);

const char *source_name(const struct source *source);
const struct source_totals *source_totals(const struct source *source);

/* "recording", "log", "capture" or "state". */
const char *source_format_name(enum source_format format);

void source_close(struct source *source);

#endif
