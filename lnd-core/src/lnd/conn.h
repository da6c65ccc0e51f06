/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* A connection, from opening to freeing. */
#ifndef CORE_CONN_H
#define CORE_CONN_H

#include "credits.h"
#include "link.h"
#include "lnd-core/src/wire/wire.h"
#include "message.h"

enum conn_state { CONN_DIALLING, CONN_ACCEPTING, CONN_ESTABLISHED, CONN_CLOSING };

struct holdings {
	uint32_t credits, txs, keys;
};

/* A wait for any word from the peer's device, as silence.c counts it. */
struct doubt {
	uint64_t since; /* 0 if there is none */
	uint64_t next_step;
	uint32_t steps;
	uint32_t contrasts; /* steps in a row at which the peer answered elsewhere */
};

struct conn {
	struct lnd_node *node;
	struct ni *ni;
	struct link *link;
	struct lnd_ep *ep;
	enum conn_state state;
	struct lnd_msg header; /* how each of its messages starts */
	struct credits credits;
	uint32_t slots;	  /* free in the send queue */
	uint32_t queued;  /* messages not yet posted */
	uint32_t answers; /* of those, the ones that a peer's requests caused */
	uint32_t busy;	  /* operations that hold one of the NI's credits here */
	uint8_t ack_timeout;
	uint8_t nudges; /* uncompleted */
	bool mute;	/* its sends are overdue, so others are preferred */
	bool has_spare_rail;
	bool paused, in_sqd;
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
	uint64_t last_received;	 /* unlike an ACK of its device, this shows that the peer runs */
	uint64_t silent_at;	 /* when it was last found silent; 0 if it was not */
	struct holdings excused; /* what it held then */
	uint64_t patience;	 /* how soon after work the timer must look */
	struct timer timer;
	struct doubt doubt;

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

static inline bool conn_has_sends(const struct conn *conn)
{
	return conn->credits.posted || conn->nudges;
}

static inline bool conn_has_ops(const struct conn *conn)
{
	return conn->busy || !list_empty(&conn->ops);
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

/* Open an endpoint for @terms, or for as much depth as the device holds. Returns 0 or -errno. */
int conn_new(struct link *link, struct lnd_request *request, const struct lnd_offer *terms,
	     bool hasty, struct conn **out);
void conn_establish(struct conn *conn);
void conn_close(struct conn *conn, enum failure_id why);
void conn_protocol_error(struct conn *conn, const char *defect);
void conn_event(struct conn *conn, const struct lnd_tp_event *event);
void conn_drained(struct conn *conn);

#endif
