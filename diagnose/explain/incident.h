/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * An incident is a stretch of time in which one thing was in trouble. While explain reads, it only
 * gathers like events into stretches, which come out the same in whatever order the events arrive.
 * It reasons afterwards, in time order: whose files these are, which recovery ends which incident,
 * and which incident accounts for which. That makes trees, and the root of each is a finding.
 */
#ifndef DIAGNOSE_EXPLAIN_INCIDENT_H
#define DIAGNOSE_EXPLAIN_INCIDENT_H

#include "diagnose/explain/diagnoses.h"
#include "diagnose/explain/explain.h"
#include "util/table.h"

#include <stdio.h>
#include <string.h>

#define MAX_NODES 131072
#define NODE_NIDS 32

/* How far one thing's lines may lie from another's, and still be of one happening. */
#define COINCIDENCE (3 * LND_SEC)
#define SYMPTOM_LAG (200 * LND_SEC) /* LNet's longest default timeout, and a little */
/* The kernel prints a repeating message every 10 minutes; after more, the trouble has paused. */
#define EPISODE_GAP (900 * LND_SEC)

/* For a handshake, who dialled; for an eviction, the server is the listener. */
enum role { ROLE_NONE, ROLE_DIALLER, ROLE_LISTENER };

/* A host, or a file that names none. */
struct node {
	char name[sizeof(((struct lnd_event *)0)->host)];
	bool is_named;	 /* by a host's name, and not by its file's */
	bool is_capture; /* which sees both ends */
	bool routes, serves;
	bool has_targets; /* by any line, where @serves takes an eviction */
	size_t nid_count;
	lnd_nid_t nids[NODE_NIDS];
	struct moment started; /* when LNet last added an NI */
	struct node *same_as;
	size_t begin, end; /* its incidents, once they are sorted */
};

/* What the incidents of one series have in common. */
struct subject {
	struct node *node;
	lnd_nid_t nid, peer;
	uint64_t detail; /* a hash of what else tells them apart */
	uint16_t id;
	uint8_t kind, role, source, injected, clock;
	uint8_t leads_up; /* the line that follows says more */
};

enum { SHOWN_FIRST, SHOWN_LAST, SHOWN };

/* Where many incidents of one time meet. */
enum crowd { CROWD_NONE, CROWD_AT_PEER, CROWD_AT_NODE, CROWD_IN_FABRIC };

struct incident {
	struct subject key;
	const struct lnd_event *facts; /* of the first event, less its time and its two ends */
	uint64_t count, skipped;       /* a count of 0 leaves it out of the reasoning */
	struct moment first, last;
	uint64_t prints[SHOWN];
	struct evidence *shown[SHOWN];
	const struct node *seen_on; /* before nodes were found to be the same */

	size_t index, series; /* its place when sorted, and that of the first of its series */
	enum diagnosis_id id;
	lnd_nid_t nid, peer;	/* as the key's, or as inferred */
	const struct node *far; /* the node that has @peer */

	/* What became of it */
	const struct incident *ended_by;
	bool ended, recurred, was_up, flapped, back_in_use, came_back;
	uint32_t burst; /* losses in quick succession */

	/* Its place in a tree */
	enum severity severity;
	enum crowd crowd;
	bool in_network; /* something in its tree is a sign of trouble in the network */
	bool injected, folded, seen_by_peer, blamed, wanted;
	const struct incident *fault;
	uint64_t holds[DIAGNOSES / 64 + 1]; /* in a root, a bit for the diagnosis of each member */
	struct incident *parent, *next_member, *last_member;
};

/* Each has its own bound, so that no flood of one can push out another. */
enum weight { WEIGHT_HARMLESS, WEIGHT_SYMPTOM, WEIGHT_CAUSE, WEIGHTS };

struct explainer {
	struct question question;
	struct shortfall shortfall;
	bool seen_lnet, seen_since, seen_until; /* evidence of it, on that side of each time */
	char **files;
	size_t file_count;

	struct table nodes, owners, aliases;
	struct node others, *last_node; /* others stands in when there are too many */
	size_t node_count;		/* of those that differ */

	struct table series, facts;
	size_t held[WEIGHTS];
	struct prints *prints;

	struct incident **incidents, **findings;
	size_t incident_count, finding_count;
	struct nearby *nearby;
};

/* The steps of explainer_finish(), in order. Those that return an int give 0 or -ENOMEM. */
int sightings_gather(struct explainer *explainer);
int nodes_identify(struct explainer *explainer);
void incidents_sort(struct explainer *explainer);
int nearby_index(struct explainer *explainer);
int incidents_end(struct explainer *explainer);
void causes_find(struct explainer *explainer);
int crowds_find(struct explainer *explainer);
void question_choose(struct explainer *explainer);
int findings_fold(struct explainer *explainer);
void findings_weigh(struct explainer *explainer);

/* sightings.c */
void sightings_start(struct explainer *explainer);
void sightings_free(struct explainer *explainer);
uint64_t stretch_gap(const struct subject *key);

/* question.c */
void question_note(struct explainer *explainer, const struct node *node,
		   const struct lnd_event *ev);

/* nodes.c */
void nodes_start(struct explainer *explainer);
void nodes_free(struct explainer *explainer);
struct node *node_learn(struct explainer *explainer, const struct lnd_event *ev, const char *file);
struct node *node_owning(const struct explainer *explainer, lnd_nid_t nid);
bool node_has_nid(const struct node *node, lnd_nid_t nid);
bool node_is_on_net(const struct node *node, uint32_t net);
/* Two NIDs are one node's. Returns 0 or -ENOMEM. */
int nodes_join(struct explainer *explainer, lnd_nid_t primary, lnd_nid_t nid);

