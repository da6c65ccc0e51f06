// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Posting a connection's queued messages as credits allow. */
#include "transfer.h"

static void start_stall(struct conn *conn)
{
	if (conn->stalled_since != LND_NEVER)
		return;
	conn->stalled_since = conn->node->now;
	conn->ni->totals.stalls++;
}

void conn_end_stall(struct conn *conn)
{
	if (likely(conn->stalled_since == LND_NEVER))
		return;
	conn->ni->totals.stall_ns += conn->node->now - conn->stalled_since;
	conn->stalled_since = LND_NEVER;
	conn->stall_reported = false;
}

static inline bool account(struct conn *conn, struct tx *tx, int err)
{
	if (unlikely(err)) {
		conn_close(conn, FAIL_POST);
		return false;
	}
	tx->is.sends++;
	conn->credits.posted++;
	return true;
}

static inline bool post(struct conn *conn, struct tx *tx)
{
	struct lnd_msg *msg = (struct lnd_msg *)tx->send.msg;
	struct lnd_node *node = conn->node;

	msg->credits = credits_hand_back(&conn->credits);
	conn->noop_wanted = false;
	conn->last_sent = node->now;
	conn->ni->totals.sent_messages++;
	if (unlikely(tx->is.bulk))
		return account(conn, tx, rdma_post(tx));
	if (unlikely(conn->packs))
		lnd_msg_pack(msg, node->tun.swap_bytes, node->tun.cksum);
	return account(conn, tx, CALL(node, send, conn->ep, &tx->send));
}

static inline void note_posted(struct op *op, struct conn *conn)
{
	op->is.on_wire = true;
	if (op->is.posted)
		return;
	op->is.posted = true;
	op->first_posted = conn->node->now;
	op->incarnation = conn->header.dst_incarnation;
}

/* A sink takes one slot more to expose it, and keeps another to revoke it. */
static inline bool post_queued(struct conn *conn, struct tx *tx)
{
	uint32_t slots = 1;
	uint32_t kept = 0;

	if (unlikely(tx->is.bulk)) {
		kept = tx->key != NULL;
		slots += tx->frag_count + kept;
	}
	if (unlikely(conn->slots < slots + kept ||
		     conn->credits.posted >= conn->credits.max_posted))
		return false;
	conn->slots -= slots + kept;
	tx->slots = slots;
	conn->credits.send -= tx->is.place != QUEUE_FREE;
	tx_unqueue(tx);
	if (tx->op)
		note_posted(tx->op, conn);
	return post(conn, tx);
}

/* One of the connection's own descriptors. They complete in order, so they take turns. */
static struct tx *take_noop(struct conn *conn)
{
	struct tx *tx = &conn->noops[conn->next_noop++ % MAX_NOOPS];

	tx->is = (struct tx_state){ .role = TX_NOOP, .place = TX_POSTED };
	tx->slots = 1;
	tx->deadline = conn->node->now + conn->node->send_timeout;
	list_append(&conn->txs[TX_POSTED], &tx->entry);
	conn->slots--;
	conn->credits.noops++;
	return tx;
}

/* While we hold receives back, the peer may need even one credit to let us free a descriptor. */
static inline bool noop_is_due(const struct conn *conn)
{
	return conn->credits.owed >= (list_empty(&conn->held) ? conn->credits.hiw : 1) ||
	       conn->noop_wanted;
}

static void post_noop(struct conn *conn)
{
	struct tx *tx;

	if (conn->state != CONN_ESTABLISHED || !conn->slots || !credits_allow_noop(&conn->credits))
		return;
	tx = take_noop(conn);
	tx_compose(tx, tx->buffer, LND_MSG_NOOP, LND_HEADER_LEN);
	conn->credits.send -= conn->credits.kept;
	post(conn, tx);
}

static void grant_reserved(struct conn *conn)
{
	while (conn->credits.reserved && !list_empty(&conn->txs[QUEUE_RESERVED])) {
		struct tx *tx = list_first(&conn->txs[QUEUE_RESERVED], struct tx, entry);

		conn->credits.reserved--;
		tx->is.holds_reserved = true;
		tx->is.place = QUEUE_REQUEST;
		list_move(&conn->txs[QUEUE_REQUEST], &tx->entry);
	}
}

static void post_queues(struct conn *conn)
{
	grant_reserved(conn);
	do {
		struct list *queue = &conn->txs[QUEUE_FREE];

		if (list_empty(queue)) {
			queue = &conn->txs[list_empty(&conn->txs[QUEUE_ANSWER]) ? QUEUE_REQUEST :
										  QUEUE_ANSWER];
			if (list_empty(queue) || !credits_allow_message(&conn->credits)) {
				start_stall(conn);
				return;
			}
			conn_end_stall(conn);
		}
		if (!post_queued(conn, list_first(queue, struct tx, entry)))
			return;
	} while (conn->queued);
}

void conn_pump(struct conn *conn)
{
	struct lnd_node *node = conn->node;

	if (unlikely(conn->state != CONN_ESTABLISHED))
		return;
	timer_hasten(&node->timers, &conn->timer, node->now + conn->patience);
	if (unlikely(conn->paused))
		return;
	node->posted = true;
	if (conn->queued)
		post_queues(conn);
	else
		conn_end_stall(conn);
	if (unlikely(noop_is_due(conn)))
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
		conn->node->posted = true;
		account(conn, tx, CALL(conn->node, probe, conn->ep, tx));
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
	/* Of two posts, the first is a PUT_REQ. */
	conn->slots += --tx->is.sends ? 1 : tx->slots;
	conn->credits.posted--;
	if (unlikely(status)) {
		conn_close(conn, send_failure(status));
		return;
	}
	conn->last_heard = conn->node->now;
	if (unlikely(conn->ni->health < FULL_HEALTH))
		health_raise_local(conn->ni);
	if (conn->queued || noop_is_due(conn))
		conn_mark(conn);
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
