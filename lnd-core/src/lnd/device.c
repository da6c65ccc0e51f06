// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* What events about devices, ports, links and addresses do to an NI. */
#include "device.h"

#include "report.h"

#include <string.h>

/* Long enough for the events that often follow an unknown one to arrive. */
#define SUSPECT_FOR LND_MSEC

static void tell(struct ni *ni, struct lnd_event *ev, const char *cause)
{
	LND_EVENT_SET_TEXT(ev, device, ni->state.device);
	LND_EVENT_SET_TEXT(ev, cause, cause);
	if (!LND_EVENT_HAS(ev, port) || ev->port == ni->state.port) {
		LND_EVENT_SET(ev, nid, ni->nid);
		LND_EVENT_SET_TEXT(ev, netdev, ni->state.netdev);
	}
	if (ni->injected)
		LND_EVENT_SET(ev, injected, true);
	report(ni->node, ev);
}

static void tell_of_ni(struct ni *ni, enum lnd_event_kind kind, const char *cause)
{
	struct lnd_event ev;

	event_of_ni(&ev, kind, ni);
	tell(ni, &ev, cause);
}

/* Each NI on a device hears of it, and handlers are told once. */
static void tell_of_device(struct ni *ni, enum lnd_event_kind kind, const char *cause)
{
	struct lnd_event ev;

	lnd_event_init(&ev, kind);
	if (ni_speaks_for_device(ni, 0))
		tell(ni, &ev, cause);
}

static void async_event(struct ni *ni, const struct lnd_tp_event *event)
{
	bool own_port = event->port == ni->state.port;
	struct lnd_event ev;

	lnd_event_init_async(&ev, event->code, event->port);
	if (ni_speaks_for_device(ni, LND_EVENT_HAS(&ev, port) ? ev.port : 0)) {
		if (ev.kind == LND_EV_QP_EVENT) {
			LND_EVENT_SET(&ev, qp, event->qp);
			ni->node->totals.stray_qp_events++;
		}
		tell(ni, &ev, NULL);
	}
	if (ev.kind == LND_EV_PORT_ERR && own_port) {
		ni_go_down(ni, DOWN_PORT);
	} else if (ev.kind == LND_EV_PORT_ACTIVE && own_port) {
		ni_clear(ni, DOWN_PORT | DOWN_FATAL);
	} else if (ev.kind == LND_EV_DEVICE_FATAL) {
		ni_go_down(ni, DOWN_FATAL);
	} else if (ev.kind == LND_EV_UNKNOWN_EVENT) {
		ni_go_down(ni, DOWN_SUSPECT);
		ni_step_at(ni, ni->node->now + SUSPECT_FOR);
	}
}

static void start_reset(struct ni *ni, const char *cause)
{
	if ((ni->down | ni->closing) & DOWN_RESET)
		return;
	tell_of_device(ni, LND_EV_RESET_START, cause);
	ni_close_soon(ni, DOWN_RESET);
}

void device_event(struct ni *ni, const struct lnd_tp_event *event)
{
	ni->injected = event->injected;
	switch (event->kind) {
	case LND_TP_ASYNC:
		async_event(ni, event);
		break;
	case LND_TP_LINK_DOWN:
		tell_of_ni(ni, LND_EV_LINK_DOWN, NULL);
		ni_go_down(ni, DOWN_LINK);
		break;
	case LND_TP_LINK_UP:
		tell_of_ni(ni, LND_EV_LINK_UP, NULL);
		ni_clear(ni, DOWN_LINK);
		break;
	case LND_TP_ADDR_LOST:
		tell_of_ni(ni, LND_EV_ADDR_CHANGE, "lost");
		ni_go_down(ni, DOWN_ADDR);
		break;
	case LND_TP_ADDR_BACK:
		tell_of_ni(ni, LND_EV_ADDR_CHANGE, "back");
		ni_clear(ni, DOWN_ADDR);
		break;
	case LND_TP_ADDR_MOVED:
		tell_of_ni(ni, LND_EV_ADDR_CHANGE, "moved");
		if (ni->node->tun.dev_failover)
			ni_close_soon(ni, DOWN_MOVED);
		else
			ni_go_down(ni, DOWN_ADDR);
		break;
	case LND_TP_REMOVED:
		if ((ni->down | ni->closing) & DOWN_REMOVED)
			break;
		tell_of_device(ni, LND_EV_DEVICE_REMOVED, NULL);
		ni_close_soon(ni, DOWN_REMOVED);
		break;
	case LND_TP_RESET_START:
		start_reset(ni, "driver");
		break;
	default:
		break;
	}
}

int lnd_device_reset(struct lnd_node *node, const char *device, enum lnd_reset step)
{
	int err = -ENODEV;

	node_enter(node);
	for (uint32_t i = 0; i < node->ni_count; i++) {
		struct ni *ni = node->nis[i];

		if ((ni->down & DOWN_DELETED) || strcmp(ni->state.device, device) != 0)
			continue;
		err = 0;
		ni->injected = false;
		if (step != LND_RESET_NOW)
			ni->reset_held = step == LND_RESET_START;
		if (step == LND_RESET_END)
			ni_step_at(ni, node->now);
		else
			start_reset(ni, step == LND_RESET_NOW ? "client" : "driver");
	}
	node_leave(node);
	return err;
}
