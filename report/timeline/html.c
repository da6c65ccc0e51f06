// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* The timeline as a page. Text from events goes through html_write_text() and nowhere else. */
#include "model/event.h"
#include "model/story.h"
#include "report/timeline/chart.h"
#include "util/text.h"
#include "util/units.h"

#include <inttypes.h>
#include <string.h>

#define EMBED(name, path)                                                                       \
	__asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection"); \
	extern const char name[] __attribute__((visibility("hidden")))

EMBED(html_style, "report/timeline/timeline.css");
EMBED(html_script, "report/timeline/timeline.js");

#define MARGIN 0.02 /* of the whole time, at each end */

/* Readings come each second while totals change, so what precedes a longer gap was idle. */
#define LONGEST_READING 1.5

enum outage { OUTAGE_PORT = 1, OUTAGE_LINK = 2, OUTAGE_NI = 4 };

static const char *const tone_classes[] = {
	[TONE_PLAIN] = "plain", [TONE_GOOD] = "good",	[TONE_WARNING] = "warning",
	[TONE_BAD] = "bad",	[TONE_FAULT] = "fault",
};

void html_write_text(FILE *out, const char *text)
{
	while (*text) {
		size_t len = text_printable_len(text);

		if (!len)
			fprintf(out, "\\x%02x", (unsigned char)*text);
		else if (strchr("<>&\"'", *text))
			fprintf(out, "&#%d;", *text);
		else
			fwrite(text, 1, len, out);
		text += len ? len : 1;
	}
}

static void write_element(FILE *out, const char *tag, const char *text)
{
	fprintf(out, "<%s>", tag);
	html_write_text(out, text);
	fprintf(out, "</%s>", tag);
}

static double seconds_at(const struct chart *chart, uint64_t moment)
{
	return (double)(moment - chart->first) / LND_SEC;
}

static void write_lane_name(FILE *out, const struct lane *lane)
{
	fputs("<div class=\"name\">", out);
	write_element(out, "b",
		      lane->nid	      ? nid_str(lane->nid).text :
		      lane->device[0] ? lane->device :
		      lane->netdev[0] ? lane->netdev :
					"no rail named");
	fputs("<small>", out);
	html_write_text(out, lane->host);
	fputs(" ", out);
	html_write_text(out, lane->device);
	if (lane->port)
		fprintf(out, ":%u", lane->port);
	fputs(" ", out);
	html_write_text(out, lane->netdev);
	fputs("</small></div>", out);
}

static unsigned int outages_after(unsigned int outages, const struct lnd_event *ev)
{
	switch (ev->kind) {
	case LND_EV_PORT_ERR:
	case LND_EV_DEVICE_FATAL:
	case LND_EV_DEVICE_REMOVED:
		return outages | OUTAGE_PORT;
	case LND_EV_PORT_ACTIVE:
	case LND_EV_DEVICE_ADDED:
		return outages & ~OUTAGE_PORT;
	case LND_EV_LINK_DOWN:
		return outages | OUTAGE_LINK;
	case LND_EV_LINK_UP:
		return outages & ~OUTAGE_LINK;
	case LND_EV_NI_DOWN:
		return outages | OUTAGE_NI;
	case LND_EV_NI_UP:
		return 0;
	default:
		return outages;
	}
}

static unsigned int faults_after(unsigned int faults, const struct lnd_event *ev)
{
	return faults + (ev->kind == LND_EV_FAULT_START) - (faults && ev->kind == LND_EV_FAULT_END);
}

static void write_span(FILE *out, const char *name, double from, double to)
{
	fprintf(out, "<i class=\"%s\" style=\"--t:%.9f;--w:%.9f\"></i>\n", name, from, to - from);
}

/* A span for each stretch in which the state that @step keeps is not zero. */
static void write_spans(FILE *out, const struct chart *chart, const struct lane *lane,
			const char *name,
			unsigned int (*step)(unsigned int, const struct lnd_event *))
{
	unsigned int state = 0;
	double since = 0;

	for (size_t i = 0; i < chart->count; i++) {
		const struct chart_entry *entry = &chart->entries[i];
		unsigned int next = step(state, &entry->event);

		if (next == state || !lane_holds(lane, &entry->event))
			continue;
		if (!state)
			since = seconds_at(chart, entry->moment);
		else if (!next)
			write_span(out, name, since, seconds_at(chart, entry->moment));
		state = next;
	}
	if (state)
		write_span(out, name, since, seconds_at(chart, chart->last) * (1 + MARGIN));
}

