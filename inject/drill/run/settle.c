// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Waiting, after a fault with "settle", until recovery is full and has lasted. */
#include "inject/drill/hosts.h"
#include "inject/drill/load/load.h"
#include "model/snapshot.h"
#include "model/story.h"
#include "util/units.h"

#include <stdio.h>

static bool has_recovered(struct member *member, struct lnd_error *what)
{
	struct ni_look looks[LND_MAX_NIS];

	if (member->host)
		return host_has_recovered(member, member->run->settling.since, what);
	if (!member->party.node)
		return !member->restarting || !lnd_fail(what, -1, "%s is down", member->party.name);
	member->spec->ops->look(member, 0, member->spec->nid_count, looks);
	for (size_t rail = 0; rail < member->spec->nid_count; rail++)
		if (!ni_look_is_well(&looks[rail], member, rail, what))
			return false;
	return true;
}

bool ni_look_is_well(const struct ni_look *look, const struct member *member, size_t rail,
		     struct lnd_error *what)
{
	struct nid_text nid = nid_str(member_nid(member, rail));

	if (look->is_stuck)
		return !lnd_fail(
			what, -1,
			"%s on %s is down, though its link is back (LU-20093); to bring it "
			"up: lnetctl net set --nid %s --health 1000",
			nid.text, member->party.name, nid.text);
	if (!look->is_up)
		return !lnd_fail(what, -1, "%s on %s is down", nid.text, member->party.name);
	if (!look->has_health)
		return !lnd_fail(what, -1, "the health of %s on %s is not known", nid.text,
				 member->party.name);
	return look->health == FULL_HEALTH || !lnd_fail(what, -1, "%s on %s has health %u",
							nid.text, member->party.name, look->health);
}

static bool should_flow(struct run *run, const struct drill_flow *flow)
{
	uint64_t now = script_time(run, run_now(run));

	return flow->spec->start < now && now < flow->spec->stop && !flow->from->has_left &&
	       (!flow->spec->count || flow->flow.finished < flow->spec->count);
}

/*
 * A lost request fails, or is sent again, only when it times out, while other I/O goes on. That
 * must not fall in the next fault's time.
 */
static bool has_older_io(struct run *run, struct drill_flow *flow)
{
	if (!flow->is_hosted)
		return flow_has_unfinished(&flow->flow, run->settling.well_at);
	return should_flow(run, flow) && hosted_has_older_io(flow, run->settling.well_since);
}

static void note_nodes(struct run *run, bool are_well)
{
	if (!are_well) {
		run->settling.well_since = 0;
	} else if (!run->settling.well_since) {
		run->settling.well_since = run->fabric->wall(run);
		run->settling.well_at = run_now(run);
	}
}

/* Says the first few things that have not. */
static bool all_has_recovered(struct run *run, struct drill_check *trouble)
{
	struct workload *workload = run->workload;
	struct lnd_error what;

	for (uint32_t i = 0; i < run->drill->member_count; i++)
		if (!has_recovered(&run->members[i], &what))
			check_say(trouble, "%s%s", *trouble->seen ? "; " : "", what.text);
	note_nodes(run, !*trouble->seen);
	for (struct drill_flow *f = workload->flows; f < workload->flows + workload->flow_count;
	     f++) {
		bool waits = run->settling.well_since && has_older_io(run, f);

		if (should_flow(run, f) && !f->is_flowing)
			check_say(trouble, "%sthe traffic of line %u from %s does not flow",
				  *trouble->seen ? "; " : "", f->spec->line, f->from->party.name);
		else if (waits)
			check_say(trouble, "%sI/O of %s from the time of the fault still waits",
				  *trouble->seen ? "; " : "", f->from->party.name);
	}
	return !*trouble->seen;
}

static void wait_anew(struct run *run)
{
	run->settling.since = run->fabric->wall(run);
	run->settling.well_since = run->settling.recovered = 0;
	for (size_t i = 0; i < run->workload->flow_count; i++)
		run->workload->flows[i].is_flowing = false;
}

