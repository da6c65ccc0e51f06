/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * Running a drill. A run prints nothing and shares no state with another. On
 * the simulator, the same drill and seed give the same events, byte for byte.
 */
#ifndef INJECT_DRILL_RUN_H
#define INJECT_DRILL_RUN_H

#include "inject/drill/history.h"

#include <stdatomic.h>

#define DRILL_MAX_REAL_NODES 256 /* in this process, off the simulator */

enum drill_fabric { DRILL_ON_SIM, DRILL_ON_VERBS, DRILL_ON_OFI };

struct agents;
struct tracer;

/* All zeros runs on the simulator, silently. */
struct drill_run_opts {
	enum drill_fabric on;
	bool has_seed; /* if not, the drill's own is used */
	uint64_t seed;
	bool strict_timing; /* time limits decide the verdict off the simulator too */
	lnd_event_fn event; /* gets every event, in order of time */
	void *ctx;
	bool stats;		 /* ni-stats and conn-stats too */
	const atomic_bool *stop; /* true ends the run; may be NULL */
	const char *provider;	 /* on ofi; may be NULL */
	bool keeps_series;	 /* of load and rails, in the result's history */

	/* On verbs. */
	struct agents *agents; /* that drill_bind() was given */
	struct tracer *tracer; /* adds the kernel's events; may be NULL */
	bool hit_others;       /* allow host-wide faults on devices that others use */
	bool force;	       /* allow them on the kernel LNet's last healthy rail */
};

enum drill_verdict { DRILL_MET, DRILL_MISSED, DRILL_LATE /* only a time limit, not enforced */ };

/* An expectation, or a rule that holds in every run and was broken. */
struct drill_check {
	enum drill_verdict verdict;
	/*
	 * A short fixed name. Of expectations: event, order, rail, counts, ni, route. Of rules:
	 * host, settle, lost, duplicated, corrupt, completion, late-write, audit, credits, stuck,
	 * violation. Of a step or traffic that came to nothing: no-fault, no-delivery. Of a whole
	 * drill: no-check.
	 */
	const char *kind;
	uint32_t line;		       /* 0 for a rule */
	const struct drill_step *step; /* of a rule that one step broke; else NULL */
	const char *wanted;	       /* lasts as long as the drill */
	char seen[640];
	uint64_t counts[TALLY_COUNTS]; /* of the operations that a "counts" expectation covers */
	uint32_t measured;	       /* a bit for each count that one of them could have raised */
};

static inline void drill_count_add(uint64_t *counts, enum tally_count count, uint64_t amount)
{
	if (count != TALLY_MAX_STALL)
		counts[count] += amount;
	else if (amount > counts[count])
		counts[count] = amount;
}

/* Those that an operation in flight may yet raise. */
#define DRILL_COUNTS_OF_UNFINISHED (1U << TALLY_FAILED | 1U << TALLY_LOST | 1U << TALLY_MAX_STALL)

/* With nothing sent, nothing was delivered or failed; any other zero takes a measurement. */
static inline bool drill_count_is_known(uint32_t measured, enum tally_count count)
{
	return measured ? measured >> count & 1 : count <= TALLY_FAILED;
}

struct drill_result {
	bool passed;
	uint64_t seed;
	uint64_t counts[TALLY_COUNTS];
	uint32_t measured;	    /* as in a check */
	uint64_t messages;	    /* of o2ib, sent by all nodes */
	uint64_t elapsed;	    /* virtual on the simulator */
	struct drill_check *checks; /* broken rules, each expectation, what came to nothing */
	size_t check_count;
	const struct drill_check *failure; /* the first that was missed, or NULL */
	enum drill_way *ways;		   /* how each step was done */
	struct drill_history history;
};

/*
 * Returns 0 with a verdict in @result, to be freed with drill_result_free().
 * Otherwise there is none: -EOPNOTSUPP if this fabric or machine cannot express
 * the drill, -EIO if a host, a guard, a node or a load stood in its way, -EINTR if it was stopped,
 * -EINVAL for bad @opts, or -ENOMEM. With keeps_series, a run that came as far as a fault still
 * leaves its history there, so free it even then.
 */
int drill_run(const struct drill *drill, const struct drill_run_opts *opts,
	      struct drill_result *result, struct lnd_error *why);

void drill_result_free(struct drill_result *result);

#endif
