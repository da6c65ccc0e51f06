// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Makes one finding of trees that are alike, and chains the members of each. */
#include "diagnose/explain/incident.h"
#include "diagnose/explain/prints.h"
#include "util/hash.h"

#include <errno.h>
#include <stdlib.h>

/* From this many alike, findings with different peers become one. */
#define MANY 4

struct likeness {
	uint64_t hash;
	size_t count;
	struct incident *best;
};

/* A hash that is the same for roots that are alike, or 0 for one that stays as it is. */
typedef uint64_t likeness_of(const struct incident *root);

/* An eviction after network errors is another matter than one without. */
static unsigned int kind_of_tree(const struct incident *root)
{
	return root->injected << 1 | (root->id == D_EVICTED && root->in_network);
}

static uint64_t same_limits(uint64_t hash, const struct incident *root)
{
	const struct lnd_event *facts = root->facts;

	hash = print_mix(hash, LND_EVENT_HAS(facts, queue_depth) ? facts->queue_depth : 0);
	hash = print_mix(hash, LND_EVENT_HAS(facts, offered_depth) ? facts->offered_depth : 0);
	return print_mix(hash, (uint64_t)root->id << 16 | root->key.role << 8 | kind_of_tree(root));
}

static uint64_t recurrence(const struct incident *root)
{
	uint64_t hash = hash_text(kind_of_tree(root) << 8 | root->crowd, diagnosis_of(root)->cause);

	if (root->crowd != CROWD_AT_PEER && root->crowd != CROWD_IN_FABRIC)
		hash = print_mix(print_mix(hash, (uintptr_t)root->key.node), root->nid);
	if (root->crowd != CROWD_AT_NODE && root->id != D_OWN_ADDR_GONE)
		hash = print_mix(hash, root->peer);
	if (has_flag(root, STARTUP))
		hash = print_mix(hash, root->id);
	if (root->crowd || has_flag(root, LUSTRE) || root->id == D_NOT_UNDERSTOOD ||
	    root->key.kind == LND_EV_COUNTER || (is_rail(root->id) && root->nid))
		return hash;
	return print_mix(print_mix(hash, root->key.role), root->key.detail);
}

static bool is_harmless(const struct incident *root)
{
	return diagnosis_of(root)->severity == SEVERITY_INFO && root->id != D_FAULT;
}

static uint64_t same_peer(const struct incident *root)
{
	if (!root->peer || root->peer == LND_NID_LO || root->crowd || is_harmless(root) ||
	    diagnosis_of(root)->rank == RANK_PATH)
		return 0;
	return same_limits(
		root->far && !has_flag(root, HANDSHAKE) ? (uintptr_t)root->far : root->peer, root);
}

static uint64_t same_node_many_peers(const struct incident *root)
{
	if (!root->peer || root->crowd || is_harmless(root))
		return 0;
	return same_limits((uintptr_t)root->key.node, root);
}

static uint64_t same_everywhere(const struct incident *root)
{
	if (has_flag(root, STARTUP | BY_CAUSE))
		return same_limits(root->key.detail, root);
	if (is_rail(root->id) || (root->peer && !is_harmless(root)) || has_flag(root, STOPS_NODE))
		return 0;
	return same_limits(0, root);
}

static int fold(struct explainer *explainer, likeness_of *hash_of, size_t least)
{
	struct table groups = TABLE_OF(struct likeness, hash, SIZE_MAX);
	struct incident **roots = explainer->findings;
	size_t kept = 0;

	for (size_t i = 0; i < explainer->finding_count; i++) {
		uint64_t hash = hash_of(roots[i]);
		struct likeness *group = table_get(&groups, &hash);

		if (!group) {
			table_clear(&groups);
			return -ENOMEM;
		}
		group->count += hash != 0;
		if (!group->best || outranks(roots[i], group->best))
			group->best = roots[i];
	}
	for (size_t i = 0; i < explainer->finding_count; i++) {
		uint64_t hash = hash_of(roots[i]);
		const struct likeness *group = table_find(&groups, &hash);

		if (group->count < least || group->best == roots[i]) {
			roots[kept++] = roots[i];
			continue;
		}
		roots[i]->parent = group->best;
		roots[i]->folded = true;
	}
	explainer->finding_count = kept;
	table_clear(&groups);
	return 0;
}

static void chain_members(struct explainer *explainer)
{
	FOR_EACH_INCIDENT(member, explainer) {
		struct incident *root = root_of(member);

		if (!member->count)
			continue;
		root->holds[member->id / 64] |= 1ULL << member->id % 64;
		if (member == root)
			continue;
		*(root->last_member ? &root->last_member->next_member : &root->next_member) =
			member;
		root->last_member = member;
	}
}

int findings_fold(struct explainer *explainer)
{
	explainer->findings = calloc(explainer->incident_count + 1, sizeof(*explainer->findings));
	if (!explainer->findings)
		return -ENOMEM;
	explainer->finding_count = 0;
	FOR_EACH_INCIDENT(incident, explainer)
		if (incident->wanted && incident->count)
			explainer->findings[explainer->finding_count++] = incident;
	if (fold(explainer, recurrence, 2) || fold(explainer, same_peer, 2) ||
	    fold(explainer, same_node_many_peers, MANY) || fold(explainer, same_everywhere, MANY))
		return -ENOMEM;
	chain_members(explainer);
	return 0;
}
