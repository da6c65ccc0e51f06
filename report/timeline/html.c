// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* The timeline as a page. Text from events goes through html_write_text() and nowhere else. */
#include "model/event.h"
#include "model/story.h"
#include "report/timeline/dial.h"
#include "util/embed.h"
#include "util/text.h"
#include "util/units.h"

#include <inttypes.h>
#include <lnd/fault.h>
#include <string.h>
#include <sys/param.h>

EMBED(html_style, "report/timeline/timeline.css");
EMBED(html_script, "report/timeline/timeline.js");

#define MARGIN	     0.02 /* of the whole time, at each end */
#define LEAD	     0.1  /* of a stretch that is zoomed in on, at each end */
#define TROUBLE_LEAD 5.0  /* and for trouble, at least this many seconds */
#define DAY	     86400

/* Readings come each second while totals change, so what precedes a longer gap was idle. */
#define LONGEST_READING 1.5

/* Seconds from the first event. */
struct view {
	double from, span;
};

struct sheet {
	const struct chart *chart;
	const struct chart_extras *extras;
	struct dial dial;
	struct troubles troubles;
	struct view view; /* that it opens on */
};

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

void html_write_element(FILE *out, const char *tag, const char *text)
{
	fprintf(out, "<%s>", tag);
	html_write_text(out, text);
	fprintf(out, "</%s>", tag);
}

static double seconds_at(const struct chart *chart, uint64_t moment)
{
	return (double)(int64_t)(moment - chart->first) / LND_SEC;
}

static void write_lane_name(FILE *out, const struct lane *lane)
{
	char peers[NID_CHARS + 16];

	snprintf(peers, sizeof(peers), "to peers on %s", lane->net ? net_str(lane->net).text : "");
	fputs("<div class=\"name\">", out);
	html_write_element(out, "b",
			   lane->nid	   ? nid_str(lane->nid).text :
			   lane->device[0] ? lane->device :
			   lane->netdev[0] ? lane->netdev :
			   lane->net	   ? peers :
					     "whole node");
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
	const struct lnd_fault_info *info =
		LND_EVENT_HAS(ev, fault) ? lnd_fault_named(ev->fault) : NULL;

	/* A single event has no span. Its end may be missing, or be dated before its start. */
	if (info && info->shape == LND_SHAPE_ONCE)
		return faults;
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

		if (next == state || !lane_holds(lane, entry))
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

static void write_bar(FILE *out, double from, double width, double rate, double full)
{
	if (rate > 0)
		fprintf(out,
			"<i class=\"traffic\" style=\"--t:%.9f;--w:%.9f;--h:%.3f\" "
			"title=\"%s/s\"></i>\n",
			from, width, rate / full,
			size_str(rate < 1e18 ? (uint64_t)rate : UINT64_MAX).text);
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

		if (entry->event.kind != LND_EV_NI_STATS || !lane_holds(lane, entry))
			continue;
		if (previous && entry->moment > previous->moment) {
			width = end - seconds_at(chart, previous->moment);
			rate = bytes_moved(&entry->event) - bytes_moved(&previous->event);
			/* Where readings were left out, a gap says nothing of when bytes moved. */
			if (width > LONGEST_READING &&
			    (chart->quiet_left_out || chart->late_readings))
				rate = 0;
			width = width > LONGEST_READING ? 1 : width;
			rate /= width;
		}
		previous = entry;
		highest = rate > highest ? rate : highest;
		if (out)
			write_bar(out, end - width, width, rate, full);
	}
	return highest;
}

static void write_marks(FILE *out, const struct chart *chart, const struct lane *lane)
{
	struct story_text story;

	for (size_t i = 0; i < chart->count; i++) {
		const struct lnd_event *ev = &chart->entries[i].event;

		if (kind_is_statistic(ev->kind) || !lane_holds(lane, &chart->entries[i]))
			continue;
		event_story(NULL, ev, &story);
		fprintf(out, "<a href=\"#e%zu\" class=\"%s\" style=\"--t:%.9f\" title=\"%s: ", i,
			tone_classes[event_tone(ev)], seconds_at(chart, chart->entries[i].moment),
			lnd_kind_name(ev->kind));
		html_write_text(out, story.text);
		fputs("\"></a>\n", out);
	}
}

static void write_band_bar(FILE *out, const struct chart *chart, const struct chart_band *band)
{
	uint64_t from = MAX(band->from, chart->first);
	uint64_t to = MAX(band->to, from);

	fprintf(out, "<a href=\"#band-%zu\" class=\"band %s\" style=\"--t:%.9f;--w:%.9f\" title=\"",
		band->number, band->tone, seconds_at(chart, from), (double)(to - from) / LND_SEC);
	html_write_text(out, band->title);
	fputs(", ", out);
	html_write_text(out, band->place);
	fprintf(out, "\">%zu</a>", band->number);
}

