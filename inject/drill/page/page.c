// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Laying a run's faults, load and rails over its timeline. */
#include "inject/drill/page/page.h"

#include "util/array.h"
#include "util/embed.h"

#include <errno.h>
#include <sys/param.h>

EMBED(page_style, "inject/drill/page/page.css");

#define QUIET_BARS 512	 /* in a lane, if it had no fault */
#define MOST_BARS  32768 /* in all lanes, if they were all faults */

struct rates {
	struct chart_rate *list;
	size_t count;
};

const char *page_tone(const struct outcome *outcome)
{
	if (outcome->verdict == OUTCOME_FAILED)
		return "bad";
	if (outcome->verdict != OUTCOME_PASSED)
		return "plain";
	return *outcome_caution(outcome).text ? "warning" : "good";
}

uint64_t page_recovered_at(const struct outcome *o)
{
	return o->recovery.happened == TRI_FALSE ? o->until : o->end + o->recovery.ns;
}

void page_write_cell(FILE *out, const char *class, const char *text)
{
	fprintf(out, "<td class=\"%s\">", class);
	html_write_text(out, text);
	fputs("</td>", out);
}

/* How many slots the bar from @slot covers: few near a fault, where the reader zooms in. */
static size_t bar_width(const struct drill_report *report, size_t slot)
{
	const struct drill_history *history = &report->result.history;
	const struct outcome *o = report->outcomes.list;
	size_t wide = howmany(history->slot_count, QUIET_BARS);
	uint64_t at = history->start + slot * history->period, near = 2 * wide * history->period;

	for (size_t i = 0; i < report->outcomes.count; i++, o++)
		if (o->has_started && at + near > o->start && at < page_recovered_at(o) + near)
			return howmany(history->slot_count * (history->rail_count + 1), MOST_BARS);
	return wide;
}

/* Of @rail or, if that is NULL, of the load. */
static int add_rates(struct rates *rates, const struct drill_report *report,
		     const struct rail_history *rail)
{
	const struct drill_history *history = &report->result.history;

	for (size_t first = 0, end; first < history->slot_count; first = end) {
		struct chart_rate *rate = ARRAY_ADD(rates->list, rates->count);

		end = MIN(first + bar_width(report, first), history->slot_count);
		if (!rate)
			return -ENOMEM;
		rate->nid = rail ? rail->nid : 0;
		rate->from = history->start + first * history->period;
		rate->to = history->start + end * history->period;
		for (size_t i = first; i < end; i++)
			rate->bytes += rail ? (uint64_t)rail->bytes[i].value :
					      load_in_slot(history, i).bytes;
	}
	return 0;
}

static void name_port(const struct drill_history *history, struct lnd_event *ev)
{
	for (size_t h = 0; h < history->host_count; h++) {
		const struct host_facts *facts = &history->hosts[h].facts;

		for (const struct host_rail *r = facts->rails; r < facts->rails + facts->rail_count;
		     r++) {
			if (r->nid != ev->nid || !*r->device)
				continue;
			LND_EVENT_SET_TEXT(ev, device, r->device);
			LND_EVENT_SET(ev, port, r->port);
			LND_EVENT_SET_TEXT(ev, netdev, r->netdev);
		}
	}
}

/* Two empty readings give a rail a lane as long as the run, even if nothing happened on it. */
static int add_lane(struct chart *events, const struct drill_history *history,
		    const struct rail_history *rail)
{
	struct lnd_event ev;

	lnd_event_init(&ev, LND_EV_NI_STATS);
	LND_EVENT_SET_TEXT(&ev, host, report_member_name(rail->node, rail->member).text);
	LND_EVENT_SET(&ev, nid, rail->nid);
	name_port(history, &ev);
	LND_EVENT_SET(&ev, time, history->start);
	if (chart_add(events, &ev))
		return -ENOMEM;
	LND_EVENT_SET(&ev, time, history->end);
	return chart_add(events, &ev);
}

static size_t make_bands(const struct drill_report *report, struct chart_band *bands)
{
	size_t count = 0;

	for (size_t i = 0; i < report->outcomes.count; i++) {
		const struct outcome *o = &report->outcomes.list[i];
		struct chart_band *band = &bands[count];

		if (!o->has_started)
			continue;
		*band = (struct chart_band){
			.tone = page_tone(o),
			.number = o->number,
			.from = o->start,
			.to = page_recovered_at(o),
		};
		snprintf(band->title, sizeof(band->title), "%s", o->step->name);
		snprintf(band->place, sizeof(band->place), "%.127s", o->target);
		count++;
	}
	return count;
}

int page_write(FILE *out, const struct drill_report *report, struct chart *events)
{
	const struct drill_history *history = &report->result.history;
	const struct page page = { report, events };
	struct chart_band *bands = calloc(report->outcomes.count + 1, sizeof(*bands));
	struct rates rates = { 0 };
	int err = bands ? 0 : -ENOMEM;

	if (!err && history->load_count)
		err = add_rates(&rates, report, NULL);
	for (size_t i = 0; !err && i < history->rail_count; i++)
		err = add_lane(events, history, &history->rails[i]) ?:
			      add_rates(&rates, report, &history->rails[i]);
	err = err ?: chart_make_lanes(events);
	if (!err) {
		const struct chart_extras extras = {
			.title = report_name(report),
			.write_top = page_write_findings,
			.write_bottom = page_write_appendix,
			.context = &page,
			.style = page_style,
			.bands = bands,
			.band_count = make_bands(report, bands),
			.rates = rates.list,
			.rate_count = rates.count,
			.baseline = 3 * history->period,
			.is_drill = true,
			.is_virtual = report->on == DRILL_ON_SIM && !history->host_count,
		};

		chart_write_html(events, &extras, out);
	}
	free(rates.list);
	free(bands);
	return err;
}
