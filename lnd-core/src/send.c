// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Posting a connection's queued messages as credits allow. */
#include "send.h"

/* Take @tx off @place, if the send queue has @slots free. */
static ALWAYS_INLINE bool admit(struct lnd_node *node, struct conn *conn, struct tx *tx,
				enum tx_place place, uint32_t slots)
{
	if (unlikely(!conn_can_post(conn, slots))) {
		conn->awaits_sends = true;
		return false;
	}
	conn->credits.send -= place != QUEUE_FREE;
	if (tx->is.role != TX_QUICK && tx->op)
		op_note_posted(tx->op, conn, node->now);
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
	conn_watch_soon(node, conn);
	if (unlikely(conn->paused))
		return;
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

static enum failure_id send_failure(int status)
{
	if (status == -ECANCELED)
		return FAIL_DISCONNECTED;
	return status == -ETIMEDOUT ? FAIL_RETRY_EXCEEDED : FAIL_SEND;
}

void conn_sent(struct conn *conn, struct tx *tx, int status)
{
	if (unlikely(status)) {
		tx->is.sends--;
		conn->credits.posted--;
		conn_close(conn, send_failure(status));
		return;
	}
	/* Of two posts, the first is a PUT_REQ. */
	conn_count_sent(conn->node, conn, --tx->is.sends || !tx->is.bulk ? 1 : tx->slots);
	if (unlikely(conn->ni->health < FULL_HEALTH))
		health_raise_local(conn->ni);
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
