// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Greedy shrinking: drop lines, then keys, then halve numbers, until nothing more can go. */
#include "inject/soak/trial.h"

#include <string.h>

struct shrinker {
	struct plan *plan;
	int (*fails)(const struct plan *plan, void *ctx);
	void *ctx;
	bool changed, ended;
};

static bool still_fails(struct shrinker *s)
{
	int verdict = s->ended ? 0 : s->fails(s->plan, s->ctx);

	s->ended |= verdict < 0;
	s->changed |= verdict > 0;
	return verdict > 0;
}

/* A line without terms is not written. */
static void drop_line(struct shrinker *s, struct plan_line *line)
{
	size_t count = line->term_count;

	if (!count || line->pinned)
		return;
	line->term_count = 0;
	if (!still_fails(s))
		line->term_count = count;
}

static void drop_terms(struct shrinker *s, struct plan_line *line)
{
	for (size_t i = line->term_count; i-- > 0;) {
		struct plan_line before = *line;

		if (!(line->terms[i].freedom & PLAN_DROP))
			continue;
		memmove(&line->terms[i], &line->terms[i + 1],
			(--line->term_count - i) * sizeof(line->terms[0]));
		if (!still_fails(s))
			*line = before;
	}
}

/* Times stay whole microseconds, and lose digits as they go. */
static uint64_t half_of(const struct plan_term *term)
{
	uint64_t half = term->number / 2, unit = LND_USEC;

	if (term->format != PLAN_TIME)
		return half;
	while (half / unit >= 100)
		unit *= 10;
	return half / unit * unit;
}

static void halve_terms(struct shrinker *s, struct plan_line *line)
{
	for (struct plan_term *term = line->terms; term < line->terms + line->term_count; term++) {
		while (term->freedom & PLAN_HALVE && half_of(term)) {
			uint64_t before = term->number;

			term->number = half_of(term);
			if (!still_fails(s)) {
				term->number = before;
				break;
			}
		}
	}
}

void plan_shrink(struct plan *plan, int (*fails)(const struct plan *plan, void *ctx), void *ctx)
{
	static void (*const passes[])(struct shrinker *,
				      struct plan_line *) = { drop_line, drop_terms, halve_terms,
							      NULL };
	struct shrinker s = { .plan = plan, .fails = fails, .ctx = ctx, .changed = true };

	while (s.changed && !s.ended) {
		s.changed = false;
		for (size_t pass = 0; passes[pass]; pass++)
			for (size_t i = plan->line_count; i-- > 0;)
				passes[pass](&s, &plan->lines[i]);
	}
}
