// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "loader/trace/devices.h"

#include "loader/system/injected.h"
#include "model/nid.h"

#include <endian.h>
#include <string.h>

/* struct lnet_ni starts with a list head, so its NID lies beyond that. */
#define FIRST_NID_AT 16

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

void devices_take_async(struct devices *devices, const struct async_record *record)
{
	struct lnd_event ev;

	lnd_event_init_async(&ev, record->code, record->port);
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

/* From 2.15 on a NID is a size byte, which is 0 for IPv4, and then the rest in network order. */
static lnd_nid_t read_nid(const uint8_t *bytes, bool large)
{
	uint64_t word;

	memcpy(&word, bytes, sizeof(word));
	return large ? be64toh(word) : word;
}

/* The offset varies by release and by kernel options: it is where a NID of this machine is. */
static bool find_nid(struct devices *devices, const uint8_t ni[LUSTRE_NI_BYTES], lnd_nid_t *nid)
{
	for (size_t at = FIRST_NID_AT; !devices->nid_at && at + sizeof(*nid) <= LUSTRE_NI_BYTES;
	     at += sizeof(uint32_t)) {
		devices->nid_is_large = inventory_owns(devices->inventory, read_nid(ni + at, true));
		if (devices->nid_is_large ||
		    inventory_owns(devices->inventory, read_nid(ni + at, false)))
			devices->nid_at = at;
	}
	*nid = read_nid(ni + devices->nid_at, devices->nid_is_large);
	return devices->nid_at && *nid >> 56 == 0;
}

/* The entry of @nid, or else the one that has been unused or down for longest. */
static struct down_ni *down_entry(struct devices *devices, lnd_nid_t nid)
{
	struct down_ni *oldest = devices->down;

	for (struct down_ni *ni = devices->down; ni < devices->down + DEVICES_DOWN_NIS; ni++) {
		if (ni->nid == nid)
			return ni;
		if (ni->since < oldest->since)
			oldest = ni;
	}
	return oldest;
}

void devices_take_lustre_link(struct devices *devices, const struct lustre_link_record *record)
{
	uint64_t now = record->head.time;
	struct lnd_event ev;
	lnd_nid_t nid;

	lnd_event_init(&ev, record->fatal ? LND_EV_NI_DOWN : LND_EV_NI_UP);
	LND_EVENT_SET_TEXT(&ev, detail,
			   record->fatal ? "LNet set its fatal flag" :
					   "LNet cleared its fatal flag");
	if (find_nid(devices, record->ni, &nid)) {
		struct down_ni *down = down_entry(devices, nid);

		LND_EVENT_SET(&ev, nid, nid);
		inventory_learn(devices->inventory, nid);
		inventory_describe_addr(devices->inventory, nid_ipv4(nid), &ev);
		if (record->fatal) {
			*down = (struct down_ni){ nid, now };
		} else if (down->nid == nid) {
			LND_EVENT_SET(&ev, duration_ns, now - down->since);
			*down = (struct down_ni){ 0 };
		}
	}
	emit(devices->out, &ev, now);
}

void devices_forget_lustre(struct devices *devices)
{
	devices->nid_at = 0;
	memset(devices->down, 0, sizeof(devices->down));
}
