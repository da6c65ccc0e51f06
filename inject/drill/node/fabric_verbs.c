// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Drills on this machine's RDMA devices, with the kernel module's faults and real ones. */
#include "inject/drill/hosts.h"
#include "inject/drill/node/rail_counter.h"
#include "inject/drill/node/realtime.h"
#include "inject/host/course.h"
#include "loader/system/rdma.h"
#include "util/units.h"

#include <errno.h>
#include <stdlib.h>

#define ECHO_NS (500 * LND_MSEC) /* how long after a fault its events may still come */

struct verbs_world {
	struct realtime base;
	struct rdma_ports ports;       /* as they were at the start */
	struct rail_counter *counters; /* one for each port */
};

struct host_strike {
	struct strike base;
	struct course course;
};

static const struct rdma_port *port_of(struct run *run, lnd_nid_t nid)
{
	const struct verbs_world *world = run->world;

	return rdma_port_of_addr(&world->ports, lnd_nid_addr(nid));
}

static uint64_t verbs_rail_bytes(struct run *run, lnd_nid_t nid)
{
	const struct verbs_world *world = run->world;
	size_t rail, port;
	const struct member *member = run_member_with(run, nid, &rail);
	uint64_t bytes;

	if (member->host)
		return host_rail_bytes(member->host, nid);
	port = port_of(run, nid) - world->ports.ports;
	return rail_counter_read(&world->counters[port], &bytes) ? bytes : RAIL_NOT_KNOWN;
}

static int aim(const struct run *run, const struct drill_step *step, lnd_nid_t nid,
	       struct course *course, struct lnd_error *why)
{
	/* The drill's own expectations judge LNet's recovery. */
	*course = (struct course){ .verifying = VERIFY_NEVER,
				   .yes = run->opts->hit_others,
				   .force = run->opts->force };
	course->fault = (struct host_fault){
		.kind = step->fault.kind ?: LND_FAULT_BLACKHOLE,
		.duration_ns = step->shape == LND_SHAPE_ONCE ? 0 : step->fault.duration_ns,
		.period_ns = step->fault.delay_ns,
		.loss = step->share,
	};
	return host_fault_aim(&course->fault, lnd_nid_str(nid).text, why);
}

static void fail_step(struct run *run, const struct drill_step *step, int err,
		      const struct lnd_error *why)
{
	run_fail(run, -EIO, "line %u: %s%s", step->line, why->text,
		 err == COURSE_NEEDS_CONSENT ? ", or give the step 'via: process'" : "");
}

/* Returns 0 if the host can do @step to each of its targets, with consent or a failed run. */
static int prepare_host(struct run *run, const struct drill_step *step, struct lnd_error *why)
{
	size_t rails = step->fault.nid ? 1 : step->node->nid_count;
	struct course course;
	int err = 0;

	for (size_t i = 0; i < rails * step->count && !err; i++) {
		lnd_nid_t nid = step->fault.nid ?: step->node->nids[i % rails] + i / rails;

		if (aim(run, step, nid, &course, why) || host_fault_prepare(&course.fault, why))
			return -EOPNOTSUPP;
		err = course_check(&course, why);
	}
	if (err)
		fail_step(run, step, err, why);
	return 0;
}

static enum drill_way verbs_choose_way(struct run *run, const struct drill_step *step)
{
	unsigned int ways = host_fault_ways(step->fault.kind ?: LND_FAULT_BLACKHOLE);
	enum drill_way way = ways & HOST_BY_MODULE ? DRILL_VIA_MODULE : DRILL_VIA_REAL;
	bool may_be_own = step->via <= DRILL_VIA_PROCESS && step->fault.kind;
	struct lnd_error why = { "it exists only inside a process" };

	if (step->node->ops->has_agent)
		return host_choose_way(run, step);
	if (step->via == DRILL_VIA_MODULE && way != DRILL_VIA_MODULE)
		lnd_fail(&why, 0, "the module cannot fake it");
	else if (ways & (HOST_BY_MODULE | HOST_FOR_REAL) && step->via != DRILL_VIA_PROCESS &&
		 !drill_step_is_aimed(step) && !prepare_host(run, step, &why))
		return way;
	if (!may_be_own)
		run_fail(run, -EOPNOTSUPP, "line %u: cannot do %s to this host: %s", step->line,
			 step->name, why.text);
	return DRILL_VIA_PROCESS;
}

static void on_course_event(void *ctx, const struct lnd_event *ev)
{
	struct host_strike *strike = ctx;

	if (ev->kind == LND_EV_FAULT_START || strike->course.fault.duration_ns)
		strike_tell(&strike->base, ev->kind, ev->time);
}

/* Note what a call that returned @err did. Returns whether the fault is being applied or undone. */
static bool follow(struct host_strike *strike, int err, const struct lnd_error *why)
{
	const struct course *course = &strike->course;

	strike->base.active = !err && course->stage != COURSE_DONE;
	strike->base.over = clock_ns(CLOCK_REALTIME);
	if (err && err != -ECANCELED)
		fail_step(strike->base.run, strike->base.step, err, why);
	return strike->base.active &&
	       (course->stage < COURSE_HOLDING || clock_ns(CLOCK_MONOTONIC) > course->fault.end_ns);
}

