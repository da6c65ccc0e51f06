// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Following a run for each expectation, and the verdict. */
#include "inject/drill/hosts.h"
#include "inject/drill/run/sighting.h"
#include "inject/drill/runner.h"
#include "model/nid.h"
#include "util/units.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

struct progress {
	struct run *run;
	const struct drill_expect *expect;
	struct drill_check check; /* so far: its counts, or an NI that has been looked at */
	struct sighting sighting;
	bool was_looked_at;
};

struct judge {
	uint64_t last_fault;	   /* when one last started or ended, since the epoch */
	uint64_t lost_before;	   /* of the kernel's events, in earlier runs */
	struct progress **tallies; /* those of counts */
	size_t tally_count;
	struct progress progress[];
};

void check_say(struct drill_check *check, const char *format, ...)
{
	size_t used = strlen(check->seen);
	va_list args;

	va_start(args, format);
	vsnprintf(check->seen + used, sizeof(check->seen) - used, format, args);
	va_end(args);
}

void judge_event(struct run *run, const struct lnd_event *ev, uint64_t at)
{
	struct judge *judge = run->judge;
	/* The kernel also sees what our nodes report, which would count it twice. */
	bool only_by_source = ev->source == LND_SOURCE_KERNEL && !run->drill->hosted_count;

	at = script_time(run, at);
	places_note_event(run, ev);
	for (size_t i = 0; i < run->drill->expect_count; i++) {
		struct progress *p = &judge->progress[i];

		if (p->expect->patterns)
			sighting_offer(&p->sighting, p->expect, ev, at, judge->last_fault,
				       only_by_source);
	}
	if ((ev->kind == LND_EV_FAULT_START || ev->kind == LND_EV_FAULT_END) &&
	    ev->source != LND_SOURCE_KERNEL)
		judge->last_fault = ev->time;
}

void judge_count(struct run *run, const struct drill_traffic *traffic, uint64_t began,
		 enum tally_count count, uint64_t amount)
{
	uint32_t measured = count == TALLY_SENT ? traffic->measures : 0;

	began = script_time(run, began);
	history_count(run, traffic, count, amount);
	drill_count_add(run->result->counts, count, amount);
	run->result->measured |= measured;
	for (size_t i = 0; i < run->judge->tally_count; i++) {
		struct progress *p = run->judge->tallies[i];
		const struct drill_expect *expect = p->expect;

		if (began < expect->since || began >= expect->until ||
		    (expect->traffic && expect->traffic != traffic))
			continue;
		drill_count_add(p->check.counts, count, amount);
		p->check.measured |= measured;
	}
}

uint64_t judge_tally(const struct run *run, const struct drill_expect *expect,
		     enum tally_count count)
{
	return run->judge->progress[expect - run->drill->expects].check.counts[count];
}

/* Failures alone would meet it, and they show nothing of payloads. */
static bool is_only_of_payloads(const struct drill_expect *expect)
{
	return !(expect->bounded & ~(1U << TALLY_CORRUPT | 1U << TALLY_DUPLICATED));
}

static void judge_counts(const struct progress *p, struct drill_check *check)
{
	if (!p->check.counts[TALLY_SENT] && !drill_expect_allows_none(p->expect, TALLY_SENT)) {
		check->verdict = DRILL_MISSED;
		check_say(check, "no operation was begun in that time, so nothing was measured");
		return;
	}
	if (!p->check.counts[TALLY_DELIVERED] && is_only_of_payloads(p->expect)) {
		check->verdict = DRILL_MISSED;
		check_say(check, "nothing was delivered in that time, so no payload was checked");
		return;
	}
	for (int i = 0; i < TALLY_COUNTS; i++) {
		struct drill_range bounds = p->expect->bounds[i];

		if (!(p->expect->bounded >> i & 1))
			continue;
		check_say(check, "%s%s ", *check->seen ? ", " : "", drill_count_names[i]);
		if (!drill_count_is_known(check->measured, i)) {
			check_say(check, "not measured");
			if (check->counts[TALLY_SENT] || bounds.least)
				check->verdict = DRILL_MISSED;
			continue;
		}
		if (i == TALLY_MAX_STALL)
			check_say(check, "%s", duration_str(p->check.counts[i]).text);
		else
			check_say(check, "%" PRIu64, p->check.counts[i]);
		if (range_has(bounds, p->check.counts[i]) || check->verdict == DRILL_MISSED)
			continue;
		check->verdict = i == TALLY_MAX_STALL && p->check.counts[i] > bounds.most ?
					 DRILL_LATE :
					 DRILL_MISSED;
	}
}

