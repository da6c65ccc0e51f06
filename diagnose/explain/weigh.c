// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* What the whole of each tree of incidents shows, and how bad that is. */
#include "diagnose/explain/incident.h"
#include "model/event.h"
#include "util/text.h"

#include <stdlib.h>

/* An interface that is "still starting" for this long is stuck. */
#define LONGEST_START (300 * LND_SEC)

bool is_negotiation_cut_short(const struct incident *root)
{
	bool would_show = false;

	if (!(diagnosis_of(root)->flags & NEGOTIATES) || !root->peer)
		return false;
	FOR_EACH_MEMBER(member, root) {
		if (member->ended || member->key.source == LND_SOURCE_LOG)
			return false;
		would_show |= member->key.role == ROLE_DIALLER;
	}
	return would_show;
}

bool all_came_back(const struct incident *root)
{
	FOR_EACH_MEMBER(member, root)
		if ((member == root || member->folded) && !member->came_back)
			return false;
	return true;
}

static bool has_member(const struct incident *root, enum lnd_event_kind kind,
		       enum lnd_source source)
{
	FOR_EACH_MEMBER(member, root)
		if (member->key.kind == kind && member->key.source == source)
			return true;
	return false;
}

bool lost_operations(const struct incident *root)
{
	return has_member(root, LND_EV_OP_FAILED, LND_SOURCE_CORE);
}

bool failed_over(const struct incident *root)
{
	return has_member(root, LND_EV_FAILOVER, LND_SOURCE_CORE) && !lost_operations(root);
}

/* rdma_cm has other users than LNet, and a trace or a capture sees them too. */
bool may_be_foreign(const struct incident *root)
{
	return (root->key.source == LND_SOURCE_KERNEL || root->key.source == LND_SOURCE_CAPTURE) &&
	       LND_EVENT_HAS(root->facts, peer_addr) && !root->peer &&
	       !LND_EVENT_HAS(root->facts, version);
}

const struct incident *member_with(const struct incident *root, enum diagnosis_id id)
{
	const struct incident *best = NULL;

	FOR_EACH_MEMBER(member, root->holds[id / 64] >> id % 64 & 1 ? root : NULL)
		if (member->id == id && (!best || outranks(member, best)))
			best = member;
	return best;
}

const struct incident *target_still_lost(const struct incident *root)
{
	bool has_one_back = false;

	FOR_EACH_MEMBER(member, root)
		has_one_back |= (member == root || member->folded) && member->ended_by &&
				member->ended_by->id == D_TARGET_BACK;
	FOR_EACH_MEMBER(member, has_one_back ? root : NULL)
		if (is_lost_target(member) && !member->ended)
			return member;
	return NULL;
}

/* One recovery does not speak for a later failure, or for another node's. */
bool all_ended(const struct incident *root)
{
	FOR_EACH_MEMBER(member, root)
		if (!member->ended && !member->recurred &&
		    (member->folded || member->series == root->series))
			return false;
	return (root->ended || root->recurred) && !target_still_lost(root);
}

/* Drivers say "down" of unused ports as a node boots, but not of one that has long been running. */
static bool fell_in_service(const struct incident *rail)
{
	return !lnet_started_since(rail, SYMPTOM_LAG) &&
	       (rail->first.clock == CLOCK_SINCE_EPOCH ||
		(rail->first.clock == CLOCK_SINCE_BOOT && rail->first.ns > LONGEST_START));
}

static enum severity weigh_rail(const struct explainer *explainer, struct incident *root)
{
	struct outage outage = rail_outage(explainer, root);

	if (outage.flapped && (root->id == D_LINK_DOWN || root->id == D_NI_DOWN)) {
		root->id = D_PORT_FLAP;
		return SEVERITY_ERROR;
	}
	if (root->id == D_LINK_DOWN && !outage.used_by_lnet && !outage.bad_cable &&
	    root->key.source == LND_SOURCE_LOG)
		return outage.was_up || (!outage.ended && fell_in_service(root)) ?
			       SEVERITY_WARNING :
			       SEVERITY_INFO;
	if (root->id != D_DEVICE_FATAL && (outage.ended || outage.back_in_use) &&
	    !lost_operations(root) && (outage.spare || !outage.hurt))
		return SEVERITY_WARNING;
	return diagnosis_of(root)->severity;
}

