// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * Pinging gateways, and judging their routes. Only a gateway's own word or its own silence takes
 * a route down. What is lost beyond it may be the fault of the far peer, so it is just a reason
 * to ask.
 */
#include "gateway.h"

#include "discovery.h"
#include "far.h"

/* How long a gateway that was pinged may say nothing at all, before others are preferred. */
#define PATIENCE     (750 * LND_MSEC)
#define SHORTEST_GAP (500 * LND_MSEC)

static struct lnd_node *node_of(const struct gateway *gateway)
{
	return gateway->remote->peer->node;
}

static bool is_on_its_net(const struct gateway *gateway, const struct link *link)
{
	return lnd_nid_net(link->peer_nid) == lnd_nid_net(gateway->remote->nid);
}

bool gateway_has_link(const struct gateway *gateway, lnd_nid_t from)
{
	const struct peer *peer = gateway->remote->peer;

	list_each(link, &peer->links, struct link, in_peer)
		if (is_on_its_net(gateway, link) && (!from || link->ni->nid == from) &&
		    link_usable(link) && !link->failed)
			return true;
	return list_empty(&peer->links); /* they are yet to be made */
}

static struct link *connected_link(const struct gateway *gateway)
{
	list_each(conn, &gateway->remote->peer->ready, struct conn, in_peer)
		if (is_on_its_net(gateway, conn->link))
			return conn->link;
	return NULL;
}

/* Returns whether all of its routes are up. */
static bool judge(struct gateway *gateway)
{
	const char *cause = gateway->failure;
	bool all_up = true;

	if (!cause && !gateway_has_link(gateway, 0))
		cause = "no-connection";
	list_each(route, &gateway->routes, struct route, in_gateway) {
		bool was_down = route->down;

		route_set_down(route, cause ?: route->verdict);
		all_up &= !route->down;
		if (route->down != was_down)
			far_wake(node_of(gateway), &gateway->waiters);
	}
	far_wake(node_of(gateway), &node_of(gateway)->routing->stranded);
	return all_up;
}

static const char *verdict_on(const struct lnd_node *node, const struct route *route,
			      const struct lnd_ping_info *info)
{
	bool listed = false;

	if (!info || (info->features & LND_PING_NOT_ROUTER))
		return "not-router";
	for (uint32_t i = 0; i < info->count; i++) {
		if (lnd_nid_net(info->nis[i].nid) != route->net->net)
			continue;
		if (info->nis[i].up)
			return NULL;
		listed = true;
	}
	return node->tun.avoid_asym_router_failure && (listed || route->hops == 1) ?
		       "far-side-down" :
		       NULL;
}

/* A router closes a connection that brings it a message for another of its own NIDs. */
static void learn_far_nids(struct peer *peer, const struct lnd_ping_info *info)
{
	struct remote *added;

	for (uint32_t i = 0; i < info->count; i++)
		if (far_net_of(peer->node, info->nis[i].nid))
			peer_include(peer, info->nis[i].nid, &added);
}

void gateways_hear(struct peer *peer, const struct lnd_ping_info *info)
{
	if (info)
		learn_far_nids(peer, info);
	list_each(remote, &peer->remotes, struct remote, in_peer) {
		if (!remote->gateway)
			continue;
		list_each(route, &remote->gateway->routes, struct route, in_gateway)
			route->verdict = verdict_on(peer->node, route, info);
		remote->gateway->has_answered = true;
		remote->gateway->failure = NULL;
		judge(remote->gateway);
	}
}

static void ignore_answer(void *ctx, int status, const struct lnd_ping_info *info)
{
	(void)ctx;
	(void)status;
	(void)info;
}

/* A kernel router reports a net as down if no ping comes on it, and ours may have taken another. */
static void ping_on_its_net(struct gateway *gateway)
{
	struct link *own = connected_link(gateway);

	list_each(link, &gateway->remote->peer->links, struct link, in_peer) {
		if (own && !is_on_its_net(gateway, link)) {
			ping_start(own->remote, own, node_of(gateway)->send_timeout, ignore_answer,
				   NULL);
			return;
		}
	}
}