static void verbs_strike(struct strike *base)
{
	struct host_strike *strike = (struct host_strike *)base;
	struct realtime *rt = base->run->world;
	struct lnd_error why;
	int err;

	if (base->member->host) {
		rt->is_waiting = true;
		return host_strike(base);
	}
	err = aim(base->run, base->step, base->nid, &strike->course, &why);
	strike->course.event = on_course_event;
	strike->course.ctx = strike;
	rt->is_waiting |= follow(strike, err ?: course_step(&strike->course, &why), &why);
}

static void verbs_undo(struct strike *base)
{
	struct host_strike *strike = (struct host_strike *)base;
	struct lnd_error why;

	if (base->member->host)
		return host_undo(base);
	if (base->told)
		strike_tell(base, LND_EV_FAULT_END, clock_ns(CLOCK_REALTIME));
	course_stop(&strike->course);
	follow(strike, course_finish(&strike->course, &why), &why);
}

/* The drill waits for a fault that is being applied, or being undone. */
static bool tend_strikes(struct run *run)
{
	bool waits = false;

	for (struct strike *base = run->strikes; base; base = base->next) {
		struct host_strike *strike = (struct host_strike *)base;
		struct lnd_error why;

		if (base->member->host)
			waits |= host_strike_is_changing(base);
		else if (base->active)
			waits |= follow(strike, course_step(&strike->course, &why), &why);
	}
	return waits;
}

static bool could_cause(const struct strike *strike, const struct lnd_event *ev)
{
	bool is_of_device = ev->kind <= LND_EV_ADDR_CHANGE || ev->kind == LND_EV_NI_DOWN ||
			    ev->kind == LND_EV_NI_UP;

	return is_of_device && LND_EVENT_HAS(ev, nid) && ev->nid == strike->nid &&
	       ev->time >= strike->asked && (strike->active || ev->time < strike->over + ECHO_NS);
}

/*
 * A node cannot tell a faked event from a real one, but we know what we did to its port. The
 * effects of a real fault, and of its undoing, can also come before its watchdog has told of it.
 */
static void verbs_event(struct run *run, const struct lnd_event *seen)
{
	bool is_good = seen->kind == LND_EV_PORT_ACTIVE || seen->kind == LND_EV_LINK_UP ||
		       seen->kind == LND_EV_DEVICE_ADDED;
	struct lnd_event ev = *seen;

	for (struct strike *strike = run->strikes; strike; strike = strike->next) {
		if (!could_cause(strike, seen))
			continue;
		LND_EVENT_SET(&ev, injected, true);
		if (drill_step_can_be_real(strike->step) && (strike->told || !is_good))
			strike_tell(strike, is_good ? LND_EV_FAULT_END : LND_EV_FAULT_START,
				    seen->time - 1);
	}
	realtime_event(run, &ev);
}

static void check_ports(struct run *run, const struct member *member)
{
	const struct drill_node *spec = member->spec;

	for (size_t rail = 0; rail < spec->nid_count && !run->error; rail++) {
		lnd_nid_t nid = member_nid(member, rail);
		lnd_nid_t beside = member_nid(member, spec->device_of[rail]);

		if (!port_of(run, nid))
			run_fail(
				run, -EOPNOTSUPP,
				"no RDMA port of this machine has the address of %s; copy the drill "
				"and give it this machine's spare addresses",
				lnd_nid_str(nid).text);
		else if (strcmp(port_of(run, nid)->device, port_of(run, beside)->device) != 0)
			run_fail(run, -EOPNOTSUPP, "it needs %s and %s on two ports of one device",
				 lnd_nid_str(beside).text, lnd_nid_str(nid).text);
	}
}

static int verbs_open(struct run *run)
{
	struct verbs_world *world;
	struct lnd_error why;

	if (realtime_open(run, sizeof(*world)))
		return run->error;
	world = run->world;
	world->base.tend = tend_strikes;
	if (hosts_open(run) || (run->host_count && !run->drill->in_process_count))
		return run->error;
	if (rdma_ports_read(&world->ports, &why))
		return run_fail(run, -EOPNOTSUPP, "%s", why.text);
	if (!world->ports.count)
		return run_fail(run, -EOPNOTSUPP,
				"this machine has no RDMA device; use --on sim or --on ofi, or see "
				"'lndtrace doctor'");
	world->counters = run_alloc(run, world->ports.count, sizeof(*world->counters));
	for (size_t i = 0; world->counters && i < world->ports.count; i++)
		rail_counter_find("/sys", &world->ports.ports[i], &world->counters[i]);
	for (uint32_t i = 0; i < run->drill->member_count; i++)
		if (run->members[i].spec->ops->is_in_process)
			check_ports(run, &run->members[i]);
	return run->error;
}

static void verbs_close(struct run *run)
{
	struct verbs_world *world = run->world;

	hosts_close(run);
	if (world) {
		free(world->counters);
		rdma_ports_free(&world->ports);
	}
	realtime_close(run);
}

static int verbs_transport(struct member *member, struct lnd_transport **out)
{
	return realtime_transport(member->run, "verbs", out);
}

const struct fabric drill_verbs_fabric = {
	REALTIME_OPS,
	.open = verbs_open,
	.close = verbs_close,
	.transport = verbs_transport,
	.rail_bytes = verbs_rail_bytes,
	.choose_way = verbs_choose_way,
	.strike = verbs_strike,
	.undo = verbs_undo,
	.strike_size = sizeof(struct host_strike),
	.then = realtime_then,
	.event = verbs_event,
};
