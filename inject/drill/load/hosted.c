// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Load that an agent makes: lst between kernel nodes, and I/O to files. */
#include "inject/drill/hosts.h"
#include "inject/drill/load/load.h"
#include "model/nid.h"

#include <errno.h>
#include <sys/param.h>

/* An lst session is led by its target. */
static struct run_host *maker_of(const struct drill_flow *flow)
{
	return flow->to->host;
}

static struct json_object *order_for(const struct drill_flow *flow, const char *what)
{
	struct json_object *order = message_to_do(what);

	json_put_number(order, "load", flow - flow->to->run->workload->flows);
	return order;
}

/* The first of @member's NIDs that is on a net of @other's, or else its first. */
static lnd_nid_t nid_towards(const struct member *member, const struct member *other)
{
	for (size_t ours = 0; ours < member->spec->nid_count; ours++)
		for (size_t theirs = 0; theirs < other->spec->nid_count; theirs++)
			if (nid_net(member_nid(member, ours)) == nid_net(member_nid(other, theirs)))
				return member_nid(member, ours);
	return member_nid(member, 0);
}

static void describe_lst(const struct drill_flow *flow, struct json_object *job)
{
	const struct drill_traffic *spec = flow->spec;
	struct json_object *senders = json_put_array(job, "senders");

	json_put_text(job, "kind", "lst");
	json_put_text(job, "op", spec->op == FLOW_PUT ? "put" : "get");
	message_put_nid(job, "nid", nid_towards(flow->to, flow->from));
	for (uint32_t i = 0; flow->from->index + i < spec->from->count; i += spec->to->count)
		message_put_nid(message_add_item(senders), "nid",
				nid_towards(flow->from + i, flow->to));
}

static void describe_files(const struct drill_flow *flow, struct json_object *job)
{
	const struct drill_traffic *spec = flow->spec;
	struct json_object *nids = json_put_array(job, "server");
	const struct host_facts *server;

	json_put_text(job, "kind", "file");
	json_put_text(job, "dir", spec->dir);
	json_put_number(job, "interval", spec->interval);
	json_put_flag(job, "lustre", spec->from->kind == DRILL_NODE_KERNEL);
	if (!spec->server)
		return;
	/* Clients may know it by a NID that the drill leaves out. */
	server = &flow->to->run->members[spec->server->first_member].host->agent->facts;
	for (size_t i = 0; i < server->rail_count; i++)
		message_put_nid(message_add_item(nids), "nid", server->rails[i].nid);
}

void hosted_open(struct drill_flow *flow)
{
	const struct drill_traffic *spec = flow->spec;
	struct json_object *job = order_for(flow, "load");
	struct workload *workload = flow->to->run->workload;

	json_put_number(job, "size", spec->most_size);
	json_put_number(job, "inflight", spec->inflight);
	if (drill_traffic_is_lst(spec))
		describe_lst(flow, job);
	else
		describe_files(flow, job);
	flow->is_hosted = true;
	workload->preparing++;
	workload->hosted++;
	agent_tell(maker_of(flow)->agent, job);
}

static void go(void *ctx)
{
	const struct drill_flow *flow = ctx;

	agent_tell(maker_of(flow)->agent, order_for(flow, "go"));
}

void hosted_stop(struct drill_flow *flow)
{
	agent_tell(maker_of(flow)->agent, order_for(flow, "halt"));
}

static void halt(void *ctx)
{
	hosted_stop(ctx);
}

void hosted_start(struct drill_flow *flow)
{
	struct run *run = flow->to->run;

	script_at(run, flow->spec->start, go, flow);
	if (flow->spec->stop < run->drill->duration)
		script_at(run, flow->spec->stop, halt, flow);
}

void hosted_finish(struct drill_flow *flow)
{
	if (flow->is_hosted)
		rule_break(flow->to->run, RULE_FLAWS + FLAW_LOST,
			   "the load of line %u, on %s, did not come to its end", flow->spec->line,
			   flow->to->party.name);
}

bool hosted_has_older_io(struct drill_flow *flow, uint64_t time)
{
	if (flow->oldest >= time)
		return false;
	if (!flow->is_draining && drill_traffic_is_lst(flow->spec))
		agent_tell(maker_of(flow)->agent, order_for(flow, "drain"));
	flow->is_draining = true;
	return true;
}

/* Within the flow's own time, since clocks and pipes blur its edges. */
static uint64_t by_drill_clock(const struct drill_flow *flow, uint64_t time)
{
	struct run *run = flow->to->run;
	uint64_t began = time == LND_NEVER ? run_now(run) : run->fabric->then(run, time);

	return MIN(MAX(began, flow->spec->start), flow->spec->stop + script_lag(run) - 1);
}

static void report_failures(const struct drill_flow *flow, struct json_object *progress)
{
	const char *what = message_text(progress, "what");
	struct run *run = flow->to->run;
	struct lnd_event ev;

	lnd_event_init(&ev, LND_EV_OP_FAILED);
	LND_EVENT_SET(&ev, time, run->fabric->wall(run));
	LND_EVENT_SET_TEXT(&ev, host,
			   flow->from->spec->count == 1 || !flow->spec->to ?
				   flow->from->party.name :
				   flow->spec->from->name);
	LND_EVENT_SET(&ev, source, LND_SOURCE_INJECTOR);
	LND_EVENT_SET_TEXT(&ev, op,
			   !flow->spec->to	      ? "file" :
			   flow->spec->op == FLOW_PUT ? "put" :
							"get");
	LND_EVENT_SET(&ev, count, message_number(progress, "failed"));
	if (flow->spec->to)
		LND_EVENT_SET(&ev, peer, nid_towards(flow->to, flow->from));
	if (message_number(progress, "errno"))
		LND_EVENT_SET(&ev, error, message_number(progress, "errno"));
	if (*what)
		LND_EVENT_SET_TEXT(&ev, detail, what);
	run_report(run, &ev);
}

