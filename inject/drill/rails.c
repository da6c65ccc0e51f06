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

struct sample {
	uint64_t at;
	uint64_t bytes, payload;
	bool is_edge; /* a fault starts or ends, and no other is in effect */
};

struct rail_watch {
	struct rail_watch *next;
	struct member *member;
	lnd_nid_t nid;
	bool is_target; /* of a step: then other rails' faults are not its own */
	uint32_t faults;
	struct sample *samples;
	size_t count, room;
};

static void sample(struct rail_watch *rail, bool is_edge)
{
	struct run *run = rail->member->run;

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
	rail->samples[rail->count++] = (struct sample){
		.at = run_now(run),
		.bytes = run->fabric->rail_bytes(run, rail->nid),
		.payload = workload_payload(rail->member),
		.is_edge = is_edge,
	};
}

static void sample_regularly(void *ctx)
{
	struct run *run = ctx;

	if (run->ended)
		return;
	for (struct rail_watch *rail = run->rails; rail; rail = rail->next)
		sample(rail, false);
	run_at(run, run_now(run) + run->drill->duration / SAMPLES + 1, sample_regularly, run);
}

void rails_end(struct run *run)
{
	for (struct rail_watch *rail = run->rails; rail; rail = rail->next)
		sample(rail, true);
}

void rails_event(struct run *run, const struct lnd_event *ev)
{
	bool is_instant;

	if ((ev->kind != LND_EV_FAULT_START && ev->kind != LND_EV_FAULT_END) || run->ended)
		return;
	is_instant = drill_fault_is_instant(ev->fault);
	if (is_instant && ev->kind == LND_EV_FAULT_END)
		return;
	for (struct rail_watch *rail = run->rails; rail; rail = rail->next) {
		if (rail->is_target && (!LND_EVENT_HAS(ev, nid) || ev->nid != rail->nid))
			continue;
		if (ev->kind == LND_EV_FAULT_START && !rail->faults++)
			sample(rail, true);
		if ((ev->kind == LND_EV_FAULT_END || is_instant) && rail->faults && !--rail->faults)
			sample(rail, true);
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
	enum drill_load load; /* DRILL_ANY_LOAD if it has no length */
	uint64_t bytes_per_sec;
};

/* The bytes a second that the rail would carry on average if its node split them evenly. */
static double usual_rate(const struct rail_watch *rail)
{
	const struct sample *first = rail->samples;
	const struct sample *last = &rail->samples[rail->count - 1];
	/* A kernel node's payload is not ours to count, so its rail is held against itself. */
	bool is_ours = rail->member->spec->kind == DRILL_NODE_LOCAL;
	double bytes = is_ours ? (double)last->payload / (double)rail->member->spec->nid_count :
				 (double)(last->bytes - first->bytes);

	return bytes * 1e9 / (double)(last->at - first->at + 1);
}

static struct period measure(const struct rail_watch *rail, const struct sample *first,
			     const struct sample *last)
{
	uint64_t middle = first->at + (last->at - first->at) / 2;
	double seconds;
	double bytes;
	double split;

	if (last->at == first->at)
		return (struct period){ DRILL_ANY_LOAD, 0 };
	while (first + 1 < last && first[1].at <= middle)
		first++;
	seconds = (double)(last->at - first->at) / 1e9;
	bytes = (double)(last->bytes - first->bytes);
	split = rail->member->spec->kind == DRILL_NODE_LOCAL ?
			(double)(last->payload - first->payload) /
				(double)rail->member->spec->nid_count :
			usual_rate(rail) * seconds;
	if (split > 0 && bytes >= BUSY_SHARE * split)
		return (struct period){ DRILL_BUSY, (uint64_t)(bytes / seconds) };
	return (struct period){ bytes <= IDLE_SHARE * usual_rate(rail) * seconds ? DRILL_IDLE :
										   DRILL_LIGHT,
				(uint64_t)(bytes / seconds) };
}

static const struct sample *next_edge(const struct rail_watch *rail, const struct sample *from)
{
	const struct sample *last = &rail->samples[rail->count - 1];

	while (from < last && !(++from)->is_edge)
		continue;
	return from;
}

void rails_judge(struct run *run, const struct drill_expect *expect, struct drill_check *check)
{
	const struct rail_watch *rail = find_rail(run, expect->nid);
	const struct sample *last = &rail->samples[rail->count - 1];
	const struct sample *edges[DRILL_PHASES + 1] = { rail->samples };
	int faults = 0;

	for (; (edges[1] = next_edge(rail, edges[0])) < last; edges[0] = edges[2]) {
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
				check_say(check, "%sno time", phase ? ", " : "");
			if (expect->loads[phase] && expect->loads[phase] != period.load)
				check->verdict = DRILL_MISSED;
		}
	}
	if (!faults) {
		check->verdict = DRILL_MISSED;
		check_say(check, "no fault started on this rail");
	}
}
