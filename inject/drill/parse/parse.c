// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* A drill's top level. */
#include "inject/drill/parse/keys.h"
#include "inject/drill/parse/routing.h"

#include <errno.h>
#include <lnd/sim.h>
#include <stdlib.h>
#include <string.h>

static const char *const top_names[] = { "name",  "description", "seed",  "duration", "link",
					 "nodes", "traffic",	 "steps", "expect",   NULL };

static const struct yaml_options yaml_options = { .max_size = DRILL_MAX_BYTES, .keys = top_names };

static const struct key top_keys[] = {
	KEY("name", NAME, struct drill, name, .may_be_empty = true),
	KEY("description", TEXT, struct drill, description, .may_be_empty = true),
	KEY("seed", NUMBER, struct drill, seed),
	KEY("duration", TIME, struct drill, duration, .least = 1),
	{ .name = "link" },
	{ .name = "nodes" },
	{ .name = "traffic" },
	{ .name = "steps" },
	{ .name = "expect" },
	{ 0 },
};

static int read_speed(const struct yaml *value, uint64_t *bits_per_sec, struct lnd_error *why)
{
	char *unit;
	double number = strtod(value->text, &unit);

	unit += strspn(unit, " ");
	if (!strcmp(unit, "Gb/s") || !strcmp(unit, "Gbps"))
		number *= 1e9;
	else if (!strcmp(unit, "Mb/s") || !strcmp(unit, "Mbps"))
		number *= 1e6;
	else
		number = 0;
	if (!(number >= 1e6 && number <= 1e13))
		return yaml_fail(value, why,
				 "speed is '%.32s', but must be from 1Mb/s to 10000Gb/s",
				 value->text);
	*bits_per_sec = (uint64_t)number;
	return 0;
}

#define ADAPTER_NAME(constant, name, meaning) name,
const char *const drill_adapter_names[] = { LND_SIM_ADAPTERS(ADAPTER_NAME) NULL };

static int read_link(struct drill *drill, const struct yaml *map, struct lnd_error *why)
{
	static const struct key keys[] = {
		{ .name = "speed" },
		KEY("latency", TIME, struct drill, latency, .least = 1, .most = LND_SEC),
		KEY("disorder", NUMBER, struct drill, disorder, .most = 100),
		KEY("adapter", WORD, struct drill, adapter, .words = drill_adapter_names),
		{ 0 },
	};
	const struct yaml *speed = yaml_get(map, "speed");

	if (map && keys_read(map, keys, NULL, drill, why))
		return -EINVAL;
	return speed ? read_speed(speed, &drill->bits_per_sec, why) : 0;
}

/* Make room for the items of @section, which may be absent or empty. */
static void *make_items(const struct yaml *section, enum yaml_kind kind, size_t size, int *err,
			struct lnd_error *why)
{
	void *items;

	if (*err || !section || section->kind == YAML_EMPTY)
		return NULL;
	*err = yaml_expect(section, kind, why);
	if (!*err && section->count > DRILL_MAX_ITEMS)
		*err = yaml_fail(section, why, "%s has %u entries, but the most is %d",
				 section->key, section->count, DRILL_MAX_ITEMS);
	if (*err)
		return NULL;
	items = calloc(section->count + 1, size);
	if (!items)
		*err = lnd_fail(why, -ENOMEM, "%s: out of memory", section->file);
	return items;
}

static int read_sections(struct drill *d, const struct yaml *root, struct lnd_error *why)
{
	const struct yaml *nodes = yaml_get(root, "nodes");
	const struct yaml *traffic = yaml_get(root, "traffic");
	const struct yaml *steps = yaml_get(root, "steps");
	const struct yaml *expects = yaml_get(root, "expect");
	const struct yaml *item;
	int err = 0;

	if (!yaml_first(nodes))
		return yaml_fail(
			nodes, why,
			"nodes must name some, such as 'client: {nids: [192.0.2.1@o2ib]}'");
	d->nodes = make_items(nodes, YAML_MAP, sizeof(*d->nodes), &err, why);
	d->traffic = make_items(traffic, YAML_LIST, sizeof(*d->traffic), &err, why);
	d->steps = make_items(steps, YAML_LIST, sizeof(*d->steps), &err, why);
	d->expects = make_items(expects, YAML_LIST, sizeof(*d->expects), &err, why);

	/* An item joins its count once read, so that it is checked only against those before. */
	for (item = yaml_first(nodes); !err && item; item = item->next, d->node_count++)
		err = drill_read_node(d, item, &d->nodes[d->node_count], why);
	item = yaml_first(nodes);
	for (size_t i = 0; !err && !d->unbound && i < d->node_count; i++, item = item->next)
		err = drill_check_gateways(d, item, &d->nodes[i], why);
	for (item = yaml_first(traffic); !err && item; item = item->next, d->traffic_count++)
		err = drill_read_traffic(d, item, &d->traffic[d->traffic_count], why);
	for (item = yaml_first(steps); !err && item; item = item->next, d->step_count++)
		err = drill_read_step(d, item, &d->steps[d->step_count], why);
	for (item = yaml_first(expects); !err && item; item = item->next, d->expect_count++)
		err = drill_read_expect(d, item, &d->expects[d->expect_count], why);
	return err;
}

