/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * What happened in a run, over time. Times are on the clock of the run's events: since the epoch
 * by this host's clock, or virtual on the simulator. A time that never came is LND_NEVER.
 */
#ifndef INJECT_DRILL_HISTORY_H
#define INJECT_DRILL_HISTORY_H

#include "inject/agent/facts.h"
#include "inject/drill/drill.h"

#define HISTORY_MAX_SLOTS  4096 /* then neighbours merge, and the period doubles */
#define HISTORY_MAX_SERIES 64	/* of loads, and of rails: the first so many */

/* What ended in one period, of all the flows of one traffic entry. */
struct load_slot {
	uint64_t bytes; /* of the payloads that were delivered */
	uint64_t delivered, failed, corrupt;
	uint64_t longest; /* stall that ended in it, or was still open when the run did */
};

struct load_history {
	const struct drill_traffic *traffic;
	struct load_slot *slots;
};

struct rail_history {
	const struct drill_node *node;
	uint32_t member; /* of the node */
	lnd_nid_t nid;
	struct reading *bytes; /* for each period: in and out, by the port's counter */
};

struct step_history {
	uint64_t start, end;  /* of its fault, really; the same for one that is a single event */
	uint64_t settled;     /* with "settle": from when recovery was full */
	bool is_skipped;      /* an earlier step did not settle */
	uint32_t rail_misses; /* a bit for each phase in which a "rail" expectation was missed */
	char unsettled[400];  /* what had not recovered when "settle" ran out, or "" */
};

struct host_history {
	const struct drill_node *node;
	uint32_t member;
	struct host_facts facts; /* from before the first step */
};

struct drill_history {
	uint64_t start, end;
	struct step_history *steps; /* one for each of the drill's */
	struct host_history *hosts; /* one for each member that has an agent */
	size_t host_count;
	bool is_broken_off; /* it was stopped, or lost a host, with operations still to count */

	/* Only with keeps_series. Slot i is from start + i * period. */
	uint64_t period;
	size_t slot_count;
	struct load_history *loads;
	size_t load_count;
	struct rail_history *rails;
	size_t rail_count;
};

#endif
