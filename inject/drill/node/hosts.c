// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Beginning and ending a run on its hosts, and what they say in between. */
#include "inject/drill/hosts.h"

#include "inject/drill/load/load.h"
#include "inject/drill/node/realtime.h"
#include "model/nid.h"
#include "readers/recording/event.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

static void keep(struct json_object **kept, struct json_object *message)
{
	json_object_put(*kept);
	*kept = json_object_get(message);
}

static struct member *member_with(struct run *run, lnd_nid_t nid)
{
	uint32_t index;
	size_t rail;

	return drill_node_with(run->drill, nid, &index, &rail) ? run_member_with(run, nid, &rail) :
								 NULL;
}

static void count_stalls(struct run_host *host, const struct lnd_event *ev)
{
	if (!LND_EVENT_HAS(ev, peer) || !member_with(host->run, ev->peer))
		return;
	if (ev->kind == LND_EV_STALL) {
		host->stalls++;
		host->stalled_peer = ev->peer;
	} else if (ev->kind == LND_EV_STALL_END && host->stalls) {
		host->stalls--;
	}
}

static void take_event(struct run_host *host, struct json_object *message)
{
	const struct member *owner;
	struct lnd_event ev;

	if (event_from_json(message, &ev) < 0 || !LND_EVENT_HAS(&ev, time))
		return;
	owner = LND_EVENT_HAS(&ev, nid) ? member_with(host->run, ev.nid) : NULL;
	if (!owner || owner->host != host)
		owner = host->member;
	LND_EVENT_SET(&ev, time, agent_time(host->agent, ev.time));
	LND_EVENT_SET_TEXT(&ev, host, owner->party.name);
	count_stalls(host, &ev);
	realtime_traced_event(&ev, host->run);
}

static bool runs_lst(const struct run_host *host)
{
	const struct drill *drill = host->run->drill;
	const struct drill_node *node = host->member->spec;

	for (const struct drill_traffic *t = drill->traffic;
	     t < drill->traffic + drill->traffic_count; t++)
		if (drill_traffic_is_lst(t) && (t->from == node || t->to == node))
			return true;
	return false;
}

static void note_gaps(struct run_host *host, uint64_t lost_events, bool has_log_gap)
{
	struct run *run = host->run;

	for (struct member *m = run->members; m < run->members + run->drill->member_count; m++) {
		if (m->host != host)
			continue;
		m->lost_events = MAX(m->lost_events, lost_events);
		m->has_log_gap |= has_log_gap;
	}
	/* lst tells of bad data only there. */
	if (has_log_gap && runs_lst(host))
		run->unmeasured |= 1U << TALLY_CORRUPT;
}

static void take_tick(struct run_host *host, struct json_object *message)
{
	bool has_log_gap = message_tri(message, "log_gap") == TRI_TRUE;
	uint64_t lost = message_number(message, "lost");

	if (!host->tick)
		host->lost_before = lost;
	if (has_log_gap || lost > host->lost_before + host->member->lost_events)
		note_gaps(host, lost - host->lost_before, has_log_gap);
	keep(&host->tick, message);
	if (message_number(message, "bad_bulks"))
		hosted_count_bad_bulks(host, message_number(message, "bad_bulks"));
}

static void take_state(struct run_host *host, struct json_object *message)
{
	struct reading before = message_reading(host->state, "resends");
	struct reading now = message_reading(message, "resends");

	/* Anyone may set LNet's counters back to zero. */
	if (now.value >= before.value)
		now.value -= before.value;
	now.known &= before.known;
	hosted_count_resends(host, now);
	if (!host->first_state)
		keep(&host->first_state, message);
	keep(&host->state, message);
}

static void take_message(void *ctx, struct json_object *message)
{
	struct run_host *host = ctx;

	host->heard = host->run->fabric->wall(host->run);
	if (*message_text(message, "event"))
		take_event(host, message);
	else if (message_reading(message, "tick").known)
		take_tick(host, message);
	else if (message_reading(message, "state").known)
		take_state(host, message);
	else if (message_reading(message, "strike").known)
		host_take_strike(host, message);
	else if (message_reading(message, "load").known)
		hosted_take_progress(host, message);
}

static void report_blindness(const struct run_host *host)
{
	struct run *run = host->run;
	struct lnd_event ev;

	lnd_event_init(&ev, LND_EV_BLIND);
	LND_EVENT_SET(&ev, time, MAX(host->heard, run->result->history.start));
	LND_EVENT_SET(&ev, source, LND_SOURCE_INJECTOR);
	LND_EVENT_SET_TEXT(&ev, name, agent_name(host->agent));
	LND_EVENT_SET_TEXT(&ev, cause, "host lost");
	for (struct member *m = run->members; m < run->members + run->drill->member_count; m++) {
		LND_EVENT_SET_TEXT(&ev, host, m->party.name);
		if (m->host == host)
			run_report(run, &ev);
	}
}

static void note_loss(struct run_host *host)
{
	struct run *run = host->run;
	struct lnd_error why;

	host->is_lost = true;
	if (!run->is_playing) {
		run_fail(run, agent_check(host->agent, &why), "%s", why.text);
		return;
	}
	report_blindness(host);
	rule_break(run, RULE_HOST, "%s was lost: %s; its faults end on time, and its load stops",
		   agent_name(host->agent), host->agent->failure.text);
	for (struct strike *strike = run->strikes; strike; strike = strike->next)
		strike->active &= strike->member->host != host;
	hosted_write_off(host);
	run_cut_short(run);
}

void hosts_listen(struct run *run, int ms)
{
	if (run->host_count)
		agents_listen(run->opts->agents, ms);
	for (struct run_host *host = run->hosts; host < run->hosts + run->host_count; host++)
		if (*host->agent->failure.text && !host->is_lost)
			note_loss(host);
}

