/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Peers: a node, its NIs, and the links that pair each with one of ours. */
#ifndef CORE_PEER_H
#define CORE_PEER_H

#include "lnd-core/src/lnd/conn.h"

struct peer {
	struct lnd_node *node;
	struct list ready;  /* established connections, least recently chosen first */
	struct list queue;  /* operations that wait for one */
	struct list urgent; /* pings and pushes, which wait for no credit and no discovery */
	struct list marked; /* on the node's list */
	bool review_due;    /* links may need dialling or leaving */
	bool discovered;
	bool liblnd;
	bool has_spare_rail; /* so connections should give up quickly */
	bool used;	     /* we have started operations of a user's to it */
	bool heard;
	bool takes_push, push_due;
	bool is_gateway;
	uint32_t life;	       /* see handle_life(); 0 if it has given none */
	uint32_t sequence;     /* of its ping data */
	uint64_t ask_again_at; /* whether an NI is still down; 0 if none is */
	/* Silence is blamed on the peer's NI, but on one net it may be ours that is dead. */
	const struct ni *shunned;
	uint64_t shunned_until;
	uint64_t turn[2]; /* of the link last chosen, for bytes sent and for bytes fetched */
	struct list remotes, links;
	struct list in_node;
	struct timer review;

	/* Of a far one: see far.c. */
	struct list waiting, *waits_on;
	uint64_t routes_tried_at;
	uint64_t round_trip; /* smoothed */
};

/* What a router holds of one NID's messages: see forward.c. */
struct transit {
	uint32_t brought;	    /* from it */
	uint32_t booked[2];	    /* for it, small and large */
	uint32_t queued;	    /* of those, the ones that have arrived whole */
	uint64_t moved_at, left_at; /* when one last went on, and when one last went in any way */
	uint64_t booked_at;	    /* when the last began to arrive; 0 once one has */
	bool refuses;		    /* the last was dropped for want of a connection */
};

/* One NI of a peer. */
struct remote {
	struct hash_entry by_nid;
	lnd_nid_t nid;
	struct peer *peer;
	uint32_t health;
	bool down;	  /* by its own word */
	uint64_t told_at; /* when @down last changed */
	uint64_t incarnation;
	struct list in_peer;
	bool discovering;
	uint32_t pushes; /* in progress */
	uint64_t discovery_started;

	/* Operations that name this NID, whichever rail they take. */
	struct list by_deadline;
	struct timer deadline;
	struct list out_of_turn; /* those with a timer of their own */
	uint64_t session_id, next_seq;
	uint64_t doubt_below;  /* past the last large GET that failed; 0 once the target knows */
	uint64_t kept_below;   /* past the last small GET, whose answer the target keeps */
	uint64_t told_oldest;  /* where the target last heard that our window starts */
	uint64_t strays_until; /* a request that was resent or given up may arrive until then */
	bool told_goodbye;
	struct timer tell;
	uint64_t remind_below; /* where a far target must hear that our window starts, or 0 */
	uint64_t reminder;     /* as on the wire */
	struct timer remind;
	struct list numbered; /* unfinished, in order of sequence number */
	struct list backlog;  /* held back by a full window */

	struct list parked; /* its operations that wait for a resend or a receipt */

	struct gateway *gateway; /* if a route names it */
	uint64_t doubts;	 /* a bit for each route that lost a message for it */
	uint64_t doubted_until;
	uint64_t turn; /* among the ways to it */
	struct transit transit;
};

static inline struct remote *remote_find(const struct lnd_node *node, lnd_nid_t nid)
{
	return (struct remote *)hash_find(&node->peer_nis, nid);
}

/* Find or add. Returns 0, -ENOMEM or -ENOSPC. */
int remote_get(struct lnd_node *node, lnd_nid_t nid, struct remote **out);
struct link *link_get(struct ni *ni, struct remote *remote);
/* Make every link that the nets allow. Returns false if memory was short. */
bool peer_make_links(struct peer *peer);
/* Make @nid one of @peer's NIs, whoever had it. Returns as remote_get() does. */
int peer_include(struct peer *peer, lnd_nid_t nid, struct remote **out);
void peer_free(struct peer *peer);
/* Note @remote's incarnation. If it has restarted, close what belongs to its last life. */
void remote_learn(struct link *link, uint64_t incarnation);

static inline bool link_usable(const struct link *link)
{
	return link->ni->up && !link->remote->down;
}

static inline void peer_mark(struct peer *peer)
{
	list_join(&peer->node->marked_peers, &peer->marked);
	peer->node->due |= DUE_SETTLE;
}

static inline void peer_changed(struct peer *peer)
{
	peer->review_due = true;
	peer_mark(peer);
}

static inline void peer_review_at(struct peer *peer, uint64_t when)
{
	timer_hasten(&peer->node->timers, &peer->review, when);
}

#endif
