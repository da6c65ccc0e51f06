/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The verdicts of drills, for people, as JSON and as JUnit XML. */
#ifndef INJECT_DRILL_RUN_REPORT_H
#define INJECT_DRILL_RUN_REPORT_H

#include "inject/drill/run.h"

#include <stdio.h>

extern const char *const drill_fabric_names[];

struct drill_report {
	char *path;
	struct drill *drill;
	enum drill_fabric on;
	bool ran; /* and so has a @result; else @why tells what stood in the way */
	bool cannot_run_here;
	struct drill_result result;
	struct lnd_error why;
	uint64_t took; /* real time */
};

/* What the drill is, as a line of a list whose names have this @width, which may be 0. */
void report_print_drill(FILE *out, const struct drill_report *report, int width, bool json);

/* Each expectation with what was seen, and then the verdict. */
void report_print_checks(FILE *out, const struct drill_report *report, bool color);

/* With a @width for the name, one line of a list; else two lines, which leave @why to the caller.
 */
void report_print_verdict(FILE *out, const struct drill_report *report, int width, bool color);

void report_print_totals(FILE *out, const struct drill_report *reports, size_t count);

void report_print_json(FILE *out, const struct drill_report *report);
void report_print_json_totals(FILE *out, const struct drill_report *reports, size_t count);

void report_print_junit(FILE *out, const struct drill_report *reports, size_t count);

struct report_totals {
	size_t passed, failed, not_run;
	size_t late; /* of those that passed */
};

struct report_totals report_totals(const struct drill_report *reports, size_t count);

#endif
