// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "cli/command.h"
#include "cli/node_flags.h"
#include "model/nidset.h"
#include "report/node.h"
#include "service/served.h"

#include <stdlib.h>

enum { OPT_ALLOW = 0x100, OPT_DURATION };

struct serve {
	struct node_args node;
	struct nidset allowed;
	bool wants_lst;
	bool quiet;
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
	{ "duration", OPT_DURATION, "TIME", 0, "Stop after this long", 0 },
	{ "quiet", 'q', NULL, 0, "Do not print events", 0 },
	{ 0 },
};

static bool is_allowed(void *ctx, lnd_nid_t peer)
{
	return nidset_has(ctx, peer);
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
		serve->node.plan.allow_ctx = &serve->allowed;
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
	       "  lndtrace serve 127.0.0.1@o2ib --on ofi --service 9870",
};

static void announce(const struct serve *serve)
{
	const struct listener listener = { .nids = serve->station.nids.at,
					   .count = serve->station.nids.count,
					   .tunables = &serve->node.plan.tunables,
					   .is_open = !serve->node.plan.allow,
					   .serves_lst = serve->lst };

	(serve->node.json ? listener_print_json : listener_print)(stdout, &listener);
	fflush(stdout);
}

static int report(const struct serve *serve)
{
	const struct target_totals *totals = target_totals(serve->target);
	const struct lst_totals *lst = serve->lst ? lst_server_totals(serve->lst) : NULL;

	(serve->node.json ? served_print_json : served_print)(stdout, totals, lst);
	return served_is_intact(totals, lst) ? STATUS_OK : STATUS_PROBLEM;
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
	serve.node.plan.on_event = serve.quiet ? NULL : print_node_event;
	serve.node.plan.event_ctx = &serve.node.printer;

	command_catch_signals();
	err = station_listen(&serve.node.plan, &serve.station, &why);
	if (!err)
		err = target_new(serve.station.node, &serve.target, &why);
	if (!err && serve.wants_lst)
		err = lst_server_new(serve.station.node, &serve.lst, &why);
	if (!err) {
		announce(&serve);
		wake_on_stop(serve.station.node);
		node_idle(serve.station.node, lnd_node_now(serve.station.node), serve.duration);
		wake_on_stop(NULL);
	}
	station_close(&serve.station);
	status = err ? station_failure(err, &why) : report(&serve);
	lst_server_free(serve.lst);
	target_free(serve.target);
	nidset_free(&serve.allowed);
	return status;
}

COMMAND(serve, "be an LNet node that answers ping, bench, drills and lst", &argp, run);
