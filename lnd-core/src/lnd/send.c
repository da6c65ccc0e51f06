// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Posting a connection's queued messages as credits allow. */
#include "send.h"

#include "quiesce.h"
#include "rdma.h"

#define MAX_NUDGES 32

static void conn_start_stall(struct conn *conn)
{
	if (conn->stalled_since != LND_NEVER)
		return;
	conn->stalled_since = conn->node->now;
	conn->ni->totals.stalls++;
}

static bool conn_can_post(const struct conn *conn, uint32_t slots)
{
	return conn->slots >= slots && conn->credits.posted < conn->credits.max_posted;
}

/* @err is what the transport said to a post of @tx. */
static bool conn_count_post(struct conn *conn, struct tx *tx, int err)
{
	if (unlikely(err)) {
		conn_close(conn, FAIL_POST);
		return false;
	}
	tx->is.sends++;
	conn->credits.posted++;
	return true;
}

/* Fill in what only the moment of posting can tell. */
static void conn_stamp(struct lnd_node *node, struct conn *conn, struct tx *tx)
{
	((struct lnd_msg *)tx->send.msg)->credits = credits_hand_back(&conn->credits);
	conn->noop_wanted = false;
	conn->last_sent = node->now;
	conn->ni->totals.sent_messages++;
}

/* One that moves no bulk data, and has its credit. Returns false if that closed the connection. */
static inline bool conn_post_small(struct lnd_node *node, struct conn *conn, struct tx *tx)
{
	conn->slots--;
	conn_stamp(node, conn, tx);
	if (unlikely(conn->packs))
		lnd_msg_pack((struct lnd_msg *)tx->send.msg, node->tun.swap_bytes, node->tun.cksum);
	return conn_count_post(conn, tx, CALL(node, send, conn->ep, &tx->send));
}

/* Take @tx off @place, if the send queue has @slots free. */
static ALWAYS_INLINE bool admit(struct lnd_node *node, struct conn *conn, struct tx *tx,
				enum tx_place place, uint32_t slots)
{
	if (unlikely(!conn_can_post(conn, slots))) {
		conn->awaits_sends = true;
		return false;
	}
	conn->credits.send -= place != QUEUE_FREE;
	if (tx->op)
		node->up->tx_posted(tx);
	tx_unqueue(conn, tx);
	return true;
}

/* A sink takes one slot more to expose it, and keeps another to revoke it. */
static NOINLINE bool post_bulk(struct lnd_node *node, struct conn *conn, struct tx *tx)
{
	uint32_t kept = tx->key != NULL;
	uint32_t slots = 1 + tx->frag_count + kept;

	if (!admit(node, conn, tx, tx->is.place, slots + kept))
		return false;
	conn->slots -= slots + kept;
	tx->slots = slots;
	conn_stamp(node, conn, tx);
	return conn_count_post(conn, tx, rdma_post(tx));
}

static ALWAYS_INLINE bool post_first(struct lnd_node *node, struct conn *conn, enum tx_place place)
{
	struct tx *tx = list_first(&conn->txs[place], struct tx, entry);

	if (unlikely(tx->is.bulk))
		return post_bulk(node, conn, tx);
	return admit(node, conn, tx, place, 1) && conn_post_small(node, conn, tx);
}

/* One of the connection's own descriptors. They complete in order, so they take turns. */
static struct tx *take_noop(struct conn *conn)
{
	struct tx *tx = &conn->noops[conn->next_noop++ % MAX_NOOPS];

	tx->is = (struct tx_state){ .role = TX_NOOP, .place = TX_POSTED };
	tx->deadline = conn->node->now + conn->node->send_timeout;
	list_append(&conn->txs[TX_POSTED], &tx->entry);
	conn->credits.noops++;
	return tx;
}

static void post_noop(struct conn *conn)
{
	struct tx *tx;

	if (conn->state != CONN_ESTABLISHED)
		return;
	if (!conn->slots || !credits_allow_noop(&conn->credits)) {
		conn->awaits_sends = true;
		return;
	}
	tx = take_noop(conn);
	tx_compose(tx, tx->buffer, LND_MSG_NOOP, LND_HEADER_LEN);
	conn->credits.send -= conn->credits.kept;
	conn_post_small(conn->node, conn, tx);
}

static void grant_reserved(struct conn *conn)
{
	while (unlikely(!list_empty(&conn->txs[QUEUE_RESERVED])) && conn->credits.reserved) {
		struct tx *tx = list_first(&conn->txs[QUEUE_RESERVED], struct tx, entry);

		conn->credits.reserved--;
		tx->is.holds_reserved = true;
		tx->is.place = QUEUE_REQUEST;
		list_move(&conn->txs[QUEUE_REQUEST], &tx->entry);
	}
}

