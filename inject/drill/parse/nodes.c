// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* A drill's nodes, and finding one by name or NID. */
#include "inject/drill/node/node.h"
#include "inject/drill/parse/keys.h"
#include "inject/drill/parse/routing.h"

#include <errno.h>
#include <string.h>

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_."

static const char *const kinds[] = { "local", "external", "kernel", "machine", NULL };

static const struct key node_keys[] = {
	{ .name = "nids" },
	{ .name = "host" },
	KEY("kind", WORD, struct drill_node, kind, .words = kinds),
	KEY("count", NUMBER, struct drill_node, count, .least = 1, .most = DRILL_MAX_MEMBERS),
	KEY("start", TIME, struct drill_node, start),
	KEY("stop", TIME, struct drill_node, stop, .least = 1),
	KEY("close", TIME, struct drill_node, close, .least = 1),
	KEY("listen", FLAG, struct drill_node, listens),
	KEY("knows_peers", FLAG, struct drill_node, knows_peers),
	{ .name = "same_device" },
	{ .name = "routes" },
	{ .name = "forwarding" },
	{ 0 },
};

int drill_find_node(const struct drill *drill, const struct yaml *value,
		    const struct drill_node **node, struct lnd_error *why)
{
	struct guess guess = { .word = value->text };

	if (yaml_expect(value, YAML_SCALAR, why))
		return -EINVAL;
	for (*node = drill->nodes; *node < drill->nodes + drill->node_count; ++*node) {
		if (!strcmp((*node)->name, value->text))
			return 0;
		guess_offer(&guess, (*node)->name);
	}
	return keys_unknown(value, "node", &guess, "it is not under 'nodes'", why);
}

int drill_find_nid(const struct drill *drill, const struct yaml *value, lnd_nid_t *nid,
		   struct lnd_error *why)
{
	struct guess guess = { .word = value->text };
	struct lnd_nid_text best;
	uint32_t member;
	size_t rail;

	if (strchr(value->text, '/'))
		return drill_find_rail(drill, value, nid, why);
	if (keys_read_nid(value, nid, why))
		return -EINVAL;
	if (drill_node_with(drill, *nid, &member, &rail))
		return 0;
	/* Only its host can tell. */
	if (drill->unbound) {
		*nid = drill->unbound->nids[0];
		return 0;
	}
	for (const struct drill_node *n = drill->nodes; n < drill->nodes + drill->node_count; n++) {
		for (size_t i = 0; i < n->nid_count; i++) {
			struct lnd_nid_text offered = lnd_nid_str(n->nids[i]);

			guess_offer(&guess, offered.text);
			if (guess.best == offered.text) {
				best = offered;
				guess.best = best.text;
			}
		}
	}
	return keys_unknown(value, "NID", &guess, "no node under 'nodes' has it", why);
}

static const char *tunable_name_at(size_t index)
{
	const struct lnd_tunable_info *info = lnd_tunable_at(index);

	return info ? info->name : NULL;
}

static int read_tunables(const struct yaml *map, struct drill_node *node, struct lnd_error *why)
{
	for (const struct yaml *value = yaml_first(map); value; value = value->next) {
		if (!strcmp(value->key, "host") && !node_ops[node->kind].has_agent)
			return yaml_fail(value, why, "only a node with 'kind: kernel' has a host");
		if (!node_ops[node->kind].is_in_process && strcmp(value->key, "nids") != 0 &&
		    strcmp(value->key, "kind") != 0 && strcmp(value->key, "count") != 0 &&
		    strcmp(value->key, "host") != 0)
			return yaml_fail(value, why, "a drill cannot set %s on a node of kind %s",
					 value->key, kinds[node->kind]);
		if (keys_have(node_keys, value->key))
			continue;
		if (yaml_expect(value, YAML_SCALAR, why))
			return -EINVAL;
		if (lnd_tunables_set(&node->tunables, value->key, value->text, why))
			return yaml_fail(value, why, "%s", why->text);
	}
	return lnd_tunables_check(&node->tunables, why) ? keys_blame(map, why) : 0;
}

/* Whether @count addresses from @nid meet those of one of @node's NIDs. */
static bool overlaps(const struct drill_node *node, lnd_nid_t nid, uint32_t count)
{
	for (size_t i = 0; i < node->nid_count; i++)
		if (nid - node->nids[i] < node->count || node->nids[i] - nid < count)
			return true;
	return false;
}

static int add_nid(const struct drill *drill, const struct yaml *value, struct drill_node *node,
		   struct lnd_error *why)
{
	lnd_nid_t nid = 0;

