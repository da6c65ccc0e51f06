// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Driving a node: transport events, timers, callbacks, then routing and posting. */
#include "report.h"
#include "transfer.h"

#define POLL_BATCH 64

static inline bool has_callbacks(const struct lnd_node *node)
{
	return !list_empty(&node->callbacks) || node->handlers.queued;
}

/* Events first, so that a user hears why before hearing what failed. */
static inline void run_callbacks(struct lnd_node *node)
{
	for (;;) {
		struct callback *callback;

		if (unlikely(node->handlers.queued))
			report_to_handlers(node);
		if (list_empty(&node->callbacks))
			return;
		callback = list_first(&node->callbacks, struct callback, entry);
		list_unlink(&callback->entry);
		callback->run(node, callback);
	}
}

void node_run_callbacks(struct lnd_node *node)
{
	run_callbacks(node);
}

/* Those who have waited for an NI come before new work. */
static void serve_waiters(struct lnd_node *node)
{
	uint64_t marked = node->marked_nis;

	node->marked_nis = 0;
	run_callbacks(node);
	for (; marked; marked &= marked - 1) {
		struct ni *ni = node->nis[__builtin_ctzll(marked)];

		ni_feed_starved(ni);
		route_waiting_links(ni);
		run_callbacks(node);
	}
}

void node_settle(struct lnd_node *node)
{
	do {
		while (!list_empty(&node->marked_peers))
			peer_route(list_pop(&node->marked_peers, struct peer, marked));
		while (!list_empty(&node->marked_conns))
			conn_pump(list_pop(&node->marked_conns, struct conn, marked));
	} while (unlikely(!list_empty(&node->marked_peers)));
	if (node->posted) {
		node->posted = false;
		CALL(node, flush);
	}
}

static COLD void pass_on_note(struct lnd_node *node, const struct lnd_event *note)
{
	struct lnd_event ev = { 0 };

	memcpy(&ev, note, MIN(note->sz, sizeof(ev)));
	ev.sz = sizeof(ev);
	report(node, &ev);
}

static inline void dispatch(struct lnd_node *node, const struct lnd_tp_event *event)
{
	if (event->kind == LND_TP_RECEIVED)
		conn_received(event->owner, event->tag, event);
	else if (likely(event->kind == LND_TP_SENT))
		conn_sent(event->owner, event->tag, event->status);
	else if (event->kind == LND_TP_REVOKED)
		rdma_revoked(event->owner, event->tag, event->status);
	else if (event->kind < LND_TP_DRAINED)
		conn_event(event->owner, event);
	else if (event->kind == LND_TP_DRAINED)
		conn_drained(event->owner);
	else if (event->kind == LND_TP_REQUEST)
		handshake_request(event->owner, event);
	else if (event->kind == LND_TP_NOTE)
		pass_on_note(node, event->data);
	else
		device_event(event->owner, event);
}

static int fire_timers(struct lnd_node *node)
{
	int fired = 0;

	for (; timers_next(&node->timers) <= node->now; fired++) {
		struct timer *timer = node->timers.first;

		timer_cancel(&node->timers, timer);
		timer->fire(timer);
		run_callbacks(node);
	}
	return fired;
}

static inline bool has_deferred_work(const struct lnd_node *node)
{
	return has_callbacks(node) || node->marked_nis;
}

int lnd_node_progress(struct lnd_node *node)
{
	struct lnd_tp_event events[POLL_BATCH];
	int work = has_deferred_work(node);
	int count;

	if (unlikely(node->running))
		return -EDEADLK;
	node->running = true;
	node->armed = false;
	node->now = CALL(node, now);
	run_callbacks(node);
	count = CALL(node, poll, events, POLL_BATCH);
	for (int i = 0; i < count; i++) {
		dispatch(node, &events[i]);
		run_callbacks(node);
	}
	if (unlikely(lnd_event_semaphore || node->handlers.wanting_stats) && count > 0)
		timer_hasten(&node->timers, &node->stats_timer, node->now + LND_SEC);
	work += MAX(count, 0) + fire_timers(node);
	if (unlikely(node->marked_nis))
		serve_waiters(node);
	node_settle(node);
	node->running = false;
	return work;
}

/* Returns false if there is more to do first. */
static bool arm(struct lnd_node *node, uint64_t *deadline)
{
	*deadline = MIN(*deadline, timers_next(&node->timers));
	node->armed = !has_deferred_work(node) && CALL(node, arm, deadline);
	return node->armed;
}

uint64_t lnd_node_arm(struct lnd_node *node)
{
	uint64_t deadline = LND_NEVER;
	uint64_t now;

	if (!arm(node, &deadline))
		return 0;
	now = CALL(node, now);
	return deadline == LND_NEVER ? LND_NEVER : deadline - MIN(deadline, now);
}

void node_drive(void *arg)
{
	struct lnd_node *node = arg;
	uint64_t deadline;

	if (node->running)
		return;
	do {
		node->driven_work += lnd_node_progress(node);
		deadline = LND_NEVER;
	} while (!arm(node, &deadline));
}

static int sleep_once(struct lnd_node *node, uint64_t until)
{
	int err = 0;

	node->driven_work = 0;
	if (arm(node, &until))
		err = CALL(node, wait, until);
	return node->driven_work ? node->driven_work : err;
}

int lnd_node_wait(struct lnd_node *node, uint64_t timeout_ns)
{
	int work = lnd_node_progress(node);
	uint64_t until = node->now + MIN(timeout_ns, LND_NEVER - node->now);
	/* Virtual time passes only in a sleep. */
	uint64_t spin_until = node->ops->drive ? 0 : node->now + node->tun.spin_us * LND_USEC;

	while (!work) {
		if (atomic_exchange(&node->woken, false))
			return -EINTR;
		if (node->now >= until)
			return 0;
		if (node->now >= spin_until)
			work = sleep_once(node, until);
		if (!work)
			work = lnd_node_progress(node);
	}
	return work;
}

void lnd_node_wake(struct lnd_node *node)
{
	atomic_store(&node->woken, true);
	CALL(node, wake);
}

int lnd_node_fd(struct lnd_node *node)
{
	return CALL(node, fd);
}

uint64_t lnd_node_now(struct lnd_node *node)
{
	return CALL(node, now);
}
