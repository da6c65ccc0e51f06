/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* A node's state, read from its own thread. Set @sz first; no more than that is written. */
#ifndef LND_INSPECT_H
#define LND_INSPECT_H

#include <lnd/node.h>

struct lnd_node_info {
	size_t sz;
	uint64_t ops;	   /* in progress, the node's own pings and pushes included */
	uint64_t incoming; /* peers' operations that hold a match */
	uint64_t conns;	   /* in any state */
	uint64_t peer_nis;
	uint64_t memory;	/* bytes held */
	uint64_t registrations; /* open now */
	uint64_t resends;	/* this and the rest are totals */
	uint64_t duplicates;
	uint64_t failovers;
	uint64_t unmatched;
	uint64_t bounced_bytes;	     /* copied because a buffer was scattered, or PUTs overlapped */
	uint64_t stray_qp_events;    /* for a QP that nobody waited on */
	uint64_t answer_bytes;	     /* kept now, in case small GETs come again */
	uint64_t queued_bytes;	     /* counted now against portals' queues */
	uint64_t sessions;	     /* initiators remembered now, in case they resend */
	uint64_t forwarded, dropped; /* totals of other nodes' messages, as a router */
};

struct lnd_pool_info {
	uint32_t size, in_use,
		limit; /* the limit gives way so that no connection is left with none */
};

struct lnd_ni_info {
	size_t sz;
	lnd_nid_t nid;
	char device[64];
	uint32_t port;
	bool up;
	uint32_t health;
	uint32_t credits; /* free */
	struct lnd_pool_info descriptors, keys;
	uint64_t sent_messages, sent_bytes, received_messages, received_bytes;
	uint64_t stalls, stall_ns;
};

struct lnd_conn_info {
	size_t sz;
	uint64_t conn;
	lnd_nid_t nid, peer;
	uint64_t peer_incarnation;
	uint32_t version, queue_depth, max_frags, hiw;
	uint32_t credits, owed, reserved;
	uint32_t pending; /* messages queued or unfinished */
	uint32_t peer_health;
	uint32_t ack_timeout; /* 0 is the long one */
	bool dialled;
};

LND_API void lnd_node_inspect(struct lnd_node *node, struct lnd_node_info *info);

/* The NI at @index, in the order added. Returns 0, or -ENOENT past the last. */
LND_API int lnd_ni_inspect(struct lnd_node *node, size_t index, struct lnd_ni_info *info);

/* Call @fn, which must not call the library, for each established connection. */
LND_API void lnd_conns_inspect(struct lnd_node *node,
			       void (*fn)(void *ctx, const struct lnd_conn_info *info), void *ctx);

/* Recount credits, descriptors and keys. Returns 0, or -EILSEQ naming what does not add up. */
LND_API int lnd_node_audit(struct lnd_node *node, struct lnd_error *why);

#endif
