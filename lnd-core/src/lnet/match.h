/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Buffers that users offer on portals. */
#ifndef CORE_MATCH_H
#define CORE_MATCH_H

#include "lnd-core/src/lnd/node.h"

struct lnd_match {
	struct hash_entry by_key; /* in the table only if it is the oldest with its key */
	struct list same_key;
	struct list in_node;
	struct lnd_node *node;
	struct lnd_match_opts opts;
	struct list writers; /* large PUTs, from their sink's offer to their callback */
	struct list landed;  /* of those, the ones that wait to be copied in */
	uint32_t users;
	uint32_t filled; /* of a request buffer: where the next PUT goes */
	bool is_plain;	 /* for any peer, at the offset that it picks */
	bool runs_out;	 /* it serves once, or is a request buffer */
	bool in_table, detached;
};

int match_attach(struct lnd_node *node, const struct lnd_match_opts *opts, struct lnd_match **out);
/* The match for what @request says, as match_fit() leaves it; NULL if none takes it. */
struct lnd_match *match_find(struct lnd_node *node, uint32_t portal,
			     struct lnd_completion *request);
/* The first that @request is meant for, whatever its size. */
struct lnd_match *match_search(struct lnd_node *node, uint32_t portal,
			       const struct lnd_completion *request);
bool match_is_for(const struct lnd_match *match, uint32_t portal,
		  const struct lnd_completion *request);
/* Set @request's offset and len. Returns false if it is too big. */
bool match_fit(const struct lnd_match *match, struct lnd_completion *request);
void match_use_up(struct lnd_match *match, uint32_t len);
/* No request finds it any more, though it stays its owner's to detach. */
void match_hide(struct lnd_match *match);
/* Returns true if it did. */
bool match_free_if_unused(struct lnd_match *match);

static inline void match_take(struct lnd_match *match, const struct lnd_completion *request)
{
	match->users++;
	if (match->runs_out)
		match_use_up(match, request->len);
}

/* Returns true if that freed it. */
static inline bool match_release(struct lnd_match *match)
{
	match->users--;
	return unlikely(match->detached) && match_free_if_unused(match);
}

#endif
