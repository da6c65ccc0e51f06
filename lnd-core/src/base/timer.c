// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "timer.h"

static struct timer *meld(struct timer *a, struct timer *b)
{
	struct timer *root;
	struct timer *child;

	if (!a || !b)
		return a ? a : b;
	root = b->when < a->when ? b : a;
	child = root == a ? b : a;
	child->sibling = root->child;
	child->before = root;
	if (root->child)
		root->child->before = child;
	root->child = child;
	return root;
}

static struct timer *take_sibling(struct timer **siblings)
{
	struct timer *timer = *siblings;

	if (timer) {
		*siblings = timer->sibling;
		timer->sibling = NULL;
	}
	return timer;
}

static struct timer *meld_siblings(struct timer *siblings)
{
	struct timer *pairs = NULL;
	struct timer *root = NULL;

	while (siblings) {
		struct timer *first = take_sibling(&siblings);
		struct timer *pair = meld(first, take_sibling(&siblings));

		pair->sibling = pairs;
		pairs = pair;
	}
	while (pairs)
		root = meld(root, take_sibling(&pairs));
	return root;
}

static void take_out(struct timers *timers, struct timer *timer)
{
	if (timers->first == timer) {
		timers->first = NULL;
	} else {
		if (timer->before->child == timer)
			timer->before->child = timer->sibling;
		else
			timer->before->sibling = timer->sibling;
		if (timer->sibling)
			timer->sibling->before = timer->before;
	}
	timers->first = meld(timers->first, meld_siblings(timer->child));
	timer->child = NULL;
	timer->sibling = NULL;
}

void timer_set(struct timers *timers, struct timer *timer, uint64_t when)
{
	if (timer->when != LND_NEVER)
		take_out(timers, timer);
	timer->when = when;
	if (when != LND_NEVER)
		timers->first = meld(timers->first, timer);
	timers->next = timers->first ? timers->first->when : LND_NEVER;
}
