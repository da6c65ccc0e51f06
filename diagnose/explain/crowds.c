// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * One pair of nodes cannot tell which of them failed, but a site can. Each loss of contact joins
 * two parties, and the party that many losses of one time have in common is the one at fault.
 */
#include "diagnose/explain/incident.h"
#include "model/nid.h"

#include <errno.h>
#include <stdlib.h>

#define LEAST_WITNESSES 2 /* other nodes that lost it */
#define LEAST_PEERS	3 /* that it lost, by its own word alone */

/* A node, or a NID whose node is not known. */
struct party {
	const struct node *node;
	lnd_nid_t nid;
};

/* One end of a loss. */
struct end {
	struct party party, other;
	struct incident *loss;
	bool is_own; /* the party itself tells of it */
	uint64_t first, last;
};

/* A party's losses of one time. */
struct hub {
	struct party party;
	size_t others, witnesses;
	bool has_own_losses; /* with parties that are no hubs */
	struct incident *root;
	struct hub *fabric;
};

struct site {
	struct explainer *explainer;
	struct end *ends;
	struct hub *hubs, *(*hubs_of)[2]; /* of each incident: at its peer, at its node */
	size_t end_count, hub_count;
};

static bool is_loss(const struct incident *incident)
{
	enum rank rank = diagnosis_of(incident)->rank;

	return incident->count && !incident->parent && incident->peer && !incident->injected &&
	       !incident->key.node->is_capture && incident->far != incident->key.node &&
	       (rank == RANK_PATH || has_flag(incident, LOSES_PEER));
}

static int compare_parties(struct party a, struct party b)
{
	ORDER_BY((uintptr_t)a.node, (uintptr_t)b.node);
	ORDER_BY(a.nid, b.nid);
	return 0;
}

static int by_party_and_time(const void *left, const void *right)
{
	const struct end *a = left, *b = right;
	int order = compare_parties(a->party, b->party);

	if (order)
		return order;
	ORDER_BY(a->first, b->first);
	return 0;
}

static int by_other(const void *left, const void *right)
{
	return compare_parties(((const struct end *)left)->other,
			       ((const struct end *)right)->other);
}

static void add_ends(struct site *site, struct incident *loss)
{
	struct party own = { loss->key.node, 0 }, far = { loss->far, loss->far ? 0 : loss->peer };

	site->ends[site->end_count++] =
		(struct end){ own, far, loss, true, loss->first.ns, loss->last.ns };
	site->ends[site->end_count++] =
		(struct end){ far, own, loss, false, loss->first.ns, loss->last.ns };
}

static void make_hub(struct site *site, struct end *ends, size_t count)
{
	struct hub *hub = &site->hubs[site->hub_count];
	bool witnessed = false;

	*hub = (struct hub){ .party = ends->party };
	qsort(ends, count, sizeof(*ends), by_other);
	for (size_t i = 0; i < count; i++) {
		if (!i || by_other(&ends[i - 1], &ends[i])) {
			hub->others++;
			witnessed = false;
		}
		if (!witnessed && (!ends[i].is_own || ends[i].loss->seen_by_peer)) {
			hub->witnesses++;
			witnessed = true;
		}
	}
	if (hub->witnesses < LEAST_WITNESSES && hub->others < LEAST_PEERS)
		return;
	site->hub_count++;
	for (size_t i = 0; i < count; i++)
		site->hubs_of[ends[i].loss->index][ends[i].is_own] = hub;
}

/* Other nodes' times since boot cannot be compared, so they are all taken to be of one time. */
static void find_hubs_of_party(struct site *site, struct end *ends, size_t count)
{
	bool timeless = false;

	for (size_t i = 0; i < count; i++)
		timeless |= !ends[i].is_own && ends[i].loss->first.clock != CLOCK_SINCE_EPOCH;
	for (size_t from = 0, to = 0; from < count; from = to) {
		uint64_t until = ends[from].last;

		for (; to < count && (timeless || ends[to].first <= until + SYMPTOM_LAG); to++)
			until = ends[to].last > until ? ends[to].last : until;
		make_hub(site, ends + from, to - from);
	}
}

static void find_hubs(struct site *site)
{
	struct end *ends = site->ends;

	qsort(ends, site->end_count, sizeof(*ends), by_party_and_time);
	for (size_t from = 0, to = 0; from < site->end_count; from = to) {
		while (to < site->end_count && !compare_parties(ends[from].party, ends[to].party))
			to++;
		find_hubs_of_party(site, ends + from, to - from);
	}
}

static struct hub *fabric_of(struct hub *hub)
{
	while (hub->fabric && hub->fabric != hub) {
		hub->fabric = hub->fabric->fabric;
		hub = hub->fabric;
	}
	return hub;
}

/* Where many nodes all lose many peers, no one of them stands out. */
static struct hub *choose_hub(struct hub *const at[2])
{
	if (!at[0] || !at[1])
		return at[0] ?: at[1];
	if (at[0]->has_own_losses != at[1]->has_own_losses)
		return at[at[1]->has_own_losses];
	return at[0]->has_own_losses ? at[at[1]->others > at[0]->others] : fabric_of(at[0]);
}

static void mark_fabrics(struct site *site)
{
	for (size_t i = 0; i < site->explainer->incident_count; i++)
		if (!site->hubs_of[i][0] != !site->hubs_of[i][1])
			choose_hub(site->hubs_of[i])->has_own_losses = true;
	for (size_t i = 0; i < site->explainer->incident_count; i++) {
		struct hub *a = site->hubs_of[i][0], *b = site->hubs_of[i][1];

		if (!a || !b || a->has_own_losses || b->has_own_losses)
			continue;
		a = fabric_of(a);
		b = fabric_of(b);
		a->fabric = b->fabric = a;
	}
}

