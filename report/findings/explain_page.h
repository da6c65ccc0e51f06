/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What "explain --html" prints: the findings over the timeline. */
#ifndef REPORT_FINDINGS_EXPLAIN_PAGE_H
#define REPORT_FINDINGS_EXPLAIN_PAGE_H

#include "diagnose/explain/explain.h"
#include "report/timeline/chart.h"

/* All zeros is empty. Free it with chart_free(). */
struct explain_page {
	struct chart chart;
	uint64_t routine_left_out;
};

/* These return 0 or -ENOMEM. */
int explain_page_add(struct explain_page *page, const struct question *question,
		     const struct lnd_event *ev);
int explain_page_write(FILE *out, struct explain_page *page, const struct explainer *explainer,
		       size_t finding_count, const struct verdict *verdict);

#endif
