/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What every reader gives: events with their origin, and an account of the file as evidence. */
#ifndef MODEL_ORIGIN_H
#define MODEL_ORIGIN_H

#include <lnd/event.h>

enum source_format { SOURCE_RECORDING, SOURCE_LOG, SOURCE_CAPTURE, SOURCE_STATE };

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
	bool has_unwatched_sends; /* one reading cannot tell a queue that moves from a stuck one */
	struct lnd_error warning; /* what else limits this file as evidence, or "" */
};

/* Add a clause to the warning in @totals. */
void source_warn(struct source_totals *totals, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

#endif
