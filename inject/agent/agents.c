// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "inject/agent/link.h"
#include "util/clock.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define CLOCK_TRIES    5
#define MOST_LIFELINES 16 /* of one agent */
#define PARTING_NS     (2 * LND_SEC)

int agents_open(const struct agents_opts *opts, struct agents **out, struct lnd_error *why)
{
	char *argv[] = { (char *)opts->program, NULL };
	int err = launch_check(&(struct launch){ opts->launch, argv }, why);

	if (err)
		return err;
	*out = calloc(1, sizeof(**out));
	if (!*out)
		return lnd_fail(why, -ENOMEM, "out of memory");
	(*out)->opts = *opts;
	clock_keep_steady(clock_boot_time());
	return 0;
}

void agents_close(struct agents *agents)
{
	uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + PARTING_NS;
	int status;

	for (size_t i = 0; agents && i < agents->count; i++) {
		close(agents->all[i]->child.in);
		agents->all[i]->child.in = -1;
	}
	for (size_t i = 0; agents && i < agents->count; i++) {
		struct agent *agent = agents->all[i];

		while (!launch_has_ended(&agent->child, &status) &&
		       clock_ns(CLOCK_MONOTONIC) < deadline)
			usleep(1000);
		agent_stop(agent);
		json_object_put(agent->answer);
		json_object_put(agent->lifelines);
		free(agent);
	}
	free(agents);
}

/* Each agent takes three, and the usual limit is 1,024. */
static void allow_descriptors(void)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_NOFILE, &limit) && limit.rlim_cur < 4UL * AGENTS_MAX)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

/* One that was lost is started again. */
static int start(struct agents *agents, const char *host, struct agent **out, struct lnd_error *why)
{
	*out = agents_find(agents, host);
	if (*out && !*(*out)->failure.text)
		return 0;
	if (*host && (!hostlist_name_is_plain(host) || strlen(host) >= HOST_NAME_CHARS))
		return lnd_fail(why, -EINVAL, "'%.80s' is no host's name", host);
	if (!*out && agents->count == AGENTS_MAX)
		return lnd_fail(why, -EINVAL, "a run reaches at most %d hosts", AGENTS_MAX);
	if (!*out) {
		*out = calloc(1, sizeof(**out));
		if (!*out)
			return lnd_fail(why, -ENOMEM, "out of memory");
		memcpy((*out)->facts.name, host, strlen(host) + 1);
		agents->all[agents->count++] = *out;
	}
	agent_start(*out, &agents->opts);
	return 0;
}

static int check_all(struct agent *const *some, size_t count, struct lnd_error *why)
{
	struct lnd_error first = { "" };
	size_t failed = 0;

	for (size_t i = 0; i < count; i++)
		if (*some[i]->failure.text)
			agent_check(some[i], failed++ ? NULL : &first);
	if (failed > 1)
		return lnd_fail(why, -EIO, "%s (and %zu more of these %zu hosts)", first.text,
				failed - 1, count);
	return failed ? lnd_fail(why, -EIO, "%s", first.text) : 0;
}

/* Frees @request. */
static int ask_all(struct agents *agents, struct agent *const *some, size_t count,
		   struct json_object *request, struct lnd_error *why)
{
	for (size_t i = 0; i < count; i++)
		agent_ask(some[i], json_object_get(request));
	json_object_put(request);
	return agents_await(agents, true, why) ?: check_all(some, count, why);
}

static void take_facts(struct agent *agent)
{
	struct json_object *answer = agent->answer, *item;
	struct host_facts *facts = &agent->facts;

	MESSAGE_COPY(facts->hostname, answer, "hostname");
	MESSAGE_COPY(facts->kernel, answer, "kernel");
	MESSAGE_COPY(facts->lustre, answer, "lustre");
	MESSAGE_COPY(facts->lustre_tools, answer, "lustre_tools");
	MESSAGE_COPY(facts->unread.text, answer, "gap");
	facts->has_lnet = message_tri(answer, "lnet") == TRI_TRUE;
	facts->forwards = message_tri(answer, "forwards");
	facts->rail_count = agent_read_rails(answer, facts->rails);
	facts->setting_count = 0;
	MESSAGE_EACH(item, answer, "settings")
	{
		struct host_setting *setting = &facts->settings[facts->setting_count];

		if (facts->setting_count == HOST_MAX_SETTINGS)
			break;
		MESSAGE_COPY(setting->name, item, "name");
		MESSAGE_COPY(setting->value, item, "value");
		facts->setting_count++;
	}
	json_object_put(agent->lifelines);
	agent->lifelines = json_object_get(answer);
}