	if (node->nid_count == LND_MAX_NIS)
		return yaml_fail(value, why, "a node has at most %d NIDs", LND_MAX_NIS);
	if (keys_read_nid(value, &nid, why))
		return -EINVAL;
	if (UINT32_MAX - lnd_nid_addr(nid) < node->count)
		return yaml_fail(value, why, "%u addresses from %s do not fit", node->count,
				 lnd_nid_str(nid).text);
	for (const struct drill_node *other = drill->nodes; other <= node; other++)
		if (overlaps(other, nid, node->count))
			return yaml_fail(value, why, "%s%s is already a NID of %s",
					 node->count > 1 ? "an address that follows " : "",
					 lnd_nid_str(nid).text, other->name);
	node->device_of[node->nid_count] = (uint8_t)node->nid_count;
	node->nids[node->nid_count++] = nid;
	return 0;
}

static int read_nids(const struct drill *drill, const struct yaml *list, struct drill_node *node,
		     struct lnd_error *why)
{
	int err = 0;

	if (list->kind != YAML_LIST)
		return add_nid(drill, list, node, why);
	if (!list->count)
		return yaml_fail(list, why, "%s needs at least one NID", node->name);
	for (const struct yaml *value = yaml_first(list); !err && value; value = value->next)
		err = add_nid(drill, value, node, why);
	return err;
}

static int read_same_device(const struct yaml *list, struct drill_node *node, struct lnd_error *why)
{
	uint64_t rails = 0;

	if (yaml_expect(list, YAML_LIST, why))
		return -EINVAL;
	for (const struct yaml *value = yaml_first(list); value; value = value->next) {
		lnd_nid_t nid = 0;
		size_t rail = 0;

		if (keys_read_nid(value, &nid, why))
			return -EINVAL;
		while (rail < node->nid_count && node->nids[rail] != nid)
			rail++;
		if (rail == node->nid_count)
			return yaml_fail(value, why, "%s is not among the nids of %s",
					 lnd_nid_str(nid).text, node->name);
		rails |= 1ULL << rail;
	}
	for (size_t rail = 0; rail < node->nid_count; rail++)
		if (rails >> rail & 1)
			node->device_of[rail] = (uint8_t)__builtin_ctzll(rails);
	return 0;
}

int drill_read_node(struct drill *drill, const struct yaml *map, struct drill_node *node,
		    struct lnd_error *why)
{
	static const struct more_keys tunables = { tunable_name_at, "or a tunable" };
	const struct yaml *same_device = yaml_get(map, "same_device");
	const struct yaml *nids = yaml_get(map, "nids");
	size_t len = strlen(map->key);

	/* A member's name has its number appended. */
	if (!len || len > DRILL_NAME_CHARS - 8 || strspn(map->key, NAME_CHARACTERS) != len)
		return yaml_fail(map, why,
				 "a node's name is up to %d letters, digits, '-', '_' and '.'",
				 DRILL_NAME_CHARS - 8);
	memcpy(node->name, map->key, len + 1);
	node->count = 1;
	node->listens = true;
	node->knows_peers = true;
	lnd_tunables_init(&node->tunables, sizeof(node->tunables));
	if (keys_read(map, node_keys, &tunables, node, why) || read_tunables(map, node, why) ||
	    (node_ops[node->kind].has_agent ? drill_read_host(drill, map, node, why) :
					      keys_require(map, "nids", "[192.0.2.1@o2ib]", why)) ||
	    (nids && read_nids(drill, nids, node, why)) ||
	    (same_device && read_same_device(same_device, node, why)) ||
	    drill_read_routing(map, node, why))
		return -EINVAL;
	if (node->start >= drill->duration)
		return yaml_fail(map, why, "%s would start only after the drill's end", node->name);
	if (node->stop && (node->stop <= node->start || node->stop >= drill->duration))
		return yaml_fail(map, why,
				 "%s must stop after its start and before the drill's end",
				 node->name);
	if (node->close && !node->stop)
		return yaml_fail(map, why, "'close' says how %s stops; give it a 'stop' time too",
				 node->name);
	node->first_member = drill->member_count;
	node->ops = &node_ops[node->kind];
	drill->member_count += node->count;
	drill->in_process_count += node->ops->is_in_process ? node->count : 0;
	if (drill->member_count > DRILL_MAX_MEMBERS)
		return yaml_fail(map, why, "that makes %u nodes, but the most is %d",
				 drill->member_count, DRILL_MAX_MEMBERS);
	return 0;
}
