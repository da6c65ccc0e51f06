// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* The table of peers, their NIs and links. */
#include "peer.h"

#include "health.h"
#include "incoming.h"
#include "initiator.h"
#include "lnd-core/src/lnd/handshake.h"
#include "lnd-core/src/lnd/report.h"
#include "lnd-core/src/wire/negotiate.h"
#include "rails.h"
#include "reminder.h"
#include "route.h"

/* How many peers a full table looks through for one to forget. */
#define EVICTION_SEARCH 64

static void link_free(struct link *link)
{
	struct lnd_node *node = link->ni->node;

	timer_cancel(&node->timers, &link->redial);
	timer_cancel(&node->timers, &link->recovery);
	list_unlink(&link->in_ni);
	list_unlink(&link->waiting);
	memory_free(&node->memory, link, sizeof(*link));
}

void peer_free(struct peer *peer)
{
	struct lnd_node *node = peer->node;

	list_each(link, &peer->links, struct link, in_peer)
		link_free(link);
	list_each(remote, &peer->remotes, struct remote, in_peer) {
		timer_cancel(&node->timers, &remote->deadline);
		timer_cancel(&node->timers, &remote->tell);
		timer_cancel(&node->timers, &remote->remind);
		hash_remove(&node->peer_nis, &remote->by_nid);
		memory_free(&node->memory, remote, sizeof(*remote));
	}
	timer_cancel(&node->timers, &peer->review);
	list_unlink(&peer->marked);
	list_unlink(&peer->waiting);
	list_unlink(&peer->in_node);
	memory_free(&node->memory, peer, sizeof(*peer));
}

static bool is_idle(struct peer *peer)
{
	list_each(link, &peer->links, struct link, in_peer)
		if (!list_empty(&link->conns) || link->recovering)
			return false;
	list_each(remote, &peer->remotes, struct remote, in_peer)
		if (remote_has_ops(remote) || !list_empty(&remote->parked) || remote->discovering ||
		    remote->pushes || remote->gateway || remote->transit.brought ||
		    remote->transit.booked[0] || remote->transit.booked[1])
			return false;
	return true;
}

static bool evict_one(struct lnd_node *node, const struct peer *spared)
{
	for (int i = 0; i < EVICTION_SEARCH; i++) {
		struct peer *peer = list_first(&node->peers, struct peer, in_node);

		if (peer != spared && is_idle(peer)) {
			peer_free(peer);
			return true;
		}
		list_move(&node->peers, &peer->in_node);
	}
	return false;
}

static struct peer *peer_new(struct lnd_node *node)
{
	struct peer *peer = memory_zalloc(&node->memory, sizeof(*peer));

	if (!peer)
		return NULL;
	peer->node = node;
	peer->review_due = true;
	list_init(&peer->ready);
	list_init(&peer->queue);
	list_init(&peer->urgent);
	list_init(&peer->marked);
	list_init(&peer->waiting);
	list_init(&peer->remotes);
	list_init(&peer->links);
	timer_init(&peer->review, peer_review_later);
	list_append(&node->peers, &peer->in_node);
	return peer;
}

static int remote_new(struct lnd_node *node, lnd_nid_t nid, struct peer *peer, struct remote **out)
{
	struct remote *remote;

	if (node->peer_nis.count >= (uint32_t)node->tun.max_peers && !evict_one(node, peer))
		return -ENOSPC;
	remote = memory_zalloc(&node->memory, sizeof(*remote));
	if (!remote)
		return -ENOMEM;
	remote->peer = peer ? peer : peer_new(node);
	if (!remote->peer) {
		memory_free(&node->memory, remote, sizeof(*remote));
		return -ENOMEM;
	}
	remote->by_nid.key = nid;
	remote->nid = nid;
	remote->health = FULL_HEALTH;
	remote->session_id = handle_session_id(CALL(node, random));
	list_init(&remote->by_deadline);
	list_init(&remote->out_of_turn);
	list_init(&remote->numbered);
	list_init(&remote->backlog);
	list_init(&remote->parked);
	timer_init(&remote->deadline, op_expire);
	timer_init(&remote->tell, window_tell);
	timer_init(&remote->remind, reminder_send);
	list_append(&remote->peer->remotes, &remote->in_peer);
	hash_add(&node->peer_nis, &remote->by_nid);
	*out = remote;
	return 0;
}

int remote_get(struct lnd_node *node, lnd_nid_t nid, struct remote **out)
{
	*out = remote_find(node, nid);
	return *out ? 0 : remote_new(node, nid, NULL, out);
}

struct link *link_get(struct ni *ni, struct remote *remote)
{
	struct lnd_node *node = ni->node;
	struct link *link;

