// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Decides which clue accounts for which, across nodes and files. */
#include "diagnose/explain/clue.h"
#include "model/faults.h"
#include "model/nid.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* How far one thing's lines may lie from another's, and still be of one incident. */
#define COINCIDENCE  (3 * LND_SEC)
#define NEAR_LINES   3
#define SYMPTOM_LEAD (60 * LND_SEC)
#define SYMPTOM_LAG  (200 * LND_SEC) /* LNet's longest default timeout, and a little */

/* From this many alike, findings become one. */
#define CROWD 4

/* What it takes to rule a pair out, packed so that all pairs can be tried quickly. */
struct ends {
	const struct node *node;
	lnd_nid_t nid, peer;
	bool loose; /* it may concern any node */
};

struct joining {
	struct ends *ends; /* of each clue */
	struct clue **clues;
	size_t count;
	size_t node_count;
};

static bool same_node(const struct clue *a, const struct clue *b)
{
	return a->key.node == b->key.node;
}

static bool same_cause(const struct clue *a, const struct clue *b)
{
	return a->id == b->id || !strcmp(diagnosis_of(a)->cause, diagnosis_of(b)->cause);
}

/* Times since boot mean nothing on another node. */
static bool times_compare(const struct clue *a, const struct clue *b)
{
	return a->first.clock && a->first.clock == b->first.clock &&
	       (a->first.clock == CLOCK_SINCE_EPOCH || same_node(a, b));
}

/* Whether @clue starts while @root lasts, give or take, and does not go on long after it. */
static bool is_during(const struct clue *clue, const struct clue *root)
{
	bool lasts = is_rail(root->id) && !root->ended && root->id != D_NI_DOWN;
	bool may_last = is_rail(root->id) && !root->ended;

	if (!times_compare(clue, root))
		return true;
	return clue->first.ns + SYMPTOM_LEAD >= root->first.ns &&
	       (lasts || clue->first.ns <= root->last.ns + SYMPTOM_LAG) &&
	       (may_last || clue->last.ns <= root->last.ns + EPISODE_GAP);
}

/* A log that lacks a NID may still give the address. */
static bool is_peer(const struct clue *clue, lnd_nid_t nid)
{
	size_t len;

	if (clue->peer || !nid || !LND_EVENT_HAS(&clue->facts, peer_addr))
		return nid && clue->peer == nid;
	len = strcspn(clue->facts.peer_addr, ":");
	return !strncmp(nid_str(nid).text, clue->facts.peer_addr, len) &&
	       nid_str(nid).text[len] == '@';
}

static bool may_be(lnd_nid_t a, lnd_nid_t b)
{
	return !a || !b || a == b;
}

/* One node's view of a pair, twice. */
static bool same_view(const struct clue *a, const struct clue *b)
{
	if (!may_be(a->nid, b->nid) || a->peer != b->peer)
		return false;
	if (same_node(a, b))
		return a->peer || a->key.detail == b->key.detail;
	return a->peer &&
	       ((a->nid && b->nid) || a->key.node->is_capture || b->key.node->is_capture);
}

/* The views from the two ends. With only two logs, each is taken for the other's peer. */
static bool opposite_views(const struct joining *j, const struct clue *a, const struct clue *b)
{
	if (!may_be(a->nid, b->peer) || !may_be(a->peer, b->nid))
		return false;
	if (is_peer(a, b->nid) || is_peer(b, a->nid))
		return true;
	return j->node_count == 2 && !same_node(a, b) && !(a->nid && b->peer) &&
	       !(a->peer && b->nid) && a->peer != b->peer && a->key.role != b->key.role &&
	       a->key.role && b->key.role &&
	       (!a->peer || !b->peer || nid_net(a->peer) == nid_net(b->peer)) &&
	       !(a->key.node->nid_count && b->peer) && !(b->key.node->nid_count && a->peer);
}

