// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Threads push their work on a stack, with no lock and no allocation. The node takes it whole. */
#include "submit.h"

#include <sched.h>

void lnd_node_submit(struct lnd_node *node, struct lnd_work *work)
{
	struct lnd_work *newest = atomic_load(&node->submitted);

	atomic_fetch_add(&node->submitting, 1);
	do
		work->next = newest;
	while (!atomic_compare_exchange_weak(&node->submitted, &newest, work));
	/* Otherwise whoever pushed the oldest wakes it. */
	if (!newest)
		CALL(node, wake);
	atomic_fetch_sub(&node->submitting, 1);
}

COLD int submitted_work_run(struct lnd_node *node)
{
	struct lnd_work *work = atomic_exchange(&node->submitted, NULL);
	struct lnd_work *oldest = NULL;
	struct lnd_work *next;
	int count = 0;

	for (; work; work = next) {
		next = work->next;
		work->next = oldest;
		oldest = work;
	}
	for (work = oldest; work; work = next, count++) {
		next = work->next;
		work->fn(work->ctx);
		node_run_callbacks(node);
	}
	return count;
}

/* Work that says to free the node can run before its thread has returned from submitting it. */
void submitted_work_finish(struct lnd_node *node)
{
	while (atomic_load(&node->submitting))
		sched_yield();
	while (has_submitted_work(node))
		submitted_work_run(node);
}
