/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The kinds of load that a drill can put on its nodes. Each is a row of one table. */
#ifndef INJECT_DRILL_LOAD_LOAD_H
#define INJECT_DRILL_LOAD_LOAD_H

#include "inject/drill/runner.h"

struct json_object;

/* One sender's share of a traffic entry. */
struct drill_flow {
	struct flow flow;
	struct drill_flow *next; /* of the same sender */
	const struct drill_traffic *spec;
	struct member *from, *to;
	uint64_t first_began, last_began; /* of its operations; its start while it has none */
	uint64_t due;			  /* by its rate */
	uint64_t resume;		  /* after a failure */
	uint64_t backoff;		  /* 0 while operations succeed */
	uint64_t oldest; /* since the epoch: all that began before has ended; 0 is not known */
	bool timer_is_set;
	bool is_flowing;  /* the last operation to end, since this was cleared, succeeded */
	bool is_draining; /* its agent has been asked for a later @oldest */
	bool is_hosted;	  /* an agent is at work on it */
	bool is_cold; /* it starts with the drill, and its first operation is still connecting */
};

struct workload {
	struct traffic traffic;
	struct run *run;
	struct flow_spec *specs;  /* one for each traffic entry */
	struct drill_flow *flows; /* by traffic entry, then by member */
	size_t flow_count;
	size_t cold_flows;
	uint64_t hosted, preparing; /* flows of agents: not over, and not yet ready */
	bool has_started;
	const uint64_t *draining; /* the count that is to fall to zero */
};

struct load_ops {
	/* What it is for: a bit for each enum flow_op, and for each kind of node at either end. */
	uint32_t ops, from, to;
	uint32_t unmeasured; /* a bit for each enum tally_count that it cannot raise */
	bool is_in_process;  /* at both ends */
	bool is_served; /* by `lndtrace serve`, with which it is agreed before the drill begins */

	/* Each fails the run if it must, and only start() is needed. */
	void (*open)(struct drill_flow *flow);	 /* before the nodes start */
	void (*start)(struct drill_flow *flow);	 /* before the first step */
	void (*stop)(struct drill_flow *flow);	 /* at the drill's end */
	void (*finish)(struct drill_flow *flow); /* once nothing is in flight */
};

/* The row for @traffic's operation and ends, or NULL. */
const struct load_ops *load_ops_for(const struct drill_traffic *traffic);

/* An operation of @flow has ended. */
void workload_note_end(struct drill_flow *flow, bool succeeded);

/* hosted.c. A flow of files has its sender as its target too. */

void hosted_open(struct drill_flow *flow);
void hosted_start(struct drill_flow *flow);
void hosted_stop(struct drill_flow *flow);
void hosted_finish(struct drill_flow *flow);

/* Whether an operation that began before @time, since the epoch, may be unfinished. Ask again. */
bool hosted_has_older_io(struct drill_flow *flow, uint64_t time);

void hosted_take_progress(struct run_host *host, struct json_object *message);
void hosted_count_resends(struct run_host *host, struct reading resends);
void hosted_count_bad_bulks(struct run_host *host, uint64_t bulks);

/* Wait no longer for the flows of a host that is lost. */
void hosted_write_off(struct run_host *host);

#endif
