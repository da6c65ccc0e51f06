// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Which clues are about one rail, and what became of it. Sources name a rail in different ways. */
#include "diagnose/explain/clue.h"
#include "model/nid.h"

#include <string.h>

bool is_rail(enum diagnosis_id id)
{
	return diagnoses[id].rank >= RANK_RAIL_EFFECT;
}

#define BOTH_HAVE(a, b, key) (LND_EVENT_HAS(a, key) && LND_EVENT_HAS(b, key))

static bool ports_differ(const struct lnd_event *a, const struct lnd_event *b)
{
	return BOTH_HAVE(a, b, port) && a->port != b->port;
}

bool rails_match(const struct lnd_event *a, lnd_nid_t a_nid, const struct lnd_event *b,
		 lnd_nid_t b_nid)
{
	if (a_nid && a_nid == b_nid)
		return true;
	if (BOTH_HAVE(a, b, device))
		return !strcmp(a->device, b->device) && !ports_differ(a, b);
	return BOTH_HAVE(a, b, netdev) && !strcmp(a->netdev, b->netdev);
}

bool rails_conflict(const struct clue *a, const struct clue *b)
{
	const struct lnd_event *x = &a->facts, *y = &b->facts;

	return (a->nid && b->nid && a->nid != b->nid) || ports_differ(x, y) ||
	       (BOTH_HAVE(x, y, device) && strcmp(x->device, y->device) != 0) ||
	       (BOTH_HAVE(x, y, netdev) && strcmp(x->netdev, y->netdev) != 0);
}

/* An NI whose return was not seen may still have been down. */
static bool was_down_with(const struct clue *root, lnd_nid_t nid)
{
	for (const struct clue *clue = root->key.node->rails; clue; clue = clue->next_rail)
		if (clue->count && clue->key.nid == nid && is_rail(clue->key.id) &&
		    (!root->ended || clue->first.ns <= root->last.ns) &&
		    (!clue->ended || clue->last.ns >= root->first.ns))
			return true;
	return false;
}

static lnd_nid_t find_spare(const struct clue *root)
{
	const struct node *node = root->key.node;

	for (size_t i = 0; root->nid && i < node->nid_count; i++)
		if (node->nids[i] != root->nid && node->nids[i] != LND_NID_LO &&
		    nid_is_o2ib(node->nids[i]) && !was_down_with(root, node->nids[i]))
			return node->nids[i];
	return 0;
}

struct outage rail_outage(const struct clue *root)
{
	struct outage outage = { .spare = find_spare(root), .ended = root->ended };
	const struct clue *latest = root;

	for (const struct clue *clue = root; clue; clue = clue->next_member) {
		bool rail = is_rail(clue->key.id);

		outage.failed_over |= clue->key.id == D_FAILOVER;
		outage.hurt |= !rail && clue->key.id != D_FAILOVER;
		outage.used_by_lnet |= !rail || clue->key.nid || clue->key.id == D_NI_DOWN;
		if (!rail)
			continue;
		outage.flapped |= clue->flapped;
		outage.was_up |= clue->was_up || clue->key.source != LND_SOURCE_LOG;
		if (clue->key.id == root->key.id && clue->key.detail == root->key.detail &&
		    clue->key.source == root->key.source && clue->key.nid == root->key.nid)
			outage.down_ns += clue->down_ns;
		if (clue->key.node == root->key.node && clue->last.ns > latest->last.ns) {
			latest = clue;
			outage.ended = clue->ended;
		}
	}
	return outage;
}
