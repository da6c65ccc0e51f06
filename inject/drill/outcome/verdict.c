// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Which fault a missed check is down to. The drill's own checks decide; nothing else is asked. */
#include "inject/drill/outcome/outcome.h"

#include <stdarg.h>
#include <sys/param.h>

const char *const outcome_verdict_names[] = { "passed", "failed", "not-known", "not-run" };
const char *const outcome_verdict_words[] = { "passed", "FAILED", "not known", "not run" };

struct trial {
	const struct drill_history *history;
	const struct chart *events;
	struct outcome *first, *end;
};

enum blame {
	BLAME_UNKNOWN, /* it could be any fault's */
	BLAME_PLACED,  /* on the faults that it is down to, or on the drill's early end */
	BLAME_NONE,    /* it was missed before the first */
};

static void __attribute__((format(printf, 3, 4)))
decide(struct outcome *o, enum outcome_verdict verdict, const char *format, ...)
{
	size_t used = strlen(o->reason);
	va_list args;

	o->verdict = verdict;
	if (used)
		used += (size_t)snprintf(o->reason + used, sizeof(o->reason) - used, "; ");
	if (used >= sizeof(o->reason))
		return;
	va_start(args, format);
	vsnprintf(o->reason + used, sizeof(o->reason) - used, format, args);
	va_end(args);
}

static const struct drill_expect *expect_of(const struct drill *drill,
					    const struct drill_check *check)
{
	for (size_t i = 0; i < drill->expect_count; i++)
		if (drill->expects[i].text == check->wanted)
			return &drill->expects[i];
	return NULL;
}

static bool exceeds(const struct drill_expect *expect, enum tally_count count, struct reading seen)
{
	return expect->bounded >> count & 1 && seen.known &&
	       (uint64_t)seen.value > expect->bounds[count].most;
}

/* Whether the fault's own figures are beyond the limits of @expect, which is of all traffic. */
static bool blame_for_counts(const struct drill_expect *expect, struct outcome *o)
{
	bool fails = exceeds(expect, TALLY_FAILED, o->failed);
	bool stalls = exceeds(expect, TALLY_MAX_STALL, o->stall);

	if (expect->kind != DRILL_EXPECT_COUNTS || expect->traffic || o->step->at < expect->since ||
	    o->step->at >= expect->until)
		return false;
	if (fails)
		decide(o, OUTCOME_FAILED, "%s of the load's operations failed",
		       count_str(o->failed).text);
	if (stalls)
		decide(o, OUTCOME_FAILED, "the load stalled for %s, and the limit is %s",
		       stall_str(o->stall).text,
		       duration_str(expect->bounds[TALLY_MAX_STALL].most).text);
	return fails || stalls || exceeds(expect, TALLY_CORRUPT, o->corrupt);
}

static lnd_nid_t nid_of(const struct drill_expect *expect)
{
	const struct drill_term *term =
		expect->patterns ? drill_pattern_term(expect->patterns, LND_FIELD_nid) : NULL;
	lnd_nid_t nid = expect->nid;

	return term && nid_parse(term->text, &nid, NULL) ? 0 : nid;
}

/* How many faults started on @nid, or anywhere if that is 0. Sets the last. */
static size_t count_started(const struct trial *t, lnd_nid_t nid, struct outcome **last)
{
	size_t count = 0;

	for (struct outcome *o = t->first; o < t->end; o++) {
		if (o->has_started && (!nid || o->step->fault.nid == nid)) {
			*last = o;
			count++;
		}
	}
	return count;
}

static uint64_t first_start(const struct trial *t)
{
	uint64_t start = LND_NEVER;

	for (const struct outcome *o = t->first; o < t->end; o++)
		start = o->has_started ? MIN(start, o->start) : start;
	return start;
}

static bool is_last(const struct trial *t, const struct outcome *o)
{
	return o->has_started && o->until >= t->history->end;
}

/* A rule that was broken, or a step that came to nothing. */
static bool blame_for_rule(const struct trial *t, const struct drill_check *check,
			   struct outcome *o)
{
	bool is_its = check->step == o->step || (!strcmp(check->kind, "host") && is_last(t, o));

	if (!is_its)
		return o->corrupt.value && !strcmp(check->kind, "corrupt");
	if (o->verdict != OUTCOME_NOT_RUN && strcmp(check->kind, "settle") != 0)
		decide(o, OUTCOME_FAILED, "%s", check->seen);
	return true;
}

static bool blame_for_rail(const struct trial *t, const struct drill_expect *expect,
			   const struct drill_check *check, struct outcome *o)
{
	uint32_t misses = t->history->steps[o->number - 1].rail_misses;

	if (expect->kind != DRILL_EXPECT_RAIL || expect->nid != o->step->fault.nid || !misses)
		return false;
	if (misses == 1U << DRILL_BEFORE && expect->loads[DRILL_BEFORE] == DRILL_BUSY)
		decide(o, OUTCOME_FAILED, "the load did not use this rail");
	else
		decide(o, OUTCOME_FAILED, "%s was missed: %s", check->wanted, check->seen);
	return true;
}

/* The first event in @time that should never have come, or NULL. */
static const struct lnd_event *forbidden_in(const struct trial *t,
					    const struct drill_expect *expect, struct stretch time)
{
	const struct chart_entry *entry = t->events->entries;
	char differences[LND_FIELD_CHARS];

	if (expect->kind != DRILL_EXPECT_EVENT || expect->times.most || expect->since ||
	    expect->until != LND_NEVER)
		return NULL;
	for (; entry < t->events->entries + t->events->count; entry++)
		if (entry->moment >= time.from && entry->moment < time.to &&
		    entry->event.kind == expect->patterns->kind &&
		    !drill_pattern_misses(expect->patterns, &entry->event, differences,
					  sizeof(differences)))
			return &entry->event;
	return NULL;
}

