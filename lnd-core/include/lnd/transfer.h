/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * Moving data: PUT, GET and ping, and the matches that receive them.
 *
 * Between two liblnd nodes, a PUT with ACK and a GET take effect exactly once
 * across any failover. A PUT without ACK, and anything sent to a kernel peer,
 * is never sent twice. Operations may complete in any order.
 */
#ifndef LND_TRANSFER_H
#define LND_TRANSFER_H

#include <lnd/node.h>
#include <sys/uio.h>

struct lnd_region;

/*
 * Register long-lived memory, so that transfers in it cost neither a copy nor
 * a registration. Peers get no access by this. It is registered again after a
 * reset. Returns 0, -EINVAL, or the transport's error.
 */
LND_API int lnd_region_new(struct lnd_node *node, void *addr, size_t len, struct lnd_region **out,
			   struct lnd_error *why);

/* Returns 0, or -EBUSY while an operation or match uses it. NULL is fine. */
LND_API int lnd_region_free(struct lnd_region *region);

/*
 * @len bytes at @addr or, if @iov is set, scattered over it. Up to 3976 bytes
 * are copied into a message. Above that, contiguous memory outside a region is
 * registered for each transfer, and scattered memory is also copied once. The
 * memory, and the @iov array, are the library's until the completion.
 */
struct lnd_buffer {
	void *addr;
	size_t len;
	const struct iovec *iov;
	size_t iov_count;	   /* at most LND_MAX_IOV */
	struct lnd_region *region; /* holds @addr; may be NULL */
};

#define LND_MAX_IOV 4096

enum lnd_op_type { LND_OP_PUT = 1, LND_OP_GET = 2 };

/* The end of an operation, at its initiator or its target. It lasts for the call. */
struct lnd_completion {
	size_t sz;
	uint64_t tag;
	enum lnd_op_type op;
	/*
	 * 0, or: -ETIMEDOUT; -ECANCELED; -ENODATA (nothing matched); -EOVERFLOW (too
	 * big for the match); -ENOBUFS (the portal's queue is full); -EHOSTUNREACH;
	 * -ECONNREFUSED; -ECONNRESET (the peer restarted); -ECONNABORTED; -EPROTO;
	 * -EMSGSIZE; -ENOMEM; -ESHUTDOWN (either end); or the peer's own errno.
	 */
	int status;
	bool maybe_delivered; /* it failed, yet may have taken effect */
	bool detached;	      /* target: the match is freed, and its buffer is yours again */
	uint32_t len;	      /* bytes moved; for a PUT without ACK, bytes sent */
	uint32_t asked;	      /* bytes that the initiator asked to move */
	uint32_t offset;      /* in the target's buffer */
	uint32_t resends;     /* initiator */
	uint32_t pid;	      /* target: the initiator's */
	lnd_nid_t nid, peer;  /* the rail last used; @nid is LND_NID_ANY if none was */
	uint64_t match_bits;
	uint64_t user_data; /* of a PUT */
};

typedef void (*lnd_completion_fn)(void *ctx, const struct lnd_completion *completion);

enum lnd_op_flags {
	LND_OP_ACK = 1 << 0, /* PUT: complete only once the target has it */
	LND_OP_EXACT =
		1 << 1, /* GET: the target has this many bytes; saves a kernel a round trip */
};

struct lnd_op {
	size_t sz;
	lnd_nid_t peer;	 /* any of its NIDs */
	lnd_nid_t from;	 /* nonzero: use only this NI, and only @peer itself */
	uint32_t portal; /* 1 to 63 */
	uint32_t offset; /* in the target's buffer */
	uint64_t match_bits;
	uint64_t user_data;	  /* PUT: shown to the target */
	struct lnd_buffer buffer; /* 0 to LND_MAX_TRANSFER bytes */
	uint64_t flags;
	uint64_t timeout_ns; /* 0 means lnet_transaction_timeout */
	lnd_completion_fn fn;
	void *ctx;
	uint64_t tag;
};