static void count(struct drill_flow *flow, struct json_object *progress)
{
	static const enum tally_count ends[] = { TALLY_DELIVERED, TALLY_FAILED, TALLY_LOST,
						 TALLY_CORRUPT };
	struct run *run = flow->to->run;
	const char *what = message_text(progress, "what");
	uint64_t began = by_drill_clock(
		flow, agent_time(maker_of(flow)->agent, message_number(progress, "began")));

	for (size_t i = 0; i < sizeof(ends) / sizeof(*ends); i++) {
		uint64_t amount = message_number(progress, drill_count_names[ends[i]]);

		if (!amount)
			continue;
		if (!flow->flow.begun)
			flow->first_began = began;
		flow->last_began = MAX(flow->last_began, began);
		flow->flow.finished = flow->flow.begun += amount;
		judge_count(run, flow->spec, began, TALLY_SENT, amount);
		judge_count(run, flow->spec, began, ends[i], amount);
		workload_note_end(flow, ends[i] == TALLY_DELIVERED);
		if (ends[i] == TALLY_LOST || ends[i] == TALLY_CORRUPT)
			rule_break(run,
				   RULE_FLAWS + (ends[i] == TALLY_LOST ? FLAW_LOST : FLAW_CORRUPT),
				   "on %s, %s", flow->to->party.name, what);
	}
	judge_count(run, flow->spec, began, TALLY_MAX_STALL, message_number(progress, "longest"));
	if (message_number(progress, "failed"))
		report_failures(flow, progress);
	if (message_number(progress, "oldest")) {
		flow->oldest =
			agent_time(maker_of(flow)->agent, message_number(progress, "oldest"));
		flow->is_draining = false;
	}
	flow->flow.delivered += message_number(progress, "delivered");
	flow->flow.bytes += message_number(progress, "bytes");
}

static void end(struct drill_flow *flow)
{
	struct run *run = flow->to->run;

	flow->is_hosted = false;
	if (!--run->workload->hosted && run->workload->draining)
		run->fabric->pause(run);
}

static void take_end(struct drill_flow *flow, const char *error)
{
	struct run *run = flow->to->run;
	const char *host = agent_name(maker_of(flow)->agent);

	end(flow);
	if (!*error)
		return;
	run->unmeasured |= DRILL_COUNTS_OF_UNFINISHED;
	if (!run->is_playing) {
		run_fail(run, -EIO, "line %u: on %s: %s", flow->spec->line, host, error);
		return;
	}
	rule_break(run, RULE_HOST, "the load of line %u ended on %s: %s", flow->spec->line, host,
		   error);
	run_cut_short(run);
}

void hosted_take_progress(struct run_host *host, struct json_object *message)
{
	struct workload *workload = host->run->workload;
	uint64_t number = message_number(message, "load");
	const char *stage = message_text(message, "stage");
	struct drill_flow *flow;

	if (!workload || number >= workload->flow_count)
		return;
	flow = &workload->flows[number];
	if (!flow->is_hosted || maker_of(flow) != host)
		return;
	if (!strcmp(stage, "ready"))
		workload->preparing--;
	else if (*stage)
		take_end(flow, message_text(message, "error"));
	else if (host->run->is_playing)
		count(flow, message);
}

void hosted_write_off(struct run_host *host)
{
	struct workload *workload = host->run->workload;

	for (struct drill_flow *f = workload->flows; f < workload->flows + workload->flow_count;
	     f++) {
		if (f->is_hosted)
			host->run->unmeasured |= DRILL_COUNTS_OF_UNFINISHED;
		if (f->is_hosted && maker_of(f) == host)
			end(f);
	}
}

/* The first flow of agents that @host is an end of; failing that, unless it @must_be_lst, any. */
static struct drill_flow *flow_of(const struct run_host *host, bool must_be_lst)
{
	struct workload *workload = host->run->workload;
	const struct drill_node *node = host->member->spec;
	struct drill_flow *any = NULL;

	for (size_t i = 0; host->run->is_playing && i < workload->flow_count; i++) {
		struct drill_flow *flow = &workload->flows[i];

		if (must_be_lst ? !drill_traffic_is_lst(flow->spec) :
				  flow->spec->from->kind != DRILL_NODE_KERNEL)
			continue;
		if (flow->spec->from == node || flow->spec->to == node)
			return flow;
		any = any ?: flow;
	}
	return must_be_lst ? NULL : any;
}

void hosted_count_resends(struct run_host *host, struct reading resends)
{
	const struct drill_flow *flow = flow_of(host, false);

	if (flow && resends.known)
		judge_count(host->run, flow->spec, by_drill_clock(flow, LND_NEVER), TALLY_RESENT,
			    resends.value);
	else if (flow)
		host->run->unmeasured |= 1U << TALLY_RESENT;
}

void hosted_count_bad_bulks(struct run_host *host, uint64_t bulks)
{
	const struct drill_flow *flow = flow_of(host, true);

	if (!flow)
		return;
	judge_count(host->run, flow->spec, by_drill_clock(flow, LND_NEVER), TALLY_CORRUPT, bulks);
	rule_break(host->run, RULE_FLAWS + FLAW_CORRUPT,
		   "lst on %s found bad data; its kernel's log has the place",
		   host->member->party.name);
}