static void name_after_file(struct drill *drill, const char *file)
{
	const char *base = basename(file);
	const char *dot = strrchr(base, '.');

	snprintf(drill->name, sizeof(drill->name), "%.*s",
		 (int)(dot && dot != base ? (size_t)(dot - base) : strlen(base)), base);
}

static int read_root(struct drill *drill, const struct yaml *root, const char *file,
		     struct lnd_error *why)
{
	if (root->kind != YAML_MAP)
		return lnd_fail(why, -EINVAL,
				"%s:1: this is no drill: it needs 'nodes:' and 'duration:'", file);
	drill->seed = 1;
	if (keys_read(root, top_keys, NULL, drill, why) ||
	    keys_require(root, "nodes", "{client: {nids: [192.0.2.1@o2ib]}}", why) ||
	    keys_require(root, "duration", "5s", why) ||
	    read_link(drill, yaml_get(root, "link"), why))
		return -EINVAL;
	if (!*drill->name)
		name_after_file(drill, file);
	return read_sections(drill, root, why);
}

static void free_sections(struct drill *drill)
{
	for (size_t i = 0; i < drill->expect_count; i++) {
		free(drill->expects[i].text);
		free(drill->expects[i].patterns);
	}
	for (size_t i = 0; i < drill->node_count; i++) {
		hostlist_free(&drill->nodes[i].hosts);
		free(drill->nodes[i].host_nids);
		free(drill->nodes[i].routes);
	}
	free(drill->expects);
	free(drill->steps);
	free(drill->traffic);
	free(drill->nodes);
}

int drill_read_again(struct drill *drill, const struct agents *agents, struct lnd_error *why)
{
	struct drill again = { .yaml = drill->yaml,
			       .places = drill->places,
			       .place_count = drill->place_count,
			       .agents = agents };
	struct lnd_error cause;
	int err;

	memcpy(again.name, drill->name, sizeof(again.name));
	err = read_root(&again, drill->yaml->root, drill->yaml->name, &cause);
	free_sections(err ? &again : drill);
	if (err)
		return lnd_fail(why, err, "%s", cause.text);
	*drill = again;
	return 0;
}

/* Takes @yaml over. */
static int drill_from_yaml(struct yaml_file *yaml, const char *file, struct drill **out,
			   struct lnd_error *why)
{
	struct drill *drill = calloc(1, sizeof(*drill));
	struct lnd_error cause = { "out of memory" };
	int err = drill ? read_root(drill, yaml->root, file, &cause) : -ENOMEM;

	if (!err && drill->hosted_count && !(drill->yaml = malloc(sizeof(*yaml))))
		err = -ENOMEM;
	if (!err && drill->yaml)
		*drill->yaml = *yaml;
	else
		yaml_file_free(yaml);
	if (err) {
		drill_free(drill);
		return lnd_fail(why, err, "%s", cause.text);
	}
	*out = drill;
	return 0;
}

int drill_parse(const char *text, size_t len, const char *file, struct drill **out,
		struct lnd_error *why)
{
	struct yaml_file yaml;
	int err = yaml_load_memory(file, text, len, &yaml_options, &yaml, why);

	return err ? err : drill_from_yaml(&yaml, file, out, why);
}

int drill_load(const char *path, struct drill **out, struct lnd_error *why)
{
	struct yaml_file yaml;
	int err = yaml_load(path, &yaml_options, &yaml, why);

	return err ? err : drill_from_yaml(&yaml, path, out, why);
}

void drill_free(struct drill *drill)
{
	if (!drill)
		return;
	free_sections(drill);
	if (drill->yaml)
		yaml_file_free(drill->yaml);
	free(drill->yaml);
	free(drill);
}
