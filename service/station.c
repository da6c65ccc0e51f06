// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "service/station.h"

#include "service/addresses.h"

#include <errno.h>
#include <limits.h>
#include <netinet/in.h>
#include <string.h>
#include <unistd.h>

#define DEFAULT_NET ((uint32_t)LND_NET_O2IB << 16)
#define CLOSE_NS    LND_SEC

/* A station being opened. */
struct opening {
	struct station_plan *plan;
	struct station *station;
	size_t index;
	lnd_nid_t peer; /* 0 for one that listens */
	struct lnd_error *why;
};

bool nid_list_has(const struct nid_list *list, lnd_nid_t nid)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->at[i] == nid)
			return true;
	return false;
}

static bool has_net(const struct nid_list *list, uint32_t net)
{
	for (size_t i = 0; i < list->count; i++)
		if (lnd_nid_net(list->at[i]) == net)
			return true;
	return false;
}

static int add_ni(struct opening *opening, lnd_nid_t nid, struct lnd_error *why)
{
	const struct lnd_ni_opts opts = { .sz = sizeof(opts), .dial_only = opening->peer != 0 };
	struct nid_list *taken = &opening->plan->taken;
	struct nid_list *nids = &opening->station->nids;
	int err;

	if (taken->count == LND_MAX_NIS)
		return lnd_fail(why, -EINVAL, "a command uses at most %d NIDs", LND_MAX_NIS);
	err = lnd_ni_add(opening->station->node, nid, &opts, why);
	if (err)
		return err;
	nids->at[nids->count++] = nid;
	taken->at[taken->count++] = nid;
	return 0;
}

static int add_named(struct opening *opening)
{
	const struct station_plan *plan = opening->plan;
	size_t threads = plan->transport.threads ?: 1;
	int err = 0;

	if (plan->named.count < threads)
		return lnd_fail(
			opening->why, -EINVAL,
			"each thread is a node with a NID of its own; name %zu with --nid, not %zu",
			threads, plan->named.count);
	if (nid_list_has(&plan->named, opening->peer))
		return lnd_fail(opening->why, -EINVAL, "%s is the peer; --nid is the local NID",
				lnd_nid_str(opening->peer).text);
	for (size_t i = opening->index; !err && i < plan->named.count; i += threads)
		err = add_ni(opening, plan->named.at[i], opening->why);
	return err;
}

static bool is_free(const struct opening *opening, lnd_nid_t nid)
{
	return nid != opening->peer && !nid_list_has(&opening->plan->taken, nid);
}

static bool plan_has_gateway(const struct station_plan *plan, lnd_nid_t nid)
{
	for (size_t i = 0; i < plan->route_count; i++)
		if (plan->routes[i].gateway == nid)
			return true;
	return false;
}

static bool has_route_to(const struct station_plan *plan, lnd_nid_t peer)
{
	for (size_t i = 0; i < plan->route_count; i++)
		if (plan->routes[i].net == lnd_nid_net(peer))
			return true;
	return false;
}

/* If none opens, the first that was more than no RDMA address explains why. */
static int add_first_that_opens(struct opening *opening, const struct addresses *choices,
				uint32_t net, lnd_nid_t first_hop)
{
	int refusal = 0;

	for (size_t i = 0; i < choices->count; i++) {
		lnd_nid_t nid = lnd_nid_make(net, choices->at[i]);
		int err;

		if (!is_free(opening, nid) || (first_hop && plan_has_gateway(opening->plan, nid)))
			continue;
		err = add_ni(opening, nid, !refusal || refusal == -ENODEV ? opening->why : NULL);
		if (!err)
			return 0;
		if (!refusal || refusal == -ENODEV)
			refusal = err;
	}
	if (refusal)
		return refusal;
	if (!opening->peer)
		return lnd_fail(opening->why, -EADDRNOTAVAIL,
				"no interface is up with an IPv4 address; give one an address");
	return lnd_fail(opening->why, -EADDRNOTAVAIL,
			"this host has no %saddress that reaches %s; add one with "
			"'ip address add ADDRESS/PREFIX dev INTERFACE', or name one with --nid",
			opening->index ? "further " : "", lnd_nid_str(first_hop).text);
}

static int add_one_to_dial(struct opening *opening, lnd_nid_t first_hop)
{
	struct addresses choices;

	if (has_net(&opening->station->nids, lnd_nid_net(first_hop)))
		return 0;
	addresses_to_dial_from(lnd_nid_addr(first_hop), &choices);
	return add_first_that_opens(opening, &choices, lnd_nid_net(first_hop), first_hop);
}

/* One on the net of each gateway to the peer, as far as they open; or else one on its own net. */
static int add_picked_to_dial(struct opening *opening)
{
	const struct station_plan *plan = opening->plan;
	bool reached = false;
	int err = 0;

	if (has_net(&opening->station->nids, lnd_nid_net(opening->peer)))
		return 0;
	if (!has_route_to(plan, opening->peer))
		return add_one_to_dial(opening, opening->peer);
	for (size_t i = 0; i < plan->route_count; i++) {
		if (plan->routes[i].net != lnd_nid_net(opening->peer))
			continue;
		err = add_one_to_dial(opening, plan->routes[i].gateway);
		reached |= !err;
	}
	return reached ? 0 : err;
}

