// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * A PUT that nothing matches may wait in its portal's queue. Its bytes are taken at once, into a
 * stage, so that it holds no credit: a service may need this very peer's answers to free a buffer.
 * Its ACK waits for the match, so what is acknowledged has still been delivered.
 */
#include "queue.h"

#include "lnd-core/src/lnd/tx.h"
#include "target.h"

#define SOONEST_ACK_RETRY (20 * LND_USEC)
#define LATEST_ACK_RETRY  (100 * LND_MSEC)

_Static_assert(sizeof(struct incoming) <= LND_QUEUED_OVERHEAD, "a queue's bound covers its PUTs");

struct queue {
	struct list in_node;
	struct list waiting; /* for a match, oldest first */
	struct list owed;    /* ended, and waiting for a descriptor for the ACK */
	uint32_t portal;
	size_t bytes, limit;
};

static struct queue *queue_find(struct lnd_node *node, uint32_t portal)
{
	list_each(queue, &node->queues, struct queue, in_node)
		if (queue->portal == portal)
			return queue;
	return NULL;
}

static size_t cost_of(uint32_t len)
{
	return (size_t)len + LND_QUEUED_OVERHEAD;
}

int queue_with_room(struct lnd_node *node, uint32_t portal, uint32_t len, struct queue **out)
{
	struct queue *queue = queue_find(node, portal);

	if (!queue || !queue->limit)
		return -ENODATA;
	*out = queue;
	return queue->bytes + cost_of(len) <= queue->limit ? 0 : -ENOBUFS;
}

void queue_join(struct queue *queue, struct incoming *put)
{
	put->queue = queue;
	queue->bytes += cost_of(put->result.asked);
	put->node->totals.queued_bytes += cost_of(put->result.asked);
}

static void leave(struct incoming *put)
{
	put->queue->bytes -= cost_of(put->result.asked);
	put->node->totals.queued_bytes -= cost_of(put->result.asked);
	put->queue = NULL;
}

static void refuse(struct incoming *put, int error)
{
	put->node->totals.unmatched++;
	incoming_finish(put, -error);
}

/* Its bytes are copied in just before its callback. */
static void deliver(struct incoming *put, struct lnd_match *match)
{
	uint32_t landed = put->result.len;

	if (!match_fit(match, &put->result)) {
		refuse(put, EOVERFLOW);
		return;
	}
	put->match = match;
	put->result.len = MIN(put->result.len, landed);
	match_take(match, &put->result);
	incoming_finish(put, (int32_t)put->result.len);
}

static void waited_too_long(struct timer *timer)
{
	refuse(OWNER(timer, struct incoming, expiry), ENODATA);
}

void queue_answer_on(struct incoming *put, const struct conn *conn)
{
	put->came_on = conn->id;
	put->came_from = conn->link->peer_nid;
}

void queue_landed(struct incoming *put, struct conn *conn)
{
	struct lnd_node *node = put->node;
	struct lnd_match *match = match_search(node, put->queue->portal, &put->result);

	queue_answer_on(put, conn);
	if (node->closing) {
		refuse(put, ESHUTDOWN);
	} else if (match) {
		deliver(put, match);
	} else if (!put->queue->limit) {
		refuse(put, ENODATA);
	} else {
		list_append(&put->queue->waiting, &put->done.entry);
		put->expiry.fire = waited_too_long;
		timer_set(&node->timers, &put->expiry, node->now + node->op_timeout);
	}
}

void queue_offer(struct lnd_match *match)
{
	struct queue *queue = queue_find(match->node, match->opts.portal);

	if (!queue || list_empty(&queue->waiting))
		return;
	node_enter(match->node);
	list_each(put, &queue->waiting, struct incoming, done.entry) {
		if (match->detached)
			break;
		if (match_is_for(match, queue->portal, &put->result))
			deliver(put, match);
	}
	node_leave(match->node);
}

/* NULL if it needs none, or its connection has closed: then a resend gets the answer. */
static struct conn *conn_to_answer_on(const struct incoming *put)
{
	struct remote *remote = put->came_on ? remote_find(put->node, put->came_from) : NULL;

	if (!remote || !lnet_wants_ack(&put->request) ||
	    (put->result.status && !handle_has_session(le64toh(put->request.handle[0]))))
		return NULL;
	list_each(conn, &remote->peer->ready, struct conn, in_peer)
		if (conn->id == put->came_on)
			return conn;
	return NULL;
}

static void answer_again(struct timer *timer)
{
	struct incoming *put = OWNER(timer, struct incoming, expiry);

	list_remove(&put->done.entry);
	queue_answer(put);
}

/* The longer that nothing has moved on @conn, the less often it is tried. */
static void owe_answer(struct incoming *put, const struct conn *conn)
{
	struct lnd_node *node = put->node;
	uint64_t idle;

	put->owed_since = put->owed_since ?: node->now;
	idle = node->now - MAX(conn->last_sent, put->owed_since);
	list_append(&put->queue->owed, &put->done.entry);
	put->expiry.fire = answer_again;
	timer_set(&node->timers, &put->expiry,
		  node->now + MIN(SOONEST_ACK_RETRY + idle, LATEST_ACK_RETRY));
}

void queue_answer(struct incoming *put)
{
	struct lnd_node *node = put->node;
	struct conn *conn = conn_to_answer_on(put);
	struct tx *tx = conn && !target_is_swamped(conn) ? tx_new(conn, USE_ANSWER) : NULL;

	if (conn && !tx) {
		owe_answer(put, conn);
		return;
	}
	if (tx)
		target_ack(tx, &put->request, put->result.status ?: (int32_t)put->result.len);
	leave(put);
	pool_put(&node->incoming_pool, &put->item);
}

void queue_drop(struct incoming *put)
{
	leave(put);
	incoming_finish(put, -ECONNABORTED);
}

static void refuse_all(struct queue *queue, int error)
{
	list_each(put, &queue->waiting, struct incoming, done.entry)
		refuse(put, error);
}

int lnd_portal_queue(struct lnd_node *node, uint32_t portal, size_t bytes)
{
	struct queue *queue = queue_find(node, portal);

	if (!portal || portal >= LND_PORTALS)
		return -EINVAL;
	if (!queue) {
		queue = memory_zalloc(&node->memory, sizeof(*queue));
		if (!queue)
			return -ENOMEM;
		queue->portal = portal;
		list_init(&queue->waiting);
		list_init(&queue->owed);
		list_append(&node->queues, &queue->in_node);
	}
	queue->limit = bytes;
	if (!bytes) {
		node_enter(node);
		refuse_all(queue, ENODATA);
		node_leave(node);
	}
	return 0;
}

void queues_refuse(struct lnd_node *node)
{
	list_each(queue, &node->queues, struct queue, in_node)
		refuse_all(queue, ESHUTDOWN);
}

void queues_free(struct lnd_node *node)
{
	list_each(queue, &node->queues, struct queue, in_node) {
		list_each(put, &queue->owed, struct incoming, done.entry) {
			timer_cancel(&node->timers, &put->expiry);
			pool_put(&node->incoming_pool, &put->item);
		}
		memory_free(&node->memory, queue, sizeof(*queue));
	}
}
