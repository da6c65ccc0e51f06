/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Timers in a pairing heap: no allocation, and no scan. */
#ifndef CORE_TIMER_H
#define CORE_TIMER_H

#include "common.h"

struct timer {
	uint64_t when; /* LND_NEVER while it is not set */
	void (*fire)(struct timer *timer);
	struct timer *child, *sibling;
	struct timer *before; /* its parent if it is the first child, else the sibling before */
};

struct timers {
	struct timer *first;
	uint64_t next; /* when that fires, or LND_NEVER */
};

static inline void timer_init(struct timer *timer, void (*fire)(struct timer *timer))
{
	*timer = (struct timer){ .when = LND_NEVER, .fire = fire };
}

/* LND_NEVER cancels. */
void timer_set(struct timers *timers, struct timer *timer, uint64_t when);

static inline void timer_cancel(struct timers *timers, struct timer *timer)
{
	timer_set(timers, timer, LND_NEVER);
}

/* Fire no later than @when. Hot paths use this, and let the timer find what is really due. */
static inline void timer_hasten(struct timers *timers, struct timer *timer, uint64_t when)
{
	if (unlikely(when < timer->when))
		timer_set(timers, timer, when);
}

#endif
