// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "from_lnd.h"

#include "discovery.h"
#include "health.h"
#include "incoming.h"
#include "initiator.h"
#include "loop.h"
#include "rails.h"
#include "target.h"
#include "witness.h"

static struct link *find_link(struct ni *ni, lnd_nid_t peer)
{
	struct remote *remote;

	if (remote_get(ni->node, peer, &remote) || !peer_make_links(remote->peer))
		return NULL;
	return link_get(ni, remote);
}

static struct peer_facts peer_facts(struct link *link, bool dialling)
{
	struct peer *peer = link->remote->peer;

	return (struct peer_facts){
		.incarnation = link->remote->incarnation,
		.liblnd = peer->liblnd,
		.wants_hasty = peer_has_spare_rail(peer, dialling),
		.waited_for = !list_empty(&peer->queue) || !list_empty(&peer->urgent) ||
			      !list_empty(&link->queue),
	};
}

static void link_news(struct link *link, enum link_news news)
{
	switch (news) {
	case LINK_CHANGED:
		link_changed(link);
		break;
	case LINK_ROOM:
		peer_mark(link->remote->peer);
		break;
	case LINK_HEARD:
		if (unlikely(link->remote->health < FULL_HEALTH))
			health_raise_remote(link);
		break;
	case LINK_SENT:
		health_raise_local(link->ni);
		break;
	}
}

static void dial_stopped(struct link *link, const struct failure *failure)
{
	if (failure)
		link_gave_up(link, failure);
	else
		link_abandon_dial(link);
}

static void ni_changed(struct ni *ni, bool added)
{
	/* One that starts down has been announced, as it went down. */
	if (!added || ni->up)
		discovery_announce(ni->node);
	if (!added)
		return;
	ni->recovery.fire = recovery_of_ni;
	list_each(peer, &ni->node->peers, struct peer, in_node)
		peer_changed(peer);
}

static void closed(struct conn *conn, bool was_established)
{
	link_conn_closed(conn, was_established);
	ops_rescue(conn, false);
}

static void drained(struct conn *conn)
{
	ops_rescue(conn, true);
}

static enum rx_outcome receive(struct conn *conn, struct lnd_msg *msg)
{
	uint32_t type = le32toh(msg->request.lnet.type);

	if (msg->type == LND_MSG_IMMEDIATE && type == LND_LNET_PUT &&
	    !lnet_wants_ack(&msg->request.lnet))
		return target_take_put(conn, msg);
	if (type == LND_LNET_PUT || type == LND_LNET_GET)
		return target_request(conn, msg);
	return op_answered(conn, msg);
}

static bool tx_ended(struct tx *tx)
{
	struct incoming *incoming = tx->incoming;

	tx->incoming = NULL;
	if (incoming)
		return incoming_tx_ended(incoming, tx);
	if (tx->op)
		op_tx_ended(tx->op, tx);
	return false;
}

const struct upcalls from_lnd = {
	.find_link = find_link,
	.peer_facts = peer_facts,
	.incarnation = remote_learn,
	.link_news = link_news,
	.dial_stopped = dial_stopped,
	.ni_changed = ni_changed,
	.conn_opened = link_conn_opened,
	.conn_closed = closed,
	.conn_drained = drained,
	.heard_elsewhere = witness_heard,
	.would_resend = witness_would_resend,
	.receive = receive,
	.tx_posted = op_tx_posted,
	.tx_ended = tx_ended,
	.settle = node_settle,
};
