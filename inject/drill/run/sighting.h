/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Matching events, as they pass, against an expectation of one event or of several in order. */
#ifndef INJECT_DRILL_RUN_SIGHTING_H
#define INJECT_DRILL_RUN_SIGHTING_H

#include "inject/drill/run.h"

/* Start at zero. */
struct sighting {
	uint64_t matches; /* of an order: how many of its events have come */
	uint64_t first_at, last_at;
	uint64_t last_time; /* since the epoch */

	/* The first event that missed its "within". */
	uint64_t late_by;
	size_t late_pattern;

	/* Of the events of the kind awaited that did not count, the one that came closest. */
	uint64_t others;
	size_t fewest_misses;
	uint64_t nearest_at;
	char nearest[200];

	/* Signs that a term could never match, which would let an absence hold for ever. */
	uint32_t keys_seen; /* a bit for each term whose key some event had */
	char misspelt[100];
};

/*
 * @at is on the drill's clock, and @last_fault is when one last started or ended, since the epoch,
 * or LND_NEVER if the first is yet to come.
 * With @only_by_source, @ev counts only for a pattern that names a source.
 */
void sighting_offer(struct sighting *sighting, const struct drill_expect *expect,
		    const struct lnd_event *ev, uint64_t at, uint64_t last_fault,
		    bool only_by_source);

void sighting_judge(const struct sighting *sighting, const struct drill_expect *expect,
		    struct drill_check *check);

#endif
