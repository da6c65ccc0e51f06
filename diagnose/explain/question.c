// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Which trees the question is about, and whether the evidence reaches as far as it does. */
#include "diagnose/explain/incident.h"

static bool has_any_nid(const struct nidset *set, const struct node *node)
{
	for (size_t i = 0; node && i < node->nid_count; i++)
		if (nidset_has(set, node->nids[i]))
			return true;
	return false;
}

static bool is_of_nids(const struct nidset *set, const struct incident *incident)
{
	return !set || !set->count || (incident->nid && nidset_has(set, incident->nid)) ||
	       (incident->peer && nidset_has(set, incident->peer)) ||
	       has_any_nid(set, incident->key.node) || has_any_nid(set, incident->far);
}

/* What has no date may have been at that time, and what never ended still holds then. */
static bool is_of_time(const struct question *question, const struct incident *incident)
{
	bool lasts = (is_rail(incident->id) || has_flag(incident, STATE)) && !incident->ended &&
		     !incident->recurred && !incident->parent && !incident->back_in_use;

	return incident->first.clock != CLOCK_SINCE_EPOCH ||
	       ((lasts || incident->last.ns >= question->since) &&
		(!question->until || onset(incident) < question->until));
}

/* Such trouble has an end to show, and logs nothing more while it holds. */
static bool may_still_hold(const struct question *question, const struct incident *incident)
{
	return (incident->id == D_TARGET_LOST || has_flag(incident, STARTUP | STOPS_NODE)) &&
	       incident->count && !incident->ended && !lnet_started_since(incident, 0) &&
	       incident->first.ns < question->since && is_of_nids(question->nids, incident);
}

/* A cause is wanted with its effect, however long before that it began. */
void question_choose(struct explainer *explainer)
{
	const struct question *question = &explainer->question;

	FOR_EACH_INCIDENT(incident, explainer)
		if (incident->count && is_of_time(question, incident) &&
		    (is_of_nids(question->nids, incident) || incident->id == D_INCOMPLETE ||
		     incident->key.node == &explainer->others))
			root_of(incident)->wanted = true;
	FOR_EACH_INCIDENT(incident, explainer)
		if (may_still_hold(question, incident) && !root_of(incident)->wanted)
			explainer->shortfall.covered = false;
}

static bool is_because(const struct lnd_event *ev, const char *cause)
{
	return LND_EVENT_HAS(ev, cause) && !strcmp(ev->cause, cause);
}

/*
 * A driver's line, or Lustre's routine, says nothing of how LNet fares. Nor do the lines of its
 * start: a stock node that reaches no peer logs those, and no more.
 */
static bool shows_lnet(const struct lnd_event *ev)
{
	if (!LND_EVENT_HAS(ev, source) || ev->source != LND_SOURCE_LOG)
		return true;
	if (ev->kind == LND_EV_HOST_INFO)
		return is_because(ev, "mounted");
	return ev->kind > LND_EV_ADDR_CHANGE && ev->kind != LND_EV_DEVICE_WARNING &&
	       ev->kind != LND_EV_LUSTRE_MESSAGE && !is_because(ev, "added") &&
	       !is_because(ev, "notice") && !is_because(ev, "advice");
}

void question_note(struct explainer *explainer, const struct node *node, const struct lnd_event *ev)
{
	const struct question *question = &explainer->question;
	const struct nidset *set = question->nids;
	bool dated = LND_EVENT_HAS(ev, time);

	if (explainer->shortfall.covered ||
	    (set && set->count && !has_any_nid(set, node) &&
	     !(LND_EVENT_HAS(ev, peer) && nidset_has(set, ev->peer))))
		return;
	explainer->seen_lnet |= shows_lnet(ev);
	explainer->seen_since |= !question->since || (dated && ev->time >= question->since);
	explainer->seen_until |= !question->until || (dated && ev->time < question->until);
	explainer->shortfall.covered =
		explainer->seen_lnet && explainer->seen_since && explainer->seen_until;
}
