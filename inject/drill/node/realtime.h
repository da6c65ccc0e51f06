/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * What the real fabrics share: one thread that drives every node, and the drill's clock.
 *
 * That clock is the real one, held back so that a slow machine does not squeeze a drill's phases:
 * it waits for the first operations to finish, for a fault that is slow to apply, and whenever
 * this process did not get to run. Stalls and the times of events are never held back, and
 * do not follow a step of the system's clock.
 */
#ifndef INJECT_DRILL_NODE_REALTIME_H
#define INJECT_DRILL_NODE_REALTIME_H

#include "inject/drill/runner.h"

#include <poll.h>

#define REALTIME_MARKS 4096

/* A run's world starts with one. */
struct realtime {
	/* Called each few milliseconds; may be NULL. Returns whether the clock should wait. */
	bool (*tend)(struct run *run);

	uint64_t now;
	uint64_t opened,
		stopped; /* since the epoch: the kernel's events between them are the run's */
	uint64_t ticked, tended; /* by the stopwatch */
	uint64_t held;		 /* how long the clock has been waiting */
	bool is_waiting, is_paused;
	bool warms_up;
	struct {
		uint64_t wall, now;
	} marks[REALTIME_MARKS]; /* a ring of both clocks, over the last minutes */
	size_t mark_count;
	struct alarm *alarms;	   /* by time */
	struct held_event *events; /* by time, until none can come that is older */
	size_t event_count, event_room;
	struct pollfd fds[DRILL_MAX_REAL_NODES];
};

/* Give @run a zeroed world of @size bytes. */
int realtime_open(struct run *run, size_t size);
void realtime_close(struct run *run);

uint64_t realtime_now(struct run *run);
uint64_t realtime_stopwatch(struct run *run);
uint64_t realtime_wall(struct run *run);
int realtime_timer(struct run *run, uint64_t when, void (*fn)(void *ctx), void *ctx);
void realtime_advance(struct run *run, uint64_t until);
void realtime_pause(struct run *run);
void realtime_event(struct run *run, const struct lnd_event *ev);

/* What the drill's clock read at @wall, which is since the epoch. */
uint64_t realtime_then(struct run *run, uint64_t wall);

/* Report what a tracer saw, if it is of @ctx, a run. Returns 0. */
int realtime_traced_event(const struct lnd_event *ev, void *ctx);

/* Open the transport called @name. */
int realtime_transport(struct run *run, const char *name, struct lnd_transport **out);

#define REALTIME_OPS                                                                 \
	.now = realtime_now, .stopwatch = realtime_stopwatch, .wall = realtime_wall, \
	.timer = realtime_timer, .advance = realtime_advance, .pause = realtime_pause

#endif