	list_each(known, &remote->peer->links, struct link, in_peer)
		if (known->ni == ni && known->remote == remote)
			return known;
	link = memory_zalloc(&node->memory, sizeof(*link));
	if (!link)
		return NULL;
	link->ni = ni;
	link->peer_nid = remote->nid;
	link->remote = remote;
	link->offer = negotiate_offer(&node->limits, node->limits.version);
	link->gave_up_at = LND_NEVER;
	list_init(&link->waiting);
	list_init(&link->conns);
	list_init(&link->queue);
	timer_init(&link->redial, link_redial);
	timer_init(&link->recovery, recovery_of_link);
	list_append(&remote->peer->links, &link->in_peer);
	list_append(&ni->links, &link->in_ni);
	return link;
}

bool peer_make_links(struct peer *peer)
{
	struct lnd_node *node = peer->node;

	list_each(remote, &peer->remotes, struct remote, in_peer)
		for (uint32_t i = 0; i < node->ni_count; i++)
			if (lnd_nid_net(node->nis[i]->nid) == lnd_nid_net(remote->nid) &&
			    !link_get(node->nis[i], remote))
				return false;
	return true;
}

static void move_ops(struct list *to, struct list *from, const struct remote *target)
{
	list_each(op, from, struct op, done.entry)
		if (op->target == target)
			list_move(to, &op->done.entry);
}

static void adopt(struct peer *peer, struct remote *remote)
{
	struct peer *old = remote->peer;

	remote->peer = peer;
	list_move(&peer->remotes, &remote->in_peer);
	list_each(link, &old->links, struct link, in_peer) {
		if (link->remote == remote) {
			list_move(&peer->links, &link->in_peer);
			memset(link->turn, 0, sizeof(link->turn));
		}
	}
	list_each(conn, &old->ready, struct conn, in_peer)
		if (conn->link->remote == remote)
			list_move(&peer->ready, &conn->in_peer);
	move_ops(&peer->queue, &old->queue, remote);
	move_ops(&peer->urgent, &old->urgent, remote);
	peer->used |= old->used;
	peer->heard |= old->heard;
	peer->is_gateway |= old->is_gateway;
	if (list_empty(&old->remotes))
		peer_free(old);
	else
		peer_changed(old);
}

int peer_include(struct peer *peer, lnd_nid_t nid, struct remote **out)
{
	*out = remote_find(peer->node, nid);
	if (*out && (*out)->peer == peer)
		return 0;
	peer_changed(peer);
	if (!*out)
		return remote_new(peer->node, nid, peer, out);
	adopt(peer, *out);
	return 0;
}

int lnd_peer_add(struct lnd_node *node, const lnd_nid_t *nids, size_t count)
{
	struct remote *remote;
	int err;

	if (!count || count > LND_PING_MAX_NIS)
		return -EINVAL;
	for (size_t i = 0; i < count; i++)
		if (lnd_nid_net(nids[i]) >> 16 != LND_NET_O2IB && !far_net_of(node, nids[i]))
			return -EINVAL;
	node_enter(node);
	err = remote_get(node, nids[0], &remote);
	for (size_t i = 1; !err && i < count; i++)
		err = peer_include(remote->peer, nids[i], &remote);
	node_leave(node);
	return err;
}

/* What a router only passed on is no part of its life. */
static struct incoming *first_own_parked(struct remote *remote)
{
	list_each(incoming, &remote->parked, struct incoming, done.entry)
		if (lnd_nid_net(incoming->result.peer) == lnd_nid_net(remote->nid))
			return incoming;
	return NULL;
}

/* It may have come back with other settings, so what was agreed is forgotten too. */
static void forget_last_life(struct remote *remote, uint64_t incarnation)
{
	struct lnd_node *node = remote->peer->node;

	list_each(link, &remote->peer->links, struct link, in_peer) {
		if (link->remote != remote)
			continue;
		link->offer = negotiate_offer(&node->limits, node->limits.version);
		list_each(conn, &link->conns, struct conn, in_link)
			if (conn->state != CONN_DIALLING &&
			    conn->header.dst_incarnation != incarnation)
				conn_close(conn, FAIL_PEER_RESTARTED);
		remote->down = false;
		if (link->failed && !link->attempts)
			link_changed(link);
	}
	for (struct incoming *parked; (parked = first_own_parked(remote));)
		incoming_forget(parked, false);
	remote->incarnation = incarnation;
}

void remote_learn(struct link *link, uint64_t incarnation)
{
	struct remote *remote = link->remote;
	struct peer *peer = remote->peer;
	uint64_t old = remote->incarnation;
	struct lnd_event ev;

	remote->incarnation = incarnation;
	if (!old || old == incarnation)
		return;
	event_of_link(&ev, LND_EV_PEER_RESTARTED, link);
	LND_EVENT_SET(&ev, incarnation, incarnation);
	report(peer->node, &ev);
	/* A liblnd node's NIs restart together; a kernel's each have an incarnation of their own.
	 */
	list_each(other, &peer->remotes, struct remote, in_peer)
		if (other == remote || (peer->liblnd && other->incarnation == old))
			forget_last_life(other, incarnation);
	peer->discovered = false;
	peer_changed(peer);
}
