// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * Pausing a connection's send queue until it has drained. Where the device has no SQD state, as
 * mlx5 has none, we post nothing more, and count what was posted until it has completed.
 */
#include "quiesce.h"

#include "report.h"

struct quiesce {
	struct callback done;
	struct timer deadline;
	struct conn *conn;
	uint64_t started;
	lnd_quiesced_fn fn;
	void *ctx;
	int status;
};

static struct conn *find_conn(struct lnd_node *node, uint64_t id)
{
	list_each(conn, &node->conns, struct conn, in_node)
		if (conn->id == id && conn->state == CONN_ESTABLISHED)
			return conn;
	return NULL;
}

static void complete(struct lnd_node *node, struct callback *callback)
{
	struct quiesce quiesce = *OWNER(callback, struct quiesce, done);

	memory_free(&node->memory, OWNER(callback, struct quiesce, done), sizeof(quiesce));
	quiesce.fn(quiesce.ctx, quiesce.status);
}

void quiesce_end(struct conn *conn, int status)
{
	struct quiesce *quiesce = conn->quiesce;
	struct lnd_event ev;

	if (!quiesce)
		return;
	conn->quiesce = NULL;
	quiesce->status = status;
	timer_cancel(&conn->node->timers, &quiesce->deadline);
	event_of_conn(&ev, LND_EV_QUIESCED, conn);
	LND_EVENT_SET(&ev, duration_ns, conn->node->now - quiesce->started);
	if (status)
		LND_EVENT_SET(&ev, error, -status);
	report(conn->node, &ev);
	node_defer(conn->node, &quiesce->done, complete);
}

void quiesce_review(struct conn *conn)
{
	if (conn->in_sqd)
		return;
	conn->awaits_sends = conn_has_sends(conn);
	if (!conn->awaits_sends)
		quiesce_end(conn, 0);
}

static void expire(struct timer *timer)
{
	quiesce_end(OWNER(timer, struct quiesce, deadline)->conn, -ETIMEDOUT);
}

int lnd_conn_quiesce(struct lnd_node *node, uint64_t id, uint64_t timeout_ns, lnd_quiesced_fn fn,
		     void *ctx)
{
	struct conn *conn = find_conn(node, id);
	struct quiesce *quiesce;
	int err;

	if (!conn || !fn)
		return conn ? -EINVAL : -ENOENT;
	if (conn->paused)
		return -EBUSY;
	quiesce = memory_alloc(&node->memory, sizeof(*quiesce));
	if (!quiesce)
		return -ENOMEM;
	node_enter(node);
	CALL(node, flush);
	err = CALL(node, pause, conn->ep, true);
	if (err && err != -EOPNOTSUPP) {
		memory_free(&node->memory, quiesce, sizeof(*quiesce));
		return err;
	}
	*quiesce = (struct quiesce){ .conn = conn, .started = node->now, .fn = fn, .ctx = ctx };
	timer_init(&quiesce->deadline, expire);
	timer_set(&node->timers, &quiesce->deadline,
		  node->now + MIN(timeout_ns, LND_NEVER - node->now));
	conn->paused = true;
	conn->in_sqd = !err;
	conn->quiesce = quiesce;
	quiesce_review(conn);
	link_tell(conn->link, LINK_ROOM);
	node_leave(node);
	return 0;
}

int lnd_conn_resume(struct lnd_node *node, uint64_t id)
{
	struct conn *conn = find_conn(node, id);
	int err;

	if (!conn || !conn->paused)
		return conn ? 0 : -ENOENT;
	err = conn->in_sqd ? CALL(node, pause, conn->ep, false) : 0;
	if (err)
		return err;
	node_enter(node);
	conn->paused = false;
	quiesce_end(conn, -ECONNABORTED);
	conn_mark(conn);
	link_tell(conn->link, LINK_ROOM);
	node_leave(node);
	return 0;
}
