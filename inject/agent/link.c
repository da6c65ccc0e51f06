// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "inject/agent/link.h"

#include "util/stop.h"
#include "util/units.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#define CLOCK_EVERY_NS (500 * LND_MSEC)
#define LEAST_STEP_NS  (100 * LND_MSEC)
#define MOST_SLEW      6 /* two clocks part by one in this many, if chrony slews both at its fastest */
#define READS_A_TURN   16
#define LAST_WORDS_MS  500
#define NOT_FOUND      127

const char *agent_name(const struct agent *agent)
{
	return *agent->facts.name ? agent->facts.name : "this host";
}

struct agent *agents_find(const struct agents *agents, const char *host)
{
	for (size_t i = 0; i < agents->count; i++)
		if (!strcmp(agents->all[i]->facts.name, host))
			return agents->all[i];
	return NULL;
}

void agent_start(struct agent *agent, const struct agents_opts *opts)
{
	const char *host = *agent->facts.name ? agent->facts.name : NULL;
	const char *program = host ? opts->program ?: "lndtrace" : "/proc/self/exe";
	char *argv[] = { (char *)program, "agent", "drill", NULL };

	agent->failure.text[0] = agent->facts.lndtrace[0] = '\0';
	agent->awaited = !launch_start(&(struct launch){ opts->launch, argv }, host, &agent->child,
				       &agent->failure);
	agent->asked = agent->heard = clock_ns(CLOCK_MONOTONIC);
	memset(&agent->clock, 0, sizeof(agent->clock));
}

void agent_stop(struct agent *agent)
{
	launch_end(&agent->child);
	free(agent->inflow.text);
	agent->inflow = (struct inflow){ 0 };
	agent->awaited = 0;
}

static void lose(struct agent *agent, const char *cause)
{
	if (!*agent->failure.text)
		lnd_fail(&agent->failure, 0, "%s", cause);
	agent_stop(agent);
}

static void explain_end(struct agent *agent)
{
	const char *remedy = "", *complaint = agent->child.complaint;
	int status = 0;

	for (int ms = 0; ms < LAST_WORDS_MS && !launch_has_ended(&agent->child, &status); ms++)
		usleep(1000);
	for (int reads = 0; reads < READS_A_TURN && launch_read_complaint(&agent->child);)
		reads++;
	if (WIFEXITED(status) && WEXITSTATUS(status) == NOT_FOUND)
		remedy = "; install lndtrace there, or say where it is with --program";
	/* A release without this job refuses it as bad usage. */
	if (!*agent->facts.lndtrace && WIFEXITED(status) && WEXITSTATUS(status) == 2)
		remedy = "; its lndtrace may be too old for drills, and this one is " LND_VERSION;
	if (!*agent->failure.text)
		lnd_fail(&agent->failure, 0, "%s%s", *complaint ? complaint : "its agent has ended",
			 remedy);
	agent_stop(agent);
}

void agent_tell(struct agent *agent, struct json_object *request)
{
	/* If it has ended, reading tells why. */
	if (!*agent->failure.text && message_write(agent->child.in, request) == -ETIMEDOUT)
		lose(agent, "it takes no more requests");
	json_object_put(request);
}

void agent_ask(struct agent *agent, struct json_object *request)
{
	agent->asked = clock_ns(CLOCK_MONOTONIC);
	agent_tell(agent, request);
	agent->awaited += !*agent->failure.text;
}

void agent_ask_time(struct agent *agent)
{
	agent->clock.asked_before = agent->clock.asked;
	agent->clock.asked = clock_ns(CLOCK_REALTIME);
	agent->clock.answered = 0;
	agent->clock.is_awaited = !agent->listener;
	(agent->clock.is_awaited ? agent_ask : agent_tell)(agent, message_to_do("clock"));
}

/*
 * It read its clock between our question and its answer, so an offset outside those bounds is
 * wrong. Neither end follows its system's steps, but a machine can be paused.
 */
static void take_time(struct agent *agent, uint64_t time)
{
	uint64_t now = clock_ns(CLOCK_REALTIME), ours = agent_time(agent, time);
	int64_t moved = (int64_t)(ours - MIN(MAX(ours, agent->clock.asked), now));

	agent->clock.answered = now;
	agent->clock.time = time;
	agent->awaited -= agent->clock.is_awaited;
	agent->clock.is_awaited = false;
	if (agent->listener &&
	    (uint64_t)llabs(moved) > LEAST_STEP_NS + (now - agent->clock.asked_before) / MOST_SLEW)
		lnd_fail(&agent->failure, 0,
			 "its clock stepped %s by %s, as when a machine is paused, so its times "
			 "cannot be trusted",
			 moved < 0 ? "back" : "ahead", duration_str(llabs(moved)).text);
	else
		agent->facts.clock_offset += moved;
}

