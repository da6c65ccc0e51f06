/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Posting messages as credits allow. */
#ifndef CORE_SEND_H
#define CORE_SEND_H

#include "conn.h"

void conn_pump(struct conn *conn);
void conn_sent(struct conn *conn, struct tx *tx, int status);
void conn_probe(struct conn *conn);
/* Post an empty WRITE behind whatever is in flight, if there is room. */
void conn_nudge(struct conn *conn);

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

#endif