static int add_picked(struct opening *opening)
{
	const struct station_plan *plan = opening->plan;
	const struct nid_list *nids = &opening->station->nids;
	uint32_t net = plan->wished.count ? lnd_nid_net(plan->wished.at[0]) : DEFAULT_NET;
	/* Any interface would do for ofi, and none is opened to the network unasked. */
	struct addresses choices = { .count = 1, .at = { INADDR_LOOPBACK } };

	for (size_t i = 0; i < plan->wished.count; i++)
		if (is_free(opening, plan->wished.at[i]))
			add_ni(opening, plan->wished.at[i], NULL);
	if (opening->peer)
		return add_picked_to_dial(opening);
	if (nids->count)
		return 0;
	if (!plan->transport.name || strcmp(plan->transport.name, "ofi") != 0)
		addresses_to_listen_on(&choices);
	return add_first_that_opens(opening, &choices, net, 0);
}

bool station_takes(const struct station *station, const struct lnd_route *route, lnd_nid_t peer)
{
	return (!peer || route->net == lnd_nid_net(peer)) && !has_net(&station->nids, route->net) &&
	       has_net(&station->nids, lnd_nid_net(route->gateway)) &&
	       !nid_list_has(&station->nids, route->gateway);
}

static int add_routes(struct opening *opening)
{
	const struct station_plan *plan = opening->plan;
	struct station *station = opening->station;

	for (size_t i = 0; i < plan->route_count; i++) {
		int err = station_takes(station, &plan->routes[i], opening->peer) ?
				  lnd_route_add(station->node, &plan->routes[i], opening->why) :
				  -EEXIST;

		if (err && err != -EEXIST)
			return err;
		station->route_count += !err;
	}
	if (opening->peer && !station->route_count &&
	    !has_net(&station->nids, lnd_nid_net(opening->peer)))
		return lnd_fail(opening->why, -EINVAL,
				"%s cannot reach %s, because their nets differ; give --nid one on "
				"that net, or --routes a gateway on this one",
				lnd_nid_str(station->nids.at[0]).text,
				lnd_nid_str(opening->peer).text);
	if (plan->forwards && lnd_node_set_forwarding(station->node, true))
		return lnd_fail(opening->why, -ENOMEM, "out of memory");
	return 0;
}

static int start_node(struct station_plan *plan, struct station *station, struct lnd_error *why)
{
	char host[HOST_NAME_MAX + 1] = "";
	const struct lnd_node_opts opts = { .sz = sizeof(opts),
					    .tunables = &plan->tunables,
					    .name = gethostname(host, HOST_NAME_MAX) ? NULL : host,
					    .allow = plan->allow,
					    .allow_ctx = plan->allow_ctx };
	const struct lnd_handler_opts handler = { .sz = sizeof(handler),
						  .fn = plan->on_event,
						  .ctx = plan->event_ctx };
	int err = lnd_node_new(station->transport, &opts, &station->node, why);

	if (err || !plan->on_event)
		return err;
	err = lnd_handler_add(station->node, &handler, NULL);
	return err ? lnd_fail(why, err, "cannot follow the node's events: %s", strerror(-err)) : 0;
}

int station_dial(struct station_plan *plan, size_t index, lnd_nid_t peer, struct station *station,
		 struct lnd_error *why)
{
	struct opening opening = { plan, station, index, peer, why };
	int err;

	*station = (struct station){ 0 };
	if (peer && lnd_nid_net(peer) >> 16 != LND_NET_O2IB && !has_route_to(plan, peer))
		return lnd_fail(
			why, -EINVAL,
			"%s is not on an o2ib net, the only kind spoken here; give --routes "
			"a route to it",
			lnd_nid_str(peer).text);
	err = transport_open(&plan->transport, &station->transport, why);
	if (!err)
		err = start_node(plan, station, why);
	if (!err)
		err = plan->named.count ? add_named(&opening) : add_picked(&opening);
	if (!err)
		err = add_routes(&opening);
	if (err)
		station_close(station);
	return err;
}

int station_listen(struct station_plan *plan, struct station *station, struct lnd_error *why)
{
	return station_dial(plan, 0, 0, station, why);
}

static void note_closed(void *closed, int status)
{
	(void)status;
	*(bool *)closed = true;
}

void station_close(struct station *station)
{
	bool closed = false;

	if (station->node && !lnd_node_close(station->node, CLOSE_NS, note_closed, &closed))
		while (!closed)
			lnd_node_wait(station->node, CLOSE_NS);
	lnd_node_free(station->node);
	lnd_transport_free(station->transport);
	*station = (struct station){ 0 };
}