static void open_lane(FILE *out, const char *name, const char *detail)
{
	fputs("<div class=\"lane\"><div class=\"name\">", out);
	html_write_element(out, "b", name);
	html_write_element(out, "small", detail);
	fputs("</div><div class=\"track\">", out);
}

static void write_bands(FILE *out, const struct chart *chart, const struct chart_extras *extras)
{
	for (size_t i = 0; i < extras->band_count; i++) {
		const struct chart_band *band = &extras->bands[i];

		if (!extras->is_drill)
			open_lane(out, band->title, band->place);
		else if (!i)
			open_lane(out, "Faults", "from injection to recovery");
		write_band_bar(out, chart, band);
		if (!extras->is_drill || i + 1 == extras->band_count)
			fputs("</div></div>\n", out);
	}
}

static double rate_of(const struct chart_rate *rate)
{
	return (double)rate->bytes * LND_SEC / (double)MAX(rate->to - rate->from, 1);
}

/* Of the load, or else of any rail. */
static double highest_rate(const struct chart_extras *extras, bool of_load)
{
	double highest = 0;

	for (size_t i = 0; i < extras->rate_count; i++)
		if (!extras->rates[i].nid == of_load)
			highest = MAX(highest, rate_of(&extras->rates[i]));
	return highest;
}

static void write_rates(FILE *out, const struct sheet *sheet, lnd_nid_t nid, double full)
{
	const struct chart_rate *r = sheet->extras->rates;

	for (size_t i = 0; i < sheet->extras->rate_count; i++, r++)
		if (r->nid == nid)
			write_bar(out, seconds_at(sheet->chart, r->from),
				  (double)(r->to - r->from) / LND_SEC, rate_of(r), full);
}

static void write_load(FILE *out, const struct sheet *sheet)
{
	double full = highest_rate(sheet->extras, true);
	char detail[64];

	if (full <= 0)
		return;
	snprintf(detail, sizeof(detail), "payload, up to %s/s", size_str((uint64_t)full).text);
	open_lane(out, "Load", detail);
	write_rates(out, sheet, 0, full);
	fputs("</div></div>\n", out);
}

static struct view whole_view(const struct chart *chart)
{
	double length = seconds_at(chart, chart->last);

	length = length > 1e-6 ? length : 1;
	return (struct view){ -MARGIN * length, (1 + 2 * MARGIN) * length };
}

/* That time, with some of what came before and after. */
static struct view view_of(const struct chart *chart, uint64_t from, uint64_t to, double least_lead)
{
	struct view whole = whole_view(chart);
	double lead = MAX(LEAD * (double)(to - from) / LND_SEC, least_lead);
	double start = MAX(seconds_at(chart, from) - lead, whole.from);

	return (struct view){ start,
			      MIN(seconds_at(chart, to) + lead, whole.from + whole.span) - start };
}

static void write_view(FILE *out, const char *attribute, struct view view)
{
	fprintf(out, " data-%s=\"%.9f %.9f\"", attribute, view.from, view.span);
}

void chart_write_zoom(FILE *out, const struct chart *chart, uint64_t from, uint64_t to)
{
	double lead = MIN(MARGIN * whole_view(chart).span, TROUBLE_LEAD);

	write_view(out, "zoom", view_of(chart, from, to, lead));
}

/* The first fault that failed or else the first, with the troubles that it is part of. */
static struct trouble_stretch first_fault(const struct sheet *sheet)
{
	const struct chart_band *band = sheet->extras->bands;
	const struct trouble_stretch *t = sheet->troubles.list;
	struct trouble_stretch all;

	for (size_t i = sheet->extras->band_count; i--;)
		if (!strcmp(sheet->extras->bands[i].tone, "bad"))
			band = &sheet->extras->bands[i];
	all = (struct trouble_stretch){ .from = band->from, .to = MAX(band->from, band->to) };
	for (size_t i = 0; i < sheet->troubles.count; i++, t++) {
		if (t->from > all.to || t->to < all.from)
			continue;
		all.from = MIN(all.from, t->from);
		all.to = MAX(all.to, t->to);
	}
	return all;
}

/* The trouble that the first band is of or, failing that, the largest. */
static struct trouble_stretch first_trouble(const struct sheet *sheet)
{
	const struct chart_extras *extras = sheet->extras;
	const struct trouble_stretch *best = sheet->troubles.list, *t = best;

