/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Traffic, as workload.c paces it and transfer.c sends and checks it. */
#ifndef INJECT_DRILL_LOAD_TRANSFER_H
#define INJECT_DRILL_LOAD_TRANSFER_H

#include "inject/drill/load/ledger.h"
#include "inject/drill/load/payload.h"
#include "service/remote.h"

/* One sender's share of a traffic entry. */
struct flow {
	struct flow *next; /* of the same sender */
	const struct drill_traffic *spec;
	struct member *from, *to;
	lnd_nid_t peer; /* as on the wire */
	uint64_t begun, finished;
	uint64_t due;	  /* by its rate */
	uint64_t resume;  /* after a failure */
	uint64_t backoff; /* 0 while operations succeed */
	bool timer_is_set;
	bool starts_cold; /* with the drill, so its first operation includes connecting */
	struct transfer *idle, *last_idle; /* a queue, so that returned buffers lie longest */
	uint32_t transfer_count;
	struct remote remote; /* if @to is external */
	uint64_t acknowledged;
};

/* An operation, with a buffer at each end. It is used again once both have come back. */
struct transfer {
	struct transfer *next, **link; /* among the target's awaited, or the flow's idle */
	struct flow *flow;
	uint64_t index; /* among the workload's made */
	uint64_t id;
	uint64_t sequence; /* picks the payload */
	uint64_t began;
	uint64_t began_exactly; /* by the stopwatch */
	struct payload near, far;
	struct lnd_match *match;
	bool is_pending; /* at the initiator */
	bool is_detaching;
	bool is_intact;
	bool is_written_off; /* as lost, whatever the shutdown brings */
};

struct workload {
	struct flow *flows;
	size_t flow_count;
	size_t cold_flows;
	bool has_started, is_draining;
	uint64_t pending;  /* operations, at initiators */
	uint64_t awaited;  /* and at targets */
	uint64_t *payload; /* of each member */
	struct ledger ledger;
	struct transfer **made;
	size_t made_count, made_room;
	struct lnd_buffer strays; /* takes what arrives for an operation that is over */
};

/* Start one operation. Returns 0 if it has started, or has failed and been counted, else -EAGAIN.
 */
int transfer_begin(struct flow *flow);

/* Offer @member's new node the buffers that its peers are about to use. */
int transfers_attach(struct member *member);

/* @member's node is gone, and its matches with it. */
void transfers_detached(struct member *member);

/* Count what never completed or never arrived. */
void transfers_write_off(struct run *run);

void transfers_free(struct workload *workload);

/* From inbox.c: the PUT has arrived, for the first time. */
void transfer_reached_inbox(struct transfer *t, bool is_intact);

/* Give @member a shared match for @spec's PUTs. Returns 0, or fails the run. */
int inbox_open(struct member *member, const struct drill_traffic *spec);
void inbox_aim(const struct transfer *t, struct lnd_op *op);
int inboxes_attach(struct member *member);
void inboxes_free(struct member *member);

/* From transfer.c: an operation has ended at its initiator. */
void flow_finished(struct flow *flow, bool succeeded);

/* From transfer.c: one of the workload's counts has fallen to zero. */
void workload_drained(struct run *run);

#endif
