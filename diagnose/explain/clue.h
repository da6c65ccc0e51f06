/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * explain works in two steps. While it reads, it folds like events into clues, so that memory
 * stays bounded. Then it joins the clues into trees, and the root of each tree is a finding.
 */
#ifndef DIAGNOSE_EXPLAIN_CLUE_H
#define DIAGNOSE_EXPLAIN_CLUE_H

#include "diagnose/explain/diagnoses.h"
#include "diagnose/explain/explain.h"
#include "util/table.h"

#define MAX_CLUES  8192
#define MAX_NODES  8192
#define NODE_NIDS  16
#define NODE_RAILS 64

/* The kernel prints a repeating message every 10 minutes; after more, the trouble has paused. */
#define EPISODE_GAP (900 * LND_SEC)

enum role { ROLE_NONE, ROLE_DIALLER, ROLE_LISTENER };

/* A host, or a file that names none. */
struct node {
	char name[sizeof(((struct lnd_event *)0)->host)];
	bool is_capture; /* which sees both ends */
	size_t nid_count, rail_count;
	lnd_nid_t nids[NODE_NIDS];
	struct moment started; /* when an NI was last added */
	struct clue *rails;    /* its clues about rails and faults, newest first */
	struct prelude *prelude;
};

struct clue_key {
	struct node *node;
	lnd_nid_t nid, peer;
	uint64_t detail; /* a hash of what else tells clues apart */
	uint16_t id, kind;
	uint8_t role, source, injected, episode;
};

enum { SHOWN_PRELUDE, SHOWN_FIRST, SHOWN_LAST, SHOWN_END, SHOWN };

struct clue {
	struct clue_key key;
	struct clue *current;	/* the last episode, in the first */
	struct lnd_event facts; /* the first event */
	uint64_t count, skipped;
	struct moment first, last;
	struct evidence shown[SHOWN];
	bool ended; /* the rail came back, the fault was undone, or the connection came up */

	/* Rails */
	struct clue *next_rail;
	bool was_up, flapped;
	uint32_t burst; /* losses in quick succession */
	uint64_t down_at, down_ns;

	/* Joining */
	size_t index;
	enum diagnosis_id id;
	lnd_nid_t nid, peer; /* as the key's, or as inferred */
	enum severity severity;
	bool injected, folded, came_back;
	const struct clue *fault;
	struct clue *parent, *next_member, *last_member;
};

/* A line that only leads up to the next. */
struct prelude {
	bool waiting;
	struct source_event item;
	struct evidence evidence;
};

struct explainer {
	struct table nodes, clues;
	struct node others, *last_node; /* others stands in when there are too many */
	char **files;
	size_t file_count;
	struct clue **findings;
	size_t finding_count;
};

/* clues.c: the lines that led up to nothing. */
void clues_flush(struct explainer *explainer);

/* join.c: set each clue's parent, and chain the members of each root. Returns 0 or -ENOMEM. */
int clues_join(struct explainer *explainer);

/* rails.c */
bool is_rail(enum diagnosis_id id);
bool rails_match(const struct lnd_event *a, lnd_nid_t a_nid, const struct lnd_event *b,
		 lnd_nid_t b_nid);
bool rails_conflict(const struct clue *a, const struct clue *b);

/* What a tree of clues says of its rail. */
struct outage {
	bool ended, flapped, hurt, used_by_lnet, was_up, failed_over;
	uint64_t down_ns;
	lnd_nid_t spare; /* another NI of the node, which stayed up */
};

struct outage rail_outage(const struct clue *root);

static inline const struct diagnosis *diagnosis_of(const struct clue *clue)
{
	return &diagnoses[clue->id];
}

static inline uint64_t moments_apart(struct moment a, struct moment b)
{
	return a.ns > b.ns ? a.ns - b.ns : b.ns - a.ns;
}

bool node_has_nid(const struct node *node, lnd_nid_t nid);

#endif
