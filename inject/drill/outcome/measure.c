// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Measuring each fault from a run's history and events. */
#include "inject/drill/outcome/outcome.h"

#include "model/filter.h"
#include "model/snapshot.h"
#include "model/story.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

/* Shares of what a rail carried before the fault; the first also of what its node did. */
#define IDLE_SHARE 0.05
#define BUSY_SHARE 0.5

/* What a port may see with no work, from ARP and the like, in bytes a second. */
#define CHATTER 1024

struct evidence {
	const struct drill *drill;
	const struct drill_result *result;
	const struct drill_history *history;
	const struct chart *events;
};

struct slots {
	size_t first, end;
};

static uint64_t slot_end(const struct drill_history *history, size_t slot)
{
	return history->start + (slot + 1) * history->period;
}

/* The periods that lie wholly in @stretch. */
static struct slots slots_within(const struct drill_history *history, struct stretch stretch)
{
	uint64_t from = MAX(stretch.from, history->start) - history->start;
	uint64_t to = MAX(stretch.to, history->start) - history->start;

	if (!history->period)
		return (struct slots){ 0 };
	return (struct slots){ howmany(from, history->period),
			       MIN(to / history->period, history->slot_count) };
}

struct load_slot load_in_slot(const struct drill_history *history, size_t slot)
{
	struct load_slot sum = { 0 };

	for (size_t i = 0; i < history->load_count; i++) {
		const struct load_slot *one = &history->loads[i].slots[slot];

		sum.bytes += one->bytes;
		sum.delivered += one->delivered;
		sum.failed += one->failed;
		sum.corrupt += one->corrupt;
		sum.longest = MAX(sum.longest, one->longest);
	}
	return sum;
}

static struct reading rate_over(const struct drill_history *history, struct slots slots,
				double bytes)
{
	if (slots.first >= slots.end)
		return (struct reading){ 0 };
	return reading_of(
		(int64_t)(bytes * LND_SEC / (double)((slots.end - slots.first) * history->period)));
}

struct reading rail_rate(const struct drill_history *history, const struct rail_history *rail,
			 struct stretch stretch)
{
	struct slots slots = slots_within(history, stretch);
	double bytes = 0;

	for (size_t i = slots.first; i < slots.end; i++) {
		if (!rail->bytes[i].known)
			return (struct reading){ 0 };
		bytes += (double)rail->bytes[i].value;
	}
	return rate_over(history, slots, bytes);
}

static struct reading load_rate(const struct drill_history *history, struct stretch stretch)
{
	struct slots slots = slots_within(history, stretch);
	double bytes = 0;

	for (size_t i = slots.first; i < slots.end; i++)
		bytes += (double)load_in_slot(history, i).bytes;
	return rate_over(history, slots, bytes);
}

static bool has_load(const struct evidence *e)
{
	return e->history->load_count && e->history->load_count == e->drill->traffic_count &&
	       e->result->counts[TALLY_SENT];
}

static bool has_payload(const struct drill *drill)
{
	for (size_t i = 0; i < drill->traffic_count; i++)
		if (drill->traffic[i].op != FLOW_PING)
			return true;
	return false;
}

/* Whether all that a fault held up or broke has been counted. */
static bool is_complete(const struct evidence *e, const struct outcome *o)
{
	return !e->history->is_broken_off || e->history->steps[o->number - 1].settled != LND_NEVER;
}

static bool is_last(const struct evidence *e, const struct outcome *o)
{
	return o->until >= e->history->end;
}

/* Errors go to the fault in whose time they came, and a stall to each fault that it met. */
static void measure_load(const struct evidence *e, struct outcome *o)
{
	uint64_t stall = 0, failed = 0, corrupt = 0, ended = 0;

	for (size_t i = 0; i < e->history->slot_count; i++) {
		struct load_slot slot = load_in_slot(e->history, i);
		uint64_t end = slot_end(e->history, i);

		if (end <= o->start)
			continue;
		if (is_last(e, o) || end < o->until + slot.longest) {
			stall = MAX(stall, slot.longest);
			ended += slot.delivered + slot.failed + slot.corrupt + slot.longest;
		}
		if (is_last(e, o) || end <= o->until) {
			failed += slot.failed;
			corrupt += slot.corrupt;
		}
	}
	if (!ended)
		return;
	if (is_complete(e, o))
		o->stall = reading_of((int64_t)stall);
	if (failed || is_complete(e, o))
		o->failed = reading_of((int64_t)failed);
	if (corrupt ||
	    (is_complete(e, o) && drill_count_is_known(e->result->measured, TALLY_CORRUPT)))
		o->corrupt = reading_of((int64_t)corrupt);
}

