// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "cli/command.h"
#include "cli/node_flags.h"
#include "report/node.h"

#include <inttypes.h>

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
	uint64_t sent, answered, sent_at;
	bool waiting, closing;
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
		ping->result.agreed = *ev;
		ping->result.refused.kind = LND_EV_NONE;
	} else if (ev->kind == LND_EV_REJECT) {
		ping->result.refused = *ev;
	}
	/* The result line tells of a failure, and the node's own housekeeping is no news. */
	if (!ping->closing && ev->kind != LND_EV_OP_FAILED && ev->kind != LND_EV_POOL &&
	    ev->kind != LND_EV_HEALTH && ev->kind != LND_EV_DISCOVERED)
		print_node_event(&ping->node.printer, ev);
}

static void on_answer(void *ctx, int status, const struct lnd_ping_info *info)
{
	struct ping *ping = ctx;

	if (ping->closing)
		return;
	ping->waiting = false;
	ping->result.status = status;
	ping->result.took = lnd_node_now(ping->station.node) - ping->sent_at;
	if (info)
		ping->result.info = *info;
}

static void ping_once(struct ping *ping)
{
	struct lnd_node *node = ping->station.node;

	ping->sent++;
	ping->result.refused.kind = LND_EV_NONE;
	ping->sent_at = lnd_node_now(node);
	ping->result.status = lnd_ping(node, ping->peers.at[0], ping->timeout, on_answer, ping);
	ping->waiting = !ping->result.status;
	while (ping->waiting && !stop_requested)
		lnd_node_wait(node, LND_NEVER);
	if (ping->waiting)
		return;
	ping->answered += !ping->result.status;
	if (ping->node.json)
		ping_print_json(stdout, &ping->result);
	else
		ping_print(stdout, &ping->result, ping->answered == 1);
	if (fflush(stdout))
		stop_request();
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
	return ping.answered == ping.sent ? STATUS_OK : STATUS_PROBLEM;
}

COMMAND(ping, "ping an LNet node, and show the handshake and its interfaces", &argp, run);
