/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Peers: a node, its NIs, and the links that pair each with one of ours. */
#ifndef CORE_PEER_H
#define CORE_PEER_H

#include "failure.h"
#include "ni.h"

struct conn;
struct op;

struct peer {
	struct lnd_node *node;
	/* Its one connection, while nothing waits and nothing has changed; else NULL. */
	struct conn *lane;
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
	uint32_t sequence;     /* of its ping data */
	uint64_t ask_again_at; /* whether an NI is still down; 0 if none is */
	/* Silence is blamed on the peer's NI, but on one net it may be ours that is dead. */
	const struct ni *shunned;
	uint64_t shunned_until;
	uint64_t turn[2]; /* of the link last chosen, for bytes sent and for bytes fetched */
	struct list remotes, links;
	struct list in_node;
	struct timer review;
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
	uint64_t doubt_below; /* past the last large GET that failed; 0 once the target knows */
	uint64_t kept_below;  /* past the last small GET, whose answer the target keeps */
	uint64_t told_oldest; /* where the target last heard that our window starts */
	struct timer tell;
	struct list numbered; /* unfinished, in order of sequence number */
	struct list backlog;  /* held back by a full window */

	struct list parked; /* its operations that wait for a resend or a receipt */
};

struct link {
	struct ni *ni;
	struct remote *remote;
	struct list in_peer, in_ni, waiting;
	struct list conns;
	struct list queue;  /* operations pinned to it */
	uint64_t turn[2];   /* its next, in bytes; the lowest goes first */
	uint32_t ready;	    /* established connections */
	bool carrying;	    /* users' operations since the last failover */
	bool failed;	    /* it is dialled again only by recovery, or as a last resort */
	bool left;	    /* since it became unusable */
	bool filling;	    /* conns_per_peer are dialled one after another */
	bool wants_no_more; /* a further connection was refused */

	struct lnd_offer offer; /* what worked, or is tried next */
	struct lnd_offer first_offer;
	struct conn *dialling;
	uint32_t attempts; /* of the dial in progress */
	uint32_t races_won;
	enum lnd_reason rejected_for; /* the last attempt */
	uint64_t dial_started;
	struct timer redial;

	const struct failure *failure; /* the last */
	uint32_t stranded;	       /* operations that were on it then */
	uint32_t failures;	       /* in a row */
	uint64_t dial_after;
	uint64_t gave_up_at; /* LND_NEVER unless the last dial was given up */

	bool recovering; /* a ping is out */
	uint32_t recovery_tries;
	uint64_t failed_at, pinged_at;
	struct timer recovery;
};

/* peer.c: the table */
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
	peer->lane = NULL;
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

/* route.c: which connection an operation takes */
void peer_route(struct peer *peer);
void route_op(struct op *op);
/* Where a small PUT can go at once, if anywhere. This may set the peer's lane. */
struct conn *route_quick_put(struct peer *peer, const struct lnd_op *req);
/* Count @len bytes against its link, so that an equal one goes next. */
void route_take_turn(struct peer *peer, struct conn *conn, bool fetches, size_t len);
void route_again(struct op *op);
void route_waiting_links(struct ni *ni);

/* rails.c: which links are dialled and left */
void peer_review(struct peer *peer);
void peer_review_later(struct timer *timer);
bool peer_has_spare_rail(struct peer *peer, bool dialling);
void link_conn_opened(struct conn *conn);
void link_conn_closed(struct conn *conn, bool was_established);
void link_gave_up(struct link *link, const struct failure *failure);
void link_abandon_dial(struct link *link);
/* It may be silent: for a while, prefer links from another NI. */
void link_shun(struct link *link);
/* One of its ends went down or came up. */
void link_changed(struct link *link);

/* health.c */
void health_blame(struct link *link, enum blame blame, const char *cause);
void health_raise_local(struct ni *ni);
void health_raise_remote(struct link *link);
void recovery_start(struct link *link, uint64_t delay);
void recovery_of_link(struct timer *timer);
void recovery_of_ni(struct timer *timer);

/* discovery.c */
int discovery_init(struct lnd_node *node);
void discovery_free(struct lnd_node *node);
bool discovery_is_running(struct peer *peer);
void discovery_start(struct remote *target);
/* Not every peer pushes the news that an NI is back, so ask now and then. */
void discovery_ask_again(struct peer *peer);
/* Our NIs changed: tell peers. */
void discovery_announce(struct lnd_node *node);
void discovery_push(struct peer *peer);
/* Ping over @link alone, or if that is NULL, over any. Returns 0 or -EAGAIN. */
int ping_start(struct remote *target, struct link *link, uint64_t timeout, lnd_ping_fn fn,
	       void *ctx);

#endif
