// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "cli/command.h"
#include "cli/node_flags.h"
#include "model/nid.h"
#include "util/json.h"
#include "util/text.h"
#include "util/units.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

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

	struct event_printer printer;
	struct station station;
	struct lnd_event agreed;  /* the last conn-up, if it has a kind */
	struct lnd_event refused; /* the last reject of a ping that has no connection */
	bool closing;

	uint64_t sent, answered;
	uint64_t sent_at, took;
	bool waiting;
	int status;
	struct lnd_ping_info info;
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct ping *ping = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &ping->node;
		break;
	case ARGP_KEY_ARG:
		option_nids("NID", arg, &ping->peers);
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
	       "and the node's interfaces.\v"
	       "It never pushes, so it leaves no multi-rail record there. The exit status is 1 if "
	       "a ping went unanswered.\n\n"
	       "Examples:\n"
	       "  lndtrace ping 192.0.2.2@o2ib --peer-credits 32\n"
	       "  lndtrace ping 127.0.0.1@o2ib --on ofi --service 9870",
};

static void on_event(void *ctx, const struct lnd_event *ev)
{
	struct ping *ping = ctx;

	if (ev->kind == LND_EV_CONN_UP) {
		ping->agreed = *ev;
		ping->refused.kind = LND_EV_NONE;
	} else if (ev->kind == LND_EV_REJECT) {
		ping->refused = *ev;
	}
	/* The result line tells of a failure, and the node's own housekeeping is no news. */
	if (!ping->closing && ev->kind != LND_EV_OP_FAILED && ev->kind != LND_EV_POOL &&
	    ev->kind != LND_EV_HEALTH && ev->kind != LND_EV_DISCOVERED)
		print_node_event(&ping->printer, ev);
}

static void on_answer(void *ctx, int status, const struct lnd_ping_info *info)
{
	struct ping *ping = ctx;

	if (ping->closing)
		return;
	ping->waiting = false;
	ping->status = status;
	ping->took = lnd_node_now(ping->station.node) - ping->sent_at;
	if (info)
		ping->info = *info;
}

static const char *advice(const struct ping *ping)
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

static void put_answer(struct json_object *line, const struct ping *ping)
{
	const struct lnd_ping_info *info = &ping->info;
	struct json_object *nis;

	json_put_number(line, "duration_ns", ping->took);
	json_put_number(line, "version", ping->agreed.version);
	json_put_number(line, "queue_depth", ping->agreed.queue_depth);
	json_put_number(line, "max_frags", ping->agreed.max_frags);
	json_put_flag(line, "liblnd", info->liblnd);
	json_put_flag(line, "multi_rail", info->features & LND_PING_MULTI_RAIL);
	json_put_flag(line, "discovery", info->features & LND_PING_DISCOVERY);
	json_put_flag(line, "router", !(info->features & LND_PING_NOT_ROUTER));
	nis = json_put_array(line, "nis");
	for (uint32_t i = 0; i < info->count; i++) {
		struct json_object *ni = json_object_new_object();

		json_put_text(ni, "nid", nid_str(info->nis[i].nid).text);
		json_put_text(ni, "state", info->nis[i].up ? "up" : "down");
		json_object_array_add(nis, ni);
	}
}

static void print_json(const struct ping *ping)
{
	struct json_object *line = json_object_new_object();

	json_put_text(line, "peer", nid_str(ping->peers.at[0]).text);
	json_put_flag(line, "answered", !ping->status);
	if (!ping->status) {
		put_answer(line, ping);
	} else {
		json_put_text(line, "error", strerrorname_np(-ping->status));
		if (ping->refused.kind)
			json_put_text(line, "reason", lnd_reason_name(ping->refused.reason));
		json_put_text(line, "advice", advice(ping));
	}
	json_print_line(stdout, line);
}

static void print_text(const struct ping *ping)
{
	const struct lnd_ping_info *info = &ping->info;

	fputs(nid_str(ping->peers.at[0]).text, stdout);
	if (ping->status) {
		printf(" did not answer (%s): %s\n",
		       ping->refused.kind ? lnd_reason_name(ping->refused.reason) :
					    strerror(-ping->status),
		       advice(ping));
		return;
	}
	printf(" answered in %s", duration_str(ping->took).text);
	if (ping->answered > 1) {
		putchar('\n');
		return;
	}
	printf(": %s, o2ib version %u, %s, discovery %s%s\n",
	       info->liblnd ? "liblnd" : "kernel LNet", ping->agreed.version,
	       info->features & LND_PING_MULTI_RAIL ? "multi-rail" : "single-rail",
	       info->features & LND_PING_DISCOVERY ? "on" : "off",
	       info->features & LND_PING_NOT_ROUTER ? "" : ", a router");
	for (uint32_t i = 0; i < info->count; i++)
		printf("  %-24s %s%s\n", nid_str(info->nis[i].nid).text,
		       info->nis[i].up ? "up" : "down", i ? "" : ", primary");
}

static void ping_once(struct ping *ping)
{
	struct lnd_node *node = ping->station.node;

	ping->sent++;
	ping->refused.kind = LND_EV_NONE;
	ping->sent_at = lnd_node_now(node);
	ping->status = lnd_ping(node, ping->peers.at[0], ping->timeout, on_answer, ping);
	ping->waiting = !ping->status;
	while (ping->waiting && !stop_requested)
		lnd_node_wait(node, LND_NEVER);
	if (ping->waiting)
		return;
	ping->answered += !ping->status;
	(ping->node.json ? print_json : print_text)(ping);
	if (fflush(stdout))
		stop_requested = true;
}

static void await_next_turn(struct ping *ping)
{
	struct lnd_node *node = ping->station.node;
	uint64_t passed;

	while (!stop_requested && (passed = lnd_node_now(node) - ping->sent_at) < ping->interval)
		lnd_node_wait(node, ping->interval - passed);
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
	ping.printer = (struct event_printer){ .out = stdout,
					       .json = ping.node.json,
					       .color = text_is_fancy(stdout),
					       .relative = true };
	ping.node.plan.on_event = on_event;
	ping.node.plan.event_ctx = &ping;
	err = station_dial(&ping.node.plan, 0, ping.peers.at[0], &ping.station, &why);
	if (err)
		return station_failure(err, &why);

	command_catch_signals();
	wake_on_stop(ping.station.node);
	while (ping.sent < ping.count && !stop_requested) {
		ping_once(&ping);
		if (ping.sent < ping.count)
			await_next_turn(&ping);
	}
	wake_on_stop(NULL);
	ping.closing = true;
	station_close(&ping.station);
	if (ping.count > 1 && !ping.node.json)
		printf("%" PRIu64 " of %" PRIu64 " answered\n", ping.answered, ping.sent);
	return ping.answered == ping.sent ? STATUS_OK : STATUS_PROBLEM;
}

COMMAND(ping, "ping an LNet node, and show the handshake and its interfaces", &argp, run);
