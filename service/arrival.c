// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * Checked operations at a target in this process. Each has a match of its own, named by its id, and
 * a row in the ledger. What arrives once that match is gone falls to one that takes anything, and
 * the ledger tells whether it is late or a duplicate.
 *
 * With FLOW_SHARED_MATCH, all of a spec's PUTs to one node go to the start of one match, its inbox,
 * which stays. Each completion must find its own PUT's bytes there.
 */
#include "service/pattern.h"
#include "service/requests.h"
#include "service/transfer.h"

#include <errno.h>
#include <stdlib.h>

#define PORTAL	     1
#define INBOX_PORTAL 2

struct inbox {
	struct inbox *next;	 /* of the same party */
	const struct flow *flow; /* the first that uses it */
	struct payload payload;
};

static uint64_t match_bits_of(const struct transfer *t)
{
	return ledger_bits(t->flow->traffic, t->flow->spec, t->id);
}

static uint8_t fate_of(const struct transfer *t)
{
	return t->flow->traffic->fates[t->id];
}

static void note(const struct transfer *t, enum fate fate)
{
	ledger_note(t->flow->traffic, match_bits_of(t), fate);
}

static void await(struct transfer *t)
{
	struct party *target = t->flow->to;

	t->next = target->awaited;
	t->link = &target->awaited;
	if (t->next)
		t->next->link = &t->next;
	target->awaited = t;
	t->flow->traffic->awaited++;
}

static void stop_awaiting(struct transfer *t)
{
	struct traffic *traffic = t->flow->traffic;

	if (t->match)
		payload_returned(&t->far, traffic, t->flow->to);
	if (!is_put(t))
		note(t, FATE_TARGET_DONE);
	*t->link = t->next;
	if (t->next)
		t->next->link = t->link;
	t->link = NULL;
	t->match = NULL;
	t->is_detaching = false;
	if (!--traffic->awaited)
		traffic->ops->arrived(traffic);
	transfer_release(t);
}

void arrival_withdraw(struct transfer *t)
{
	if (t->is_detaching)
		return;
	t->is_detaching = true;
	if (!t->match || (!t->flow->to->stopping && !lnd_match_detach(t->match)))
		stop_awaiting(t);
}

static void on_stray(void *ctx, const struct lnd_completion *done)
{
	struct traffic *traffic = ctx;

	ledger_note_target(traffic, done, traffic->ops->now(traffic));
}

static void count_put_if_succeeded(const struct transfer *t)
{
	if (fate_of(t) & FATE_SUCCEEDED && !t->is_written_off)
		transfer_delivered(t);
}

static void on_arrival(void *ctx, const struct lnd_completion *done)
{
	struct transfer *t = ctx;
	bool first = ledger_note_target(t->flow->traffic, done, t->stamp.began);

	if (first && is_put(t)) {
		transfer_check(t, done->len);
		count_put_if_succeeded(t);
	} else if (first && done->len != t->near.len) {
		transfer_blame(t, FLAW_AGREEMENT, "has another length at its target");
	}
	if (done->detached)
		stop_awaiting(t);
	else if (first && !t->is_pending)
		arrival_withdraw(t);
}

void arrival_in_shared(const struct flow *flow, const struct lnd_completion *done,
		       const struct payload *bytes)
{
	struct traffic *traffic = flow->traffic;
	uint64_t index = done->user_data / PATTERN_WINDOWS;
	struct transfer *t = index < traffic->made_count ? traffic->made[index] : NULL;
	bool is_awaited = t && t->link && t->id == (done->match_bits & LEDGER_ID_MASK);
	uint64_t began = is_awaited ? t->stamp.began : traffic->ops->now(traffic);
	bool is_intact;

	if (!ledger_note_target(traffic, done, began))
		return;
	is_intact = (!is_awaited || done->len == t->near.len) &&
		    payload_starts_with(bytes, done->user_data, done->len);
	if (!is_intact) {
		traffic->ops->count(traffic, flow->spec, began, TALLY_CORRUPT, 1);
		traffic_blame(
			traffic, FLAW_CORRUPT,
			"%s was told of a PUT of %u bytes from %s, with other bytes in the match",
			flow->to->name, done->len, flow->spec->from);
	}
	if (!is_awaited)
		return;
	t->is_intact = is_intact;
	count_put_if_succeeded(t);
	if (!t->is_pending)
		arrival_withdraw(t);
}

static void on_shared_put(void *ctx, const struct lnd_completion *done)
{
	struct inbox *inbox = ctx;

	arrival_in_shared(inbox->flow, done, &inbox->payload);
}

static int attach(struct transfer *t)
{
	struct party *target = t->flow->to;
	struct lnd_match_opts opts = {
		.sz = sizeof(opts),
		.portal = PORTAL,
		.match_bits = match_bits_of(t),
		.buffer = payload_buffer(&t->far, t->flow->spec, target),
		.flags = is_put(t) ? LND_MATCH_PUT : LND_MATCH_GET,
		.fn = on_arrival,
		.ctx = t,
	};

	return lnd_match_attach(target->node, &opts, &t->match);
}

