// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "inject/drill/run/report.h"

#include "util/json.h"
#include "util/text.h"
#include "util/units.h"

#include <inttypes.h>
#include <stdlib.h>

#define GREEN  "\033[1;32m"
#define RED    "\033[1;31m"
#define YELLOW "\033[1;33m"
#define RESET  "\033[0m"

#define WANTED_WIDTH 56 /* beyond it, what was seen goes on a line of its own */

const char *const drill_fabric_names[] = { "sim", "verbs", "ofi", NULL };

const char *const drill_verdict_names[] = { "met", "missed", "late" };

size_t report_count_late(const struct drill_result *result)
{
	size_t late = 0;

	for (size_t i = 0; i < result->check_count; i++)
		late += result->checks[i].verdict == DRILL_LATE;
	return late;
}

struct report_totals report_totals(const struct drill_report *reports, size_t count)
{
	struct report_totals totals = { 0 };

	for (size_t i = 0; i < count; i++) {
		totals.late += reports[i].result.passed && report_count_late(&reports[i].result);
		++*(!reports[i].ran	     ? &totals.not_run :
		    reports[i].result.passed ? &totals.passed :
					       &totals.failed);
	}
	return totals;
}

const char *report_name(const struct drill_report *report)
{
	return report->drill ? report->drill->name : report->path;
}

void report_free(struct drill_report *report)
{
	outcomes_free(&report->outcomes);
	drill_result_free(&report->result);
	drill_free(report->drill);
	free(report->text);
}

static void print_tag(FILE *out, const char *tag, int width, const char *color)
{
	fprintf(out, "%s%-*s%s ", color ?: "", width, tag, color ? RESET : "");
}

static void print_check(FILE *out, const struct drill_report *report,
			const struct drill_check *check, bool color)
{
	static const char *const tags[] = { "ok", "MISSED", "late" };
	static const char *const colors[] = { GREEN, RED, YELLOW };
	int len = (int)strlen(check->wanted);

	fputs("  ", out);
	print_tag(out, tags[check->verdict], 6, color ? colors[check->verdict] : NULL);
	text_print(out, check->wanted);
	if (check->verdict == DRILL_MISSED && check->line) {
		fputs("  (", out);
		text_print(out, report->path);
		fprintf(out, ":%u)", check->line);
	}
	if (check->verdict == DRILL_MISSED || len > WANTED_WIDTH)
		fprintf(out, "\n%11sseen: ", "");
	else
		fprintf(out, "%*s  ", WANTED_WIDTH - len, "");
	text_print(out, check->seen);
	fputs(check->verdict == DRILL_LATE ? " (allowed by --no-strict-timing)\n" : "\n", out);
}

void report_print_checks(FILE *out, const struct drill_report *report, bool color)
{
	for (size_t i = 0; i < report->result.check_count; i++)
		print_check(out, report, &report->result.checks[i], color);
	if (report->result.check_count)
		fputc('\n', out);
}

static void print_ways(FILE *out, const struct drill_report *report, const char *lead)
{
	static const char *const words[] = { "", "in process", "by the kernel module", "for real",
					     "in LNet" };
	unsigned int said = 0;

	for (size_t i = 0; i < report->drill->step_count; i++) {
		enum drill_way way = report->result.ways[i];
		bool is_simulated = way == DRILL_VIA_REAL && report->on == DRILL_ON_SIM;

		if (!(said >> way & 1))
			fprintf(out, "%s %s", said ? " and" : lead,
				is_simulated ? "in the fabric" : words[way]);
		said |= 1U << way;
	}
}

void report_print_counts(FILE *out, const struct drill_result *result, bool even_zeros)
{
	const uint64_t *counts = result->counts;

	if (!counts[TALLY_SENT]) {
		fputs("nothing sent, so no loss or stall was measured", out);
		return;
	}
	for (int i = 0; i < TALLY_MAX_STALL; i++)
		if (i == TALLY_FAILED && !drill_count_is_known(result->measured, i))
			fprintf(out,
				counts[i] ? ", at least %" PRIu64 " failed" :
					    ", failures not known",
				counts[i]);
		else if (counts[i] || i <= TALLY_FAILED ||
			 (even_zeros && drill_count_is_known(result->measured, i)))
			fprintf(out, "%s%" PRIu64 " %s", i ? ", " : "", counts[i],
				drill_count_names[i]);
	fprintf(out, "; longest stall %s%s",
		drill_count_is_known(result->measured, TALLY_MAX_STALL) ? "" : "at least ",
		duration_str(counts[TALLY_MAX_STALL]).text);
}

