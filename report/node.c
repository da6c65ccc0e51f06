// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "report/node.h"

#include "model/nid.h"
#include "util/json.h"
#include "util/units.h"

#include <string.h>

void listener_print(FILE *out, const struct listener *listener)
{
	fputs("listening on ", out);
	for (size_t i = 0; i < listener->count; i++)
		fprintf(out, "%s, ", nid_str(listener->nids[i]).text);
	fprintf(out, "port %d, queue depth %d%s%s%s", listener->tunables->service,
		listener->tunables->peer_credits, listener->is_open ? ", open to any peer" : "",
		listener->serves_lst ? ", as an lst server" : "",
		listener->forwards ? ", as a router" : "");
	if (listener->route_count)
		fprintf(out, ", with %zu route%s", listener->route_count,
			listener->route_count == 1 ? "" : "s");
	fputc('\n', out);
}

void listener_print_json(FILE *out, const struct listener *listener)
{
	struct json_object *line = json_object_new_object();
	struct json_object *list = json_put_array(line, "listening");

	for (size_t i = 0; i < listener->count; i++)
		json_object_array_add(list, json_text(nid_str(listener->nids[i]).text));
	json_put_number(line, "service", listener->tunables->service);
	json_put_number(line, "queue_depth", listener->tunables->peer_credits);
	json_put_number(line, "routes", listener->route_count);
	json_put_flag(line, "forwarding", listener->forwards);
	json_print_line(out, line);
}

static const char *advice(const struct ping_result *ping)
{
	switch (ping->refused.kind ? ping->refused.reason : LND_REASON_NONE) {
	case LND_REASON_NO_LISTENER:
		return "start LNet or 'lndtrace serve' there, and use the same --service at both ends";
	case LND_REASON_FATAL:
		return "check the NID's net, the peer's --allow or require_privileged_port, and its log";
	case LND_REASON_MAX_FRAGS:
		return "with map_on_demand=0 the fragment count is fixed; set it to 1 at both ends";
	case LND_REASON_TOO_EARLY:
		return "the peer is still starting; try again";
	case LND_REASON_NONE:
		return "check the address and the link; 'lndtrace doctor' checks this end";
	default:
		return "the peer's log says more; 'lndtrace explain' reads it";
	}
}

static void put_nis(struct json_object *line, const struct lnd_ping_info *info)
{
	struct json_object *nis = json_put_array(line, "nis");

	for (uint32_t i = 0; i < info->count; i++) {
		struct json_object *ni = json_object_new_object();

		json_put_text(ni, "nid", nid_str(info->nis[i].nid).text);
		json_put_text(ni, "state", info->nis[i].up ? "up" : "down");
		json_object_array_add(nis, ni);
	}
}

static void put_answer(struct json_object *line, const struct ping_result *ping)
{
	const struct lnd_ping_info *info = &ping->info;

	json_put_number(line, "duration_ns", ping->took);
	if (ping->agreed.kind) {
		json_put_number(line, "version", ping->agreed.version);
		json_put_number(line, "queue_depth", ping->agreed.queue_depth);
		json_put_number(line, "max_frags", ping->agreed.max_frags);
	}
	json_put_flag(line, "liblnd", info->liblnd);
	json_put_flag(line, "multi_rail", info->features & LND_PING_MULTI_RAIL);
	json_put_flag(line, "discovery", info->features & LND_PING_DISCOVERY);
	json_put_flag(line, "router", !(info->features & LND_PING_NOT_ROUTER));
	put_nis(line, info);
}

static void put_failure(struct json_object *line, const struct ping_result *ping, const char *hint)
{
	struct lnd_event failure = { 0 };
	char name[LND_FIELD_CHARS];

	LND_EVENT_SET(&failure, error, -ping->status);
	lnd_event_format(&failure, LND_FIELD_error, name);
	json_put_text(line, "error", name);
	if (ping->refused.kind)
		json_put_text(line, "reason", lnd_reason_name(ping->refused.reason));
	json_put_text(line, "advice", hint);
}

