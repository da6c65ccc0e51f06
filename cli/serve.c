// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "cli/command.h"
#include "cli/node_flags.h"
#include "model/nid.h"
#include "model/nidset.h"
#include "service/lst.h"
#include "service/target.h"
#include "util/json.h"
#include "util/text.h"
#include "util/units.h"

#include <inttypes.h>
#include <stdlib.h>

enum { OPT_ALLOW = 0x100, OPT_DURATION };

struct serve {
	struct node_args node;
	struct nidset allowed;
	bool wants_lst;
	bool quiet;
	uint64_t duration;

	struct event_printer printer;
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

static void print_listening(const struct serve *serve)
{
	const struct lnd_tunables *tunables = &serve->node.plan.tunables;
	const struct nid_list *nids = &serve->station.nids;

	if (serve->node.json) {
		struct json_object *line = json_object_new_object();
		struct json_object *list = json_put_array(line, "listening");

		for (size_t i = 0; i < nids->count; i++)
			json_object_array_add(list, json_text(nid_str(nids->at[i]).text));
		json_put_number(line, "service", tunables->service);
		json_put_number(line, "queue_depth", tunables->peer_credits);
		json_print_line(stdout, line);
	} else {
		fputs("listening on ", stdout);
		for (size_t i = 0; i < nids->count; i++)
			printf("%s, ", nid_str(nids->at[i]).text);
		printf("port %d, queue depth %d%s%s\n", tunables->service, tunables->peer_credits,
		       serve->node.plan.allow ? "" : ", open to any peer",
		       serve->lst ? ", as an lst server" : "");
	}
	fflush(stdout);
}

static void print_json_totals(const struct target_totals *totals, const struct lst_totals *lst)
{
	struct json_object *line = json_object_new_object();

	json_put_number(line, "puts", totals->puts);
	json_put_number(line, "gets", totals->gets);
	json_put_number(line, "bytes", totals->bytes);
	json_put_number(line, "checked", totals->checked);
	json_put_number(line, "duplicated", totals->duplicated);
	json_put_number(line, "corrupt", totals->corrupt);
	if (lst) {
		struct json_object *part = json_put_object(line, "lst");

		json_put_number(part, "sessions", lst->sessions);
		json_put_number(part, "requests", lst->requests);
		json_put_number(part, "read_bytes", lst->read_bytes);
		json_put_number(part, "written_bytes", lst->written_bytes);
		json_put_number(part, "dropped", lst->dropped);
		json_put_number(part, "failed", lst->failed);
		json_put_number(part, "corrupt", lst->corrupt);
	}
	json_print_line(stdout, line);
}

static void print_text_totals(const struct target_totals *totals, const struct lst_totals *lst)
{
	printf("served %" PRIu64 " PUTs and %" PRIu64 " GETs, %s in all; %" PRIu64
	       " checked, %" PRIu64 " duplicated, %" PRIu64 " corrupt\n",
	       totals->puts, totals->gets, size_str(totals->bytes).text, totals->checked,
	       totals->duplicated, totals->corrupt);
	if (lst)
		printf("lst: %" PRIu64 " requests, %s read, %s written; %" PRIu64
		       " dropped, %" PRIu64 " failed, %" PRIu64 " corrupt\n",
		       lst->requests, size_str(lst->read_bytes).text,
		       size_str(lst->written_bytes).text, lst->dropped, lst->failed, lst->corrupt);
}

static int report(const struct serve *serve)
{
	const struct target_totals *totals = target_totals(serve->target);
	const struct lst_totals *lst = serve->lst ? lst_server_totals(serve->lst) : NULL;

	(serve->node.json ? print_json_totals : print_text_totals)(totals, lst);
	if (totals->corrupt || totals->duplicated || (lst && lst->corrupt))
		return STATUS_PROBLEM;
	return STATUS_OK;
}

static void run_until_stopped(struct lnd_node *node, uint64_t duration)
{
	uint64_t started = lnd_node_now(node);
	uint64_t passed = 0;

	wake_on_stop(node);
	while (!stop_requested && passed < duration) {
		if (duration == LND_NEVER) {
			lnd_node_wait(node, LND_NEVER);
		} else {
			lnd_node_wait(node, duration - passed);
			passed = lnd_node_now(node) - started;
		}
	}
	wake_on_stop(NULL);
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
	serve.printer = (struct event_printer){ .out = stdout,
						.json = serve.node.json,
						.color = text_is_fancy(stdout) };
	serve.node.plan.on_event = serve.quiet ? NULL : print_node_event;
	serve.node.plan.event_ctx = &serve.printer;

	command_catch_signals();
	err = station_listen(&serve.node.plan, &serve.station, &why);
	if (!err)
		err = target_new(serve.station.node, &serve.target, &why);
	if (!err && serve.wants_lst)
		err = lst_server_new(serve.station.node, &serve.lst, &why);
	if (!err) {
		print_listening(&serve);
		run_until_stopped(serve.station.node, serve.duration);
	}
	station_close(&serve.station);
	status = err ? station_failure(err, &why) : report(&serve);
	lst_server_free(serve.lst);
	target_free(serve.target);
	nidset_free(&serve.allowed);
	return status;
}

COMMAND(serve, "be an LNet node that answers ping, bench, drills and lst", &argp, run);
