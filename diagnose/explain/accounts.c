// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Whether one incident can account for another. It takes only what it can cause while it lasts. */
#include "diagnose/explain/incident.h"
#include "model/nid.h"

#define SYMPTOM_LEAD (60 * LND_SEC)

/* Lustre waits this long for a reply at most (at_max), and evicts after that. */
#define LUSTRE_LAG (600 * LND_SEC)

/* No host comes back from a crash sooner. */
#define QUICKEST_BOOT (120 * LND_SEC)

bool same_cause(const struct incident *a, const struct incident *b)
{
	return a->id == b->id || !strcmp(diagnosis_of(a)->cause, diagnosis_of(b)->cause);
}

/* Whether @effect starts while @root lasts, give or take, and does not go on long after it. */
static bool is_during(const struct incident *effect, const struct incident *root)
{
	bool may_last = (is_rail(root->id) || has_flag(root, STATE | STOPS_NODE)) && !root->ended &&
			!root->back_in_use;
	bool lasts = may_last && root->id != D_NI_DOWN && !has_flag(root, STOPS_NODE) &&
		     (root->id != D_ROUTE_DOWN || effect->id == D_NO_ROUTE);
	uint64_t lead = has_flag(root, LUSTRE) ? LUSTRE_LAG : SYMPTOM_LEAD;
	uint64_t lag = has_flag(effect, LUSTRE) ? LUSTRE_LAG : SYMPTOM_LAG;

	if (!times_compare(effect, root))
		return true;
	/* A snapshot does not tell when the state that it shows began. */
	lead = has_cause(root, "snapshot") ? EPISODE_GAP : lead;
	lag = has_cause(effect, "snapshot") ? EPISODE_GAP : lag;
	return effect->first.ns + lead >= root->first.ns &&
	       (lasts || effect->first.ns <= root->last.ns + lag) &&
	       (may_last || effect->last.ns <= root->last.ns + EPISODE_GAP);
}

/* A log that lacks a NID may still give the address. */
static bool is_peer(const struct incident *effect, lnd_nid_t nid)
{
	size_t len;

	if (effect->peer || !nid || !LND_EVENT_HAS(effect->facts, peer_addr))
		return nid && effect->peer == nid;
	len = strcspn(effect->facts->peer_addr, ":");
	return !strncmp(nid_str(nid).text, effect->facts->peer_addr, len) &&
	       nid_str(nid).text[len] == '@';
}

/* One node's view of a pair, twice. */
static bool same_view(const struct incident *a, const struct incident *b)
{
	if (same_node(a, b) && !a->peer != !b->peer)
		return is_peer(a, b->peer) || is_peer(b, a->peer);
	if (!may_be(a->nid, b->nid) || a->peer != b->peer)
		return false;
	if (same_node(a, b))
		return a->peer || a->key.detail == b->key.detail;
	return a->peer &&
	       ((a->nid && b->nid) || a->key.node->is_capture || b->key.node->is_capture);
}

/* The views from the two ends. With only two logs, each is taken for the other's peer. */
static bool opposite_views(const struct explainer *explainer, const struct incident *a,
			   const struct incident *b)
{
	if (!may_be(a->nid, b->peer) || !may_be(a->peer, b->nid))
		return false;
	if (is_peer(a, b->nid) || is_peer(b, a->nid))
		return true;
	return explainer->node_count == 2 && !same_node(a, b) && !(a->nid && b->peer) &&
	       !(a->peer && b->nid) && a->peer != b->peer && a->key.role != b->key.role &&
	       a->key.role && b->key.role &&
	       (!a->peer || !b->peer || nid_net(a->peer) == nid_net(b->peer)) &&
	       !(a->key.node->nid_count && b->peer) && !(b->key.node->nid_count && a->peer);
}

static bool same_pair(const struct explainer *explainer, const struct incident *a,
		      const struct incident *b)
{
	bool roles = a->key.role && b->key.role;

	return ((!roles || a->key.role == b->key.role) && same_view(a, b)) ||
	       ((!roles || a->key.role != b->key.role) && opposite_views(explainer, a, b));
}

/* Lustre names a node by its primary NID, whichever rail the messages took. */
static bool same_nodes(const struct incident *a, const struct incident *b)
{
	if (same_node(a, b))
		return a->peer && (a->peer == b->peer || (a->far && a->far == b->far));
	return a->far == b->key.node && b->far == a->key.node;
}

/* In a log with no times at all, neighbouring lines do. */
bool start_together(const struct incident *a, const struct incident *b)
{
	return (times_compare(a, b) ||
		(!a->first.clock && !b->first.clock && a->seen_on == b->seen_on)) &&
	       moments_apart(a->first, b->first) <= COINCIDENCE;
}

