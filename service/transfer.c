// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Checked operations at their initiator. */
#include "service/transfer.h"

#include "service/pattern.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static struct payload *sink_of(struct transfer *t)
{
	return is_put(t) ? &t->far : &t->near;
}

static bool has_stream(const struct flow *flow)
{
	return flow->spec->op == FLOW_PUT && flow->spec->end == FLOW_REMOTE;
}

void transfer_count(const struct transfer *t, enum tally_count which, uint64_t amount)
{
	struct traffic *traffic = t->flow->traffic;

	traffic->ops->count(traffic, t->flow->spec, t->stamp.began, which, amount);
}

void transfer_blame(const struct transfer *t, enum flaw flaw, const char *what)
{
	static const char *const names[] = { "PUT", "GET", "ping", "echo" };

	traffic_blame(t->flow->traffic, flaw, "%s %" PRIu64 " of %u bytes from %s to %s %s",
		      names[t->flow->spec->op], t->id, t->near.len, t->flow->from->name,
		      t->flow->to->name, what);
}

void transfer_check(struct transfer *t, uint32_t len)
{
	t->is_intact = len == t->near.len && (t->flow->spec->end == FLOW_UNCHECKED ||
					      payload_holds(sink_of(t), t->sequence));
	if (t->is_intact)
		return;
	transfer_count(t, TALLY_CORRUPT, 1);
	transfer_blame(t, FLAW_CORRUPT,
		       len == t->near.len ? "has wrong bytes" : "has the wrong length");
}

void transfer_delivered(const struct transfer *t)
{
	if (!t->is_intact)
		return;
	transfer_count(t, TALLY_DELIVERED, 1);
	t->flow->delivered++;
	t->flow->bytes += t->near.len;
	t->flow->from->payload += t->near.len;
	t->flow->to->payload += t->near.len;
}

/* An idle sink of our own holds its last payload, so that a write to it shows. */
void transfer_release(struct transfer *t)
{
	struct flow *flow = t->flow;

	if (t->is_pending || t->link)
		return;
	if (!t->is_intact && sink_of(t)->bytes)
		payload_fill(sink_of(t), t->sequence);
	t->next = NULL;
	*(flow->idle ? &flow->last_idle->next : &flow->idle) = t;
	flow->last_idle = t;
}

static void check_idle(struct transfer *t)
{
	if (sink_of(t)->bytes && !payload_holds(sink_of(t), t->sequence))
		transfer_blame(t, FLAW_LATE_WRITE, "had its sink written after it was over");
}

static void finish(struct transfer *t, const struct lnd_completion *done)
{
	struct flow *flow = t->flow;

	t->is_pending = false;
	payload_returned(&t->near, flow->traffic, flow->from);
	if (done->status)
		transfer_count(t, TALLY_FAILED, 1);
	else if (flow->spec->op == FLOW_GET || flow->spec->op == FLOW_ECHO)
		transfer_check(t, done->len);
	else if (!ends_here(flow))
		t->is_intact = true;
	/* A PUT that ends here is intact only once it has arrived. */
	if (!done->status)
		transfer_delivered(t);
	if (ends_here(flow))
		arrival_settle(t, done);
	else
		transfer_release(t);
	flow->finished++;
	flow->traffic->pending--;
	flow->traffic->ops->finished(flow, t->stamp, done->status);
}

static void on_completion(void *ctx, const struct lnd_completion *done)
{
	struct transfer *t = ctx;

	if (t->is_written_off)
		return;
	if (done->tag != t->id || !t->is_pending) {
		transfer_blame(t, FLAW_COMPLETION, "or one before it completed twice");
		return;
	}
	if (done->resends)
		transfer_count(t, TALLY_RESENT, done->resends);
	finish(t, done);
}

static void on_ping(void *ctx, int status, const struct lnd_ping_info *info)
{
	const struct transfer *t = ctx;

	(void)info;
	on_completion(ctx, &(struct lnd_completion){ .tag = t->id, .status = status });
}

/* The answer ends an echo, and may come first. */
static void on_echo_sent(void *ctx, const struct lnd_completion *done)
{
	struct transfer *t = ctx;

	t->flow->traffic->awaited--;
	if (done->status && done->tag == t->id && t->is_pending)
		finish(t, done);
}

/* Echoes are their traffic's only flow, so a slot is also an index. */
static void on_echo(void *ctx, const struct lnd_completion *done)
{
	struct flow *flow = ctx;
	uint32_t slot = done->user_data % flow->spec->inflight;
	struct transfer *t = slot < flow->transfer_count ? flow->traffic->made[slot] : NULL;

	if (done->status || !t)
		return;
	if (done->user_data < t->sequence || t->is_intact)
		transfer_count(t, TALLY_DUPLICATED, 1);
	else if (t->is_pending)
		finish(t, done);
}

