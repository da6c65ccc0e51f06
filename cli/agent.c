// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "cli/command.h"
#include "inject/agent/load/worker.h"
#include "inject/agent/serve/serve.h"
#include "loader/collect/host.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SYSTEM_PATH "/usr/local/sbin:/usr/sbin:/sbin:/usr/bin:/bin"

struct agent {
	const char *job, *timeout;
	bool debug_log;
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	switch (key) {
	case ARGP_KEY_ARG:
		/* An agent starts "load" itself. */
		if (state->arg_num || (strcmp(arg, "collect") != 0 && strcmp(arg, "drill") != 0 &&
				       strcmp(arg, "load") != 0))
			argp_error(state, "the job is 'collect' or 'drill'");
		((struct agent *)state->input)->job = arg;
		return 0;
	case ARGP_KEY_NO_ARGS:
		argp_error(state, "name the job, which is 'collect' or 'drill'");
		return 0;
	default:
		return option_store(key, arg, state);
	}
}

static const struct argp_option options[] = {
	{ "timeout", SETS(struct agent, timeout), "TIME", 0,
	  "End collect after this long (default 60s)", 0 },
	{ "debug-log", SETS(struct agent, debug_log), NULL, 0,
	  "Take LNet's debug buffer too, which empties it", 0 },
	{ 0 },
};

static const struct argp argp = {
	.options = options,
	.parser = parse_option,
	.args_doc = "collect|drill",
	.doc = "Do this host's part of 'lndtrace collect' or of a drill, which start it, and answer in JSON lines.\v"
	       "Example:\n  ssh oss01 lndtrace agent collect",
};

/* The path of a login that is not interactive often lacks lnetctl's folder. */
static void extend_path(void)
{
	const char *path = getenv("PATH");
	char *longer;

	if (asprintf(&longer, "%s%s" SYSTEM_PATH, path ?: "", path ? ":" : "") < 0)
		return;
	setenv("PATH", longer, 1);
	free(longer);
}

static int run(int argc, char **argv)
{
	struct agent agent = { .timeout = "60s" };

	command_parse(&argp, argc, argv, &agent);
	extend_path();
	if (!strcmp(agent.job, "load"))
		_exit(worker_main() ? STATUS_UNABLE : STATUS_OK);
	/* A login's scripts may have left a line open. */
	putchar('\n');
	if (!strcmp(agent.job, "drill")) {
		command_catch_signals();
		agent_serve();
		/* Its threads still run, and nobody is left to read of a failure. */
		_exit(STATUS_OK);
	}
	/* Whoever started it may be gone, and cannot end it from afar. */
	alarm(option_duration("--timeout", agent.timeout) / LND_SEC + 1);
	answer_host(stdout, agent.debug_log);
	return STATUS_OK;
}

COMMAND(agent, "do one host's part of collect or of a drill", &argp, run);
