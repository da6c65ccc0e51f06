// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * A path is a route and one NID of the far peer. A path that lost a message is doubted for a
 * while, but only for that peer: nothing tells whether the router or the peer was at fault.
 */
#include "far.h"

#include "discovery.h"
#include "gateway.h"
#include "routed.h"
#include "select.h"

#define DOUBT_FOR (10 * LND_SEC)

/* What makes one path better than another, the weightiest first. Less is better. */
enum demerit { DOWN, DOUBT, PRIORITY, HOPS, UNCONNECTED, LOAD, ROUTE_TURN, NID_TURN, DEMERITS };

struct path {
	struct route *route;
	struct remote *to;
	struct conn *conn; /* NULL if it is about to have one */
	uint64_t demerits[DEMERITS];
};

bool peer_is_far(const struct peer *peer)
{
	if (!peer->node->routing)
		return false;
	list_each(remote, &peer->remotes, struct remote, in_peer)
		if (net_is_local(peer->node, lnd_nid_net(remote->nid)))
			return false;
	return true;
}

bool far_is_reached_from(const struct remote *target, const struct ni *ni)
{
	struct far_net *net = far_net_of(ni->node, target->nid);

	if (!net || !peer_is_far(target->peer))
		return false;
	list_each(route, &net->routes, struct route, in_net)
		if (lnd_nid_net(route->gateway->remote->nid) == lnd_nid_net(ni->nid))
			return true;
	return false;
}

static uint64_t doubts_of(const struct remote *remote)
{
	return remote->peer->node->now < remote->doubted_until ? remote->doubts : 0;
}

void far_set_doubt(const struct op *op, bool doubted)
{
	struct lnd_node *node = op->target->peer->node;
	struct remote *to = remote_find(node, op->far.to);

	if (!to)
		return;
	to->doubts = doubts_of(to) & ~op->far.route->bit;
	if (doubted) {
		to->doubts |= op->far.route->bit;
		to->doubted_until = node->now + DOUBT_FOR;
	}
}

/* After a loss, a path that shares neither its router nor its NID is the best bet. */
static uint64_t doubt_about(const struct route *route, const struct remote *to)
{
	bool shares_route = false;

	if (doubts_of(to) & route->bit)
		return 3;
	list_each(other, &to->peer->remotes, struct remote, in_peer)
		shares_route |= lnd_nid_net(other->nid) == lnd_nid_net(to->nid) &&
				(doubts_of(other) & route->bit);
	return shares_route + (doubts_of(to) != 0);
}

/* The gateway that a ping must take, or 0. */
static lnd_nid_t via_of(const struct op *op)
{
	return op->is.control && op->is.type == LND_OP_GET ? op->req.tag : 0;
}

bool far_keeps_to_gateway(const struct op *op, const struct conn *conn)
{
	const struct remote *via = via_of(op) ? remote_find(conn->node, via_of(op)) : NULL;

	return !via_of(op) || (via && via->peer == conn->link->remote->peer);
}

static bool is_pinned(const struct op *op)
{
	return op->req.from || via_of(op);
}

/* Fill in the rest of @path. Returns false if @op cannot take it. */
static bool weigh(const struct op *op, struct path *path)
{
	const struct route *route = path->route;
	const struct gateway *gateway = route->gateway;
	struct conn *conn = NULL;

	if (via_of(op) ? via_of(op) != gateway->remote->nid : route->verdict != NULL)
		return false;
	if (gateway->has_answered)
		conn = select_on_net(gateway->remote, op);
	if (!conn && (route->down || (gateway->overdue && !is_pinned(op)) ||
		      !gateway_has_link(gateway, op->req.from)))
		return false;
	path->conn = conn;
	path->demerits[DOWN] = 2 * route->down + path->to->down;
	path->demerits[DOUBT] = doubt_about(route, path->to);
	path->demerits[PRIORITY] = route->priority;
	path->demerits[HOPS] = MAX(route->hops, 1);
	path->demerits[UNCONNECTED] = !conn;
	path->demerits[LOAD] = conn && conn_has_room(conn) ? conn->busy : UINT64_MAX;
	path->demerits[ROUTE_TURN] = route->turn;
	path->demerits[NID_TURN] = path->to->turn;
	return true;
}

static bool is_better(const struct path *path, const struct path *than)
{
	for (int i = 0; than->route && i < DEMERITS; i++)
		if (path->demerits[i] != than->demerits[i])
			return path->demerits[i] < than->demerits[i];
	return !than->route;
}

static struct path choose(const struct op *op)
{
	struct peer *peer = op->target->peer;
	bool named_only = is_pinned(op) || op->is.type == OP_FORWARD;
	struct path best = { 0 };

	list_each(to, &peer->remotes, struct remote, in_peer) {
		struct far_net *net = far_net_of(peer->node, to->nid);

		if (!net || (named_only && to != op->target))
			continue;
		list_each(route, &net->routes, struct route, in_net) {
			struct path path = { .route = route, .to = to };

			if (weigh(op, &path) && is_better(&path, &best))
				best = path;
		}
	}
	return best;
}

/* @list is a gateway's waiters, the stranded, or NULL. */
static void wait_on(struct peer *peer, struct list *list)
{
	if (peer->waits_on == list)
		return;
	peer->waits_on = list;
	list_remove(&peer->waiting);
	if (list)
		list_append(list, &peer->waiting);
}

