// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * Each endpoint's posts are kept here as well as in the device. Flushing and
 * draining then need nothing from a device, which may be dead or gone.
 */
#include "host.h"

#include <stdlib.h>

#define MAX_SLOTS (1U << 20)
#define PATIENCE  64

static int grow_slots(struct host *host)
{
	uint32_t count = MAX(host->slot_count * 2, 16);
	struct host_slot *slots;

	if (count > HOST_MAX_ENDPOINTS)
		return -ENOMEM;
	slots = reallocarray(host->slots, count, sizeof(*slots));
	if (!slots)
		return -ENOMEM;
	for (uint32_t i = host->slot_count; i < count; i++)
		slots[i] = (struct host_slot){ .next_free = i + 1, .generation = 1 };
	host->slots = slots;
	host->slot_count = count;
	return 0;
}

static bool ring_init(struct host_ring *ring, uint32_t slots)
{
	uint32_t size = 1;

	while (size < slots)
		size *= 2;
	*ring = (struct host_ring){ .posts = malloc(size * sizeof(*ring->posts)),
				    .mask = size - 1 };
	return ring->posts;
}

int host_ep_init(struct host *host, struct host_ep *ep, const struct lnd_ep_req *req)
{
	struct host_slot *slot;

	*ep = (struct host_ep){ .host = host, .owner = req->owner, .patience = PATIENCE };
	if (req->send_slots > MAX_SLOTS || req->recv_slots > MAX_SLOTS)
		return -E2BIG;
	if (host->first_free == host->slot_count && grow_slots(host))
		return -ENOMEM;
	if (!ring_init(&ep->sends, req->send_slots) || !ring_init(&ep->recvs, req->recv_slots)) {
		free(ep->sends.posts);
		free(ep->recvs.posts);
		return -ENOMEM;
	}
	slot = &host->slots[host->first_free];
	slot->ep = ep;
	ep->handle = (uint64_t)slot->generation << 48 | (uint64_t)host->first_free << 24;
	host->first_free = slot->next_free;
	return 0;
}

static void stop(struct host_ep *ep)
{
	if (!ep->stopped)
		ep->host->hooks->stop(ep);
	ep->stopped = true;
}

static void unlist(struct host_ep *ep)
{
	if (ep->listed)
		TAILQ_REMOVE(&ep->host->ending, ep, ending_link);
	ep->listed = false;
}

void host_ep_release(struct host_ep *ep)
{
	struct host *host = ep->host;
	uint32_t index = ep->handle >> 24 & (HOST_MAX_ENDPOINTS - 1);
	struct host_slot *slot = &host->slots[index];

	stop(ep);
	unlist(ep);
	host_forget(host, ep);
	slot->ep = NULL;
	slot->generation = slot->generation % UINT16_MAX + 1; /* so no cookie is 0 */
	slot->next_free = host->first_free;
	host->first_free = index;
	free(ep->sends.posts);
	free(ep->recvs.posts);
}

void host_ep_end(struct host_ep *ep)
{
	ep->ended = true;
	if (!ep->listed)
		TAILQ_INSERT_TAIL(&ep->host->ending, ep, ending_link);
	ep->listed = true;
}

void host_ep_fail(struct host_ep *ep, enum lnd_tp_kind kind, int status)
{
	if (ep->ended)
		return;
	ep->farewell.kind = kind;
	ep->farewell.status = status;
	host_ep_end(ep);
}

void host_ep_disconnect(struct host_ep *ep)
{
	ep->disconnected = true;
	host_ep_end(ep);
}

static bool has_room(const struct host *host)
{
	return host_room(host) > HOST_ROOM_AFTER_SETTLE;
}

static void settle(struct host_ep *ep)
{
	stop(ep);
	if (ep->farewell.kind)
		host_ep_emit(ep, ep->farewell.kind)->status = ep->farewell.status;
	ep->farewell.kind = 0;
	while (host_ring_used(&ep->sends) && has_room(ep->host)) {
		bool reported = host_ring_at(&ep->sends, ep->sends.head)->kind != HOST_UNREPORTED;

		host_ep_complete(ep, &ep->sends, ep->send_failure ?: -ECANCELED, 0);
		if (reported)
			ep->send_failure = 0;
	}
	while (host_ring_used(&ep->recvs) && has_room(ep->host))
		host_ep_complete(ep, &ep->recvs, -ECANCELED, 0);
	if (!has_room(ep->host))
		return;
	unlist(ep);
	if (ep->disconnected && !ep->drained) {
		host_ep_emit(ep, LND_TP_DRAINED);
		ep->drained = true;
	}
}

void host_settle(struct host *host, bool quiet)
{
	struct host_ep *next;

	for (struct host_ep *ep = TAILQ_FIRST(&host->ending); ep && has_room(host); ep = next) {
		next = TAILQ_NEXT(ep, ending_link);
		if (quiet || ep->stopped || ep->patience == 0)
			settle(ep);
		else
			ep->patience--;
	}
}
