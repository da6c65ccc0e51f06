// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "loader/trace/nis.h"

#include "model/nid.h"

#include <string.h>

#define FIRST_NID_AT 16 /* struct lnet_ni starts with a list head */
#define MOST_NIS     1024

struct ni_memory {
	lnd_nid_t nid;
	enum tri up;
	uint64_t down_since; /* 0 if it was not seen to go down */
	bool awaits_status;  /* its fatal flag was cleared, and its status stayed down */
};

void nis_init(struct nis *nis, struct inventory *inventory, struct emitter *out)
{
	*nis = (struct nis){ inventory, out, .states = TABLE_OF(struct ni_memory, nid, MOST_NIS) };
}

void nis_forget(struct nis *nis)
{
	table_clear(&nis->states);
	nis->nid_at = 0;
}

/* 0 if it is none. */
static lnd_nid_t read_nid(const uint8_t *at, bool has_bytes)
{
	struct nid_bytes bytes;
	lnd_nid_t nid;

	memcpy(&bytes, at, sizeof(bytes));
	memcpy(&nid, at, sizeof(nid));
	if (has_bytes)
		return nid_from_bytes(&bytes, &nid, NULL) ? 0 : nid;
	return nid >> 56 ? 0 : nid;
}

/* The offset varies by release and by kernel options: it is where a NID of this machine is. */
static lnd_nid_t find_nid(struct nis *nis, const uint8_t *ni)
{
	for (size_t at = FIRST_NID_AT;
	     !nis->nid_at && at + sizeof(struct nid_bytes) <= LUSTRE_NI_BYTES;
	     at += sizeof(uint32_t)) {
		nis->nid_has_bytes = inventory_owns(nis->inventory, read_nid(ni + at, true));
		if (nis->nid_has_bytes || inventory_owns(nis->inventory, read_nid(ni + at, false)))
			nis->nid_at = at;
	}
	return nis->nid_at ? read_nid(ni + nis->nid_at, nis->nid_has_bytes) : 0;
}

static void describe_nid(struct nis *nis, lnd_nid_t nid, struct lnd_event *ev)
{
	LND_EVENT_SET(ev, nid, nid);
	inventory_learn(nis->inventory, nid);
	if (nid_ipv4(nid))
		inventory_describe_addr(nis->inventory, nid_ipv4(nid), ev);
}

bool nis_describe(struct nis *nis, const void *ni, struct lnd_event *ev)
{
	lnd_nid_t nid = find_nid(nis, ni);

	if (nid)
		describe_nid(nis, nid, ev);
	return nid;
}

static void begin_event(struct lnd_event *ev, bool up)
{
	lnd_event_init(ev, up ? LND_EV_NI_UP : LND_EV_NI_DOWN);
	LND_EVENT_SET_TEXT(ev, detail,
			   up ? "LNet cleared its fatal flag" : "LNet set its fatal flag");
}

static void tell(struct nis *nis, struct lnd_event *ev, uint64_t now)
{
	struct ni_memory *ni = LND_EVENT_HAS(ev, nid) ? table_get(&nis->states, &ev->nid) : NULL;
	bool up = ev->kind == LND_EV_NI_UP;

	if (ni && up && ni->down_since)
		LND_EVENT_SET(ev, duration_ns, now - ni->down_since);
	if (ni)
		*ni = (struct ni_memory){ ev->nid, tri_of(up), up ? 0 : now, false };
	emit(nis->out, ev, now);
}

static enum tri status_of(const struct nis *nis, lnd_nid_t nid)
{
	const struct ni_state *seen = snapshot_ni(&nis->inventory->lnet, nid);

	return seen ? seen->status : TRI_UNKNOWN;
}

/* @nid is 0 and @ni NULL if it is not even known which NI this is. */
static void tell_status_unseen(struct nis *nis, lnd_nid_t nid, struct ni_memory *ni, uint64_t now)
{
	struct lnd_event ev;

	lnd_event_init(&ev, LND_EV_BLIND);
	LND_EVENT_SET_TEXT(&ev, name, "ni-status");
	LND_EVENT_SET_TEXT(&ev, detail,
			   "LNet cleared its fatal flag, but whether it is up is not known; "
			   "see 'lnetctl net show'");
	if (nid)
		describe_nid(nis, nid, &ev);
	if (ni)
		*ni = (struct ni_memory){ nid, TRI_UNKNOWN, 0, false };
	emit(nis->out, &ev, now);
}