uint64_t hosts_horizon(const struct run *run)
{
	uint64_t horizon = LND_NEVER;

	for (const struct run_host *host = run->hosts; host < run->hosts + run->host_count; host++)
		if (!host->is_lost && host->tick)
			horizon = MIN(horizon,
				      agent_time(host->agent, message_number(host->tick, "tick")));
	return horizon;
}

void hosts_catch_up(struct run *run)
{
	uint64_t now = run->fabric->wall(run);

	for (struct run_host *host = run->hosts; host < run->hosts + run->host_count; host++) {
		host->changed = now;
		if (host->member->spec->kind == DRILL_NODE_KERNEL)
			host_await_state(host);
	}
	/* A host that has fallen silent must not hold us. */
	while (hosts_horizon(run) < now && run->fabric->wall(run) < now + LND_SEC &&
	       !run_is_stopped(run))
		hosts_listen(run, 100);
}

/* Those of the members on @host or, with NULL, of all. */
static void put_nids(struct run *run, const struct run_host *host, struct json_object *list)
{
	for (const struct member *m = run->members; m < run->members + run->drill->member_count;
	     m++)
		for (size_t rail = 0; (!host || m->host == host) && rail < m->spec->nid_count;
		     rail++)
			message_put_nid(message_add_item(list), "nid", member_nid(m, rail));
}

void hosts_watch_peers(struct run *run, bool watches)
{
	struct json_object *request = message_to_do("peers");

	if (watches && run->host_count)
		put_nids(run, NULL, json_put_array(request, "peers"));
	for (size_t i = 0; i < run->host_count; i++)
		agent_tell(run->hosts[i].agent, json_object_get(request));
	json_object_put(request);
}

static void check_lnet(struct member *member)
{
	const struct agent *agent = member->host->agent;
	int err = *agent->facts.name ? -EIO : -EOPNOTSUPP; /* a host was named for its LNet */

	if (!agent->facts.has_lnet)
		run_fail(member->run, err, "%s is the LNet of %s, which is not loaded",
			 member->party.name, agent_name(agent));
	for (size_t rail = 0; rail < member->spec->nid_count; rail++) {
		size_t found = 0;

		while (found < agent->facts.rail_count &&
		       agent->facts.rails[found].nid != member_nid(member, rail))
			found++;
		if (found == agent->facts.rail_count)
			run_fail(member->run, err,
				 "the LNet of %s has no NI %s; leave 'nids' out to take those that "
				 "it has. %s",
				 agent_name(agent), nid_str(member_nid(member, rail)).text,
				 agent->facts.unread.text);
	}
}

static void seat(struct run *run, struct member *member)
{
	struct agent *agent =
		agents_find(run->opts->agents, drill_node_host(member->spec, member->index));

	if (!agent->listener) {
		agent->listener = take_message;
		agent->ctx = &run->hosts[run->host_count];
		run->hosts[run->host_count++] =
			(struct run_host){ .run = run, .agent = agent, .member = member };
	}
	member->host = agent->ctx;
	if (member->spec->kind == DRILL_NODE_KERNEL)
		check_lnet(member);
}

static void ask_to_begin(struct run_host *host)
{
	struct json_object *request = message_to_do("begin");

	put_nids(host->run, host, json_put_array(request, "rails"));
	json_put_flag(request, "trace", !host->run->opts->agents->opts.no_trace);
	json_put_flag(request, "lst", runs_lst(host));
	agent_ask(host->agent, request);
}

static void take_beginning(struct run_host *host)
{
	struct agent *agent = host->agent;
	struct lnd_error why;

	if (agent_check(agent, &why))
		run_fail(host->run, -EIO, "%s", why.text);
	MESSAGE_COPY(agent->facts.not_traced.text, agent->answer, "not_traced");
	agent->facts.is_traced = !*agent->facts.not_traced.text;
	keep(&host->beginning, agent->answer);
}

int hosts_open(struct run *run)
{
	struct member *end = run->members + run->drill->member_count;
	struct drill_history *history = &run->result->history;
	struct lnd_error why;

	if (!run->drill->hosted_count)
		return 0;
	if (!run->drill->agents || run->drill->agents != run->opts->agents)
		return run_fail(run, -EINVAL, "the drill was not bound to its hosts");
	run->hosts = run_alloc(run, run->drill->hosted_count, sizeof(*run->hosts));
	for (struct member *member = run->members; member < end && !run->error; member++)
		if (member->spec->ops->has_agent)
			seat(run, member);
	for (size_t i = 0; i < run->host_count && !run->error; i++)
		ask_to_begin(&run->hosts[i]);
	if (!run->error && agents_await(run->opts->agents, true, &why))
		run_fail(run, -EINTR, "%s", why.text);
	for (size_t i = 0; i < run->host_count && !run->error; i++)
		take_beginning(&run->hosts[i]);
	for (struct member *member = run->members; member < end && !run->error; member++)
		if (member->host)
			history->hosts[history->host_count++] =
				(struct host_history){ member->spec, member->index,
						       member->host->agent->facts };
	if (!run->error)
		hosts_catch_up(run);
	return run->error;
}

void hosts_close(struct run *run)
{
	for (size_t i = 0; i < run->host_count; i++)
		agent_ask(run->hosts[i].agent, message_to_do("end"));
	if (run->host_count)
		agents_await(run->opts->agents, false, NULL);
	for (struct run_host *host = run->hosts; host < run->hosts + run->host_count; host++) {
		host->agent->listener = NULL;
		json_object_put(host->tick);
		json_object_put(host->state);
		json_object_put(host->first_state);
		json_object_put(host->beginning);
	}
	free(run->hosts);
	run->hosts = NULL;
	run->host_count = 0;
}
