// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* A step's faults on a host that has an agent, which guards them and sees to their end. */
#include "inject/drill/hosts.h"
#include "inject/host/fault.h"
#include "util/units.h"

#include <errno.h>

static struct json_object *request_for(const char *what, const struct run *run,
				       const struct drill_step *step, lnd_nid_t nid)
{
	struct json_object *request = message_to_do(what);
	struct lnd_fault fault = step->fault;

	fault.nid = nid;
	if (step->shape == LND_SHAPE_ONCE)
		fault.duration_ns = 0;
	if (!fault.kind) {
		fault.kind = LND_FAULT_BLACKHOLE;
		fault.probability = step->share;
	}
	message_put_fault(request, &fault);
	json_put_flag(request, "yes", run->opts->hit_others);
	json_put_flag(request, "force", run->opts->force);
	return request;
}

static void fail_step(struct run *run, const struct drill_step *step, const struct agent *agent,
		      const char *cause)
{
	run_fail(run, -EIO, "line %u: on %s: %s", step->line, agent_name(agent), cause);
}

static void try_guards(struct run *run, const struct drill_step *step, size_t rail)
{
	struct member *first = &run->members[step->node->first_member + step->first];
	struct lnd_error why;

	for (struct member *m = first; m < first + step->count; m++)
		agent_ask(m->host->agent, request_for("foresee", run, step,
						      step->fault.nid ?: member_nid(m, rail)));
	if (agents_await(run->opts->agents, true, &why))
		run_fail(run, -EINTR, "%s", why.text);
	hosts_listen(run, 0);
	for (struct member *m = first; m < first + step->count; m++)
		if (*message_text(m->host->agent->answer, "error"))
			fail_step(run, step, m->host->agent,
				  message_text(m->host->agent->answer, "error"));
}

static const char *obstacle_to(const struct drill_step *step, unsigned int ways, enum drill_way way)
{
	if (!(ways & ~HOST_BY_PRELOAD) || step->via == DRILL_VIA_PROCESS)
		return "it exists only inside a process";
	if (step->via && step->via != way)
		return "it cannot be done that way; leave 'via' out";
	if (step->fault.upon || step->fault.count)
		return "'upon' and 'count' work only inside a process";
	if (drill_step_is_aimed(step) && way != DRILL_VIA_LNET)
		return "it hits a whole port, and takes no 'peer' or 'probability'";
	return step->node->nid_count ? NULL : "it has no 'nids' to aim at";
}

enum drill_way host_choose_way(struct run *run, const struct drill_step *step)
{
	unsigned int ways = host_fault_ways(step->fault.kind ?: LND_FAULT_BLACKHOLE);
	enum drill_way way = ways & HOST_IN_LNET   ? DRILL_VIA_LNET :
			     ways & HOST_BY_MODULE ? DRILL_VIA_MODULE :
						     DRILL_VIA_REAL;
	const char *obstacle = obstacle_to(step, ways, way);

	if (obstacle)
		run_fail(run, -EOPNOTSUPP, "line %u: cannot do %s to %s: %s", step->line,
			 step->name, step->node->name, obstacle);
	for (size_t rail = 0; rail < (step->fault.nid ? 1 : step->node->nid_count) && !run->error;
	     rail++)
		try_guards(run, step, rail);
	return way;
}

void host_strike(struct strike *strike)
{
	struct json_object *request = request_for("strike", strike->run, strike->step, strike->nid);

	strike->active = true;
	json_put_number(request, "strike", strike->number);
	agent_tell(strike->member->host->agent, request);
}

void host_undo(struct strike *strike)
{
	struct json_object *request = message_to_do("undo");

	json_put_number(request, "strike", strike->number);
	agent_tell(strike->member->host->agent, request);
	/* The agent gives up on an undo that hangs. */
	while (strike->active && !strike->member->host->is_lost)
		hosts_listen(strike->run, 100);
}

bool host_strike_is_changing(const struct strike *strike)
{
	uint64_t lasts =
		strike->step->shape == LND_SHAPE_ONCE ? 0 : strike->step->fault.duration_ns;

	return strike->active &&
	       (!strike->told || clock_ns(CLOCK_REALTIME) > strike->started + lasts);
}

void host_take_strike(struct run_host *host, struct json_object *message)
{
	const char *stage = message_text(message, "stage"), *error = message_text(message, "error");
	uint64_t time = agent_time(host->agent, message_number(message, "time"));
	struct strike *strike = host->run->strikes;

	while (strike && strike->number != message_number(message, "strike"))
		strike = strike->next;
	if (!strike || strike->member->host != host)
		return;
	host->changed = strike->over = clock_ns(CLOCK_REALTIME);
	if (!strcmp(stage, "start")) {
		strike_tell(strike, LND_EV_FAULT_START, time);
	} else if (!strcmp(stage, "end")) {
		strike->hits = message_reading(message, "hits");
		if (strike->step->shape != LND_SHAPE_ONCE || strike->hits.known)
			strike_tell(strike, LND_EV_FAULT_END, time);
	} else {
		strike->active = false;
		if (*error)
			fail_step(host->run, strike->step, host->agent, error);
	}
}
