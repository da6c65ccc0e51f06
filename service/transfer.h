/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Inside service/traffic.h: one operation, as transfer.c sends it and arrival.c receives it. */
#ifndef SERVICE_TRANSFER_H
#define SERVICE_TRANSFER_H

#include "service/ledger.h"
#include "service/payload.h"

/* It has a buffer at each end, and is used again once both have come back. */
struct transfer {
	struct transfer *next, **link; /* among the target's awaited, or the flow's idle */
	struct transfer *older;	       /* of the same flow */
	struct flow *flow;
	uint32_t index;	   /* among the traffic's made */
	uint32_t slot;	   /* among the flow's */
	uint64_t id;	   /* in the ledger, if both ends are here */
	uint64_t sequence; /* picks the payload */
	struct stamp stamp;
	struct payload near, far;
	struct lnd_match *match;
	bool is_pending; /* at the initiator */
	bool is_detaching;
	bool is_intact;
	bool is_written_off; /* as lost, whatever the shutdown brings */
};

static inline bool is_put(const struct transfer *t)
{
	return t->flow->spec->op == FLOW_PUT;
}

static inline bool ends_here(const struct flow *flow)
{
	return flow->spec->end <= FLOW_REQUESTS;
}

void transfer_count(const struct transfer *t, enum tally_count which, uint64_t amount);
void transfer_blame(const struct transfer *t, enum flaw flaw, const char *what);

/* Judge the @len bytes that have reached its sink. */
void transfer_check(struct transfer *t, uint32_t len);

/* Both ends know that it succeeded. */
void transfer_delivered(const struct transfer *t);

/* One end is done with it. */
void transfer_release(struct transfer *t);

/* The rest is for flows that end here. */
int arrival_open(struct flow *flow);

/* Make the target ready for @t, and aim @op at it. Returns 0 or -EAGAIN. */
int arrival_expect(struct transfer *t, struct lnd_op *op);

/* @done came to a match that @flow's spec shares, and its payload should start @bytes. */
void arrival_in_shared(const struct flow *flow, const struct lnd_completion *done,
		       const struct payload *bytes);

/* The initiator has been told @done. */
void arrival_settle(struct transfer *t, const struct lnd_completion *done);
void arrival_withdraw(struct transfer *t);

#endif
