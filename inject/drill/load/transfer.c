// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * One checked operation. Each has a match of its own at the target, named by its id, and a row in
 * the ledger. What arrives once that match is gone falls to one that takes anything, and the
 * ledger tells whether it is late or a duplicate.
 */
#include "inject/drill/load/transfer.h"

#include "service/pattern.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#define PORTAL 1

static struct run *run_of(const struct transfer *t)
{
	return t->flow->from->run;
}

static uint64_t match_bits_of(const struct transfer *t)
{
	return ledger_bits(run_of(t), t->flow->spec, t->id);
}

static uint8_t fate_of(const struct transfer *t)
{
	return run_of(t)->workload->ledger.fates[t->id];
}

static void note(const struct transfer *t, enum fate fate)
{
	ledger_note(&run_of(t)->workload->ledger, run_of(t), match_bits_of(t), fate);
}

static bool is_put(const struct transfer *t)
{
	return t->flow->spec->op == DRILL_PUT;
}

static bool has_local_target(const struct transfer *t)
{
	return t->flow->spec->op != DRILL_PING && t->flow->to->spec->kind == DRILL_NODE_LOCAL;
}

static bool has_own_match(const struct transfer *t)
{
	return has_local_target(t) && t->flow->spec->match == DRILL_OWN_MATCH;
}

static struct payload *sink_of(struct transfer *t)
{
	return is_put(t) ? &t->far : &t->near;
}

static void count(const struct transfer *t, enum drill_count which, uint64_t amount)
{
	judge_count(run_of(t), t->flow->spec, t->began, which, amount);
	evidence_count(t->flow, t->began, which);
}

static void blame(const struct transfer *t, enum rule rule, const char *what)
{
	static const char *const names[] = { "PUT", "GET", "ping" };

	rule_break(run_of(t), rule, "%s %" PRIu64 " of %u bytes from %s to %s %s",
		   names[t->flow->spec->op], t->id, t->near.len, member_name(t->flow->from).text,
		   member_name(t->flow->to).text, what);
}

static void check_sink(struct transfer *t, uint32_t len)
{
	t->is_intact = len == t->near.len && payload_holds(sink_of(t), t->sequence);
	if (t->is_intact)
		return;
	count(t, DRILL_CORRUPT, 1);
	blame(t, RULE_CORRUPT, len == t->near.len ? "has wrong bytes" : "has the wrong length");
}

static void count_delivery(const struct transfer *t)
{
	struct run *run = run_of(t);

	if (!t->is_intact)
		return;
	count(t, DRILL_DELIVERED, 1);
	run->workload->payload[t->flow->from - run->members] += t->near.len;
	run->workload->payload[t->flow->to - run->members] += t->near.len;
}

/* An idle sink holds its last payload, so that a write to it shows. */
static void recycle(struct transfer *t)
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
	if (!payload_holds(sink_of(t), t->sequence))
		blame(t, RULE_LATE_WRITE, "had its sink written after it was over");
}

static void await(struct transfer *t)
{
	struct member *target = t->flow->to;

	t->next = target->awaited;
	t->link = &target->awaited;
	if (t->next)
		t->next->link = &t->next;
	target->awaited = t;
	run_of(t)->workload->awaited++;
}

static void stop_awaiting(struct transfer *t)
{
	struct run *run = run_of(t);

	if (t->match)
		payload_returned(&t->far, t->flow->to);
	if (!is_put(t))
		note(t, FATE_TARGET_DONE);
	*t->link = t->next;
	if (t->next)
		t->next->link = t->link;
	t->link = NULL;
	t->match = NULL;
	t->is_detaching = false;
	if (!--run->workload->awaited)
		workload_drained(run);
	recycle(t);
}

static void withdraw(struct transfer *t)
{
	if (t->is_detaching)
		return;
	t->is_detaching = true;
	if (!t->match || (!t->flow->to->stopping && !lnd_match_detach(t->match)))
		stop_awaiting(t);
}

static void on_stray(void *ctx, const struct lnd_completion *done)
{
	struct run *run = ctx;

	ledger_note_target(&run->workload->ledger, run, done, run_now(run));
}

static void count_put_if_succeeded(const struct transfer *t)
{
	if (fate_of(t) & FATE_SUCCEEDED && !t->is_written_off)
		count_delivery(t);
}

static void on_arrival(void *ctx, const struct lnd_completion *done)
{
	struct transfer *t = ctx;
	struct run *run = run_of(t);
	bool first = ledger_note_target(&run->workload->ledger, run, done, t->began);

	if (first && is_put(t)) {
		check_sink(t, done->len);
		count_put_if_succeeded(t);
	} else if (first && done->len != t->near.len) {
		blame(t, RULE_AGREEMENT, "has another length at its target");
	}
	if (done->detached)
		stop_awaiting(t);
	else if (first && !t->is_pending)
		withdraw(t);
}

