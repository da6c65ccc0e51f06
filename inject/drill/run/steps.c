// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Taking a drill's steps: in the fault transport, or by a strike from outside it. */
#include "inject/drill/runner.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

struct armed {
	int id;
	uint32_t restarts; /* a restart takes the fault away, and its id may be given anew */
};

struct cue {
	struct run *run;
	const struct drill_step *step;
	struct armed *armed; /* for each member, if it is done in process */
	enum step_outcome outcome;
};

void steps_event(struct member *member, enum lnd_event_kind kind, const char *fault,
		 struct lnd_event *ev)
{
	lnd_event_init(ev, kind);
	LND_EVENT_SET(ev, time, member->run->fabric->wall(member->run));
	LND_EVENT_SET_TEXT(ev, host, member->party.name);
	LND_EVENT_SET(ev, source, LND_SOURCE_INJECTOR);
	LND_EVENT_SET_TEXT(ev, fault, fault);
	LND_EVENT_SET(ev, injected, true);
}

static enum drill_way way_of(const struct run *run, const struct drill_step *step)
{
	return run->result->ways[step - run->drill->steps];
}

void strike_report(struct strike *strike, enum lnd_event_kind kind, uint64_t time)
{
	const struct drill_step *step = strike->step;
	struct cue *cue = &strike->run->cues[step - strike->run->drill->steps];
	enum step_outcome outcome = STEP_HIT_NOTHING;
	struct lnd_event ev;

	if (kind == LND_EV_FAULT_START)
		strike->started = time;
	steps_event(strike->member, kind, step->name, &ev);
	LND_EVENT_SET(&ev, time, time);
	LND_EVENT_SET(&ev, nid, run_wire_nid(strike->run, strike->nid));
	LND_EVENT_SET_TEXT(&ev, cause, drill_way_names[way_of(strike->run, step)]);
	if (kind == LND_EV_FAULT_START && step->shape != LND_SHAPE_ONCE)
		LND_EVENT_SET(&ev, duration_ns, step->fault.duration_ns);
	if (step->fault.peer)
		LND_EVENT_SET(&ev, peer, step->fault.peer);
	if (strike->hits.known)
		LND_EVENT_SET(&ev, count, strike->hits.value);
	/* Only its end tells whether a fault in LNet has hit anything. */
	if (way_of(strike->run, step) != DRILL_VIA_LNET || strike->hits.value)
		outcome = STEP_HAPPENED;
	else if (kind == LND_EV_FAULT_END && !strike->hits.known)
		outcome = STEP_HITS_UNKNOWN;
	cue->outcome = MAX(cue->outcome, outcome);
	history_fault(strike->run, step, &ev);
	run_report(strike->run, &ev);
}

void strike_tell(struct strike *strike, enum lnd_event_kind kind, uint64_t time)
{
	if (strike->told == kind || strike->told == LND_EV_FAULT_END)
		return;
	strike->told = kind;
	strike_report(strike, kind, time);
}

bool steps_is_active(const struct run *run, const struct drill_step *step)
{
	for (const struct strike *strike = run->strikes; strike; strike = strike->next)
		if (strike->step == step && strike->active)
			return true;
	return false;
}

static void start_strike(struct member *member, const struct drill_step *step, lnd_nid_t nid)
{
	struct run *run = member->run;
	struct strike *strike = run_alloc(run, 1, run->fabric->strike_size);

	if (!strike)
		return;
	*strike = (struct strike){
		.next = run->strikes, .run = run, .step = step, .member = member, .nid = nid
	};
	strike->number = run->strikes ? run->strikes->number + 1 : 0;
	strike->asked = run->fabric->wall(run);
	run->strikes = strike;
	run->fabric->strike(strike);
}

/* A real fabric's drill clock can be held back, so the fault transport's own would end it early. */
static bool ends_on_drill_clock(const struct run *run, const struct drill_step *step)
{
	return !run->fabric->is_virtual && way_of(run, step) == DRILL_VIA_PROCESS &&
	       !step->fault.upon && step->fault.duration_ns &&
	       step->fault.kind != LND_FAULT_RESTART && step->shape != LND_SHAPE_ONCE;
}

/* The id of @cue's fault in @member's transport, or 0. */
static int fault_id(const struct cue *cue, const struct member *member)
{
	uint32_t index = member->index - cue->step->first;

	if (!cue->armed || cue->step->node != member->spec || index >= cue->step->count ||
	    cue->armed[index].restarts != member->restarts)
		return 0;
	return cue->armed[index].id;
}

static struct cue *cue_of_fault(const struct member *member, int id)
{
	const struct run *run = member->run;

	for (struct cue *cue = run->cues; cue < run->cues + run->drill->step_count; cue++)
		if (fault_id(cue, member) == id)
			return cue;
	return NULL;
}

