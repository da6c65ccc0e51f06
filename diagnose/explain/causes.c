// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Puts each incident under the one that accounts for it best. */
#include "diagnose/explain/incident.h"
#include "model/faults.h"

/* An adapter has given up by then what was under way when its port failed. */
#define RETRIES_SPENT (20 * LND_SEC)

/* An eviction is best told by the server, and a handshake by the dialler. */
static int compare_standing(const struct incident *a, const struct incident *b)
{
	const struct diagnosis *x = diagnosis_of(a), *y = diagnosis_of(b);

	ORDER_BY(y->rank, x->rank);
	if (x->rank <= RANK_ROUTE && x->rank != RANK_ALONE)
		ORDER_BY(a->id, b->id);
	ORDER_BY(y->severity, x->severity);
	ORDER_BY(!a->peer, !b->peer);
	ORDER_BY(a->key.leads_up, b->key.leads_up);
	ORDER_BY(a->id, b->id);
	if (a->id == D_EVICTED)
		ORDER_BY(b->key.role, a->key.role);
	ORDER_BY(a->key.role, b->key.role);
	ORDER_BY(a->key.node->is_capture, b->key.node->is_capture);
	ORDER_BY(b->first.clock, a->first.clock);
	ORDER_BY(a->first.ns, b->first.ns);
	ORDER_BY(LND_EVENT_HAS(a->facts, cause), LND_EVENT_HAS(b->facts, cause));
	ORDER_BY(a->index, b->index);
	return 0;
}

bool outranks(const struct incident *a, const struct incident *b)
{
	return compare_standing(a, b) < 0;
}

/* How long before or after @root's time @effect begins. */
static uint64_t distance(const struct incident *root, const struct incident *effect)
{
	if (!times_compare(root, effect) && (root->first.clock || root->seen_on != effect->seen_on))
		return EPISODE_GAP;
	return moments_apart(root->first, effect->first);
}

/* Lustre tells of one failure in several lines, of which some name no peer. */
static bool is_sibling(const struct incident *root, const struct incident *effect)
{
	return !effect->peer && root->key.kind == effect->key.kind && has_flag(effect, LUSTRE) &&
	       same_node(root, effect) && start_together(root, effect);
}

/* Of two that could account for @effect, which does so better. */
static int compare_parents(const struct incident *a, const struct incident *b,
			   const struct incident *effect)
{
	const struct diagnosis *x = diagnosis_of(a), *y = diagnosis_of(b);

	ORDER_BY(is_sibling(b, effect), is_sibling(a, effect));
	ORDER_BY(relays(a, effect), relays(b, effect));
	ORDER_BY(is_rail(b->id), is_rail(a->id));
	if (effect->id != D_REJECTED)
		ORDER_BY(x->severity == SEVERITY_INFO, y->severity == SEVERITY_INFO);
	ORDER_BY(x->rank == RANK_SYMPTOM, y->rank == RANK_SYMPTOM);
	if (x->rank != RANK_SYMPTOM)
		ORDER_BY(same_cause(b, effect), same_cause(a, effect));
	else
		ORDER_BY(a->id, b->id);
	if (x->rank == RANK_PATH && y->rank == RANK_PATH && effect->peer)
		ORDER_BY(a->peer != effect->peer, b->peer != effect->peer);
	ORDER_BY(distance(a, effect), distance(b, effect));
	return compare_standing(a, b);
}

static bool may_account(enum diagnosis_id id, const struct incident *effect)
{
	enum rank rank = diagnosis_of(effect)->rank;

	if (diagnoses[id].rank != rank)
		return diagnoses[id].rank > rank;
	return !(diagnoses[id].flags & RECOVERY) && (rank != RANK_SYMPTOM || id <= effect->id);
}

static bool may_be_sequel(enum diagnosis_id id, const struct incident *prelude)
{
	(void)prelude;
	return diagnoses[id].rank >= RANK_PATH && !is_rail(id);
}

static void offer_parent(const struct explainer *explainer, struct incident *root,
			 struct incident *effect)
{
	if (root->series != effect->series && !(root->key.leads_up && root->parent) &&
	    outranks(root, effect) && accounts_for(explainer, root, effect) &&
	    (!effect->parent || compare_parents(root, effect->parent, effect) < 0))
		effect->parent = root;
}

static void offer_sequel(const struct explainer *explainer, struct incident *root,
			 struct incident *prelude)
{
	(void)explainer;
	if (leads_up_to(prelude, root) &&
	    (!prelude->parent || distance(root, prelude) < distance(prelude->parent, prelude)))
		prelude->parent = root;
}

/* The driver names a device, LNet a NID; joined, the rail has both, at each of its losses. */
static void share_nids(struct explainer *explainer)
{
	FOR_EACH_INCIDENT(rail, explainer)
		if (is_rail(rail->id) && rail->nid && !root_of(rail)->nid)
			root_of(rail)->nid = rail->nid;
	FOR_EACH_INCIDENT(rail, explainer) {
		struct incident *first = explainer->incidents[rail->series];

		if (!is_rail(rail->id))
			continue;
		rail->nid = rail->nid ?: root_of(rail)->nid;
		first->nid = first->nid ?: rail->nid;
	}
	FOR_EACH_INCIDENT(rail, explainer)
		if (is_rail(rail->id) && !rail->nid)
			rail->nid = explainer->incidents[rail->series]->nid;
}

/*
 * LNet logs no return of an NI, but it shuns one that is down while it has another. So the NI was
 * back if nothing failed with it, and a later send got as far as the wire.
 */
