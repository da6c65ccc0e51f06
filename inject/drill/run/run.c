// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* The course of a run. */
#include "inject/drill/hosts.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define AUDITS 8 /* in a run, besides one at each step */

int run_fail(struct run *run, int err, const char *format, ...)
{
	va_list args;

	if (run->error)
		return run->error;
	run->error = err;
	va_start(args, format);
	vsnprintf(run->why.text, sizeof(run->why.text), format, args);
	va_end(args);
	if (run->world)
		run->fabric->pause(run);
	return err;
}

void *run_alloc(struct run *run, size_t count, size_t size)
{
	void *memory = calloc(count ? count : 1, size);

	if (!memory)
		run_fail(run, -ENOMEM, "out of memory");
	return memory;
}

void run_at(struct run *run, uint64_t when, void (*fn)(void *ctx), void *ctx)
{
	if (run->fabric->timer(run, when, fn, ctx))
		run_fail(run, -ENOMEM, "out of memory");
}

bool run_is_stopped(struct run *run)
{
	if (run->opts->stop && *run->opts->stop)
		run_fail(run, -EINTR, "interrupted");
	return run->error != 0;
}

void run_cut_short(struct run *run)
{
	run->is_cut_short = true;
	run->fabric->pause(run);
}

/* SplitMix64. */
uint64_t run_random(struct run *run)
{
	uint64_t bits = run->random += 0x9e3779b97f4a7c15ULL;

	bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9ULL;
	bits = (bits ^ bits >> 27) * 0x94d049bb133111ebULL;
	return bits ^ bits >> 31;
}

struct member *run_member_with(struct run *run, lnd_nid_t nid, size_t *rail)
{
	uint32_t index = 0;
	const struct drill_node *node = drill_node_with(run->drill, nid, &index, rail);

	return &run->members[node->first_member + index];
}

void run_publish(struct run *run, const struct lnd_event *ev, uint64_t at)
{
	judge_event(run, ev, at);
	settle_event(run, ev);
	if (run->opts->event)
		run->opts->event(run->opts->ctx, ev);
}

void run_report(struct run *run, const struct lnd_event *ev)
{
	if (run->fabric->event) {
		run->fabric->event(run, ev);
		return;
	}
	rails_event(run, ev);
	run_publish(run, ev, run_now(run));
}

static void play_until(struct run *run, uint64_t when)
{
	do
		run->fabric->advance(run, script_due(run, when));
	while (!script_has_come(run, when) && !run->is_cut_short && !run_is_stopped(run) &&
	       !run->broken[RULE_VIOLATION].kind);
}

static void play(struct run *run)
{
	uint64_t duration = run->drill->duration;

	history_start(run);
	steps_start(run);
	workload_start(run);
	settle_start(run);
	for (uint64_t part = 1; part <= AUDITS && !run->is_cut_short && !run_is_stopped(run);
	     part++) {
		play_until(run, duration * part / AUDITS);
		rules_audit(run);
	}
	run->script_end = run->is_cut_short ? script_time(run, run_now(run)) : LND_NEVER;
	rails_end(run);
	run->ended = true;
	steps_end(run);
	workload_finish(run);
	hosts_catch_up(run);
	history_end(run);
	if (run_is_stopped(run))
		return;
	judge_last_look(run);
	if (run->fabric->is_virtual)
		rules_check_at_rest(run);
	rules_audit(run);
}

static void list_member(struct run *run, const struct drill_node *spec, uint32_t index)
{
	struct member *member = &run->members[spec->first_member + index];

	*member = (struct member){ .run = run, .spec = spec, .index = index };
	snprintf(member->party.name, sizeof(member->party.name), spec->count == 1 ? "%s" : "%s-%u",
		 spec->name, index + 1);
}

static int list_members(struct run *run)
{
	const struct drill *drill = run->drill;

	run->members = run_alloc(run, drill->member_count, sizeof(*run->members));
	for (size_t n = 0; run->members && n < drill->node_count; n++)
		for (uint32_t i = 0; i < drill->nodes[n].count; i++)
			list_member(run, &drill->nodes[n], i);
	return run->error;
}

static int open_parts(struct run *run)
{
	if (list_members(run) || script_open(run) || history_open(run) || run->fabric->open(run) ||
	    steps_open(run) || judge_open(run) || workload_open(run) || rails_open(run) ||
	    members_open(run) || rails_check_counters(run))
		return run->error;
	return 0;
}

int drill_run(const struct drill *drill, const struct drill_run_opts *opts,
	      struct drill_result *result, struct lnd_error *why)
{
	static const struct fabric *const fabrics[] = {
		[DRILL_ON_SIM] = &drill_sim_fabric,
		[DRILL_ON_VERBS] = &drill_verbs_fabric,
		[DRILL_ON_OFI] = &drill_ofi_fabric,
	};
	struct run run = {
		.drill = drill, .opts = opts, .fabric = fabrics[opts->on], .result = result
	};

	*result = (struct drill_result){ .seed = opts->has_seed ? opts->seed : drill->seed };
	run.random = result->seed;
	if (!open_parts(&run)) {
		uint64_t started = run.fabric->stopwatch(&run);

		play(&run);
		result->elapsed = run.fabric->stopwatch(&run) - started;
	}
	run.ended = true;
	members_close(&run);
	workload_stop(&run);
	run.fabric->close(&run);
	if (!run.error)
		judge_verdict(&run);
	workload_close(&run);
	rails_close(&run);
	judge_close(&run);
	steps_close(&run);
	script_close(&run);
	free(run.chronicler);
	free(run.members);
	if (!run.error)
		return 0;
	if (!opts->keeps_series || !run.struck)
		drill_result_free(result);
	return lnd_fail(why, run.error, "%s", run.why.text);
}

void drill_result_free(struct drill_result *result)
{
	free(result->checks);
	free(result->ways);
	history_free(&result->history);
	*result = (struct drill_result){ 0 };
}
