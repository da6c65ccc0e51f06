// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* A drill's traffic: when each flow of service/traffic.h sends, and how it all ends. */
#include "inject/agent/load/worker.h"
#include "inject/drill/hosts.h"
#include "inject/drill/load/load.h"
#include "util/text.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

/* After a failure a flow waits, so that one that fails at once cannot spin. */
#define FIRST_BACKOFF_NS (LND_MSEC)
#define MOST_BACKOFF_NS	 (100 * LND_MSEC)

#define LATE_COMPLETION_NS (5 * LND_SEC) /* past an operation's deadline, it is lost */
#define LATE_ARRIVAL_NS	   (2 * LND_SEC) /* and so is a PUT, this long after its completion */
#define GREETING_NS	   (10 * LND_SEC)

static void back_off(struct drill_flow *flow)
{
	uint64_t now = run_now(flow->from->run);

	if (now < flow->resume)
		return;
	flow->backoff = MIN(MAX(2 * flow->backoff, FIRST_BACKOFF_NS), MOST_BACKOFF_NS);
	flow->resume = now + flow->backoff;
}

static bool may_send(const struct drill_flow *flow)
{
	const struct member *from = flow->from;

	return from->party.node && !from->party.stopping && !from->has_left && !from->run->ended &&
	       flow->flow.begun - flow->flow.finished < flow->spec->inflight &&
	       (!flow->spec->count || flow->flow.begun < flow->spec->count) &&
	       !run_is_stopped(from->run);
}

static void on_timer(void *ctx);

static void wake_at(struct drill_flow *flow, uint64_t when)
{
	if (flow->timer_is_set || script_time(flow->from->run, when) >= flow->spec->stop)
		return;
	flow->timer_is_set = true;
	run_at(flow->from->run, when, on_timer, flow);
}

static void cancel_what_is_due(void *ctx)
{
	struct drill_flow *flow = ctx;

	if (flow->from->party.node)
		flow_cancel(&flow->flow, run_now(flow->from->run) - flow->spec->cancel);
}

static void send_one(struct drill_flow *flow, uint64_t now)
{
	const struct drill_traffic *spec = flow->spec;
	struct run *run = flow->from->run;
	uint32_t spread = spec->most_size - spec->least_size;
	uint32_t len = spec->least_size + (spread ? run_random(run) % (spread + 1) : 0);
	bool is_first = !flow->flow.begun;
	int err = flow_begin(&flow->flow, len, (struct stamp){ now, run->fabric->stopwatch(run) });

	if (err == -ENOMEM)
		run_fail(run, err, "out of memory");
	if (err) {
		back_off(flow);
		return;
	}
	if (spec->cancel)
		run_at(run, now + spec->cancel, cancel_what_is_due, flow);
	if (is_first)
		flow->first_began = now;
	flow->last_began = now;
	flow->due += spec->interval;
}

static void send_what_is_due(struct drill_flow *flow)
{
	const struct drill_traffic *spec = flow->spec;
	struct run *run = flow->from->run;
	uint64_t now = run_now(run);
	uint64_t burst = spec->interval * spec->inflight;

	/* A flow that was held up catches up by no more than its window. */
	if (now > burst)
		flow->due = MAX(flow->due, now - burst);
	if (!flow->flow.begun && !script_has_come(run, spec->start))
		flow->due = MAX(flow->due, script_due(run, spec->start));
	while (script_time(run, now) < spec->stop && may_send(flow)) {
		uint64_t when = MAX(flow->due, flow->resume);

		if (when > now) {
			wake_at(flow, when);
			return;
		}
		send_one(flow, now);
	}
}

static void on_timer(void *ctx)
{
	struct drill_flow *flow = ctx;

	flow->timer_is_set = false;
	send_what_is_due(flow);
}

static struct run *run_of(struct traffic *traffic)
{
	return ((struct workload *)traffic)->run;
}

static void pause_if_drained(struct traffic *traffic)
{
	struct run *run = run_of(traffic);

	if (run->workload->draining && !*run->workload->draining)
		run->fabric->pause(run);
}

void workload_note_end(struct drill_flow *flow, bool succeeded)
{
	flow->from->run->workload->cold_flows -= flow->is_cold;
	flow->is_cold = false;
	flow->is_flowing = succeeded;
}

static void on_finished(struct flow *base, struct stamp stamp, int status)
{
	struct drill_flow *flow = (struct drill_flow *)base;
	struct run *run = flow->from->run;

	judge_count(run, flow->spec, stamp.began, TALLY_MAX_STALL,
		    run->fabric->stopwatch(run) - stamp.stopwatch);
	pause_if_drained(base->traffic);
	workload_note_end(flow, !status);
	if (status)
		back_off(flow);
	else
		flow->backoff = 0;
	send_what_is_due(flow);
}

