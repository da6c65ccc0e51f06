// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "tests/support/conformance_rig.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/param.h>

#define PATIENCE   (120 * LND_SEC)
#define BULK_BYTES (LND_MAX_TRANSFER + 2 * RIG_GUARD)

const char rig_hello[56] = "a request may carry this much, up to its very last byte!";
const char rig_welcome[56] = "and an answer at least as much, to its very last byte, !";

static void *tag_of(uint32_t number)
{
	return (void *)(uintptr_t)(number + 1);
}

struct lnd_rail_req rig_rail_req(const struct rig *rig, struct side *side)
{
	return (struct lnd_rail_req){ .owner = side,
				      .nid = side->nid,
				      .service = rig->fabric->service,
				      .credits = 256,
				      .peer_credits = 8 };
}

void side_open_rail(const struct rig *rig, struct side *side, bool listen)
{
	struct lnd_rail_req req = rig_rail_req(rig, side);
	struct lnd_error why = { "" };

	if (OP(side, rail_open, &req, listen, &side->rail, &why) ||
	    OP(side, mr_open, side->rail, side->bulk - RIG_GUARD, BULK_BYTES, true, &side->bulk_mr,
	       &why))
		fail_msg("%s", why.text);
	assert_int_equal(OP(side, key_open, side->rail, &side->key), 0);
}

void side_close_rail(struct side *side)
{
	while (side->end_count)
		end_destroy(&side->ends[--side->end_count]);
	OP(side, key_close, side->key);
	OP(side, mr_close, side->bulk_mr);
	OP(side, rail_close, side->rail, false);
	side->rail = NULL;
}

struct rig *rig_new(const struct conformance *fabric)
{
	struct rig *rig = calloc(1, sizeof(*rig));

	rig->fabric = fabric;
	if (fabric->begin)
		fabric->begin();
	for (int i = 0; i < 2; i++) {
		struct side *side = &rig->sides[i];
		uint8_t *memory;

		side->tp = fabric->open(i);
		side->nid = fabric->nids[i];
		side->req = (struct lnd_ep_req){ .send_slots = RIG_SLOTS,
						 .recv_slots = RIG_RECVS,
						 .retry_count = 5,
						 .rnr_retry_count = 6,
						 .tos = -1 };
		memory = OP(side, alloc, BULK_BYTES);
		assert_non_null(memory);
		side->bulk = (uint8_t *)memset(memory, 0, BULK_BYTES) + RIG_GUARD;
		side_open_rail(rig, side, true);
	}
	rig->dialler = &rig->sides[0];
	rig->listener = &rig->sides[1];
	rig->give_up = OP(rig->dialler, now) + PATIENCE;
	return rig;
}

void rig_free(struct rig *rig)
{
	if (rig->silent)
		rig->fabric->set_silent(false);
	for (int i = 1; i >= 0; i--) {
		struct side *side = &rig->sides[i];

		if (side->rail)
			side_close_rail(side);
		OP(side, free, side->bulk - RIG_GUARD, BULK_BYTES);
		lnd_transport_free(side->tp);
	}
	if (rig->fabric->end)
		rig->fabric->end(rig->misbehaved);
	free(rig);
}

struct end *end_open(struct side *side, struct lnd_request *request)
{
	struct end *end = &side->ends[side->end_count];
	struct lnd_ep_req req = side->req;

	assert_true(side->end_count++ < RIG_ENDS);
	*end = (struct end){ .side = side, .buffers = OP(side, alloc, sizeof(*end->buffers)) };
	req.owner = end;
	assert_int_equal(OP(side, mr_open, side->rail, end->buffers, sizeof(*end->buffers), true,
			    &end->mr, NULL),
			 0);
	assert_int_equal(OP(side, ep_open, side->rail, request, &req, &end->ep), 0);
	while (end->recvs < RIG_RECVS)
		end_recv(end);
	return end;
}

void end_destroy(struct end *end)
{
	if (!end->ep)
		return;
	OP(end->side, ep_destroy, end->ep);
	OP(end->side, mr_close, end->mr);
	OP(end->side, free, end->buffers, sizeof(*end->buffers));
	end->ep = NULL;
}

struct end *rig_dial(struct rig *rig)
{
	struct end *end = end_open(rig->dialler, NULL);

	assert_int_equal(OP(rig->dialler, connect, end->ep, rig->listener->nid, rig_hello,
			    sizeof(rig_hello)),
			 0);
	return end;
}

void rig_connect(struct rig *rig, struct end **dialled, struct end **accepted)
{
	*accepted = &rig->listener->ends[rig->listener->end_count];
	**accepted = (struct end){ 0 };
	*dialled = rig_dial(rig);
	RIG_AWAIT(rig,
		  (*dialled)->seen[LND_TP_ESTABLISHED] && (*accepted)->seen[LND_TP_ESTABLISHED]);
}

void end_recv(struct end *end)
{
	assert_int_equal(OP(end->side, recv, end->ep, end->buffers->in[end->recvs % RIG_RECVS],
			    RIG_MESSAGE, end->mr, tag_of(end->recvs)),
			 0);
	end->recvs++;
}

static uint8_t pattern(uint32_t message, uint32_t len, uint32_t at)
{
	return (uint8_t)(message * 31 + len + at * 7);
}

static void post_send(struct end *end, struct lnd_send *send)
{
	uint8_t *out = end->buffers->out[end->sends % RIG_SENDS];

	for (uint32_t i = 0; i < send->len; i++)
		out[i] = pattern(end->messages, send->len, i);
	send->msg = out;
	send->msg_mr = end->mr;
	send->tag = tag_of(end->sends++);
	end->messages++;
	assert_int_equal(OP(end->side, send, end->ep, send), 0);
}

