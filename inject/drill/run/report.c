// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "inject/drill/run/report.h"

#include "util/json.h"
#include "util/text.h"
#include "util/units.h"

#include <inttypes.h>

#define GREEN  "\033[1;32m"
#define RED    "\033[1;31m"
#define YELLOW "\033[1;33m"
#define RESET  "\033[0m"

#define WANTED_WIDTH 56 /* beyond it, what was seen goes on a line of its own */

const char *const drill_fabric_names[] = { "sim", "verbs", "ofi", NULL };

static const char *const verdict_names[] = { "met", "missed", "late" };

/* Time limits that were missed, and allowed to be. */
static size_t count_late(const struct drill_result *result)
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
		totals.late += reports[i].result.passed && count_late(&reports[i].result);
		++*(!reports[i].ran	     ? &totals.not_run :
		    reports[i].result.passed ? &totals.passed :
					       &totals.failed);
	}
	return totals;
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

static void print_counts(FILE *out, const struct drill_result *result, bool even_zeros)
{
	const uint64_t *counts = result->counts;

	if (!counts[TALLY_SENT]) {
		fputs("nothing sent, so no loss or stall was measured", out);
		return;
	}
	for (int i = 0; i < TALLY_MAX_STALL; i++)
		if (counts[i] || i <= TALLY_FAILED ||
		    (even_zeros && drill_count_is_known(result->measured, i)))
			fprintf(out, "%s%" PRIu64 " %s", i ? ", " : "", counts[i],
				drill_count_names[i]);
	fprintf(out, "; longest stall %s", duration_str(counts[TALLY_MAX_STALL]).text);
}