void far_wake(struct lnd_node *node, struct list *waiters)
{
	list_each(peer, waiters, struct peer, waiting) {
		wait_on(peer, NULL);
		if (!node->stopping)
			peer_mark(peer);
	}
}

/* Returns the time by which every gateway to @peer had last been tried. */
static uint64_t check_gateways(struct peer *peer)
{
	uint64_t tried = LND_NEVER;

	list_each(to, &peer->remotes, struct remote, in_peer) {
		struct far_net *net = far_net_of(peer->node, to->nid);

		if (!net)
			continue;
		list_each(route, &net->routes, struct route, in_net) {
			gateway_check_soon(route->gateway);
			tried = MIN(tried, route->gateway->checked_at);
		}
	}
	return tried;
}

/* Between liblnd nodes an operation waits until its deadline, for a router may come back. */
static bool has_hope(const struct op *op)
{
	const struct peer *peer = op->target->peer;

	if (op->is.control)
		return op->is.type == OP_RECEIPT || op->req.match_bits == REMINDER_BITS;
	return op->is.posted ||
	       (op->is.type != OP_FORWARD && peer->discovered && peer->liblnd && peer->life);
}

static void fail_hopeless(struct list *queue, uint64_t queued_by)
{
	list_each(op, queue, struct op, done.entry)
		if (op->queued_at <= queued_by && !has_hope(op))
			op_fail(op, EHOSTUNREACH, "no-route");
}

static void strand(struct peer *peer)
{
	uint64_t tried = check_gateways(peer);

	wait_on(peer, &peer->node->routing->stranded);
	if (tried == peer->routes_tried_at && tried != LND_NEVER)
		return;
	peer->routes_tried_at = tried;
	fail_hopeless(&peer->urgent, tried);
	fail_hopeless(&peer->queue, tried);
}

static bool launch(struct op *op, const struct path *path)
{
	struct peer *peer = op->target->peer;

	if (!routed_aim(op, path->route, path->to->nid))
		return true;
	if (!select_launch(op, path->conn))
		return false;
	path->route->turn = path->to->turn = ++peer->node->routing->turn;
	/* Even the best is doubted, so doubts tell nothing. */
	if (doubts_of(path->to) & path->route->bit)
		list_each(remote, &peer->remotes, struct remote, in_peer)
			remote->doubts = 0;
	return true;
}

static bool awaits_discovery(struct peer *peer)
{
	return !list_empty(&peer->queue) && !peer_is_known(peer) &&
	       list_first(&peer->queue, struct op, done.entry)->is.type != OP_FORWARD;
}

static struct op *next_op(struct peer *peer)
{
	if (!list_empty(&peer->urgent))
		return list_first(&peer->urgent, struct op, done.entry);
	if (list_empty(&peer->queue) || awaits_discovery(peer))
		return NULL;
	return list_first(&peer->queue, struct op, done.entry);
}

/* It is @peer's turn at @fed, if that is not NULL. Returns whether @path took @op. */
static bool take(struct peer *peer, struct op *op, const struct path *path,
		 const struct gateway *fed)
{
	struct gateway *gateway = path->route->gateway;
	bool full = !op->is.control && conn_is_full(path->conn);

	if (full || (!op->is.control && gateway != fed && !list_empty(&gateway->waiters))) {
		if (!full)
			peer_mark(gateway->remote->peer);
	} else if ((op->is.control || conn_has_room(path->conn)) && launch(op, path)) {
		return true;
	} else {
		select_wait_for_ni(path->conn->link);
	}
	wait_on(peer, &gateway->waiters);
	return false;
}

/* Deal with @peer's next operation. Returns false if it has none, or must wait. */
static bool step(struct peer *peer, const struct gateway *fed)
{
	struct op *op = next_op(peer);
	struct path path;

	if (!op) {
		wait_on(peer, NULL);
		return false;
	}
	path = choose(op);
	if (path.conn)
		return take(peer, op, &path, fed);
	if (path.route) {
		wait_on(peer, &peer->node->routing->stranded);
	} else if (is_pinned(op) && (op->is.control || !op->is.posted)) {
		op_fail(op, EHOSTUNREACH, "no-route");
		return true;
	} else {
		strand(peer);
	}
	return false;
}

void far_select(struct peer *peer)
{
	if (awaits_discovery(peer) && !discovery_is_running(peer))
		discovery_start(list_first(&peer->queue, struct op, done.entry)->target);
	if (!list_empty(&peer->queue))
		discovery_ask_again(peer);
	/* It may be gone for good, so each push needs a new sign of life. */
	if (peer->push_due && peer->heard) {
		discovery_push(peer);
		peer->heard = peer->push_due;
	}
	while (step(peer, NULL))
		continue;
}

static void feed(struct gateway *gateway)
{
	while (!list_empty(&gateway->waiters)) {
		struct peer *peer = list_first(&gateway->waiters, struct peer, waiting);

		if (!peer_is_far(peer))
			wait_on(peer, NULL);
		else if (step(peer, gateway))
			list_move(&gateway->waiters, &peer->waiting);
		else if (peer->waits_on == &gateway->waiters)
			return;
	}
}

void far_feed(struct peer *peer)
{
	list_each(remote, &peer->remotes, struct remote, in_peer)
		if (remote->gateway)
			feed(remote->gateway);
}
