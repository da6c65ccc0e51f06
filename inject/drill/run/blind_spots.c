// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Whether this run can see the events that an expectation is about. Unseen is not absent. */
#include "inject/agent/sight.h"
#include "inject/drill/hosts.h"
#include "model/story.h"

#include <errno.h>
#include <inttypes.h>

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

	if (source && !strcmp(source->text, "log"))
		return drill->hosted_count && log_gives(pattern->kind) &&
		       (!owner || owner->ops->has_agent);
	if (source)
		return !strcmp(source->text, "kernel");
	if (!drill->hosted_count || pattern->kind == LND_EV_FAULT_START ||
	    pattern->kind == LND_EV_FAULT_END)
		return false;
	if (owner)
		return owner->ops->has_agent;
	return !drill->in_process_count ||
	       (limits_times(expect) && (tracer_gives(pattern->kind) || log_gives(pattern->kind)));
}

static void refuse_untraced(struct run *run, const struct drill_expect *expect, const char *host,
			    const char *cause)
{
	run_fail(run, -EOPNOTSUPP,
		 "line %u is about the kernel's events, which are not traced on %s: %s",
		 expect->line, host, cause);
}

static void refuse_lack(struct run *run, const struct drill_expect *expect, const char *host,
			const char *lack)
{
	if (lack && *lack && limits_times(expect))
		run_fail(run, -EOPNOTSUPP,
			 "line %u counts %s events, but %s cannot be traced on %s; see "
			 "'lndtrace doctor'",
			 expect->line, lnd_kind_name(expect->patterns->kind), lack, host);
}

static void check_sight(struct run *run, const struct drill_expect *expect,
			const struct drill_pattern *pattern)
{
	const struct drill_node *owner = drill_pattern_node(run->drill, pattern);
	bool is_logged = run->host_count && log_gives(pattern->kind);

	for (const struct member *m = run->members; m < run->members + run->drill->member_count;
	     m++) {
		const struct agent *agent = m->host ? m->host->agent : NULL;

		if (!agent || (owner && owner->ops->has_agent && m->spec != owner))
			continue;
		if (!is_logged && !agent->facts.is_traced)
			refuse_untraced(run, expect, agent_name(agent),
					agent->facts.not_traced.text);
		refuse_lack(
			run, expect, agent_name(agent),
			message_text(message_part(m->host->beginning, "blind", json_type_object),
				     lnd_kind_name(pattern->kind)));
	}
	if (!run->host_count && !run->opts->tracer)
		refuse_untraced(
			run, expect, "this host",
			"that takes --on verbs and the right to trace, without --no-kernel");
	else if (!run->host_count)
		refuse_lack(run, expect, "this host",
			    tracer_lacks(run->opts->tracer, pattern->kind));
	if (limits_times(expect) && !is_logged && !tracer_gives(pattern->kind))
		run_fail(run, -EOPNOTSUPP,
			 "line %u counts %s events of the kernel, which reports none of that kind",
			 expect->line, lnd_kind_name(pattern->kind));
}

static bool liblnd_gives(enum lnd_event_kind kind)
{
	return (kind <= LND_EV_CONN_STATS && kind != LND_EV_CONN_ACCEPT) ||
	       kind == LND_EV_FAULT_START || kind == LND_EV_FAULT_END || kind == LND_EV_LOST ||
	       kind == LND_EV_ROUTE_DOWN || kind == LND_EV_ROUTE_UP;
}

/* For a pattern that is not about the tracer's events. */
static bool has_teller(const struct drill *drill, const struct drill_pattern *pattern)
{
	const struct drill_term *source = drill_pattern_term(pattern, LND_FIELD_source);
	const struct drill_node *owner = drill_pattern_node(drill, pattern);

	if ((pattern->kind == LND_EV_FAULT_START || pattern->kind == LND_EV_FAULT_END) &&
	    (!source || !strcmp(source->text, "injector")))
		return true;
	return (!source || !strcmp(source->text, "core")) && liblnd_gives(pattern->kind) &&
	       (owner ? owner->ops->is_in_process : drill->in_process_count);
}

static void refuse_untold(struct run *run, const struct drill_expect *expect)
{
	const struct drill_term *source = drill_pattern_term(expect->patterns, LND_FIELD_source);
	const char *kind = lnd_kind_name(expect->patterns->kind);

	if (source)
		run_fail(run, -EOPNOTSUPP,
			 "line %u counts %s events, but none can come with 'source: %s' here; "
			 "leave that out",
			 expect->line, kind, source->text);
	else
		run_fail(run, -EOPNOTSUPP,
			 "line %u counts %s events of liblnd, which reports none of that kind; "
			 "docs/events.md has the others",
			 expect->line, kind);
}

void blind_spots_refuse(struct run *run, const struct drill_expect *expect)
{
	for (const struct drill_pattern *pattern = expect->patterns;
	     pattern && pattern < expect->patterns + expect->pattern_count; pattern++) {
		if (kind_is_statistic(pattern->kind) && !run->opts->stats)
			run_fail(run, -EOPNOTSUPP, "line %u is about %s events, which take --stats",
				 expect->line, lnd_kind_name(pattern->kind));
		if (needs_tracer(run->drill, expect, pattern))
			check_sight(run, expect, pattern);
		else if (drill_expect_is_absence(expect) && !has_teller(run->drill, pattern))
			refuse_untold(run, expect);
	}
}

uint64_t blind_spots_lost(const struct run *run)
{
	return run->opts->tracer && !run->drill->hosted_count ? tracer_lost(run->opts->tracer) : 0;
}

/* The first node whose host may have missed an event that fits @pattern, or NULL. */
static const struct member *find_gap(const struct run *run, const struct drill_pattern *pattern)
{
	const struct drill_node *owner = drill_pattern_node(run->drill, pattern);

	for (const struct member *m = run->members; m < run->members + run->drill->member_count;
	     m++)
		if ((!owner || !owner->ops->has_agent || m->spec == owner) &&
		    (log_gives(pattern->kind) ? m->has_log_gap : m->lost_events))
			return m;
	return NULL;
}

void blind_spots_judge(const struct run *run, const struct drill_expect *expect, uint64_t lost,
		       struct drill_check *check)
{
	const struct member *gap;

	if ((limits_times(expect) || expect->kind == DRILL_EXPECT_COUNTS) &&
	    run->broken[RULE_HOST].kind && check->verdict == DRILL_MET) {
		check->verdict = DRILL_MISSED;
		check_say(check, ", but that is not known: a host did not last to the end");
	}
	if (!limits_times(expect) || !needs_tracer(run->drill, expect, expect->patterns))
		return;
	gap = find_gap(run, expect->patterns);
	if (!gap && !lost)
		return;
	check->verdict = DRILL_MISSED;
	if (gap && log_gives(expect->patterns->kind))
		check_say(check, ", but that is not known: the kernel's log overran on %s",
			  gap->party.name);
	else
		check_say(check,
			  ", but that is not known: %" PRIu64
			  " of the kernel's events were lost on %s",
			  gap ? gap->lost_events : lost, gap ? gap->party.name : "this host");
}