void report_print_verdict(FILE *out, const struct drill_report *report, int width, bool color)
{
	const struct drill_result *result = &report->result;
	const char *tag = !report->ran ? "NOT RUN" : result->passed ? "PASSED" : "FAILED";
	const char *tint = !report->ran ? YELLOW : result->passed ? GREEN : RED;

	print_tag(out, tag, width ? 7 : 0, color ? tint : NULL);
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
		print_counts(out, result, !width);
	if (count_late(result))
		fprintf(out, "; late on %zu of its time limits", count_late(result));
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

static void put_counts(struct json_object *object, const uint64_t *counts, uint32_t measured)
{
	for (int i = 0; i < TALLY_COUNTS; i++) {
		const char *key = i == TALLY_MAX_STALL ? "max_stall_ms" : drill_count_names[i];

		if (!counts[i] && !drill_count_is_known(measured, i))
			continue;
		if (i == TALLY_MAX_STALL)
			json_put_real(object, key, (double)counts[i] / LND_MSEC);
		else
			json_put_number(object, key, counts[i]);
	}
}

static void put_checks(struct json_object *summary, const struct drill_result *result)
{
	struct json_object *list = json_put_array(summary, "checks");

	for (const struct drill_check *c = result->checks; c < result->checks + result->check_count;
	     c++) {
		struct json_object *check = json_object_new_object();

		json_put_text(check, "kind", c->kind);
		json_put_text(check, "verdict", verdict_names[c->verdict]);
		if (c->line)
			json_put_number(check, "line", c->line);
		json_put_text(check, "wanted", c->wanted);
		json_put_text(check, "seen", c->seen);
		if (!strcmp(c->kind, "counts"))
			put_counts(check, c->counts, c->measured);
		json_object_array_add(list, check);
	}
}

static void put_steps(struct json_object *summary, const struct drill_report *report)
{
	struct json_object *list = json_put_array(summary, "steps");

	for (size_t i = 0; i < report->drill->step_count; i++) {
		struct json_object *step = json_object_new_object();

		json_put_text(step, "fault", report->drill->steps[i].name);
		json_put_text(step, "via", drill_way_names[report->result.ways[i]]);
		json_object_array_add(list, step);
	}
}

void report_print_json(FILE *out, const struct drill_report *report)
{
	struct json_object *summary = json_object_new_object();

	json_put_text(summary, "drill", report->drill->name);
	json_put_text(summary, "transport", drill_fabric_names[report->on]);
	json_put_flag(summary, "passed", report->ran && report->result.passed);
	if (report->ran) {
		put_counts(summary, report->result.counts, report->result.measured);
		json_put_number(summary, "late", count_late(&report->result));
		json_put_number(summary, "seed", report->result.seed);
		put_steps(summary, report);
		put_checks(summary, &report->result);
	} else {
		json_put_text(summary, "not_run", report->why.text);
	}
	json_print_line(out, summary);
}

void report_print_json_totals(FILE *out, const struct drill_report *reports, size_t count)
{
	struct report_totals totals = report_totals(reports, count);
	struct json_object *summary = json_object_new_object();
	uint64_t counts[TALLY_COUNTS] = { 0 };
	uint32_t measured = 0;

	for (size_t i = 0; i < count; i++) {
		measured |= reports[i].result.measured;
		for (int which = 0; which < TALLY_COUNTS; which++)
			drill_count_add(counts, which, reports[i].result.counts[which]);
	}
	json_put_text(summary, "transport", drill_fabric_names[reports->on]);
	json_put_flag(summary, "passed", totals.passed == count);
	put_counts(summary, counts, measured);
	json_put_number(summary, "seed", reports->result.seed);
	json_put_number(summary, "drills", count);
	json_put_number(summary, "drills_failed", totals.failed);
	json_put_number(summary, "drills_not_run", totals.not_run);
	json_put_number(summary, "drills_late", totals.late);
	json_print_line(out, summary);
}

static void print_xml(FILE *out, const char *text)
{
	while (*text) {
		size_t len = text_printable_len(text);
		/* XML has no U+FFFE or U+FFFF. */
		bool is_banned =
			len == 3 && !strncmp(text, "\xef\xbf", 2) && (uint8_t)text[2] >= 0xbe;

		if (strchr("<>&\"", *text))
			fprintf(out, "&#%d;", *text);
		else if (len && !is_banned)
			fwrite(text, 1, len, out);
		else
			fputc('?', out);
		text += len ?: 1;
	}
}

static void print_xml_check(FILE *out, const struct drill_check *check)
{
	print_xml(out, check->wanted);
	fputs("; seen: ", out);
	print_xml(out, check->seen);
}

static void print_xml_checks(FILE *out, const struct drill_result *result)
{
	for (size_t i = 0; i < result->check_count; i++) {
		fprintf(out, "%s: ", verdict_names[result->checks[i].verdict]);
		print_xml_check(out, &result->checks[i]);
		fputc('\n', out);
	}
	fprintf(out, "seed %" PRIu64, result->seed);
}

static void print_xml_failure(FILE *out, const struct drill_result *result)
{
	fprintf(out, "    <failure type=\"%s\" message=\"", result->failure->kind);
	print_xml_check(out, result->failure);
	fputs("\">", out);
	print_xml_checks(out, result);
	fputs("</failure>\n", out);
}

/* A CI system shows a skipped case as green, so only what cannot run here is one. */
static bool is_error(const struct drill_report *report)
{
	return !report->ran && !report->cannot_run_here;
}

void report_print_junit(FILE *out, const struct drill_report *reports, size_t count)
{
	struct report_totals totals = report_totals(reports, count);
	size_t errors = 0;

	for (size_t i = 0; i < count; i++)
		errors += is_error(&reports[i]);
	fprintf(out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<testsuite name=\"lndtrace\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\">\n",
		count, totals.failed, errors, totals.not_run - errors);
	for (const struct drill_report *report = reports; report < reports + count; report++) {
		fprintf(out, "  <testcase classname=\"drills.%s\" name=\"",
			drill_fabric_names[report->on]);
		print_xml(out, report->drill ? report->drill->name : report->path);
		fprintf(out, "\" time=\"%.3f\">\n", (double)report->took / LND_SEC);
		if (!report->ran) {
			fprintf(out, "    <%s message=\"", is_error(report) ? "error" : "skipped");
			print_xml(out, report->why.text);
			fputs("\"/>\n", out);
		} else if (!report->result.passed) {
			print_xml_failure(out, &report->result);
		} else if (count_late(&report->result)) {
			fputs("    <system-out>", out);
			print_xml_checks(out, &report->result);
			fputs("</system-out>\n", out);
		}
		fputs("  </testcase>\n", out);
	}
	fputs("</testsuite>\n", out);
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