static bool is_target(const struct evidence *e, const struct drill_step *step, lnd_nid_t nid)
{
	uint32_t member;
	size_t rail;

	return step->fault.nid ? nid == step->fault.nid :
				 drill_node_with(e->drill, nid, &member, &rail) == step->node;
}

/* Whether @ev is of the rail that @step hits, seen from either end. */
static bool is_of_target(const struct evidence *e, const struct drill_step *step,
			 const struct lnd_event *ev)
{
	lnd_nid_t nids[EVENT_MAX_NIDS];
	size_t count = event_local_nids(ev, nids);

	for (size_t i = 0; i < count; i++)
		if (is_target(e, step, nids[i]))
			return true;
	if (!LND_EVENT_HAS(ev, peer))
		return false;
	return is_target(e, step, ev->peer) ||
	       (!count && drill_host_is_of(ev->host, step->node->name) &&
		(!step->fault.nid || nid_net(ev->peer) == nid_net(step->fault.nid)));
}

/* Whether an event of @node's that is not among the run's did not happen. */
static bool is_watched(const struct evidence *e, const struct drill_node *node)
{
	bool is_traced = node->ops->is_in_process;

	for (size_t i = 0; i < e->history->host_count; i++)
		if (e->history->hosts[i].node == node)
			is_traced = e->history->hosts[i].facts.is_traced;
	return is_traced && !e->events->left_out;
}

/* A fault can be noticed at either end. */
static bool all_are_watched(const struct evidence *e)
{
	for (size_t i = 0; i < e->history->host_count; i++)
		if (!e->history->hosts[i].facts.is_traced)
			return false;
	return true;
}

static bool is_in_its_time(const struct evidence *e, const struct outcome *o, uint64_t moment)
{
	return moment >= o->start && (moment < o->until || is_last(e, o));
}

static void measure_notice(const struct evidence *e, struct outcome *o)
{
	const struct chart_entry *entry = e->events->entries;
	bool is_whole = is_watched(e, o->step->node) && all_are_watched(e) && is_complete(e, o);

	for (; entry < e->events->entries + e->events->count; entry++) {
		const struct lnd_event *ev = &entry->event;

		if (!is_in_its_time(e, o, entry->moment))
			continue;
		is_whole &= ev->kind != LND_EV_LOST && ev->kind != LND_EV_BLIND;
		if (!event_is_reaction(ev) || !is_of_target(e, o->step, ev))
			continue;
		o->notice = (struct delay){ TRI_TRUE, entry->moment - o->start };
		o->notice_kind = ev->kind;
		snprintf(o->notice_host, sizeof(o->notice_host), "%s", ev->host);
		return;
	}
	o->notice.happened = is_whole ? TRI_FALSE : TRI_UNKNOWN;
}

/* When the NI that went down at @down next came up, or LND_NEVER. */
static uint64_t when_ni_was_back(const struct chart *events, const struct chart_entry *down)
{
	for (const struct chart_entry *up = down; up < events->entries + events->count; up++)
		if (up->event.kind == LND_EV_NI_UP && up->event.nid == down->event.nid)
			return up->moment;
	return LND_NEVER;
}

/* The same for all that the fault took down; 0 if there were none. */
static uint64_t when_nis_were_back(const struct evidence *e, struct outcome *o)
{
	const struct chart_entry *entry = e->events->entries;
	uint64_t last = 0;

	for (; entry < e->events->entries + e->events->count && !o->still_down; entry++) {
		const struct lnd_event *ev = &entry->event;
		uint64_t back;

		if (ev->kind != LND_EV_NI_DOWN || !is_in_its_time(e, o, entry->moment) ||
		    !LND_EVENT_HAS(ev, nid) || !is_target(e, o->step, ev->nid))
			continue;
		back = when_ni_was_back(e->events, entry);
		last = MAX(last, back);
		o->still_down = back == LND_NEVER ? ev->nid : 0;
	}
	return last;
}