static bool same_pair(const struct joining *j, const struct clue *a, const struct clue *b)
{
	bool roles = a->key.role && b->key.role;

	return ((!roles || a->key.role == b->key.role) && same_view(a, b)) ||
	       ((!roles || a->key.role != b->key.role) && opposite_views(j, a, b));
}

/* In a log with no times at all, neighbouring lines do. */
static bool start_together(const struct clue *a, const struct clue *b)
{
	const struct evidence *x = &a->shown[SHOWN_FIRST], *y = &b->shown[SHOWN_FIRST];

	if (times_compare(a, b))
		return moments_apart(a->first, b->first) <= COINCIDENCE;
	return !a->first.clock && x->file == y->file && x->line <= y->line + NEAR_LINES &&
	       y->line <= x->line + NEAR_LINES;
}

static bool rail_accounts_for_rail(const struct clue *root, const struct clue *clue)
{
	bool coincide = start_together(root, clue);

	if (root->id != clue->id && times_compare(root, clue) && clue->ended &&
	    clue->last.ns < root->first.ns)
		return false;
	if (!same_node(root, clue))
		return root->key.nid && root->key.nid == clue->key.nid && is_during(clue, root) &&
		       (root->id == clue->id || clue->id == D_NI_DOWN);
	if (rails_match(&root->facts, root->nid, &clue->facts, clue->nid))
		return root->id == clue->id ?
			       is_during(clue, root) || is_during(root, clue) :
		       clue->id == D_NI_DOWN ?
			       is_during(clue, root) :
			       coincide || (clue->id == D_DEVICE_RESET && is_during(clue, root));
	return coincide && root->key.source == LND_SOURCE_LOG && !rails_conflict(root, clue);
}

static bool rail_accounts_for(const struct clue *root, const struct clue *clue)
{
	lnd_nid_t end = clue->peer ? clue->peer : clue->nid;

	if (is_rail(clue->id))
		return rail_accounts_for_rail(root, clue);
	if (diagnosis_of(clue)->rank > RANK_PATH && clue->id != D_PEER_NI_DOWN &&
	    clue->id != D_NO_ROUTE && clue->id != D_QP_ERROR && clue->id != D_CQ_ERROR)
		return false;
	if (!is_during(clue, root))
		return false;
	if (root->nid && (clue->peer == root->nid || clue->key.nid == root->nid))
		return true;
	if (!same_node(root, clue))
		return false;
	/* A port that nothing ties to LNet answers only for what began as it went down. */
	if (!root->nid)
		return !times_compare(root, clue) || clue->first.ns <= root->first.ns + SYMPTOM_LAG;
	return !clue->key.nid && (!end || nid_net(end) == nid_net(root->nid));
}

static bool accounts_for_symptom(const struct joining *j, const struct clue *root,
				 const struct clue *clue)
{
	const struct diagnosis *cause = diagnosis_of(root);

	if (cause->severity == SEVERITY_INFO && !(cause->flags & FAILS_SENDS) &&
	    clue->id != D_REJECTED)
		return false;
	if (cause->rank == RANK_SYMPTOM && root->id >= clue->id)
		return false;
	if (clue->id == D_REJECTED && !(cause->flags & (HANDSHAKE | FAILS_SENDS)))
		return false;
	if (!same_pair(j, root, clue) &&
	    !(same_node(root, clue) && ((cause->flags & WHOLE_NODE) || !clue->peer)))
		return false;
	return is_during(clue, root);
}

/* The listener knows why it refused. */
static bool accounts_for_reject(const struct joining *j, const struct clue *root,
				const struct clue *clue)
{
	if (clue->id == D_FATAL_REJECT || clue->id == D_UNKNOWN_REJECT)
		return (diagnosis_of(root)->flags & REFUSES_FATAL) && same_pair(j, root, clue);
	if (clue->id != D_NO_RESOURCES ||
	    (root->id != D_OUT_OF_MEMORY && root->id != D_CQ_TOO_LARGE &&
	     root->id != D_QP_TOO_LARGE))
		return false;
	return (clue->key.role == ROLE_LISTENER ? same_node(root, clue) :
						  node_has_nid(root->key.node, clue->peer)) &&
	       is_during(clue, root);
}