static int attach_inbox(struct inbox *inbox)
{
	const struct flow *flow = inbox->flow;
	struct lnd_match_opts opts = {
		.sz = sizeof(opts),
		.portal = INBOX_PORTAL,
		.match_bits = ledger_bits(flow->traffic, flow->spec, 0),
		.ignore_bits = LEDGER_ID_MASK,
		.buffer = payload_buffer(&inbox->payload, flow->spec, flow->to),
		.flags = LND_MATCH_PUT,
		.fn = on_shared_put,
		.ctx = inbox,
	};

	return lnd_match_attach(flow->to->node, &opts, NULL);
}

int arrival_expect(struct transfer *t, struct lnd_op *op)
{
	const struct party *target = t->flow->to;

	await(t);
	op->match_bits = match_bits_of(t);
	if (t->flow->spec->end == FLOW_OWN_MATCH) {
		op->portal = PORTAL;
		return target->node && !target->stopping && attach(t) ? -EAGAIN : 0;
	}
	/* A PUT may arrive after its transfer has been used again, so it says what it carries. */
	op->portal = t->flow->spec->end == FLOW_REQUESTS ? REQUEST_PORTAL : INBOX_PORTAL;
	op->user_data = (uint64_t)t->index * PATTERN_WINDOWS + t->sequence % PATTERN_WINDOWS;
	return 0;
}

/*
 * A small GET's target cannot know what became of its answer. The bytes of a large one may be in
 * place although it failed, but scattered memory gets them only on success, and so proves nothing.
 */
static bool is_unfilled(const struct transfer *t)
{
	return t->near.len > LND_INLINE_MAX && t->flow->spec->buffer != FLOW_SCATTERED &&
	       !payload_holds(&t->near, t->sequence);
}

void arrival_settle(struct transfer *t, const struct lnd_completion *done)
{
	if (!done->status)
		note(t, FATE_SUCCEEDED);
	else if (is_put(t) && !done->maybe_delivered)
		note(t, FATE_DENIED);
	else if (!is_put(t) && !t->flow->spec->lacks_receipts && is_unfilled(t))
		note(t, FATE_UNFILLED);

	/* A PUT that succeeded is awaited until it arrives. */
	if (!t->link)
		transfer_release(t);
	else if (done->status || !is_put(t) || fate_of(t) & FATE_ARRIVED)
		arrival_withdraw(t);
}

/* The flows of one spec are opened together, so only the newest inbox can be theirs. */
int arrival_open(struct flow *flow)
{
	struct lnd_buffer *strays = &flow->traffic->strays;
	struct inbox *inbox = flow->to->inboxes;

	flow->to->is_target = true;
	if (!strays->addr || strays->len < flow->spec->most_size) {
		free(strays->addr);
		strays->len = flow->spec->most_size;
		strays->addr = malloc(strays->len + 1);
	}
	if (!strays->addr)
		return -ENOMEM;
	if (flow->spec->end == FLOW_REQUESTS)
		return requests_open(flow);
	if (flow->spec->end == FLOW_OWN_MATCH || (inbox && inbox->flow->spec == flow->spec))
		return 0;
	inbox = calloc(1, sizeof(*inbox));
	if (!inbox)
		return -ENOMEM;
	*inbox = (struct inbox){ .next = flow->to->inboxes, .flow = flow };
	flow->to->inboxes = inbox;
	return payload_shape(&inbox->payload, flow->spec, flow->spec->most_size);
}

int party_attach(struct traffic *traffic, struct party *party)
{
	struct lnd_match_opts strays = {
		.sz = sizeof(strays),
		.portal = PORTAL,
		.ignore_bits = UINT64_MAX,
		.buffer = traffic->strays,
		.flags = LND_MATCH_PUT | LND_MATCH_GET,
		.fn = on_stray,
		.ctx = traffic,
	};
	int err = party->is_target ? lnd_match_attach(party->node, &strays, NULL) : 0;

	for (struct transfer *t = party->awaited; !err && t; t = t->next)
		err = t->flow->spec->end == FLOW_OWN_MATCH ? attach(t) : 0;
	for (struct inbox *inbox = party->inboxes; !err && inbox; inbox = inbox->next)
		err = attach_inbox(inbox);
	return err ?: requests_attach(party);
}

void party_stop(struct party *party)
{
	party->stopping = true;
	lnd_node_free(party->node);
	party->stopping = false;
	party->node = NULL;
	party->life++;
	for (struct transfer *t = party->awaited, *next; t; t = next) {
		next = t->next;
		t->match = NULL;
		if (t->is_detaching)
			stop_awaiting(t);
	}
}

void party_free(struct party *party)
{
	requests_free(party);
	while (party->inboxes) {
		struct inbox *inbox = party->inboxes;

		party->inboxes = inbox->next;
		free(inbox->payload.bytes);
		free(inbox);
	}
}
