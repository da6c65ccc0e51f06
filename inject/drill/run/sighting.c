// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "inject/drill/run/sighting.h"

#include "inject/drill/runner.h"
#include "model/event.h"
#include "util/text.h"
#include "util/units.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static bool is_fixed_name(enum lnd_field field)
{
	return field == LND_FIELD_cause || field == LND_FIELD_op || field == LND_FIELD_state ||
	       field == LND_FIELD_blame;
}

static void note_terms(struct sighting *s, const struct drill_pattern *pattern,
		       const struct lnd_event *ev)
{
	char text[LND_FIELD_CHARS];

	for (size_t i = 0; i < pattern->term_count; i++) {
		const struct drill_term *term = &pattern->terms[i];
		struct guess guess = { .word = term->text };

		if (event_format(ev, term->field, text) < 0)
			continue;
		s->keys_seen |= 1U << i;
		if (is_fixed_name(term->field) && strcmp(text, term->text) != 0)
			guess_offer(&guess, text);
		if (guess.best)
			snprintf(s->misspelt, sizeof(s->misspelt),
				 "%.40s, where the drill has %.32s", text, term->text);
	}
}

void sighting_offer(struct sighting *s, const struct drill_expect *expect,
		    const struct lnd_event *ev, uint64_t at, uint64_t last_fault,
		    bool only_by_source)
{
	size_t index = expect->kind == DRILL_EXPECT_ORDER ? s->matches : 0;
	const struct drill_pattern *pattern = &expect->patterns[index];
	uint64_t from = index ? s->last_time : last_fault;
	char said[sizeof(s->nearest)];
	size_t misses;

	if (index == expect->pattern_count || ev->kind != pattern->kind ||
	    (only_by_source && !drill_pattern_term(pattern, LND_FIELD_source)))
		return;
	if (!expect->times.least)
		note_terms(s, pattern, ev);
	misses = drill_pattern_misses(pattern, ev, said, sizeof(said));
	if (misses || at < expect->since || at >= expect->until ||
	    (pattern->within != LND_NEVER && from == LND_NEVER)) {
		if (!s->others++ || misses < s->fewest_misses) {
			s->fewest_misses = misses;
			s->nearest_at = at;
			memcpy(s->nearest, said, strlen(said) + 1);
		}
		return;
	}
	if (index == s->matches && !s->late_by && ev->time > from &&
	    ev->time - from > pattern->within) {
		s->late_by = ev->time - from;
		s->late_pattern = index;
	}
	if (!s->matches++)
		s->first_at = at;
	s->last_at = at;
	s->last_time = ev->time;
	s->others = 0;
}

/* Off the simulator, the clock stays at 0 while the nodes connect. */
static struct unit_text moment(uint64_t at)
{
	return at ? duration_str(at) : (struct unit_text){ "the start" };
}

static void tell_nearest(const struct sighting *s, const char *kind, struct drill_check *check)
{
	if (!s->others)
		return;
	if (s->others == 1)
		check_say(check, "; the only %s", kind);
	else
		check_say(check, "; of %" PRIu64 " %s events the nearest", s->others, kind);
	if (s->fewest_misses)
		check_say(check, ", at %s, has {%s}", moment(s->nearest_at).text, s->nearest);
	else
		check_say(check, " was at %s, outside the time given", moment(s->nearest_at).text);
}

static bool is_usual_key(enum lnd_event_kind kind, const struct lnd_field_info *field)
{
	const struct lnd_kind_info *info = lnd_kind_at(0);
	char keys[LND_FIELD_CHARS], key[40];

	for (size_t i = 1; info->kind != kind; i++)
		info = lnd_kind_at(i);
	snprintf(keys, sizeof(keys), " %s ", info->fields);
	snprintf(key, sizeof(key), " %s ", field->key);
	return field->type == LND_TYPE_FLAG || strstr(keys, key);
}

static void judge_absence(const struct sighting *s, const struct drill_pattern *pattern,
			  struct drill_check *check)
{
	const char *kind = lnd_kind_name(pattern->kind);

	for (size_t i = 0; i < pattern->term_count; i++) {
		const struct lnd_field_info *field = lnd_field_at(pattern->terms[i].field);

		if (s->keys_seen >> i & 1 || is_usual_key(pattern->kind, field))
			continue;
		check->verdict = DRILL_MISSED;
		check_say(check, ", but %s came, and has no '%s'; docs/events.md gives its keys",
			  kind, field->key);
	}
	if (*s->misspelt) {
		check->verdict = DRILL_MISSED;
		check_say(check, ", but %s came with %s; correct the spelling", kind, s->misspelt);
	}
}

static void judge_event_count(const struct sighting *s, const struct drill_expect *expect,
			      struct drill_check *check)
{
	const char *kind = lnd_kind_name(expect->patterns->kind);

	check->verdict = range_has(expect->times, s->matches) ? DRILL_MET : DRILL_MISSED;
	if (s->matches > 1)
		check_say(check, "%" PRIu64 " times, first ", s->matches);
	else if (s->matches && check->verdict == DRILL_MISSED)
		check_say(check, "once, ");
	if (s->matches)
		check_say(check, "at %s", moment(s->first_at).text);
	else if (check->verdict == DRILL_MET || s->others)
		check_say(check, "none");
	else
		check_say(check, "no %s event at all", kind);
	if (!s->matches && check->verdict == DRILL_MISSED)
		tell_nearest(s, kind, check);
	else if (!s->matches && s->others)
		judge_absence(s, expect->patterns, check);
}

static void judge_order(const struct sighting *s, const struct drill_expect *expect,
			struct drill_check *check)
{
	const char *awaited;

	if (s->matches == expect->pattern_count) {
		check_say(check, "from %s to %s", moment(s->first_at).text,
			  moment(s->last_at).text);
		return;
	}
	awaited = lnd_kind_name(expect->patterns[s->matches].kind);
	check->verdict = DRILL_MISSED;
	check_say(check, "no such %s", awaited);
	if (s->matches)
		check_say(check, " after the %s at %s",
			  lnd_kind_name(expect->patterns[s->matches - 1].kind),
			  moment(s->last_at).text);
	tell_nearest(s, awaited, check);
}

void sighting_judge(const struct sighting *s, const struct drill_expect *expect,
		    struct drill_check *check)
{
	bool is_order = expect->kind == DRILL_EXPECT_ORDER;

	(is_order ? judge_order : judge_event_count)(s, expect, check);
	if (check->verdict != DRILL_MET || !s->matches)
		return;
	if (s->late_by)
		check_say(check, ", but the %s came %s after %s",
			  lnd_kind_name(expect->patterns[s->late_pattern].kind),
			  duration_str(s->late_by).text,
			  s->late_pattern ? "the event before it" : "the fault");
	if (s->late_by || (is_order ? s->last_at : s->first_at) > expect->by)
		check->verdict = DRILL_LATE;
}
