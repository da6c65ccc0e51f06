/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* A send descriptor's life. */
#ifndef CORE_TX_H
#define CORE_TX_H

#include "share.h"

extern const struct pool_kind tx_kind, key_kind;

static inline struct tx *tx_new(struct conn *conn, enum tx_use use)
{
	struct tx *tx = share_get(conn, &conn->ni->txs, use);

	if (likely(tx)) {
		tx->conn = conn;
		tx->op = NULL;
		tx->is = (struct tx_state){ .use = use };
	}
	return tx;
}

static inline struct lnd_msg *tx_compose(struct tx *tx, struct lnd_msg *msg, uint8_t type,
					 uint32_t len)
{
	memcpy(msg, &tx->conn->header, LND_HEADER_LEN);
	msg->type = type;
	msg->len = len;
	tx->is.type = type;
	tx->send.msg = msg;
	tx->send.len = len;
	return msg;
}

static inline void tx_queue(struct tx *tx, enum tx_place place)
{
	struct conn *conn = tx->conn;

	tx->is.place = place;
	tx->deadline = conn->node->now + conn->node->send_timeout;
	list_append(&conn->txs[place], &tx->entry);
	conn->queued++;
	conn->answers += !tx->op;
	conn_mark(conn);
}

/* From its queue to TX_POSTED. */
static inline void tx_unqueue(struct conn *conn, struct tx *tx)
{
	conn->queued--;
	conn->answers -= !tx->op;
	tx->is.place = TX_POSTED;
	list_move(&conn->txs[TX_POSTED], &tx->entry);
}

/* Give back one that was never queued. */
void tx_discard(struct tx *tx);
/* Take back one that is queued and was never posted. */
void tx_cancel(struct tx *tx);
/* Nothing uses it any more: free what it holds, and tell its owner. */
void tx_end(struct tx *tx);
/* Give it part of a buffer to write from or, with a key, to be written to. As mapping_open(). */
int tx_map(struct tx *tx, const struct lnd_buffer *buffer, uint32_t offset, uint32_t len,
	   bool sink);

static inline void tx_end_if_idle(struct tx *tx)
{
	if (!tx->is.sends && !tx->is.awaits_peer && tx->is.place == TX_POSTED && !tx->exposed)
		tx_end(tx);
}

#endif
