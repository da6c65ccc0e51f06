// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "inject/drill/run/timeline.h"

#include <inttypes.h>

#define MOST_REPEATS 6
#define MOST_LINES   400
#define PARAGRAPH_NS (100 * LND_MSEC) /* a fault after this much quiet gets a blank line */

static void widen(int *width, size_t len)
{
	if ((int)len > *width)
		*width = (int)len;
}

void timeline_init(struct timeline *timeline, const struct drill *drill, FILE *out, bool color,
		   bool shows_all)
{
	struct event_printer *printer = &timeline->printer;

	*timeline = (struct timeline){
		.drill = drill,
		.shows_all = shows_all,
		.printer = { .out = out, .color = color, .hosts = true, .relative = true },
	};
	widen(&printer->host_width, strlen("kernel"));
	for (const struct drill_node *n = drill->nodes; n < drill->nodes + drill->node_count; n++) {
		widen(&printer->host_width, strlen(n->name));
		for (size_t i = 0; i < n->nid_count; i++)
			widen(&printer->place_width,
			      2 * strlen(lnd_nid_str(n->nids[i]).text) + strlen(" -> "));
	}
}

static bool is_named(const struct drill *drill, enum lnd_event_kind kind)
{
	for (size_t i = 0; i < drill->expect_count; i++)
		for (size_t j = 0; j < drill->expects[i].pattern_count; j++)
			if (drill->expects[i].patterns[j].kind == kind)
				return true;
	return false;
}

static bool is_local(const struct drill *drill, lnd_nid_t nid)
{
	uint32_t member;
	size_t rail;
	const struct drill_node *node = drill_node_with(drill, nid, &member, &rail);

	return node && node->ops->is_in_process;
}

/* Steps of something that another event tells of as a whole, and second views of one thing. */
static bool is_routine(const struct drill *drill, const struct lnd_event *ev)
{
	bool is_kernels = ev->source == LND_SOURCE_KERNEL;
	bool at_ours = LND_EVENT_HAS(ev, nid) && is_local(drill, ev->nid);
	bool with_ours = LND_EVENT_HAS(ev, peer) && is_local(drill, ev->peer);
	uint32_t direction = LND_EVENT_HAS(ev, direction) ? ev->direction : 0;

	switch (ev->kind) {
	case LND_EV_CONN_REQUEST:
	case LND_EV_CONN_ACCEPT:
	case LND_EV_DISCOVERED:
	case LND_EV_HEALTH:
	case LND_EV_POOL:
	case LND_EV_HOOK_ATTACHED:
		return is_kernels || !is_named(drill, ev->kind);
	case LND_EV_CONN_UP:
		return (is_kernels && at_ours) || (with_ours && direction == LND_DIR_RECEIVED);
	case LND_EV_CONN_DOWN:
		return is_kernels && at_ours;
	case LND_EV_REJECT:
		return !is_kernels && with_ours && direction == LND_DIR_SENT;
	case LND_EV_FAULT_END:
		return drill_fault_is_instant(ev->fault);
	default:
		return kind_is_statistic(ev->kind);
	}
}

static bool is_fault(const struct lnd_event *ev)
{
	return ev->kind == LND_EV_FAULT_START || ev->kind == LND_EV_FAULT_END;
}

static bool is_worth_a_line(struct timeline *timeline, const struct lnd_event *ev)
{
	uint8_t *repeats = &timeline->repeats[ev->kind % TIMELINE_KINDS];

	if (timeline->lines >= MOST_LINES || is_routine(timeline->drill, ev))
		return false;
	if (is_fault(ev))
		memset(timeline->repeats, 0, sizeof(timeline->repeats));
	if (*repeats == MOST_REPEATS)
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
	if (timeline->lines++ && is_fault(ev) && ev->time > timeline->last_time + PARAGRAPH_NS)
		fputc('\n', timeline->printer.out);
	timeline->last_time = ev->time;

	/* Without agents every node is on this host, so the column tells who saw it. */
	shown = *ev;
	if (ev->source == LND_SOURCE_KERNEL && !timeline->drill->hosted_count)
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
