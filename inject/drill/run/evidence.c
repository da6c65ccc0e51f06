// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Whether a drill did what it describes: each step's fault happened, and each flow delivered. */
#include "inject/drill/load/load.h"
#include "model/snapshot.h"

#include <inttypes.h>

static struct drill_check *add_miss(struct run *run, const char *kind, uint32_t line,
				    const char *wanted)
{
	struct drill_check *check = &run->result->checks[run->result->check_count++];

	*check = (struct drill_check){
		.verdict = DRILL_MISSED, .kind = kind, .line = line, .wanted = wanted
	};
	return check;
}

static bool is_judged_by_traffic_alone(const struct drill *drill)
{
	for (size_t i = 0; i < drill->expect_count; i++)
		if (drill->expects[i].kind != DRILL_EXPECT_COUNTS)
			return false;
	return drill->traffic_count > 0;
}

/* Nothing tells of it, so it does nothing until something is sent. A kernel has other work. */
static bool is_silent(const struct drill_step *step)
{
	return step->node->ops->is_in_process &&
	       (step->fault.kind == LND_FAULT_BLACKHOLE || step->fault.kind == LND_FAULT_NONE);
}

/* Whether every expectation would hold as well if no fault had any effect. */
static bool expects_no_effect(const struct drill *drill)
{
	for (const struct drill_expect *e = drill->expects;
	     e < drill->expects + drill->expect_count; e++)
		if (e->kind != DRILL_EXPECT_COUNTS && !drill_expect_is_absence(e) &&
		    !(e->kind == DRILL_EXPECT_NI && e->up && e->health.most >= FULL_HEALTH))
			return false;
	return true;
}

static bool is_gateway_of(const struct drill *drill, const struct drill_node *router,
			  const struct drill_node *node)
{
	uint32_t member;
	size_t rail;

	for (size_t i = 0; i < node->route_count; i++)
		if (drill_node_with(drill, node->routes[i].gateway, &member, &rail) == router)
			return true;
	return false;
}

static bool is_aimed_at(const struct run *run, const struct drill_step *step,
			const struct drill_node *target, const struct drill_node *other)
{
	uint32_t member;
	size_t rail;

	return step->node == target &&
	       (!step->fault.peer ||
		drill_node_with(run->drill, step->fault.peer, &member, &rail) == other);
}

/* A kernel's traffic may go by any router, and its files be on any server. */
static bool lies_on_path(const struct run *run, const struct drill_step *step,
			 const struct drill_flow *flow)
{
	const struct drill_node *from = flow->spec->from, *to = flow->to->spec;

	return is_aimed_at(run, step, from, to) || is_aimed_at(run, step, to, from) ||
	       is_gateway_of(run->drill, step->node, from) ||
	       is_gateway_of(run->drill, step->node, to) ||
	       (from->ops->has_agent && step->node->ops->has_agent);
}

/* Whether an operation that the fault could touch was under way at its time, or came after. */
static bool meets_traffic(const struct run *run, const struct drill_step *step)
{
	uint64_t longest = run->result->counts[TALLY_MAX_STALL];
	uint64_t end = is_silent(step) && !step->fault.upon ? drill_step_end(step) : LND_NEVER;

	for (size_t i = 0; i < run->workload->flow_count; i++) {
		const struct drill_flow *flow = &run->workload->flows[i];

		if (script_time(run, flow->last_began + longest) >= step->at &&
		    script_time(run, flow->first_began) < end && lies_on_path(run, step, flow))
			return true;
	}
	return false;
}

/* A fault that lasts takes hold of a port or a link whether or not its node is there. */
static bool misses_its_node(const struct drill_step *step)
{
	const struct drill_node *node = step->node;

	return step->shape == LND_SHAPE_STATE && !step->fault.upon &&
	       (drill_step_end(step) <= node->start ||
		(node->stop && step->at > node->stop + node->close));
}

/* Why a fault that happened shows nothing, or NULL. */
static const char *why_in_vain(const struct run *run, const struct drill_step *step)
{
	if (misses_its_node(step))
		return "came while its node was not running";
	if (is_judged_by_traffic_alone(run->drill) && !meets_traffic(run, step))
		return "met no traffic, and only traffic is judged";
	if (is_silent(step) && expects_no_effect(run->drill) && !meets_traffic(run, step))
		return "met no traffic, and nothing that is expected would show it";
	return NULL;
}

