/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* A connection, and the messages on it. */
#ifndef CORE_CONN_H
#define CORE_CONN_H

#include "credits.h"
#include "mapping.h"
#include "peer.h"
#include "wire.h"

enum conn_state { CONN_DIALLING, CONN_ACCEPTING, CONN_ESTABLISHED, CONN_CLOSING };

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
	TX_QUICK,  /* the same, for an operation that is on no list: see quick.c */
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
	struct op *op;
	uint64_t deadline;
	struct tx_state {
		uint8_t role;  /* enum tx_role */
		uint8_t place; /* enum tx_place */
		uint8_t type;  /* enum lnd_msg_type */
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

struct holdings {
	uint32_t credits, txs, keys;
};

struct conn {
	struct lnd_node *node;
	struct ni *ni;
	struct link *link;
	struct lnd_ep *ep;
	enum conn_state state;
	struct lnd_msg header; /* of a quick PUT; every other message starts as it does */
	struct credits credits;
	uint32_t slots;	  /* free in the send queue */
	uint32_t queued;  /* messages not yet posted */
	uint32_t answers; /* of those, the ones that a peer's requests caused */
	uint32_t busy;	  /* operations that hold one of the NI's credits here */
	uint8_t ack_timeout;
	bool paused;
	bool awaits_sends; /* something can be posted only once a send has completed */
	bool noop_wanted;
	bool noop_probed; /* since the peer last spoke */
	bool packs;	  /* messages need swapping or a checksum */
	bool dialled;
	bool from_outage; /* dialled before its link was known to be usable again */
	bool broke_early; /* a receive failed before it was established */
	bool stall_reported;
	struct list txs[TX_PLACES];
	struct list ops;  /* sent here, and unfinished */
	struct list held; /* receives that wait for a descriptor, or for the established event */
	struct list marked, starved, in_peer, in_link, in_node;
	uint64_t last_sent, last_heard, stalled_since, opened_at;
	uint64_t silent_at;	 /* when it was last found silent; 0 if it was not */
	struct holdings excused; /* what it held then */
	uint64_t patience;	 /* how soon after work the timer must look */
	struct timer timer;

	uint64_t id;
	struct lnd_offer terms; /* offered, then agreed */
	const struct failure *failure;
	enum blame blame;
	struct quiesce *quiesce;
	char *buffers;
	struct lnd_mr *mr;
	/* Its own, so that credits go back even when the pool is empty. */
	struct tx noops[MAX_NOOPS];
	uint32_t next_noop;
	uint32_t rx_count;
	struct rx rxs[];
};

static inline void conn_mark(struct conn *conn)
{
	list_join(&conn->node->marked_conns, &conn->marked);
	conn->node->due |= DUE_SETTLE;
}

static inline bool conn_has_ops(const struct conn *conn)
{
	return conn->busy || !list_empty(&conn->ops);
}

/* A user's operation holds one of its connection's places and one of its NI's credits. */
static inline void conn_take_place(struct conn *conn)
{
	conn->busy++;
	conn->ni->credits--;
}

static inline void conn_free_place(struct conn *conn)
{
	struct peer *peer = conn->link->remote->peer;

	conn->ni->credits++;
	conn->busy--;
	ni_mark(conn->ni);
	if (unlikely(!peer->lane) && (!list_empty(&peer->queue) || !list_empty(&conn->link->queue)))
		peer_mark(peer);
}

/* Whether only the end of one of its own operations can make room for another. */
static inline bool conn_is_full(const struct conn *conn)
{
	return conn->busy >= conn->credits.depth ||
	       (unlikely(conn->last_heard < conn->silent_at) && conn->busy);
}

static inline bool conn_has_room(const struct conn *conn)
{
	return !conn_is_full(conn) && (likely(conn->ni->credits > 0) || !conn->busy);
}

/* conn.c: from opening to freeing */
/* Open an endpoint for @terms, or for as much depth as the device holds. Returns 0 or -errno. */
int conn_new(struct link *link, struct lnd_request *request, const struct lnd_offer *terms,
	     bool hasty, struct conn **out);
void conn_establish(struct conn *conn);
void conn_close(struct conn *conn, enum failure_id why);
void conn_protocol_error(struct conn *conn, const char *defect);
void conn_event(struct conn *conn, const struct lnd_tp_event *event);
void conn_drained(struct conn *conn);

/* handshake.c */
void link_dial(struct link *link);
void link_redial(struct timer *timer);
void handshake_request(struct ni *ni, const struct lnd_tp_event *event);
void handshake_accepted(struct conn *conn, const struct lnd_tp_event *event);
void handshake_rejected(struct conn *conn, const struct lnd_tp_event *event);

/* watchdog.c: timeouts, keepalives and probes */
void conn_watchdog(struct timer *timer);
uint64_t connect_timeout(const struct lnd_node *node);

/* receive.c */
void conn_received(struct conn *conn, struct rx *rx, const struct lnd_tp_event *event);
int conn_post_receive(struct conn *conn, struct rx *rx);
void conn_replay_early(struct conn *conn);
void ni_feed_starved(struct ni *ni);

/* quiesce.c */
void quiesce_end(struct conn *conn, int status);

#endif
