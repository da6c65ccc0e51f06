// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* The life of each of a drill's nodes: starting, restarting and stopping. */
#include "inject/drill/load/load.h"
#include "inject/drill/node/node.h"
#include "util/clock.h"

#include <errno.h>

#define START_RETRY_NS (50 * LND_MSEC)

static int make_transports(struct member *member)
{
	struct run *run = member->run;
	struct lnd_fault_opts opts = { .sz = sizeof(opts), .seed = run_random(run) };
	struct lnd_error why;
	int err = run->fabric->transport(member, &member->inner);

	if (err)
		return err;
	err = lnd_fault_transport_new(member->inner, &opts, &member->faulty, &why);
	return err ? run_fail(run, err, "%s", why.text) : 0;
}

static void free_transports(struct member *member)
{
	lnd_transport_free(member->faulty);
	lnd_transport_free(member->inner);
	member->faulty = member->inner = NULL;
}

static void free_node(struct member *member)
{
	struct lnd_ni_info info = { .sz = sizeof(info) };

	if (!member->party.node)
		return;
	for (size_t i = 0; !lnd_ni_inspect(member->party.node, i, &info); i++)
		member->run->result->messages += info.sent_messages;
	steps_note_hits(member);
	places_note_node(member);
	party_stop(&member->party);
}

static void member_start(void *ctx);

static void end_restart(void *ctx)
{
	struct member *member = ctx;
	struct lnd_event ev;

	if (!member->restarting)
		return;
	member->restarting = false;
	steps_event(member, LND_EV_FAULT_END, "restart", &ev);
	run_report(member->run, &ev);
	member_start(member);
}

/* The new transports come at once, so that steps can put faults in the next node's way. */
static void begin_restart(void *ctx)
{
	struct member *member = ctx;
	struct run *run = member->run;
	uint64_t back = run_now(run) + member->restart_ns;
	uint64_t end = run->drill->duration + script_lag(run);

	free_node(member);
	free_transports(member);
	member->slow_starts = 0;
	member->restarts++;
	if (!make_transports(member))
		run_at(run, back < end ? back : end, end_restart, member);
}

/* Act on the faults that the fault transport leaves to a node's owner. Returns whether to report.
 */
static bool own_fault(struct member *member, const struct lnd_event *ev)
{
	bool starts = ev->kind == LND_EV_FAULT_START;

	if (!strcmp(ev->fault, "slow-start") && (starts || member->slow_starts)) {
		member->slow_starts += starts ? 1 : -1;
		lnd_node_set_ready(member->party.node, !member->slow_starts);
	}
	if (strcmp(ev->fault, "restart") != 0)
		return true;
	if (!starts || member->restarting || member->run->ended)
		return false;
	member->restarting = true;
	member->restart_ns = ev->duration_ns;
	run_at(member->run, run_now(member->run), begin_restart, member);
	return true;
}

static void on_event(void *ctx, const struct lnd_event *ev)
{
	struct member *member = ctx;
	struct lnd_event told = *ev;

	/* What a node says while it is freed is no part of the drill. */
	if (member->party.stopping)
		return;
	if (!member->run->fabric->is_virtual)
		told.time -= clock_steps();
	if (ev->kind == LND_EV_FAULT_START || ev->kind == LND_EV_FAULT_END) {
		if (!own_fault(member, ev))
			return;
		steps_note_fault(member, &told);
	}
	run_report(member->run, &told);
}

static int add_nis(struct member *member, struct lnd_error *why)
{
	struct lnd_ni_opts opts = { .sz = sizeof(opts), .dial_only = !member->spec->listens };
	int err = 0;

	for (size_t rail = 0; !err && rail < member->spec->nid_count; rail++)
		err = lnd_ni_add(member->party.node,
				 run_wire_nid(member->run, member_nid(member, rail)), &opts, why);
	return err;
}

static int add_routes(struct member *member, struct lnd_error *why)
{
	const struct drill_node *spec = member->spec;

	for (size_t i = 0; i < spec->route_count; i++) {
		struct lnd_route route = spec->routes[i];
		int err;

		route.gateway = run_wire_nid(member->run, route.gateway);
		err = lnd_route_add(member->party.node, &route, why);
		if (err && err != -EEXIST)
			return err;
	}
	if (lnd_node_set_forwarding(member->party.node, spec->forwards))
		return lnd_fail(why, -ENOMEM, "out of memory");
	return 0;
}

static int make_node(struct member *member, struct lnd_error *why)
{
	struct run *run = member->run;
	struct lnd_tunables tunables = member->spec->tunables;
	struct lnd_node_opts opts = { .sz = sizeof(opts),
				      .tunables = &tunables,
				      .name = member->party.name };
	struct lnd_handler_opts handler = {
		.sz = sizeof(handler), .fn = on_event, .ctx = member, .stats = run->opts->stats
	};
	int err;

	if (run->fabric->tune)
		run->fabric->tune(run, &tunables);
	err = lnd_node_new(member->faulty, &opts, &member->party.node, why);
	if (err)
		return err;
	if (lnd_handler_add(member->party.node, &handler, NULL))
		return lnd_fail(why, -ENOMEM, "out of memory");
	err = add_nis(member, why) ?: add_routes(member, why);
	if (!err && workload_member_started(member))
		err = lnd_fail(why, -ENOMEM, "no room for its peers or buffers");
	return err;
}

/* Start @ctx, a member, unless it is running, restarting or has left. */
static void member_start(void *ctx)
{
	struct member *member = ctx;
	struct run *run = member->run;
	struct lnd_error why;

	if (member->party.node || member->restarting || member->has_left || run->error ||
	    !make_node(member, &why))
		return;
	free_node(member);
	/* A fault may be in the way. */
	if (run->struck && script_time(run, run_now(run)) <= run->drill->duration + LND_SEC)
		run_at(run, run_now(run) + START_RETRY_NS, member_start, member);
	else
		run_fail(run, -EIO, "cannot start %s: %s", member->party.name, why.text);
}

static void free_closed(void *member)
{
	free_node(member);
}

static void on_closed(void *ctx, int status)
{
	struct member *member = ctx;

	if (member->party.stopping)
		return;
	member->has_closed = !status;
	for (struct drill_flow *flow = member->flows; flow && !status; flow = flow->next)
		if (flow->spec->op != FLOW_PING && flow->flow.finished < flow->flow.begun)
			rule_break(member->run, RULE_FLAWS + FLAW_COMPLETION,
				   "%s closed before its operations had ended", member->party.name);
	run_at(member->run, run_now(member->run), free_closed, member);
}

static void leave(void *ctx)
{
	struct member *member = ctx;

	member->has_left = true;
	if (!member->spec->close || !member->party.node ||
	    lnd_node_close(member->party.node, member->spec->close, on_closed, member))
		free_node(member);
}

void member_open(struct member *member)
{
	if (make_transports(member))
		return;
	if (member->spec->start)
		script_at(member->run, member->spec->start, member_start, member);
	else
		member_start(member);
	if (member->spec->stop)
		script_at(member->run, member->spec->stop, leave, member);
}

int members_open(struct run *run)
{
	for (uint32_t i = 0; i < run->drill->member_count && !run_is_stopped(run); i++)
		if (run->members[i].spec->ops->open)
			run->members[i].spec->ops->open(&run->members[i]);
	return run->error;
}

void members_close(struct run *run)
{
	for (uint32_t i = 0; run->members && i < run->drill->member_count; i++) {
		free_node(&run->members[i]);
		free_transports(&run->members[i]);
		party_free(&run->members[i].party);
	}
}
