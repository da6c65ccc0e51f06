/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What "top" and "export" share: where their events come from, and how they wait. */
#ifndef CLI_FEED_FLAGS_H
#define CLI_FEED_FLAGS_H

#include "loader/feed/feed.h"

#include <argp.h>

/* Start from zero, with the defaults that you want in @opts, @tracing and @interval. */
struct feed_session {
	struct feed_opts opts;
	struct tracer_opts tracing;
	struct event_filter filter;
	uint64_t interval;
	uint64_t duration;
	uint64_t deadline;
	struct feed *feed;
	bool ended; /* no more events will come */
};

enum feed_wake { WAKE_TIMEOUT, WAKE_INPUT, WAKE_ENDED, WAKE_STOP };

/* An argp child for --from, --duration, the filter and the tracer. Give it a feed_session. */
extern const struct argp feed_flags;

/* The value of --interval, or an exit with STATUS_USAGE. */
uint64_t option_interval(const char *text);

/* Returns an exit status, having said why if it is not STATUS_OK. Close it either way. */
int feed_session_open(struct feed_session *session);

/* Wait @ns, or for ever, unless @input_fd (or -1) or a signal comes first. The end is told once. */
enum feed_wake feed_session_wait(struct feed_session *session, uint64_t ns, int input_fd);

/* Returns @status, or a worse one if the feed failed. */
int feed_session_close(struct feed_session *session, int status);

#endif