static double bytes_moved(const struct lnd_event *ev)
{
	return (double)(LND_EVENT_HAS(ev, sent_bytes) ? ev->sent_bytes : 0) +
	       (double)(LND_EVENT_HAS(ev, received_bytes) ? ev->received_bytes : 0);
}

/* Returns the lane's highest rate. With @out, draws each rate as a share of @full. */
static double trace_traffic(FILE *out, const struct chart *chart, const struct lane *lane,
			    double full)
{
	const struct chart_entry *previous = NULL;
	double highest = 0;

	for (size_t i = 0; i < chart->count; i++) {
		const struct chart_entry *entry = &chart->entries[i];
		double end = seconds_at(chart, entry->moment);
		double width = 0;
		double rate = 0;

		if (entry->event.kind != LND_EV_NI_STATS || !lane_holds(lane, &entry->event))
			continue;
		if (previous && entry->moment > previous->moment) {
			width = end - seconds_at(chart, previous->moment);
			width = width > LONGEST_READING ? 1 : width;
			rate = (bytes_moved(&entry->event) - bytes_moved(&previous->event)) / width;
		}
		previous = entry;
		highest = rate > highest ? rate : highest;
		if (out && rate > 0)
			fprintf(out,
				"<i class=\"traffic\" style=\"--t:%.9f;--w:%.9f;--h:%.3f\" "
				"title=\"%s/s\"></i>\n",
				end - width, width, rate / full,
				size_str(rate < 1e18 ? (uint64_t)rate : UINT64_MAX).text);
	}
	return highest;
}

static void write_marks(FILE *out, const struct chart *chart, const struct lane *lane)
{
	struct story_text story;

	for (size_t i = 0; i < chart->count; i++) {
		const struct lnd_event *ev = &chart->entries[i].event;

		if (kind_is_statistic(ev->kind) || !lane_holds(lane, ev))
			continue;
		event_story(NULL, ev, &story);
		fprintf(out, "<a href=\"#e%zu\" class=\"%s\" style=\"--t:%.9f\" title=\"%s: ", i,
			tone_classes[event_tone(ev)], seconds_at(chart, chart->entries[i].moment),
			lnd_kind_name(ev->kind));
		html_write_text(out, story.text);
		fputs("\"></a>\n", out);
	}
}

static void write_band(FILE *out, const struct chart *chart, const struct chart_band *band)
{
	uint64_t from = band->from > chart->first ? band->from : chart->first;
	uint64_t to = band->to > from ? band->to : from;

	fputs("<div class=\"lane\"><div class=\"name\">", out);
	write_element(out, "b", band->title);
	write_element(out, "small", band->place);
	fprintf(out,
		"</div><div class=\"track\"><a href=\"#band-%zu\" class=\"band %s\" "
		"style=\"--t:%.9f;--w:%.9f\"></a></div></div>\n",
		band->number, band->tone, seconds_at(chart, from), (double)(to - from) / LND_SEC);
}

static void write_lanes(FILE *out, const struct chart *chart, const struct chart_extras *extras)
{
	double length = seconds_at(chart, chart->last);
	double full = 0;

	for (size_t i = 0; i < chart->lane_count; i++) {
		double highest = trace_traffic(NULL, chart, &chart->lanes[i], 0);

		full = highest > full ? highest : full;
	}
	length = length > 1e-6 ? length : 1;
	fprintf(out,
		"<div id=\"lanes\" style=\"--from:%.9f;--span:%.9f\">\n"
		"<div class=\"axis\"><div></div><div class=\"track\"></div></div>\n",
		-MARGIN * length, (1 + 2 * MARGIN) * length);
	for (size_t i = 0; i < extras->band_count; i++)
		write_band(out, chart, &extras->bands[i]);
	for (size_t i = 0; i < chart->lane_count; i++) {
		const struct lane *lane = &chart->lanes[i];

		fputs("<div class=\"lane\">", out);
		write_lane_name(out, lane);
		fputs("<div class=\"track\">\n", out);
		write_spans(out, chart, lane, "outage", outages_after);
		write_spans(out, chart, lane, "injection", faults_after);
		trace_traffic(out, chart, lane, full);
		write_marks(out, chart, lane);
		fputs("</div></div>\n", out);
	}
	fputs("</div>\n<div id=\"selection\"></div>\n", out);
}