	if (extras->is_drill && extras->band_count)
		return first_fault(sheet);
	for (size_t i = 0; i < sheet->troubles.count; i++, t++) {
		if (extras->band_count && extras->bands->from <= t->to &&
		    extras->bands->to >= t->from)
			return *t;
		best = t->events > best->events ? t : best;
	}
	return *best;
}

static struct view view_of_trouble(const struct sheet *sheet, struct trouble_stretch trouble)
{
	return view_of(sheet->chart, trouble.from, trouble.to,
		       MAX(TROUBLE_LEAD, (double)sheet->extras->baseline / LND_SEC));
}

static struct view first_view(const struct sheet *sheet)
{
	struct view view, whole = whole_view(sheet->chart);

	if (!sheet->troubles.count)
		return whole;
	view = view_of_trouble(sheet, first_trouble(sheet));
	return view.span < whole.span / 2 ? view : whole;
}

static void write_buttons(FILE *out, const struct sheet *sheet)
{
	const struct troubles *troubles = &sheet->troubles;
	bool names_troubles =
		sheet->view.span < whole_view(sheet->chart).span || troubles->count > 1;

	fputs("<p id=\"views\"><button", out);
	write_view(out, "zoom", whole_view(sheet->chart));
	fputs(">Everything</button>", out);
	if (names_troubles && troubles->found > troubles->count)
		fprintf(out, " The largest of %zu troubles:", troubles->found);
	else if (names_troubles)
		fputs(" Trouble at:", out);
	for (size_t i = 0; names_troubles && i < troubles->count; i++) {
		const struct trouble_stretch *t = &troubles->list[i];

		fputs(" <button", out);
		write_view(out, "zoom", view_of_trouble(sheet, *t));
		fprintf(out, ">%s</button>", dial_time(&sheet->dial, t->from, 0).text);
	}
	fputs(" <span id=\"shown\"></span></p>\n", out);
}

/* Each time that the local clock is set, in seconds from the first event, and its lead from then.
 */
static void write_clock_changes(FILE *out, const struct sheet *sheet)
{
	const struct dial *dial = &sheet->dial;
	time_t at = (time_t)(sheet->chart->first / LND_SEC);
	time_t last = at + (time_t)whole_view(sheet->chart).span + 1;

	fputs(" data-changes=\"[[-1e99,0]", out);
	while ((at = dial_next_change(dial, at, last)) <= last)
		fprintf(out, ",[%.9f,%ld]", seconds_at(sheet->chart, (uint64_t)at * LND_SEC),
			dial_offset(dial, at) - dial->offset);
	fputs("]\"", out);
}

/* The script counts in seconds from a midnight, or from where the dial starts. */
static void write_axis(FILE *out, const struct sheet *sheet)
{
	const struct dial *dial = &sheet->dial;
	int64_t seconds = (int64_t)((sheet->chart->first - dial->origin) / LND_SEC) + dial->offset;
	int64_t midnight = dial->is_dated ? seconds - seconds % DAY : 0;

	fprintf(out, "<div class=\"axis\" data-first=\"%.9f\"",
		(double)(seconds - midnight) +
			(double)((sheet->chart->first - dial->origin) % LND_SEC) / LND_SEC);
	if (dial->is_dated)
		fprintf(out, " data-midnight=\"%" PRId64 "\"%s", midnight,
			dial->spans_days ? " data-days" : "");
	write_clock_changes(out, sheet);
	fputs("><div></div><div class=\"track\"></div></div>\n", out);
}

static void write_lanes(FILE *out, const struct sheet *sheet)
{
	const struct chart *chart = sheet->chart;
	double full = highest_rate(sheet->extras, false);

	for (size_t i = 0; i < chart->lane_count; i++) {
		double highest = trace_traffic(NULL, chart, &chart->lanes[i], 0);

		full = MAX(full, highest);
	}
	fprintf(out, "<div id=\"lanes\" style=\"--from:%.9f;--span:%.9f\"", sheet->view.from,
		sheet->view.span);
	write_view(out, "whole", whole_view(chart));
	fputs(">\n", out);
	write_axis(out, sheet);
	write_bands(out, chart, sheet->extras);
	write_load(out, sheet);
	for (size_t i = 0; i < chart->lane_count; i++) {
		const struct lane *lane = &chart->lanes[i];

		fputs("<div class=\"lane\">", out);
		write_lane_name(out, lane);
		fputs("<div class=\"track\">\n", out);
		write_spans(out, chart, lane, "outage", outages_after);
		write_spans(out, chart, lane, "injection", faults_after);
		trace_traffic(out, chart, lane, full);
		if (lane->nid)
			write_rates(out, sheet, lane->nid, full);
		write_marks(out, chart, lane);
		fputs("</div></div>\n", out);
	}
	fputs("</div>\n<div id=\"selection\"></div>\n", out);
}

