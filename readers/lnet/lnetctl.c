// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "readers/lnet/lnetctl.h"

#include "model/settings/config.h"
#include "readers/lnet/value.h"
#include "util/text.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static const char *const sections[] = { "net",	   "ip2nets",  "global", "route",      "peer",
					"routing", "buffers",  "numa",	 "statistics", "udsp",
					"ping",	   "discover", "show",	 "add",	       "del",
					"set",	   "manage",   NULL };

const struct yaml_options lnetctl_yaml_options = { .max_size = CONFIG_MAX_SIZE,
						   .allow_duplicates = true,
						   .keys = sections };

static const struct layout {
	const char *section;
	enum lnetctl_part entry;
	enum lnetctl_part member;
	const char *members; /* the key of their list in an entry */
} layouts[] = {
	{ "net", LNETCTL_NET, LNETCTL_NI, "local NI(s)" },
	{ "ip2nets", LNETCTL_NET, LNETCTL_NI, "local NI(s)" },
	{ "peer", LNETCTL_PEER, LNETCTL_PEER_NI, "peer ni" },
	{ "route", .entry = LNETCTL_ROUTE },
	{ "routing", .entry = LNETCTL_ROUTING },
};

bool lnetctl_starts_section(const char *line)
{
	const char *key = line + strspn(line, " \t");
	size_t len = strcspn(key, ": \t");

	line = key + len + strspn(key + len, " \t");
	if (*line != ':' || !strchr("#[{", line[1 + strspn(line + 1, " \t")]))
		return false;
	for (const char *const *section = sections; *section; section++)
		if (strlen(*section) == len && !strncmp(*section, key, len))
			return true;
	return false;
}

static int walk_section(const struct yaml *section, const struct layout *layout,
			lnetctl_visitor *visit, void *context)
{
	int err = 0;

	for (const struct yaml *entry = section->first; entry && !err; entry = entry->next) {
		const struct yaml *list = layout->members ? yaml_get(entry, layout->members) : NULL;

		if (entry->kind != YAML_EMPTY)
			err = visit(layout->entry, entry, context);
		for (const struct yaml *item = yaml_first(list); item && !err; item = item->next)
			if (item->kind != YAML_EMPTY)
				err = visit(layout->member, item, context);
	}
	return err;
}

int lnetctl_walk(const struct yaml *root, lnetctl_visitor *visit, void *context)
{
	int err = 0;

	if (root->kind != YAML_MAP)
		return 0;
	for (const struct yaml *section = root->first; section && !err; section = section->next) {
		err = visit(LNETCTL_SECTION, section, context);
		for (size_t i = 0; i < ARRAY_SIZE(layouts) && !err; i++)
			if (!strcmp(section->key, layouts[i].section))
				err = walk_section(section, &layouts[i], visit, context);
	}
	return err;
}

static const char *text_of(const struct yaml *map, const char *key)
{
	const struct yaml *value = yaml_get(map, key);

	return value ? value->text : "";
}

static enum tri flag_of(const char *text)
{
	struct reading number = lnet_number(text);

	return number.known ? tri_of(number.value) : TRI_UNKNOWN;
}

/* The flag is right in the section of a backup, and else in its last entry. */
enum tri lnetctl_forwards(const struct yaml *root)
{
	const struct yaml *routing = yaml_get(root, "routing");

	for (const struct yaml *entry = yaml_first(routing); entry; entry = entry->next)
		if (yaml_get(entry, "enable"))
			routing = entry;
	return flag_of(text_of(routing, "enable"));
}

/* The sum of those of @keys, which end with NULL, that are in @map. */
static struct reading sum_of(const struct yaml *map, const char *const *keys)
{
	struct reading sum = { 0 };

	for (; *keys; keys++) {
		struct reading part = lnet_number(text_of(map, *keys));

		if (part.known)
			sum = reading_of((int64_t)((uint64_t)sum.value + (uint64_t)part.value));
	}
	return sum;
}

#define SUM_OF(map, ...) sum_of(map, (const char *const[]){ __VA_ARGS__, NULL })

/* Both "statistics" and "health stats" count drops, and one drop may be in both. */
static struct reading drops_of(const struct yaml *entry)
{
	struct reading counted = SUM_OF(yaml_get(entry, "statistics"), "drop_count");
	struct reading blamed = SUM_OF(yaml_get(entry, "health stats"), "dropped");

	return counted.known && counted.value >= blamed.value ? counted : blamed;
}

void lnetctl_ni_state(const struct yaml *entry, struct ni_state *ni)
{
	const struct yaml *health = yaml_get(entry, "health stats");
	const struct yaml *totals = yaml_get(entry, "statistics");
	const struct yaml *netdev = yaml_first(yaml_get(entry, "interfaces"));

	if (lnet_state(text_of(entry, "status")) != TRI_UNKNOWN)
		ni->status = lnet_state(text_of(entry, "status"));
	ni->fatal = flag_of(text_of(health, "fatal_error"));
	ni->health = lnet_number(text_of(health, "health value"));
	ni->sent_messages = lnet_number(text_of(totals, "send_count"));
	ni->received_messages = lnet_number(text_of(totals, "recv_count"));
	ni->drops = drops_of(entry);
	ni->timeouts = SUM_OF(health, "timeouts");
	ni->failures = SUM_OF(health, "interrupts", "aborted", "no route", "error");
	snprintf(ni->netdev, sizeof(ni->netdev), "%s", netdev ? netdev->text : "");
}

