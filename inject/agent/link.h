/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* A runner's line to each of its agents. Errors are as in agents.h. */
#ifndef INJECT_AGENT_LINK_H
#define INJECT_AGENT_LINK_H

#include "inject/agent/agents.h"
#include "inject/agent/message.h"
#include "util/launch.h"

#define AGENT_ANSWER_NS (100 * LND_SEC)

struct agent {
	struct host_facts facts;
	struct lnd_error failure;   /* "" while it is there */
	struct json_object *answer; /* the last */
	struct json_object *lifelines;

	/* While this is set, it gets all other messages, and silence means that the host is lost.
	 */
	message_fn listener;
	void *ctx;

	struct launched child;
	struct inflow inflow;
	unsigned int awaited;  /* answers */
	uint64_t asked, heard; /* by CLOCK_MONOTONIC */
	struct {
		uint64_t asked, asked_before, answered; /* since the epoch */
		uint64_t time;				/* that it told */
		bool is_awaited;
	} clock;
};

struct agents {
	struct agents_opts opts;
	struct agent *all[AGENTS_MAX];
	size_t count;
};

/* NULL if it was not started. */
struct agent *agents_find(const struct agents *agents, const char *host);

/* Its greeting is awaited like an answer. A failure to start is left in it. */
void agent_start(struct agent *agent, const struct agents_opts *opts);
void agent_stop(struct agent *agent);

/* "oss01", or "this host". */
const char *agent_name(const struct agent *agent);

/* Send @request, and free it. A failure is left in the agent. */
void agent_tell(struct agent *agent, struct json_object *request);

/* The same, for one that takes an answer. */
void agent_ask(struct agent *agent, struct json_object *request);

/* The answer goes to its @clock, and is awaited only while it has no listener. */
void agent_ask_time(struct agent *agent);

/* Take what has come from any agent, waiting up to @ms for the first of it. */
void agents_listen(struct agents *agents, int ms);

/* Until no answer is awaited. Returns 0 or, if it @heeds_stop, -EINTR. */
int agents_await(struct agents *agents, bool heeds_stop, struct lnd_error *why);

/* Whether it is there, and its last answer was no error. */
int agent_check(const struct agent *agent, struct lnd_error *why);

/* One of its times, by our clock. */
static inline uint64_t agent_time(const struct agent *agent, uint64_t time)
{
	return time - agent->facts.clock_offset;
}

/* Read the NIs in an agent's facts or state. Returns how many. */
size_t agent_read_rails(struct json_object *message, struct host_rail rails[LND_MAX_NIS]);

#endif
