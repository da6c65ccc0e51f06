// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* What became of each incident. It ends only on later evidence about the same thing. */
#include "diagnose/explain/incident.h"
#include "model/faults.h"
#include "model/nid.h"

#include <errno.h>
#include <stdlib.h>

#define FLAP_LOSSES  3
#define RESTART_SEEN (600 * LND_SEC)

/* The rails and routes of one node that are followed at once; a further one is never ended. */
#define MOST_FOLLOWED 1024

/* A node's changes of state, played in time order. It holds the latest of each series. */
struct replay {
	size_t count;
	struct incident *latest[MOST_FOLLOWED];
};

static bool same_text(const char *a, bool has_a, const char *b, bool has_b)
{
	return !has_a || !has_b || !strcmp(a, b);
}

#define MAY_SHARE(a, b, key)                                                        \
	same_text((a)->facts->key, LND_EVENT_HAS((a)->facts, key), (b)->facts->key, \
		  LND_EVENT_HAS((b)->facts, key))

static bool undoes(const struct incident *back, const struct incident *loss)
{
	if (!has_flag(back, RECOVERY) || has_flag(loss, RECOVERY) ||
	    back->first.clock != loss->first.clock ||
	    (!back->first.clock && back->seen_on != loss->seen_on))
		return false;
	if (back->id == D_ROUTE_BACK)
		return loss->id == D_ROUTE_DOWN && back->peer == loss->peer &&
		       MAY_SHARE(back, loss, net);
	return (is_rail(loss->id) || loss->id == D_NI_REMOVED) && rails_match(loss, back);
}

static void end(struct incident *incident, const struct incident *back, struct moment when)
{
	incident->ended = true;
	incident->ended_by = back;
	incident->last = when;
}

static struct incident **latest_of(struct replay *replay, const struct incident *change)
{
	for (size_t i = 0; i < replay->count; i++)
		if (replay->latest[i]->series == change->series)
			return &replay->latest[i];
	if (replay->count == MOST_FOLLOWED)
		return NULL;
	replay->latest[replay->count] = NULL;
	return &replay->latest[replay->count++];
}

/* LNet logs each loss of an NI and no return; other sources repeat one loss. */
static bool is_same_loss(const struct incident *before, const struct incident *loss)
{
	uint64_t apart = moments_apart(before->last, loss->first);

	if (loss->skipped == loss->count)
		return apart <= EPISODE_GAP;
	return !before->ended && (loss->id == D_NI_DOWN ? apart < LND_SEC : apart <= EPISODE_GAP);
}

static void begin_loss(struct replay *replay, struct incident *loss)
{
	struct incident **latest, *before;

	/* Drivers also say "down" of a port that never was up. */
	for (size_t i = 0; i < replay->count; i++)
		loss->was_up |= undoes(replay->latest[i], loss);
	latest = latest_of(replay, loss);
	before = latest ? *latest : NULL;
	if (before && is_same_loss(before, loss)) {
		before->count += loss->skipped;
		before->skipped += loss->skipped;
		loss->count = 0;
		return;
	}
	loss->count = loss->skipped + (loss->count > loss->skipped);
	loss->burst = before && moments_apart(before->last, loss->first) <= EPISODE_GAP ?
			      before->burst + 1 :
			      1;
	loss->flapped = loss->burst >= FLAP_LOSSES;
	if (before)
		before->recurred = true;
	if (latest)
		*latest = loss;
}

/* Returns whether it ended anything. */
static bool end_losses(struct replay *replay, const struct incident *back)
{
	bool ended = false;

	for (size_t i = 0; i < replay->count; i++) {
		struct incident *loss = replay->latest[i];

		if (back->id == D_NI_ADDED && loss->id != D_NI_REMOVED &&
		    loss->first.ns == back->first.ns)
			continue;
		if (!loss->ended && undoes(back, loss)) {
			end(loss, back, back->first);
			ended = true;
		}
	}
	return ended;
}

/*
 * syslog gives whole seconds, so changes can share an instant. What was down before it came back
 * first; what was up was lost first. An NI is added before it can fail.
 */
static void play_instant(struct replay *replay, struct incident **changes, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (has_flag(changes[i], RECOVERY))
			changes[i]->ended = end_losses(replay, changes[i]);
	for (size_t i = 0; i < count; i++)
		if (!has_flag(changes[i], RECOVERY))
			begin_loss(replay, changes[i]);
	for (size_t i = 0; i < count; i++) {
		struct incident *back = changes[i], **latest;

		if (!has_flag(back, RECOVERY))
			continue;
		if (!back->ended)
			end_losses(replay, back);
		latest = latest_of(replay, back);
		if (latest)
			*latest = back;
	}
}

static int compare_instants(const struct incident *a, const struct incident *b)
{
	ORDER_BY(a->key.node->begin, b->key.node->begin);
	ORDER_BY(a->first.clock, b->first.clock);
	ORDER_BY(a->first.ns, b->first.ns);
	return 0;
}

static int by_instant(const void *left, const void *right)
{
	const struct incident *a = *(struct incident *const *)left;
	const struct incident *b = *(struct incident *const *)right;

	return compare_instants(a, b) ?: a->index < b->index ? -1 : 1;
}