void transfer_reached_inbox(struct transfer *t, bool is_intact)
{
	t->is_intact = is_intact;
	count_put_if_succeeded(t);
	if (!t->is_pending)
		withdraw(t);
}

static int attach(struct transfer *t)
{
	struct member *target = t->flow->to;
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

static void note_success(struct transfer *t, uint32_t len)
{
	bool arrived = fate_of(t) & FATE_ARRIVED;

	note(t, FATE_SUCCEEDED);
	if (t->flow->spec->op == DRILL_GET) {
		check_sink(t, len);
	} else if (!has_local_target(t)) {
		t->is_intact = true;
		t->flow->acknowledged++;
	} else if (!arrived) {
		return;
	}
	count_delivery(t);
}

/*
 * A small GET's target cannot know what became of its answer. The bytes of a large one may be in
 * place although it failed, but scattered memory gets them only on success, and so proves nothing.
 */
static bool is_unfilled(const struct transfer *t)
{
	return has_local_target(t) && t->near.len > LND_INLINE_MAX &&
	       t->flow->spec->buffer != DRILL_SCATTERED && !payload_holds(&t->near, t->sequence);
}

static void note_failure(struct transfer *t, bool maybe_delivered)
{
	count(t, DRILL_FAILED, 1);
	if (is_put(t) && !maybe_delivered)
		note(t, FATE_DENIED);
	else if (!is_put(t) && is_unfilled(t))
		note(t, FATE_UNFILLED);
}

static void finish(struct transfer *t, int status, bool maybe_delivered, uint32_t len)
{
	struct flow *flow = t->flow;
	struct run *run = run_of(t);

	t->is_pending = false;
	count(t, DRILL_MAX_STALL, run->fabric->stopwatch(run) - t->began_exactly);
	payload_returned(&t->near, flow->from);
	if (status)
		note_failure(t, maybe_delivered);
	else
		note_success(t, len);

	/* A PUT that succeeded is awaited until it arrives. */
	if (!t->link)
		recycle(t);
	else if (status || !is_put(t) || fate_of(t) & FATE_ARRIVED)
		withdraw(t);
	if (!--run->workload->pending)
		workload_drained(run);
	flow_finished(flow, !status);
}

static void on_completion(void *ctx, const struct lnd_completion *done)
{
	struct transfer *t = ctx;

	if (t->is_written_off)
		return;
	if (done->tag != t->id || !t->is_pending) {
		blame(t, RULE_COMPLETION, "or one before it completed twice");
		return;
	}
	if (done->resends)
		count(t, DRILL_RESENT, done->resends);
	finish(t, done->status, done->maybe_delivered, done->len);
}

static void on_ping(void *ctx, int status, const struct lnd_ping_info *info)
{
	const struct transfer *t = ctx;
	struct lnd_completion done = { .sz = sizeof(done), .tag = t->id, .status = status };

	(void)info;
	on_completion(ctx, &done);
}

static int post(struct transfer *t)
{
	const struct drill_traffic *spec = t->flow->spec;
	struct member *from = t->flow->from;
	struct lnd_op op = {
		.sz = sizeof(op),
		.peer = t->flow->peer,
		.portal = PORTAL,
		.match_bits = match_bits_of(t),
		.fn = on_completion,
		.ctx = t,
		.tag = t->id,
	};

	if (spec->op == DRILL_PING)
		return lnd_ping(from->node, op.peer, spec->timeout, on_ping, t);
	if (!has_local_target(t))
		(is_put(t) ? remote_aim_put : remote_aim_get)(&t->flow->remote, t->sequence, &op);
	else if (!has_own_match(t))
		inbox_aim(t, &op);
	op.timeout_ns = spec->timeout;
	op.buffer = payload_buffer(&t->near, spec, from);
	if (is_put(t)) {
		op.flags = spec->ack ? LND_OP_ACK : 0;
		return lnd_put(from->node, &op);
	}
	op.flags = spec->exact ? LND_OP_EXACT : 0;
	return lnd_get(from->node, &op);
}

static struct transfer *make_transfer(struct flow *flow)
{
	struct run *run = flow->from->run;
	struct workload *workload = run->workload;
	struct transfer *t;

	if (workload->made_count == workload->made_room) {
		size_t room = 2 * workload->made_room + 64;
		struct transfer **made =
			reallocarray(workload->made, room, sizeof(struct transfer *));

		if (!made) {
			run_fail(run, -ENOMEM, "out of memory");
			return NULL;
		}
		workload->made = made;
		workload->made_room = room;
	}
	t = run_alloc(run, 1, sizeof(*t));
	if (!t)
		return NULL;
	t->flow = flow;
	t->sequence = flow->remote.slots ? flow->transfer_count : workload->ledger.len;
	t->index = workload->made_count++;
	workload->made[t->index] = t;
	flow->transfer_count++;
	return t;
}

static struct transfer *take_transfer(struct flow *flow)
{
	struct transfer *t = flow->idle;

	if (!t)
		return make_transfer(flow);
	flow->idle = t->next;
	check_idle(t);
	/* A remote target has a slot for each of our transfers. */
	t->sequence += flow->remote.slots ?: 1 + t->id % (PATTERN_WINDOWS - 1);
	return t;
}

static int prepare(struct transfer *t)
{
	const struct drill_traffic *spec = t->flow->spec;
	struct run *run = run_of(t);
	uint32_t spread = spec->most_size - spec->least_size;
	uint32_t len = spec->least_size + (spread ? run_random(run) % (spread + 1) : 0);

	t->is_intact = false;
	t->began = run_now(run);
	t->began_exactly = run->fabric->stopwatch(run);
	if (ledger_add_row(&run->workload->ledger, &t->id) || payload_shape(&t->near, spec, len) ||
	    (has_own_match(t) && payload_shape(&t->far, spec, len)))
		return run_fail(run, -ENOMEM, "out of memory");
	if (is_put(t) || has_local_target(t))
		payload_fill(is_put(t) ? &t->near : &t->far, t->sequence);
	return 0;
}

int transfer_begin(struct flow *flow)
{
	struct transfer *t = take_transfer(flow);
	struct member *target = flow->to;
	int err = 0;

	if (!t || prepare(t))
		return -EAGAIN;
	if (has_local_target(t)) {
		await(t);
		if (has_own_match(t) && target->node && !target->stopping && attach(t))
			err = -EAGAIN;
	}
	if (!err)
		err = post(t);
	if (err == -EAGAIN) {
		(t->link ? withdraw : recycle)(t);
		return err;
	}
	t->is_pending = true;
	flow->begun++;
	run_of(t)->workload->pending++;
	count(t, DRILL_SENT, 1);
	if (err)
		finish(t, err, false, 0);
	return 0;
}

int transfers_attach(struct member *member)
{
	struct lnd_match_opts strays = {
		.sz = sizeof(strays),
		.portal = PORTAL,
		.ignore_bits = UINT64_MAX,
		.buffer = member->run->workload->strays,
		.flags = LND_MATCH_PUT | LND_MATCH_GET,
		.fn = on_stray,
		.ctx = member->run,
	};
	int err = member->is_target ? lnd_match_attach(member->node, &strays, NULL) : 0;

	for (struct transfer *t = member->awaited; !err && t; t = t->next)
		err = has_own_match(t) ? attach(t) : 0;
	return err;
}

void transfers_detached(struct member *member)
{
	for (struct transfer *t = member->awaited, *next; t; t = next) {
		next = t->next;
		t->match = NULL;
		if (t->is_detaching)
			stop_awaiting(t);
	}
}

void transfers_write_off(struct run *run)
{
	for (size_t i = 0; i < run->workload->made_count; i++) {
		struct transfer *t = run->workload->made[i];
		bool never_arrived =
			t->link && is_put(t) && !t->is_pending &&
			(fate_of(t) & (FATE_SUCCEEDED | FATE_ARRIVED)) == FATE_SUCCEEDED;

		if (t->is_pending || never_arrived)
			count(t, DRILL_LOST, 1);
		if (t->is_pending) {
			count(t, DRILL_MAX_STALL, run->fabric->stopwatch(run) - t->began_exactly);
			blame(t, RULE_LOST, "never completed");
		} else if (never_arrived && t->flow->spec->ack) {
			blame(t, RULE_LOST, "was acknowledged, and never arrived");
		}
		t->is_written_off = t->is_pending || never_arrived;
	}
}

void transfers_free(struct workload *workload)
{
	for (size_t i = 0; i < workload->flow_count; i++)
		for (struct transfer *t = workload->flows[i].idle; t; t = t->next)
			check_idle(t);
	for (size_t i = 0; i < workload->made_count; i++) {
		struct transfer *t = workload->made[i];

		payload_free(&t->near);
		payload_free(&t->far);
		free(t);
	}
	free(workload->made);
	free(workload->ledger.fates);
}
