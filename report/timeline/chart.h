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
#define CHART_MAX_TROUBLES 12

#define CHART_PAGE_START \
	"<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta name=\"generator\" content=\"lndtrace\">\n"

/* A lane that names no rail holds the rest of its host's events. */
struct lane {
	char host[sizeof(((struct lnd_event *)0)->host)];
	char device[sizeof(((struct lnd_event *)0)->device)];
	char netdev[sizeof(((struct lnd_event *)0)->netdev)];
	uint32_t port; /* 0 if unknown, and so is @nid */
	lnd_nid_t nid;
	uint32_t net; /* it holds the events that name only a peer on this net; or 0 */
};

struct chart_entry {
	struct lnd_event event;
	uint64_t moment;
	bool is_off_axis; /* it has no date, and others do */
};

/* All zeros is empty. */
struct chart {
	struct chart_entry *entries; /* events, and ni-stats readings for the traffic */
	size_t count;
	size_t readings;
	uint64_t left_out, late_readings; /* beyond the limits */
	uint64_t quiet_left_out;	  /* routine ones, far from any trouble, that made room */
	uint64_t offered, next_drop;

	/* From chart_make_lanes(). */
	bool is_dated;
	uint64_t first, last;
	struct lane *lanes;
	size_t lane_count;
};

/* These return 0 or -ENOMEM. Make the lanes after the last event. */
int chart_add(struct chart *chart, const struct lnd_event *ev);
int chart_make_lanes(struct chart *chart);

bool lane_holds(const struct lane *lane, const struct chart_entry *entry);
bool event_ends_outage(const struct lnd_event *ev);

/* Stretches of failures and faults or, if there are none, of warnings, with quiet between them. */
struct troubles {
	struct trouble_stretch {
		uint64_t from, to;
		size_t events;
	} list[CHART_MAX_TROUBLES]; /* the largest, in order of time */
	size_t count, found;
};

void chart_find_troubles(const struct chart *chart, struct troubles *troubles);

/* What moved in some time: on the rail of a NID or, if that is 0, as a drill's load. */
struct chart_rate {
	lnd_nid_t nid;
	uint64_t from, to, bytes;
};

/* A stretch of time, in a lane above the rails. It leads to the element "band-N". */
struct chart_band {
	char title[64], place[128];
	const char *tone; /* "bad", "warning", "good" or "plain" */
	size_t number;
	uint64_t from, to;
};

/* What a page has besides the timeline. */
struct chart_extras {
	const char *title;
	void (*write_top)(FILE *out, const void *context);
	const void *context;
	const struct chart_band *bands; /* the page opens on the first */
	size_t band_count;

	void (*write_bottom)(FILE *out, const void *context);
	const char *style; /* more CSS */
	const struct chart_rate *rates;
	size_t rate_count;
	uint64_t baseline; /* the least that is shown on each side of a trouble */
	bool is_drill;	   /* its bands are faults, and share a lane */
	bool is_virtual;   /* its dates mean nothing */
};

/* Write @text so that it is only text, within an element or a quoted attribute. */
void html_write_text(FILE *out, const char *text);
void html_write_element(FILE *out, const char *tag, const char *text);

/* Write the attribute that makes a button zoom in on that time. */
void chart_write_zoom(FILE *out, const struct chart *chart, uint64_t from, uint64_t to);

/*
 * Write a page that needs no other file, and on which text from the events is only text.
 * @extras may be NULL.
 */
void chart_write_html(const struct chart *chart, const struct chart_extras *extras, FILE *out);

void chart_free(struct chart *chart);

#endif
