/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The last step of every event: its time and host, the filter, and the caller's sink. */
#ifndef LOADER_TRACE_EMITTER_H
#define LOADER_TRACE_EMITTER_H

#include "loader/trace/tracer.h"

struct emitter {
	const struct event_filter *filter;
	tracer_sink sink;
	void *context;
	int err;	    /* the sink's first; nothing is delivered after it */
	uint64_t boot_time; /* CLOCK_REALTIME less CLOCK_MONOTONIC */
	char host[sizeof(((struct lnd_event *)NULL)->host)];
};

void emitter_init(struct emitter *out, const struct event_filter *filter);

/* Before each batch. It follows a clock that was set, but not the jitter of reading it. */
void emitter_start(struct emitter *out, tracer_sink sink, void *context);

/* @when is CLOCK_MONOTONIC. An event keeps a time and a source of its own. */
void emit(struct emitter *out, struct lnd_event *ev, uint64_t when);

#endif