const char *report_verdict_word(const struct drill_report *report)
{
	if (!report->ran)
		return report->outcomes.count ? "STOPPED" : "NOT RUN";
	return report->result.passed ? "PASSED" : "FAILED";
}

struct member_name report_member_name(const struct drill_node *node, uint32_t member)
{
	struct member_name name;

	snprintf(name.text, sizeof(name.text), node->count == 1 ? "%s" : "%s-%u", node->name,
		 member + 1);
	return name;
}

void report_print_fault_totals(FILE *out, const struct drill_report *report)
{
	static const char *const words[] = { "passed", "failed", "not known", "not run" };
	size_t counts[ARRAY_SIZE(words)] = { 0 }, total = report->outcomes.count;
	const char *lead = ":";

	for (size_t i = 0; i < total; i++)
		counts[report->outcomes.list[i].verdict]++;
	fprintf(out, "%zu fault%s", total, total == 1 ? "" : "s");
	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (counts[i])
			fprintf(out, "%s %zu %s", lead, counts[i], words[i]);
		lead = counts[i] ? "," : lead;
	}
	fputc('.', out);
}

static void print_note(FILE *out, const char *text)
{
	if (!*text)
		return;
	fprintf(out, "%12s", "");
	text_print(out, text);
	fputc('\n', out);
}

void report_print_faults(FILE *out, const struct drill_report *report, bool color)
{
	static const char *const colors[] = { GREEN, RED, YELLOW, YELLOW };

	for (size_t i = 0; i < report->outcomes.count; i++) {
		const struct outcome *o = &report->outcomes.list[i];

		fputs("  ", out);
		print_tag(out, outcome_verdict_words[o->verdict], 9,
			  color ? colors[o->verdict] : NULL);
		text_print(out, outcome_title(o).text);
		fputc('\n', out);
		if (o->verdict == OUTCOME_NOT_RUN)
			continue;
		print_note(out, o->has_started ? outcome_figures(o).text : "");
		print_note(out, o->reason);
		print_note(out, outcome_caution(o).text);
	}
	for (size_t i = 0; report->outcomes.list && i < report->result.check_count; i++)
		if (report->result.checks[i].verdict != DRILL_MET &&
		    !report->outcomes.is_explained[i])
			print_check(out, report, &report->result.checks[i], color);
	if (report->outcomes.count)
		fputc('\n', out);
}

void report_print_verdict(FILE *out, const struct drill_report *report, int width, bool color)
{
	const struct drill_result *result = &report->result;
	const char *tint = !report->ran ? YELLOW : result->passed ? GREEN : RED;

	print_tag(out, report_verdict_word(report), width ? 7 : 0, color ? tint : NULL);
	text_print(out, report->drill->name);
	if (width)
		fprintf(out, "%*s  ", width - (int)strlen(report->drill->name), "");
	else
		fprintf(out, " on %s", drill_fabric_names[report->on]);
	if (report->ran && !width) {
		print_ways(out, report, ", with faults");
		fprintf(out, ", seed %" PRIu64 "\n       ", result->seed);
	}
	if (report->ran)
		report_print_counts(out, result, !width);
	if (report_count_late(result))
		fprintf(out, "; late on %zu of its time limits", report_count_late(result));
	if (width && report->ran)
		print_ways(out, report, "; faults");
	else if (width)
		text_print(out, report->why.text);
	fputc('\n', out);
}

void report_print_totals(FILE *out, const struct drill_report *reports, size_t count)
{
	struct report_totals totals = report_totals(reports, count);

	fprintf(out, "\n%zu drills on %s: %zu passed, %zu failed, %zu not run", count,
		drill_fabric_names[reports->on], totals.passed, totals.failed, totals.not_run);
	if (totals.late)
		fprintf(out, "; %zu passed late", totals.late);
	fputc('\n', out);
}

void report_print_drill(FILE *out, const struct drill_report *report, int width, bool json)
{
	const struct drill *drill = report->drill;

	if (json) {
		struct json_object *row = json_object_new_object();

		json_put_text(row, "drill", drill->name);
		json_put_text(row, "description", drill->description);
		json_put_text(row, "file", report->path);
		return json_print_line(out, row);
	}
	text_print(out, drill->name);
	fprintf(out, "%*s  ", width ? width - (int)strlen(drill->name) : 0, "");
	text_print(out, drill->description);
	fputc('\n', out);
}
