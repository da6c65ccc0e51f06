// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "inject/agent/serve/serve.h"

#include "inject/agent/serve/parts.h"
#include "util/clock.h"
#include "util/stop.h"
#include "util/text.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#define STRIKE_MS  10
#define QUIET_MS   500
#define IDLE_NS	   (3600 * LND_SEC) /* outside a drill, a person may be reading a question */
#define CLEANUP_NS (20 * LND_SEC)   /* then the loads are left to finish by themselves */
#define STUCK_S	   120

static bool is_in_drill;

static int tell_time(struct exchange *exchange)
{
	json_put_number(exchange->answer, "time", clock_ns(CLOCK_REALTIME));
	return 0;
}

static int begin(struct exchange *exchange)
{
	is_in_drill = true;
	return watch_begin(exchange);
}

static int end(struct exchange *exchange)
{
	uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + CLEANUP_NS;
	struct pollfd fds[AGENT_MAX_LOADS];

	(void)exchange;
	for (;;) {
		bool has_loads = loads_tend(true, fds);

		if (!strikes_tend(true) && (!has_loads || clock_ns(CLOCK_MONOTONIC) > deadline))
			break;
		usleep(STRIKE_MS * 1000);
	}
	watch_end();
	is_in_drill = false;
	return 0;
}

static const struct {
	const char *name;
	int (*serve)(struct exchange *exchange);
	bool is_answered;
} requests[] = {
	{ "clock", tell_time, true },	    { "facts", survey_facts, true },
	{ "spare", lifelines_spare, true }, { "foresee", strikes_foresee, true },
	{ "begin", begin, true },	    { "end", end, true },
	{ "peers", watch_peers, false },    { "strike", strikes_start, false },
	{ "undo", strikes_undo, false },    { "load", loads_open, false },
	{ "go", loads_order, false },	    { "drain", loads_order, false },
	{ "halt", loads_halt, false },
};

static void take_request(void *ctx, struct json_object *request)
{
	(void)ctx;
	for (size_t i = 0; i < ARRAY_SIZE(requests); i++) {
		struct exchange exchange = { .request = request };
		struct json_object *message;

		if (strcmp(requests[i].name, message_text(request, "do")) != 0)
			continue;
		message = json_object_new_object();
		exchange.answer = json_put_object(message, "answer");
		if (requests[i].serve(&exchange))
			json_put_text(exchange.answer, "error", exchange.why.text);
		if (requests[i].is_answered)
			message_say(message);
		else
			json_object_put(message);
	}
}

static void introduce(void)
{
	struct json_object *hello = message_of("agent", AGENT_PROTOCOL);

	json_put_text(hello, "lndtrace", LND_VERSION);
	message_say(hello);
}

void agent_serve(void)
{
	uint64_t heard = clock_ns(CLOCK_MONOTONIC);
	struct inflow inflow = { 0 };
	int got = 0;

	/* The end of its input tells it as well, and lets it undo its faults. */
	prctl(PR_SET_PDEATHSIG, 0);
	signal(SIGPIPE, SIG_IGN);
	clock_keep_steady(clock_boot_time());
	introduce();
	while ((got >= 0 || got == -EAGAIN) && !stop_requested) {
		struct pollfd fds[1 + AGENT_MAX_LOADS] = { { STDIN_FILENO, POLLIN, 0 } };
		size_t count;

		/* Output to a runner that is cut off can block. Faults and loads end without us. */
		alarm(STUCK_S);
		count = 1 + loads_tend(false, fds + 1);
		poll(fds, count, strikes_tend(false) ? STRIKE_MS : QUIET_MS);
		if (fds->revents) {
			got = messages_read(STDIN_FILENO, &inflow, take_request, NULL);
			heard = clock_ns(CLOCK_MONOTONIC);
		} else if (clock_ns(CLOCK_MONOTONIC) - heard >
			   (is_in_drill ? AGENT_LEASE_NS : IDLE_NS)) {
			break;
		}
	}
	end(NULL);
	free(inflow.text);
}
