/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Routes to far nets, and the gateways that they lead through. */
#ifndef CORE_ROUTE_H
#define CORE_ROUTE_H

#include "peer.h"

/* A node has this from its first route on. */
struct routing {
	struct list nets, gateways;
	struct list stranded; /* far peers that wait for any route */
	struct hash ops;      /* routed ones, by handle */
	uint32_t count;
	uint64_t turn;
};

struct far_net {
	struct list in_node, routes;
	uint32_t net, count;
};

struct route {
	struct list in_net, in_gateway;
	struct far_net *net;
	struct gateway *gateway;
	uint32_t hops;
	uint64_t priority;
	uint64_t bit;	     /* in a remote's doubts */
	const char *verdict; /* why the gateway's own word rules it out, or NULL */
	bool down;
	uint64_t down_at, turn;
};

struct gateway {
	struct list in_node, routes;
	struct remote *remote; /* on one of our nets */
	struct list waiters;   /* far peers that wait for room here */
	const char *failure;   /* of the last ping, or of one that is overdue; or NULL */
	uint32_t failures;     /* pings in a row after which a route was down */
	bool pinging, overdue, has_answered, connected;
	uint64_t pinged_at, checked_at; /* when the last ping began, and when the last one ended */
	struct timer timer;
};

bool net_is_local(const struct lnd_node *node, uint32_t net);
/* NULL if no route leads to @nid's net. */
struct far_net *far_net_of(const struct lnd_node *node, lnd_nid_t nid);
void route_set_down(struct route *route, const char *cause);
/* Whether another router could take over from @route's. */
bool route_has_stand_in(const struct route *route);
void routes_free(struct lnd_node *node);

static inline bool nid_is_reachable(const struct lnd_node *node, lnd_nid_t nid)
{
	return net_is_local(node, lnd_nid_net(nid)) || far_net_of(node, nid);
}

#endif