static void begin_waiting(struct run *run, const struct drill_step *step)
{
	wait_anew(run);
	run->settling.deadline = run->fabric->stopwatch(run) + step->settle;
	run->settling.relapses = 0;
	hosts_watch_peers(run, true);
}

static void relapse(struct run *run, const char *what)
{
	run->settling.relapses++;
	lnd_fail(&run->settling.relapse, 0, "%s", what);
	wait_anew(run);
}

/* Health is back within a second of an error, so a look at the nodes can miss one. */
void settle_event(struct run *run, const struct lnd_event *ev)
{
	struct lnd_error what;
	uint32_t member;
	size_t rail;

	if (!run->settling.deadline || !script_awaits(run)->steady || !run->settling.well_since ||
	    ev->time < run->settling.well_since || !event_is_reaction(ev))
		return;
	/* Errors with others are not the drill's, nor is the health that they cost an NI. */
	if (LND_EVENT_HAS(ev, peer) ? !drill_node_with(run->drill, ev->peer, &member, &rail) :
				      ev->kind == LND_EV_HEALTH)
		return;
	lnd_fail(&what, 0, "%s on %s", lnd_kind_name(ev->kind), ev->host);
	relapse(run, what.text);
}

static void give_up(struct run *run, const struct drill_step *step, struct drill_check *trouble)
{
	struct step_history *history = &run->result->history.steps[step - run->drill->steps];

	if (run->settling.relapses)
		check_say(trouble, "%strouble came back %u time%s, last as: %s",
			  *trouble->seen ? "; " : "", run->settling.relapses,
			  run->settling.relapses == 1 ? "" : "s", run->settling.relapse.text);
	snprintf(history->unsettled, sizeof(history->unsettled), "%.*s",
		 (int)sizeof(history->unsettled) - 1, trouble->seen);
	rule_break(run, RULE_SETTLE, "%s after %s, %s", duration_str(step->settle).text, step->name,
		   trouble->seen);
	run->broken[RULE_SETTLE].line = step->line;
	run->broken[RULE_SETTLE].step = step;
	run_cut_short(run);
}

static void go_on(struct run *run, const struct drill_step *step)
{
	run->result->history.steps[step - run->drill->steps].settled = run->settling.recovered;
	run->settling.deadline = 0;
	hosts_watch_peers(run, false);
	script_resume(run);
	settle_start(run);
}

/* Returns whether the wait is over, either way. */
static bool judge_recovery(struct run *run, const struct drill_step *step)
{
	struct drill_check trouble = { 0 };
	uint64_t now = run->fabric->stopwatch(run);

	if (!all_has_recovered(run, &trouble)) {
		if (run->settling.recovered) {
			relapse(run, trouble.seen);
			*trouble.seen = '\0';
		}
	} else if (!run->settling.recovered) {
		run->settling.recovered = run->fabric->wall(run);
		run->settling.steady_until = now + step->steady;
		rails_note_recovery(run);
	}
	if (run->settling.recovered ? now < run->settling.steady_until :
				      now < run->settling.deadline)
		return false;
	if (run->settling.recovered)
		go_on(run, step);
	else
		give_up(run, step, &trouble);
	return true;
}

static void look(void *ctx)
{
	struct run *run = ctx;
	const struct drill_step *step = script_awaits(run);

	if (run->ended || run->is_cut_short)
		return;
	if (!run->settling.deadline && !steps_is_active(run, step))
		begin_waiting(run, step);
	if (!run->settling.deadline || !judge_recovery(run, step))
		run_at(run, run_now(run) + SETTLE_LOOK_NS, look, run);
}

void settle_start(struct run *run)
{
	const struct drill_step *step = script_awaits(run);

	if (step)
		run_at(run, drill_step_end(step) + script_lag(run), look, run);
}