static bool overlap(const struct incident *a, const struct incident *b)
{
	return a->first.clock == b->first.clock && a->first.ns <= b->last.ns + COINCIDENCE &&
	       b->first.ns <= a->last.ns + COINCIDENCE;
}

static bool rail_accounts_for_rail(const struct incident *root, const struct incident *effect)
{
	bool coincide = start_together(root, effect);

	if (root->id != effect->id && times_compare(root, effect) && effect->ended &&
	    effect->last.ns < root->first.ns)
		return false;
	if (!same_node(root, effect))
		return root->key.nid && root->key.nid == effect->key.nid &&
		       is_during(effect, root) &&
		       (root->id == effect->id || effect->id == D_NI_DOWN);
	if (has_cause(effect, "snapshot") && !root->ended && !root->recurred && !root->nid)
		coincide |= !times_compare(root, effect) || root->first.ns <= effect->first.ns;
	if (!rails_match(root, effect))
		return coincide && root->key.source == LND_SOURCE_LOG &&
		       !rails_conflict(root, effect);
	if (root->id == effect->id)
		return is_during(effect, root) || is_during(root, effect);
	if (effect->id == D_NI_DOWN)
		return is_during(effect, root);
	return coincide || (effect->id == D_DEVICE_RESET && is_during(effect, root));
}

static bool is_net(const struct incident *route, lnd_nid_t nid)
{
	return nid && LND_EVENT_HAS(route->facts, net) &&
	       !strcmp(route->facts->net, net_str(nid_net(nid)).text);
}

/* A port that nothing ties to LNet answers only for what began as it went down. */
static bool began_with(const struct incident *effect, const struct incident *rail)
{
	if (!rail->was_up && has_flag(effect, QUIET))
		return false;
	if (!times_compare(rail, effect))
		return rail->was_up || rail->key.source != LND_SOURCE_LOG ||
		       (!rail->first.clock && rail->seen_on == effect->seen_on);
	return effect->first.ns <= rail->first.ns + SYMPTOM_LAG;
}

/* Once its traffic has moved to another rail, Lustre no longer feels the loss. */
static bool has_moved_on(const struct explainer *explainer, const struct incident *rail,
			 const struct incident *effect)
{
	return has_flag(effect, LUSTRE) && times_compare(rail, effect) &&
	       effect->first.ns > rail->first.ns + LUSTRE_LAG && rail_spare(explainer, rail);
}

/* A router that loses either side is of no use from the other. */
static bool rail_accounts_for_far_end(const struct incident *root, const struct incident *effect)
{
	const struct node *node = root->key.node;

	if (effect->far != node)
		return relays(root, effect) && times_compare(root, effect) &&
		       effect->first.ns <= root->first.ns + LUSTRE_LAG;
	if (!root->nid)
		return times_compare(root, effect) && root->was_up && began_with(effect, root);
	return has_flag(effect, END_TO_END) ||
	       (effect->id == D_ROUTE_DOWN &&
		(is_net(effect, root->nid) || !LND_EVENT_HAS(effect->facts, net)));
}

static bool rail_accounts_for(const struct incident *root, const struct incident *effect)
{
	lnd_nid_t end = effect->peer ?: effect->nid;

	if (is_rail(effect->id))
		return rail_accounts_for_rail(root, effect);
	if (diagnosis_of(effect)->rank > RANK_PATH && !has_flag(effect, FOLLOWS_RAIL))
		return false;
	if (!is_during(effect, root) ||
	    (root->back_in_use && effect->id != D_RECOVERY && !overlap(root, effect)))
		return false;
	if (root->nid && (effect->peer == root->nid || effect->key.nid == root->nid))
		return true;
	if (!same_node(root, effect))
		return rail_accounts_for_far_end(root, effect);
	if (!root->nid)
		return began_with(effect, root);
	return !effect->key.nid &&
	       (!end || nid_net(end) == nid_net(root->nid) || has_flag(effect, END_TO_END));
}

/* Whether @root is trouble with a router that lies between the two ends of @effect. */
static bool lies_on_route(const struct incident *root, const struct incident *effect)
{
	const struct node *node = root->key.node;
	lnd_nid_t goal = same_node(root, effect) ? effect->peer : effect->nid;

	if (!same_node(root, effect) && (effect->far != node || !times_compare(root, effect)))
		return false;
	if (!goal && !same_node(root, effect) && effect->key.node->nid_count)
		goal = effect->key.node->nids[0];
	if (!goal || goal == LND_NID_LO || !root->peer || node_is_on_net(node, nid_net(goal)))
		return false;
	if (root->id == D_ROUTE_DOWN)
		return is_net(root, goal);
	if (root->id == D_GATEWAY_NOT_ROUTING || root->id == D_NO_ROUTE)
		return root->id != D_NO_ROUTE || nid_net(root->peer) == nid_net(goal);
	return diagnosis_of(root)->rank >= RANK_PATH && nid_net(root->peer) != nid_net(goal) &&
	       (root->far ? root->far->routes : !node->serves);
}

