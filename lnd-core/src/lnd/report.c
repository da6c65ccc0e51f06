// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "report.h"

#include "conn.h"

#define _SDT_HAS_SEMAPHORES 1 // NOLINT(bugprone-reserved-identifier): sys/sdt.h asks for it
#include <sys/sdt.h>

#define SEMAPHORE(probe) \
	volatile unsigned short lnd_##probe##_semaphore __attribute__((used, section(".probes")));
#define KIND_SEMAPHORE(number, constant, probe, ...) SEMAPHORE(probe)
/*
 * The kernel raises a semaphore in the first writable mapping of its page of the file. mold and lld
 * would map that page twice, with the relocations before it, so the section starts a new one.
 */
volatile unsigned short lnd_event_semaphore
	__attribute__((used, section(".probes"), aligned(4096)));
SEMAPHORE(op)
LND_EVENT_KINDS(KIND_SEMAPHORE)

#define KIND_PROBE(number, constant, probe, ...) \
	case number:                             \
		STAP_PROBE1(lnd, probe, ev);     \
		break;

/* Not inlined, so that each probe has one site. */
NOINLINE void report(struct lnd_node *node, struct lnd_event *ev)
{
	if (!LND_EVENT_HAS(ev, time))
		LND_EVENT_SET(ev, time, CALL(node, wall));
	if (!LND_EVENT_HAS(ev, source))
		LND_EVENT_SET(ev, source, LND_SOURCE_CORE);
	LND_EVENT_SET_TEXT(ev, host, node->name);
	STAP_PROBE1(lnd, event, ev);
	switch (ev->kind) {
		LND_EVENT_KINDS(KIND_PROBE)
	default:
		break;
	}
	handlers_queue(&node->handlers, ev);
	if (node->handlers.queued)
		node->due |= DUE_EVENTS;
}

void report_op(const struct lnd_completion *done, uint64_t latency, uint64_t credit_wait)
{
	uint64_t is_get = done->op == LND_OP_GET;
	uint64_t bytes = done->len;
	int64_t status = done->status;

	/* Tracers understand plain registers best. */
#undef STAP_SDT_ARG_CONSTRAINT
#define STAP_SDT_ARG_CONSTRAINT r
	STAP_PROBE7(lnd, op, done->nid, done->peer, is_get, bytes, latency, credit_wait, status);
}

void report_to_handlers(struct lnd_node *node)
{
	struct lnd_event ev;

	handlers_dispatch(&node->handlers);
	if (!node->handlers.queued)
		node->due &= ~DUE_EVENTS;
	if (!node->handlers.lost)
		return;
	lnd_event_init(&ev, LND_EV_LOST);
	LND_EVENT_SET(&ev, count, node->handlers.lost);
	node->handlers.lost = 0;
	report(node, &ev);
}

void event_set_ni(struct lnd_event *ev, const struct ni *ni)
{
	LND_EVENT_SET(ev, nid, ni->nid);
	LND_EVENT_SET_TEXT(ev, device, ni->state.device);
	LND_EVENT_SET(ev, port, ni->state.port);
}

void event_of_ni(struct lnd_event *ev, enum lnd_event_kind kind, const struct ni *ni)
{
	lnd_event_init(ev, kind);
	event_set_ni(ev, ni);
}

void event_of_link(struct lnd_event *ev, enum lnd_event_kind kind, const struct link *link)
{
	event_of_ni(ev, kind, link->ni);
	LND_EVENT_SET(ev, peer, link->peer_nid);
}

void event_of_conn(struct lnd_event *ev, enum lnd_event_kind kind, const struct conn *conn)
{
	event_of_link(ev, kind, conn->link);
	LND_EVENT_SET(ev, conn, conn->id);
}

void event_set_offer(struct lnd_event *ev, const struct lnd_offer *offer)
{
	LND_EVENT_SET(ev, version, offer->version);
	LND_EVENT_SET(ev, queue_depth, offer->queue_depth);
	LND_EVENT_SET(ev, max_frags, offer->max_frags);
}

void event_set_credits(struct lnd_event *ev, const struct conn *conn)
{
	LND_EVENT_SET(ev, credits, conn->credits.send);
	LND_EVENT_SET(ev, owed, conn->credits.owed);
	LND_EVENT_SET(ev, reserved, conn->credits.reserved);
}