static void judge_ni_state(struct progress *p, lnd_nid_t nid, bool up, bool has_health,
			   uint32_t health)
{
	const struct drill_expect *expect = p->expect;
	bool is_healthy = has_health ? range_has(expect->health, health) :
				       expect->health.most == UINT64_MAX && !expect->health.least;
	bool met = up == (bool)expect->up && is_healthy;

	if (p->check.verdict == DRILL_MISSED || (met && !expect->nid))
		return;
	p->check.verdict = met ? DRILL_MET : DRILL_MISSED;
	check_say(&p->check, "%s is %s", nid_str(nid).text, up ? "up" : "down");
	if (has_health)
		check_say(&p->check, ", health %u", health);
	else if (up && !is_healthy)
		check_say(&p->check, ", and its health is not known");
}

static void look_at_member(struct progress *p, struct member *member, size_t first, size_t end)
{
	struct ni_look looks[LND_MAX_NIS];

	member->spec->ops->look(member, first, end, looks);
	p->was_looked_at &= first == end || !looks[first].is_unknown;
	for (size_t rail = first; rail < end && !p->run->error && p->was_looked_at; rail++)
		judge_ni_state(p, member_nid(member, rail), looks[rail].is_up,
			       looks[rail].has_health, looks[rail].health);
}

static void look_at_routes(struct progress *p)
{
	struct member *host = &p->run->members[p->expect->host];
	const struct member *gateway = &p->run->members[p->expect->gateway];
	enum tri up;
	bool has_any = host_look_at_routes(host, gateway, &up);

	p->check.verdict = up == tri_of(p->expect->up) ? DRILL_MET : DRILL_MISSED;
	if (!has_any)
		check_say(&p->check, "%s has no route through %s", host->party.name,
			  gateway->party.name);
	else
		check_say(&p->check, "the route of %s through %s is %s", host->party.name,
			  gateway->party.name,
			  up == TRI_UNKNOWN ? "not known" :
			  up == TRI_TRUE    ? "up" :
					      "down");
}

static void look_at_state(void *ctx)
{
	struct progress *p = ctx;
	struct run *run = p->run;
	size_t rail;

	p->was_looked_at = true;
	if (p->expect->kind == DRILL_EXPECT_ROUTE)
		return look_at_routes(p);
	if (p->expect->nid) {
		struct member *member = run_member_with(run, p->expect->nid, &rail);

		look_at_member(p, member, rail, rail + 1);
		return;
	}
	for (uint32_t i = 0; i < run->drill->member_count; i++)
		if (run->members[i].spec->ops->look && !run->members[i].has_left)
			look_at_member(p, &run->members[i], 0, run->members[i].spec->nid_count);
	if (p->check.verdict == DRILL_MET && p->was_looked_at)
		check_say(&p->check, "all are %s", p->expect->up ? "up" : "down");
}

static bool is_of_state(const struct drill_expect *expect)
{
	return expect->kind == DRILL_EXPECT_NI || expect->kind == DRILL_EXPECT_ROUTE;
}

static void look_on_time(void *ctx)
{
	const struct progress *p = ctx;

	if (!p->run->is_cut_short)
		look_at_state(ctx);
}