/* When the last operation that the fault held up or broke had ended, if any succeeded later. */
static uint64_t when_load_was_back(const struct evidence *e, const struct outcome *o)
{
	uint64_t back = o->end;
	bool delivers = false;

	for (size_t i = 0; i < e->history->slot_count; i++) {
		struct load_slot slot = load_in_slot(e->history, i);
		uint64_t end = slot_end(e->history, i);

		if (end <= o->end || (end > o->until && !is_last(e, o)))
			continue;
		if (slot.failed ||
		    (slot.longest > e->history->period && end - slot.longest < o->end))
			back = end;
		delivers = slot.delivered || (delivers && !slot.failed);
	}
	return delivers ? back : LND_NEVER;
}

static void measure_recovery(const struct evidence *e, struct outcome *o)
{
	uint64_t nis_back = when_nis_were_back(e, o);
	const struct step_history *step = &e->history->steps[o->number - 1];
	uint64_t back = has_load(e) ? when_load_was_back(e, o) : nis_back ?: LND_NEVER;

	if (o->step->settle)
		back = step->settled;
	else if (o->still_down || !is_watched(e, o->step->node) || !is_complete(e, o))
		back = LND_NEVER;
	else
		back = MAX(back, nis_back);
	if (back != LND_NEVER)
		o->recovery = (struct delay){ TRI_TRUE, MAX(back, o->end) - o->end };
	else if (*step->unsettled || (o->still_down && o->until > o->end &&
				      is_watched(e, o->step->node) && is_complete(e, o)))
		o->recovery.happened = TRI_FALSE;
}

/* Only the second half of the fault is judged, which leaves LNet time to react. */
static enum rail_course course_of(const struct drill_history *history, const struct outcome *o)
{
	struct stretch late = { o->start + (o->end - o->start) / 2, o->end };
	struct reading before = { 0 }, during = { 0 };
	int64_t of_node = 0;

	for (const struct rail_history *r = history->rails;
	     r < history->rails + history->rail_count; r++) {
		struct reading rate = rail_rate(history, r, o->phases[DRILL_BEFORE]);

		of_node += r->node == o->step->node && r->member == o->step->first ? rate.value : 0;
		if (r->nid == o->step->fault.nid) {
			before = rate;
			during = rail_rate(history, r, late);
		}
	}
	if (!before.known)
		return COURSE_UNKNOWN;
	if (before.value < CHATTER || (double)before.value < IDLE_SHARE * (double)of_node)
		return COURSE_WAS_IDLE;
	if (!during.known)
		return COURSE_UNKNOWN;
	if ((double)during.value <= IDLE_SHARE * (double)before.value)
		return COURSE_LEFT;
	return (double)during.value < BUSY_SHARE * (double)before.value ? COURSE_FELL :
									  COURSE_STAYED;
}

static uint64_t recovered_at(const struct outcome *o)
{
	return o->end + o->recovery.ns;
}

/* A load that is stalled has not stopped. */
static bool was_at_work(const struct drill_history *history, size_t slot)
{
	struct load_slot load = load_in_slot(history, slot);

	return load.delivered || load.longest > history->period;
}

/* Every fault's recovery must be known by now, as the time before one follows the last. */
static void measure_phases(const struct evidence *e, const struct outcome *all, struct outcome *o)
{
	struct stretch before = { e->history->start, o->start };
	uint64_t end = o->end > o->start ? o->end : recovered_at(o);
	uint64_t until = o->until;
	struct slots slots;

	for (const struct outcome *other = all; other < all + e->drill->step_count; other++)
		if (other->has_started && other->start < o->start)
			before.from = MAX(before.from, recovered_at(other));
	/* The run goes on after its load has stopped, for what is in flight. */
	for (size_t i = e->history->slot_count; is_last(e, o) && i-- && until == o->until;)
		if (was_at_work(e->history, i) && slot_end(e->history, i) > end)
			until = slot_end(e->history, i) - 1;
	o->phases[DRILL_BEFORE] = before;
	o->phases[DRILL_DURING] = (struct stretch){ o->start, end };
	o->phases[DRILL_AFTER] = (struct stretch){ recovered_at(o), until };
	o->course = is_complete(e, o) ? course_of(e->history, o) : COURSE_UNKNOWN;
	if (!has_load(e))
		return;
	for (int phase = 0; phase < DRILL_PHASES && has_payload(e->drill); phase++)
		if (phase == DRILL_BEFORE || is_complete(e, o))
			o->rates[phase] = load_rate(e->history, o->phases[phase]);
	slots = slots_within(e->history, before);
	for (size_t i = slots.first; i < slots.end; i++) {
		int64_t longest = (int64_t)load_in_slot(e->history, i).longest;

		if (longest > o->usual_stall.value)
			o->usual_stall = reading_of(longest);
	}
}