static void on_count(struct traffic *traffic, const struct flow_spec *spec, uint64_t began,
		     enum tally_count count, uint64_t amount)
{
	struct run *run = run_of(traffic);

	judge_count(run, &run->drill->traffic[spec - traffic->specs], began, count, amount);
}

static void on_blame(struct traffic *traffic, enum flaw flaw, const char *what)
{
	rule_break(run_of(traffic), RULE_FLAWS + flaw, "%s", what);
}

static uint64_t traffic_now(struct traffic *traffic)
{
	return run_now(run_of(traffic));
}

static void on_returned(struct party *party, const void *addr, size_t len)
{
	struct member *member = (struct member *)party;

	if (member->run->fabric->returned)
		member->run->fabric->returned(member, addr, len);
}

static void call_later(struct traffic *traffic, uint64_t delay, void (*fn)(void *ctx), void *ctx)
{
	run_at(run_of(traffic), traffic_now(traffic) + delay, fn, ctx);
}

static const struct traffic_ops traffic_ops = {
	.count = on_count,
	.finished = on_finished,
	.blame = on_blame,
	.now = traffic_now,
	.returned = on_returned,
	.arrived = pause_if_drained,
	.later = call_later,
};

static void open_here(struct drill_flow *flow)
{
	if (flow_open(&flow->flow, NULL))
		run_fail(flow->from->run, -ENOMEM, "out of memory");
}

static void start_sending(struct drill_flow *flow)
{
	wake_at(flow, flow->due);
}

static void start_remote(struct drill_flow *flow)
{
	struct lnd_error why;

	flow->flow.remote.timeout_ns = GREETING_NS;
	if (remote_greet(&flow->flow.remote, &why) || flow_open(&flow->flow, &why))
		run_fail(flow->from->run, -EIO, "%s: %s", flow->to->spec->name, why.text);
	start_sending(flow);
}

/* Only the far end knows what became of PUTs to it. */
static void finish_remote(struct drill_flow *flow)
{
	struct lnd_error why = { "its peer is down" };

	if (!flow->from->party.node || flow_close(&flow->flow, flow->spec->start, &why))
		rule_break(flow->from->run, RULE_FLAWS + FLAW_LOST,
			   "%s could not say what it received: %s", flow->to->spec->name, why.text);
}

#define HOSTED \
	.open = hosted_open, .start = hosted_start, .stop = hosted_stop, .finish = hosted_finish

static const struct load_ops loads[] = {
	{ .ops = 1 << FLOW_PUT | 1 << FLOW_GET,
	  .from = 1 << DRILL_NODE_KERNEL,
	  .to = 1 << DRILL_NODE_KERNEL,
	  .unmeasured = 1 << TALLY_DUPLICATED,
	  HOSTED },
	{ .ops = 1 << DRILL_OP_FILE,
	  .from = 1 << DRILL_NODE_KERNEL,
	  .to = UINT32_MAX,
	  .unmeasured = 1 << TALLY_DUPLICATED,
	  HOSTED },
	{ .ops = 1 << DRILL_OP_FILE,
	  .from = 1 << DRILL_NODE_MACHINE,
	  .to = UINT32_MAX,
	  .unmeasured = 1 << TALLY_DUPLICATED | 1 << TALLY_RESENT,
	  HOSTED },
	{ .ops = 1 << FLOW_PUT | 1 << FLOW_GET,
	  .from = 1 << DRILL_NODE_LOCAL,
	  .to = 1 << DRILL_NODE_LOCAL,
	  .is_in_process = true,
	  .open = open_here,
	  .start = start_sending },
	{ .ops = 1 << FLOW_PUT,
	  .from = 1 << DRILL_NODE_LOCAL,
	  .to = 1 << DRILL_NODE_EXTERNAL,
	  .is_served = true,
	  .start = start_remote,
	  .finish = finish_remote },
	{ .ops = 1 << FLOW_GET,
	  .from = 1 << DRILL_NODE_LOCAL,
	  .to = 1 << DRILL_NODE_EXTERNAL,
	  .unmeasured = 1 << TALLY_DUPLICATED,
	  .is_served = true,
	  .start = start_remote },
	{ .ops = 1 << FLOW_PING,
	  .from = 1 << DRILL_NODE_LOCAL,
	  .to = UINT32_MAX,
	  .unmeasured = 1 << TALLY_DUPLICATED | 1 << TALLY_CORRUPT | 1 << TALLY_RESENT,
	  .start = start_sending },
};