static void check_later(struct gateway *gateway, bool all_up)
{
	struct lnd_node *node = node_of(gateway);
	int32_t seconds = node->tun.alive_router_check_interval;
	uint64_t interval = (seconds > 0 ? seconds : 60) * LND_SEC;

	gateway->failures = all_up ? 0 : gateway->failures + 1;
	if (!all_up)
		interval =
			backoff(node->tun.recovery_ms * LND_MSEC, gateway->failures - 1, interval);
	timer_set(&node->timers, &gateway->timer,
		  all_up && seconds <= 0 ? LND_NEVER : node->now + interval);
}

static void pinged(void *ctx, int status, const struct lnd_ping_info *info)
{
	struct gateway *gateway = ctx;
	struct lnd_node *node = node_of(gateway);

	if (node->stopping)
		return;
	gateway->pinging = false;
	gateway->overdue = false;
	gateway->checked_at = node->now;
	if (!status || status == -EBADMSG) {
		gateway->failure = NULL;
		discovery_hear(gateway->remote, info);
		ping_on_its_net(gateway);
	} else {
		gateway->failure = status == -ETIMEDOUT ? "no-answer" : "no-connection";
	}
	check_later(gateway, judge(gateway));
}

static bool was_heard_since(const struct gateway *gateway, uint64_t since)
{
	list_each(conn, &gateway->remote->peer->ready, struct conn, in_peer)
		if (conn->last_received > since)
			return true;
	return false;
}

/* A dial may well take this long. So one with no connection is not waited for, but is not down. */
static void lose_patience(struct gateway *gateway)
{
	struct lnd_node *node = node_of(gateway);

	timer_set(&node->timers, &gateway->timer, node->now + PATIENCE);
	if (was_heard_since(gateway, node->now - PATIENCE))
		return;
	gateway->overdue = true;
	if (gateway->connected && gateway->has_answered && !gateway->failure)
		gateway->failure = "no-answer";
	judge(gateway);
}

static void on_timer(struct timer *timer)
{
	struct gateway *gateway = OWNER(timer, struct gateway, timer);
	struct lnd_node *node = node_of(gateway);

	if (gateway->pinging) {
		lose_patience(gateway);
		return;
	}
	gateway->pinged_at = node->now;
	gateway->pinging = !ping_start(gateway->remote, NULL, node->send_timeout, pinged, gateway);
	timer_set(&node->timers, timer, node->now + (gateway->pinging ? PATIENCE : MEMORY_RETRY));
}

static void check_by(struct gateway *gateway, uint64_t gap)
{
	struct lnd_node *node = node_of(gateway);

	if (!gateway->pinging)
		timer_hasten(&node->timers, &gateway->timer,
			     MAX(node->now, gateway->pinged_at + gap));
}

void gateway_check_soon(struct gateway *gateway)
{
	check_by(gateway, SHORTEST_GAP);
}

void gateways_review(struct peer *peer)
{
	list_each(remote, &peer->remotes, struct remote, in_peer) {
		struct gateway *gateway = remote->gateway;
		bool connected = gateway && connected_link(gateway);

		if (!gateway)
			continue;
		/* A ping also dials, and tells whether it is still the router that it was. */
		if (connected != gateway->connected && (connected || !gateway->failure))
			check_by(gateway, MEMORY_RETRY);
		gateway->connected = connected;
		judge(gateway);
	}
}

int gateway_get(struct lnd_node *node, lnd_nid_t nid, struct gateway **out)
{
	struct remote *remote;
	int err = remote_get(node, nid, &remote);

	if (err)
		return err;
	*out = remote->gateway ?: memory_zalloc(&node->memory, sizeof(**out));
	if (!*out)
		return -ENOMEM;
	if (remote->gateway)
		return 0;
	remote->gateway = *out;
	remote->peer->is_gateway = true;
	remote->peer->used = true;
	(*out)->remote = remote;
	list_init(&(*out)->routes);
	list_init(&(*out)->waiters);
	list_append(&node->routing->gateways, &(*out)->in_node);
	timer_init(&(*out)->timer, on_timer);
	timer_set(&node->timers, &(*out)->timer, node->now);
	return 0;
}