static int replay_states(struct explainer *explainer)
{
	struct incident **changes = calloc(explainer->incident_count + 1, sizeof(*changes));
	struct replay replay = { 0 };
	size_t count = 0;

	if (!changes)
		return -ENOMEM;
	FOR_EACH_INCIDENT(incident, explainer)
		if ((is_rail(incident->id) || has_flag(incident, STATE)) &&
		    incident->key.node != &explainer->others)
			changes[count++] = incident;
	qsort(changes, count, sizeof(*changes), by_instant);
	for (size_t from = 0, to = 0; from < count; from = to) {
		if (from && !same_node(changes[from - 1], changes[from]))
			replay.count = 0;
		while (to < count && !compare_instants(changes[from], changes[to]))
			to++;
		play_instant(&replay, changes + from, to - from);
	}
	free(changes);
	return 0;
}

static bool is_same_fault(const struct incident *start, const struct incident *over)
{
	struct fault_scope began = fault_scope_of(start->facts, NULL);
	struct fault_scope ended = fault_scope_of(over->facts, NULL);
	struct fault fault;

	began.nid = start->key.nid;
	ended.nid = over->key.nid;
	fault = fault_of(start->facts, &began, 0);
	return fault_is_ended_by(&fault, over->facts, &ended);
}

static bool is_same_target(const struct incident *back, const struct incident *loss)
{
	return !LND_EVENT_HAS(loss->facts, name) ||
	       (LND_EVENT_HAS(back->facts, name) && MAY_SHARE(back, loss, name));
}

/* After a failover, a client finds its target at another NID. */
static bool is_found_elsewhere(const struct incident *back, const struct incident *loss)
{
	return is_lost_target(loss) && is_same_target(back, loss) &&
	       strcmp(loss->facts->name, "MGS") != 0;
}

static bool is_about_same(const struct incident *back, const struct incident *incident)
{
	bool same_pair = back->peer == incident->peer && may_be(back->nid, incident->nid);

	switch (back->id) {
	case D_FAULT_OVER:
		return incident->id == D_FAULT && is_same_fault(incident, back);
	case D_CONNECTED:
		return same_pair && incident->key.kind == LND_EV_REJECT &&
		       back->key.source == incident->key.source &&
		       has_flag(incident, NEGOTIATES | FAILS_SENDS | ENDS_ON_CONNECT);
	case D_STALL_OVER:
		return same_pair && incident->key.kind == LND_EV_STALL;
	case D_TARGET_BACK:
		if (is_found_elsewhere(back, incident))
			return true;
		return same_pair && incident->peer &&
		       (is_refusal(incident) ||
			(incident->id == D_TARGET_LOST && is_same_target(back, incident)));
	case D_NI_ADDED:
		return has_flag(incident, STARTUP) && LND_EVENT_HAS(incident->facts, net) &&
		       back->first.ns > incident->last.ns + COINCIDENCE &&
		       !strcmp(net_str(nid_net(back->nid)).text, incident->facts->net);
	default:
		return false;
	}
}

static void offer_ending(const struct explainer *explainer, struct incident *back,
			 struct incident *incident)
{
	(void)explainer;
	if (!same_node(back, incident) || back->first.clock != incident->first.clock)
		return;
	/* A stale reject just after LNet started here is about this node. */
	if (incident->id == D_EITHER_RESTARTED && back->id == D_NI_ADDED && back->first.clock &&
	    back->first.ns <= incident->first.ns &&
	    incident->first.ns - back->first.ns < RESTART_SEEN)
		incident->id = D_SELF_RESTARTED;
	if (back->last.ns >= incident->last.ns && is_about_same(back, incident) &&
	    (!incident->ended_by || back->first.ns < incident->ended_by->first.ns))
		incident->ended_by = back;
}

static bool is_recovery(enum diagnosis_id id, const struct incident *incident)
{
	(void)incident;
	return diagnoses[id].flags & RECOVERY;
}

/* A log does not show a connection coming up. */
static bool may_end(const struct incident *incident)
{
	if (has_flag(incident, NEGOTIATES))
		return incident->key.source != LND_SOURCE_LOG;
	return has_flag(incident, FAILS_SENDS | ENDS_ON_CONNECT | STARTUP) ||
	       is_refusal(incident) || incident->id == D_FAULT || incident->id == D_TARGET_LOST ||
	       incident->key.kind == LND_EV_STALL;
}

int incidents_end(struct explainer *explainer)
{
	if (replay_states(explainer))
		return -ENOMEM;
	FOR_EACH_INCIDENT(incident, explainer) {
		const struct incident *back;

		if (!may_end(incident))
			continue;
		nearby_visit(explainer, incident, incident->last.ns, is_recovery, offer_ending);
		back = incident->ended_by;
		if (!back)
			continue;
		incident->ended = true;
		if (incident->id == D_FAULT || back->first.ns >= incident->last.ns)
			end(incident, back,
			    back->first.ns >= incident->last.ns ? back->first : back->last);
	}
	FOR_EACH_INCIDENT(incident, explainer)
		if (has_flag(incident, RECOVERY) ||
		    (incident->id == D_NI_REMOVED && incident->ended))
			incident->count = 0;
	return 0;
}
