// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "cli/command.h"
#include "cli/node_flags.h"
#include "report/node.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

static const struct argp_option options[] = {
	{ "count", 'c', "N", 0, "Ping this many times; the default is 1", 0 },
	{ "interval", 'i', "TIME", 0, "Between pings; the default is 1s", 0 },
	{ "timeout", 't', "TIME", 0, "For each ping, connecting included; the default is 15s", 0 },
	{ 0 },
};

struct ping {
	struct node_args node;
	struct nid_list peers;
	uint64_t count, interval, timeout;

	struct station station;
	struct ping_result result;
	struct path_result *paths; /* one for each gateway, if the peer is behind routers */
	struct probe *probes;
	size_t path_count, waiting;
	uint64_t sent, answered, sent_at;
	bool has_broken_path, closing;
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct ping *ping = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &ping->node;
		break;
	case ARGP_KEY_ARG:
		option_peers("NID", arg, &ping->peers);
		break;
	case 'c':
		ping->count = option_number("--count", arg, 1, UINT32_MAX);
		break;
	case 'i':
		ping->interval = option_duration("--interval", arg);
		break;
	case 't':
		ping->timeout = option_duration("--timeout", arg);
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static const struct argp argp = {
	.options = options,
	.parser = parse_option,
	.children = node_flags,
	.args_doc = "NID",
	.doc = "Ping an LNet node. Show the handshake (the offer, any reject, and what was agreed) "
	       "and the node's interfaces. Behind routers, try each gateway hop by hop.\v"
	       "It never pushes, so it leaves no multi-rail record there. The exit status is 1 if "
	       "a ping went unanswered, on any path.\n\n"
	       "Examples:\n"
	       "  lndtrace ping 192.0.2.2@o2ib --peer-credits 32\n"
	       "  lndtrace ping 198.51.100.3@o2ib1 --routes 'o2ib1 192.0.2.[1-2]@o2ib'\n"
	       "  lndtrace ping 198.51.100.3@o2ib1 --lnet-config /etc/lnet.conf\n"
	       "  lndtrace ping 127.0.0.1@o2ib --on ofi --service 9870",
};

static void note_handshake(struct ping_result *result, const struct lnd_event *ev)
{
	if (ev->kind == LND_EV_CONN_UP) {
		result->agreed = *ev;
		result->refused.kind = LND_EV_NONE;
	} else if (ev->kind == LND_EV_REJECT) {
		result->refused = *ev;
	}
}

/* The result tells of failures and routes, and the node's own housekeeping is no news. */
static bool is_news(const struct lnd_event *ev)
{
	return ev->kind != LND_EV_OP_FAILED && ev->kind != LND_EV_POOL &&
	       ev->kind != LND_EV_HEALTH && ev->kind != LND_EV_DISCOVERED &&
	       ev->kind != LND_EV_ROUTE_DOWN && ev->kind != LND_EV_ROUTE_UP;
}

static void on_event(void *ctx, const struct lnd_event *ev)
{
	struct ping *ping = ctx;

	if (!ping->station.route_count)
		note_handshake(&ping->result, ev);
	for (size_t i = 0; i < ping->path_count; i++)
		if (LND_EVENT_HAS(ev, peer) && ev->peer == ping->paths[i].route->gateway)
			note_handshake(&ping->paths[i].gateway, ev);
	if (!ping->closing && is_news(ev))
		print_node_event(&ping->node.printer, ev);
}

/* One ping that is out. */
struct probe {
	struct ping *ping;
	struct path_result *path; /* NULL if the peer is on our own net */
	struct ping_result *result;
	uint64_t sent_at;
	bool asked_peer;
};

/* Where the path breaks if the peer is silent, by what the gateway says of itself. */
static enum path_break weakest_hop(const struct path_result *path)
{
	const struct lnd_ping_info *info = &path->gateway.info;
	bool listed = path->route->hops == 1;

