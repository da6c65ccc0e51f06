/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Events on a terminal or in a pipe: one aligned line of words each, or one of JSON. */
#ifndef REPORT_EVENTS_PRINT_H
#define REPORT_EVENTS_PRINT_H

#include "model/story.h"

#include <stdio.h>

/* Set @out and what else you want; leave the rest zero. */
struct event_printer {
	FILE *out;
	bool json;
	bool color;	    /* usually text_is_fancy(out) */
	bool hosts;	    /* add a column for the host */
	bool dates;	    /* put the date before the local time of day */
	bool relative;	    /* seconds since @origin instead */
	bool origin_is_set; /* if not, the first event's time is taken */
	uint64_t origin;

	int host_width; /* columns widen to the widest value so far */
	int place_width;
	struct storyteller teller;
};

/* Print one line, safe for a terminal. It does not flush. Returns 0, or -errno (-EPIPE, say). */
int event_print(struct event_printer *printer, const struct lnd_event *ev);

/* Every kind of event, with its meaning. */
void event_print_kinds(FILE *out, bool json);

/* A line for each kind that was seen. @counts is indexed by kind. */
void event_print_counts(FILE *out, const uint64_t *counts);

#endif
