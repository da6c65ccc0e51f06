// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "inject/drill/run/report.h"
#include "util/text.h"

#include <inttypes.h>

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
		fprintf(out, "%s: ", drill_verdict_names[result->checks[i].verdict]);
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
	return !report->ran && (!report->cannot_run_here || report->outcomes.count);
}

static void print_fault_case(FILE *out, const struct drill_report *report, const struct outcome *o)
{
	fprintf(out, "  <testcase classname=\"drills.%s.", drill_fabric_names[report->on]);
	print_xml(out, report->drill->name);
	fputs("\" name=\"", out);
	print_xml(out, outcome_title(o).text);
	/* The drill's own case has all of the time, which a CI system would add up twice. */
	fputs("\" time=\"0\">\n", out);
	if (o->verdict != OUTCOME_PASSED) {
		fprintf(out, "    <%s message=\"",
			o->verdict == OUTCOME_FAILED ? "failure" : "skipped");
		print_xml(out, o->reason);
		fputs("\"/>\n", out);
	}
	if (o->has_started) {
		fprintf(out, "    <system-out>%s", outcome_figures(o).text);
		if (*outcome_caution(o).text)
			fprintf(out, "\n%s", outcome_caution(o).text);
		fputs("</system-out>\n", out);
	}
	fputs("  </testcase>\n", out);
}

void report_print_junit(FILE *out, const struct drill_report *reports, size_t count)
{
	struct report_totals totals = report_totals(reports, count);
	size_t cases = count, errors = 0;

	for (const struct drill_report *report = reports; report < reports + count; report++) {
		errors += is_error(report);
		cases += report->outcomes.count;
		for (size_t i = 0; i < report->outcomes.count; i++) {
			enum outcome_verdict verdict = report->outcomes.list[i].verdict;

			totals.failed += verdict == OUTCOME_FAILED;
			totals.not_run += verdict > OUTCOME_FAILED;
		}
	}
	fprintf(out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<testsuite name=\"lndtrace\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\">\n",
		cases, totals.failed, errors, totals.not_run - errors);
	for (const struct drill_report *report = reports; report < reports + count; report++) {
		fprintf(out, "  <testcase classname=\"drills.%s\" name=\"",
			drill_fabric_names[report->on]);
		print_xml(out, report_name(report));
		fprintf(out, "\" time=\"%.3f\">\n", (double)report->took / LND_SEC);
		if (!report->ran) {
			fprintf(out, "    <%s message=\"", is_error(report) ? "error" : "skipped");
			print_xml(out, report->why.text);
			fputs("\"/>\n", out);
		} else if (!report->result.passed) {
			print_xml_failure(out, &report->result);
		} else if (report_count_late(&report->result)) {
			fputs("    <system-out>", out);
			print_xml_checks(out, &report->result);
			fputs("</system-out>\n", out);
		}
		fputs("  </testcase>\n", out);
		for (size_t i = 0; i < report->outcomes.count; i++)
			print_fault_case(out, report, &report->outcomes.list[i]);
	}
	fputs("</testsuite>\n", out);
}
