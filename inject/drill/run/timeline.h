/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* A run's events as a timeline short enough to read. */
#ifndef INJECT_DRILL_RUN_TIMELINE_H
#define INJECT_DRILL_RUN_TIMELINE_H

#include "inject/drill/drill.h"
#include "report/events/print.h"

#define TIMELINE_KINDS 128

struct timeline {
	const struct drill *drill;
	struct event_printer printer;
	bool shows_all;
	uint64_t lines, left_out;
	uint64_t last_time;		 /* of the last line */
	uint8_t repeats[TIMELINE_KINDS]; /* of each kind, since a fault last started or ended */
};

/* Unless it @shows_all, it leaves out routine events and repeats. */
void timeline_init(struct timeline *timeline, const struct drill *drill, FILE *out, bool color,
		   bool shows_all);
void timeline_add(struct timeline *timeline, const struct lnd_event *ev);

/* Say how much was left out. */
void timeline_end(struct timeline *timeline);

#endif