static const char *failure_name(const struct ping_result *ping)
{
	return ping->refused.kind ? lnd_reason_name(ping->refused.reason) : strerror(-ping->status);
}

static bool is_on_far_net(const struct path_result *path)
{
	for (uint32_t i = 0; i < path->gateway.info.count; i++)
		if (lnd_nid_net(path->gateway.info.nis[i].nid) == path->route->net)
			return true;
	return false;
}

/* Silence does not tell a peer that is down from one whose answer has no way back. */
static struct lnd_error path_advice(const struct path_result *path)
{
	struct lnd_error text = { "" };

	if (path->broken == PATH_GATEWAY)
		lnd_fail(&text, 0, "%s", advice(&path->gateway));
	else if (path->broken == PATH_NOT_ROUTER)
		lnd_fail(
			&text, 0, "there, %s",
			path->gateway.info.liblnd ?
				"start 'lndtrace serve' with --forwarding" :
				"run 'lnetctl set routing 1', which from Lustre 2.17 takes 110 s to act");
	else if (path->broken == PATH_FAR_SIDE && !is_on_far_net(path))
		lnd_fail(&text, 0,
			 "add %s there, name another gateway, or raise the route's hops if further "
			 "routers follow",
			 net_str(path->route->net).text);
	else if (path->broken == PATH_FAR_SIDE)
		lnd_fail(&text, 0,
			 "check its port on %s; a kernel router also says this when no node there "
			 "has pinged it for 110 s, as when none has a route through it",
			 net_str(path->route->net).text);
	else if (path->broken == PATH_ONWARD)
		lnd_fail(&text, 0,
			 "it may be the wrong gateway for %s; if not, check its route there, each "
			 "further router, the peer, and their routes back to %s",
			 net_str(path->route->net).text,
			 net_str(lnd_nid_net(path->route->gateway)).text);
	else if (path->broken == PATH_BEYOND)
		lnd_fail(
			&text, 0,
			"the peer is down, or has no way back: there, 'lnetctl route show' must list "
			"%s through this router%s",
			net_str(lnd_nid_net(path->route->gateway)).text,
			path->gateway.info.liblnd ? ", whose --allow must name both ends" : "");
	return text;
}

static const char *const break_names[] = { [PATH_GATEWAY] = "gateway",
					   [PATH_NOT_ROUTER] = "not-router",
					   [PATH_FAR_SIDE] = "far-side",
					   [PATH_ONWARD] = "past-gateway",
					   [PATH_BEYOND] = "peer-or-way-back" };

static bool peer_was_silent(const struct path_result *path)
{
	return path->broken == PATH_ONWARD || path->broken == PATH_BEYOND;
}

static void put_path(struct json_object *list, const struct path_result *path)
{
	struct json_object *line = json_object_new_object();

	json_put_text(line, "gateway", nid_str(path->route->gateway).text);
	json_put_number(line, "priority", path->route->priority);
	json_put_flag(line, "answered", !path->broken);
	if (path->broken != PATH_GATEWAY) {
		json_put_number(line, "gateway_ns", path->gateway.took);
		put_nis(line, &path->gateway.info);
	}
	if (path->broken)
		json_put_text(line, "broken_at", break_names[path->broken]);
	else
		json_put_number(line, "duration_ns", path->peer.took);
	if (path->broken == PATH_GATEWAY || peer_was_silent(path))
		put_failure(line, path->broken == PATH_GATEWAY ? &path->gateway : &path->peer,
			    path_advice(path).text);
	else if (path->broken)
		json_put_text(line, "advice", path_advice(path).text);
	json_object_array_add(list, line);
}

void ping_print_json(FILE *out, const struct ping_result *ping, const struct path_result *paths,
		     size_t path_count)
{
	struct json_object *line = json_object_new_object();
	struct json_object *list;

	json_put_text(line, "peer", nid_str(ping->peer).text);
	json_put_flag(line, "answered", !ping->status);
	if (!ping->status)
		put_answer(line, ping);
	else
		put_failure(line, ping, path_count ? path_advice(paths).text : advice(ping));
	list = path_count ? json_put_array(line, "paths") : NULL;
	for (size_t i = 0; i < path_count; i++)
		put_path(list, &paths[i]);
	json_print_line(out, line);
}