/* The quickest round trip errs least. */
static int measure_clocks(struct agents *agents, struct agent *const *some, size_t count,
			  struct lnd_error *why)
{
	int err = 0;

	for (int tries = 0; tries < CLOCK_TRIES && !err; tries++) {
		for (size_t i = 0; i < count; i++)
			agent_ask_time(some[i]);
		err = agents_await(agents, true, why) ?: check_all(some, count, why);
		for (size_t i = 0; i < count && !err; i++) {
			struct agent *agent = some[i];
			uint64_t half = (agent->clock.answered - agent->clock.asked) / 2;

			if (!*agent->facts.name || (tries && half >= agent->facts.clock_error))
				continue;
			agent->facts.clock_error = half;
			agent->facts.clock_offset =
				(int64_t)(agent->clock.time - (agent->clock.asked + half));
		}
	}
	return err;
}

static struct json_object *all_lifelines(const struct agents *agents)
{
	struct json_object *request = message_to_do("spare"), *item;
	struct json_object *list = json_put_array(request, "lifelines");

	for (size_t i = 0; i < agents->count; i++)
		MESSAGE_EACH(item, agents->all[i]->lifelines, "lifelines")
	if (item_index < MOST_LIFELINES)
		json_object_array_add(list, json_object_get(item));
	return request;
}

static int get_to_know(struct agents *agents, struct agent *const *some, size_t count,
		       struct lnd_error *why)
{
	int err = agents_await(agents, true, why) ?:
			  ask_all(agents, some, count, message_to_do("facts"), why);

	for (size_t i = 0; i < count && !err; i++)
		take_facts(some[i]);
	return err						?:
		       measure_clocks(agents, some, count, why) ?:
		       ask_all(agents, some, count, all_lifelines(agents), why);
}

int agents_reach(struct agents *agents, const char *const *hosts, size_t count,
		 struct lnd_error *why)
{
	struct agent *some[AGENTS_MAX] = { 0 }, *agent;
	size_t found = 0;

	allow_descriptors();
	agents_listen(agents, 0);
	for (size_t i = 0; i < count; i++) {
		int err = start(agents, hosts[i], &agent, why);
		size_t place = 0;

		if (err)
			return err;
		while (place < found && some[place] != agent)
			place++;
		if (place == found)
			some[found++] = agent;
	}
	return get_to_know(agents, some, found, why);
}

const struct host_facts *agents_facts(const struct agents *agents, const char *host)
{
	const struct agent *agent = agents_find(agents, host);

	return agent && agent->lifelines ? &agent->facts : NULL;
}

int agents_foresee(struct agents *agents, const char *host, const struct lnd_fault *fault,
		   struct foresight *out, struct lnd_error *why)
{
	struct agent *agent = agents_find(agents, host);
	struct json_object *request;
	int err;

	if (!agent)
		return lnd_fail(why, -EINVAL, "%s has not been reached", host);
	request = message_to_do("foresee");
	message_put_fault(request, fault);
	json_put_flag(request, "force", agents->opts.force);
	err = ask_all(agents, &agent, 1, request, why);
	if (err)
		return err;
	MESSAGE_COPY(out->why.text, agent->answer, "error");
	MESSAGE_COPY(out->hits, agent->answer, "hits");
	out->impact = message_part(agent->answer, "impact", json_type_object);
	if (message_tri(agent->answer, "needs_yes") == TRI_TRUE)
		out->verdict = FORESEEN_NEEDS_YES;
	else
		out->verdict = *out->why.text ? FORESEEN_REFUSED : FORESEEN_FINE;
	return 0;
}
