/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The verdicts of drills, for people, as JSON and as JUnit XML. */
#ifndef INJECT_DRILL_RUN_REPORT_H
#define INJECT_DRILL_RUN_REPORT_H

#include "inject/drill/outcome/outcome.h"

#include <stdio.h>

extern const char *const drill_fabric_names[], *const drill_verdict_names[];

struct drill_report {
	const char *path;
	char *text; /* of a drill that is in no file, or NULL */
	struct drill *drill;
	enum drill_fabric on;
	bool ran; /* to its verdict; else @why tells what stood in the way, or stopped it */
	bool cannot_run_here;
	struct drill_result result;
	struct outcomes outcomes; /* empty unless they were asked for */
	struct lnd_error why;
	uint64_t took; /* real time */
};

/* The drill's or, if that could not be read, its file's. */
const char *report_name(const struct drill_report *report);

void report_free(struct drill_report *report);

/* What the drill is, as a line of a list whose names have this @width, which may be 0. */
void report_print_drill(FILE *out, const struct drill_report *report, int width, bool json);

/* Each expectation with what was seen, and then the verdict. */
void report_print_checks(FILE *out, const struct drill_report *report, bool color);

/* Each fault's figures and verdict, and the missed checks that no fault accounts for. */
void report_print_faults(FILE *out, const struct drill_report *report, bool color);

/* Pieces of a verdict, in which there is no text from outside. */
const char *report_verdict_word(const struct drill_report *report);
void report_print_counts(FILE *out, const struct drill_result *result, bool even_zeros);
void report_print_fault_totals(FILE *out, const struct drill_report *report);

/* Time limits that were missed, and allowed to be. */
size_t report_count_late(const struct drill_result *result);

struct member_name {
	char text[DRILL_NAME_CHARS + 16];
};

struct member_name report_member_name(const struct drill_node *node, uint32_t member);

/* With a @width for the name, one line of a list; else two lines, which leave @why to the caller.
 */
void report_print_verdict(FILE *out, const struct drill_report *report, int width, bool color);

void report_print_totals(FILE *out, const struct drill_report *reports, size_t count);

/* @with_history adds the series that the outcomes were measured from. */
void report_print_json(FILE *out, const struct drill_report *report, bool with_history);
void report_print_json_totals(FILE *out, const struct drill_report *reports, size_t count);

/* A case for each drill, and one for each of its outcomes. */
void report_print_junit(FILE *out, const struct drill_report *reports, size_t count);

struct report_totals {
	size_t passed, failed, not_run;
	size_t late; /* of those that passed */
};

struct report_totals report_totals(const struct drill_report *reports, size_t count);

#endif