/* An eviction is the client's story, whichever server tells it. */
static bool is_same_eviction(const struct incident *root, const struct incident *effect)
{
	if (root->key.role == effect->key.role)
		return root->key.role == ROLE_LISTENER ? root->peer && root->peer == effect->peer :
							 same_node(root, effect);
	if (root->far || effect->key.node->nid_count)
		return root->far == effect->key.node;
	return LND_EVENT_HAS(root->facts, name) && LND_EVENT_HAS(effect->facts, name) &&
	       !strcmp(root->facts->name, effect->facts->name);
}

static bool is_within_reach(const struct explainer *explainer, const struct incident *root,
			    const struct incident *effect)
{
	if (!same_node(root, effect) && (root->peer == LND_NID_LO || effect->peer == LND_NID_LO))
		return false;
	/* Whoever lost the client, as its router may have, saw why it was evicted. */
	if (effect->id == D_EVICTED && effect->key.role == ROLE_LISTENER && effect->peer &&
	    diagnosis_of(root)->rank == RANK_PATH && root->peer == effect->peer &&
	    times_compare(root, effect))
		return true;
	if (root->id == D_EVICTED && effect->id == D_EVICTED)
		return is_same_eviction(root, effect);
	if (effect->key.kind == LND_EV_COUNTER && !effect->peer)
		return same_node(root, effect) && may_be(effect->key.nid, root->key.nid);
	if (same_pair(explainer, root, effect))
		return true;
	if (same_node(root, effect) &&
	    (has_flag(root, WHOLE_NODE) ||
	     (!effect->peer && !LND_EVENT_HAS(effect->facts, peer_addr))))
		return true;
	if (root->id == D_SLOW_SERVER)
		return effect->far == root->key.node && has_flag(effect, QUIET);
	if (root->id == D_EVICTED && root->key.role == ROLE_DIALLER && same_node(root, effect))
		return !root->peer || same_nodes(root, effect);
	return (has_flag(effect, END_TO_END) || has_flag(root, END_TO_END)) &&
	       (same_nodes(root, effect) || lies_on_route(root, effect));
}

static bool accounts_for_symptom(const struct explainer *explainer, const struct incident *root,
				 const struct incident *effect)
{
	const struct diagnosis *cause = diagnosis_of(root);

	if (cause->severity == SEVERITY_INFO && effect->id != D_REJECTED &&
	    (!(cause->flags & FAILS_SENDS) || has_flag(effect, LUSTRE) || !effect->peer))
		return false;
	if (effect->id == D_REJECTED && !(cause->flags & (HANDSHAKE | FAILS_SENDS)))
		return false;
	return is_within_reach(explainer, root, effect) && is_during(effect, root);
}

/* The listener knows why it refused. */
static bool accounts_for_reject(const struct explainer *explainer, const struct incident *root,
				const struct incident *effect)
{
	if (effect->id == D_FATAL_REJECT || effect->id == D_TCP_RESET ||
	    effect->id == D_UNKNOWN_REJECT)
		return (diagnosis_of(root)->flags & REFUSES_FATAL) &&
		       same_pair(explainer, root, effect);
	if (effect->id != D_NO_RESOURCES ||
	    (root->id != D_OUT_OF_MEMORY && root->id != D_CQ_TOO_LARGE &&
	     root->id != D_QP_TOO_LARGE))
		return false;
	return (effect->key.role == ROLE_LISTENER ? same_node(root, effect) :
						    node_has_nid(root->key.node, effect->peer)) &&
	       is_during(effect, root);
}

/* "Timed out tx: active_txs" or "Bad magic", and then the line that names the peer. */
bool leads_up_to(const struct incident *prelude, const struct incident *root)
{
	if (!same_node(prelude, root) || root->key.leads_up || !may_be(prelude->peer, root->peer) ||
	    !overlap(prelude, root))
		return false;
	if (has_cause(prelude, "timed-out"))
		return root->key.kind == LND_EV_TIMEOUT;
	if (has_cause(prelude, "rejected"))
		return root->key.kind == LND_EV_REJECT;
	return root->key.kind == LND_EV_PROTOCOL_ERROR || root->id == D_BAD_REQUEST ||
	       root->id == D_BAD_REPLY;
}

/* One failure to start is told by each layer in turn, and the first knows the most. */
static bool accounts_for_startup(const struct incident *root, const struct incident *effect)
{
	return same_node(root, effect) && has_flag(root, STARTUP) &&
	       (start_together(root, effect) ||
		(effect->id >= D_STARTUP_FAILED && has_flag(effect, STARTUP) &&
		 is_during(effect, root)));
}

