// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "inject/drill/timeline.h"

#include <inttypes.h>

#define MOST_REPEATS 6
#define MOST_LINES   400

void timeline_init(struct timeline *timeline, const struct drill *drill, FILE *out, bool color,
		   bool shows_all)
{
	*timeline = (struct timeline){
		.drill = drill,
		.shows_all = shows_all,
		.printer = { .out = out, .color = color, .hosts = true, .relative = true },
	};
	timeline->printer.host_width = (int)strlen("kernel");
	for (size_t i = 0; i < drill->node_count; i++)
		if ((int)strlen(drill->nodes[i].name) > timeline->printer.host_width)
			timeline->printer.host_width = (int)strlen(drill->nodes[i].name);
}

static bool is_named(const struct drill *drill, enum lnd_event_kind kind)
{
	for (size_t i = 0; i < drill->expect_count; i++)
		for (size_t j = 0; j < drill->expects[i].pattern_count; j++)
			if (drill->expects[i].patterns[j].kind == kind)
				return true;
	return false;
}

/* Steps of something that another event tells of as a whole. */
static bool is_routine(const struct lnd_event *ev)
{
	switch (ev->kind) {
	case LND_EV_CONN_REQUEST:
	case LND_EV_CONN_ACCEPT:
	case LND_EV_DISCOVERED:
	case LND_EV_HEALTH:
	case LND_EV_POOL:
	case LND_EV_HOOK_ATTACHED:
		return true;
	case LND_EV_CONN_UP:
		return LND_EVENT_HAS(ev, direction) && ev->direction == LND_DIR_RECEIVED;
	default:
		return kind_is_statistic(ev->kind);
	}
}

static bool is_worth_a_line(struct timeline *timeline, const struct lnd_event *ev)
{
	uint8_t *repeats = &timeline->repeats[ev->kind % TIMELINE_KINDS];

	if (ev->kind == LND_EV_FAULT_END && drill_fault_is_instant(ev->fault))
		return false;
	if (ev->kind == LND_EV_FAULT_START || ev->kind == LND_EV_FAULT_END) {
		memset(timeline->repeats, 0, sizeof(timeline->repeats));
		return timeline->lines < MOST_LINES;
	}
	if (*repeats == MOST_REPEATS || timeline->lines >= MOST_LINES)
		return false;
	if (is_routine(ev) && (ev->source == LND_SOURCE_KERNEL || ev->kind == LND_EV_CONN_UP ||
			       !is_named(timeline->drill, ev->kind)))
		return false;
	++*repeats;
	return true;
}

void timeline_add(struct timeline *timeline, const struct lnd_event *ev)
{
	struct lnd_event shown;

	if (!timeline->printer.origin_is_set) {
		timeline->printer.origin_is_set = true;
		timeline->printer.origin = ev->time;
	}
	if (!timeline->shows_all && !is_worth_a_line(timeline, ev)) {
		timeline->left_out++;
		return;
	}
	if (ev->kind == LND_EV_FAULT_START && timeline->lines)
		fputc('\n', timeline->printer.out);
	timeline->lines++;

	/* Every node is on this host, so the column tells who saw it. */
	shown = *ev;
	if (ev->source == LND_SOURCE_KERNEL)
		LND_EVENT_SET_TEXT(&shown, host, "kernel");
	event_print(&timeline->printer, &shown);
}

void timeline_end(struct timeline *timeline)
{
	if (timeline->left_out)
		fprintf(timeline->printer.out,
			"%11s  (%" PRIu64 " routine or repeated events; --verbose shows them)\n",
			"", timeline->left_out);
	if (timeline->lines || timeline->left_out)
		fputc('\n', timeline->printer.out);
}