/* Returns whether it emptied the queue. */
static ALWAYS_INLINE bool post_queue(struct lnd_node *node, struct conn *conn, enum tx_place place)
{
	struct list *queue = &conn->txs[place];

	if (list_empty(queue))
		return true;
	if (place != QUEUE_FREE && credits_allow_message(&conn->credits))
		conn_end_stall(conn);
	do {
		if (place != QUEUE_FREE && !credits_allow_message(&conn->credits)) {
			conn_start_stall(conn);
			return false;
		}
		if (!post_first(node, conn, place))
			return false;
	} while (!list_empty(queue));
	return true;
}

static void post_queues(struct lnd_node *node, struct conn *conn)
{
	grant_reserved(conn);
	if (post_queue(node, conn, QUEUE_FREE) && post_queue(node, conn, QUEUE_ANSWER) &&
	    post_queue(node, conn, QUEUE_REQUEST) && conn->queued)
		conn_start_stall(conn);
}

void conn_pump(struct conn *conn)
{
	struct lnd_node *node = conn->node;

	if (unlikely(conn->state != CONN_ESTABLISHED))
		return;
	timer_hasten(&node->timers, &conn->timer, node->now + conn->patience);
	if (unlikely(conn->paused)) {
		quiesce_review(conn);
		return;
	}
	conn->awaits_sends = false;
	if (conn->queued)
		post_queues(node, conn);
	else
		conn_end_stall(conn);
	if (unlikely(conn_owes_noop(conn)))
		post_noop(conn);
}

/*
 * A NOOP uses up a receive, which a peer that is stopped does not repost. So only
 * the first probe is one; until the peer speaks again, the rest are empty WRITEs.
 */
void conn_probe(struct conn *conn)
{
	struct tx *tx;

	if (!conn->noop_probed && conn->terms.version > 1) {
		conn->noop_probed = true;
		conn->noop_wanted = true;
		conn_mark(conn);
	} else if (conn->slots) {
		tx = take_noop(conn);
		conn->slots--;
		conn->node->due |= DUE_SETTLE;
		conn_count_post(conn, tx, CALL(conn->node, probe, conn->ep, tx));
	}
}

/*
 * A packet that arrives out of turn makes the peer's device ask for those that it missed. So a
 * nudge can end the wait for a retransmission, however long the ACK timeout is. It has no
 * descriptor, and its tag is the connection.
 */
void conn_nudge(struct conn *conn)
{
	if (conn->paused || !conn->slots || conn->nudges == MAX_NUDGES)
		return;
	conn->node->due |= DUE_SETTLE;
	if (CALL(conn->node, probe, conn->ep, conn)) {
		conn_close(conn, FAIL_POST);
		return;
	}
	conn->slots--;
	conn->nudges++;
}

static enum failure_id send_failure(int status)
{
	if (status == -ECANCELED)
		return FAIL_DISCONNECTED;
	return status == -ETIMEDOUT ? FAIL_RETRY_EXCEEDED : FAIL_SEND;
}

static COLD void nudged(struct conn *conn, int status)
{
	conn->nudges--;
	conn->slots++;
	if (status) {
		conn_close(conn, send_failure(status));
		return;
	}
	conn->last_heard = conn->node->now;
	if (conn->awaits_sends)
		conn_mark(conn);
}

void conn_sent(struct conn *conn, struct tx *tx, int status)
{
	if (unlikely((void *)tx == conn)) {
		nudged(conn, status);
		return;
	}
	if (unlikely(status)) {
		tx->is.sends--;
		conn->credits.posted--;
		conn_close(conn, send_failure(status));
		return;
	}
	/* Of two posts, the first is a PUT_REQ. */
	conn->slots += --tx->is.sends || !tx->is.bulk ? 1 : tx->slots;
	conn->credits.posted--;
	conn->last_heard = conn->node->now;
	if (unlikely(conn->awaits_sends))
		conn_mark(conn);
	if (unlikely(conn->ni->health < FULL_HEALTH))
		link_tell(conn->link, LINK_SENT);
	if (unlikely(tx->is.role == TX_NOOP)) {
		conn->credits.noops--;
		list_unlink(&tx->entry);
	} else if (tx->is.role != TX_PLAIN) {
		tx_end_if_idle(tx);
	} else if (!tx->is.sends && tx->is.place == TX_POSTED && !tx->is.cut_off) {
		tx->is.has_result = true;
		tx_end(tx);
	}
}
