// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "loader/trace/emitter.h"

#include "util/units.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CLOCK_JITTER (100 * LND_USEC)
#define CLOCK_TRIES  4

static void follow_clock(struct emitter *out)
{
	for (int i = 0; i < CLOCK_TRIES; i++) {
		uint64_t before = clock_ns(CLOCK_MONOTONIC);
		uint64_t real = clock_ns(CLOCK_REALTIME);
		uint64_t spread = clock_ns(CLOCK_MONOTONIC) - before;
		uint64_t boot_time = real - before - spread / 2;

		if ((uint64_t)llabs((int64_t)(boot_time - out->boot_time)) > spread + CLOCK_JITTER)
			out->boot_time = boot_time;
		if (spread < CLOCK_JITTER)
			return;
	}
}

void emitter_init(struct emitter *out, const struct event_filter *filter)
{
	static const struct event_filter everything;

	*out = (struct emitter){ .filter = filter ? filter : &everything };
	gethostname(out->host, sizeof(out->host) - 1);
}

void emitter_start(struct emitter *out, tracer_sink sink, void *context)
{
	out->sink = sink;
	out->context = context;
	out->err = 0;
	follow_clock(out);
}

void emit(struct emitter *out, struct lnd_event *ev, uint64_t when)
{
	if (out->err || !out->sink || !filter_passes(out->filter, ev))
		return;
	if (!LND_EVENT_HAS(ev, time))
		LND_EVENT_SET(ev, time, out->boot_time + when);
	if (!LND_EVENT_HAS(ev, source))
		LND_EVENT_SET(ev, source, LND_SOURCE_KERNEL);
	memcpy(ev->host, out->host, sizeof(ev->host));
	lnd_event_mark(ev, LND_FIELD_host);
	out->err = out->sink(ev, out->context);
}
