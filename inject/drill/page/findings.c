// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* The top of a drill's page: the verdict, and a row for each fault. */
#include "inject/drill/page/page.h"
#include "report/timeline/dial.h"
#include <sys/param.h>

#define AFTERMATH (20 * LND_SEC) /* the most that a fault's button shows after its recovery */

static void write_hosts_line(FILE *out, const struct drill_history *history)
{
	for (size_t i = 0; i < history->host_count && history->host_count <= 4; i++) {
		const struct host_facts *facts = &history->hosts[i].facts;

		fputs("<br>", out);
		html_write_element(out, "b", history->hosts[i].node->name);
		fputs(" is ", out);
		html_write_text(out, facts->hostname);
		if (*facts->lustre || *facts->lustre_tools)
			fputs(*facts->lustre ? ", with Lustre " : ", with the tools of Lustre ",
			      out);
		html_write_text(out, *facts->lustre ? facts->lustre : facts->lustre_tools);
		fputs(", on Linux ", out);
		html_write_text(out, facts->kernel);
	}
}

static void write_lead(FILE *out, const struct page *page)
{
	const struct drill_report *report = page->report;
	const struct drill_history *history = &report->result.history;
	struct dial dial = dial_of(page->events, false);

	fputs("<p class=\"lead\">", out);
	html_write_text(out, report->drill ? report->drill->description : "");
	fprintf(out, " By lndtrace %s", LND_VERSION);
	if (history->period && report->on == DRILL_ON_SIM && !history->host_count)
		fputs(", <b>on the simulator</b>", out);
	else if (history->period && dial.is_dated)
		fprintf(out, ", from %s", dial_date(&dial, history->start).text);
	if (history->period)
		fprintf(out, ", for %s", duration_str(history->end - history->start).text);
	fputs(".", out);
	write_hosts_line(out, history);
	fputs("</p>\n", out);
}

static void write_point(FILE *out, const struct outcome *o, const char *tone, const char *text)
{
	fprintf(out, "<li class=\"%s\"><a href=\"#band-%zu\">", tone, o->number);
	html_write_text(out, outcome_title(o).text);
	fputs("</a>: ", out);
	html_write_text(out, text);
	fputs("</li>\n", out);
}

/* Failures come first. */
static void write_points(FILE *out, const struct drill_report *report)
{
	const struct drill_result *result = &report->result;
	const struct outcome *end = report->outcomes.list + report->outcomes.count;

	fputs("<ul>\n", out);
	for (const struct outcome *o = report->outcomes.list; o < end; o++)
		if (o->verdict == OUTCOME_FAILED)
			write_point(out, o, "bad", o->reason);
	for (const struct drill_check *c = result->checks; c < result->checks + result->check_count;
	     c++) {
		if (c->verdict == DRILL_MET || report->outcomes.is_explained[c - result->checks])
			continue;
		fprintf(out, "<li class=\"%s\">", c->verdict == DRILL_LATE ? "warning" : "bad");
		html_write_element(out, "code", c->wanted);
		fputs(c->verdict == DRILL_LATE ? " was late, which was allowed: " : " was missed: ",
		      out);
		html_write_text(out, c->seen);
		fputs("</li>\n", out);
	}
	for (const struct outcome *o = report->outcomes.list; o < end; o++)
		if (*outcome_caution(o).text)
			write_point(out, o, "warning", outcome_caution(o).text);
	fputs("</ul>\n", out);
}

static void write_verdict(FILE *out, const struct drill_report *report)
{
	fprintf(out, "<section id=\"verdict\" class=\"%s\"><p><strong>%s</strong> ",
		!report->ran	      ? "warning" :
		report->result.passed ? "good" :
					"bad",
		report_verdict_word(report));
	if (report->ran) {
		report_print_fault_totals(out, report);
		fputs("<br>Operations: ", out);
		report_print_counts(out, &report->result, true);
		fputs(".</p>\n", out);
	} else {
		html_write_text(out, report->why.text);
		fputs("</p>\n", out);
	}
	write_points(out, report);
	fputs("</section>\n", out);
}

static void write_detail(FILE *out, const char *class, const char *text, const char *detail)
{
	fprintf(out, "<td class=\"%s\">", class);
	html_write_text(out, text);
	html_write_element(out, "small", detail);
	fputs("</td>", out);
}

