// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "cli/command.h"
#include "cli/node_flags.h"
#include "model/nidset.h"
#include "report/node.h"
#include "service/served.h"

#include <stdlib.h>

#define QUIET_ROUTER	   LND_SEC
#define LONGEST_WITHDRAWAL (10 * LND_SEC)

enum { OPT_ALLOW = 0x100, OPT_DURATION };

struct serve {
	struct node_args node;
	struct nidset allowed;
	bool wants_lst;
	bool quiet;
	struct lnd_node_info totals;
	uint64_t duration;

	struct station station;
	struct target *target;
	struct lst_server *lst;
};

static const struct argp_option options[] = {
	{ "allow", OPT_ALLOW, "NIDS", 0,
	  "Let only these connect: 192.0.2.1@o2ib, 192.0.2.[1-9]@o2ib or 192.0.2.0/24@o2ib", 0 },
	{ "lst", SETS(struct serve, wants_lst), NULL, 0,
	  "Be a test server for the kernel's lst; needs --allow", 0 },
	{ "forwarding", SETS(struct serve, node.plan.forwards), NULL, 0,
	  "Be a router between the nets of its NIDs; needs --allow, for both ends", 0 },
	{ "duration", OPT_DURATION, "TIME", 0, "Stop after this long", 0 },
	{ "quiet", 'q', NULL, 0, "Do not print events", 0 },
	{ 0 },
};

static bool is_allowed(void *ctx, lnd_nid_t peer)
{
	struct serve *serve = ctx;

	return nidset_has(&serve->allowed, peer);
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct serve *serve = state->input;
	struct lnd_error why;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &serve->node;
		break;
	case ARGP_KEY_ARG:
		option_nids("NID", arg, &serve->node.plan.named);
		break;
	case OPT_ALLOW:
		if (nidset_add(&serve->allowed, arg, &why))
			exit(command_fail(STATUS_USAGE, "--allow: %s", why.text));
		serve->node.plan.allow = is_allowed;
		serve->node.plan.allow_ctx = serve;
		break;
	case OPT_DURATION:
		serve->duration = option_duration("--duration", arg);
		break;
	case 'q':
		serve->quiet = true;
		break;
	default:
		return option_store(key, arg, state);
	}
	return 0;
}

static const struct argp argp = {
	.options = options,
	.parser = parse_option,
	.children = node_flags,
	.args_doc = "[NID...]",
	.doc = "Be an LNet node, until interrupted: answer pings and discovery, take the traffic of "
	       "'lndtrace bench' and of drills, and print what happens.\v"
	       "It refuses a NID that the kernel's LNet or another process has.\n\n"
	       "Examples:\n"
	       "  lndtrace serve 192.0.2.2@o2ib --allow 192.0.2.1@o2ib --lst\n"
	       "  lndtrace serve 192.0.2.2@o2ib 198.51.100.2@o2ib1 --forwarding \\\n"
	       "      --allow 192.0.2.0/24@o2ib,198.51.100.0/24@o2ib1\n"
	       "  lndtrace serve 127.0.0.1@o2ib --on ofi --service 9870",
};

static void announce(const struct serve *serve)
{
	const struct listener listener = { .nids = serve->station.nids.at,
					   .count = serve->station.nids.count,
					   .tunables = &serve->node.plan.tunables,
					   .is_open = !serve->node.plan.allow,
					   .serves_lst = serve->lst,
					   .route_count = serve->station.route_count,
					   .forwards = serve->node.plan.forwards };

	(serve->node.json ? listener_print_json : listener_print)(stdout, &listener);
	fflush(stdout);
}

static int report(const struct serve *serve)
{
	const struct target_totals *totals = target_totals(serve->target);
	const struct lst_totals *lst = serve->lst ? lst_server_totals(serve->lst) : NULL;

	(serve->node.json ? served_print_json : served_print)(
		stdout, totals, lst, serve->node.plan.forwards ? &serve->totals : NULL);
	return served_is_intact(totals, lst) ? STATUS_OK : STATUS_PROBLEM;
}

static uint64_t count_messages(struct serve *serve)
{
	serve->totals.sz = sizeof(serve->totals);
	lnd_node_inspect(serve->station.node, &serve->totals);
	return serve->totals.forwarded;
}

/* Peers are told to use other routers, and what they have already sent goes through. */
static void withdraw(struct serve *serve)
{
	struct lnd_node *node = serve->station.node;
	uint64_t deadline = lnd_node_now(node) + LONGEST_WITHDRAWAL;
	uint64_t before;

	lnd_node_set_forwarding(node, false);
	do {
		uint64_t until = lnd_node_now(node) + QUIET_ROUTER;

		before = count_messages(serve);
		for (uint64_t now; (now = lnd_node_now(node)) < until;)
			lnd_node_wait(node, until - now);
	} while (count_messages(serve) != before && lnd_node_now(node) < deadline);
}

static int check_routing(const struct serve *serve, struct lnd_error *why)
{
	const struct station *station = &serve->station;
	bool joins_nets = station->route_count;

	if (serve->node.has_route_flag && !station->route_count && !serve->node.plan.forwards)
		return lnd_fail(why, -EINVAL,
				"no route of --routes leads from %s to another net; name each "
				"gateway by its NID on this node's side",
				lnd_nid_str(station->nids.at[0]).text);
	for (size_t i = 1; i < station->nids.count; i++)
		joins_nets |= lnd_nid_net(station->nids.at[i]) != lnd_nid_net(station->nids.at[0]);
	if (serve->node.plan.forwards && !joins_nets)
		return lnd_fail(why, -EINVAL, "--forwarding needs a NID on each of two nets");
	return 0;
}

static int run(int argc, char **argv)
{
	static struct serve serve = { .duration = LND_NEVER };
	struct lnd_error why;
	int err, status;

	command_parse(&argp, argc, argv, &serve);
	if (serve.wants_lst && !serve.node.plan.allow)
		return command_fail(
			STATUS_USAGE,
			"--lst lets any peer make this node send bulk data, so name the "
			"console and the clients with --allow NIDS");
	if (serve.node.plan.forwards && !serve.node.plan.allow)
		return command_fail(
			STATUS_USAGE,
			"--forwarding opens each net to the other, so name the nodes on "
			"both with --allow NIDS");
	serve.node.plan.on_event = serve.quiet ? NULL : print_node_event;
	serve.node.plan.event_ctx = &serve.node.printer;

	command_catch_signals();
	err = station_listen(&serve.node.plan, &serve.station, &why);
	if (!err)
		err = check_routing(&serve, &why);
	if (!err)
		err = target_new(serve.station.node, &serve.target, &why);
	if (!err && serve.wants_lst)
		err = lst_server_new(serve.station.node, &serve.lst, &why);
	if (!err) {
		announce(&serve);
		wake_on_stop(serve.station.node);
		node_idle(serve.station.node, lnd_node_now(serve.station.node), serve.duration);
		wake_on_stop(NULL);
		if (serve.node.plan.forwards)
			withdraw(&serve);
	}
	station_close(&serve.station);
	status = err ? station_failure(err, &why) : report(&serve);
	lst_server_free(serve.lst);
	target_free(serve.target);
	nidset_free(&serve.allowed);
	return status;
}

COMMAND(serve, "be an LNet node that answers ping, bench, drills and lst", &argp, run);
