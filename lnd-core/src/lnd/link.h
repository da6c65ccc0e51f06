/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* One of our NIs paired with one NI of a peer: its connections, and the dial for another. */
#ifndef CORE_LINK_H
#define CORE_LINK_H

#include "failure.h"
#include "ni.h"

struct link {
	struct ni *ni;
	lnd_nid_t peer_nid;
	struct list in_ni, waiting;
	struct list conns;
	uint32_t ready; /* established connections */

	struct lnd_offer offer; /* what worked, or is tried next */
	struct lnd_offer first_offer;
	struct conn *dialling;
	uint32_t attempts; /* of the dial in progress */
	uint32_t races_won;
	enum lnd_reason rejected_for; /* the last attempt */
	uint64_t dial_started, dial_after;
	struct timer redial;

	/* The rest is the lnet layer's own. */
	struct remote *remote;
	struct list in_peer;
	struct list queue;  /* operations pinned to it */
	uint64_t turn[2];   /* its next, in bytes; the lowest goes first */
	bool carrying;	    /* users' operations since the last failover */
	bool failed;	    /* it is dialled again only by recovery, or as a last resort */
	bool left;	    /* since it became unusable */
	bool filling;	    /* conns_per_peer are dialled one after another */
	bool wants_no_more; /* a further connection was refused */

	const struct failure *failure; /* the last */
	uint32_t stranded;	       /* operations that were on it then */
	uint32_t failures;	       /* in a row */
	uint64_t gave_up_at;	       /* LND_NEVER unless the last dial was given up */

	bool recovering; /* a ping is out */
	uint32_t recovery_tries;
	uint64_t failed_at, pinged_at;
	struct timer recovery;
};

static inline void link_tell(struct link *link, enum link_news news)
{
	link->ni->node->up->link_news(link, news);
}

static inline struct peer_facts link_facts(struct link *link, bool dialling)
{
	return link->ni->node->up->peer_facts(link, dialling);
}

#endif