void flow_give_up(struct flow *flow)
{
	for (size_t i = 0; flow->echoes && i < flow->transfer_count; i++)
		if (flow->traffic->made[i]->is_pending)
			finish(flow->traffic->made[i],
			       &(struct lnd_completion){ .status = -ETIMEDOUT });
}

void flow_cancel(struct flow *flow, uint64_t began)
{
	for (struct transfer *t = flow->newest; t; t = t->older)
		if (t->is_pending && t->stamp.began <= began)
			lnd_cancel(flow->from->node, flow->remote.peer, t, t->id);
}

bool flow_has_unfinished(const struct flow *flow, uint64_t began)
{
	for (const struct transfer *t = flow->newest; t; t = t->older)
		if (t->is_pending && t->stamp.began <= began)
			return true;
	return false;
}

static void aim_at_target(struct transfer *t, struct lnd_op *op)
{
	const struct flow *flow = t->flow;
	bool is_checked = flow->spec->end == FLOW_REMOTE;

	op->portal = TARGET_PORTAL;
	op->user_data = t->sequence;
	if (flow->spec->op == FLOW_ECHO) {
		op->match_bits = TARGET_ECHO;
		op->buffer.addr = pattern_bytes();
		op->fn = on_echo_sent;
	} else if (flow->spec->op == FLOW_GET) {
		op->match_bits = TARGET_PATTERN;
		op->offset = is_checked ? pattern_offset(t->sequence) : 0;
	} else if (has_stream(flow)) {
		remote_aim_put(&flow->remote, t->sequence, op);
	} else {
		op->match_bits = TARGET_SINK;
	}
}

static int post(struct transfer *t)
{
	struct flow *flow = t->flow;
	const struct flow_spec *spec = flow->spec;
	struct lnd_op op = { .sz = sizeof(op),
			     .peer = flow->remote.peer,
			     .flags = spec->flags,
			     .buffer = { .addr = t->near.pieces[0].iov_base,
					 .len = t->near.len,
					 .region = flow->lent.region },
			     .fn = on_completion,
			     .ctx = t };
	int err = 0;

	if (ends_here(flow))
		err = arrival_expect(t, &op);
	else
		aim_at_target(t, &op);
	if (err)
		return err;
	if (spec->op == FLOW_PING)
		return lnd_ping(flow->from->node, op.peer, spec->timeout, on_ping, t);
	if (spec->buffer != FLOW_LENT)
		op.buffer = payload_buffer(&t->near, spec, flow->from);
	op.timeout_ns = spec->timeout;
	op.tag = t->id;
	return (spec->op == FLOW_GET ? lnd_get : lnd_put)(flow->from->node, &op);
}

static struct transfer *make_transfer(struct flow *flow)
{
	struct traffic *traffic = flow->traffic;
	struct transfer *t;

	if (traffic->made_count == traffic->made_room) {
		size_t room = 2 * traffic->made_room + 64;
		struct transfer **made =
			reallocarray(traffic->made, room, sizeof(struct transfer *));

		if (!made)
			return NULL;
		traffic->made = made;
		traffic->made_room = room;
	}
	t = calloc(1, sizeof(*t));
	if (!t)
		return NULL;
	t->flow = flow;
	t->older = flow->newest;
	flow->newest = t;
	t->slot = flow->transfer_count++;
	t->sequence = ends_here(flow) ? traffic->fate_count : t->slot;
	t->index = traffic->made_count++;
	traffic->made[t->index] = t;
	return t;
}

static struct transfer *take_transfer(struct flow *flow)
{
	struct transfer *t = flow->idle;

	if (!t)
		return make_transfer(flow);
	flow->idle = t->next;
	check_idle(t);
	/* Streams and echoes tell the slot by the sequence. */
	t->sequence += has_stream(flow) || flow->echoes ? flow->spec->inflight :
							  1 + t->id % (PATTERN_WINDOWS - 1);
	return t;
}

static int prepare(struct transfer *t, uint32_t len)
{
	struct flow *flow = t->flow;
	const struct flow_spec *spec = flow->spec;

	t->is_intact = false;
	t->id = flow->begun;
	if (spec->buffer == FLOW_LENT) {
		bool has_own_sink = spec->op == FLOW_GET && spec->end == FLOW_REMOTE;

		payload_borrow(&t->near,
			       (uint8_t *)flow->lent.addr +
				       (has_own_sink ? (size_t)t->slot * len : 0),
			       len);
		return 0;
	}
	if (payload_shape(&t->near, spec, len) ||
	    (spec->end == FLOW_OWN_MATCH && payload_shape(&t->far, spec, len)) ||
	    (ends_here(flow) && ledger_add_row(flow->traffic, &t->id)))
		return -ENOMEM;
	if (is_put(t) || ends_here(flow))
		payload_fill(is_put(t) ? &t->near : &t->far, t->sequence);
	return 0;
}

