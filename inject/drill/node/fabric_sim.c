// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Drills on the simulator. */
#include "inject/drill/runner.h"

#include <errno.h>
#include <lnd/sim.h>

static int describe_ports(struct run *run, const struct member *member)
{
	const struct drill_node *spec = member->spec;
	struct lnd_error why;

	for (size_t rail = 0; rail < spec->nid_count; rail++) {
		struct lnd_sim_port_opts opts = { .sz = sizeof(opts) };

		if (spec->device_of[rail] == rail)
			continue;
		opts.beside = member_nid(member, spec->device_of[rail]);
		if (lnd_sim_port_add(run->world, member_nid(member, rail), &opts, &why))
			return run_fail(run, -EOPNOTSUPP, "%s", why.text);
	}
	return 0;
}

static int sim_open(struct run *run)
{
	const struct drill *drill = run->drill;
	struct lnd_sim_opts opts = { .sz = sizeof(opts),
				     .seed = run->result->seed,
				     .bits_per_sec = drill->bits_per_sec,
				     .latency_ns = drill->latency,
				     .disorder = drill->disorder,
				     .adapter = drill->adapter };
	struct lnd_error why;
	struct lnd_sim *sim;
	int err;

	for (size_t i = 0; i < drill->node_count; i++)
		if (!drill->nodes[i].ops->is_in_process)
			return run_fail(
				run, -EOPNOTSUPP,
				"%s is a real node, which the simulator cannot reach; use --on verbs",
				drill->nodes[i].name);
	err = lnd_sim_new(&opts, &sim, &why);
	if (err)
		return run_fail(run, err, "%s", why.text);
	run->world = sim;
	for (uint32_t i = 0; i < drill->member_count && !run->error; i++)
		describe_ports(run, &run->members[i]);
	return run->error;
}

static void note_violations(struct run *run)
{
	struct lnd_error first;

	if (lnd_sim_violations(run->world, &first))
		rule_break(run, RULE_VIOLATION, "%s", first.text);
}

static void sim_close(struct run *run)
{
	if (!run->world)
		return;
	note_violations(run);
	lnd_sim_free(run->world);
	run->world = NULL;
}

static uint64_t sim_now(struct run *run)
{
	return lnd_sim_now(run->world);
}

static uint64_t sim_wall(struct run *run)
{
	return lnd_sim_wall(run->world);
}

static int sim_timer(struct run *run, uint64_t when, void (*fn)(void *ctx), void *ctx)
{
	return lnd_sim_timer(run->world, when, fn, ctx);
}

static void sim_advance(struct run *run, uint64_t until)
{
	if (!run->error && lnd_sim_run(run->world, until) == -ELOOP)
		note_violations(run);
}

static void sim_pause(struct run *run)
{
	lnd_sim_stop(run->world);
}

static int sim_transport(struct member *member, struct lnd_transport **out)
{
	int err = lnd_sim_transport_new(member->run->world, out);

	return err ? run_fail(member->run, err, "out of memory") : 0;
}

static uint64_t sim_rail_bytes(struct run *run, lnd_nid_t nid)
{
	struct lnd_sim_counters counters = { .sz = sizeof(counters) };

	if (lnd_sim_counters(run->world, nid, &counters))
		return 0;
	return counters.sent_bytes + counters.received_bytes;
}

static enum drill_way sim_choose_way(struct run *run, const struct drill_step *step)
{
	bool can_be_real = drill_step_can_be_real(step);

	if (step->via == DRILL_VIA_MODULE)
		run_fail(run, -EOPNOTSUPP,
			 "line %u asks for the kernel module, which takes --on verbs", step->line);
	if (step->via == DRILL_VIA_PROCESS || drill_step_is_aimed(step) || !can_be_real)
		return DRILL_VIA_PROCESS;
	return DRILL_VIA_REAL;
}

static void set_strike(struct strike *strike, bool start)
{
	struct lnd_sim *sim = strike->run->world;
	enum lnd_fault_kind kind = strike->step->fault.kind;
	double share = kind == LND_FAULT_BLACKHOLE ? 1 : strike->step->share;
	int err;

	strike->active = start;
	strike_report(strike, start ? LND_EV_FAULT_START : LND_EV_FAULT_END, lnd_sim_wall(sim));
	if (kind == LND_FAULT_LINK_DOWN)
		err = lnd_sim_set_link(sim, strike->nid, !start);
	else if (kind == LND_FAULT_REMOVE)
		err = lnd_sim_set_present(sim, strike->nid, !start);
	else
		err = lnd_sim_set_loss(sim, strike->nid, start ? share : 0);
	if (err)
		run_fail(strike->run, err, "out of memory");
}

static void sim_undo(struct strike *strike)
{
	set_strike(strike, false);
}

static void on_strike_over(void *ctx)
{
	struct strike *strike = ctx;

	if (strike->active)
		sim_undo(strike);
}

static void sim_strike(struct strike *strike)
{
	set_strike(strike, true);
	run_at(strike->run, run_now(strike->run) + strike->step->fault.duration_ns, on_strike_over,
	       strike);
}

static void sim_returned(struct member *member, const void *addr, size_t len)
{
	lnd_sim_returned(member->inner, addr, len);
}

const struct fabric drill_sim_fabric = {
	.is_virtual = true,
	.open = sim_open,
	.close = sim_close,
	.now = sim_now,
	.stopwatch = sim_now,
	.wall = sim_wall,
	.timer = sim_timer,
	.advance = sim_advance,
	.pause = sim_pause,
	.transport = sim_transport,
	.rail_bytes = sim_rail_bytes,
	.choose_way = sim_choose_way,
	.strike = sim_strike,
	.undo = sim_undo,
	.strike_size = sizeof(struct strike),
	.returned = sim_returned,
};
