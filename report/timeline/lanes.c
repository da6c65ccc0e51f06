// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Which lanes a chart has, and which events belong in each. */
#include "model/filter.h"
#include "model/story.h"
#include "report/timeline/chart.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static const char *host_of(const struct lnd_event *ev)
{
	return LND_EVENT_HAS(ev, host) ? ev->host : "";
}

/* The net of the peer's NI that @ev is about, or 0. */
static uint32_t net_of_peer(const struct lnd_event *ev)
{
	switch (ev->kind) {
	/* These name a peer by its primary NID, whichever rail was used. */
	case LND_EV_DISCOVERED:
	case LND_EV_OP_FAILED:
	case LND_EV_RPC_TIMEOUT:
	case LND_EV_TARGET_LOST:
	case LND_EV_TARGET_RESTORED:
	case LND_EV_BULK_ERROR:
	case LND_EV_EVICTION:
	case LND_EV_MOUNT_FAILED:
	case LND_EV_HOST_INFO:
	case LND_EV_LUSTRE_MESSAGE:
		return 0;
	default:
		return LND_EVENT_HAS(ev, peer) ? nid_net(ev->peer) : 0;
	}
}

/* For an event that names no local NID. */
static bool names_lane(const struct lane *lane, const struct lnd_event *ev)
{
	if (LND_EVENT_HAS(ev, device))
		return !strcmp(lane->device, ev->device) &&
		       (!LND_EVENT_HAS(ev, port) || !lane->port || lane->port == ev->port);
	if (LND_EVENT_HAS(ev, netdev))
		return !strcmp(lane->netdev, ev->netdev);
	if (net_of_peer(ev))
		return lane->net == net_of_peer(ev);
	/* What was not seen may have happened on any rail. */
	if (ev->kind == LND_EV_BLIND)
		return true;
	return !lane->nid && !lane->net && !lane->device[0] && !lane->netdev[0];
}

bool lane_holds(const struct lane *lane, const struct chart_entry *entry)
{
	const struct lnd_event *ev = &entry->event;
	lnd_nid_t nids[EVENT_MAX_NIDS];
	size_t count;

	if (entry->is_off_axis || strcmp(lane->host, host_of(ev)) != 0)
		return false;
	count = event_local_nids(ev, nids);
	for (size_t i = 0; i < count; i++)
		if (nids[i] == lane->nid)
			return true;
	return !count && names_lane(lane, ev);
}

/* Find or make the lane of @nid or, if that is 0, of the event's port or its peer's net. */
static struct lane *lane_for(struct chart *chart, const struct lnd_event *ev, lnd_nid_t nid)
{
	struct lane *lane = chart->lanes;

	for (; lane < chart->lanes + chart->lane_count; lane++)
		if (!strcmp(lane->host, host_of(ev)) &&
		    (nid ? lane->nid == nid : names_lane(lane, ev)))
			return lane;
	if (chart->lane_count == CHART_MAX_LANES)
		return NULL;
	chart->lane_count++;
	snprintf(lane->host, sizeof(lane->host), "%s", host_of(ev));
	lane->nid = nid;
	if (!nid && !LND_EVENT_HAS(ev, device) && !LND_EVENT_HAS(ev, netdev))
		lane->net = net_of_peer(ev);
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

/* What happens with a peer happens on the host's rail to that net, if it has only one. */
static void give_nets_to_sole_rails(struct chart *chart)
{
	struct lane *end = chart->lanes + chart->lane_count;

	for (struct lane *lane = chart->lanes; lane < end; lane++) {
		size_t rails = 0;

		for (const struct lane *other = chart->lanes; other < end; other++)
			rails += nid_net(other->nid) == nid_net(lane->nid) &&
				 !strcmp(other->host, lane->host);
		if (rails == 1)
			lane->net = nid_net(lane->nid);
	}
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
	if (!order && a->net != b->net)
		order = a->net - 1 < b->net - 1 ? -1 : 1;
	return order ? order : (a->port > b->port) - (a->port < b->port);
}

/* An axis has room for one clock, so dates are preferred to times since boot. */
static void choose_clock(struct chart *chart)
{
	bool is_first = true;

	for (size_t i = 0; i < chart->count; i++)
		chart->is_dated |= LND_EVENT_HAS(&chart->entries[i].event, time);
	for (size_t i = 0; i < chart->count; i++) {
		struct chart_entry *e = &chart->entries[i];

		e->is_off_axis = chart->is_dated && !LND_EVENT_HAS(&e->event, time);
		if (e->is_off_axis)
			continue;
		chart->first = is_first ? e->moment : MIN(chart->first, e->moment);
		chart->last = is_first ? e->moment : MAX(chart->last, e->moment);
		is_first = false;
	}
}

int chart_make_lanes(struct chart *chart)
{
	lnd_nid_t nids[EVENT_MAX_NIDS];

	free(chart->lanes);
	chart->lane_count = 0;
	chart->lanes = calloc(CHART_MAX_LANES, sizeof(*chart->lanes));
	if (!chart->lanes)
		return -ENOMEM;
	choose_clock(chart);
	/* NIDs go first, so that an event that names only a port finds the rails on it. */
	for (size_t i = 0; i < chart->count; i++) {
		const struct lnd_event *ev = &chart->entries[i].event;
		size_t count = event_local_nids(ev, nids);

		for (size_t n = 0; n < count; n++)
			learn(lane_for(chart, ev, nids[n]), ev, count > 1);
	}
	give_nets_to_sole_rails(chart);
	for (size_t i = 0; i < chart->count; i++) {
		const struct lnd_event *ev = &chart->entries[i].event;

		if (!chart->entries[i].is_off_axis && !event_local_nids(ev, nids))
			learn(lane_for(chart, ev, 0), ev, false);
	}
	qsort(chart->lanes, chart->lane_count, sizeof(*chart->lanes), compare_lanes);
	return 0;
}
