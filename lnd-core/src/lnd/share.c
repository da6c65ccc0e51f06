// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * Keeping dead peers from holding what the others need. An NI's credits, descriptors and
 * keys are shared, but each connection may always have one message of each kind in progress,
 * so none waits for another. And what a silent one holds soon stops counting against the
 * NI's bounds, so the others get their full speed back.
 */
#include "share.h"

#define SILENT_AFTER (500 * LND_MSEC)

bool share_is_unused(struct conn *conn, enum tx_use use)
{
	if (use == USE_REQUEST)
		return !conn->busy;
	for (int place = 0; place < TX_PLACES; place++)
		list_each(tx, &conn->txs[place], struct tx, entry)
			if (tx->is.role != TX_NOOP && tx_use_of(tx) == use)
				return false;
	return true;
}

COLD void *share_overdraw(struct conn *conn, struct pool *pool, enum tx_use use)
{
	return share_is_unused(conn, use) ? pool_get(pool, UINT32_MAX) : NULL;
}

void share_starve(struct conn *conn)
{
	struct list *starved = &conn->ni->starved_conns;

	list_remove(&conn->starved);
	list_insert_after(share_is_unused(conn, USE_ANSWER) ? starved : starved->prev,
			  &conn->starved);
}

COLD void share_freed(struct conn *conn)
{
	ni_mark(conn->ni);
	if (!list_empty(&conn->starved) && share_is_unused(conn, USE_ANSWER))
		share_starve(conn);
	if (!list_empty(&conn->link->waiting))
		link_tell(conn->link, LINK_ROOM);
}

void share_excuse(struct conn *conn, struct holdings now)
{
	struct ni *ni = conn->ni;

	ni->credits += (int32_t)(now.credits - conn->excused.credits);
	ni->txs.excused += now.txs - conn->excused.txs;
	ni->keys.excused += now.keys - conn->excused.keys;
	conn->excused = now;
	conn->silent_at = now.txs ? conn->node->now : 0;
	ni_mark(ni);
}

void share_review(struct conn *conn, uint64_t *next)
{
	struct lnd_node *node = conn->node;
	struct holdings held = { .credits = conn->busy };
	uint64_t oldest = LND_NEVER;

	for (int place = 0; place < TX_PLACES; place++) {
		list_each(tx, &conn->txs[place], struct tx, entry) {
			if (tx->is.role == TX_NOOP)
				continue;
			held.txs++;
			held.keys += tx->key != NULL;
			oldest = MIN(oldest, tx->deadline - node->send_timeout);
		}
	}
	if (held.txs)
		*next = MIN(*next, node->now + SILENT_AFTER);
	if (held.txs && MAX(oldest, conn->last_heard) + SILENT_AFTER <= node->now)
		share_excuse(conn, held);
	else if (conn->silent_at)
		share_excuse(conn, (struct holdings){ 0 });
}
