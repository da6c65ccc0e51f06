// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "report/findings/explain_page.h"

#include "model/story.h"
#include "report/findings/explain.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#define MOST_BANDS    32
#define OPEN_FINDINGS 2

/* A cause may lie this long before the time that was asked about. */
#define LEAD_UP (900 * LND_SEC)

static const char *const tones[SEVERITIES] = {
	[SEVERITY_INFO] = "plain", [SEVERITY_WARNING] = "warning", [SEVERITY_ERROR] = "bad"
};

struct top {
	const struct explain_page *page;
	const struct explainer *explainer;
	size_t finding_count, undated;
	const struct verdict *verdict;
};

int explain_page_add(struct explain_page *page, const struct question *question,
		     const struct lnd_event *ev)
{
	if (LND_EVENT_HAS(ev, time) && (ev->time + LEAD_UP < question->since ||
					(question->until && ev->time >= question->until)))
		return 0;
	/* Routine events get half of the page at most. */
	if (!kind_is_statistic(ev->kind) && event_tone(ev) <= TONE_GOOD &&
	    page->chart.count - page->chart.readings >= CHART_MAX_EVENTS / 2) {
		page->routine_left_out++;
		return 0;
	}
	return chart_add(&page->chart, ev);
}

static int clock_of(const struct lnd_event *ev)
{
	if (LND_EVENT_HAS(ev, time))
		return CLOCK_SINCE_EPOCH;
	return LND_EVENT_HAS(ev, uptime_ns) ? CLOCK_SINCE_BOOT : CLOCK_UNKNOWN;
}

static int by_moment(const void *left, const void *right)
{
	const struct chart_entry *a = left, *b = right;

	return (a->moment > b->moment) - (a->moment < b->moment);
}

/* An axis has room for one clock, so the best is kept. Returns it. */
static int put_in_order(struct chart *chart)
{
	int clock = CLOCK_UNKNOWN;
	size_t kept = 0;

	for (size_t i = 0; i < chart->count; i++)
		if (clock_of(&chart->entries[i].event) > clock)
			clock = clock_of(&chart->entries[i].event);
	for (size_t i = 0; i < chart->count; i++) {
		if (clock_of(&chart->entries[i].event) == clock)
			chart->entries[kept++] = chart->entries[i];
		else
			chart->readings -= chart->entries[i].event.kind == LND_EV_NI_STATS;
	}
	chart->count = kept;
	if (kept)
		qsort(chart->entries, kept, sizeof(*chart->entries), by_moment);
	return clock;
}

static void write_paragraph(FILE *out, const char *label, const char *text)
{
	fprintf(out, "<p><b>%s</b>", label);
	html_write_text(out, text);
	fputs("</p>\n", out);
}

static void write_finding(FILE *out, const struct finding *finding, size_t index)
{
	fprintf(out, "<details id=\"band-%zu\" class=\"%s\"%s><summary><b>%zu. %s: %s</b>",
		index + 1, tones[finding->severity], index < OPEN_FINDINGS ? " open" : "",
		index + 1, severity_name(finding->severity), finding->cause);
	finding_print_extent(out, finding);
	fputs("<br>", out);
	html_write_text(out, finding->summary);
	fputs("</summary>\n", out);
	finding_print_paragraphs(out, finding, write_paragraph);
	fputs("<pre>", out);
	for (size_t i = 0; i < finding->evidence_count; i++) {
		const struct evidence *evidence = finding->evidence[i];

		html_write_text(out, evidence->file);
		fprintf(out, "%s%" PRIu64 ": ", evidence->is_frame ? ", frame " : ":",
			evidence->line);
		html_write_text(out, evidence->text);
		fputc('\n', out);
	}
	fputs("</pre></details>\n", out);
}

static void write_top(FILE *out, const void *context)
{
	const struct top *top = context;
	struct finding finding;

	fputs("<p id=\"verdict\">", out);
	verdict_print(out, top->verdict);
	fputs("</p>\n<div id=\"findings\">\n", out);
	for (size_t i = 0; i < top->finding_count; i++) {
		explainer_finding(top->explainer, i, &finding);
		write_finding(out, &finding, i);
	}
	fputs("</div>\n", out);
	if (top->undated)
		fprintf(out, "<p><b>%zu events have no time that fits this axis.</b></p>\n",
			top->undated);
	if (top->page->routine_left_out)
		fprintf(out, "<p><b>%" PRIu64 " routine events did not fit on this page.</b></p>\n",
			top->page->routine_left_out);
}

static size_t make_bands(const struct top *top, int clock, struct chart_band bands[MOST_BANDS])
{
	struct finding finding;
	size_t count = 0;

	for (size_t i = 0; clock && i < top->finding_count && count < MOST_BANDS; i++) {
		struct chart_band *band = &bands[count];

		explainer_finding(top->explainer, i, &finding);
		if ((int)finding.first.clock != clock)
			continue;
		*band = (struct chart_band){ .tone = tones[finding.severity],
					     .number = i + 1,
					     .from = finding.first.ns,
					     .to = finding.last_effect.ns };
		snprintf(band->title, sizeof(band->title), "%zu. %s", i + 1, finding.cause);
		snprintf(band->place, sizeof(band->place), "%s",
			 finding.at_fault_host ?: finding.at_fault);
		count++;
	}
	return count;
}

int explain_page_write(FILE *out, struct explain_page *page, const struct explainer *explainer,
		       size_t finding_count, const struct verdict *verdict)
{
	struct top top = { page, explainer, finding_count, page->chart.count, verdict };
	struct chart_band bands[MOST_BANDS];
	int clock = put_in_order(&page->chart);
	struct chart_extras extras = { .title = "lndtrace explain",
				       .write_top = write_top,
				       .context = &top,
				       .bands = bands,
				       .band_count = make_bands(&top, clock, bands) };

	top.undated -= page->chart.count;
	if (chart_make_lanes(&page->chart))
		return -ENOMEM;
	chart_write_html(&page->chart, &extras, out);
	return 0;
}