static bool lasted_longer(const struct incident *root, uint64_t ns)
{
	FOR_EACH_MEMBER(member, root)
		if (member->series == root->series && member->first.clock &&
		    member->first.ns <= root->last.ns + EPISODE_GAP &&
		    member->last.ns > root->first.ns + ns)
			return true;
	return false;
}

static enum severity weigh(const struct explainer *explainer, struct incident *root)
{
	enum severity severity =
		is_rail(root->id) ? weigh_rail(explainer, root) : diagnosis_of(root)->severity;

	if (member_with(root, D_EVICTED) || member_with(root, D_MOUNT_FAILED))
		return SEVERITY_ERROR;
	/* The harmless line that told its reason may be one that gave way. */
	if (root->id == D_REJECTED && explainer->shortfall.harmless)
		return SEVERITY_INFO;
	if (is_negotiation_cut_short(root) ||
	    (root->id == D_TOO_EARLY && lasted_longer(root, LONGEST_START)))
		return SEVERITY_WARNING;
	if (severity == SEVERITY_ERROR && !lost_operations(root) &&
	    (root->injected || all_came_back(root) || may_be_foreign(root) ||
	     (!is_rail(root->id) && all_ended(root))))
		return SEVERITY_WARNING;
	return severity;
}

static int worst_first(const void *left, const void *right)
{
	const struct incident *a = *(const struct incident *const *)left;
	const struct incident *b = *(const struct incident *const *)right;

	ORDER_BY(b->severity, a->severity);
	ORDER_BY(diagnosis_of(b)->rank, diagnosis_of(a)->rank);
	ORDER_BY(b->first.clock, a->first.clock);
	ORDER_BY(a->first.ns, b->first.ns);
	ORDER_BY(a->index, b->index);
	return 0;
}

static bool adds_facts(const struct incident *root, const struct incident *member)
{
	if (is_rail(root->id))
		return is_rail(member->id);
	if (has_flag(root, STARTUP))
		return has_flag(member, STARTUP) && same_node(root, member);
	return member->id == root->id && (root->id != D_RECOVERY || member->peer == root->peer);
}

static void copy_missing(struct lnd_event *to, const struct lnd_event *from,
			 const enum lnd_field *fields, size_t count)
{
	char text[LND_FIELD_CHARS];

	for (size_t i = 0; i < count; i++)
		if (!lnd_event_has(to, fields[i]) && event_format(from, fields[i], text) > 0)
			event_parse(to, fields[i], text, NULL);
}

/* What one line or one end does not say, another may. */
void pool_facts(const struct incident *root, struct lnd_event *out)
{
	static const enum lnd_field fields[] = { LND_FIELD_queue_depth, LND_FIELD_offered_depth,
						 LND_FIELD_max_frags,	LND_FIELD_offered_frags,
						 LND_FIELD_device,	LND_FIELD_port,
						 LND_FIELD_netdev,	LND_FIELD_health };
	static const enum lnd_field of_node[] = { LND_FIELD_net, LND_FIELD_error, LND_FIELD_name };

	*out = *root->facts;
	FOR_EACH_MEMBER(member, root) {
		if (!adds_facts(root, member))
			continue;
		copy_missing(out, member->facts, fields, ARRAY_SIZE(fields));
		if (has_flag(root, STARTUP) || root->id == D_EVICTED)
			copy_missing(out, member->facts, of_node, ARRAY_SIZE(of_node));
	}
}

static void learn_own_nid(struct incident *root)
{
	FOR_EACH_MEMBER(member, root)
		if (!root->nid && adds_facts(root, member) && !member->folded && !root->crowd &&
		    !same_node(member, root) && root->id != D_EVICTED)
			root->nid = member->peer == root->peer ? member->nid : member->peer;
}

void findings_weigh(struct explainer *explainer)
{
	for (size_t i = 0; i < explainer->finding_count; i++) {
		learn_own_nid(explainer->findings[i]);
		explainer->findings[i]->severity = weigh(explainer, explainer->findings[i]);
	}
	qsort(explainer->findings, explainer->finding_count, sizeof(*explainer->findings),
	      worst_first);
}