void steps_note_hits(const struct member *member)
{
	const struct run *run = member->run;

	for (struct cue *cue = run->cues; cue < run->cues + run->drill->step_count; cue++)
		if (lnd_fault_hits(member->faulty, fault_id(cue, member)))
			cue->outcome = STEP_HAPPENED;
}

void steps_note_fault(const struct member *member, struct lnd_event *ev)
{
	struct cue *cue = cue_of_fault(member, (int)ev->code);

	/* The id means nothing outside this member's transport. */
	ev->present[LND_FIELD_code / 64] &= ~(1ULL << LND_FIELD_code % 64);
	if (!cue)
		return;
	history_fault(member->run, cue->step, ev);
	if (!lnd_fault_counts_hits(lnd_fault_named(cue->step->name)) ||
	    (LND_EVENT_HAS(ev, count) && ev->count))
		cue->outcome = STEP_HAPPENED;
	else if (cue->outcome == STEP_NEVER_STARTED)
		cue->outcome = STEP_HIT_NOTHING;
	if (ev->kind == LND_EV_FAULT_START && ends_on_drill_clock(member->run, cue->step))
		LND_EVENT_SET(ev, duration_ns, cue->step->fault.duration_ns);
}

enum step_outcome steps_outcome(const struct run *run, const struct drill_step *step)
{
	return run->cues[step - run->drill->steps].outcome;
}

static int add_fault(struct member *member, const struct drill_step *step)
{
	struct lnd_fault fault = step->fault;
	struct lnd_error why;
	int id;

	fault.nid = run_wire_nid(member->run, fault.nid);
	fault.peer = run_wire_nid(member->run, fault.peer);
	if (ends_on_drill_clock(member->run, step))
		fault.duration_ns = 0;
	id = lnd_fault_add(member->faulty, &fault, &why);
	if (id < 0)
		run_fail(member->run, id, "the step on line %u: %s", step->line, why.text);
	return id;
}

static struct member *victim(const struct cue *cue, uint32_t index)
{
	return &cue->run->members[cue->step->node->first_member + cue->step->first + index];
}

static void disarm(void *ctx)
{
	const struct cue *cue = ctx;

	for (uint32_t i = 0; i < cue->step->count && !cue->run->error; i++)
		if (victim(cue, i)->restarts == cue->armed[i].restarts)
			lnd_fault_clear(victim(cue, i)->faulty, cue->armed[i].id);
}

static void take_step(void *ctx)
{
	const struct cue *cue = ctx;
	const struct drill_step *step = cue->step;
	struct run *run = cue->run;

	if (run->ended || run->is_cut_short)
		return;
	run->struck = true;
	run->result->history.steps[step - run->drill->steps].is_skipped = false;
	rules_audit(run);
	for (uint32_t i = 0; i < step->count && !run->error; i++) {
		struct member *member = victim(cue, i);

		if (cue->armed)
			cue->armed[i] = (struct armed){ add_fault(member, step), member->restarts };
		else if (step->fault.nid)
			start_strike(member, step, step->fault.nid);
		else
			for (size_t rail = 0; rail < step->node->nid_count; rail++)
				start_strike(member, step, member_nid(member, rail));
	}
	if (step->until)
		script_at(run, step->until, disarm, ctx);
	else if (ends_on_drill_clock(run, step))
		run_at(run, drill_step_end(step) + script_lag(run), disarm, ctx);
}

int steps_open(struct run *run)
{
	size_t count = run->drill->step_count;

	run->cues = run_alloc(run, count, sizeof(*run->cues));
	run->result->ways = run_alloc(run, count, sizeof(*run->result->ways));
	for (size_t i = 0; i < count && !run->error; i++) {
		const struct drill_step *step = &run->drill->steps[i];

		run->cues[i] = (struct cue){ .run = run, .step = step };
		run->result->ways[i] = run->fabric->choose_way(run, step);
		if (way_of(run, step) == DRILL_VIA_PROCESS)
			run->cues[i].armed = run_alloc(run, step->count, sizeof(struct armed));
	}
	return run->error;
}

void steps_start(struct run *run)
{
	for (size_t i = 0; i < run->drill->step_count; i++)
		script_at(run, run->drill->steps[i].at, take_step, &run->cues[i]);
}

void steps_end(struct run *run)
{
	for (struct strike *strike = run->strikes; strike; strike = strike->next)
		if (strike->active)
			run->fabric->undo(strike);
	for (uint32_t i = 0; i < run->drill->member_count; i++)
		if (run->members[i].faulty)
			lnd_fault_clear(run->members[i].faulty, 0);
}

void steps_close(struct run *run)
{
	while (run->strikes) {
		struct strike *strike = run->strikes;

		run->strikes = strike->next;
		free(strike);
	}
	for (size_t i = 0; run->cues && i < run->drill->step_count; i++)
		free(run->cues[i].armed);
	free(run->cues);
}
