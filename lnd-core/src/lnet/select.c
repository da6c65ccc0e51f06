// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Which connection each operation takes, and where it waits while none has room. */
#include "select.h"

#include "discovery.h"
#include "far.h"
#include "initiator.h"
#include "rails.h"

/* In order: not paused, flagged or mute; our health, the peer's; not shunned; the right timeouts.
 */
static inline uint32_t rank(const struct conn *conn, const struct peer *peer)
{
	const struct link *link = conn->link;
	bool shunned = link->ni == peer->shunned && peer->node->now < peer->shunned_until;

	return (uint32_t)!conn->paused << 24 | (uint32_t)link_usable(link) << 23 |
	       (uint32_t)!conn->mute << 22 | link->ni->health << 12 | link->remote->health << 2 |
	       (uint32_t)!shunned << 1 | ((conn->ack_timeout != 0) == peer->has_spare_rail);
}

static inline uint64_t score(const struct conn *conn, const struct peer *peer)
{
	return (uint64_t)rank(conn, peer) << 32 | (uint64_t)conn_has_room(conn) << 31 |
	       (UINT16_MAX - conn->busy);
}

/* A link that was left out for a while has nothing to catch up on. */
static inline uint64_t turn_of(const struct conn *conn, const struct peer *peer, bool fetches)
{
	return MAX(conn->link->turn[fetches], peer->turn[fetches]);
}

/* A far peer may have no route back to our other nets. */
static inline bool may_take(const struct op *op, const struct conn *conn,
			    const struct remote *gateway)
{
	if (!gateway)
		return !op->is.pinned || conn->link == op->is.pinned;
	return lnd_nid_net(conn->ni->nid) == lnd_nid_net(gateway->nid) &&
	       (!op->req.from || op->req.from == conn->ni->nid);
}

/*
 * The best, and the least loaded of those. Equals take turns by the bytes that their links
 * carried in that direction, or each part of a repeating pattern would keep to one rail.
 */
static ALWAYS_INLINE struct conn *choose_among(struct peer *peer, const struct op *op,
					       const struct remote *gateway)
{
	bool fetches = op->is.type == LND_OP_GET;
	struct conn *best = NULL;
	uint64_t best_score = 0;
	uint64_t best_turn = 0;

	list_each(conn, &peer->ready, struct conn, in_peer) {
		uint64_t turn = turn_of(conn, peer, fetches);
		uint64_t merit = score(conn, peer);

		if (may_take(op, conn, gateway) &&
		    (merit > best_score || (merit == best_score && turn < best_turn))) {
			best = conn;
			best_score = merit;
			best_turn = turn;
		}
	}
	return best;
}

static NOINLINE struct conn *choose_direct(struct peer *peer, const struct op *op)
{
	return choose_among(peer, op, NULL);
}

struct conn *select_on_net(const struct remote *gateway, const struct op *op)
{
	return choose_among(gateway->peer, op, gateway);
}

static inline bool has_choice(const struct peer *peer)
{
	return peer->ready.next != peer->ready.prev;
}

static void take_turn(struct peer *peer, struct conn *conn, bool fetches, size_t len)
{
	list_move(&peer->ready, &conn->in_peer);
	peer->turn[fetches] = turn_of(conn, peer, fetches);
	conn->link->turn[fetches] = peer->turn[fetches] + LND_IMMEDIATE_LEN + len;
}

static inline struct conn *choose(struct peer *peer, const struct op *op)
{
	if (op->is.pinned || has_choice(peer))
		return choose_direct(peer, op);
	return list_empty(&peer->ready) ? NULL : list_first(&peer->ready, struct conn, in_peer);
}

/* As op_launch(). */
static inline bool launch(struct peer *peer, struct op *op, struct conn *conn)
{
	if (!op_launch(op, conn))
		return false;
	if (op->is.conn && has_choice(peer))
		take_turn(peer, conn, op->is.type == LND_OP_GET, op->req.buffer.len);
	return true;
}

bool select_launch(struct op *op, struct conn *conn)
{
	return launch(conn->link->remote->peer, op, conn);
}

void select_wait_for_ni(struct link *link)
{
	list_join(&link->ni->waiting_links, &link->waiting);
	link->ni->waits++;
	ni_retry_later(link->ni);
}

static void launch_queue(struct peer *peer, struct list *queue)
{
	while (!list_empty(queue)) {
		struct op *op = list_first(queue, struct op, done.entry);
		struct conn *conn = choose(peer, op);

		if (!conn || (!op->is.control && conn_is_full(conn)))
			return;
		if ((!op->is.control && !conn_has_room(conn)) || !launch(peer, op, conn)) {
			select_wait_for_ni(conn->link);
			return;
		}
	}
}

bool peer_is_known(const struct peer *peer)
{
	return peer->discovered || peer->node->tun.lnet_peer_discovery_disabled;
}

void select_for_peer(struct peer *peer)
{
	if (unlikely(peer->node->routing) && list_empty(&peer->ready) && peer_is_far(peer)) {
		far_select(peer);
		return;
	}
	if (unlikely(!peer_is_known(peer)) && !list_empty(&peer->queue) &&
	    !discovery_is_running(peer))
		discovery_start(list_first(&peer->queue, struct op, done.entry)->target);
	if (unlikely(peer->review_due))
		peer_review(peer);
	launch_queue(peer, &peer->urgent);
	list_each(link, &peer->links, struct link, in_peer)
		launch_queue(peer, &link->queue);
	if (peer_is_known(peer))
		launch_queue(peer, &peer->queue);
	if (unlikely(peer->is_gateway))
		far_feed(peer);
}

void select_for_waiting_links(struct ni *ni)
{
	while (!list_empty(&ni->waiting_links)) {
		struct link *link = list_pop(&ni->waiting_links, struct link, waiting);
		uint64_t waits = ni->waits;

		select_for_peer(link->remote->peer);
		if (ni->waits != waits)
			return;
	}
}

static struct list *queue_for(const struct op *op)
{
	struct peer *peer = op->target->peer;

	if (op->is.pinned)
		return &op->is.pinned->queue;
	return op->is.control ? &peer->urgent : &peer->queue;
}

static void note_queued(struct op *op)
{
	struct peer *peer = op->target->peer;

	op->queued_at = peer->node->now;
	if (op->is.pinned ? !op->is.pinned->ready : list_empty(&peer->ready))
		peer->review_due = true;
	peer_mark(peer);
}

/* Whether a new operation would pass none that waits. */
static inline bool is_settled(const struct peer *peer)
{
	return list_empty(&peer->queue) && !peer->review_due && peer_is_known(peer);
}

void select_for_op(struct op *op)
{
	struct peer *peer = op->target->peer;
	struct list *queue = queue_for(op);

	if (likely(queue == &peer->queue && is_settled(peer))) {
		struct conn *conn = choose(peer, op);

		if (likely(conn && conn_has_room(conn) && list_empty(&conn->ni->waiting_links)) &&
		    launch(peer, op, conn))
			return;
	}
	list_append(queue, &op->done.entry);
	note_queued(op);
}

void select_again(struct op *op)
{
	list_unlink(&op->done.entry);
	list_insert_after(queue_for(op), &op->done.entry);
	note_queued(op);
}
