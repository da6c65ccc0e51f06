// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "loader/trace/completions.h"

#include "model/completion.h"
#include "util/text.h"

#include <string.h>

#define MOST_RECENT 65536

/* As Lustre has had them since 2.12. */
static const struct {
	const char *format;
	const char *op;
} requests[] = {
	{ "Tx -> %s cookie %#llx sending %d waiting %d: failed %d\n", "send" },
	{ "Rx from %s failed: %d\n", "receive" },
	{ "RDMA (tx: %p) failed: %d\n", "rdma" },
	{ "FastReg failed: %d\n", "register" },
};

struct failure {
	lnd_nid_t peer; /* 0 if the message names none */
	uint32_t request;
	int32_t status;
};

struct repeats {
	struct failure failure;
	uint64_t count;
	uint64_t last;
};

void completions_init(struct completions *completions, const struct inventory *inventory,
		      struct emitter *out)
{
	*completions = (struct completions){ inventory, out,
					     TABLE_OF(struct repeats, failure, MOST_RECENT) };
}

void completions_free(struct completions *completions)
{
	table_clear(&completions->recent);
}

/* No message names the rail, but with one NI on the peer's net there is no other. */
static void add_rail(const struct inventory *inventory, struct lnd_event *ev)
{
	lnd_nid_t only = 0;

	for (size_t i = 0; i < inventory->lnet.ni_count; i++) {
		if (nid_net(inventory->lnet.nis[i].nid) != nid_net(ev->peer))
			continue;
		if (only)
			return;
		only = inventory->lnet.nis[i].nid;
	}
	if (!only)
		return;
	LND_EVENT_SET(ev, nid, only);
	inventory_describe_addr(inventory, nid_ipv4(only), ev);
}

static void tell(struct completions *completions, const struct failure *failure, uint64_t count,
		 uint64_t when)
{
	struct lnd_event ev;

	lnd_event_init(&ev, LND_EV_COMPLETION_ERROR);
	LND_EVENT_SET_TEXT(&ev, op, requests[failure->request].op);
	if (failure->peer) {
		LND_EVENT_SET(&ev, peer, failure->peer);
		add_rail(completions->inventory, &ev);
	}
	if (failure->status >= 0) {
		LND_EVENT_SET(&ev, code, failure->status);
		LND_EVENT_SET_TEXT(&ev, cause, completion_cause(failure->status));
	}
	if (count > 1)
		LND_EVENT_SET(&ev, count, count);
	emit(completions->out, &ev, when);
}

void completions_take(struct completions *completions, const struct message_record *record)
{
	struct failure failure = { .status = record->status };
	struct repeats *repeats;

	while (strcmp(record->format, requests[failure.request].format) != 0)
		if (++failure.request == ARRAY_SIZE(requests))
			return;
	if (nid_parse(record->texts[0], &failure.peer, NULL))
		failure.peer = 0;
	repeats = table_find(&completions->recent, &failure);
	if (repeats) {
		repeats->count++;
		repeats->last = record->head.time;
		return;
	}
	table_get(&completions->recent, &failure);
	tell(completions, &failure, 1, record->head.time);
}

void completions_flush(struct completions *completions)
{
	TABLE_FOR_EACH(struct repeats, repeats, &completions->recent)
		if (repeats->count)
			tell(completions, &repeats->failure, repeats->count, repeats->last);
	table_clear(&completions->recent);
}
