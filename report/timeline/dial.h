/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* How a page tells the time: by the local clock, or in seconds. */
#ifndef REPORT_TIMELINE_DIAL_H
#define REPORT_TIMELINE_DIAL_H

#include "report/timeline/chart.h"

#include <time.h>

struct dial {
	bool is_dated;
	bool spans_days;
	long offset;	 /* at the first event */
	uint64_t origin; /* if not dated, the moment that is 0 */
};

struct dial_text {
	char text[48];
};

/* With @from_start, it counts the seconds since the first event. */
struct dial dial_of(const struct chart *chart, bool from_start);

/* Seconds east of UTC. */
long dial_offset(const struct dial *dial, time_t second);

/* When the offset next changes after @from; if that is after @until, any time that is. */
time_t dial_next_change(const struct dial *dial, time_t from, time_t until);

/*
 * "12:00:01.250", with that many @decimals, the date if the chart spans days, and the offset if it
 * is no longer the first; or "1.250 s".
 */
struct dial_text dial_time(const struct dial *dial, uint64_t moment, int decimals);

/* "2026-01-31 12:00:01 UTC+01:00", for a dial that is dated. */
struct dial_text dial_date(const struct dial *dial, uint64_t moment);

#endif
