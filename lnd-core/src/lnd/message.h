/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Descriptors of the messages that a connection sends and receives. */
#ifndef CORE_MESSAGE_H
#define CORE_MESSAGE_H

#include "mapping.h"

/* What a descriptor or a key is taken for. */
enum tx_use { USE_REQUEST, USE_CONTROL, USE_ANSWER };

/* Where a message is. The queues are in the order in which they are served. */
enum tx_place {
	QUEUE_FREE,   /* costs no credit */
	QUEUE_ANSWER, /* ahead of requests, so that answers cannot pile up behind them */
	QUEUE_REQUEST,
	QUEUE_RESERVED, /* waits for room for its answer */
	TX_POSTED,
	TX_PLACES,
};

enum tx_role {
	TX_PLAIN,  /* ends when it has been sent: IMMEDIATE, PUT_NAK, GET_DONE */
	TX_SOURCE, /* PUT_REQ; after PUT_ACK, the WRITEs and PUT_DONE */
	TX_SINK,   /* PUT_ACK, until PUT_DONE */
	TX_GET,	   /* GET_REQ, until GET_DONE */
	TX_NOOP,
};

struct key {
	struct pool_item item;
	struct lnd_key *handle; /* opened at first use */
};

struct tx {
	struct pool_item item;
	struct lnd_send send; /* msg_mr and tag never change */
	struct lnd_msg *buffer;
	struct list entry;
	struct conn *conn;
	struct op *op; /* this and @incoming are its owners in the lnet layer, if any */
	uint64_t deadline;
	struct tx_state {
		uint8_t role;  /* enum tx_role */
		uint8_t place; /* enum tx_place */
		uint8_t type;  /* enum lnd_msg_type */
		uint8_t use;   /* enum tx_use */
		uint8_t sends; /* uncompleted */
		bool awaits_peer;
		bool holds_reserved;
		bool has_result;
		bool cut_off; /* still queued when its connection closed */
		bool bulk;    /* the fields below are in use */
	} is;
	int32_t result; /* bytes moved, or a negative errno */

	uint32_t slots; /* of the send queue, which its last completion frees */
	struct incoming *incoming;
	uint64_t cookie;
	struct mapping mapping;
	struct key *key;
	bool exposed;
	bool refused;	     /* by PUT_NAK */
	uint32_t frag_count; /* of the peer's sink, kept in the buffer */
};

struct rx {
	struct lnd_msg *msg;
	struct list entry;
	uint32_t len;
};

static inline enum tx_use tx_use_of(const struct tx *tx)
{
	return tx->op ? tx->is.use : USE_ANSWER;
}

#endif