static const char *victim_of(const struct drill_step *step)
{
	switch (step->fault.kind) {
	case LND_FAULT_HOLD_CONNECT:
		return "nothing, as its node did not dial";
	case LND_FAULT_SMALL_DEVICE:
		return "nothing, as no connection was made";
	case LND_FAULT_SLOW_START:
		return "nothing, as nobody dialled its node";
	case LND_FAULT_WITHHOLD_CREDITS:
		return "no message that returns credits";
	case LND_FAULT_HOLD_COMPLETIONS:
		return "no connection that sends";
	default:
		return step->shape == LND_SHAPE_EACH ? "no operation" : "no connection or open NI";
	}
}

static void judge_step(struct run *run, const struct drill_step *step)
{
	enum step_outcome outcome = steps_outcome(run, step);
	const char *in_vain = outcome == STEP_HAPPENED ? why_in_vain(run, step) : NULL;
	struct drill_check *check;

	if (step->optional || (outcome == STEP_HAPPENED ? !in_vain : run->is_cut_short))
		return;
	check = add_miss(run, "no-fault", step->line, "every step's fault happens");
	check->step = step;
	if (in_vain)
		check_say(check, "%s %s", step->name, in_vain);
	else if (outcome == STEP_HIT_NOTHING)
		check_say(check, "%s started, but hit %s", step->name, victim_of(step));
	else if (outcome == STEP_HITS_UNKNOWN)
		check_say(check, "what %s hit is not known, since something else undid it",
			  step->name);
	else if (step->fault.upon)
		check_say(check, "%s never started: its occasion, %s, did not come", step->name,
			  step->fault.upon);
	else
		check_say(check, "%s never started", step->name);
	check_say(check, "; if that may be, give the step 'optional: true'");
}

static bool asks_for_no_delivery(const struct run *run, const struct drill_expect *expect)
{
	uint64_t failures = expect->bounds[TALLY_FAILED].least;

	return drill_expect_allows_none(expect, TALLY_DELIVERED) ||
	       (failures && failures >= judge_tally(run, expect, TALLY_SENT));
}

/* Only an expectation that covers all of the flow's operations can ask for that. */
static bool may_deliver_nothing(const struct run *run, const struct drill_flow *flow)
{
	const struct drill *drill = run->drill;

	for (const struct drill_expect *e = drill->expects;
	     e < drill->expects + drill->expect_count; e++)
		if (asks_for_no_delivery(run, e) && (!e->traffic || e->traffic == flow->spec) &&
		    e->since <= script_time(run, flow->first_began) &&
		    script_time(run, flow->last_began) < e->until)
			return true;
	return false;
}

static void judge_traffic(struct run *run, const struct drill_traffic *traffic,
			  const struct drill_flow *flows)
{
	uint32_t count = drill_flow_count(traffic), empty = 0, first = 0;
	struct drill_check *check;

	for (uint32_t i = 0; i < count; i++)
		if (!flows[i].flow.delivered && !may_deliver_nothing(run, &flows[i]) && !empty++)
			first = i;
	if (!empty)
		return;
	check = add_miss(run, "no-delivery", traffic->line, "every flow delivers something");
	check_say(check, "%s to %s delivered 0 of %" PRIu64, flows[first].from->party.name,
		  traffic->to ? flows[first].to->party.name : traffic->dir,
		  flows[first].flow.begun);
	if (empty > 1)
		check_say(check, ", and %u of these %u flows delivered nothing", empty, count);
	check_say(check, "; if that is meant, expect 'delivered: 0' of this traffic");
}

void evidence_judge(struct run *run)
{
	const struct drill *drill = run->drill;
	const struct drill_flow *flows = run->workload->flows;

	if (!drill->traffic_count && !drill->expect_count)
		check_say(add_miss(run, "no-check", 0, "the drill checks something"),
			  "it has neither 'traffic' nor 'expect'");
	for (size_t i = 0; i < drill->step_count; i++)
		judge_step(run, &drill->steps[i]);
	for (size_t i = 0; i < drill->traffic_count; i++) {
		judge_traffic(run, &drill->traffic[i], flows);
		flows += drill_flow_count(&drill->traffic[i]);
	}
}
