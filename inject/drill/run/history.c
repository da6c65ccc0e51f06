// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Keeping a run's history: its steps, its hosts, and its load and rails over time. */
#include "inject/drill/load/load.h"

#include <stdlib.h>
#include <sys/param.h>

#define USUAL_SLOTS   200
#define REAL_PERIOD   (20 * LND_MSEC)
#define COARSE_PERIOD (500 * LND_MSEC) /* five of an agent's readings */

/* The counters at the last sample. */
struct chronicler {
	uint64_t sampled;
	uint64_t loads[HISTORY_MAX_SERIES], rails[HISTORY_MAX_SERIES];
};

static void add_rails(struct run *run, const struct member *member)
{
	struct drill_history *history = &run->result->history;

	for (size_t rail = 0;
	     rail < member->spec->nid_count && history->rail_count < HISTORY_MAX_SERIES; rail++)
		history->rails[history->rail_count++] = (struct rail_history){
			member->spec, member->index, member_nid(member, rail),
			run_alloc(run, HISTORY_MAX_SLOTS, sizeof(struct reading))
		};
}

static void open_series(struct run *run)
{
	struct drill_history *history = &run->result->history;
	const struct drill *drill = run->drill;

	run->chronicler = run_alloc(run, 1, sizeof(*run->chronicler));
	history->loads = run_alloc(run, HISTORY_MAX_SERIES, sizeof(*history->loads));
	history->rails = run_alloc(run, HISTORY_MAX_SERIES, sizeof(*history->rails));
	history->period = MIN(drill->duration / USUAL_SLOTS + 1, COARSE_PERIOD);
	if (!run->fabric->is_virtual)
		history->period =
			drill->hosted_count ? COARSE_PERIOD : MAX(history->period, REAL_PERIOD);
	for (size_t i = 0; !run->error && i < MIN(drill->traffic_count, HISTORY_MAX_SERIES); i++)
		history->loads[history->load_count++] =
			(struct load_history){ &drill->traffic[i],
					       run_alloc(run, HISTORY_MAX_SLOTS,
							 sizeof(struct load_slot)) };
	for (uint32_t i = 0; !run->error && i < drill->member_count; i++)
		if (run->members[i].spec->ops->is_in_reach)
			add_rails(run, &run->members[i]);
}

int history_open(struct run *run)
{
	struct drill_history *history = &run->result->history;

	history->steps = run_alloc(run, run->drill->step_count, sizeof(*history->steps));
	history->hosts = run_alloc(run, run->drill->hosted_count, sizeof(*history->hosts));
	for (size_t i = 0; history->steps && i < run->drill->step_count; i++)
		history->steps[i] = (struct step_history){ LND_NEVER, LND_NEVER, LND_NEVER,
							   .is_skipped = true };
	if (run->opts->keeps_series)
		open_series(run);
	return run->error;
}

static void add_slot(struct load_slot *sum, struct load_slot more)
{
	sum->bytes += more.bytes;
	sum->delivered += more.delivered;
	sum->failed += more.failed;
	sum->corrupt += more.corrupt;
	sum->longest = MAX(sum->longest, more.longest);
}

static void halve(struct drill_history *history)
{
	for (size_t i = 0; i < HISTORY_MAX_SLOTS; i++) {
		for (size_t n = 0; n < history->load_count; n++) {
			struct load_slot *slots = history->loads[n].slots, slot = slots[i];

			slots[i] = (struct load_slot){ 0 };
			add_slot(&slots[i / 2], slot);
		}
		for (size_t n = 0; n < history->rail_count; n++) {
			struct reading *bytes = history->rails[n].bytes, slot = bytes[i];

			bytes[i] = (struct reading){ 0 };
			bytes[i / 2].value += slot.value;
			bytes[i / 2].known = slot.known && (i % 2 == 0 || bytes[i / 2].known);
		}
	}
	history->period *= 2;
}

static size_t slot_at(struct drill_history *history, uint64_t time)
{
	uint64_t age = MAX(time, history->start) - history->start;

	while (age / history->period >= HISTORY_MAX_SLOTS)
		halve(history);
	return age / history->period;
}

/* The part of @amount, which came evenly from @from to @to, that falls in slot @index. */
static uint64_t share_of(const struct drill_history *history, size_t index, uint64_t from,
			 uint64_t to, uint64_t amount)
{
	uint64_t opens = history->start + index * history->period;
	double rate = (double)amount / (double)(to - from);

	return (uint64_t)(rate * (double)(MIN(opens + history->period, to) - from) + 0.5) -
	       (uint64_t)(rate * (double)(MAX(opens, from) - from) + 0.5);
}

