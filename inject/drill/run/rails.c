// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * Whether a rail was busy or idle around each fault, by counters below the core. Only the second
 * half of each period is judged, which leaves the nodes time to react.
 */
#include "inject/drill/runner.h"
#include "util/units.h"

#include <errno.h>
#include <stdlib.h>

#define SAMPLES	   64	/* over the drill's duration, besides one at each fault's start and end */
#define BUSY_SHARE 0.2	/* of an even split of its node's payload in that time, at least */
#define IDLE_SHARE 0.05 /* of that split's average over the run, at most */
#define CHATTER	   1024 /* bytes a second that a port may see with no work, from ARP and the like */

struct sample {
	uint64_t at;
	uint64_t bytes; /* since the first sample, over the times in which they were counted */
	uint32_t gaps;	/* times so far in which they were not */
	uint64_t payload;
	uint64_t begun, finished; /* operations of the rail's node */
	bool is_edge;		  /* a fault starts or ends, and no other is in effect */
	bool is_recovery;	  /* from any fault */
	uint64_t fault_time;	  /* of the event that made it an edge */
};

struct rail_watch {
	struct rail_watch *next;
	struct member *member;
	lnd_nid_t nid;
	bool is_target; /* of a step: then other rails' faults are not its own */
	uint32_t faults;
	const struct drill_step *last_instant; /* whose strikes make one edge between them */
	uint64_t reading;		       /* the counter's, at the last sample */
	struct sample *samples;
	size_t count, room;
};

/* A counter can vanish with its device, and start again from zero. */
static void read_counter(struct rail_watch *rail, struct sample *now)
{
	struct run *run = rail->member->run;
	uint64_t before = rail->reading;

	rail->reading = run->fabric->rail_bytes(run, rail->nid);
	if (now == rail->samples)
		return;
	now->bytes = now[-1].bytes;
	now->gaps = now[-1].gaps;
	if (rail->reading == RAIL_NOT_KNOWN || rail->reading < before)
		now->gaps++;
	else
		now->bytes += rail->reading - before;
}

/* @why has its last three fields. */
static void sample(struct rail_watch *rail, struct sample why)
{
	struct member *member = rail->member;
	struct run *run = member->run;
	struct sample *now;

	if (rail->count == rail->room) {
		struct sample *more =
			reallocarray(rail->samples, 2 * rail->room + SAMPLES, sizeof(*more));

		if (!more) {
			run_fail(run, -ENOMEM, "out of memory");
			return;
		}
		rail->samples = more;
		rail->room = 2 * rail->room + SAMPLES;
	}
	now = &rail->samples[rail->count++];
	*now = why;
	now->at = run_now(run);
	now->payload = member->host ? workload_hosted_payload(member) : member->party.payload;
	workload_operations(member, &now->begun, &now->finished);
	read_counter(rail, now);
}

static void sample_regularly(void *ctx)
{
	struct run *run = ctx;

	if (run->ended)
		return;
	for (struct rail_watch *rail = run->rails; rail; rail = rail->next)
		sample(rail, (struct sample){ 0 });
	run_at(run, run_now(run) + run->drill->duration / SAMPLES + 1, sample_regularly, run);
}

void rails_note_recovery(struct run *run)
{
	for (struct rail_watch *rail = run->rails; rail; rail = rail->next)
		sample(rail, (struct sample){ .is_recovery = true });
}

void rails_end(struct run *run)
{
	for (struct rail_watch *rail = run->rails; rail; rail = rail->next)
		sample(rail, (struct sample){ .is_edge = true });
}

/* The step whose strike @start tells of, or NULL. */
static const struct drill_step *step_striking(const struct run *run, const struct lnd_event *start)
{
	for (const struct strike *strike = run->strikes; strike; strike = strike->next)
		if (strike->started == start->time && !strcmp(strike->step->name, start->fault))
			return strike->step;
	return NULL;
}

void rails_event(struct run *run, const struct lnd_event *ev)
{
	const struct sample edge = { .is_edge = true, .fault_time = ev->time };
	const struct drill_step *instant;
	bool is_instant;

	if ((ev->kind != LND_EV_FAULT_START && ev->kind != LND_EV_FAULT_END) || run->ended)
		return;
	is_instant = drill_fault_is_instant(ev->fault);
	if (is_instant && ev->kind == LND_EV_FAULT_END)
		return;
	instant = is_instant ? step_striking(run, ev) : NULL;
	for (struct rail_watch *rail = run->rails; rail; rail = rail->next) {
		if (rail->is_target && (!LND_EVENT_HAS(ev, nid) || ev->nid != rail->nid))
			continue;
		if (instant && instant == rail->last_instant)
			continue;
		rail->last_instant = instant ?: rail->last_instant;
		if (ev->kind == LND_EV_FAULT_START && !rail->faults++)
			sample(rail, edge);
		if ((ev->kind == LND_EV_FAULT_END || is_instant) && rail->faults && !--rail->faults)
			sample(rail, edge);
	}
}

static struct rail_watch *find_rail(const struct run *run, lnd_nid_t nid)
{
	struct rail_watch *rail = run->rails;

	while (rail && rail->nid != nid)
		rail = rail->next;
	return rail;
}