struct state_walk {
	struct snapshot *out;
	size_t earlier_nis;
	lnd_nid_t primary;
};

static uint32_t line_of(const struct yaml *entry, const char *key)
{
	return (yaml_get(entry, key) ?: entry)->line;
}

static lnd_nid_t nid_of(const struct state_walk *walk, const struct yaml *entry, const char *key)
{
	return snapshot_read_nid(walk->out, text_of(entry, key), line_of(entry, key));
}

/* A net's own entry may stand for its one NI. In settings, an NI has no status and may lack a NID.
 */
static int add_ni(const struct state_walk *walk, const struct yaml *entry)
{
	bool is_live = *text_of(entry, "nid") || yaml_get(entry, "status");
	lnd_nid_t nid = is_live ? nid_of(walk, entry, "nid") : 0;
	struct ni_state *ni = NULL;

	if (!nid)
		return 0;
	for (size_t i = 0; i < walk->earlier_nis; i++)
		if (walk->out->nis[i].nid == nid)
			ni = &walk->out->nis[i];
	ni = ni ?: snapshot_add_ni(walk->out);
	if (!ni)
		return -ENOMEM;
	ni->nid = nid;
	ni->line = line_of(entry, "nid");
	lnetctl_ni_state(entry, ni);
	return 0;
}

static int add_peer_ni(const struct state_walk *walk, const struct yaml *entry)
{
	lnd_nid_t nid = nid_of(walk, entry, "nid");
	struct peer_ni_state *peer = nid ? snapshot_add_peer_ni(walk->out) : NULL;

	if (!peer)
		return nid ? -ENOMEM : 0;
	*peer = (struct peer_ni_state){
		.nid = nid,
		.primary = walk->primary,
		.line = line_of(entry, "nid"),
		.up = lnet_state(text_of(entry, "state")),
		.health = lnet_number(text_of(yaml_get(entry, "health stats"), "health value")),
		.credits = lnet_credits(text_of(entry, "available_tx_credits")),
		.min_credits = lnet_credits(text_of(entry, "min_tx_credits")),
		.drops = drops_of(entry),
		.timeouts = SUM_OF(yaml_get(entry, "health stats"), "timeout", "network timeout"),
		.failures = SUM_OF(yaml_get(entry, "health stats"), "error"),
	};
	return 0;
}

/* In settings, a route has no state and its gateway may be a range. */
static int add_route(const struct state_walk *walk, const struct yaml *entry)
{
	lnd_nid_t gateway = yaml_get(entry, "state") ? nid_of(walk, entry, "gateway") : 0;
	struct route_state *route = gateway ? snapshot_add_route(walk->out) : NULL;

	if (!route)
		return gateway ? -ENOMEM : 0;
	route->gateway = gateway;
	route->line = line_of(entry, "gateway");
	route->up = lnet_state(text_of(entry, "state"));
	lnd_net_parse(text_of(entry, "net"), &route->net, NULL);
	return 0;
}

/* "- cpt[0]:" has the pools under it, or beside it. */
static int add_buffers(const struct state_walk *walk, const struct yaml *entry)
{
	const struct yaml *cpt = entry->kind == YAML_MAP ? entry->first : NULL;

	for (int size = 0; cpt && !strncmp(cpt->key, "cpt[", 4) && size < BUFFER_SIZES; size++) {
		const struct yaml *pool =
			yaml_get(cpt->first ? cpt : entry, buffer_size_name(size));
		struct buffer_state *buffers = pool ? snapshot_add_buffers(walk->out) : NULL;

		if (pool && !buffers)
			return -ENOMEM;
		if (pool)
			*buffers = (struct buffer_state){
				.size = size,
				.partition = strtoul(cpt->key + 4, NULL, 10),
				.line = pool->line,
				.count = lnet_number(text_of(pool, "nbuffers")),
				.free = lnet_credits(text_of(pool, "credits")),
				.min_free = lnet_credits(text_of(pool, "mincredits")),
			};
	}
	return 0;
}

static int add_state(enum lnetctl_part part, const struct yaml *entry, void *context)
{
	struct state_walk *walk = context;

	switch (part) {
	case LNETCTL_NET:
	case LNETCTL_NI:
		return add_ni(walk, entry);
	case LNETCTL_PEER:
		if (nid_parse(text_of(entry, "primary nid"), &walk->primary, NULL))
			walk->primary = 0;
		return 0;
	case LNETCTL_PEER_NI:
		return add_peer_ni(walk, entry);
	case LNETCTL_ROUTE:
		return add_route(walk, entry);
	case LNETCTL_ROUTING:
		return add_buffers(walk, entry);
	default:
		return 0;
	}
}

int lnetctl_snapshot(const struct yaml *root, struct snapshot *out)
{
	struct state_walk walk = { .out = out, .earlier_nis = out->ni_count };
	enum tri forwards = lnetctl_forwards(root);
	int err = lnetctl_walk(root, add_state, &walk);

	if (forwards != TRI_UNKNOWN)
		out->forwards = forwards;
	for (size_t i = walk.earlier_nis; i < out->ni_count; i++)
		out->nis[i].on_router = forwards;
	return err;
}

int lnetctl_snapshot_text(const char *text, size_t len, struct snapshot *out)
{
	struct yaml_file file;
	int err = yaml_load_memory("lnetctl", text, len, &lnetctl_yaml_options, &file, NULL);

	if (err)
		return err;
	err = lnetctl_snapshot(file.root, out);
	yaml_file_free(&file);
	return err;
}