const struct load_ops *load_ops_for(const struct drill_traffic *traffic)
{
	for (const struct load_ops *load = loads; load < loads + ARRAY_SIZE(loads); load++)
		if (load->ops >> traffic->op & load->from >> traffic->from->kind &
		    load->to >> (traffic->to ?: traffic->from)->kind & 1)
			return load;
	return NULL;
}

bool workload_is_warm(const struct run *run)
{
	return !run->workload->cold_flows;
}

uint64_t workload_pairs(struct run *run)
{
	uint32_t count = run->drill->member_count;
	uint32_t *last_sender = run_alloc(run, count, sizeof(*last_sender)); /* plus 1, by target */
	uint64_t pairs = 0;

	for (uint32_t i = 0; last_sender && i < count; i++) {
		for (struct drill_flow *flow = run->members[i].flows; flow; flow = flow->next) {
			uint32_t *last = &last_sender[flow->to - run->members];

			pairs += *last != i + 1 && !flow->from->has_left && !flow->to->has_left;
			*last = i + 1;
		}
	}
	free(last_sender);
	return pairs;
}

/* No flow names a file's server, or a router, so any flow may be theirs. */
uint64_t workload_hosted_payload(const struct member *member)
{
	const struct workload *workload = member->run->workload;
	uint64_t own = 0, all = 0;

	for (const struct drill_flow *f = workload->flows;
	     f < workload->flows + workload->flow_count; f++) {
		if (f->spec->from->kind != DRILL_NODE_KERNEL)
			continue;
		all += f->flow.bytes;
		own += f->spec->from == member->spec || f->spec->to == member->spec ?
			       f->flow.bytes :
			       0;
	}
	return (own ?: all) / member->spec->count;
}

void workload_operations(const struct member *member, uint64_t *begun, uint64_t *finished)
{
	const struct workload *workload = member->run->workload;

	*begun = *finished = 0;
	for (size_t i = 0; i < workload->flow_count; i++) {
		const struct drill_flow *flow = &workload->flows[i];

		if (flow->from != member && flow->to != member)
			continue;
		*begun += flow->flow.begun;
		*finished += flow->flow.finished;
	}
}

/* The first of the target's NIDs that the sender has a net for, or else a route to. */
static lnd_nid_t pick_peer(const struct member *from, const struct member *to)
{
	for (size_t theirs = 0; theirs < to->spec->nid_count; theirs++)
		for (size_t ours = 0; ours < from->spec->nid_count; ours++)
			if (lnd_nid_net(from->spec->nids[ours]) ==
			    lnd_nid_net(to->spec->nids[theirs]))
				return member_nid(to, theirs);
	for (size_t theirs = 0; theirs < to->spec->nid_count; theirs++)
		for (size_t i = 0; i < from->spec->route_count; i++)
			if (from->spec->routes[i].net == lnd_nid_net(to->spec->nids[theirs]))
				return member_nid(to, theirs);
	return 0;
}

static struct flow_spec flow_spec_of(const struct drill_traffic *spec)
{
	return (struct flow_spec){
		.from = spec->from->name,
		.to = spec->to ? spec->to->name : spec->dir,
		.op = spec->op,
		.buffer = spec->buffer,
		.end = spec->load->is_in_process ? spec->match : FLOW_REMOTE,
		.most_size = spec->most_size,
		.inflight = spec->inflight,
		.timeout = spec->timeout,
		.flags = spec->op == FLOW_PUT ? spec->ack * LND_OP_ACK : spec->exact * LND_OP_EXACT,
		.lacks_receipts = spec->from->route_count &&
				  spec->from->tunables.lnet_peer_discovery_disabled,
	};
}

/* Many senders at one rate are spread evenly over its interval. */
static void add_flow(struct run *run, const struct drill_traffic *spec, uint32_t index)
{
	struct workload *workload = run->workload;
	struct drill_flow *flow = &workload->flows[workload->flow_count++];
	const struct drill_node *to = spec->to ?: spec->from;

	flow->spec = spec;
	flow->from = &run->members[spec->from->first_member + index % spec->from->count];
	flow->to = &run->members[to->first_member + index % to->count];
	flow->flow =
		(struct flow){ .traffic = &workload->traffic,
			       .spec = &workload->specs[spec - run->drill->traffic],
			       .from = &flow->from->party,
			       .to = &flow->to->party,
			       .remote.peer = run_wire_nid(run, pick_peer(flow->from, flow->to)) };
	flow->first_began = flow->last_began = spec->start;
	flow->due = spec->start + spec->interval / drill_flow_count(spec) * index;
	flow->next = flow->from->flows;
	flow->from->flows = flow;
	flow->is_cold = !flow->due && !spec->from->start && !to->start;
	workload->cold_flows += flow->is_cold;
	if (spec->load->open)
		spec->load->open(flow);
}