static void write_row(FILE *out, const struct sheet *sheet, size_t index,
		      struct storyteller *teller)
{
	const struct chart_entry *entry = &sheet->chart->entries[index];
	const struct lnd_event *ev = &entry->event;
	char time[LND_FIELD_CHARS] = "";
	struct story_text words;

	event_format(ev, LND_FIELD_time, time);
	fprintf(out, "<tr id=\"e%zu\" class=\"%s\"", index, tone_classes[event_tone(ev)]);
	if (!entry->is_off_axis)
		fprintf(out, " data-t=\"%.9f\"", seconds_at(sheet->chart, entry->moment));
	fprintf(out, "><td title=\"%s\">", time);
	if (!*time && LND_EVENT_HAS(ev, uptime_ns))
		fprintf(out, "%.6f s", (double)ev->uptime_ns / LND_SEC);
	else
		fputs(*time ? dial_time(&sheet->dial, entry->moment, 6).text : "-", out);
	fputs("</td>", out);
	html_write_element(out, "td", LND_EVENT_HAS(ev, host) ? ev->host : "");
	fprintf(out, "<td><b>%s</b></td>", lnd_kind_name(ev->kind));
	event_place(ev, &words);
	html_write_element(out, "td", words.text);
	event_story(teller, ev, &words);
	html_write_element(out, "td", words.text);
	fputs("</tr>\n", out);
}

static void write_table(FILE *out, const struct sheet *sheet)
{
	struct storyteller teller = { 0 };

	fputs("<div id=\"events\"><table>\n<thead><tr><th>Time</th><th>Host</th><th>Event</th>"
	      "<th>Where</th><th>What happened</th></tr></thead>\n<tbody>\n",
	      out);
	for (size_t i = 0; i < sheet->chart->count; i++)
		if (!kind_is_statistic(sheet->chart->entries[i].event.kind))
			write_row(out, sheet, i, &teller);
	fputs("</tbody></table></div>\n", out);
}

static void write_omission(FILE *out, uint64_t count, const char *what)
{
	if (count)
		fprintf(out, "<p><b>%" PRIu64 " %s.</b></p>\n", count, what);
}

static void write_summary(FILE *out, const struct sheet *sheet)
{
	const struct chart *chart = sheet->chart;
	size_t events = chart->count - chart->readings, off_axis = 0;

	fprintf(out, "<p>%zu event%s over %s", events, events == 1 ? "" : "s",
		duration_str(chart->last - chart->first).text);
	if (sheet->dial.is_dated)
		fprintf(out, " from %s", dial_date(&sheet->dial, chart->first).text);
	else if (!chart->is_dated && chart->last)
		fputs(", in seconds since boot", out);
	fputs(". Drag across the lanes to zoom, double-click to zoom out, "
	      "click a mark for its line.</p>\n",
	      out);
	for (size_t i = 0; i < chart->count; i++)
		off_axis += chart->entries[i].is_off_axis;
	write_omission(out, off_axis, "events have no date, and are only in the table");
	write_omission(out, chart->quiet_left_out,
		       "routine events and readings, far from any trouble, were left out");
	write_omission(out, chart->left_out, "later events did not fit on this page");
	write_omission(out, chart->late_readings, "readings of traffic did not fit on this page");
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
	struct sheet sheet = { .chart = chart, .extras = extras ?: &plain };

	extras = sheet.extras;
	sheet.dial = dial_of(chart, extras->is_virtual);
	chart_find_troubles(chart, &sheet.troubles);
	sheet.view = first_view(&sheet);
	fputs(CHART_PAGE_START
	      "<meta charset=\"utf-8\">\n"
	      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
	      "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
	      "<meta name=\"viewport\" content=\"width=device-width\">\n",
	      out);
	html_write_element(out, "title", extras->title);
	fprintf(out, "\n<style>\n%s%s</style>\n</head>\n<body>\n", html_style, extras->style ?: "");
	html_write_element(out, "h1", extras->title);
	if (extras->write_top)
		extras->write_top(out, extras->context);
	write_summary(out, &sheet);
	write_buttons(out, &sheet);
	write_lanes(out, &sheet);
	write_table(out, &sheet);
	if (extras->write_bottom)
		extras->write_bottom(out, extras->context);
	fprintf(out, "<script>\n%s</script>\n</body>\n</html>\n", html_script);
}
