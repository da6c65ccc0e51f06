// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Which fault a missed check is down to. The drill's own checks decide; nothing else is asked. */
#include "inject/drill/outcome/outcome.h"

#include <stdarg.h>

const char *const outcome_verdict_names[] = { "passed", "failed", "not-known", "not-run" };
const char *const outcome_verdict_words[] = { "passed", "FAILED", "not known", "not run" };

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
static size_t count_started(const struct drill *drill, struct outcome *all, lnd_nid_t nid,
			    struct outcome **last)
{
	size_t count = 0;

	for (struct outcome *o = all; o < all + drill->step_count; o++) {
		if (o->has_started && (!nid || o->step->fault.nid == nid)) {
			*last = o;
			count++;
		}
	}
	return count;
}

/* A rule that was broken, or a step that came to nothing. */
static bool blame_for_rule(const struct drill_check *check, struct outcome *o)
{
	if (check->line != o->step->line)
		return o->corrupt.value && !strcmp(check->kind, "corrupt");
	if (o->verdict != OUTCOME_NOT_RUN && strcmp(check->kind, "settle") != 0)
		decide(o, OUTCOME_FAILED, "%s", check->seen);
	return true;
}

static bool should_have_been_busy(const struct drill_expect *expect, const struct outcome *o)
{
	return expect->kind == DRILL_EXPECT_RAIL && expect->loads[DRILL_BEFORE] == DRILL_BUSY &&
	       expect->nid == o->step->fault.nid && o->course == COURSE_WAS_IDLE;
}

static bool blame_for_idle_rail(const struct drill_expect *expect, struct outcome *o)
{
	if (!should_have_been_busy(expect, o))
		return false;
	decide(o, OUTCOME_FAILED, "the load did not use this rail");
	return true;
}

/* Whether @expect is only of what never came, since the drill had stopped at a failure. */
static bool is_of_skipped(const struct drill *drill, const struct drill_expect *expect,
			  struct outcome *all)
{
	lnd_nid_t nid = nid_of(expect);
	struct outcome *last;

	for (const struct outcome *o = all; o < all + drill->step_count; o++) {
		if (o->step->settle && o->recovery.happened == TRI_FALSE &&
		    expect->since > drill_step_end(o->step))
			return true;
		if (o->verdict == OUTCOME_NOT_RUN && !o->step->optional && nid &&
		    o->step->fault.nid == nid && !count_started(drill, all, nid, &last))
			return true;
	}
	return false;
}

/* Returns whether it is known which faults, if any, @check is down to. */
static bool blame(const struct drill *drill, const struct drill_check *check, struct outcome *all)
{
	const struct drill_expect *expect = expect_of(drill, check);
	lnd_nid_t nid = expect ? nid_of(expect) : 0;
	bool is_placed = expect && is_of_skipped(drill, expect, all);
	struct outcome *sole = NULL;

	for (struct outcome *o = all; o < all + drill->step_count; o++) {
		if (!expect)
			is_placed |= blame_for_rule(check, o);
		else if (o->has_started)
			is_placed |= blame_for_counts(expect, o) || blame_for_idle_rail(expect, o);
	}
	if (is_placed)
		return true;
	if (count_started(drill, all, nid, &sole) != 1 && count_started(drill, all, 0, &sole) != 1)
		return false;
	decide(sole, OUTCOME_FAILED, "%s was missed: %s", check->wanted, check->seen);
	return true;
}

void outcomes_judge(const struct drill *drill, const struct drill_result *result,
		    struct outcomes *all)
{
	const struct drill_check *stray = NULL;
	struct outcome *outcomes = all->list;

	for (size_t i = 0; i < drill->step_count; i++) {
		struct outcome *o = &outcomes[i];

		if (result->history.steps && result->history.steps[i].is_skipped)
			decide(o, OUTCOME_NOT_RUN, "the drill had stopped before it");
		else if (!o->has_started && o->step->optional)
			decide(o, OUTCOME_NOT_RUN, "its occasion did not come");
		else if (result->history.steps && *result->history.steps[i].unsettled)
			decide(o, OUTCOME_FAILED, "not recovered after %s: %s",
			       duration_str(o->step->settle).text,
			       result->history.steps[i].unsettled);
		if (o->corrupt.value)
			decide(o, OUTCOME_FAILED, "%s of the load's payloads were corrupt",
			       count_str(o->corrupt).text);
	}
	for (size_t i = 0; i < result->check_count; i++) {
		if (result->checks[i].verdict != DRILL_MISSED)
			continue;
		all->is_explained[i] = blame(drill, &result->checks[i], outcomes);
		if (!all->is_explained[i] && !stray)
			stray = &result->checks[i];
	}
	/* The check looks further back, and can be met by a rail that has since fallen idle. */
	for (struct outcome *o = outcomes; o < outcomes + drill->step_count; o++)
		for (size_t i = 0; o->verdict == OUTCOME_PASSED && i < drill->expect_count; i++)
			if (should_have_been_busy(&drill->expects[i], o))
				decide(o, OUTCOME_UNJUDGED, "its rail carried nothing just before");
	for (struct outcome *o = outcomes; !result->checks && o < outcomes + drill->step_count; o++)
		if (o->verdict == OUTCOME_PASSED)
			decide(o, OUTCOME_UNJUDGED, "the drill was stopped before its checks");
	for (struct outcome *o = outcomes; stray && o < outcomes + drill->step_count; o++)
		if (o->verdict == OUTCOME_PASSED)
			decide(o, OUTCOME_UNJUDGED,
			       "%s was missed, which any fault may have caused", stray->wanted);
}
