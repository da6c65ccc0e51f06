// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Which events a chart keeps, and where among them the trouble is. */
#include "report/timeline/chart.h"

#include "model/story.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#define GROWTH 1024

/* With this long between them, two events are not of the same trouble. */
#define QUIET_NS (120 * LND_SEC)

static enum event_tone tone_of(const struct chart_entry *entry)
{
	return kind_is_statistic(entry->event.kind) ? TONE_PLAIN : event_tone(&entry->event);
}

static bool is_near(uint64_t a, uint64_t b)
{
	return MAX(a, b) - MIN(a, b) <= QUIET_NS;
}

/* Drop what is routine and far from any trouble, so that hours of quiet do not crowd that out. */
static void drop_quiet(struct chart *chart)
{
	struct chart_entry *entries = chart->entries;
	uint64_t before = LND_NEVER;
	size_t kept = 0, next = 0;

	for (size_t i = 0; i < chart->count; i++) {
		/* The last entry stands in for trouble that is yet to come. */
		while (next < chart->count - 1 && (next < i || tone_of(&entries[next]) < TONE_BAD))
			next++;
		if (tone_of(&entries[i]) >= TONE_BAD)
			before = entries[i].moment;
		/* An ni-up, however late, is what ends an outage. */
		if (event_ends_outage(&entries[i].event) || tone_of(&entries[i]) >= TONE_WARNING ||
		    is_near(entries[i].moment, before) ||
		    is_near(entries[i].moment, entries[next].moment))
			entries[kept++] = entries[i];
		else if (entries[i].event.kind == LND_EV_NI_STATS)
			chart->readings--;
	}
	chart->quiet_left_out += chart->count - kept;
	chart->count = kept;
}

static bool has_room(const struct chart *chart, bool for_reading)
{
	return for_reading ? chart->readings < CHART_MAX_READINGS :
			     chart->count - chart->readings < CHART_MAX_EVENTS;
}

int chart_add(struct chart *chart, const struct lnd_event *ev)
{
	bool is_reading = ev->kind == LND_EV_NI_STATS;
	uint64_t moment =
		event_moment(ev, chart->count ? chart->entries[chart->count - 1].moment : 0);

	if (kind_is_statistic(ev->kind) && (!is_reading || chart->left_out))
		return 0;
	/* It reads every entry, so it is not done for each event of a storm. */
	if (!has_room(chart, is_reading) && !chart->left_out &&
	    chart->offered >= chart->next_drop) {
		drop_quiet(chart);
		chart->next_drop = chart->offered + GROWTH;
	}
	chart->offered++;
	if (!has_room(chart, is_reading)) {
		chart->left_out += !is_reading;
		chart->late_readings += is_reading;
		return 0;
	}
	if (chart->count % GROWTH == 0) {
		void *grown = reallocarray(chart->entries, chart->count + GROWTH,
					   sizeof(*chart->entries));

		if (!grown)
			return -ENOMEM;
		chart->entries = grown;
	}
	chart->entries[chart->count++] = (struct chart_entry){ .event = *ev, .moment = moment };
	chart->readings += is_reading;
	return 0;
}

bool event_ends_outage(const struct lnd_event *ev)
{
	return ev->kind == LND_EV_PORT_ACTIVE || ev->kind == LND_EV_DEVICE_ADDED ||
	       ev->kind == LND_EV_LINK_UP || ev->kind == LND_EV_NI_UP;
}

/* Keeps the order of time. When there are too many, the one with the fewest events goes. */
static void keep_trouble(struct troubles *troubles, const struct trouble_stretch *stretch)
{
	struct trouble_stretch *list = troubles->list, *least = list;

	troubles->found++;
	if (troubles->count == CHART_MAX_TROUBLES) {
		for (size_t i = 0; i < troubles->count; i++)
			least = list[i].events < least->events ? &list[i] : least;
		if (least->events >= stretch->events)
			return;
		for (troubles->count--; least < list + troubles->count; least++)
			least[0] = least[1];
	}
	list[troubles->count++] = *stretch;
}

static void find_from_tone(const struct chart *chart, enum event_tone least,
			   struct troubles *troubles)
{
	struct trouble_stretch stretch = { 0 };

	for (size_t i = 0; i < chart->count; i++) {
		const struct chart_entry *e = &chart->entries[i];
		bool goes_on = stretch.events && is_near(e->moment, stretch.to);

		if (e->is_off_axis ||
		    (tone_of(e) < least && !(goes_on && event_ends_outage(&e->event))))
			continue;
		if (!goes_on && stretch.events)
			keep_trouble(troubles, &stretch);
		if (!goes_on)
			stretch = (struct trouble_stretch){ .from = e->moment };
		stretch.from = MIN(stretch.from, e->moment);
		stretch.to = MAX(stretch.to, e->moment);
		stretch.events++;
	}
	if (stretch.events)
		keep_trouble(troubles, &stretch);
}

void chart_find_troubles(const struct chart *chart, struct troubles *troubles)
{
	*troubles = (struct troubles){ 0 };
	find_from_tone(chart, TONE_BAD, troubles);
	if (!troubles->count)
		find_from_tone(chart, TONE_WARNING, troubles);
}

void chart_free(struct chart *chart)
{
	free(chart->entries);
	free(chart->lanes);
}