/* A node that reboots is silent at first, and then refuses until LNet is up. */
static bool is_boot_after(const struct incident *refusal, const struct incident *silence)
{
	return same_nodes(refusal, silence) && same_node(refusal, silence) &&
	       times_compare(refusal, silence) &&
	       refusal->first.ns >= silence->first.ns + QUICKEST_BOOT &&
	       refusal->first.ns + COINCIDENCE >= silence->last.ns &&
	       refusal->first.ns <= silence->last.ns + EPISODE_GAP;
}

static bool accounts_for_route(const struct explainer *explainer, const struct incident *root,
			       const struct incident *route)
{
	if (diagnosis_of(root)->severity == SEVERITY_INFO)
		return false;
	if (root->id == D_ROUTE_DOWN)
		return same_node(root, route) && root->peer == route->peer && overlap(root, route);
	if (root->id == D_NOT_ROUTING || root->id == D_GATEWAY_NOT_ROUTING)
		return (root->peer == route->peer ||
			(route->far &&
			 route->far == (root->id == D_NOT_ROUTING ? root->key.node : root->far))) &&
		       is_during(route, root);
	return (same_pair(explainer, root, route) || same_nodes(root, route) ||
		(same_node(root, route) && has_flag(root, WHOLE_NODE))) &&
	       is_during(route, root);
}

static bool is_same_trouble(const struct explainer *explainer, const struct incident *root,
			    const struct incident *effect)
{
	enum rank rank = diagnosis_of(effect)->rank;
	bool names_nothing = !effect->peer && !effect->key.detail && !effect->key.nid;

	return (same_pair(explainer, root, effect) || (same_node(root, effect) && names_nothing)) &&
	       (rank > RANK_PATH || rank == RANK_ALONE || is_during(effect, root) ||
		is_during(root, effect));
}

bool accounts_for(const struct explainer *explainer, const struct incident *root,
		  const struct incident *effect)
{
	enum rank rank = diagnosis_of(effect)->rank;

	if (root->injected != effect->injected && same_cause(root, effect) &&
	    !is_during(effect, root))
		return false;
	/* Each target is lost, and comes back, by itself. */
	if (root->id == D_TARGET_LOST && effect->id == D_TARGET_LOST && effect->peer &&
	    root->key.detail != effect->key.detail)
		return false;
	if (is_rail(root->id) && effect->id == D_DEVICE_WARNING)
		return same_node(root, effect) && rails_match(root, effect) &&
		       is_during(effect, root);
	if (is_rail(root->id))
		return rank != RANK_ALONE && rail_accounts_for(root, effect) &&
		       !has_moved_on(explainer, root, effect);
	if (effect->id == D_NI_REMOVED)
		return is_refusal(root) ?
			       root->far == effect->key.node :
			       same_node(root, effect) && has_flag(root, STOPS_NODE | STARTUP) &&
				       is_during(effect, root);
	if (has_flag(effect, STARTUP) || effect->id == D_OUT_OF_MEMORY)
		return accounts_for_startup(root, effect) ||
		       (root->id == effect->id && is_same_trouble(explainer, root, effect));
	if (has_flag(root, STOPS_NODE) && effect->far == root->key.node &&
	    (root->id != D_NI_REMOVED || root->nid == effect->peer) && rank != RANK_ALONE &&
	    (rank <= RANK_PATH || is_refusal(effect)))
		return is_during(effect, root);
	if (effect->id == D_ROUTE_DOWN)
		return accounts_for_route(explainer, root, effect);
	if (same_cause(root, effect) && is_same_trouble(explainer, root, effect))
		return true;
	if (is_refusal(root) && rank == RANK_PATH)
		return is_boot_after(root, effect);
	if (root->id == D_OWN_ADDR_GONE && effect->id == D_NO_FREE_PORT)
		return same_node(root, effect) && overlap(root, effect);
	if (root->id == D_OWN_ADDR_GONE && rank == RANK_PATH)
		return (same_pair(explainer, root, effect) ||
			(root->nid && effect->peer == root->nid)) &&
		       is_during(effect, root);
	if (root->id == D_CQ_ERROR && effect->id == D_QP_ERROR)
		return same_node(root, effect) && is_during(effect, root);
	if (rank == RANK_SYMPTOM || effect->id == D_NO_ROUTE)
		return diagnosis_of(root)->rank != RANK_ALONE &&
		       (rank == RANK_SYMPTOM ?
				accounts_for_symptom(explainer, root, effect) :
				same_node(root, effect) && lies_on_route(root, effect) &&
					is_during(effect, root));
	return accounts_for_reject(explainer, root, effect);
}