void judge_last_look(struct run *run)
{
	for (size_t i = 0; i < run->drill->expect_count; i++) {
		struct progress *p = &run->judge->progress[i];

		if (is_of_state(p->expect) && p->expect->at == LND_NEVER)
			look_at_state(p);
	}
}

static void follow(struct run *run, const struct drill_expect *expect, struct progress *p)
{
	struct judge *judge = run->judge;

	p->run = run;
	p->expect = expect;
	if (expect->kind == DRILL_EXPECT_COUNTS)
		judge->tallies[judge->tally_count++] = p;
	if (is_of_state(expect) && expect->at != LND_NEVER)
		script_at(run, expect->at, look_on_time, p);
	blind_spots_refuse(run, expect);
}

int judge_open(struct run *run)
{
	const struct drill *drill = run->drill;
	struct judge *judge =
		run_alloc(run, 1, sizeof(*judge) + drill->expect_count * sizeof(struct progress));

	if (!judge)
		return run->error;
	run->judge = judge;
	judge->last_fault = drill->step_count ? LND_NEVER : run->fabric->wall(run);
	judge->lost_before = blind_spots_lost(run);
	judge->tallies = run_alloc(run, drill->expect_count, sizeof(*judge->tallies));
	for (size_t i = 0; i < drill->expect_count && !run->error; i++)
		follow(run, &drill->expects[i], &judge->progress[i]);
	return run->error ?: places_open(run);
}

void judge_close(struct run *run)
{
	if (run->judge)
		free(run->judge->tallies);
	free(run->judge);
	free(run->places);
}

/* A load that broke off may have had failures, even if no operation was seen to end. */
static uint32_t still_measured(const struct run *run, uint32_t measured)
{
	if (run->unmeasured >> TALLY_FAILED & 1)
		measured |= 1U << TALLY_SENT | 1U << TALLY_DELIVERED;
	return measured & ~run->unmeasured;
}

static void judge_expectation(struct run *run, const struct progress *p, struct drill_check *check)
{
	static const char *const kinds[] = { "event", "order", "rail", "counts", "ni", "route" };
	const struct drill_expect *expect = p->expect;

	*check = p->check;
	check->kind = kinds[expect->kind];
	check->line = expect->line;
	check->wanted = expect->text;
	check->measured = still_measured(run, check->measured);
	if (expect->since > run->script_end ||
	    (is_of_state(expect) && !p->was_looked_at && !*check->seen)) {
		check->verdict = DRILL_MISSED;
		check_say(check, "not known: the drill was cut short");
		return;
	}
	if (expect->patterns)
		sighting_judge(&p->sighting, expect, check);
	else if (expect->kind == DRILL_EXPECT_RAIL)
		rails_judge(run, expect, check);
	else if (expect->kind == DRILL_EXPECT_COUNTS)
		judge_counts(p, check);
	places_judge(run, expect, check);
	blind_spots_judge(run, expect, blind_spots_lost(run) - run->judge->lost_before, check);
	if (check->verdict == DRILL_LATE && (run->fabric->is_virtual || run->opts->strict_timing))
		check->verdict = DRILL_MISSED;
}

void judge_verdict(struct run *run)
{
	const struct drill *drill = run->drill;
	struct drill_result *result = run->result;

	result->checks = run_alloc(
		run, RULES + drill->expect_count + drill->step_count + drill->traffic_count + 1,
		sizeof(*result->checks));
	if (!result->checks)
		return;
	result->measured = still_measured(run, result->measured);
	for (int rule = 0; rule < RULES; rule++)
		if (run->broken[rule].kind)
			result->checks[result->check_count++] = run->broken[rule];
	for (size_t i = 0; i < run->drill->expect_count; i++)
		judge_expectation(run, &run->judge->progress[i],
				  &result->checks[result->check_count++]);
	evidence_judge(run);
	for (size_t i = 0; i < result->check_count && !result->failure; i++)
		if (result->checks[i].verdict == DRILL_MISSED)
			result->failure = &result->checks[i];
	result->passed = !result->failure;
}
