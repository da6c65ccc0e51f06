/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Posting messages as credits allow. The steps that each one takes are inline. */
#ifndef CORE_SEND_H
#define CORE_SEND_H

#include "transfer.h"

void conn_pump(struct conn *conn);
void conn_sent(struct conn *conn, struct tx *tx, int status);
void conn_probe(struct conn *conn);

/* It has work, which its timer must look after. */
static inline void conn_watch_soon(struct lnd_node *node, struct conn *conn)
{
	timer_hasten(&node->timers, &conn->timer, node->now + conn->patience);
}

static inline void conn_start_stall(struct conn *conn)
{
	if (conn->stalled_since != LND_NEVER)
		return;
	conn->stalled_since = conn->node->now;
	conn->ni->totals.stalls++;
}

static inline void conn_end_stall(struct conn *conn)
{
	if (likely(conn->stalled_since == LND_NEVER))
		return;
	conn->ni->totals.stall_ns += conn->node->now - conn->stalled_since;
	conn->stalled_since = LND_NEVER;
	conn->stall_reported = false;
}

/* While we hold receives back, the peer may need even one credit to let us free a descriptor. */
static inline bool conn_owes_noop(const struct conn *conn)
{
	return conn->credits.owed >= (list_empty(&conn->held) ? conn->credits.hiw : 1) ||
	       conn->noop_wanted;
}

static inline bool conn_can_post(const struct conn *conn, uint32_t slots)
{
	return conn->slots >= slots && conn->credits.posted < conn->credits.max_posted;
}

/* @err is what the transport said to a post of @tx. */
static inline bool conn_count_post(struct conn *conn, struct tx *tx, int err)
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
static inline void conn_stamp(struct lnd_node *node, struct conn *conn, struct tx *tx)
{
	((struct lnd_msg *)tx->send.msg)->credits = credits_hand_back(&conn->credits);
	conn->noop_wanted = false;
	conn->last_sent = node->now;
	conn->ni->totals.sent_messages++;
}

/* One that moves no bulk data, and has its credit. Returns false if that closed the connection. */
static ALWAYS_INLINE bool conn_post_small(struct lnd_node *node, struct conn *conn, struct tx *tx)
{
	conn->slots--;
	conn_stamp(node, conn, tx);
	if (unlikely(conn->packs))
		lnd_msg_pack((struct lnd_msg *)tx->send.msg, node->tun.swap_bytes, node->tun.cksum);
	return conn_count_post(conn, tx, CALL(node, send, conn->ep, &tx->send));
}

/* A post that took @slots has completed well. */
static inline void conn_count_sent(struct lnd_node *node, struct conn *conn, uint32_t slots)
{
	conn->slots += slots;
	conn->credits.posted--;
	conn->last_heard = node->now;
	if (unlikely(conn->awaits_sends))
		conn_mark(conn);
}

#endif
