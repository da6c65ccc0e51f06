// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* A drill's expectations. */
#include "inject/drill/parse/keys.h"
#include "model/event.h"
#include "util/units.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define MOST_IN_ORDER 64

const char *const drill_count_names[TALLY_COUNTS + 1] = {
	"sent", "delivered", "failed", "lost", "duplicated", "corrupt", "resent", "max_stall", NULL,
};

const char *const drill_load_names[] = { "", "busy", "idle", "light", NULL };

#define WINDOW_KEYS                                     \
	KEY("since", TIME, struct drill_expect, since), \
		KEY("until", TIME, struct drill_expect, until)

static const struct key event_keys[] = {
	{ .name = "event" },  { .name = "times" },
	{ .name = "within" }, KEY("by", TIME, struct drill_expect, by),
	WINDOW_KEYS,	      { 0 },
};

static const struct key never_keys[] = { { .name = "never" }, WINDOW_KEYS, { 0 } };

static const struct key order_keys[] = {
	{ .name = "order" },
	KEY("by", TIME, struct drill_expect, by),
	WINDOW_KEYS,
	{ 0 },
};

static const struct key in_order_keys[] = { { .name = "event" }, { .name = "within" }, { 0 } };

static const struct key rail_keys[] = {
	{ .name = "rail" },
	KEY("before", WORD, struct drill_expect, loads[DRILL_BEFORE], .words = drill_load_names),
	KEY("during", WORD, struct drill_expect, loads[DRILL_DURING], .words = drill_load_names),
	KEY("after", WORD, struct drill_expect, loads[DRILL_AFTER], .words = drill_load_names),
	{ 0 },
};

static const char *const states[] = { "down", "up", NULL };

static const struct key ni_keys[] = {
	{ .name = "ni" },
	KEY("state", WORD, struct drill_expect, up, .words = states),
	{ .name = "health" },
	KEY("at", TIME, struct drill_expect, at),
	{ 0 },
};

static const struct key route_keys[] = {
	{ .name = "route" },
	{ .name = "host" },
	KEY("state", WORD, struct drill_expect, up, .words = states),
	KEY("at", TIME, struct drill_expect, at),
	{ 0 },
};

static const struct key count_keys[] = { { .name = "traffic" }, WINDOW_KEYS, { 0 } };

static const char *field_name_at(size_t index)
{
	const struct lnd_field_info *info = lnd_field_at(index);

	return info ? info->key : NULL;
}

static const char *count_name_at(size_t index)
{
	return drill_count_names[index];
}

static const struct more_keys event_fields = { field_name_at, "or a key of the event" };

static int parse_whole(const char *text, uint64_t *value, struct lnd_error *why)
{
	return parse_number(text, 0, UINT64_MAX, value, why);
}

static int parse_nanoseconds(const char *text, uint64_t *value, struct lnd_error *why)
{
	return parse_whole(text, value, why) ? parse_duration(text, value, why) : 0;
}

static unit_parser parser_of(const struct lnd_field_info *info)
{
	if (strstr(info->key, "_ns"))
		return parse_nanoseconds;
	return strstr(info->key, "bytes") ? parse_size : parse_whole;
}

static int refuse_reason(const struct yaml *value, struct lnd_error *why)
{
#define REASON_NAME(number, constant, name) name,
	static const char *const names[] = { LND_REJECT_REASONS(REASON_NAME) };
	struct guess guess = { .word = value->text };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		guess_offer(&guess, names[i]);
	return keys_unknown(value, "reason", &guess, "use one such as queue-depth or no-listener",
			    why);
}

/* Catch a mistyped name, which would make an event that must not happen pass for ever. */
static int check_host(const struct drill *drill, const struct yaml *value, struct lnd_error *why)
{
	const struct drill_node *node;

	for (node = drill->nodes; node < drill->nodes + drill->node_count; node++)
		if (drill_host_is_of(value->text, node->name))
			return 0;
	return drill_find_node(drill, value, &node, why);
}

static int read_term(const struct drill *drill, const struct yaml *value, struct drill_term *term,
		     struct lnd_error *why)
{
	const struct lnd_field_info *info = lnd_field_named(value->key);
	char text[LND_FIELD_CHARS];
	struct lnd_event ev;
	lnd_nid_t nid = 0;

