// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "loader/trace/stalls.h"

#include "model/nid.h"

static const char *const causes[] = {
	[WAIT_LND_SEND] = "lnd",
	[WAIT_LND_RECEIVE] = "lnd",
	[WAIT_NI_CREDIT] = "ni-credits",
	[WAIT_PEER_CREDIT] = "peer-credits",
	[WAIT_ROUTER_BUFFER] = "router-buffer",
};

struct stall {
	struct ends {
		lnd_nid_t nid;
		lnd_nid_t peer;
	} ends;
	uint64_t walk; /* the last in which it had a stuck message */
	uint64_t start;
	enum message_wait wait; /* the root of what they waited for when it began */
	uint64_t waiting;
	uint64_t most_waiting;
	bool is_told;
};

void stalls_init(struct stalls *stalls, struct inventory *inventory, struct emitter *out)
{
	*stalls = (struct stalls){ TABLE_OF(struct stall, ends, 2 * (size_t)WALK_MOST), inventory,
				   out };
}

void stalls_free(struct stalls *stalls)
{
	table_clear(&stalls->all);
}

static void tell(struct stalls *stalls, const struct stall *stall, enum lnd_event_kind kind,
		 const char *detail, uint64_t now)
{
	struct lnd_event ev;

	lnd_event_init(&ev, kind);
	LND_EVENT_SET(&ev, nid, stall->ends.nid);
	LND_EVENT_SET(&ev, peer, stall->ends.peer);
	LND_EVENT_SET(&ev, count, stall->most_waiting);
	LND_EVENT_SET(&ev, duration_ns, now - stall->start);
	LND_EVENT_SET_TEXT(&ev, cause, causes[stall->wait]);
	LND_EVENT_SET_TEXT(&ev, detail, detail);
	if (nid_is_o2ib(ev.nid)) {
		inventory_refresh(stalls->inventory, now);
		inventory_describe_addr(stalls->inventory, nid_ipv4(ev.nid), &ev);
	}
	emit(stalls->out, &ev, now);
}

static bool waits_on_network(const struct flight *flight)
{
	return !flight->is_gone && flight->wait < WAIT_NOT_NETWORK;
}

static void add_stuck(struct stalls *stalls, const struct flight *flight, uint64_t walk)
{
	struct stall *stall = table_get(&stalls->all, &(struct ends){ flight->nid, flight->peer });

	if (!stall)
		return;
	if (!stall->is_told && (!stall->walk || flight->start < stall->start))
		stall->start = flight->start;
	if (!stall->is_told && (!stall->walk || flight->wait < stall->wait))
		stall->wait = flight->wait;
	stall->walk = walk;
}

static void count_waiting(struct stalls *stalls, const struct flights *flights)
{
	TABLE_FOR_EACH(struct flight, flight, &flights->all) {
		struct stall *stall =
			table_find(&stalls->all, &(struct ends){ flight->nid, flight->peer });

		if (stall && waits_on_network(flight) && (flight->still || flight->was_stuck) &&
		    ++stall->waiting > stall->most_waiting)
			stall->most_waiting = stall->waiting;
	}
}

void stalls_judge(struct stalls *stalls, struct flights *flights, uint64_t now)
{
	struct stall *next;

	/* A stall lasts until its messages have left, though they may do so one by one. */
	TABLE_FOR_EACH(struct flight, flight, &flights->all) {
		if (!waits_on_network(flight))
			continue;
		flight->was_stuck |= flight->still >= STALL_WALKS;
		if (flight->was_stuck)
			add_stuck(stalls, flight, flights->walk);
	}
	if (stalls->all.count)
		count_waiting(stalls, flights);
	for (struct stall *stall = table_next(&stalls->all, NULL); stall; stall = next) {
		next = table_next(&stalls->all, stall);
		if (!stall->is_told)
			tell(stalls, stall, LND_EV_STALL, NULL, now);
		stall->is_told = true;
		stall->waiting = 0;
		if (stall->walk != flights->walk) {
			tell(stalls, stall, LND_EV_STALL_END, NULL, now);
			table_remove(&stalls->all, stall);
		}
	}
}

void stalls_abandon(struct stalls *stalls, const char *detail, uint64_t now)
{
	TABLE_FOR_EACH(struct stall, stall, &stalls->all)
		tell(stalls, stall, LND_EV_STALL_END, detail, now);
	table_clear(&stalls->all);
}