void end_send(struct end *end, uint32_t len)
{
	post_send(end, &(struct lnd_send){ .len = len });
}

void end_send_after_writes(struct end *end, const struct lnd_write *writes, uint32_t count,
			   uint32_t key)
{
	post_send(end, &(struct lnd_send){ .len = 60,
					   .writes = writes,
					   .write_count = count,
					   .write_mr = end->side->bulk_mr,
					   .write_key = key });
}

void end_probe(struct end *end)
{
	assert_int_equal(OP(end->side, probe, end->ep, tag_of(end->sends++)), 0);
}

void end_revoke(struct rig *rig, struct end *end)
{
	int err = OP(end->side, revoke, end->ep, end->side->key, tag_of(end->revokes));

	if (!err)
		return;
	assert_int_equal(err, -EINPROGRESS);
	end->revokes++;
	RIG_AWAIT(rig, end->seen[LND_TP_REVOKED] == end->revokes);
	assert_int_equal(end->last[LND_TP_REVOKED].status, 0);
}

void end_disconnect(struct end *end)
{
	if (!end->disconnected)
		OP(end->side, disconnect, end->ep);
	end->disconnected = true;
}

void end_drain(struct rig *rig, struct end *end)
{
	end_disconnect(end);
	RIG_AWAIT(rig, end->seen[LND_TP_DRAINED]);
}

static void check_message(struct end *end, const struct lnd_tp_event *ev)
{
	const uint8_t *in = end->buffers->in[end->arrived % RIG_RECVS];

	assert_int_equal(end->arrived, end->seen[LND_TP_RECEIVED]);
	assert_in_range(ev->len, 1, RIG_MESSAGE);
	for (uint32_t i = 0; i < ev->len; i++)
		if (in[i] != pattern(end->arrived, ev->len, i))
			fail_msg("byte %u of message %u is wrong", i, end->arrived);
	end->arrived++;
}

static void check_sent(struct end *end, const struct lnd_tp_event *ev)
{
	if (end->send_failure)
		assert_int_equal(ev->status, -ECANCELED);
	else
		end->send_failure = ev->status;
	end->sent += ev->status == 0;
}

static void on_end_event(struct end *end, const struct lnd_tp_event *ev)
{
	assert_non_null(end->ep);
	assert_false(end->seen[LND_TP_DRAINED]);
	if (ev->kind <= LND_TP_REVOKED)
		assert_ptr_equal(ev->tag, tag_of(end->seen[ev->kind]));
	if (ev->kind == LND_TP_RECEIVED && ev->status == 0)
		check_message(end, ev);
	if (ev->kind == LND_TP_SENT)
		check_sent(end, ev);
	if ((ev->kind == LND_TP_ESTABLISHED || ev->kind == LND_TP_REJECTED) && ev->len)
		memcpy(end->data, ev->data, MIN(ev->len, sizeof(end->data)));
	if (ev->kind == LND_TP_DRAINED) {
		assert_true(end->disconnected);
		assert_int_equal(end->seen[LND_TP_RECEIVED], end->recvs);
		assert_int_equal(end->seen[LND_TP_SENT], end->sends);
		assert_int_equal(end->seen[LND_TP_REVOKED], end->revokes);
	}
	end->seen[ev->kind]++;
	end->last[ev->kind] = *ev;
}

void side_accept(struct side *side, const struct lnd_tp_event *ev)
{
	struct end *end = end_open(side, ev->request);

	assert_int_equal(OP(side, accept, end->ep, rig_welcome, sizeof(rig_welcome)), 0);
}

/* Few at a time, so that a transport has to keep the rest. */
static int side_poll(struct side *side)
{
	struct lnd_tp_event events[5];
	int count;

	OP(side, flush);
	count = OP(side, poll, events, 5);
	assert_in_range(count, 0, 5);
	for (const struct lnd_tp_event *ev = events; ev < events + count; ev++) {
		if (ev->kind <= LND_TP_DRAINED)
			on_end_event(ev->owner, ev);
		if (ev->kind != LND_TP_REQUEST)
			continue;
		side->request = *ev;
		memcpy(side->request_data, ev->data, MIN(ev->len, sizeof(side->request_data)));
		(side->on_request ? side->on_request : side_accept)(side, ev);
	}
	OP(side, flush);
	return count;
}

static void step_until(struct rig *rig, uint64_t deadline)
{
	struct pollfd fds[2];
	uint64_t now;

	if (side_poll(rig->dialler) + side_poll(rig->listener))
		return;
	for (int i = 0; i < 2; i++) {
		if (!OP(&rig->sides[i], arm, &deadline))
			return;
		fds[i] = (struct pollfd){ .fd = OP(&rig->sides[i], fd), .events = POLLIN };
	}
	now = OP(rig->dialler, now);
	/* With virtual time one side's wait runs both, but ends only for its own events. */
	if (fds[0].fd < 0)
		OP(rig->dialler, wait, MIN(deadline, now + 100 * LND_USEC));
	else if (deadline > now)
		poll(fds, 2, (int)((deadline - now) / LND_MSEC + 1));
}

void rig_step(struct rig *rig, const char *awaited)
{
	step_until(rig, rig->give_up);
	if (OP(rig->dialler, now) >= rig->give_up)
		fail_msg("never true: %s", awaited);
}

void rig_run_for(struct rig *rig, uint64_t ns)
{
	uint64_t until = OP(rig->dialler, now) + ns;

	while (OP(rig->dialler, now) < until)
		step_until(rig, until);
}