static enum crowd crowd_of(const struct hub *hub, const struct incident *loss)
{
	if (hub->fabric)
		return CROWD_IN_FABRIC;
	return hub->party.node == loss->key.node ? CROWD_AT_NODE : CROWD_AT_PEER;
}

/* Whether any peer on that net went on working. A server's peers may all have been switched off. */
static bool lost_every_peer(const struct explainer *explainer, const struct incident *root)
{
	const struct node *node = root->key.node;

	if (node->serves || node->has_targets || node->routes || may_relay(node) ||
	    diagnosis_of(root)->rank != RANK_PATH)
		return false;
	for (size_t i = node->begin; i < node->end; i++) {
		const struct incident *other = explainer->incidents[i];

		if (other->id == D_CONNECTED && nid_net(other->peer) == nid_net(root->peer) &&
		    times_compare(other, root) && other->first.ns > root->first.ns &&
		    other->first.ns < root->last.ns)
			return false;
	}
	return true;
}

static void gather(struct site *site)
{
	FOR_EACH_INCIDENT(loss, site->explainer) {
		struct hub *hub = choose_hub(site->hubs_of[loss->index]);

		if (hub && (!hub->root || outranks(loss, hub->root)))
			hub->root = loss;
	}
	FOR_EACH_INCIDENT(loss, site->explainer) {
		struct hub *hub = choose_hub(site->hubs_of[loss->index]);

		if (!hub)
			continue;
		if (loss != hub->root) {
			loss->parent = hub->root;
			loss->folded = crowd_of(hub, loss) == crowd_of(hub, hub->root) &&
				       diagnosis_of(loss)->rank == diagnosis_of(hub->root)->rank;
			continue;
		}
		loss->crowd = crowd_of(hub, loss);
		loss->blamed = !hub->fabric &&
			       (hub->witnesses >= LEAST_WITNESSES || loss->crowd == CROWD_AT_PEER ||
				lost_every_peer(site->explainer, loss));
	}
}

static bool is_eviction(enum diagnosis_id id, const struct incident *loss)
{
	(void)loss;
	return id == D_EVICTED;
}

/* A client that lost many servers at once is evicted for that, by whichever of them. */
static void offer_eviction(const struct explainer *explainer, struct incident *eviction,
			   struct incident *loss)
{
	struct incident *root = root_of(eviction);

	(void)explainer;
	if (root->id == D_EVICTED && root->key.role == ROLE_LISTENER &&
	    root->far == loss->key.node && times_compare(root, loss) &&
	    root->first.ns >= loss->first.ns && root->first.ns <= loss->last.ns + EPISODE_GAP)
		root->parent = loss;
}

static bool may_lose_peer(enum diagnosis_id id, const struct incident *loss)
{
	(void)loss;
	return diagnoses[id].rank == RANK_PATH || (diagnoses[id].flags & LOSES_PEER);
}

static bool is_under_untied_link(struct incident *loss)
{
	const struct incident *root = root_of(loss);

	return loss->peer && may_lose_peer(loss->id, loss) && root->id == D_LINK_DOWN &&
	       !root->nid && same_node(root, loss);
}

/* A link that nothing ties to LNet does not explain the loss of a peer that others lost too. */
static void offer_crowd(const struct explainer *explainer, struct incident *other,
			struct incident *loss)
{
	struct incident *root = root_of(other);

	(void)explainer;
	if (root->crowd != CROWD_AT_PEER || root->peer != loss->peer ||
	    !times_compare(other, loss) || moments_apart(other->first, loss->first) > SYMPTOM_LAG)
		return;
	loss->parent = root;
	loss->folded = diagnosis_of(loss)->rank == diagnosis_of(root)->rank;
}

static void offer_prelude(const struct explainer *explainer, struct incident *prelude,
			  struct incident *loss)
{
	(void)explainer;
	if (prelude->key.leads_up && leads_up_to(prelude, loss) && root_of(loss) != prelude)
		prelude->parent = loss;
}

static void rejoin_crowd(struct explainer *explainer, struct incident *loss)
{
	nearby_visit(explainer, loss, loss->first.ns, may_lose_peer, offer_crowd);
	if (root_of(loss)->crowd)
		nearby_visit(explainer, loss, loss->first.ns, may_lose_peer, offer_prelude);
}

static void join_stragglers(struct explainer *explainer)
{
	FOR_EACH_INCIDENT(loss, explainer) {
		if (loss->crowd == CROWD_AT_NODE)
			nearby_visit(explainer, loss, loss->first.ns, is_eviction, offer_eviction);
		else if (loss->count && is_under_untied_link(loss))
			rejoin_crowd(explainer, loss);
	}
}

int crowds_find(struct explainer *explainer)
{
	size_t count = explainer->incident_count + 1;
	struct site site = { explainer, calloc(2 * count, sizeof(*site.ends)),
			     calloc(count + 1, sizeof(*site.hubs)),
			     .hubs_of = calloc(count, sizeof(*site.hubs_of)) };
	int err = site.ends && site.hubs && site.hubs_of ? 0 : -ENOMEM;

	if (!err) {
		FOR_EACH_INCIDENT(incident, explainer) {
			if (incident->count && incident->key.node == root_of(incident)->far)
				root_of(incident)->seen_by_peer = true;
			if (is_loss(incident))
				add_ends(&site, incident);
		}
		find_hubs(&site);
		mark_fabrics(&site);
		gather(&site);
		err = routers_join_losses(explainer);
		join_stragglers(explainer);
	}
	free(site.ends);
	free(site.hubs);
	free(site.hubs_of);
	return err;
}