static bool was_used_again(const struct explainer *explainer, const struct incident *rail)
{
	const struct node *node = rail->key.node;
	bool used = false;

	for (size_t i = node->begin; i < node->end; i++) {
		const struct incident *send = explainer->incidents[i];

		if (send->nid != rail->nid || diagnosis_of(send)->rank != RANK_PATH ||
		    !times_compare(rail, send) || send->last.ns < rail->first.ns ||
		    send->first.ns > rail->first.ns + SYMPTOM_LAG)
			continue;
		if (send->first.ns <= rail->first.ns + RETRIES_SPENT || send->id == D_NO_ADDRESS ||
		    send->id == D_NO_PATH)
			return false;
		used |= send->id == D_NOT_ACKED;
	}
	return used && rail_spare(explainer, rail);
}

static bool is_restart(enum diagnosis_id id, const struct incident *silence)
{
	(void)silence;
	return id == D_PEER_RESTARTED;
}

static void offer_restart(const struct explainer *explainer, struct incident *restart,
			  struct incident *silence)
{
	(void)explainer;
	if (restart->peer == silence->peer && same_node(restart, silence) &&
	    times_compare(restart, silence) && restart->last.ns >= silence->last.ns &&
	    restart->last.ns - silence->last.ns < EPISODE_GAP)
		silence->came_back = true;
}

static struct fault_scope scope_of(const struct incident *incident)
{
	struct fault_scope scope = fault_scope_of(incident->facts, incident->key.node);

	scope.nid = incident->id == D_FAULT ? incident->key.nid : incident->nid;
	scope.peer = incident->peer;
	return scope;
}

static bool is_effect_of(const struct incident *effect, const struct incident *injection)
{
	struct fault_scope target = scope_of(injection), here = scope_of(effect);
	struct fault fault = fault_of(injection->facts, &target, injection->last.ns);
	struct fault_scope far = { injection->key.node, fault.pid, effect->peer, .device = "" };

	/* An incident stands for every time in a row that its fault was injected. */
	fault.start = injection->first.ns;
	if (injection->ended)
		fault.end = injection->last.ns;
	here.is_vague = true;
	return fault_explains(&fault, &here, effect->first.ns, effect->last.ns) ||
	       (node_has_nid(injection->key.node, effect->peer) &&
		fault_explains(&fault, &far, effect->first.ns, effect->last.ns));
}

static bool is_fault(enum diagnosis_id id, const struct incident *effect)
{
	(void)effect;
	return id == D_FAULT;
}

/* A fault that had an effect becomes evidence for that, not a finding of its own. */
static void offer_fault(const struct explainer *explainer, struct incident *injection,
			struct incident *effect)
{
	(void)explainer;
	if (!times_compare(effect, injection) || !is_effect_of(effect, injection))
		return;
	effect->injected = true;
	injection->blamed = true;
	if (!effect->fault || distance(injection, effect) < distance(effect->fault, effect))
		effect->fault = injection;
}

/* The kernel prints a repeating message ever more rarely, so later lines go with earlier ones. */
static void continue_series(struct explainer *explainer, struct incident *late)
{
	struct incident *early =
		late->index > late->series ? explainer->incidents[late->index - 1] : NULL;
	enum rank rank = diagnosis_of(late)->rank;

	if (!early || !early->count || (rank != RANK_SYMPTOM && rank != RANK_PATH) ||
	    late->id == D_EVICTED || late->first.ns > early->last.ns + EPISODE_GAP ||
	    root_of(early) == late || root_of(early)->injected != late->injected ||
	    (root_of(early)->ended && !late->skipped))
		return;
	late->parent = early;
}

/* Only some of the lines of a failed start name the net, whose later start ends them all. */
static void share_start(struct incident *step)
{
	struct incident *root = root_of(step);

	if (!step->ended || !has_flag(step, STARTUP) || root->ended || !has_flag(root, STARTUP) ||
	    LND_EVENT_HAS(root->facts, net) || step->last.ns < root->last.ns)
		return;
	root->ended = true;
	root->ended_by = step->ended_by;
	root->last = step->last;
}

static void find_parents(struct explainer *explainer, bool rails)
{
	FOR_EACH_INCIDENT(effect, explainer)
		if (effect->count && !effect->parent && is_rail(effect->id) == rails)
			nearby_visit(explainer, effect, effect->first.ns, may_account,
				     offer_parent);
}

void causes_find(struct explainer *explainer)
{
	find_parents(explainer, true);
	share_nids(explainer);
	FOR_EACH_INCIDENT(incident, explainer) {
		if (incident->key.leads_up)
			nearby_visit(explainer, incident, incident->first.ns, may_be_sequel,
				     offer_sequel);
		if (incident->id == D_NI_DOWN && incident->count && !incident->parent &&
		    !incident->ended && !incident->recurred &&
		    incident->key.source == LND_SOURCE_LOG)
			incident->back_in_use = was_used_again(explainer, incident);
	}
	find_parents(explainer, false);
	FOR_EACH_INCIDENT(effect, explainer) {
		if (!effect->count || effect->parent)
			continue;
		if (effect->id < D_FAULT && (!has_flag(effect, NEGOTIATES) || effect->key.injected))
			nearby_visit(explainer, effect, effect->first.ns, is_fault, offer_fault);
		/* A peer that fell silent, and came back with a new incarnation, was restarted. */
		if (diagnosis_of(effect)->rank == RANK_PATH)
			nearby_visit(explainer, effect, effect->last.ns, is_restart, offer_restart);
		continue_series(explainer, effect);
	}
	FOR_EACH_INCIDENT(incident, explainer) {
		share_start(incident);
		if (incident->id == D_FAULT && incident->blamed)
			incident->count = 0;
		if (incident->count && !has_flag(incident, QUIET))
			root_of(incident)->in_network = true;
	}
}