	term->field = info->field;
	term->numeric = info->type == LND_TYPE_NUMBER;
	if (term->numeric)
		return keys_read_range(value, parser_of(info), &term->range, why);
	if (yaml_expect(value, YAML_SCALAR, why) ||
	    (info->type == LND_TYPE_NID && drill_find_nid(drill, value, &nid, why)) ||
	    (info->field == LND_FIELD_host && check_host(drill, value, why)))
		return -EINVAL;

	/* By way of an event, to get the spelling that events have. */
	lnd_event_init(&ev, LND_EV_NONE);
	if (event_parse(&ev, info->field, nid ? nid_str(nid).text : value->text, why))
		return info->type == LND_TYPE_REASON ? refuse_reason(value, why) :
						       yaml_fail(value, why, "%s", why->text);
	if (event_format(&ev, info->field, text) <= 0 || strlen(text) >= sizeof(term->text))
		return yaml_fail(value, why, "%s must have from 1 to %zu characters", value->key,
				 sizeof(term->text) - 1);
	memcpy(term->text, text, strlen(text) + 1);
	return 0;
}

static int read_kind(const struct yaml *value, enum lnd_event_kind *kind, struct lnd_error *why)
{
	struct guess guess = { .word = value->text };

	if (yaml_expect(value, YAML_SCALAR, why))
		return -EINVAL;
	*kind = lnd_kind_named(value->text);
	if (*kind != LND_EV_NONE)
		return 0;
	for (size_t i = 0; lnd_kind_at(i); i++)
		guess_offer(&guess, lnd_kind_at(i)->name);
	return keys_unknown(value, "event", &guess, "docs/events.md lists them", why);
}

/* The first of @keys holds the kind of event. */
static int read_pattern(const struct drill *drill, const struct yaml *map, const struct key *keys,
			struct drill_expect *expect, struct lnd_error *why)
{
	struct drill_pattern *pattern = &expect->patterns[expect->pattern_count++];
	const struct yaml *within = yaml_get(map, "within");

	pattern->within = LND_NEVER;
	if (keys_read(map, keys, &event_fields, expect, why) ||
	    keys_require(map, keys->name, "ni-down", why) ||
	    read_kind(yaml_get(map, keys->name), &pattern->kind, why))
		return -EINVAL;
	if (within && parse_duration(within->text, &pattern->within, why))
		return keys_blame(within, why);
	for (const struct yaml *value = yaml_first(map); value; value = value->next) {
		if (keys_have(keys, value->key))
			continue;
		if (pattern->term_count == DRILL_MAX_TERMS)
			return yaml_fail(value, why, "an event is matched on at most %d keys",
					 DRILL_MAX_TERMS);
		if (read_term(drill, value, &pattern->terms[pattern->term_count++], why))
			return -EINVAL;
	}
	return 0;
}

static int make_patterns(struct drill_expect *expect, size_t count, struct lnd_error *why)
{
	expect->patterns = calloc(count, sizeof(*expect->patterns));
	return expect->patterns ? 0 : lnd_fail(why, -ENOMEM, "out of memory");
}

static int read_event(const struct drill *drill, const struct yaml *map,
		      struct drill_expect *expect, struct lnd_error *why)
{
	bool never = !yaml_get(map, "event");
	const struct yaml *times = yaml_get(map, "times");
	int err = make_patterns(expect, 1, why);

	expect->times =
		never ? (struct drill_range){ 0, 0 } : (struct drill_range){ 1, UINT64_MAX };
	if (!err)
		err = read_pattern(drill, map, never ? never_keys : event_keys, expect, why);
	if (!err && times)
		err = keys_read_range(times, parse_whole, &expect->times, why);
	return err;
}

static int read_order(const struct drill *drill, const struct yaml *map,
		      struct drill_expect *expect, struct lnd_error *why)
{
	const struct yaml *list = yaml_get(map, "order");
	int err;