/*
 * Start an operation. After 0, @op->fn is called exactly once, and never from
 * inside this call. Otherwise it is not: -EAGAIN (max_ops are in progress and this
 * peer has one of them, or memory is short; make progress and try again), -EINVAL, -EMSGSIZE,
 * -ENOSPC (max_peers), -ENETUNREACH (no NI or route for the peer's nets) or -ESHUTDOWN.
 */
LND_API int lnd_put(struct lnd_node *node, const struct lnd_op *op);
LND_API int lnd_get(struct lnd_node *node, const struct lnd_op *op);

/*
 * Give up the PUTs and GETs that were started with this @peer, @ctx and @tag. Each still
 * completes once, with -ECANCELED unless it had just ended. A transfer in progress gets 250 ms
 * to let go of its buffer; then its connection is closed. Returns 0, or -ENOENT if
 * there is none whose completion is not already on its way.
 */
LND_API int lnd_cancel(struct lnd_node *node, lnd_nid_t peer, const void *ctx, uint64_t tag);

/* @info, which lasts for the call, is NULL unless @status is 0. */
typedef void (*lnd_ping_fn)(void *ctx, int status, const struct lnd_ping_info *info);

/* Ask @peer for its NIs. It starts no discovery and no push. Returns as lnd_get() does. */
LND_API int lnd_ping(struct lnd_node *node, lnd_nid_t peer, uint64_t timeout_ns, lnd_ping_fn fn,
		     void *ctx);

/*
 * The same, through @gateway alone, whatever that has said of itself; for testing a path. It
 * fails with -EHOSTUNREACH if @peer is another node that is known to be on one of our own nets.
 */
LND_API int lnd_ping_via(struct lnd_node *node, lnd_nid_t peer, lnd_nid_t gateway,
			 uint64_t timeout_ns, lnd_ping_fn fn, void *ctx);

struct lnd_match;

enum lnd_match_flags {
	LND_MATCH_PUT = LND_OP_PUT,
	LND_MATCH_GET = LND_OP_GET,
	LND_MATCH_TRUNCATE = 1 << 2, /* take what fits of a request that is too large */
	LND_MATCH_ONCE = 1 << 3,     /* serve one operation, then detach */
	LND_MATCH_DISCARD = 1 << 4, /* nobody reads what is PUT, so PUTs may overwrite each other */
};

struct lnd_match_opts {
	size_t sz;
	uint32_t portal; /* 1 to 63 */
	uint32_t pid;	 /* nonzero: only from this PID */
	lnd_nid_t peer;	 /* nonzero: only from this NID, or another of the same node */
	uint64_t match_bits;
	uint64_t ignore_bits;
	struct lnd_buffer buffer; /* requests pick their offset in it */
	uint64_t flags;
	/*
	 * Called once for each operation. During the call a PUT's bytes are its
	 * own, whatever other PUTs to this match are in progress.
	 */
	lnd_completion_fn fn;
	void *ctx;
	uint64_t tag;
	/*
	 * Nonzero makes it a request buffer, for PUTs only and under 4 GiB. Each PUT, of up to
	 * this many bytes, goes after the last at a multiple of 8, whatever offset it names, and
	 * stays there. The match detaches when less than this much room is left.
	 */
	size_t max_request;
};

/*
 * Offer a buffer to peers. Matches that ignore no bits are tried first, and
 * older before newer. @out may be NULL. Returns 0, -EINVAL or -ENOMEM.
 */
LND_API int lnd_match_attach(struct lnd_node *node, const struct lnd_match_opts *opts,
			     struct lnd_match **out);

/*
 * Stop matching. Returns 0 if the match is freed and the buffer is yours, or
 * -EINPROGRESS if operations still use it: the last one's completion is marked
 * @detached. Never call it after such a completion.
 */
LND_API int lnd_match_detach(struct lnd_match *match);

#define LND_QUEUED_OVERHEAD 512

/*
 * Let PUTs to @portal that nothing matches wait for a match, oldest first, for up to
 * lnet_transaction_timeout. They are acknowledged only then. Those waiting may hold @bytes, each
 * counted as its length and LND_QUEUED_OVERHEAD; more are refused. With 0, none waits any longer.
 * Returns 0, -EINVAL or -ENOMEM.
 */
LND_API int lnd_portal_queue(struct lnd_node *node, uint32_t portal, size_t bytes);

#endif