/* routers.c */
int routers_pair_sides(struct explainer *explainer);
int routers_join_losses(struct explainer *explainer);
bool may_relay(const struct node *node);
bool relays(const struct incident *rail, const struct incident *effect);

/* nearby.c: offer @visit whatever shares an end with @incident and lies next to it in time. */
typedef void nearby_visitor(const struct explainer *explainer, struct incident *other,
			    struct incident *incident);
/* Whether incidents with @id are worth offering at all. */
typedef bool nearby_filter(enum diagnosis_id id, const struct incident *incident);
void nearby_visit(const struct explainer *explainer, struct incident *incident, uint64_t when,
		  nearby_filter *wants, nearby_visitor *visit);
void nearby_free(struct nearby *nearby);

/* accounts.c */
bool accounts_for(const struct explainer *explainer, const struct incident *root,
		  const struct incident *effect);
bool leads_up_to(const struct incident *prelude, const struct incident *root);
bool same_cause(const struct incident *a, const struct incident *b);
bool start_together(const struct incident *a, const struct incident *b);

/* causes.c: a total order, in which an incident can account only for those after it. */
bool outranks(const struct incident *a, const struct incident *b);

/* rails.c */
bool rails_match(const struct incident *a, const struct incident *b);
bool rails_conflict(const struct incident *a, const struct incident *b);

/* Another NI of the node, which stayed up and could take the traffic; or 0. */
lnd_nid_t rail_spare(const struct explainer *explainer, const struct incident *rail);

/* What a tree of incidents says of its rail. */
struct outage {
	bool ended, flapped, hurt, used_by_lnet, was_up, failed_over, bad_cable, back_in_use;
	uint64_t down_ns;
	lnd_nid_t spare;
};

struct outage rail_outage(const struct explainer *explainer, const struct incident *root);

/* weigh.c: what the whole of a tree shows. */
/* @out is the root's first event, with what its members add. */
void pool_facts(const struct incident *root, struct lnd_event *out);
bool is_negotiation_cut_short(const struct incident *root);
bool all_came_back(const struct incident *root);
bool all_ended(const struct incident *root);
/* Where the return of a target ended some of the tree: a loss of one that did not end; or NULL. */
const struct incident *target_still_lost(const struct incident *root);
bool lost_operations(const struct incident *root);
bool failed_over(const struct incident *root);
bool may_be_foreign(const struct incident *root);
const struct incident *member_with(const struct incident *root, enum diagnosis_id id);

#define FOR_EACH_MEMBER(member, root) \
	for (const struct incident *member = (root); member; member = member->next_member)

#define FOR_EACH_INCIDENT(each, explainer) \
	for (struct incident **at_ = (explainer)->incidents, *each; (each = *at_); at_++)

/* For comparison functions: go on only while two things are equal. */
#define ORDER_BY(a, b)                             \
	do {                                       \
		if ((a) != (b))                    \
			return (a) < (b) ? -1 : 1; \
	} while (0)

/* tally.c: how often and when, on which nodes, and the lines that show it. */
void finding_tally(const struct incident *root, struct finding *out);

static inline const struct diagnosis *diagnosis_of(const struct incident *incident)
{
	return &diagnoses[incident->id];
}

static inline bool has_flag(const struct incident *incident, unsigned int flags)
{
	return diagnosis_of(incident)->flags & flags;
}

static inline bool is_rail(enum diagnosis_id id)
{
	return diagnoses[id].rank >= RANK_RAIL_EFFECT;
}

static inline bool is_refusal(const struct incident *incident)
{
	return incident->id == D_NO_LISTENER || incident->id == D_TCP_REFUSED;
}

static inline bool has_cause(const struct incident *incident, const char *cause)
{
	return LND_EVENT_HAS(incident->facts, cause) && !strcmp(incident->facts->cause, cause);
}

/* A client's side of it. A server sees only that the client connects again. */
static inline bool is_lost_target(const struct incident *incident)
{
	return incident->id == D_TARGET_LOST && LND_EVENT_HAS(incident->facts, name) &&
	       !has_cause(incident, "reconnecting");
}

static inline bool may_be(lnd_nid_t a, lnd_nid_t b)
{
	return !a || !b || a == b;
}

static inline bool same_node(const struct incident *a, const struct incident *b)
{
	return a->key.node == b->key.node;
}

/* Times since boot mean nothing on another node. */
static inline bool times_compare(const struct incident *a, const struct incident *b)
{
	return a->first.clock && a->first.clock == b->first.clock &&
	       (a->first.clock == CLOCK_SINCE_EPOCH || same_node(a, b));
}

/* Whether LNet started on its node after @incident began, or less than @slack before. */
static inline bool lnet_started_since(const struct incident *incident, uint64_t slack)
{
	struct moment started = incident->key.node->started;

	return started.clock == incident->first.clock && started.ns + slack > incident->first.ns;
}

/* A timeout is logged when the wait is over, and some lines tell how long that was. */
static inline uint64_t onset(const struct incident *loss)
{
	const struct lnd_event *facts = loss->facts;
	bool waited = diagnosis_of(loss)->rank == RANK_PATH && loss->first.clock &&
		      loss->key.source == LND_SOURCE_LOG && LND_EVENT_HAS(facts, duration_ns) &&
		      facts->duration_ns <= loss->first.ns;

	return loss->first.ns - (waited ? facts->duration_ns : 0);
}

static inline uint64_t moments_apart(struct moment a, struct moment b)
{
	return a.ns > b.ns ? a.ns - b.ns : b.ns - a.ns;
}

static inline struct incident *root_of(struct incident *incident)
{
	while (incident->parent) {
		if (incident->parent->parent)
			incident->parent = incident->parent->parent;
		incident = incident->parent;
	}
	return incident;
}

#endif