static void write_figures(FILE *out, const struct outcome *o)
{
	char detail[160] = "";

	if (o->notice.happened == TRI_TRUE)
		snprintf(detail, sizeof(detail), "%s, %s", lnd_kind_name(o->notice_kind),
			 o->notice_host);
	write_detail(out, "", delay_str(o->notice, "unnoticed").text, detail);
	*detail = '\0';
	if (o->usual_stall.known)
		snprintf(detail, sizeof(detail), "%s before", stall_str(o->usual_stall).text);
	write_detail(out, outcome_froze(o) ? "warning" : "", stall_str(o->stall).text, detail);
	page_write_cell(out, o->failed.value ? "bad" : "", count_str(o->failed).text);
	page_write_cell(out, o->corrupt.value ? "bad" : "", count_str(o->corrupt).text);
	for (int phase = 0; phase < DRILL_PHASES; phase++)
		page_write_cell(out, "", rate_str(o->rates[phase]).text);
	page_write_cell(out, "", *outcome_course(o) ? outcome_course(o) : "-");
	page_write_cell(out, o->recovery.happened == TRI_FALSE ? "bad" : "",
			delay_str(o->recovery, "did not").text);
}

static void write_fault(FILE *out, const struct page *page, const struct outcome *o)
{
	char detail[64] = "";

	fprintf(out, "<tr id=\"band-%zu\"><td>", o->number);
	if (o->has_started) {
		fputs("<button title=\"Show it on the timeline\"", out);
		chart_write_zoom(out, page->events, o->start,
				 MIN(o->until, page_recovered_at(o) + AFTERMATH));
		fprintf(out, ">%zu</button></td>", o->number);
	} else {
		fprintf(out, "%zu</td>", o->number);
	}
	if (o->end > o->start)
		snprintf(detail, sizeof(detail), "for %s", duration_str(o->end - o->start).text);
	write_detail(out, "", o->step->name, detail);
	write_detail(out, "", o->step->node->name,
		     o->step->fault.nid ? nid_str(o->step->fault.nid).text : "");
	page_write_cell(out, page_tone(o), outcome_verdict_words[o->verdict]);
	if (o->has_started) {
		write_figures(out, o);
	} else {
		fputs("<td colspan=\"9\">", out);
		html_write_text(out, o->reason);
		fputs("</td>", out);
	}
	fputs("</tr>\n", out);
}

/* Those that a failure kept from running take one line together. */
static void write_faults(FILE *out, const struct page *page)
{
	const struct drill_report *report = page->report;
	const struct step_history *steps = report->result.history.steps;
	size_t skipped = 0;

	fputs("<h2>Faults</h2>\n<div class=\"wide\"><table id=\"faults\"><thead>"
	      "<tr><th colspan=\"8\"></th><th colspan=\"3\">Throughput</th></tr>"
	      "<tr><th></th><th>Fault</th><th>On</th><th>Verdict</th><th>Noticed in</th>"
	      "<th>Longest stall</th><th>Failed</th><th>Corrupt</th><th>before</th><th>during</th>"
	      "<th>after</th><th>That rail</th><th>Recovered in</th></tr></thead><tbody>\n",
	      out);
	for (size_t i = 0; i < report->drill->step_count; i++)
		if (!steps[i].is_skipped)
			write_fault(out, page, &report->outcomes.list[i]);
	fputs("</tbody></table></div>\n<p id=\"skipped\">", out);
	for (size_t i = 0; i < report->drill->step_count; i++) {
		if (!steps[i].is_skipped)
			continue;
		fputs(skipped++ ? "; " : "<b>Not run,</b> as the drill had stopped: ", out);
		html_write_text(out, outcome_title(&report->outcomes.list[i]).text);
	}
	fputs(skipped ? ".</p>\n" : "</p>\n", out);
}

void page_write_findings(FILE *out, const void *context)
{
	const struct page *page = context;

	write_lead(out, page);
	write_verdict(out, page->report);
	if (page->report->outcomes.count)
		write_faults(out, page);
	fputs("<h2>Timeline</h2>\n", out);
}