	if (keys_read(map, order_keys, NULL, expect, why) || yaml_expect(list, YAML_LIST, why))
		return -EINVAL;
	if (list->count < 2 || list->count > MOST_IN_ORDER)
		return yaml_fail(list, why, "order takes from 2 to %d events", MOST_IN_ORDER);
	err = make_patterns(expect, list->count, why);
	for (const struct yaml *item = yaml_first(list); !err && item; item = item->next)
		err = read_pattern(drill, item, in_order_keys, expect, why);
	return err;
}

/* The node that has the NID must be one that this machine can look at. */
static int read_own_nid(const struct drill *drill, const struct yaml *value, lnd_nid_t *nid,
			struct lnd_error *why)
{
	uint32_t member;
	size_t rail;

	if (drill_find_nid(drill, value, nid, why))
		return -EINVAL;
	if (!drill_node_with(drill, *nid, &member, &rail)->ops->is_in_reach)
		return yaml_fail(value, why, "%s is external, and out of this machine's sight",
				 value->text);
	return 0;
}

static int read_rail(const struct drill *drill, const struct yaml *map, struct drill_expect *expect,
		     struct lnd_error *why)
{
	if (keys_read(map, rail_keys, NULL, expect, why) ||
	    read_own_nid(drill, yaml_get(map, "rail"), &expect->nid, why))
		return -EINVAL;
	if (map->count == 1)
		return yaml_fail(map, why,
				 "say what the rail does before, during or after a fault");
	if (!drill->step_count)
		return yaml_fail(map, why,
				 "a rail is judged around a fault, and there are no steps");
	return 0;
}

static int read_state(const struct drill *drill, const struct yaml *map, const struct key *keys,
		      struct drill_expect *expect, struct lnd_error *why)
{
	if (keys_read(map, keys, NULL, expect, why) || keys_require(map, "state", "up", why))
		return -EINVAL;
	if (expect->at != LND_NEVER && expect->at >= drill->duration)
		return yaml_fail(map, why,
				 "'at' is not before the drill's end; leave it out for that");
	return 0;
}

static int read_route(const struct drill *drill, const struct yaml *map,
		      struct drill_expect *expect, struct lnd_error *why)
{
	const struct yaml *route = yaml_get(map, "route"), *host = yaml_get(map, "host");
	const struct drill_node *gateway = NULL, *node;
	size_t rail;

	if (read_state(drill, map, route_keys, expect, why) ||
	    keys_require(map, "host", drill->nodes[0].name, why) ||
	    drill_find_member(drill, host, host->text, &node, &expect->host, why) ||
	    (strpbrk(route->text, "@/") ?
		     drill_find_nid(drill, route, &expect->nid, why) :
		     drill_find_member(drill, route, route->text, &gateway, &expect->gateway, why)))
		return -EINVAL;
	if (node->kind != DRILL_NODE_KERNEL)
		return yaml_fail(host, why,
				 "only a kernel node's routes are read; expect route-down or "
				 "route-up events of %s",
				 node->name);
	if (!gateway)
		gateway = drill_node_with(drill, expect->nid, &expect->gateway, &rail);
	expect->host += node->first_member;
	expect->gateway += gateway->first_member;
	return 0;
}

static int read_ni(const struct drill *drill, const struct yaml *map, struct drill_expect *expect,
		   struct lnd_error *why)
{
	const struct yaml *ni = yaml_get(map, "ni");
	const struct yaml *health = yaml_get(map, "health");

	expect->health.most = UINT64_MAX;
	if (read_state(drill, map, ni_keys, expect, why) ||
	    (health && keys_read_range(health, parse_whole, &expect->health, why)))
		return -EINVAL;
	return strcmp(ni->text, "all") != 0 ? read_own_nid(drill, ni, &expect->nid, why) : 0;
}

static int find_traffic(const struct drill *drill, const struct yaml *value,
			const struct drill_traffic **traffic, struct lnd_error *why)
{
	struct guess guess = { .word = value->text };

	for (size_t i = 0; i < drill->traffic_count; i++) {
		*traffic = &drill->traffic[i];
		if (!*(*traffic)->name)
			continue;
		if (!strcmp((*traffic)->name, value->text))
			return 0;
		guess_offer(&guess, (*traffic)->name);
	}
	return keys_unknown(value, "traffic", &guess, "give an entry under 'traffic' that 'name'",
			    why);
}