/* The last of the faults that had started by @entry, on its rail or on any; or NULL. */
static struct outcome *last_before(const struct evidence *e, struct outcome *all,
				   const struct chart_entry *entry, bool on_its_rail)
{
	struct outcome *last = NULL;

	for (struct outcome *o = all; o < all + e->drill->step_count; o++)
		if (o->has_started && o->start <= entry->moment &&
		    (!last || o->start > last->start) &&
		    (!on_its_rail || is_of_target(e, o->step, &entry->event)))
			last = o;
	return last;
}

/* Damage can show less often than a recovery is watched for. */
static void find_relapses(const struct evidence *e, struct outcome *all)
{
	const struct chart_entry *entry = e->events->entries;

	for (; entry < e->events->entries + e->events->count; entry++) {
		struct outcome *cause, *current;

		if (entry->event.kind != LND_EV_COMPLETION_ERROR)
			continue;
		cause = last_before(e, all, entry, true);
		current = last_before(e, all, entry, false);
		if (!cause || cause->recovery.happened != TRI_TRUE ||
		    current->start < recovered_at(cause) || current == cause)
			continue;
		cause->has_relapsed = true;
		current->disturbed_by = cause->number;
	}
}

static void begin(const struct evidence *e, size_t index, struct outcome *o)
{
	const struct drill_step *step = &e->drill->steps[index];
	const struct step_history *steps = e->history->steps;

	*o = (struct outcome){ .step = step, .number = index + 1, .until = e->history->end };
	snprintf(o->target, sizeof(o->target), step->fault.nid ? "%s %s" : "%s", step->node->name,
		 nid_str(step->fault.nid).text);
	o->has_started = steps && steps[index].start != LND_NEVER;
	if (!o->has_started)
		return;
	o->start = steps[index].start;
	o->end = MAX(o->start, MIN(steps[index].end, e->history->end));
	for (size_t i = 0; i < e->drill->step_count; i++)
		if (steps[i].start > o->start && steps[i].start >= o->end &&
		    e->drill->steps[i].at != step->at)
			o->until = MIN(o->until, steps[i].start);
}

int outcomes_note_event(const struct drill *drill, struct chart *events, const struct lnd_event *ev)
{
	const struct drill_node *node = NULL;
	struct lnd_event named = *ev;
	uint32_t member;
	size_t rail;

	/* This host's tracer gives the machine's name, and a rail should have one lane. */
	if (ev->source == LND_SOURCE_KERNEL && LND_EVENT_HAS(ev, nid))
		node = drill_node_with(drill, ev->nid, &member, &rail);
	if (node && node->count == 1)
		LND_EVENT_SET_TEXT(&named, host, node->name);
	return kind_is_statistic(ev->kind) ? 0 : chart_add(events, &named);
}

int outcomes_measure(const struct drill *drill, const struct drill_result *result,
		     const struct chart *events, struct outcomes *out)
{
	const struct evidence e = { drill, result, &result->history, events };
	struct outcome *all = calloc(drill->step_count + 1, sizeof(*all));

	*out = (struct outcomes){ all, drill->step_count,
				  calloc(result->check_count + 1, sizeof(bool)) };
	if (!all || !out->is_explained) {
		outcomes_free(out);
		return -ENOMEM;
	}
	for (size_t i = 0; i < drill->step_count; i++) {
		begin(&e, i, &all[i]);
		if (!all[i].has_started)
			continue;
		if (has_load(&e))
			measure_load(&e, &all[i]);
		measure_notice(&e, &all[i]);
		measure_recovery(&e, &all[i]);
	}
	for (size_t i = 0; i < drill->step_count; i++)
		if (all[i].has_started)
			measure_phases(&e, all, &all[i]);
	find_relapses(&e, all);
	outcomes_judge(drill, result, events, out);
	return 0;
}

void outcomes_free(struct outcomes *outcomes)
{
	free(outcomes->list);
	free(outcomes->is_explained);
	*outcomes = (struct outcomes){ 0 };
}