static void sample_loads(struct run *run, uint64_t now, size_t first, size_t last)
{
	struct drill_history *history = &run->result->history;
	const struct drill_flow *flow = run->workload->flows;
	struct chronicler *before = run->chronicler;

	for (size_t n = 0; n < history->load_count; n++) {
		uint64_t bytes = 0;

		for (uint32_t i = drill_flow_count(history->loads[n].traffic); i--; flow++)
			bytes += flow->flow.bytes;
		for (size_t i = first; i <= last; i++)
			history->loads[n].slots[i].bytes += share_of(history, i, before->sampled,
								     now, bytes - before->loads[n]);
		before->loads[n] = bytes;
	}
}

static void sample_rails(struct run *run, uint64_t now, size_t first, size_t last)
{
	struct drill_history *history = &run->result->history;
	struct chronicler *before = run->chronicler;

	for (size_t n = 0; n < history->rail_count; n++) {
		uint64_t bytes = run->fabric->rail_bytes(run, history->rails[n].nid);
		bool known = bytes != RAIL_NOT_KNOWN && bytes >= before->rails[n];

		for (size_t i = first; i <= last; i++) {
			struct reading *slot = &history->rails[n].bytes[i];
			bool is_new = history->start + i * history->period >= before->sampled;

			slot->known = known && (is_new || slot->known);
			if (known)
				slot->value += (int64_t)share_of(history, i, before->sampled, now,
								 bytes - before->rails[n]);
		}
		before->rails[n] = bytes;
	}
}

static void sample(struct run *run, uint64_t now)
{
	struct drill_history *history = &run->result->history;
	size_t first, last;

	if (now <= run->chronicler->sampled)
		return;
	last = slot_at(history, now - 1);
	first = slot_at(history, run->chronicler->sampled);
	sample_loads(run, now, first, last);
	sample_rails(run, now, first, last);
	history->slot_count = last + 1;
	run->chronicler->sampled = now;
}

void history_tend(struct run *run)
{
	struct drill_history *history = &run->result->history;
	uint64_t now = run->fabric->wall(run);

	if (run->chronicler && run->is_playing &&
	    slot_at(history, now) > slot_at(history, run->chronicler->sampled))
		sample(run, now);
}

static void tend_regularly(void *ctx)
{
	struct run *run = ctx;

	history_tend(run);
	if (run->is_playing)
		run_at(run, run_now(run) + run->result->history.period, tend_regularly, run);
}

void history_start(struct run *run)
{
	struct drill_history *history = &run->result->history;

	history->start = run->fabric->wall(run);
	run->is_playing = true;
	if (!run->chronicler)
		return;
	run->chronicler->sampled = history->start;
	for (size_t n = 0; n < history->rail_count; n++)
		run->chronicler->rails[n] = run->fabric->rail_bytes(run, history->rails[n].nid);
	if (run->fabric->is_virtual)
		tend_regularly(run);
}

void history_end(struct run *run)
{
	run->result->history.end = run->fabric->wall(run);
	run->result->history.is_broken_off = run->error || run->broken[RULE_HOST].kind;
	/* What was counted at this very moment has a slot too. */
	if (run->chronicler && !run->error)
		sample(run, run->result->history.end + 1);
	run->is_playing = false;
}

void history_count(struct run *run, const struct drill_traffic *traffic, enum tally_count count,
		   uint64_t amount)
{
	struct drill_history *history = &run->result->history;
	size_t index = traffic - run->drill->traffic, slot;

	if (index >= history->load_count || !run->is_playing)
		return;
	slot = slot_at(history, run->fabric->wall(run));
	add_slot(&history->loads[index].slots[slot],
		 (struct load_slot){
			 .delivered = count == TALLY_DELIVERED ? amount : 0,
			 .failed = count == TALLY_FAILED || count == TALLY_LOST ? amount : 0,
			 .corrupt = count == TALLY_CORRUPT ? amount : 0,
			 .longest = count == TALLY_MAX_STALL ? amount : 0,
		 });
}

void history_fault(struct run *run, const struct drill_step *step, const struct lnd_event *ev)
{
	struct step_history *history = &run->result->history.steps[step - run->drill->steps];
	uint64_t end = ev->time;

	if (ev->kind == LND_EV_FAULT_START) {
		history->start = MIN(history->start, ev->time);
		/* The node that would tell of a restart's end is gone by then. */
		if (step->fault.kind == LND_FAULT_RESTART)
			end += step->fault.duration_ns;
		else if (step->shape != LND_SHAPE_ONCE)
			return;
	} else if (step->shape == LND_SHAPE_ONCE) {
		return;
	}
	history->end = history->end == LND_NEVER ? end : MAX(history->end, end);
}

void history_free(struct drill_history *history)
{
	for (size_t i = 0; i < history->load_count; i++)
		free(history->loads[i].slots);
	for (size_t i = 0; i < history->rail_count; i++)
		free(history->rails[i].bytes);
	free(history->loads);
	free(history->rails);
	free(history->hosts);
	free(history->steps);
}