	if (path->gateway.status)
		return PATH_GATEWAY;
	if (info->features & LND_PING_NOT_ROUTER)
		return PATH_NOT_ROUTER;
	for (uint32_t i = 0; i < info->count; i++) {
		if (lnd_nid_net(info->nis[i].nid) == path->route->net && info->nis[i].up)
			return PATH_BEYOND;
		listed |= lnd_nid_net(info->nis[i].nid) == path->route->net;
	}
	return listed ? PATH_FAR_SIDE : PATH_ONWARD;
}

static bool would_be_used(const struct ping *ping, const struct path_result *path)
{
	enum path_break hop = weakest_hop(path);

	return hop == PATH_BEYOND || hop == PATH_ONWARD ||
	       (hop == PATH_FAR_SIDE && !ping->node.plan.tunables.avoid_asym_router_failure);
}

static void on_answer(void *ctx, int status, const struct lnd_ping_info *info);

static void send_probe(struct probe *probe, struct ping_result *result, lnd_nid_t via)
{
	struct ping *ping = probe->ping;

	probe->result = result;
	probe->sent_at = lnd_node_now(ping->station.node);
	result->refused.kind = LND_EV_NONE;
	result->status = lnd_ping_via(ping->station.node, result->peer, via, ping->timeout,
				      on_answer, probe);
	ping->waiting += !result->status;
}

static void on_answer(void *ctx, int status, const struct lnd_ping_info *info)
{
	struct probe *probe = ctx;
	struct ping *ping = probe->ping;
	struct path_result *path = probe->path;

	if (ping->closing)
		return;
	ping->waiting--;
	probe->result->status = status;
	probe->result->took = lnd_node_now(ping->station.node) - probe->sent_at;
	if (info)
		probe->result->info = *info;
	if (!path)
		return;
	if (!probe->asked_peer && would_be_used(ping, path)) {
		probe->asked_peer = true;
		send_probe(probe, &path->peer, path->route->gateway);
	} else if (probe->result == &path->peer && status) {
		/* It may be the gateway that has failed meanwhile. */
		send_probe(probe, &path->gateway, 0);
	}
}

static bool gateway_is_the_peer(const struct path_result *path)
{
	const struct lnd_ping_info *info = &path->gateway.info;

	for (uint32_t i = 0; !path->gateway.status && i < info->count; i++)
		if (info->nis[i].nid == path->peer.peer)
			return true;
	return false;
}

/* A router is reached directly by any of its NIDs, so no path to it leads through another. */
static void drop_paths_around_the_peer(struct ping *ping)
{
	size_t kept = 0;

	for (size_t i = 0; i < ping->path_count; i++)
		if (gateway_is_the_peer(&ping->paths[i]))
			ping->paths[kept++] = ping->paths[i];
	if (kept)
		ping->path_count = kept;
}

/* The peer's result is that of the first path that is whole. Returns whether all are. */
static bool judge_paths(struct ping *ping)
{
	bool all_whole = true;

	if (ping->path_count)
		ping->result.status = -EHOSTUNREACH;
	for (struct path_result *path = ping->paths; path < ping->paths + ping->path_count;
	     path++) {
		path->broken = path->peer.status ? weakest_hop(path) : PATH_WHOLE;
		all_whole &= !path->broken;
		if (!path->broken && ping->result.status)
			ping->result = path->peer;
	}
	return all_whole;
}

static void ping_once(struct ping *ping)
{
	struct lnd_node *node = ping->station.node;

	ping->sent++;
	ping->sent_at = lnd_node_now(node);
	if (!ping->path_count)
		send_probe(ping->probes, &ping->result, 0);
	for (size_t i = 0; i < ping->path_count; i++) {
		ping->probes[i].asked_peer = false;
		ping->paths[i].peer.status = -EHOSTUNREACH;
		send_probe(&ping->probes[i], &ping->paths[i].gateway, 0);
	}
	while (ping->waiting && !stop_requested)
		lnd_node_wait(node, LND_NEVER);
	if (ping->waiting)
		return;
	drop_paths_around_the_peer(ping);
	ping->has_broken_path |= !judge_paths(ping);
	ping->answered += !ping->result.status;
	if (ping->node.json)
		ping_print_json(stdout, &ping->result, ping->paths, ping->path_count);
	else
		ping_print(stdout, &ping->result, ping->paths, ping->path_count,
			   ping->answered == 1);
	if (fflush(stdout))
		stop_request();
}

static bool has_path_through(const struct ping *ping, lnd_nid_t gateway)
{
	for (size_t i = 0; i < ping->path_count; i++)
		if (ping->paths[i].route->gateway == gateway)
			return true;
	return false;
}

static bool plan_probes(struct ping *ping)
{
	const struct station_plan *plan = &ping->node.plan;

	ping->paths = calloc(ping->station.route_count + 1, sizeof(*ping->paths));
	ping->probes = calloc(ping->station.route_count + 1, sizeof(*ping->probes));
	if (!ping->paths || !ping->probes)
		return false;
	ping->probes->ping = ping;
	for (size_t i = 0; i < plan->route_count; i++) {
		const struct lnd_route *route = &plan->routes[i];
		struct path_result *path = &ping->paths[ping->path_count];

		if (!station_takes(&ping->station, route, ping->result.peer) ||
		    has_path_through(ping, route->gateway))
			continue;
		path->route = route;
		path->gateway.peer = route->gateway;
		path->peer.peer = ping->result.peer;
		ping->probes[ping->path_count++] = (struct probe){ .ping = ping, .path = path };
	}
	return true;
}

static int run(int argc, char **argv)
{
	static struct ping ping = {
		.node.visiting = true, .count = 1, .interval = LND_SEC, .timeout = 15 * LND_SEC
	};
	struct lnd_error why;
	int err;

	command_parse(&argp, argc, argv, &ping);
	if (ping.peers.count != 1)
		return command_fail(STATUS_USAGE, "name one NID to ping, such as 192.0.2.2@o2ib");
	if (!ping.timeout)
		return command_fail(STATUS_USAGE, "--timeout must be more than 0");
	ping.result.peer = ping.peers.at[0];
	ping.node.printer.relative = true;
	ping.node.plan.on_event = on_event;
	ping.node.plan.event_ctx = &ping;
	err = station_dial(&ping.node.plan, 0, ping.peers.at[0], &ping.station, &why);
	if (err)
		return station_failure(err, &why);
	if (!plan_probes(&ping))
		return command_fail(STATUS_UNABLE, "out of memory");

	command_catch_signals();
	wake_on_stop(ping.station.node);
	while (ping.sent < ping.count && !stop_requested) {
		ping_once(&ping);
		if (ping.sent < ping.count)
			node_idle(ping.station.node, ping.sent_at, ping.interval);
	}
	wake_on_stop(NULL);
	ping.closing = true;
	station_close(&ping.station);
	if (ping.count > 1 && !ping.node.json)
		printf("%" PRIu64 " of %" PRIu64 " answered\n", ping.answered, ping.sent);
	return ping.answered == ping.sent && !ping.has_broken_path ? STATUS_OK : STATUS_PROBLEM;
}

COMMAND(ping, "ping an LNet node, and show the handshake and its interfaces", &argp, run);
