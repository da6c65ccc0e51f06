// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "from_lnd.h"

#include "discovery.h"
#include "forward.h"
#include "health.h"
#include "incoming.h"
#include "initiator.h"
#include "loop.h"
#include "rails.h"
#include "routed.h"
#include "target.h"
#include "witness.h"

static struct link *find_link(struct ni *ni, lnd_nid_t peer)
{
	struct remote *remote;

	if (remote_get(ni->node, peer, &remote) || !peer_make_links(remote->peer))
		return NULL;
	return link_get(ni, remote);
}

static bool is_gateway(const struct lnd_node *node, lnd_nid_t nid)
{
	const struct remote *remote = remote_find(node, nid);

	return remote && remote->gateway;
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

/* Its initiator relies on an answer from this connection, even if it is misaddressed. */
static bool is_direct_request(const struct lnd_lnet_header *lnet)
{
	return (lnet->type == htole32(LND_LNET_PUT) || lnet->type == htole32(LND_LNET_GET)) &&
	       handle_has_session(le64toh(lnet->handle[0])) && lnet->dst_pid == htole32(LND_PID);
}

static enum rx_outcome receive(struct conn *conn, struct lnd_msg *msg)
{
	const struct lnd_lnet_header *lnet = &msg->request.lnet;
	uint32_t type = le32toh(lnet->type);

	if (unlikely(le64toh(lnet->dst_nid) != conn->header.src_nid) && !is_direct_request(lnet))
		return forward_message(conn, msg);
	if (unlikely(le64toh(lnet->src_nid) != conn->header.dst_nid) &&
	    routed_is_unwanted(conn, lnet))
		return routed_turn_away(conn, msg);
	if (msg->type == LND_MSG_IMMEDIATE && type == LND_LNET_PUT && !lnet_wants_ack(lnet))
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
	.is_gateway = is_gateway,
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
