/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Events from a file of any kind that lndtrace reads, told apart by its content. */
#ifndef READERS_SOURCE_H
#define READERS_SOURCE_H

#include "readers/recording/parts.h"
#include "util/input.h"

#include <lnd/event.h>

enum source_format { SOURCE_RECORDING, SOURCE_LOG, SOURCE_CAPTURE, SOURCE_STATE };

struct source_options {
	bool progress;		       /* on stderr, if that is a terminal */
	bool messages;		       /* a "message" event for each o2ib message of a capture */
	struct recording_part **parts; /* a list to add the parts of recordings to, or NULL */
};

/*
 * An event and where it came from. One from a log has time, or only uptime_ns, or neither. One
 * with a count stands for that many ("Skipped N previous similar messages").
 */
struct source_event {
	struct lnd_event event;
	uint64_t line;	   /* in a capture, the frame */
	const char *text;  /* the line as written, or a description of the frame */
	bool repeats;	   /* it is a "Skipped" line, so its peer is that of the line before */
	bool is_json;	   /* the text is a recording's line */
	const void *bytes; /* from a capture: the o2ib message or reject as sent, if whole */
	size_t size;
};

/* What has been read so far. */
struct source_totals {
	enum source_format format;
	uint64_t lines;		  /* or frames */
	uint64_t relevant;	  /* those of LNet or RDMA devices; RoCE frames */
	uint64_t unknown;	  /* those of LNet that were not understood */
	uint64_t first_unknown;	  /* the line of the first */
	struct lnd_error warning; /* what else limits this file as evidence, or "" */
};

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

const char *source_name(const struct source *source);
const struct source_totals *source_totals(const struct source *source);

/* "recording", "log", "capture" or "state". */
const char *source_format_name(enum source_format format);

/* For the readers: add a clause to the warning in @totals. */
void source_warn(struct source_totals *totals, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

void source_close(struct source *source);

#endif
