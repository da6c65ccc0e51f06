// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "cli/command.h"
#include "model/bundle.h"
#include "report/bundle/hosts.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { KEY_HOSTS = 'w', KEY_OUTPUT = 'o', KEY_TIMEOUT = 256, KEY_FANOUT };

struct collect {
	struct hostlist hosts;
	struct fanout fanout;
	const char *output, *program;
	bool debug_log;
};

static void check_options(const struct collect *collect, struct argp_state *state)
{
	if (!collect->output)
		argp_error(state, "name the bundle, as with -o site.tar.gz");
	if (!collect->hosts.count && (collect->fanout.launch.command || collect->program))
		argp_error(state, "--launch and --program are for other hosts; add --hosts");
	if (collect->fanout.timeout_ns < LND_SEC || collect->fanout.timeout_ns > 3600 * LND_SEC)
		argp_error(state, "--timeout is from 1s to 60m");
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct collect *collect = state->input;
	struct lnd_error why;

	switch (key) {
	case KEY_HOSTS:
		if (hostlist_add(&collect->hosts, arg, &why))
			exit(command_fail(STATUS_USAGE, "--hosts: %s", why.text));
		return 0;
	case KEY_OUTPUT:
		collect->output = arg;
		return 0;
	case KEY_TIMEOUT:
		collect->fanout.timeout_ns = option_duration("--timeout", arg);
		return 0;
	case KEY_FANOUT:
		collect->fanout.width = option_number("--fanout", arg, 1, FANOUT_MAX);
		return 0;
	case ARGP_KEY_END:
		check_options(collect, state);
		return 0;
	default:
		return option_store(key, arg, state);
	}
}

static const struct argp_option options[] = {
	{ "output", KEY_OUTPUT, "FILE", 0,
	  "The bundle: a tar, compressed if FILE ends in .gz, .xz, .zst or .bz2", 0 },
	{ "hosts", KEY_HOSTS, "RANGE", 0,
	  "These hosts, such as 'oss[01-16],mds1', and not this one", 0 },
	{ "launch", SETS(struct collect, fanout.launch.command), "COMMAND", 0,
	  "How to run a program on {host}, such as 'srun -w {host}' (default ssh)", 0 },
	{ "program", SETS(struct collect, program), "PATH", 0,
	  "Where lndtrace is on those hosts, if not on their PATH", 0 },
	{ "fanout", KEY_FANOUT, "N", 0, "Ask this many hosts at once (default 32)", 0 },
	{ "timeout", KEY_TIMEOUT, "TIME", 0, "Give each host this long (default 60s)", 0 },
	{ "debug-log", SETS(struct collect, debug_log), NULL, 0,
	  "Take LNet's debug buffer too, which empties it", 0 },
	{ 0 },
};

static const struct argp argp = {
	.options = options,
	.parser = parse_option,
	.doc = "Save the kernel log, LNet's state, routes and settings, port counters and versions of this host or of many, for 'explain', 'check' and 'show'. It changes nothing on them.\v"
	       "The exit status is 1 if a host did not answer or something of it is missing, and 3 if no host answered.\n\n"
	       "Examples:\n"
	       "  sudo lndtrace collect -o node.tar.gz\n"
	       "  lndtrace collect --hosts 'oss[01-16]' --launch 'ssh {host} sudo -n' -o site.tar.gz",
};

static int add_host(void *context, struct fanout_result *result)
{
	return bundle_add_host(context, result);
}

static int gather(struct collect *collect)
{
	struct bundle_hosts bundle = { .warn = command_warn };
	struct lnd_error why;
	size_t answered;
	int err;

	if (bundle_file_open(collect->output, &bundle.file, &why))
		return command_fail(STATUS_USAGE, "%s", why.text);
	command_catch_signals();
	collect->fanout.context = &bundle;
	err = fanout_run(&collect->fanout, &collect->hosts);
	bundle_hosts_free(&bundle);
	answered = bundle.whole + bundle.partial;
	if (bundle_file_close(bundle.file, !err && answered, &why))
		return command_fail(STATUS_UNABLE, "%s", why.text);
	if (err || !answered)
		return command_fail(STATUS_UNABLE, "%s, so %s was not written",
				    err ? strerror(-err) : "no host answered", collect->output);
	command_warn("wrote %s; hosts: %zu whole, %zu in part, %zu did not answer", collect->output,
		     bundle.whole, bundle.partial, bundle.silent);
	return bundle.partial || bundle.silent ? STATUS_PROBLEM : STATUS_OK;
}

static int run(int argc, char **argv)
{
	char timeout[48];
	char *agent[] = { "/proc/self/exe", "agent", "collect", timeout, NULL, NULL };
	struct collect collect = { .fanout = { .launch.argv = agent,
					       .width = 32,
					       .timeout_ns = 60 * LND_SEC,
					       .max_bytes = BUNDLE_HOST_MAX,
					       .done = add_host } };
	struct lnd_error why;
	int status;

	command_parse(&argp, argc, argv, &collect);
	snprintf(timeout, sizeof(timeout), "--timeout=%" PRIu64 "ms",
		 (uint64_t)(collect.fanout.timeout_ns / LND_MSEC));
	if (collect.hosts.count)
		agent[0] = (char *)(collect.program ?: "lndtrace");
	if (collect.debug_log)
		agent[4] = "--debug-log";
	if (launch_check(&collect.fanout.launch, &why))
		status = command_fail(STATUS_USAGE, "%s", why.text);
	else
		status = gather(&collect);
	hostlist_free(&collect.hosts);
	return status;
}

COMMAND(collect, "save what explain and check need, from this host or many", &argp, run);
