/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * Running a drill. A run prints nothing and shares no state with another. On
 * the simulator, the same drill and seed give the same events, byte for byte.
 */
#ifndef INJECT_DRILL_RUN_H
#define INJECT_DRILL_RUN_H

#include "inject/drill/drill.h"

#include <signal.h>

enum drill_fabric { DRILL_ON_SIM, DRILL_ON_VERBS, DRILL_ON_OFI };

struct drill_host;

/* All zeros runs on the simulator, silently. */
struct drill_run_opts {
	enum drill_fabric on;
	bool has_seed; /* if not, the drill's own is used */
	uint64_t seed;
	bool strict_timing; /* time limits decide the verdict off the simulator too */
	lnd_event_fn event; /* gets every event, in order of time */
	void *ctx;
	const char *provider;	 /* of libfabric; may be NULL */
	struct drill_host *host; /* on verbs: the kernel's events and faults; may be NULL */
	const volatile sig_atomic_t *stop; /* nonzero ends the run; may be NULL */
};

enum drill_verdict { DRILL_MET, DRILL_MISSED, DRILL_LATE /* only a time limit, not enforced */ };

/* An expectation, or a rule that holds in every run and was broken. */
struct drill_check {
	enum drill_verdict verdict;
	/*
	 * A short fixed name. Of expectations: event, order, rail, counts, ni. Of rules: lost,
	 * duplicated, corrupt, completion, late-write, audit, credits, stuck, violation.
	 */
	const char *kind;
	uint32_t line;	    /* of an expectation; else 0 */
	const char *wanted; /* lasts as long as the drill */
	char seen[640];
};

struct drill_result {
	bool passed;
	uint64_t seed;
	uint64_t counts[DRILL_COUNTS];
	uint64_t messages;	    /* of o2ib, sent by all nodes */
	uint64_t elapsed;	    /* on the drill's clock */
	struct drill_check *checks; /* broken rules, and then each expectation */
	size_t check_count;
	const struct drill_check *failure; /* the first that was missed, or NULL */
};

/*
 * Returns 0 with a verdict in @result, to be freed with drill_result_free().
 * Otherwise there is none: -EOPNOTSUPP if this fabric or machine cannot express
 * the drill, -EINTR if it was stopped, or another error.
 */
int drill_run(const struct drill *drill, const struct drill_run_opts *opts,
	      struct drill_result *result, struct lnd_error *why);

void drill_result_free(struct drill_result *result);

#endif
