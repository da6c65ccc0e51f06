// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * The times that a drill names are those of its script. That follows the drill's clock, but stands
 * still from the end of each fault with "settle" until recovery is full. Traffic goes on meanwhile.
 */
#include "inject/drill/runner.h"

#include <stdlib.h>
#include <sys/param.h>

struct pause {
	uint64_t at;
	uint64_t behind; /* how far the script is behind the clock, once this is over */
	const struct drill_step *step;
};

struct entrance {
	struct entrance *next;
	struct run *run;
	uint64_t when;
	void (*fn)(void *ctx);
	void *ctx;
};

struct script {
	struct entrance *entrances;
	size_t count, over;
	struct pause pauses[];
};

static int compare_pauses(const void *left, const void *right)
{
	const struct pause *a = left, *b = right;

	if (a->at != b->at)
		return a->at < b->at ? -1 : 1;
	return a->step < b->step ? -1 : 1;
}

int script_open(struct run *run)
{
	const struct drill *drill = run->drill;
	struct script *script =
		run_alloc(run, 1, sizeof(*script) + drill->step_count * sizeof(struct pause));

	if (!script)
		return run->error;
	run->script = script;
	for (const struct drill_step *s = drill->steps; s < drill->steps + drill->step_count; s++)
		if (s->settle)
			script->pauses[script->count++] =
				(struct pause){ .at = drill_step_end(s), .step = s };
	qsort(script->pauses, script->count, sizeof(struct pause), compare_pauses);
	return 0;
}

void script_close(struct run *run)
{
	for (struct entrance *entrance; run->script && (entrance = run->script->entrances);) {
		run->script->entrances = entrance->next;
		free(entrance);
	}
	free(run->script);
}

uint64_t script_lag(const struct run *run)
{
	return run->script->over ? run->script->pauses[run->script->over - 1].behind : 0;
}

static uint64_t next_pause(const struct script *script)
{
	return script->over < script->count ? script->pauses[script->over].at : LND_NEVER;
}

uint64_t script_time(const struct run *run, uint64_t time)
{
	const struct script *script = run->script;
	uint64_t latest = next_pause(script);

	for (size_t i = script->over; i--; latest = script->pauses[i].at)
		if (time >= script->pauses[i].at + script->pauses[i].behind)
			return MIN(time - script->pauses[i].behind, latest);
	return MIN(time, latest);
}

bool script_has_come(struct run *run, uint64_t when)
{
	return when < next_pause(run->script) && when + script_lag(run) <= run_now(run);
}

uint64_t script_due(struct run *run, uint64_t when)
{
	uint64_t soonest = when + script_lag(run);

	return when < next_pause(run->script) ? soonest :
						MAX(soonest, run_now(run) + SETTLE_LOOK_NS);
}

static void enter(void *ctx)
{
	struct entrance *entrance = ctx;
	struct run *run = entrance->run;

	if (script_has_come(run, entrance->when))
		entrance->fn(entrance->ctx);
	else if (!run->ended)
		run_at(run, script_due(run, entrance->when), enter, entrance);
}

void script_at(struct run *run, uint64_t when, void (*fn)(void *ctx), void *ctx)
{
	struct entrance *entrance;

	if (when < next_pause(run->script))
		return run_at(run, when + script_lag(run), fn, ctx);
	entrance = run_alloc(run, 1, sizeof(*entrance));
	if (!entrance)
		return;
	*entrance = (struct entrance){ run->script->entrances, run, when, fn, ctx };
	run->script->entrances = entrance;
	run_at(run, script_due(run, when), enter, entrance);
}

const struct drill_step *script_awaits(const struct run *run)
{
	const struct script *script = run->script;

	return script->over < script->count ? script->pauses[script->over].step : NULL;
}

void script_resume(struct run *run)
{
	struct pause *pause = &run->script->pauses[run->script->over++];

	pause->behind = run_now(run) - pause->at;
}