static bool accounts_for(const struct joining *j, const struct clue *root, const struct clue *clue)
{
	enum rank rank = diagnosis_of(clue)->rank;

	if (root->injected != clue->injected && same_cause(root, clue) && !is_during(clue, root))
		return false;
	if (is_rail(root->id))
		return rank != RANK_ALONE && rail_accounts_for(root, clue);
	if (same_cause(root, clue)) {
		bool timeless = rank > RANK_PATH || rank == RANK_ALONE;

		return (same_pair(j, root, clue) || (same_node(root, clue) && !clue->peer &&
						     !clue->key.detail && !clue->key.nid)) &&
		       (timeless || is_during(clue, root) || is_during(root, clue));
	}
	if (root->id == D_CQ_ERROR && clue->id == D_QP_ERROR)
		return same_node(root, clue) && is_during(clue, root);
	if (rank == RANK_SYMPTOM)
		return diagnosis_of(root)->rank != RANK_ALONE &&
		       accounts_for_symptom(j, root, clue);
	return accounts_for_reject(j, root, clue);
}

/* How well a clue would speak for others. A total order, so that no clue leads back to itself. */
static bool outranks(const struct clue *a, const struct clue *b)
{
	const struct diagnosis *x = diagnosis_of(a), *y = diagnosis_of(b);

	if (x->rank != y->rank)
		return x->rank > y->rank;
	if (x->rank == RANK_SYMPTOM && a->id != b->id)
		return a->id < b->id;
	if (x->severity != y->severity)
		return x->severity > y->severity;
	if (!a->peer != !b->peer)
		return a->peer;
	if (a->id != b->id)
		return a->id < b->id;
	if (a->key.role != b->key.role)
		return a->key.role < b->key.role;
	if (a->key.node->is_capture != b->key.node->is_capture)
		return b->key.node->is_capture;
	return a->index < b->index;
}

static uint64_t distance(const struct clue *root, const struct clue *clue)
{
	return times_compare(root, clue) ? moments_apart(root->first, clue->first) : EPISODE_GAP;
}

static bool is_better_parent(const struct clue *root, const struct clue *clue)
{
	const struct clue *rival = clue->parent;

	if (!rival)
		return true;
	if (is_rail(root->id) != is_rail(rival->id))
		return is_rail(root->id);
	if (same_cause(root, clue) != same_cause(rival, clue))
		return same_cause(root, clue);
	return distance(root, clue) < distance(rival, clue);
}

static struct ends ends_of(const struct joining *j, const struct clue *clue)
{
	bool unnamed =
		LND_EVENT_HAS(&clue->facts, peer_addr) || (diagnosis_of(clue)->flags & WHOLE_NODE);

	return (struct ends){ clue->key.node, clue->nid, clue->peer,
			      j->node_count == 2 || clue->key.node->is_capture ||
				      (!clue->peer && unnamed) };
}

static bool may_be_related(const struct ends *a, const struct ends *b)
{
	if (a->node == b->node)
		return !a->peer || !b->peer || a->peer == b->peer || a->nid == b->peer;
	return a->loose || b->loose || (a->nid && (a->nid == b->nid || a->nid == b->peer)) ||
	       (b->nid && b->nid == a->peer);
}

static void find_parents(const struct joining *j, bool rails)
{
	for (size_t i = 0; i < j->count; i++)
		j->ends[i] = ends_of(j, j->clues[i]);
	for (size_t i = 0; i < j->count; i++) {
		struct clue *clue = j->clues[i];

		if (is_rail(clue->id) != rails)
			continue;
		for (size_t k = 0; k < j->count; k++) {
			struct clue *root = j->clues[k];

			if (may_be_related(&j->ends[k], &j->ends[i]) && outranks(root, clue) &&
			    accounts_for(j, root, clue) && is_better_parent(root, clue))
				clue->parent = root;
		}
	}
}