static void write_row(FILE *out, const struct chart *chart, size_t index,
		      struct storyteller *teller)
{
	const struct lnd_event *ev = &chart->entries[index].event;
	double seconds = seconds_at(chart, chart->entries[index].moment);
	char time[LND_FIELD_CHARS] = "";
	struct story_text words;

	event_format(ev, LND_FIELD_time, time);
	fprintf(out, "<tr id=\"e%zu\" class=\"%s\" data-t=\"%.9f\"><td title=\"%s\">%.6f</td>",
		index, tone_classes[event_tone(ev)], seconds, time, seconds);
	write_element(out, "td", LND_EVENT_HAS(ev, host) ? ev->host : "");
	fprintf(out, "<td><b>%s</b></td>", lnd_kind_name(ev->kind));
	event_place(ev, &words);
	write_element(out, "td", words.text);
	event_story(teller, ev, &words);
	write_element(out, "td", words.text);
	fputs("</tr>\n", out);
}

static void write_table(FILE *out, const struct chart *chart)
{
	struct storyteller teller = { 0 };

	fputs("<div id=\"events\"><table>\n<thead><tr><th>Seconds</th><th>Host</th><th>Event</th>"
	      "<th>Where</th><th>What happened</th></tr></thead>\n<tbody>\n",
	      out);
	for (size_t i = 0; i < chart->count; i++)
		if (!kind_is_statistic(chart->entries[i].event.kind))
			write_row(out, chart, i, &teller);
	fputs("</tbody></table></div>\n", out);
}

static void write_summary(FILE *out, const struct chart *chart)
{
	size_t events = chart->count - chart->readings;
	char start[LND_FIELD_CHARS];

	fprintf(out, "<p>%zu event%s over %s", events, events == 1 ? "" : "s",
		duration_str(chart->last - chart->first).text);
	if (chart->count && event_format(&chart->entries[0].event, LND_FIELD_time, start) > 0)
		fprintf(out, " from %s", start);
	fputs(". Drag across the lanes to zoom, double-click to zoom out, "
	      "click a mark for its line.</p>\n",
	      out);
	if (chart->left_out)
		fprintf(out, "<p><b>%" PRIu64 " later events did not fit on this page.</b></p>\n",
			chart->left_out);
	if (chart->lane_count == CHART_MAX_LANES)
		fprintf(out, "<p><b>Only the first %d rails have a lane.</b></p>\n",
			CHART_MAX_LANES);
	fputs("<p class=\"key\"><span class=\"bad\">failure (shaded while down)</span>"
	      "<span class=\"warning\">warning</span><span class=\"good\">up</span>"
	      "<span class=\"fault\">injected fault</span><span class=\"plain\">other</span>"
	      "<span style=\"--c:#339af0\">traffic</span></p>\n",
	      out);
}

void chart_write_html(const struct chart *chart, const struct chart_extras *extras, FILE *out)
{
	static const struct chart_extras plain = { .title = "lndtrace timeline" };

	extras = extras ?: &plain;
	fprintf(out,
		"<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
		"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		"style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
		"<meta name=\"viewport\" content=\"width=device-width\">\n"
		"<title>%s</title>\n<style>\n%s</style>\n</head>\n<body>\n<h1>%s</h1>\n",
		extras->title, html_style, extras->title);
	if (extras->write_top)
		extras->write_top(out, extras->context);
	write_summary(out, chart);
	write_lanes(out, chart, extras);
	write_table(out, chart);
	fprintf(out, "<script>\n%s</script>\n</body>\n</html>\n", html_script);
}
