// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* The table of routes. */
#include "route.h"

#include "gateway.h"
#include "lnd-core/src/base/opts.h"
#include "lnd-core/src/lnd/report.h"

#define MOST_HOPS 255

bool net_is_local(const struct lnd_node *node, uint32_t net)
{
	for (uint32_t i = 0; i < node->ni_count; i++)
		if (lnd_nid_net(node->nis[i]->nid) == net && !(node->nis[i]->down & DOWN_DELETED))
			return true;
	return false;
}

struct far_net *far_net_of(const struct lnd_node *node, lnd_nid_t nid)
{
	if (!node->routing)
		return NULL;
	list_each(net, &node->routing->nets, struct far_net, in_node)
		if (net->net == lnd_nid_net(nid) && net->count)
			return net;
	return NULL;
}

static struct lnd_nid_text net_name(uint32_t net)
{
	struct lnd_nid_text name = lnd_nid_str(lnd_nid_make(net, 0));
	const char *at = name.text + strcspn(name.text, "@");

	at += *at != '\0';
	memmove(name.text, at, strlen(at) + 1);
	return name;
}

void route_set_down(struct route *route, const char *cause)
{
	struct lnd_node *node = route->gateway->remote->peer->node;
	struct lnd_event ev;

	if (route->down == (cause != NULL))
		return;
	route->down = cause != NULL;
	lnd_event_init(&ev, cause ? LND_EV_ROUTE_DOWN : LND_EV_ROUTE_UP);
	LND_EVENT_SET_TEXT(&ev, net, net_name(route->net->net).text);
	LND_EVENT_SET(&ev, peer, route->gateway->remote->nid);
	LND_EVENT_SET_TEXT(&ev, cause, cause);
	if (cause)
		route->down_at = node->now;
	else
		LND_EVENT_SET(&ev, duration_ns, node->now - route->down_at);
	report(node, &ev);
}

bool route_has_stand_in(const struct route *route)
{
	list_each(other, &route->net->routes, struct route, in_net)
		if (!other->down && other->gateway->connected &&
		    other->gateway->remote->peer != route->gateway->remote->peer)
			return true;
	return false;
}

static bool start_routing(struct lnd_node *node)
{
	struct routing *routing = memory_zalloc(&node->memory, sizeof(*routing));

	if (!routing)
		return false;
	list_init(&routing->nets);
	list_init(&routing->gateways);
	list_init(&routing->stranded);
	hash_init(&routing->ops, &node->memory, 0);
	node->routing = routing;
	return true;
}

static struct far_net *far_net_get(struct lnd_node *node, uint32_t id)
{
	struct far_net *net;

	list_each(known, &node->routing->nets, struct far_net, in_node)
		if (known->net == id)
			return known;
	net = memory_zalloc(&node->memory, sizeof(*net));
	if (!net)
		return NULL;
	net->net = id;
	list_init(&net->routes);
	list_append(&node->routing->nets, &net->in_node);
	return net;
}

static int add(struct lnd_node *node, const struct lnd_route *given)
{
	struct far_net *net =
		node->routing || start_routing(node) ? far_net_get(node, given->net) : NULL;
	struct route *route = net ? memory_zalloc(&node->memory, sizeof(*route)) : NULL;
	int err = route ? gateway_get(node, given->gateway, &route->gateway) : -ENOMEM;

	if (err) {
		if (route)
			memory_free(&node->memory, route, sizeof(*route));
		return err;
	}
	route->net = net;
	route->hops = given->hops;
	route->priority = given->priority;
	route->bit = 1ULL << net->count++ % 64;
	list_append(&net->routes, &route->in_net);
	list_append(&route->gateway->routes, &route->in_gateway);
	node->routing->count++;
	gateway_check_soon(route->gateway);
	return 0;
}

static bool has_route(const struct lnd_node *node, const struct lnd_route *given)
{
	const struct remote *remote = remote_find(node, given->gateway);

	if (!remote || !remote->gateway)
		return false;
	list_each(route, &remote->gateway->routes, struct route, in_gateway)
		if (route->net->net == given->net)
			return true;
	return false;
}

static int check(const struct lnd_node *node, const struct lnd_route *route, const char **problem)
{
	*problem = "its hops must be from 1 to 255, or 0 if they are not known";
	if (route->hops > MOST_HOPS)
		return -EINVAL;
	*problem = "it needs a far net, such as o2ib1";
	if (!route->net || route->net >> 16 == lnd_nid_net(LND_NID_LO) >> 16)
		return -EINVAL;
	*problem = "that net is one of this node's own, and needs no route";
	if (net_is_local(node, route->net))
		return -EEXIST;
	*problem = "the gateway is this node itself";
	if (ni_find(node, route->gateway))
		return -EEXIST;
	*problem = "this node has no NID on the gateway's net; name it by its NID on this side";
	if (!net_is_local(node, lnd_nid_net(route->gateway)))
		return -ENETUNREACH;
	*problem = "the node has that route already";
	if (has_route(node, route))
		return -EEXIST;
	*problem = "the node has too many routes or peers";
	return node->routing && node->routing->count == LND_MAX_ROUTES ? -ENOSPC : 0;
}

int lnd_route_add(struct lnd_node *node, const struct lnd_route *given, struct lnd_error *why)
{
	struct lnd_route route;
	const char *problem;
	int err = opts_read(&route, sizeof(route), given, why);

	if (err)
		return err;
	node_enter(node);
	err = check(node, &route, &problem) ?: add(node, &route);
	node_leave(node);
	if (!err)
		return 0;
	return lnd_fail(why, err, "cannot add the route to %s through %s: %s",
			net_name(route.net).text, lnd_nid_str(route.gateway).text,
			err == -ENOMEM ? "out of memory" : problem);
}

void routes_free(struct lnd_node *node)
{
	struct routing *routing = node->routing;

	if (!routing)
		return;
	list_each(net, &routing->nets, struct far_net, in_node) {
		list_each(route, &net->routes, struct route, in_net)
			memory_free(&node->memory, route, sizeof(*route));
		memory_free(&node->memory, net, sizeof(*net));
	}
	list_each(gateway, &routing->gateways, struct gateway, in_node) {
		timer_cancel(&node->timers, &gateway->timer);
		memory_free(&node->memory, gateway, sizeof(*gateway));
	}
	hash_free(&routing->ops);
	memory_free(&node->memory, routing, sizeof(*routing));
}
