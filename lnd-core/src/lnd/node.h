/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * The node, and the work that it defers.
 *
 * Nothing below calls a user, chooses a rail or posts on the spot. It marks a peer or a
 * connection, or queues a callback, and the node's loop does the rest. So no
 * layer is ever re-entered, and a connection is freed only when it has drained.
 */
#ifndef CORE_NODE_H
#define CORE_NODE_H

#include "handlers.h"
#include "lnd-core/src/base/hash.h"
#include "pool.h"
#include "upcalls.h"

#include <lnd/lnd.h>
#include <stdatomic.h>

/* How soon work that found no memory is tried again. */
#define MEMORY_RETRY (10 * LND_MSEC)

#define CALL(node, operation, ...) ((node)->ops->operation((node)->tp, ##__VA_ARGS__))

struct callback {
	struct list entry;
	void (*run)(struct lnd_node *node, struct callback *callback);
};

/* What the loop has to do, so that a pass with none of it need look at no list. */
enum due {
	DUE_EVENTS = 1 << 0, /* for handlers */
	DUE_CALLBACKS = 1 << 1,
	DUE_WAITERS = 1 << 2, /* marked NIs */
	DUE_SETTLE = 1 << 3,  /* marked peers and connections, or posts to flush */
};

struct lnd_node {
	struct lnd_transport *tp;
	const struct lnd_transport_ops *ops;
	const struct upcalls *up;
	struct memory memory;
	uint64_t now;
	bool running; /* inside the loop, which will see to deferred work */
	bool armed;   /* its driver may be asleep */
	uint8_t due;  /* enum due */
	bool ready, stopping;
	bool closing; /* gracefully, or because it is stopping */
	atomic_bool woken;
	atomic_uint submitting;		      /* threads inside lnd_node_submit() */
	_Atomic(struct lnd_work *) submitted; /* newest first */
	int driven_work;		      /* done inside the transport's wait() */
	struct list callbacks, marked_peers, marked_conns;
	uint64_t marked_nis; /* a bit for each NI that has freed something that is waited for */
	struct timers timers;

	struct lnd_tunables tun;
	struct lnd_limits limits;
	uint64_t send_timeout, op_timeout;
	uint64_t incarnation; /* all NIs share it, so a peer can tell that they restart together */
	uint64_t born;	      /* by its own clock */
	uint64_t cookie;      /* word 0 of handles outside a session */
	uint64_t last_serial; /* for cookies and those handles */
	uint64_t last_conn;
	bool (*allow)(void *ctx, lnd_nid_t peer);
	void *allow_ctx;
	char name[72];

	struct ni *nis[LND_MAX_NIS];
	uint32_t ni_count;
	struct list conns, regions;

	/* The lnet layer's own. */
	struct hash peer_nis, matches, sessions;
	struct list peers, all_matches, all_sessions, queues;
	struct pool op_pool, incoming_pool;
	struct incoming *instant; /* serves each operation that ends as it arrives */
	struct discovery *discovery;
	struct routing *routing;       /* NULL without a route */
	struct forwarding *forwarding; /* NULL if it has never been a router */
	struct closure *closure;
	uint64_t saved_bytes; /* of GET answers, kept for duplicates */
	uint64_t reminder;    /* where those of far initiators land */

	struct handlers handlers;
	struct timer stats_timer;
	struct lnd_node_info totals;
};

static inline void node_defer(struct lnd_node *node, struct callback *callback,
			      void (*run)(struct lnd_node *node, struct callback *callback))
{
	callback->run = run;
	list_append(&node->callbacks, &callback->entry);
	node->due |= DUE_CALLBACKS;
}

/* Only where no list is being walked: users may call the library. */
void node_run_callbacks(struct lnd_node *node);

/* These bracket each public call that starts work. */
static inline void node_enter(struct lnd_node *node)
{
	if (unlikely(!node->running))
		node->now = CALL(node, now);
}

static inline void node_leave(struct lnd_node *node)
{
	if (likely(node->running))
		return;
	node->up->settle(node);
	if (node->armed) {
		node->armed = false;
		CALL(node, wake);
	}
}

#endif
