/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * A node: one LNet endpoint with one or more NIs, and how to drive it.
 *
 * One thread at a time uses a node; the few calls that any thread may make say
 * so. Callbacks run on that thread, inside lnd_node_progress() or
 * lnd_node_wait(), with no lock held. They may make any call except those two
 * and lnd_node_free().
 */
#ifndef LND_NODE_H
#define LND_NODE_H

#include <lnd/transport.h>
#include <lnd/tunables.h>

#define LND_MAX_NIS 64

struct lnd_node;

struct lnd_node_opts {
	size_t sz;
	const struct lnd_tunables *tunables; /* copied; NULL means the defaults */
	const char *name;		     /* copied; the host of its events */
	/*
	 * If set, only peers that it allows and the gateways of the node's routes connect, each
	 * from its NID's own address. It is also asked about the source of each request that comes
	 * through a router.
	 */
	bool (*allow)(void *ctx, lnd_nid_t peer);
	void *allow_ctx;
};

/*
 * Create a node on @tp, which serves no other and must outlive it. @opts may
 * be NULL. Returns 0, -ERANGE, -ENOMEM or -E2BIG.
 */
LND_API int lnd_node_new(struct lnd_transport *tp, const struct lnd_node_opts *opts,
			 struct lnd_node **out, struct lnd_error *why);

/*
 * Close everything, without blocking. What is pending completes first, with
 * -ESHUTDOWN; matches, regions and handlers that remain are freed. NULL is fine.
 */
LND_API void lnd_node_free(struct lnd_node *node);

/* @status is 0, -ETIMEDOUT, -ESHUTDOWN if the node is freed first, or why a peer was not told. */
typedef void (*lnd_closed_fn)(void *ctx, int status);

/*
 * Begin a graceful close. New operations, ours and peers', fail with -ESHUTDOWN; PUTs and GETs in
 * progress finish; peers are told to let go of what they keep for us. Keep driving the node until
 * @fn has been called, which is once and within @timeout_ns (0 means lnet_transaction_timeout).
 * Then free it. Returns 0, -EINVAL, -EALREADY or -ENOMEM.
 */
LND_API int lnd_node_close(struct lnd_node *node, uint64_t timeout_ns, lnd_closed_fn fn, void *ctx);

struct lnd_ni_opts {
	size_t sz;
	const void *auth_key; /* for ofi; the caller's, for as long as the NI lasts */
	size_t auth_key_len;
	size_t dial_only; /* nonzero: do not listen, which needs no right to the port */
};

/*
 * Add an NI and listen on it. The first is the node's primary NID. One on a
 * dead port starts down. @opts may be NULL. Returns 0, -EEXIST, -EINVAL,
 * -ENOSPC past LND_MAX_NIS, or the transport's error.
 */
LND_API int lnd_ni_add(struct lnd_node *node, lnd_nid_t nid, const struct lnd_ni_opts *opts,
		       struct lnd_error *why);

/* Take an NI away; its work moves to the others. Returns 0 or -ENOENT. */
LND_API int lnd_ni_remove(struct lnd_node *node, lnd_nid_t nid);

/* While a node is not ready, it rejects requests as too-early. It starts ready. */
LND_API void lnd_node_set_ready(struct lnd_node *node, bool ready);

/*
 * Say that @nids are one node, so that any can be tried before discovery has
 * told. Returns 0, -EINVAL, -ENOMEM or -ENOSPC past max_peers.
 */
LND_API int lnd_peer_add(struct lnd_node *node, const lnd_nid_t *nids, size_t count);

#define LND_MAX_ROUTES 4096

struct lnd_route {
	size_t sz;
	lnd_nid_t gateway; /* on one of the node's own nets */
	uint32_t net;	   /* the far one, of any type, as lnd_nid_net() gives it */
	uint32_t hops;	   /* routers on the way, up to 255; 0 if that is not known */
	uint64_t priority; /* the lowest of the live routes wins, and then the fewest hops */
};

/*
 * Reach a far net through a router, which is pinged from now on. Add the NIs first. Returns 0,
 * -EEXIST (the node has that route or net, or is the gateway), -ENETUNREACH (no NI on the
 * gateway's net), -EINVAL, -ENOSPC or -ENOMEM.
 */
