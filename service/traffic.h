/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * Checked traffic, for benchmarks and drills. Its owner says when each operation begins, and is
 * told what became of it. It reads no clock, so it runs on the simulator too.
 */
#ifndef SERVICE_TRAFFIC_H
#define SERVICE_TRAFFIC_H

#include "service/remote.h"

/* An echo is a small PUT to a target, which answers with one of the same size. */
enum flow_op { FLOW_PUT, FLOW_GET, FLOW_PING, FLOW_ECHO };
enum flow_buffer { FLOW_REGION, FLOW_PLAIN, FLOW_SCATTERED, FLOW_LENT };

enum flow_end {
	FLOW_OWN_MATCH,	   /* at a node in this process, with a match for each operation */
	FLOW_SHARED_MATCH, /* with one for all the PUTs of a spec */
	FLOW_REQUESTS,	   /* with request buffers for them, and a queue */
	FLOW_REMOTE,	   /* at a service/target.h or, for a ping, any LNet */
	FLOW_UNCHECKED,	   /* there, with the same bytes each time, as perftest and UCX send */
};

enum tally_count {
	TALLY_SENT,
	TALLY_DELIVERED,
	TALLY_FAILED, /* the sender was told */
	TALLY_LOST,   /* it was not */
	TALLY_DUPLICATED,
	TALLY_CORRUPT,
	TALLY_RESENT,
	TALLY_MAX_STALL, /* the longest that one operation took */
	TALLY_COUNTS,
};

/* What must never happen, whatever the faults. */
enum flaw {
	FLAW_COMPLETION,
	FLAW_AGREEMENT,
	FLAW_CORRUPT,
	FLAW_DUPLICATED,
	FLAW_LATE_WRITE,
	FLAW_LOST,
	FLAWS,
};

/* What some flows have in common. */
struct flow_spec {
	const char *from, *to; /* for messages */
	enum flow_op op;
	enum flow_buffer buffer;
	enum flow_end end;
	uint32_t most_size, inflight;
	uint64_t timeout;    /* 0 means the node's */
	uint64_t flags;	     /* of each struct lnd_op */
	bool lacks_receipts; /* so a GET's target knows only that a router took the bytes */
};

/* One end of any number of flows. Its node may come and go. */
struct party {
	char name[80];
	struct lnd_node *node; /* NULL while it is down, or if it is not in this process */
	bool stopping;	       /* @node is being freed */
	bool is_target;
	uint32_t life;		  /* rises whenever @node is freed */
	uint64_t payload;	  /* bytes sent and received in operations that succeeded */
	struct transfer *awaited; /* operations that it holds a match for */
	struct inbox *inboxes;	  /* its shared matches */
	struct request_buffer *request_buffers;
};

/* When an operation began, by two clocks of the owner's: counts go by one, stalls by the other. */
struct stamp {
	uint64_t began, stopwatch;
};

/* Operations of one spec from one node to another. Set the first six, and leave the rest zero. */
struct flow {
	struct traffic *traffic;
	const struct flow_spec *spec;
	struct party *from, *to;
	struct remote remote; /* the peer's NID and, to a target, the rest */
	/* With FLOW_LENT: the pattern's region, or a sink with room for each checked operation. */
	struct lnd_buffer lent;

	uint64_t begun, finished, delivered, bytes;
	struct transfer *idle, *last_idle; /* a queue, so that returned buffers lie longest */
	struct transfer *newest;	   /* of all that it has made */
	uint32_t transfer_count;
	struct lnd_match *echoes;
};

struct traffic_ops {
	/* Add @amount to a count, or for TALLY_MAX_STALL raise it. */
	void (*count)(struct traffic *traffic, const struct flow_spec *spec, uint64_t began,
		      enum tally_count count, uint64_t amount);
	/* An operation has ended at its initiator. Another may begin in this call. */
	void (*finished)(struct flow *flow, struct stamp stamp, int status);
	void (*blame)(struct traffic *traffic, enum flaw flaw, const char *what);

	/* Only for flows with buffers of their own, or that end in this process. */
	uint64_t (*now)(struct traffic *traffic); /* by the clock of a stamp's @began */
	void (*returned)(struct party *party, const void *addr, size_t len);
	void (*arrived)(struct traffic *traffic); /* @awaited has fallen to zero */
	/* Call @fn after @delay, outside every node. */
	void (*later)(struct traffic *traffic, uint64_t delay, void (*fn)(void *ctx), void *ctx);
};

/* Set the first three, and leave the rest zero. */
struct traffic {
	const struct traffic_ops *ops;
	const struct flow_spec *specs;
	size_t spec_count;

	uint64_t pending; /* operations, at initiators */
	uint64_t awaited; /* those at targets, and the sending of echoes */
	uint8_t *fates;	  /* the ledger, by id */
	uint64_t fate_count, fate_room;
	struct transfer **made;
	size_t made_count, made_room;
	struct lnd_buffer strays; /* takes what arrives for an operation that is over */
};

/*
 * Make ready the far end: before its node starts, if it is in this process, or else by waiting for
 * its answer. Returns 0 or a negative errno.
 */
int flow_open(struct flow *flow, struct lnd_error *why);

/*
 * Begin an operation of @len bytes, with fewer than the spec's in flight. Returns 0 if it has
 * begun, or has failed and been counted; else -EAGAIN or -ENOMEM.
 */
int flow_begin(struct flow *flow, uint32_t len, struct stamp stamp);

/* Count what only a remote target saw, as of @began. Returns 0 or a negative errno. */
int flow_close(struct flow *flow, uint64_t began, struct lnd_error *why);

/* Cancel the PUTs and GETs that began by @began, and are unfinished. */
void flow_cancel(struct flow *flow, uint64_t began);

/* Whether an operation that began by @began is unfinished. */
bool flow_has_unfinished(const struct flow *flow, uint64_t began);

/* Fail the echoes that have been sent and not answered. */
void flow_give_up(struct flow *flow);

/* Offer @party's new node the buffers that its peers are about to use. */
int party_attach(struct traffic *traffic, struct party *party);

/* Free its node, and its matches with it. */
void party_stop(struct party *party);
void party_free(struct party *party);

/* Count what never completed or never arrived, by @stopwatch. */
void traffic_write_off(struct traffic *traffic, uint64_t stopwatch);

/* Once nothing is pending or awaited, or the nodes are gone; before the flows. */
void traffic_free(struct traffic *traffic);

#endif
