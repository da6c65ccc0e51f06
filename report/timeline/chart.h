/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Events laid out in lanes, one for each rail: a local NID with the device and port under it. */
#ifndef REPORT_TIMELINE_CHART_H
#define REPORT_TIMELINE_CHART_H

#include <lnd/event.h>
#include <stdio.h>

/* What a browser still handles with ease. */
#define CHART_MAX_EVENTS   20000
#define CHART_MAX_READINGS 20000
#define CHART_MAX_LANES	   1024

/* A lane that names no rail holds the rest of its host's events. */
struct lane {
	char host[sizeof(((struct lnd_event *)0)->host)];
	char device[sizeof(((struct lnd_event *)0)->device)];
	char netdev[sizeof(((struct lnd_event *)0)->netdev)];
	uint32_t port; /* 0 if unknown, and so is @nid */
	lnd_nid_t nid;
};

struct chart_entry {
	struct lnd_event event;
	uint64_t moment;
};

/* All zeros is empty. */
struct chart {
	struct chart_entry *entries; /* events, and ni-stats readings for the traffic */
	size_t count;
	size_t readings;
	uint64_t left_out; /* events beyond the limit */
	uint64_t first;
	uint64_t last;
	struct lane *lanes;
	size_t lane_count;
};

/* These return 0 or -ENOMEM. Make the lanes once, after the last event. */
int chart_add(struct chart *chart, const struct lnd_event *ev);
int chart_make_lanes(struct chart *chart);

bool lane_holds(const struct lane *lane, const struct lnd_event *ev);

/* A stretch of time with a lane of its own, above the rails. It leads to the element "band-N". */
struct chart_band {
	char title[64], place[128];
	const char *tone; /* "bad", "warning" or "plain" */
	size_t number;
	uint64_t from, to;
};

/* What a page has besides the timeline. */
struct chart_extras {
	const char *title;
	void (*write_top)(FILE *out, const void *context);
	const void *context;
	const struct chart_band *bands;
	size_t band_count;
};

/* Write @text so that it is only text, within an element or a quoted attribute. */
void html_write_text(FILE *out, const char *text);

/*
 * Write a page that needs no other file, and on which text from the events is only text.
 * @extras may be NULL.
 */
void chart_write_html(const struct chart *chart, const struct chart_extras *extras, FILE *out);

void chart_free(struct chart *chart);

#endif
