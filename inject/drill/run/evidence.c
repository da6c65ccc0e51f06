// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Whether a drill did what it describes: each step's fault happened, and each flow delivered. */
#include "inject/drill/load/load.h"

#include <inttypes.h>
#include <stdlib.h>

/* Of one step's fault in one member's transport. */
struct fault_life {
	uint32_t starts, ends;
};

struct step_evidence {
	bool started;
	bool hit; /* an operation, if its fault hits them one by one */
	bool is_taken, is_disarmed;
	struct fault_life *lives; /* for each of its members, if it is done in process */
};

struct evidence {
	struct step_evidence *steps;
};

int evidence_open(struct run *run)
{
	const struct drill *drill = run->drill;
	struct evidence *all = run_alloc(run, 1, sizeof(*all));

	if (!all)
		return run->error;
	run->evidence = all;
	all->steps = run_alloc(run, drill->step_count, sizeof(*all->steps));
	for (size_t i = 0; i < drill->step_count && !run->error; i++)
		if (run->result->ways[i] == DRILL_VIA_PROCESS)
			all->steps[i].lives =
				run_alloc(run, drill->steps[i].count, sizeof(struct fault_life));
	return run->error;
}

void evidence_close(struct run *run)
{
	struct evidence *all = run->evidence;

	if (!all)
		return;
	for (size_t i = 0; all->steps && i < run->drill->step_count; i++)
		free(all->steps[i].lives);
	free(all->steps);
	free(all);
}

static struct step_evidence *of_step(const struct run *run, const struct drill_step *step)
{
	return &run->evidence->steps[step - run->drill->steps];
}

void evidence_step_taken(struct run *run, const struct drill_step *step)
{
	of_step(run, step)->is_taken = true;
}

void evidence_step_disarmed(struct run *run, const struct drill_step *step)
{
	of_step(run, step)->is_disarmed = true;
}

void evidence_struck(struct run *run, const struct drill_step *step)
{
	of_step(run, step)->started = true;
}

/* The life of @step's fault in @member, if @ev can be about it. */
static struct fault_life *life_told_by(const struct member *member, const struct drill_step *step,
				       const struct lnd_event *ev)
{
	const struct run *run = member->run;
	const struct step_evidence *seen = of_step(run, step);
	uint32_t index = member->index - step->first;

	if (!seen->lives || !seen->is_taken || step->node != member->spec || index >= step->count ||
	    strcmp(step->name, ev->fault) != 0 ||
	    run_wire_nid(run, step->fault.nid) != (LND_EVENT_HAS(ev, nid) ? ev->nid : 0) ||
	    run_wire_nid(run, step->fault.peer) != (LND_EVENT_HAS(ev, peer) ? ev->peer : 0))
		return NULL;
	return &seen->lives[index];
}

static bool is_certain(const struct drill_step *step)
{
	return !step->fault.upon && (step->shape == LND_SHAPE_EACH || !step->fault.probability);
}

/*
 * An event does not name its step, and steps can look alike. A start goes to the one with the best
 * claim, and in doubt to one that needs no proof, so that no step passes on another's fault.
 */
static int claim_to_start(const struct run *run, const struct drill_step *step,
			  const struct fault_life *life, const struct lnd_event *ev)
{
	if (life->starts > (step->fault.upon ? step->fault.repeat : 0) ||
	    (LND_EVENT_HAS(ev, duration_ns) && ev->duration_ns != step->fault.duration_ns))
		return 0;
	if (is_certain(step))
		return 4;
	if (of_step(run, step)->is_disarmed)
		return 1;
	return life->starts || step->optional ? 3 : 2;
}

void evidence_fault_event(const struct member *member, const struct lnd_event *ev)
{
	const struct run *run = member->run;
	const struct drill *drill = run->drill;
	bool starts = ev->kind == LND_EV_FAULT_START;
	struct step_evidence *owner = NULL;
	struct fault_life *owned = NULL;
	int best = 0;

	for (const struct drill_step *s = drill->steps; s < drill->steps + drill->step_count; s++) {
		struct fault_life *life = life_told_by(member, s, ev);
		int claim;

		if (!life)
			continue;
		claim = starts ? claim_to_start(run, s, life, ev) : life->ends < life->starts;
		if (claim > best) {
			best = claim;
			owner = of_step(run, s);
			owned = life;
		}
	}
	if (!owner)
		return;
	++*(starts ? &owned->starts : &owned->ends);
	owner->started = true;
	owner->hit |= !starts && LND_EVENT_HAS(ev, count) && ev->count;
}

static struct drill_check *add_miss(struct run *run, const char *kind, uint32_t line,
				    const char *wanted)
{
	struct drill_check *check = &run->result->checks[run->result->check_count++];

	*check = (struct drill_check){
		.verdict = DRILL_MISSED, .kind = kind, .line = line, .wanted = wanted
	};
	return check;
}

static void judge_step(struct run *run, const struct drill_step *step)
{
	const struct step_evidence *seen = of_step(run, step);
	struct drill_check *check;

	if (step->optional || (step->shape == LND_SHAPE_EACH ? seen->hit : seen->started))
		return;
	check = add_miss(run, "no-fault", step->line, "every step's fault happens");
	if (seen->started)
		check_say(check, "%s started, but hit no operation", step->name);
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
		    e->since <= flow->first_began && flow->last_began < e->until)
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
		  flows[first].to->party.name, flows[first].flow.begun);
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