static int read_counts(const struct drill *drill, const struct yaml *map,
		       struct drill_expect *expect, struct lnd_error *why)
{
	static const struct more_keys counts = { count_name_at, "or a count of the summary" };
	const struct yaml *traffic = yaml_get(map, "traffic");

	if (keys_read(map, count_keys, &counts, expect, why) ||
	    (traffic && find_traffic(drill, traffic, &expect->traffic, why)))
		return -EINVAL;
	for (int i = 0; i < TALLY_COUNTS; i++) {
		const struct yaml *value = yaml_get(map, drill_count_names[i]);
		struct drill_range *bounds = &expect->bounds[i];

		if (!value)
			continue;
		if (keys_read_range(value, i == TALLY_MAX_STALL ? parse_duration : parse_whole,
				    bounds, why))
			return -EINVAL;
		if (i == TALLY_MAX_STALL && bounds->least == bounds->most)
			bounds->least = 0;
		expect->bounded |= 1U << i;
	}
	return 0;
}

/* Each kind is known by a key that only it has. */
static const struct {
	const char *key;
	enum drill_expect_kind kind;
	int (*read)(const struct drill *drill, const struct yaml *map, struct drill_expect *expect,
		    struct lnd_error *why);
} kinds[] = {
	{ "event", DRILL_EXPECT_EVENT, read_event }, { "never", DRILL_EXPECT_EVENT, read_event },
	{ "order", DRILL_EXPECT_ORDER, read_order }, { "rail", DRILL_EXPECT_RAIL, read_rail },
	{ "ni", DRILL_EXPECT_NI, read_ni },	     { "route", DRILL_EXPECT_ROUTE, read_route },
};

static int refuse_kind(const struct yaml *map, struct lnd_error *why)
{
	const char *hint =
		"an expectation has event, never, order, rail, ni, route or a count such as failed";

	for (const struct yaml *value = yaml_first(map); value; value = value->next) {
		struct guess guess = { .word = value->key };

		for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
			guess_offer(&guess, kinds[i].key);
		for (int i = 0; i < TALLY_COUNTS; i++)
			guess_offer(&guess, drill_count_names[i]);
		if (guess.best && !lnd_field_named(value->key))
			return keys_unknown(value, "key", &guess, hint, why);
	}
	return yaml_fail(map, why, "%s", hint);
}

static int read_any_kind(const struct drill *drill, const struct yaml *map,
			 struct drill_expect *expect, struct lnd_error *why)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		expect->kind = kinds[i].kind;
		if (yaml_get(map, kinds[i].key))
			return kinds[i].read(drill, map, expect, why);
	}
	expect->kind = DRILL_EXPECT_COUNTS;
	for (int i = 0; i < TALLY_COUNTS; i++)
		if (yaml_get(map, drill_count_names[i]))
			return read_counts(drill, map, expect, why);
	return refuse_kind(map, why);
}

static void write_flow(FILE *out, const struct yaml *value)
{
	if (value->kind != YAML_LIST && value->kind != YAML_MAP) {
		fputs(value->text, out);
		return;
	}
	fputc(value->kind == YAML_MAP ? '{' : '[', out);
	for (const struct yaml *child = yaml_first(value); child; child = child->next) {
		if (child->key)
			fprintf(out, "%s: ", child->key);
		write_flow(out, child);
		fputs(child->next ? ", " : "", out);
	}
	fputc(value->kind == YAML_MAP ? '}' : ']', out);
}

int drill_read_expect(struct drill *drill, const struct yaml *map, struct drill_expect *expect,
		      struct lnd_error *why)
{
	int err = yaml_expect(map, YAML_MAP, why);
	size_t len;
	FILE *out;

	expect->line = map->line;
	expect->until = expect->by = expect->at = LND_NEVER;
	if (!err)
		err = read_any_kind(drill, map, expect, why);
	if (err)
		return err;
	if (expect->since >= expect->until)
		return yaml_fail(map, why, "'since' must come before 'until'");
	if (drill_check_reach(drill, map, expect, why))
		return -EINVAL;
	out = open_memstream(&expect->text, &len);
	if (out)
		write_flow(out, map);
	return out && !fclose(out) ? 0 : lnd_fail(why, -ENOMEM, "out of memory");
}
