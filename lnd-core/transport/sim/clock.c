// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Virtual time: everything that happens is a timer. */
#include "fabric.h"

#include <stdlib.h>

#define EPOCH (1767225600 * LND_SEC) /* 2026-01-01 */

struct user_timer {
	struct sim_timer timer;
	void (*fn)(void *ctx);
	void *ctx;
};

static struct sim_timer *meld(struct sim_timer *a, struct sim_timer *b)
{
	if (!a || !b)
		return a ? a : b;

	bool a_first = a->when != b->when ? a->when < b->when : a->order < b->order;
	struct sim_timer *parent = a_first ? a : b, *child = a_first ? b : a;

	child->prev = parent;
	child->next = parent->child;
	if (child->next)
		child->next->prev = child;
	parent->child = child;
	return parent;
}

static struct sim_timer *meld_siblings(struct sim_timer *first)
{
	struct sim_timer *pairs = NULL, *root = NULL;

	while (first) {
		struct sim_timer *second = first->next, *rest = second ? second->next : NULL;
		struct sim_timer *pair = meld(first, second);

		pair->next = pairs;
		pairs = pair;
		first = rest;
	}
	while (pairs) {
		struct sim_timer *rest = pairs->next;

		root = meld(root, pairs);
		pairs = rest;
	}
	return root;
}

void sim_timer_cancel(struct lnd_sim *sim, struct sim_timer *timer)
{
	if (!timer->set)
		return;
	timer->set = false;
	if (timer == sim->timers) {
		sim->timers = meld_siblings(timer->child);
		return;
	}
	if (timer->prev->child == timer)
		timer->prev->child = timer->next;
	else
		timer->prev->next = timer->next;
	if (timer->next)
		timer->next->prev = timer->prev;
	sim->timers = meld(sim->timers, meld_siblings(timer->child));
}

void sim_timer_set(struct lnd_sim *sim, struct sim_timer *timer, uint64_t when)
{
	sim_timer_cancel(sim, timer);
	timer->when = MAX(when, sim->now);
	timer->order = sim->order++;
	timer->child = NULL;
	timer->set = true;
	sim->timers = meld(sim->timers, timer);
}

bool sim_step(struct lnd_sim *sim, uint64_t until)
{
	struct sim_timer *timer;

	if (atomic_load_explicit(&sim->woken, memory_order_relaxed))
		sim_rouse_woken(sim);
	timer = sim->timers;
	if (!timer || timer->when > until)
		return false;
	sim_timer_cancel(sim, timer);
	sim->now = timer->when;
	timer->fire(timer);
	return true;
}

int lnd_sim_run(struct lnd_sim *sim, uint64_t until)
{
	sim->stopped = false;
	sim->stuck = false;
	while (sim_step(sim, until)) {
		if (sim->stuck)
			return -ELOOP;
		if (sim->stopped)
			return -EINTR;
	}
	if (until != LND_NEVER)
		sim->now = MAX(sim->now, until);
	return 0;
}

void lnd_sim_stop(struct lnd_sim *sim)
{
	sim->stopped = true;
}

uint64_t lnd_sim_now(const struct lnd_sim *sim)
{
	return sim->now;
}

uint64_t lnd_sim_wall(const struct lnd_sim *sim)
{
	return EPOCH + sim->now;
}

static void fire_user_timer(struct sim_timer *timer)
{
	struct user_timer *user = OWNER(timer, struct user_timer, timer), copy = *user;

	free(user);
	copy.fn(copy.ctx);
}

int lnd_sim_timer(struct lnd_sim *sim, uint64_t when, void (*fn)(void *ctx), void *ctx)
{
	struct user_timer *user = malloc(sizeof(*user));

	if (!user)
		return -ENOMEM;
	*user = (struct user_timer){ .timer.fire = fire_user_timer, .fn = fn, .ctx = ctx };
	sim_timer_set(sim, &user->timer, when);
	return 0;
}

void sim_timers_drop(struct lnd_sim *sim)
{
	while (sim->timers) {
		struct sim_timer *timer = sim->timers;

		sim->timers = meld_siblings(timer->child);
		if (timer->fire == fire_user_timer)
			free(OWNER(timer, struct user_timer, timer));
	}
}