int workload_open(struct run *run)
{
	const struct drill *drill = run->drill;
	struct workload *workload = run_alloc(run, 1, sizeof(*workload));
	size_t flows = 0;

	if (!workload)
		return run->error;
	run->workload = workload;
	for (size_t i = 0; i < drill->traffic_count; i++)
		flows += drill_flow_count(&drill->traffic[i]);
	workload->run = run;
	workload->flows = run_alloc(run, flows, sizeof(*workload->flows));
	workload->specs = run_alloc(run, drill->traffic_count, sizeof(*workload->specs));
	workload->traffic = (struct traffic){ .ops = &traffic_ops,
					      .specs = workload->specs,
					      .spec_count = drill->traffic_count };
	for (size_t i = 0; i < drill->traffic_count && !run->error; i++) {
		workload->specs[i] = flow_spec_of(&drill->traffic[i]);
		for (uint32_t index = 0; index < drill_flow_count(&drill->traffic[i]); index++)
			add_flow(run, &drill->traffic[i], index);
	}
	while (workload->preparing && !run_is_stopped(run))
		hosts_listen(run, 100);
	return run->error;
}

static int introduce(const struct member *from, const struct member *to)
{
	lnd_nid_t nids[LND_MAX_NIS];

	if (!from->spec->knows_peers || to->spec->nid_count == 1)
		return 0;
	for (size_t rail = 0; rail < to->spec->nid_count; rail++)
		nids[rail] = run_wire_nid(from->run, member_nid(to, rail));
	return lnd_peer_add(from->party.node, nids, to->spec->nid_count);
}

int workload_member_started(struct member *member)
{
	struct workload *workload = member->run->workload;
	int err = party_attach(&workload->traffic, &member->party);

	for (struct drill_flow *flow = member->flows; !err && flow; flow = flow->next) {
		flow->flow.remote.node = member->party.node;
		err = introduce(member, flow->to);
		if (workload->has_started)
			wake_at(flow, run_now(member->run));
	}
	return err;
}

void workload_start(struct run *run)
{
	struct workload *workload = run->workload;

	for (size_t i = 0; i < workload->flow_count && !run->error; i++)
		workload->flows[i].spec->load->start(&workload->flows[i]);
	workload->has_started = true;
}

static void drain(struct run *run, const uint64_t *count, uint64_t patience)
{
	uint64_t deadline = run_now(run) + patience;

	run->workload->draining = count;
	while (*count && run_now(run) < deadline && !run_is_stopped(run) &&
	       !run->broken[RULE_VIOLATION].kind)
		run->fabric->advance(run, deadline);
	run->workload->draining = NULL;
}

void workload_finish(struct run *run)
{
	struct workload *workload = run->workload;
	struct traffic *traffic = &workload->traffic;
	uint64_t longest = 0;

	for (size_t i = 0; i < run->drill->traffic_count; i++) {
		const struct drill_traffic *spec = &run->drill->traffic[i];
		uint64_t timeout =
			spec->timeout ?: spec->from->tunables.lnet_transaction_timeout * LND_SEC;

		longest = MAX(longest, timeout);
	}
	for (size_t i = 0; i < workload->flow_count; i++)
		if (workload->flows[i].spec->load->stop)
			workload->flows[i].spec->load->stop(&workload->flows[i]);
	/* Let the nodes see that the faults have ended. */
	run->fabric->advance(run, run_now(run) + LND_MSEC);
	drain(run, &traffic->pending, longest + LATE_COMPLETION_NS);
	drain(run, &traffic->awaited, run->fabric->is_virtual ? longest : LATE_ARRIVAL_NS);
	drain(run, &workload->hosted, WORKER_PATIENCE_NS + AGENT_LEASE_NS);
	traffic_write_off(traffic, run->fabric->stopwatch(run));
	for (size_t i = 0; i < workload->flow_count && !run->error; i++)
		if (workload->flows[i].spec->load->finish)
			workload->flows[i].spec->load->finish(&workload->flows[i]);
}

void workload_stop(struct run *run)
{
	if (run->workload)
		traffic_free(&run->workload->traffic);
}

void workload_close(struct run *run)
{
	if (!run->workload)
		return;
	free(run->workload->specs);
	free(run->workload->flows);
	free(run->workload);
}
