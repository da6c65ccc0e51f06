// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "stats.h"

#include "lnd-core/src/lnd/report.h"
#include "peer.h"

static void report_ni_stats(struct ni *ni)
{
	struct lnd_event ev;

	event_of_ni(&ev, LND_EV_NI_STATS, ni);
	LND_EVENT_SET_TEXT(&ev, state, ni->up ? "up" : "down");
	LND_EVENT_SET(&ev, health, ni->health);
	LND_EVENT_SET(&ev, credits, MAX(ni->credits, 0));
	LND_EVENT_SET(&ev, sent_messages, ni->totals.sent_messages);
	LND_EVENT_SET(&ev, sent_bytes, ni->totals.sent_bytes);
	LND_EVENT_SET(&ev, received_messages, ni->totals.received_messages);
	LND_EVENT_SET(&ev, received_bytes, ni->totals.received_bytes);
	LND_EVENT_SET(&ev, stalls, ni->totals.stalls);
	LND_EVENT_SET(&ev, stall_ns, ni->totals.stall_ns);
	LND_EVENT_SET(&ev, size, ni->txs.size);
	LND_EVENT_SET(&ev, in_use, ni->txs.in_use);
	LND_EVENT_SET(&ev, limit, ni->txs.limit);
	report(ni->node, &ev);
}

void report_stats(struct timer *timer)
{
	struct lnd_node *node = OWNER(timer, struct lnd_node, stats_timer);
	struct lnd_event ev;

	for (uint32_t i = 0; i < node->ni_count; i++)
		if (!(node->nis[i]->down & DOWN_DELETED))
			report_ni_stats(node->nis[i]);
	list_each(conn, &node->conns, struct conn, in_node) {
		if (conn->state != CONN_ESTABLISHED || conn->last_heard + 2 * LND_SEC < node->now)
			continue;
		event_of_conn(&ev, LND_EV_CONN_STATS, conn);
		event_set_credits(&ev, conn);
		LND_EVENT_SET(&ev, queue_depth, conn->credits.depth);
		LND_EVENT_SET(&ev, health, conn->link->remote->health);
		report(node, &ev);
	}
}
