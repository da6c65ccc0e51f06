// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* A drill's traffic: when each flow sends, and how it all ends. */
#include "inject/drill/load/transfer.h"

#include <errno.h>
#include <stdlib.h>

/* After a failure a flow waits, so that one that fails at once cannot spin. */
#define FIRST_BACKOFF_NS (LND_MSEC)
#define MOST_BACKOFF_NS	 (100 * LND_MSEC)

#define LATE_COMPLETION_NS (5 * LND_SEC) /* past an operation's deadline, it is lost */
#define LATE_ARRIVAL_NS	   (2 * LND_SEC) /* and so is a PUT, this long after its completion */
#define GREETING_NS	   (10 * LND_SEC)

static uint64_t later(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

static void back_off(struct flow *flow)
{
	uint64_t now = run_now(flow->from->run);

	if (now < flow->resume)
		return;
	flow->backoff = later(2 * flow->backoff, FIRST_BACKOFF_NS);
	if (flow->backoff > MOST_BACKOFF_NS)
		flow->backoff = MOST_BACKOFF_NS;
	flow->resume = now + flow->backoff;
}

static bool may_send(const struct flow *flow)
{
	const struct member *from = flow->from;

	return from->node && !from->stopping && !from->run->ended &&
	       flow->begun - flow->finished < flow->spec->inflight &&
	       (!flow->spec->count || flow->begun < flow->spec->count) &&
	       !run_is_stopped(from->run);
}

static void on_timer(void *ctx);

static void wake_at(struct flow *flow, uint64_t when)
{
	if (flow->timer_is_set || when >= flow->spec->stop)
		return;
	flow->timer_is_set = true;
	run_at(flow->from->run, when, on_timer, flow);
}

static void send_what_is_due(struct flow *flow)
{
	const struct drill_traffic *spec = flow->spec;
	uint64_t now = run_now(flow->from->run);
	uint64_t burst = spec->interval * spec->inflight;

	/* A flow that was held up catches up by no more than its window. */
	if (now > burst)
		flow->due = later(flow->due, now - burst);
	while (now < spec->stop && may_send(flow)) {
		uint64_t when = later(flow->due, flow->resume);

		if (when > now) {
			wake_at(flow, when);
			return;
		}
		if (transfer_begin(flow))
			back_off(flow);
		else
			flow->due += spec->interval;
	}
}

static void on_timer(void *ctx)
{
	struct flow *flow = ctx;

	flow->timer_is_set = false;
	send_what_is_due(flow);
}

void flow_finished(struct flow *flow, bool succeeded)
{
	if (!flow->finished++ && flow->starts_cold)
		flow->from->run->workload->cold_flows--;
	if (succeeded)
		flow->backoff = 0;
	else
		back_off(flow);
	send_what_is_due(flow);
}

bool workload_is_warm(const struct run *run)
{
	return !run->workload->cold_flows;
}

uint64_t workload_payload(const struct member *member)
{
	return member->run->workload->payload[member - member->run->members];
}

/* The first of the target's NIDs that the sender has a net for. */
static lnd_nid_t pick_peer(const struct member *from, const struct member *to)
{
	for (size_t theirs = 0; theirs < to->spec->nid_count; theirs++)
		for (size_t ours = 0; ours < from->spec->nid_count; ours++)
			if (lnd_nid_net(from->spec->nids[ours]) ==
			    lnd_nid_net(to->spec->nids[theirs]))
				return member_nid(to, theirs);
	return 0;
}

/* Many senders at one rate are spread evenly over its interval. */
static void add_flow(struct run *run, const struct drill_traffic *spec, uint32_t index)
{
	struct flow *flow = &run->workload->flows[run->workload->flow_count++];

	flow->spec = spec;
	flow->from = &run->members[spec->from->first_member + index % spec->from->count];
	flow->to = &run->members[spec->to->first_member + index % spec->to->count];
	flow->peer = run_wire_nid(run, pick_peer(flow->from, flow->to));
	flow->due = spec->start + spec->interval / drill_flow_count(spec) * index;
	flow->next = flow->from->flows;
	flow->from->flows = flow;
	flow->to->is_target = true;
	if (spec->match == DRILL_SHARED_MATCH && index < spec->to->count)
		inbox_open(flow->to, spec);
	flow->starts_cold = !flow->due && !spec->from->start && !spec->to->start;
	run->workload->cold_flows += flow->starts_cold;
}

int workload_open(struct run *run)
{
	const struct drill *drill = run->drill;
	struct workload *workload = run_alloc(run, 1, sizeof(*workload));
	size_t flows = 0;

	if (!workload)
		return run->error;
	run->workload = workload;
	for (size_t i = 0; i < drill->traffic_count; i++) {
		flows += drill_flow_count(&drill->traffic[i]);
		workload->strays.len = later(workload->strays.len, drill->traffic[i].most_size);
	}
	workload->flows = run_alloc(run, flows, sizeof(*workload->flows));
	workload->payload = run_alloc(run, drill->member_count, sizeof(*workload->payload));
	workload->strays.addr = malloc(workload->strays.len + 1);
	if (run->error || !workload->strays.addr)
		return run_fail(run, -ENOMEM, "out of memory");
	for (size_t i = 0; i < drill->traffic_count; i++)
		for (uint32_t index = 0; index < drill_flow_count(&drill->traffic[i]); index++)
			add_flow(run, &drill->traffic[i], index);
	return run->error;
}

static int introduce(const struct member *from, const struct member *to)
{
	lnd_nid_t nids[LND_MAX_NIS];

	if (!from->spec->knows_peers || to->spec->nid_count == 1)
		return 0;
	for (size_t rail = 0; rail < to->spec->nid_count; rail++)
		nids[rail] = run_wire_nid(from->run, member_nid(to, rail));
	return lnd_peer_add(from->node, nids, to->spec->nid_count);
}

int workload_member_started(struct member *member)
{
	int err = transfers_attach(member) ?: inboxes_attach(member);

	for (struct flow *flow = member->flows; !err && flow; flow = flow->next) {
		flow->remote.node = member->node;
		err = introduce(member, flow->to);
		if (member->run->workload->has_started)
			wake_at(flow, run_now(member->run));
	}
	return err;
}

void workload_member_stopped(struct member *member)
{
	transfers_detached(member);
}

static void open_remote(struct run *run, struct flow *flow)
{
	struct lnd_error why;
	int err;

	flow->remote.peer = flow->peer;
	flow->remote.timeout_ns = GREETING_NS;
	err = remote_greet(&flow->remote, &why);
	if (!err && flow->spec->op == DRILL_PUT)
		err = remote_open(&flow->remote, flow->spec->most_size, flow->spec->inflight, &why);
	if (err)
		run_fail(run, -EOPNOTSUPP, "%s: %s", flow->to->spec->name, why.text);
}

/* Only the far end knows what became of PUTs to it. */
static void close_remote(struct run *run, struct flow *flow)
{
	const char *name = flow->to->spec->name;
	struct target_tally tally;
	struct lnd_error why;
	uint64_t lost;

	if (!flow->from->node || remote_close(&flow->remote, flow->acknowledged, &tally, &why)) {
		rule_break(run, RULE_LOST, "%s could not say what it received: %s", name,
			   flow->from->node ? why.text : "its peer is down");
		return;
	}
	lost = later(flow->acknowledged, tally.delivered) - tally.delivered;
	judge_count(run, flow->spec, flow->spec->start, DRILL_LOST, lost);
	judge_count(run, flow->spec, flow->spec->start, DRILL_DUPLICATED, tally.duplicated);
	judge_count(run, flow->spec, flow->spec->start, DRILL_CORRUPT, tally.corrupt);
	if (lost)
		rule_break(run, RULE_LOST, "%s acknowledged PUTs that it does not have", name);
	if (tally.duplicated)
		rule_break(run, RULE_DUPLICATED, "%s received PUTs twice", name);
	if (tally.corrupt)
		rule_break(run, RULE_CORRUPT, "%s received wrong bytes", name);
}

void workload_start(struct run *run)
{
	struct workload *workload = run->workload;

	for (size_t i = 0; i < workload->flow_count && !run->error; i++) {
		struct flow *flow = &workload->flows[i];

		if (flow->to->spec->kind == DRILL_NODE_EXTERNAL && flow->spec->op != DRILL_PING)
			open_remote(run, flow);
		wake_at(flow, flow->due);
	}
	workload->has_started = true;
}

void workload_drained(struct run *run)
{
	if (run->workload->is_draining)
		run->fabric->pause(run);
}

static void drain(struct run *run, const uint64_t *count, uint64_t patience)
{
	uint64_t deadline = run_now(run) + patience;

	run->workload->is_draining = true;
	while (*count && run_now(run) < deadline && !run_is_stopped(run) &&
	       !run->broken[RULE_VIOLATION].kind)
		run->fabric->advance(run, deadline);
	run->workload->is_draining = false;
}

void workload_finish(struct run *run)
{
	struct workload *workload = run->workload;
	uint64_t longest = 0;

	for (size_t i = 0; i < run->drill->traffic_count; i++) {
		const struct drill_traffic *spec = &run->drill->traffic[i];

		longest = later(longest,
				spec->timeout ?:
					spec->from->tunables.lnet_transaction_timeout * LND_SEC);
	}
	/* Let the nodes see that the faults have ended. */
	run->fabric->advance(run, run_now(run) + LND_MSEC);
	drain(run, &workload->pending, longest + LATE_COMPLETION_NS);
	drain(run, &workload->awaited, run->fabric->is_virtual ? longest : LATE_ARRIVAL_NS);
	transfers_write_off(run);
	for (size_t i = 0; i < workload->flow_count && !run->error; i++)
		if (workload->flows[i].remote.slots)
			close_remote(run, &workload->flows[i]);
}

void workload_close(struct run *run)
{
	if (!run->workload)
		return;
	transfers_free(run->workload);
	for (uint32_t i = 0; i < run->drill->member_count; i++)
		inboxes_free(&run->members[i]);
	free(run->workload->strays.addr);
	free(run->workload->payload);
	free(run->workload->flows);
	free(run->workload);
}