static const char *kind_of(const struct lnd_ping_info *info)
{
	return info->liblnd ? "liblnd" : "kernel LNet";
}

static void print_far_side(FILE *out, const struct path_result *path)
{
	const struct lnd_ping_info *info = &path->gateway.info;
	const char *comma = "";

	fputs("  far side  ", out);
	for (uint32_t i = 0; i < info->count; i++) {
		if (lnd_nid_net(info->nis[i].nid) != path->route->net)
			continue;
		fprintf(out, "%s%s %s", comma, nid_str(info->nis[i].nid).text,
			info->nis[i].up ? "up" : "down");
		comma = ", ";
	}
	if (!*comma)
		fprintf(out, "it has no NID on %s%s", net_str(path->route->net).text,
			path->broken == PATH_FAR_SIDE ? "" : ", so further routers must follow");
	fputc('\n', out);
}

static void print_hop(FILE *out, const char *name, const struct ping_result *hop)
{
	if (hop->status)
		fprintf(out, "  %-9s did not answer (%s)", name, failure_name(hop));
	else
		fprintf(out, "  %-9s answered in %s", name, duration_str(hop->took).text);
}

static void print_path(FILE *out, const struct path_result *path)
{
	static const char *const places[] = { [PATH_WHOLE] = "whole",
					      [PATH_GATEWAY] = "broken at the gateway",
					      [PATH_NOT_ROUTER] = "broken at the gateway",
					      [PATH_FAR_SIDE] = "broken at the gateway's far side",
					      [PATH_ONWARD] = "broken somewhere past the gateway",
					      [PATH_BEYOND] =
						      "broken at the peer, or on the way back" };

	fprintf(out, "the path through %s is %s\n", nid_str(path->route->gateway).text,
		places[path->broken]);
	print_hop(out, "gateway", &path->gateway);
	if (path->broken != PATH_GATEWAY)
		fprintf(out, ": %s, %s", kind_of(&path->gateway.info),
			path->broken == PATH_NOT_ROUTER ? "with routing off" : "a router");
	fputc('\n', out);
	if (path->broken != PATH_GATEWAY && path->broken != PATH_NOT_ROUTER)
		print_far_side(out, path);
	if (path->broken == PATH_WHOLE || peer_was_silent(path)) {
		print_hop(out, "peer", &path->peer);
		fputc('\n', out);
	}
	if (path->broken)
		fprintf(out, "  advice    %s\n", path_advice(path).text);
}

void ping_print(FILE *out, const struct ping_result *ping, const struct path_result *paths,
		size_t path_count, bool with_details)
{
	const struct lnd_ping_info *info = &ping->info;

	for (size_t i = 0; i < path_count; i++)
		if (with_details || paths[i].broken)
			print_path(out, &paths[i]);
	fputs(nid_str(ping->peer).text, out);
	if (ping->status && path_count) {
		fputs(" did not answer on any path\n", out);
		return;
	}
	if (ping->status) {
		fprintf(out, " did not answer (%s): %s\n", failure_name(ping), advice(ping));
		return;
	}
	fprintf(out, " answered in %s", duration_str(ping->took).text);
	if (!with_details) {
		fputc('\n', out);
		return;
	}
	fprintf(out, ": %s, ", kind_of(info));
	if (ping->agreed.kind)
		fprintf(out, "o2ib version %u, ", ping->agreed.version);
	fprintf(out, "%s, discovery %s%s\n",
		info->features & LND_PING_MULTI_RAIL ? "multi-rail" : "single-rail",
		info->features & LND_PING_DISCOVERY ? "on" : "off",
		info->features & LND_PING_NOT_ROUTER ? "" : ", a router");
	for (uint32_t i = 0; i < info->count; i++)
		fprintf(out, "  %-24s %s%s\n", nid_str(info->nis[i].nid).text,
			info->nis[i].up ? "up" : "down", i ? "" : ", primary");
}