LND_API int lnd_route_add(struct lnd_node *node, const struct lnd_route *route,
			  struct lnd_error *why);

/*
 * Be a router between the node's nets, and along its routes; a node starts as none. With an
 * @allow function, both ends of a message must be allowed. Turning it off tells peers at once,
 * and what they still send in the next two minutes is forwarded. Returns 0 or -ENOMEM.
 */
LND_API int lnd_node_set_forwarding(struct lnd_node *node, bool on);

/* Do what can be done without blocking. Returns 0 if there was nothing. */
LND_API int lnd_node_progress(struct lnd_node *node);

/*
 * Make progress; if there is none, poll briefly and then sleep until there is,
 * or for @timeout_ns. Returns as lnd_node_progress() does, or -EINTR after a
 * signal or lnd_node_wake().
 */
LND_API int lnd_node_wait(struct lnd_node *node, uint64_t timeout_ns);

/* End a wait. Any thread, or a signal handler, may call it. */
LND_API void lnd_node_wake(struct lnd_node *node);

struct lnd_work {
	void (*fn)(void *ctx);
	void *ctx;
	struct lnd_work *next; /* the library's */
};

/*
 * Wake the node, and have it call @work->fn once, as a callback. Any thread, or a signal handler,
 * may call it until lnd_node_free() begins, which runs what is left. One thread's work runs in the
 * order given. @work is the library's until its call begins.
 */
LND_API void lnd_node_submit(struct lnd_node *node, struct lnd_work *work);

/*
 * For an event loop of your own: call lnd_node_arm() before each sleep, sleep
 * on the descriptor for at most the time it returns (LND_NEVER for no limit),
 * then call lnd_node_progress().
 */
LND_API int lnd_node_fd(struct lnd_node *node);
LND_API uint64_t lnd_node_arm(struct lnd_node *node);

/* The node's monotonic clock, which is virtual on the simulator. */
LND_API uint64_t lnd_node_now(struct lnd_node *node);

struct lnd_handler;

/* @ev lasts for the call. */
typedef void (*lnd_event_fn)(void *ctx, const struct lnd_event *ev);

struct lnd_handler_opts {
	size_t sz;
	lnd_event_fn fn;
	void *ctx;
	const char *device; /* copied; only this device's events. NULL means all events */
	const char *name;   /* copied; reported if it stays on a device that goes offline */
	size_t stats;	    /* nonzero: ni-stats and conn-stats too */
};

/* Join the node's event list. Any thread may. @out may be NULL. Returns 0, -EINVAL or -ENOMEM. */
LND_API int lnd_handler_add(struct lnd_node *node, const struct lnd_handler_opts *opts,
			    struct lnd_handler **out);

/*
 * Leave it. Any thread may, and so may the handler itself. It is never called
 * again. From outside any handler, this also waits for a call that is running.
 */
LND_API void lnd_handler_remove(struct lnd_handler *handler);

enum lnd_reset {
	LND_RESET_NOW,	 /* a client asks: drain, rebuild and reconnect */
	LND_RESET_START, /* the driver began one: drain, and stay down until it ends */
	LND_RESET_END,
};

/*
 * Take the node's NIs on @device through a reset, which Linux has no event for.
 * Handlers get reset-start before and reset-end after. Returns 0 or -ENODEV.
 */
LND_API int lnd_device_reset(struct lnd_node *node, const char *device, enum lnd_reset step);

/* @status is 0, -ETIMEDOUT, or -ECONNABORTED if the connection closed or was resumed first. */
typedef void (*lnd_quiesced_fn)(void *ctx, int status);

/*
 * Drain connection @conn's send queue, in the SQD state if its device has that;
 * @fn is called once. Whatever the result, it posts no message until
 * lnd_conn_resume(), which must come within the "timeout" tunable if work is
 * waiting. Returns 0, -ENOENT or -EBUSY.
 */
LND_API int lnd_conn_quiesce(struct lnd_node *node, uint64_t conn, uint64_t timeout_ns,
			     lnd_quiesced_fn fn, void *ctx);
LND_API int lnd_conn_resume(struct lnd_node *node, uint64_t conn);

#endif