static void take_greeting(struct agent *agent, struct json_object *hello)
{
	MESSAGE_COPY(agent->facts.lndtrace, hello, "lndtrace");
	if (message_number(hello, "agent") != AGENT_PROTOCOL || !*agent->facts.lndtrace)
		lnd_fail(&agent->failure, 0,
			 "its lndtrace, %s, does not fit this one, " LND_VERSION
			 "; install the same on both",
			 *agent->facts.lndtrace ? agent->facts.lndtrace : "of no known version");
	agent->awaited = 0;
	json_object_put(agent->answer);
	agent->answer = NULL;
}

static void take_message(void *ctx, struct json_object *message)
{
	struct json_object *answer = message_part(message, "answer", json_type_object);
	struct agent *agent = ctx;

	if (!*agent->facts.lndtrace) {
		if (message_reading(message, "agent").known)
			take_greeting(agent, message);
	} else if (message_reading(answer, "time").known) {
		take_time(agent, message_number(answer, "time"));
	} else if (answer && agent->awaited) {
		agent->awaited--;
		json_object_put(agent->answer);
		agent->answer = json_object_get(answer);
	} else if (agent->listener) {
		agent->listener(agent->ctx, message);
	}
}

static void hear(struct agent *agent)
{
	int got = 0;

	for (int reads = 0; reads < READS_A_TURN && got >= 0; reads++)
		got = messages_read(agent->child.out, &agent->inflow, take_message, agent);
	agent->heard = clock_ns(CLOCK_MONOTONIC);
	if (got == -EPIPE)
		explain_end(agent);
	else if ((got < 0 && got != -EAGAIN) || *agent->failure.text)
		lose(agent, "it sent a line that is too long");
}

static void mind_silence(struct agent *agent, uint64_t now)
{
	if (agent->awaited ? now > agent->asked + AGENT_ANSWER_NS :
			     agent->listener && now > agent->heard + AGENT_LEASE_NS)
		lose(agent, "it has fallen silent");
	/* The question also shows it that we are still here. */
	else if (agent->listener && agent->clock.answered &&
		 clock_ns(CLOCK_REALTIME) > agent->clock.asked + CLOCK_EVERY_NS)
		agent_ask_time(agent);
}

void agents_listen(struct agents *agents, int ms)
{
	struct pollfd fds[2 * AGENTS_MAX];
	uint64_t now;

	for (size_t i = 0; i < agents->count; i++) {
		fds[2 * i] = (struct pollfd){ agents->all[i]->child.out, POLLIN, 0 };
		fds[2 * i + 1] = (struct pollfd){ agents->all[i]->child.err, POLLIN, 0 };
	}
	if (poll(fds, 2 * agents->count, ms) < 0)
		return;
	now = clock_ns(CLOCK_MONOTONIC);
	for (size_t i = 0; i < agents->count; i++) {
		struct agent *agent = agents->all[i];

		if (fds[2 * i + 1].revents)
			launch_read_complaint(&agent->child);
		if (fds[2 * i].revents)
			hear(agent);
		if (!*agent->failure.text)
			mind_silence(agent, now);
	}
}

int agents_await(struct agents *agents, bool heeds_stop, struct lnd_error *why)
{
	for (size_t i = 0; i < agents->count; i++) {
		while (agents->all[i]->awaited) {
			if (heeds_stop && stop_requested)
				return lnd_fail(why, -EINTR, "interrupted");
			agents_listen(agents, 100);
		}
	}
	return 0;
}

int agent_check(const struct agent *agent, struct lnd_error *why)
{
	const char *error = message_text(agent->answer, "error");

	if (*agent->failure.text)
		return lnd_fail(why, -EIO, "cannot reach %s: %s", agent_name(agent),
				agent->failure.text);
	return *error ? lnd_fail(why, -EIO, "%s: %s", agent_name(agent), error) : 0;
}

size_t agent_read_rails(struct json_object *message, struct host_rail rails[LND_MAX_NIS])
{
	struct json_object *item;
	size_t count = 0;

	MESSAGE_EACH(item, message, "rails")
	{
		struct host_rail *rail = &rails[count];

		if (count == LND_MAX_NIS)
			break;
		*rail = (struct host_rail){ .nid = message_nid(item, "nid"),
					    .port = message_number(item, "port"),
					    .is_up = message_tri(item, "up"),
					    .health = message_reading(item, "health") };
		MESSAGE_COPY(rail->device, item, "device");
		MESSAGE_COPY(rail->netdev, item, "netdev");
		count += rail->nid != 0;
	}
	return count;
}
