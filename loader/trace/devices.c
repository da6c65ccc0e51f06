// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "loader/trace/devices.h"

#include "loader/system/injected.h"

/* A real fault of ours has genuine events. In a storm, one answer serves a millisecond of them. */
static bool is_under_our_fault(struct devices *devices, const struct record *record,
			       const struct lnd_event *ev)
{
	struct fault_scope scope = fault_scope_of(ev, NULL);

	if (record->device != devices->asked_device || scope.port != devices->asked_port ||
	    record->time - devices->asked_at >= LND_MSEC) {
		devices->asked_device = record->device;
		devices->asked_port = scope.port;
		devices->asked_at = record->time;
		devices->under_fault = record->name[0] && injected_at(&scope, record->time);
	}
	return devices->under_fault;
}

/* Up to MOFED 5.2 and Linux 5.12 an event's port has 8 bits, and mlx5 leaves the rest unset. */
static uint32_t port_of(const struct devices *devices, const struct async_record *record)
{
	if (record->port <= UINT8_MAX ||
	    rdma_port_named(&devices->inventory->ports, record->head.name, record->port))
		return record->port;
	return record->port & UINT8_MAX;
}

void devices_take_async(struct devices *devices, const struct async_record *record)
{
	struct lnd_event ev;

	lnd_event_init_async(&ev, record->code, port_of(devices, record));
	LND_EVENT_SET_TEXT(&ev, device, record->head.name);
	if (record->injected ||
	    (!record->element && is_under_our_fault(devices, &record->head, &ev)))
		LND_EVENT_SET(&ev, injected, true);
	if (record->has_qp_num)
		LND_EVENT_SET(&ev, qp, record->qp_num);
	if (record->element)
		conns_describe_queue(devices->conns, record, &ev);
	else
		inventory_describe_device(devices->inventory, &ev);
	emit(devices->out, &ev, record->head.time);
}

void devices_take_change(struct devices *devices, const struct record *record)
{
	bool added = record->hook == HOOK_DEVICE_ADD;
	struct lnd_event ev;

	/* Two callers may race to unregister one device. */
	if (!added && record->device == devices->last_removed)
		return;
	devices->last_removed = added ? 0 : record->device;
	lnd_event_init(&ev, added ? LND_EV_DEVICE_ADDED : LND_EV_DEVICE_REMOVED);
	LND_EVENT_SET_TEXT(&ev, device, record->name);
	if (is_under_our_fault(devices, record, &ev))
		LND_EVENT_SET(&ev, injected, true);
	inventory_describe_device(devices->inventory, &ev);
	emit(devices->out, &ev, record->time);
}
