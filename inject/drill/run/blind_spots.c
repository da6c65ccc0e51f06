// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Whether this run can see the events that an expectation is about. Unseen is not absent. */
#include "inject/drill/runner.h"
#include "loader/trace/hook_table.h"
#include "loader/trace/tracer.h"
#include "model/story.h"

#include <errno.h>
#include <inttypes.h>

static bool is_of_stall(enum lnd_event_kind kind)
{
	return kind == LND_EV_STALL || kind == LND_EV_STALL_END;
}

static bool hook_gives(size_t hook, enum lnd_event_kind kind)
{
	for (const enum lnd_event_kind *k = hook_table[hook].kinds; *k != LND_EV_NONE; k++)
		if (*k == kind)
			return true;
	return false;
}

static bool tracer_gives(enum lnd_event_kind kind)
{
	for (size_t hook = 0; hook < KERNEL_HOOKS; hook++)
		if (hook_gives(hook, kind))
			return true;
	return kind == LND_EV_LOST || kind == LND_EV_BLIND || kind == LND_EV_HOOK_ATTACHED ||
	       kind == LND_EV_HOOK_DETACHED || is_of_stall(kind);
}

/* Whether an event that went unseen could make it hold. */
static bool limits_times(const struct drill_expect *expect)
{
	return expect->kind == DRILL_EXPECT_EVENT && expect->times.most != UINT64_MAX;
}

static bool needs_tracer(const struct drill *drill, const struct drill_expect *expect,
			 const struct drill_pattern *pattern)
{
	const struct drill_term *source = drill_pattern_term(pattern, LND_FIELD_source);
	const struct drill_node *owner = drill_pattern_node(drill, pattern);

	if (source)
		return !strcmp(source->text, "kernel");
	if (!drill->traced || pattern->kind == LND_EV_FAULT_START ||
	    pattern->kind == LND_EV_FAULT_END)
		return false;
	if (owner)
		return owner->ops->is_traced;
	return !drill->in_process_count || (limits_times(expect) && tracer_gives(pattern->kind));
}

static void check_hooks(struct run *run, const struct drill_expect *expect)
{
	enum lnd_event_kind kind = expect->patterns->kind;
	struct hook_status hook;

	if (!tracer_gives(kind))
		run_fail(run, -EOPNOTSUPP,
			 "line %u counts %s events of the kernel, which reports none of that kind",
			 expect->line, lnd_kind_name(kind));
	for (size_t i = 0; tracer_hook_at(run->opts->tracer, i, &hook); i++)
		if (hook.missing &&
		    (i < KERNEL_HOOKS ? hook_gives(i, kind) :
					is_of_stall(kind) && !strcmp(hook.name, STALL_HOOK)))
			run_fail(run, -EOPNOTSUPP,
				 "line %u counts %s events, but %s cannot be traced here; see "
				 "'lndtrace doctor'",
				 expect->line, lnd_kind_name(kind), hook.purpose);
}

void blind_spots_refuse(struct run *run, const struct drill_expect *expect)
{
	for (const struct drill_pattern *pattern = expect->patterns;
	     pattern && pattern < expect->patterns + expect->pattern_count; pattern++) {
		if (kind_is_statistic(pattern->kind) && !run->opts->stats)
			run_fail(run, -EOPNOTSUPP, "line %u is about %s events, which take --stats",
				 expect->line, lnd_kind_name(pattern->kind));
		if (!needs_tracer(run->drill, expect, pattern))
			continue;
		if (!run->opts->tracer)
			run_fail(run, -EOPNOTSUPP,
				 "line %u is about the kernel's events, which take --on verbs and "
				 "the right to trace, without --no-kernel",
				 expect->line);
		else if (limits_times(expect))
			check_hooks(run, expect);
	}
}

uint64_t blind_spots_lost(const struct run *run)
{
	return run->opts->tracer ? tracer_lost(run->opts->tracer) : 0;
}

void blind_spots_judge(const struct run *run, const struct drill_expect *expect, uint64_t lost,
		       struct drill_check *check)
{
	if (!lost || !limits_times(expect) || !needs_tracer(run->drill, expect, expect->patterns))
		return;
	check->verdict = DRILL_MISSED;
	check_say(check, ", but that is not known: %" PRIu64 " of the kernel's events were lost",
		  lost);
}