int flow_begin(struct flow *flow, uint32_t len, struct stamp stamp)
{
	struct transfer *t = take_transfer(flow);
	int err;

	if (!t || prepare(t, len))
		return -ENOMEM;
	t->stamp = stamp;
	err = post(t);
	if (err == -EAGAIN) {
		(t->link ? arrival_withdraw : transfer_release)(t);
		return err;
	}
	t->is_pending = true;
	flow->begun++;
	flow->traffic->pending++;
	transfer_count(t, TALLY_SENT, 1);
	if (err)
		finish(t, &(struct lnd_completion){ .status = err });
	else if (flow->echoes)
		flow->traffic->awaited++;
	return 0;
}

static int await_echoes(struct flow *flow, struct lnd_error *why)
{
	struct lnd_match_opts opts = { .sz = sizeof(opts),
				       .portal = TARGET_PORTAL,
				       .match_bits = TARGET_ECHO_REPLY,
				       .buffer = flow->lent,
				       .flags = LND_MATCH_PUT,
				       .fn = on_echo,
				       .ctx = flow };
	int err = lnd_match_attach(flow->from->node, &opts, &flow->echoes);

	return err ? lnd_fail(why, err, "cannot receive echoes: %s", strerror(-err)) : 0;
}

int flow_open(struct flow *flow, struct lnd_error *why)
{
	if (ends_here(flow))
		return arrival_open(flow) ? lnd_fail(why, -ENOMEM, "out of memory") : 0;
	if (has_stream(flow))
		return remote_open(&flow->remote, flow->spec->most_size, flow->spec->inflight, why);
	return flow->spec->op == FLOW_ECHO ? await_echoes(flow, why) : 0;
}

static void hold_against_target(struct flow *flow, uint64_t began, enum tally_count which,
				uint64_t amount, enum flaw flaw, const char *what)
{
	if (!amount)
		return;
	flow->traffic->ops->count(flow->traffic, flow->spec, began, which, amount);
	traffic_blame(flow->traffic, flaw, "%s %s", flow->spec->to, what);
}

int flow_close(struct flow *flow, uint64_t began, struct lnd_error *why)
{
	struct target_tally tally;
	int err;

	if (!has_stream(flow))
		return 0;
	err = remote_close(&flow->remote, flow->delivered, &tally, why);
	if (err)
		return err;
	hold_against_target(flow, began, TALLY_LOST,
			    flow->delivered - MIN(flow->delivered, tally.delivered), FLAW_LOST,
			    "acknowledged PUTs that it does not have");
	hold_against_target(flow, began, TALLY_DUPLICATED, tally.duplicated, FLAW_DUPLICATED,
			    "received PUTs twice");
	hold_against_target(flow, began, TALLY_CORRUPT, tally.corrupt, FLAW_CORRUPT,
			    "received wrong bytes");
	return 0;
}

void traffic_write_off(struct traffic *traffic, uint64_t stopwatch)
{
	for (size_t i = 0; i < traffic->made_count; i++) {
		struct transfer *t = traffic->made[i];
		bool never_arrived =
			t->link && is_put(t) && !t->is_pending &&
			(traffic->fates[t->id] & (FATE_SUCCEEDED | FATE_ARRIVED)) == FATE_SUCCEEDED;

		t->is_written_off = t->is_pending || never_arrived;
		if (t->is_written_off)
			transfer_count(t, TALLY_LOST, 1);
		if (t->is_pending) {
			transfer_count(t, TALLY_MAX_STALL, stopwatch - t->stamp.stopwatch);
			transfer_blame(t, FLAW_LOST, "never completed");
		} else if (never_arrived && t->flow->spec->flags & LND_OP_ACK) {
			transfer_blame(t, FLAW_LOST, "was acknowledged, and never arrived");
		}
	}
}

void traffic_free(struct traffic *traffic)
{
	for (size_t i = 0; i < traffic->made_count; i++) {
		struct transfer *t = traffic->made[i];

		if (!t->is_pending && !t->link)
			check_idle(t);
		free(t->near.bytes);
		free(t->far.bytes);
		free(t);
	}
	free(traffic->made);
	free(traffic->fates);
	free(traffic->strays.addr);
}