static bool blame_for_event(const struct trial *t, const struct drill_expect *expect,
			    struct outcome *o)
{
	const struct lnd_event *ev = forbidden_in(
		t, expect, (struct stretch){ o->start, is_last(t, o) ? LND_NEVER : o->until });

	if (ev)
		decide(o, OUTCOME_FAILED, "%s on %s", lnd_kind_name(ev->kind), ev->host);
	return ev != NULL;
}

static struct load_slot load_before_faults(const struct trial *t)
{
	const struct drill_history *history = t->history;
	uint64_t start = first_start(t);
	struct load_slot sum = { 0 };

	for (size_t i = 0;
	     i < history->slot_count && history->start + (i + 1) * history->period <= start; i++) {
		struct load_slot slot = load_in_slot(history, i);

		sum.failed += slot.failed;
		sum.corrupt += slot.corrupt;
		sum.longest = MAX(sum.longest, slot.longest);
	}
	return sum;
}

static bool was_missed_before_faults(const struct trial *t, const struct drill_expect *expect,
				     const struct drill_check *check)
{
	struct load_slot load = load_before_faults(t);

	if (!expect)
		return load.corrupt && !strcmp(check->kind, "corrupt");
	if (expect->kind != DRILL_EXPECT_COUNTS || expect->traffic || expect->since)
		return forbidden_in(t, expect, (struct stretch){ 0, first_start(t) });
	return exceeds(expect, TALLY_FAILED, reading_of((int64_t)load.failed)) ||
	       exceeds(expect, TALLY_CORRUPT, reading_of((int64_t)load.corrupt)) ||
	       exceeds(expect, TALLY_MAX_STALL, reading_of((int64_t)load.longest));
}

/* Whether @expect is only of what never came, since the drill had stopped at a failure. */
static bool is_of_skipped(const struct trial *t, const struct drill_expect *expect)
{
	lnd_nid_t nid = nid_of(expect);
	struct outcome *last;

	for (const struct outcome *o = t->first; o < t->end; o++) {
		bool ended_it = (o->step->settle && o->recovery.happened == TRI_FALSE) ||
				(t->history->is_broken_off && is_last(t, o));

		if (ended_it && expect->since > o->step->at)
			return true;
		if (o->verdict == OUTCOME_NOT_RUN && !o->step->optional && nid &&
		    o->step->fault.nid == nid && !count_started(t, nid, &last))
			return true;
	}
	return false;
}

static enum blame blame(const struct trial *t, const struct drill *drill,
			const struct drill_check *check)
{
	const struct drill_expect *expect = expect_of(drill, check);
	lnd_nid_t nid = expect ? nid_of(expect) : 0;
	bool is_placed = expect && is_of_skipped(t, expect);
	struct outcome *sole = NULL;

	for (struct outcome *o = t->first; o < t->end; o++) {
		if (!expect)
			is_placed |= blame_for_rule(t, check, o);
		else if (o->has_started)
			is_placed |= blame_for_counts(expect, o) ||
				     blame_for_rail(t, expect, check, o) ||
				     blame_for_event(t, expect, o);
	}
	if (was_missed_before_faults(t, expect, check))
		return BLAME_NONE;
	if (is_placed)
		return BLAME_PLACED;
	if (count_started(t, nid, &sole) != 1 && count_started(t, 0, &sole) != 1)
		return BLAME_UNKNOWN;
	decide(sole, OUTCOME_FAILED, "%s was missed: %s", check->wanted, check->seen);
	return BLAME_PLACED;
}

static void judge_course(const struct drill_result *result, struct outcome *o)
{
	const struct step_history *history = &result->history.steps[o->number - 1];

	if (history->is_skipped || (!o->has_started && !result->checks))
		decide(o, OUTCOME_NOT_RUN, "the drill had stopped before it");
	else if (!o->has_started && o->step->optional)
		decide(o, OUTCOME_NOT_RUN, "its occasion did not come");
	else if (*history->unsettled)
		decide(o, OUTCOME_FAILED, "not recovered after %s: %s",
		       duration_str(o->step->settle).text, history->unsettled);
	if (o->corrupt.value)
		decide(o, OUTCOME_FAILED, "%s of the load's payloads were corrupt",
		       count_str(o->corrupt).text);
}

void outcomes_judge(const struct drill *drill, const struct drill_result *result,
		    const struct chart *events, struct outcomes *all)
{
	const struct trial t = { &result->history, events, all->list, all->list + all->count };
	const struct drill_check *stray = NULL;

	for (size_t i = 0; i < all->count; i++)
		judge_course(result, &all->list[i]);
	for (size_t i = 0; i < result->check_count; i++) {
		enum blame whose;

		if (result->checks[i].verdict != DRILL_MISSED)
			continue;
		whose = blame(&t, drill, &result->checks[i]);
		all->is_explained[i] = whose == BLAME_PLACED;
		if (whose == BLAME_UNKNOWN && !stray)
			stray = &result->checks[i];
	}
	for (struct outcome *o = t.first; o < t.end; o++) {
		if (o->verdict == OUTCOME_PASSED && !result->checks)
			decide(o, OUTCOME_UNJUDGED, "the drill was stopped before its checks");
		else if (o->verdict == OUTCOME_PASSED && stray)
			decide(o, OUTCOME_UNJUDGED,
			       "%s was missed, which any fault may have caused", stray->wanted);
	}
}