int rails_open(struct run *run)
{
	const struct drill *drill = run->drill;

	for (const struct drill_expect *e = drill->expects;
	     e < drill->expects + drill->expect_count; e++) {
		struct rail_watch *rail;
		size_t index;

		if (e->kind != DRILL_EXPECT_RAIL || find_rail(run, e->nid))
			continue;
		rail = run_alloc(run, 1, sizeof(*rail));
		if (!rail)
			break;
		rail->next = run->rails;
		rail->member = run_member_with(run, e->nid, &index);
		rail->nid = e->nid;
		for (size_t i = 0; i < drill->step_count; i++)
			rail->is_target |= drill->steps[i].fault.nid == e->nid;
		run->rails = rail;
	}
	if (run->rails)
		run_at(run, 0, sample_regularly, run);
	return run->error;
}

int rails_check_counters(struct run *run)
{
	for (const struct rail_watch *rail = run->rails; rail; rail = rail->next)
		if (run->fabric->rail_bytes(run, rail->nid) == RAIL_NOT_KNOWN)
			run_fail(run, -EOPNOTSUPP,
				 "whether %s is busy is not known: no counter here sees all of its "
				 "RDMA; judge it by events or counts instead of 'rail'",
				 lnd_nid_str(rail->nid).text);
	return run->error;
}

void rails_close(struct run *run)
{
	while (run->rails) {
		struct rail_watch *rail = run->rails;

		run->rails = rail->next;
		free(rail->samples);
		free(rail);
	}
}

struct period {
	enum drill_load load; /* DRILL_ANY_LOAD if it is not known */
	uint64_t bytes_per_sec;
	const char *lacks; /* why it is not */
};

/* The bytes a second that the rail would carry on average if its node split them evenly. */
static double usual_rate(const struct rail_watch *rail)
{
	const struct sample *first = rail->samples;
	const struct sample *last = &rail->samples[rail->count - 1];
	/* A kernel node has other payload than ours, so its rail is held against itself. */
	bool is_ours = rail->member->spec->ops->is_in_process;
	double bytes = is_ours ? (double)last->payload / (double)rail->member->spec->nid_count :
				 (double)(last->bytes - first->bytes);

	return bytes * 1e9 / (double)(last->at - first->at + 1);
}

/* A rail is idle only if there was something that it could have carried. */
static bool has_traffic(const struct rail_watch *rail, const struct sample *first,
			const struct sample *last)
{
	if (rail->member->spec->ops->is_in_process)
		return last->begun > first->finished;
	return usual_rate(rail) > CHATTER;
}

static struct period measure(const struct rail_watch *rail, const struct sample *first,
			     const struct sample *last)
{
	uint64_t middle = first->at + (last->at - first->at) / 2;
	struct period period = { .load = DRILL_LIGHT };
	double seconds;
	double bytes;
	double share, split;

	if (last->at == first->at)
		return (struct period){ .lacks = "no time" };
	while (first + 1 < last && first[1].at <= middle)
		first++;
	if (last->gaps != first->gaps)
		return (struct period){ .lacks = "not known (no counter)" };
	if (!has_traffic(rail, first, last))
		return (struct period){ .lacks = "no traffic to carry" };
	seconds = (double)(last->at - first->at) / 1e9;
	bytes = (double)(last->bytes - first->bytes);
	share = (double)(last->payload - first->payload) / (double)rail->member->spec->nid_count;
	split = rail->member->spec->ops->is_in_process ? share : usual_rate(rail) * seconds;
	period.bytes_per_sec = (uint64_t)(bytes / seconds);
	if (split > 0 && bytes >= BUSY_SHARE * split && bytes >= IDLE_SHARE * share)
		period.load = DRILL_BUSY;
	else if (bytes <= IDLE_SHARE * usual_rate(rail) * seconds)
		period.load = DRILL_IDLE;
	return period;
}

static const struct sample *next_edge(const struct rail_watch *rail, const struct sample *from)
{
	const struct sample *last = &rail->samples[rail->count - 1];

	while (from < last && !(++from)->is_edge)
		continue;
	return from;
}

/* Where the time before the fault at @edge begins: at @from, or at a later recovery. */
static const struct sample *last_recovery(const struct sample *from, const struct sample *edge)
{
	while (edge > from && !edge->is_recovery)
		edge--;
	return edge;
}

static void blame_fault(struct run *run, const struct sample *start, int phase)
{
	struct step_history *steps = run->result->history.steps;

	for (size_t i = 0; i < run->drill->step_count; i++)
		if (steps[i].start == start->fault_time)
			steps[i].rail_misses |= 1U << phase;
}

void rails_judge(struct run *run, const struct drill_expect *expect, struct drill_check *check)
{
	const struct rail_watch *rail = find_rail(run, expect->nid);
	const struct sample *last = &rail->samples[rail->count - 1];
	const struct sample *edges[DRILL_PHASES + 1] = { rail->samples };
	int faults = 0;

	for (; (edges[1] = next_edge(rail, edges[0])) < last; edges[0] = edges[2]) {
		edges[0] = last_recovery(edges[0], edges[1]);
		edges[2] = next_edge(rail, edges[1]);
		edges[3] = next_edge(rail, edges[2]);
		check_say(check, "%s", faults++ ? "; " : "");
		for (int phase = 0; phase < DRILL_PHASES; phase++) {
			struct period period = measure(rail, edges[phase], edges[phase + 1]);

			if (period.load)
				check_say(check, "%s%s (%s/s)", phase ? ", " : "",
					  drill_load_names[period.load],
					  size_str(period.bytes_per_sec).text);
			else
				check_say(check, "%s%s", phase ? ", " : "", period.lacks);
			if (!expect->loads[phase] || expect->loads[phase] == period.load)
				continue;
			check->verdict = DRILL_MISSED;
			blame_fault(run, edges[1], phase);
		}
	}
	if (!faults) {
		check->verdict = DRILL_MISSED;
		check_say(check, "no fault started on this rail");
	}
}