/* Lustre 2.17.0 can clear the flag and leave the status down (LU-20093): the outage goes on. */
void nis_take_link(struct nis *nis, const struct lustre_link_record *record)
{
	struct lnd_event ev;
	struct ni_memory *ni;
	enum tri status;
	lnd_nid_t nid;

	begin_event(&ev, !record->fatal);
	nid = nis_describe(nis, record->ni, &ev) ? ev.nid : 0;
	ni = nid ? table_get(&nis->states, &nid) : NULL;
	status = ni ? status_of(nis, nid) : TRI_UNKNOWN;
	if (record->fatal && ni && ni->awaits_status)
		ni->awaits_status = false;
	else if (record->fatal || status == TRI_TRUE)
		tell(nis, &ev, record->head.time);
	else if (status == TRI_FALSE)
		ni->awaits_status = true;
	else
		tell_status_unseen(nis, nid, ni, record->head.time);
}

bool nis_await_statuses(struct nis *nis)
{
	for (const struct ni_memory *ni = NULL; (ni = table_next(&nis->states, ni));)
		if (ni->awaits_status)
			return true;
	return false;
}

static void tell_if_new(struct nis *nis, lnd_nid_t nid, struct lnd_event ev, uint64_t now)
{
	const struct ni_memory *ni = table_find(&nis->states, &nid);

	if (ni && ni->up == tri_of(ev.kind == LND_EV_NI_UP))
		return;
	describe_nid(nis, nid, &ev);
	tell(nis, &ev, now);
}

void nis_take_port(struct nis *nis, const struct async_record *record)
{
	const struct inventory *inventory = nis->inventory;
	const struct rdma_port *port =
		rdma_port_named(&inventory->ports, record->head.name, record->port);
	bool named = false;
	struct lnd_event ev;

	begin_event(&ev, record->code == LND_ASYNC_PORT_ACTIVE);
	LND_EVENT_SET_TEXT(&ev, device, record->head.name);
	LND_EVENT_SET(&ev, port, record->port);
	for (size_t i = 0; port && i < inventory->lnet.ni_count; i++) {
		lnd_nid_t nid = inventory->lnet.nis[i].nid;

		if (nid_is_o2ib(nid) && rdma_port_has_addr(port, nid_ipv4(nid))) {
			tell_if_new(nis, nid, ev, record->head.time);
			named = true;
		}
	}
	if (named)
		return;
	/* Without the right to list them, the port has to stand for its NIs. */
	inventory_describe_device(inventory, &ev);
	tell(nis, &ev, record->head.time);
}

/* An NI that is added again starts afresh. */
static void forget_deleted(struct nis *nis)
{
	struct ni_memory *next = table_next(&nis->states, NULL);

	while (next) {
		struct ni_memory *ni = next;

		next = table_next(&nis->states, ni);
		if (!snapshot_ni(&nis->inventory->lnet, ni->nid))
			table_remove(&nis->states, ni);
	}
}

void nis_follow_awaited(struct nis *nis, uint64_t now)
{
	if (nis->inventory->lnet.ni_count)
		forget_deleted(nis);
	for (struct ni_memory *ni = NULL; (ni = table_next(&nis->states, ni));) {
		struct lnd_event ev;

		if (ni->awaits_status && status_of(nis, ni->nid) == TRI_UNKNOWN)
			tell_status_unseen(nis, ni->nid, ni, now);
		if (!ni->awaits_status || status_of(nis, ni->nid) != TRI_TRUE)
			continue;
		lnd_event_init(&ev, LND_EV_NI_UP);
		LND_EVENT_SET_TEXT(&ev, detail, "its status came up, later than its link");
		describe_nid(nis, ni->nid, &ev);
		tell(nis, &ev, now);
	}
}

/* In 2.15 the status follows the fatal flag, except that a router also lowers it for silence. */
void nis_follow_statuses(struct nis *nis, uint64_t now)
{
	const struct snapshot *lnet = &nis->inventory->lnet;

	forget_deleted(nis);
	for (size_t i = 0; i < lnet->ni_count; i++) {
		const struct ni_state *seen = &lnet->nis[i];
		struct ni_memory *ni = table_get(&nis->states, &seen->nid);
		struct lnd_event ev;

		if (!ni || seen->status == TRI_UNKNOWN ||
		    (seen->status == TRI_FALSE && seen->on_router == TRI_TRUE))
			continue;
		if (ni->up == TRI_UNKNOWN)
			ni->up = seen->status;
		begin_event(&ev, seen->status == TRI_TRUE);
		if (!nid_is_o2ib(seen->nid))
			tell_if_new(nis, seen->nid, ev, now);
	}
}
