// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "report/timeline/chart.h"

#include "model/filter.h"
#include "model/story.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define GROWTH 1024

int chart_add(struct chart *chart, const struct lnd_event *ev)
{
	bool is_reading = ev->kind == LND_EV_NI_STATS;
	size_t count = chart->count;
	uint64_t moment = event_moment(ev, count ? chart->entries[count - 1].moment : 0);

	if (kind_is_statistic(ev->kind) &&
	    (!is_reading || chart->left_out || chart->readings == CHART_MAX_READINGS))
		return 0;
	if (!is_reading && count - chart->readings == CHART_MAX_EVENTS) {
		chart->left_out++;
		return 0;
	}
	if (count % GROWTH == 0) {
		void *grown = reallocarray(chart->entries, count + GROWTH, sizeof(*chart->entries));

		if (!grown)
			return -ENOMEM;
		chart->entries = grown;
	}
	chart->entries[chart->count++] = (struct chart_entry){ *ev, moment };
	chart->readings += is_reading;
	if (!count || moment < chart->first)
		chart->first = moment;
	if (moment > chart->last)
		chart->last = moment;
	return 0;
}

static const char *host_of(const struct lnd_event *ev)
{
	return LND_EVENT_HAS(ev, host) ? ev->host : "";
}

static bool names_port(const struct lane *lane, const struct lnd_event *ev)
{
	if (LND_EVENT_HAS(ev, device))
		return !strcmp(lane->device, ev->device) &&
		       (!LND_EVENT_HAS(ev, port) || !lane->port || lane->port == ev->port);
	if (LND_EVENT_HAS(ev, netdev))
		return !strcmp(lane->netdev, ev->netdev);
	return !lane->nid && !lane->device[0] && !lane->netdev[0];
}

bool lane_holds(const struct lane *lane, const struct lnd_event *ev)
{
	lnd_nid_t nids[EVENT_MAX_NIDS];
	size_t count;

	if (strcmp(lane->host, host_of(ev)) != 0)
		return false;
	count = event_local_nids(ev, nids);
	for (size_t i = 0; i < count; i++)
		if (nids[i] == lane->nid)
			return true;
	return !count && names_port(lane, ev);
}

/* Find or make the lane of @nid or, if that is 0, of the event's port. */
static struct lane *lane_for(struct chart *chart, const struct lnd_event *ev, lnd_nid_t nid)
{
	struct lane *lane = chart->lanes;

	for (; lane < chart->lanes + chart->lane_count; lane++)
		if (!strcmp(lane->host, host_of(ev)) &&
		    (nid ? lane->nid == nid : names_port(lane, ev)))
			return lane;
	if (chart->lane_count == CHART_MAX_LANES)
		return NULL;
	chart->lane_count++;
	snprintf(lane->host, sizeof(lane->host), "%s", host_of(ev));
	lane->nid = nid;
	return lane;
}

static void learn(struct lane *lane, const struct lnd_event *ev, bool shared)
{
	if (lane && !lane->device[0] && LND_EVENT_HAS(ev, device))
		snprintf(lane->device, sizeof(lane->device), "%s", ev->device);
	if (lane && !lane->port && LND_EVENT_HAS(ev, port))
		lane->port = ev->port;
	if (lane && !shared && !lane->netdev[0] && LND_EVENT_HAS(ev, netdev))
		snprintf(lane->netdev, sizeof(lane->netdev), "%s", ev->netdev);
}

static int compare_lanes(const void *left, const void *right)
{
	const struct lane *a = left;
	const struct lane *b = right;
	int order = strverscmp(a->host, b->host);

	if (!order && a->nid != b->nid)
		order = a->nid - 1 < b->nid - 1 ? -1 : 1; /* 0 goes last */
	if (!order)
		order = !a->device[0] - !b->device[0] ?: strverscmp(a->device, b->device);
	return order ? order : (a->port > b->port) - (a->port < b->port);
}

int chart_make_lanes(struct chart *chart)
{
	lnd_nid_t nids[EVENT_MAX_NIDS];

	chart->lanes = calloc(CHART_MAX_LANES, sizeof(*chart->lanes));
	if (!chart->lanes)
		return -ENOMEM;
	/* NIDs go first, so that an event that names only a port finds the rails on it. */
	for (size_t i = 0; i < chart->count; i++) {
		const struct lnd_event *ev = &chart->entries[i].event;
		size_t count = event_local_nids(ev, nids);

		for (size_t n = 0; n < count; n++)
			learn(lane_for(chart, ev, nids[n]), ev, count > 1);
	}
	for (size_t i = 0; i < chart->count; i++) {
		const struct lnd_event *ev = &chart->entries[i].event;

		if (!event_local_nids(ev, nids))
			learn(lane_for(chart, ev, 0), ev, false);
	}
	qsort(chart->lanes, chart->lane_count, sizeof(*chart->lanes), compare_lanes);
	return 0;
}

void chart_free(struct chart *chart)
{
	free(chart->entries);
	free(chart->lanes);
}