static struct clue *root_of(struct clue *clue)
{
	while (clue->parent)
		clue = clue->parent;
	return clue;
}

/* The driver names a device, LNet a NID; joined, the rail has both. */
static void share_nids(const struct joining *j)
{
	for (size_t i = 0; i < j->count; i++)
		if (is_rail(j->clues[i]->id) && j->clues[i]->nid && !root_of(j->clues[i])->nid)
			root_of(j->clues[i])->nid = j->clues[i]->nid;
	for (size_t i = 0; i < j->count; i++)
		if (is_rail(j->clues[i]->id) && !j->clues[i]->nid)
			j->clues[i]->nid = root_of(j->clues[i])->nid;
}

/* A log seldom names the local NID, but it is known if the node has only one on that net. */
static lnd_nid_t infer_nid(const struct clue *clue)
{
	const struct node *node = clue->key.node;
	lnd_nid_t found = 0;

	for (size_t i = 0; clue->peer && i < node->nid_count; i++) {
		if (nid_net(node->nids[i]) != nid_net(clue->peer))
			continue;
		if (found)
			return 0;
		found = node->nids[i];
	}
	return found;
}

/* A clue stands for every time that its fault was injected. */
static struct fault fault_in(const struct clue *clue)
{
	struct fault_scope target = fault_scope_of(&clue->facts, clue->key.node);
	struct fault fault = fault_of(&clue->facts, &target, clue->last.ns);

	fault.start = clue->first.ns;
	if (clue->ended)
		fault.end = clue->last.ns;
	return fault;
}

static bool is_effect_of(const struct clue *clue, const struct clue *injection,
			 const struct fault *fault)
{
	struct fault_scope here = fault_scope_of(&clue->facts, clue->key.node);
	struct fault_scope far = { injection->key.node, fault->pid, clue->peer, .device = "" };

	if (!times_compare(clue, injection) || clue->id >= D_FAULT ||
	    ((diagnosis_of(clue)->flags & NEGOTIATES) && !clue->key.injected))
		return false;
	here.nid = clue->nid;
	here.peer = clue->peer;
	here.is_vague = true;
	return fault_explains(fault, &here, clue->first.ns, clue->last.ns) ||
	       (node_has_nid(injection->key.node, clue->peer) &&
		fault_explains(fault, &far, clue->first.ns, clue->last.ns));
}

/* A fault that had an effect becomes evidence for that, not a finding of its own. */
static void blame_faults(const struct joining *j)
{
	for (size_t i = 0; i < j->count; i++) {
		struct clue *injection = j->clues[i];
		struct fault fault;

		if (injection->id != D_FAULT)
			continue;
		fault = fault_in(injection);
		for (size_t k = 0; k < j->count; k++) {
			struct clue *clue = j->clues[k];

			if (clue->parent || !is_effect_of(clue, injection, &fault))
				continue;
			clue->injected = true;
			if (!clue->fault || distance(injection, clue) < distance(clue->fault, clue))
				clue->fault = injection;
			injection->count = 0;
		}
	}
}

static bool same_limits(const struct lnd_event *a, const struct lnd_event *b)
{
	return (LND_EVENT_HAS(a, queue_depth) ? a->queue_depth : 0) ==
		       (LND_EVENT_HAS(b, queue_depth) ? b->queue_depth : 0) &&
	       (LND_EVENT_HAS(a, offered_depth) ? a->offered_depth : 0) ==
		       (LND_EVENT_HAS(b, offered_depth) ? b->offered_depth : 0);
}

static bool is_recurrence(const struct clue *a, const struct clue *b)
{
	if (!same_node(a, b) || a->peer != b->peer || !same_cause(a, b) ||
	    a->injected != b->injected)
		return false;
	if (is_rail(a->id))
		return rails_match(&a->facts, a->nid, &b->facts, b->nid) ||
		       (a->key.detail == b->key.detail && a->nid == b->nid);
	return a->key.role == b->key.role && a->key.detail == b->key.detail &&
	       may_be(a->nid, b->nid);
}

