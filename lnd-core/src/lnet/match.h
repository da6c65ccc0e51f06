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
	bool in_table, detached;
};

int match_attach(struct lnd_node *node, const struct lnd_match_opts *opts, struct lnd_match **out);
/* The match for what @request says, setting its len; NULL if none takes it. */
struct lnd_match *match_find(struct lnd_node *node, uint32_t portal,
			     struct lnd_completion *request);
void match_stop(struct lnd_match *match);
/* Returns true if it did. */
bool match_free_if_unused(struct lnd_match *match);

static inline void match_take(struct lnd_match *match)
{
	match->users++;
	if (match->opts.flags & LND_MATCH_ONCE)
		match_stop(match);
}

/* Returns true if that freed it. */
static inline bool match_release(struct lnd_match *match)
{
	match->users--;
	return unlikely(match->detached) && match_free_if_unused(match);
}

#endif
