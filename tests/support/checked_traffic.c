// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "tests/support/checked_traffic.h"

#include "service/pattern.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PORTAL		   20
#define REST_AFTER_FAILURE (20 * LND_MSEC)

/* Memory is one of each, with room for every slot. */
enum area { OUR_OPS, THEIR_PUTS, THEIR_GETS, AREAS };

static uint8_t *slot_memory(const struct checked_node *checked, enum area area, uint32_t slot)
{
	return checked->memory + ((size_t)area * CHECKED_SLOTS + slot) * checked->size;
}

static void fill(uint64_t sequence, uint8_t *memory, size_t len)
{
	memcpy(memory, pattern_bytes() + pattern_offset(sequence), len);
}

static void on_event(void *ctx, const struct lnd_event *ev)
{
	struct checked_node *checked = ctx;

	checked->events[ev->kind % CHECKED_KINDS]++;
	checked->latest[ev->kind % CHECKED_KINDS] = *ev;
	if (getenv("LND_TEST_VERBOSE"))
		fprintf(stderr, "%.3f %s: %s %s %s\n",
			(double)lnd_node_now(checked->node) / LND_SEC, ev->host,
			lnd_kind_name(ev->kind),
			LND_EVENT_HAS(ev, nid) ? lnd_nid_str(ev->nid).text : "-",
			LND_EVENT_HAS(ev, cause) ? ev->cause : "");
}

static void on_their_put(void *ctx, const struct lnd_completion *done)
{
	struct checked_node *checked = ctx;
	uint32_t slot = done->offset / checked->size;
	uint64_t *last = &checked->last_received[slot];

	if (done->status)
		return;
	checked->received++;
	checked->duplicated += *last >> 32 == done->user_data >> 32 && *last >= done->user_data;
	checked->corrupt += !pattern_matches(done->user_data,
					     slot_memory(checked, THEIR_PUTS, slot), checked->size);
	*last = done->user_data;
}

static void on_their_get(void *ctx, const struct lnd_completion *done)
{
}

static void on_our_op(void *ctx, const struct lnd_completion *done)
{
	struct checked_node *checked = ctx;
	uint32_t slot = done->tag % CHECKED_SLOTS;

	if (checked->in_flight[slot] != done->tag) {
		checked->twice++;
		return;
	}
	checked->in_flight[slot] = 0;
	checked->completed++;
	if (done->status) {
		checked->failed++;
		checked->rest_until = lnd_node_now(checked->node) + REST_AFTER_FAILURE;
	} else if (done->op == LND_OP_PUT) {
		checked->puts++;
	} else {
		checked->gets++;
		checked->corrupt +=
			!pattern_matches(slot, slot_memory(checked, OUR_OPS, slot), checked->size);
	}
}

static void start(struct checked_node *checked, uint32_t slot)
{
	uint8_t *memory = slot_memory(checked, OUR_OPS, slot);
	struct lnd_op op = {
		.sz = sizeof(op),
		.peer = checked->peer,
		.portal = PORTAL,
		.offset = slot * checked->size,
		.match_bits = slot % 2 ? THEIR_GETS : THEIR_PUTS,
		.user_data = checked->run << 32 | (checked->started + 1),
		.buffer = { .addr = memory, .len = checked->size, .region = checked->region },
		.flags = slot % 2 ? LND_OP_EXACT : LND_OP_ACK,
		.fn = on_our_op,
		.ctx = checked,
		.tag = (checked->started + 1) * CHECKED_SLOTS + slot,
	};
	int err;

	if (slot % 2)
		memset(memory, 0, checked->size);
	else
		fill(op.user_data, memory, checked->size);
	err = slot % 2 ? lnd_get(checked->node, &op) : lnd_put(checked->node, &op);
	if (err)
		errx(1, "cannot start an operation: %s", strerror(-err));
	checked->in_flight[slot] = op.tag;
	checked->started++;
}

void checked_node_fill(struct checked_node *checked)
{
	if (!checked->sending || lnd_node_now(checked->node) < checked->rest_until)
		return;
	for (uint32_t slot = 0; slot < CHECKED_SLOTS; slot++)
		if (!checked->in_flight[slot])
			start(checked, slot);
}

static void offer(struct checked_node *checked, enum area area)
{
	struct lnd_match_opts match = {
		.sz = sizeof(match),
		.portal = PORTAL,
		.match_bits = area,
		.buffer = { .addr = slot_memory(checked, area, 0),
			    .len = (size_t)CHECKED_SLOTS * checked->size,
			    .region = checked->region },
		.flags = area == THEIR_PUTS ? LND_MATCH_PUT : LND_MATCH_GET,
		.fn = area == THEIR_PUTS ? on_their_put : on_their_get,
		.ctx = checked,
	};

	if (lnd_match_attach(checked->node, &match, NULL))
		errx(1, "cannot attach a match");
}

static void add_nis(struct checked_node *checked, const char *nids)
{
	char *copy = strdupa(nids);
	struct lnd_error why;
	lnd_nid_t nid;

	for (const char *text; (text = strsep(&copy, ","));)
		if (lnd_nid_parse(text, &nid, &why) || lnd_ni_add(checked->node, nid, NULL, &why))
			errx(1, "%s", why.text);
}

struct checked_node *checked_node_new(struct lnd_transport *tp, const char *nids, const char *peer,
				      uint32_t size)
{
	struct checked_node *checked = calloc(1, sizeof(*checked));
	struct lnd_node_opts opts = { .sz = sizeof(opts), .name = nids };
	struct lnd_handler_opts handler = { .sz = sizeof(handler), .fn = on_event, .ctx = checked };
	size_t bytes = (size_t)AREAS * CHECKED_SLOTS * size;
	struct lnd_error why = { "no memory" };

	checked->tp = tp;
	checked->size = size;
	checked->run = tp->ops->random(tp);
	checked->memory = calloc(1, bytes);
	if (!checked->memory || lnd_nid_parse(peer, &checked->peer, &why) ||
	    lnd_node_new(tp, &opts, &checked->node, &why) ||
	    lnd_handler_add(checked->node, &handler, NULL) ||
	    lnd_region_new(checked->node, checked->memory, bytes, &checked->region, &why))
		errx(1, "%s", why.text);
	for (uint32_t slot = 0; slot < CHECKED_SLOTS; slot++)
		fill(slot, slot_memory(checked, THEIR_GETS, slot), size);
	offer(checked, THEIR_PUTS);
	offer(checked, THEIR_GETS);
	add_nis(checked, nids);
	return checked;
}

void checked_node_free(struct checked_node *checked)
{
	lnd_node_free(checked->node);
	lnd_transport_free(checked->tp);
	free(checked->memory);
	free(checked);
}