static bool one_node_many_peers(const struct clue *a, const struct clue *b)
{
	return same_node(a, b) && a->id == b->id && a->peer && b->peer &&
	       a->key.role == b->key.role && a->injected == b->injected &&
	       same_limits(&a->facts, &b->facts);
}

static bool many_nodes_one_peer(const struct clue *a, const struct clue *b)
{
	return a->id == b->id && a->peer == b->peer && !is_rail(a->id) &&
	       a->key.role == b->key.role && a->injected == b->injected &&
	       same_limits(&a->facts, &b->facts);
}

/* Make one finding of every @least or more that are @alike. */
static void fold(const struct joining *j, bool (*alike)(const struct clue *, const struct clue *),
		 size_t least, bool one_node)
{
	for (size_t i = 0; i < j->count; i++) {
		struct clue *first = j->clues[i], *best = first;
		size_t count = 0;

		for (size_t k = i; !first->parent && first->count && k < j->count; k++) {
			struct clue *clue = j->clues[k];

			if ((one_node ? j->ends[k].node != j->ends[i].node :
					j->ends[k].peer != j->ends[i].peer) ||
			    clue->parent || !clue->count || (k > i && !alike(first, clue)))
				continue;
			count++;
			best = outranks(clue, best) ? clue : best;
		}
		for (size_t k = i; count >= least && k < j->count; k++) {
			struct clue *clue = j->clues[k];

			if (clue != best && !clue->parent && clue->count &&
			    (k == i || alike(first, clue))) {
				clue->parent = best;
				clue->folded = true;
			}
		}
	}
}

/* A peer that fell silent, and came back with a new incarnation, was restarted. */
static void note_restarts(const struct joining *j)
{
	for (size_t i = 0; i < j->count; i++) {
		const struct clue *restart = j->clues[i];

		for (size_t k = 0; restart->id == D_PEER_RESTARTED && k < j->count; k++) {
			struct clue *clue = j->clues[k];

			if (clue->peer == restart->peer && same_node(clue, restart) &&
			    diagnosis_of(clue)->rank == RANK_PATH && times_compare(clue, restart) &&
			    restart->last.ns >= clue->last.ns &&
			    restart->last.ns - clue->last.ns < EPISODE_GAP)
				clue->came_back = true;
		}
	}
}

static void chain_members(const struct joining *j)
{
	for (size_t i = 0; i < j->count; i++) {
		struct clue *clue = j->clues[i], *root = root_of(clue);

		if (clue == root || !clue->count)
			continue;
		*(root->last_member ? &root->last_member->next_member : &root->next_member) = clue;
		root->last_member = clue;
	}
}

int clues_join(struct explainer *explainer)
{
	struct joining j = { .clues = explainer->findings, .node_count = explainer->nodes.count };

	j.ends = calloc(explainer->clues.count + 1, sizeof(*j.ends));
	if (!j.ends)
		return -ENOMEM;
	TABLE_FOR_EACH(struct clue, clue, &explainer->clues) {
		clue->index = j.count;
		clue->id = clue->key.id;
		clue->peer = clue->key.peer;
		clue->nid = clue->key.nid ? clue->key.nid : infer_nid(clue);
		clue->injected = clue->key.injected;
		if (clue->count)
			j.clues[j.count++] = clue;
	}
	find_parents(&j, true);
	share_nids(&j);
	find_parents(&j, false);
	blame_faults(&j);
	note_restarts(&j);
	fold(&j, is_recurrence, 2, true);
	fold(&j, one_node_many_peers, CROWD, true);
	fold(&j, many_nodes_one_peer, CROWD, false);
	chain_members(&j);
	for (size_t i = 0; i < j.count; i++)
		if (!j.clues[i]->parent && j.clues[i]->count)
			explainer->findings[explainer->finding_count++] = j.clues[i];
	free(j.ends);
	return 0;
}
