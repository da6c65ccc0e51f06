/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* A drill's report as one page: the verdict, each fault, the timeline, and the hosts. */
#ifndef INJECT_DRILL_PAGE_PAGE_H
#define INJECT_DRILL_PAGE_PAGE_H

#include "inject/drill/run/report.h"

/* @events are the run's, and get their lanes here. Returns 0 or -ENOMEM. */
int page_write(FILE *out, const struct drill_report *report, struct chart *events);

/* For the page's own parts. */
struct page {
	const struct drill_report *report;
	const struct chart *events;
};

/* What goes above the timeline, and below it. @context is a struct page. */
void page_write_findings(FILE *out, const void *context);
void page_write_appendix(FILE *out, const void *context);

const char *page_tone(const struct outcome *outcome);
/* When a fault was recovered from or, if it was not, when its time ended. */
uint64_t page_recovered_at(const struct outcome *outcome);

void page_write_cell(FILE *out, const char *class, const char *text);

#endif
