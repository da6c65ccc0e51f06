// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Driving a node: transport events, timers, callbacks, then choosing rails and posting. */
#include "loop.h"

#include "lnd-core/src/lnd/device.h"
#include "lnd-core/src/lnd/handshake.h"
#include "lnd-core/src/lnd/rdma.h"
#include "lnd-core/src/lnd/receive.h"
#include "lnd-core/src/lnd/report.h"
#include "lnd-core/src/lnd/send.h"
#include "select.h"
#include "submit.h"

#define POLL_BATCH 64

/* Those who have waited for an NI come before new work. */
static COLD void serve_waiters(struct lnd_node *node)
{
	uint64_t marked = node->marked_nis;

	node->marked_nis = 0;
	node->due &= ~DUE_WAITERS;
	node_run_callbacks(node);
	for (; marked; marked &= marked - 1) {
		struct ni *ni = node->nis[__builtin_ctzll(marked)];

		ni_feed_starved(ni);
		select_for_waiting_links(ni);
		ni->awaited = !list_empty(&ni->waiting_links) || !list_empty(&ni->starved_conns);
		node_run_callbacks(node);
	}
}

void node_settle(struct lnd_node *node)
{
	if (!(node->due & DUE_SETTLE))
		return;
	for (;;) {
		if (unlikely(!list_empty(&node->marked_peers)))
			select_for_peer(list_pop(&node->marked_peers, struct peer, marked));
		else if (!list_empty(&node->marked_conns))
			conn_pump(list_pop(&node->marked_conns, struct conn, marked));
		else
			break;
	}
	node->due &= ~DUE_SETTLE;
	CALL(node, flush);
}

static COLD void pass_on_note(struct lnd_node *node, const struct lnd_event *note)
{
	struct lnd_event ev = { 0 };

	memcpy(&ev, note, MIN(note->sz, sizeof(ev)));
	ev.sz = sizeof(ev);
	report(node, &ev);
}

static void dispatch(struct lnd_node *node, const struct lnd_tp_event *event)
{
	if (event->kind == LND_TP_SENT)
		conn_sent(event->owner, event->tag, event->status);
	else if (event->kind == LND_TP_RECEIVED)
		conn_received(event->owner, event->tag, event);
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

static NOINLINE int fire_timers(struct lnd_node *node)
{
	int fired = 0;

	for (; node->timers.next <= node->now; fired++) {
		struct timer *timer = node->timers.first;

		timer_cancel(&node->timers, timer);
		timer->fire(timer);
		node_run_callbacks(node);
	}
	return fired;
}

static inline bool has_deferred_work(const struct lnd_node *node)
{
	return node->due & (DUE_EVENTS | DUE_CALLBACKS | DUE_WAITERS);
}

static ALWAYS_INLINE int take_events(struct lnd_node *node)
{
	struct lnd_tp_event events[POLL_BATCH];
	const struct lnd_tp_event *event = events;
	int count = CALL(node, poll, events, POLL_BATCH);

	if (count <= 0)
		return 0;
	if (unlikely(lnd_event_semaphore | node->handlers.wanting_stats))
		timer_hasten(&node->timers, &node->stats_timer, node->now + LND_SEC);
	for (int left = count; left; left--) {
		dispatch(node, event++);
		node_run_callbacks(node);
	}
	return count;
}

/* Adds to *@work what it did. */
static ALWAYS_INLINE void make_pass(struct lnd_node *node, int *work)
{
	node->running = true;
	node->armed = false;
	node->now = CALL(node, now);
	if (unlikely(has_deferred_work(node))) {
		node_run_callbacks(node);
		++*work;
	}
	if (unlikely(has_submitted_work(node)))
		*work += submitted_work_run(node);
	*work += take_events(node);
	if (unlikely(node->timers.next <= node->now))
		*work += fire_timers(node);
	if (unlikely(node->due & DUE_WAITERS))
		serve_waiters(node);
	node_settle(node);
	node->running = false;
}

int lnd_node_progress(struct lnd_node *node)
{
	int work = 0;

	if (unlikely(node->running))
		return -EDEADLK;
	make_pass(node, &work);
	return work;
}

/* Returns false if there is more to do first. */
static inline bool arm(struct lnd_node *node, uint64_t *deadline)
{
	*deadline = MIN(*deadline, node->timers.next);
	node->armed = !has_deferred_work(node) && CALL(node, arm, deadline);
	return node->armed;
}

uint64_t lnd_node_arm(struct lnd_node *node)
{
	uint64_t deadline = LND_NEVER;
	uint64_t now;

	/* The wake that came with it may have ended an earlier wait. */
	if (has_submitted_work(node) || !arm(node, &deadline))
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
		make_pass(node, &node->driven_work);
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
