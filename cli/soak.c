// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "cli/command.h"
#include "inject/drill/drill.h"
#include "inject/soak/report.h"

#include <errno.h>
#include <lnd/sim.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEFAULT_SEEDS	 1000
#define DEFAULT_FAILURES 5

#define SPACED_NAME(constant, name, meaning) " " name
#define ADAPTER_NAMES			     LND_SIM_ADAPTERS(SPACED_NAME)

enum { OPT_SEEDS = 256, OPT_SEED, OPT_TIME, OPT_MAX_FAILURES, OPT_ADAPTER };

struct request {
	struct soak_opts opts;
	struct soak_report report;
	bool has_seed, print;
};

static const struct argp_option options[] = {
	{ "seeds", OPT_SEEDS, "N", 0, "Run N seeds (1000; with --time, no limit)", 0 },
	{ "seed", OPT_SEED, "FIRST", 0, "Start at this seed (1); by itself, run only that one", 0 },
	{ "time", OPT_TIME, "TIME", 0, "Start no seed after this much real time", 0 },
	{ "adapter", OPT_ADAPTER, "NAME", 0,
	  "Simulate only one adapter (each in turn) of:" ADAPTER_NAMES, 0 },
	{ "jobs", 'j', "N", 0, "Run N seeds at once (one for each core)", 0 },
	{ "max-failures", OPT_MAX_FAILURES, "N", 0, "Start no seed after N have failed (5)", 0 },
	{ "output", 'o', "DIR", 0, "Write failing drills here (the current folder)", 0 },
	{ "print", SETS(struct request, print), NULL, 0,
	  "Print the first seed's drill, and run nothing", 0 },
	{ "json", SETS(struct request, report.json), NULL, 0,
	  "Print each failure, and then a summary, as JSON lines", 0 },
	{ 0 },
};

static const char *adapter_named(const char *text)
{
	const char *const *name = drill_adapter_names;

	while (*name && strcmp(*name, text) != 0)
		name++;
	return *name;
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct request *request = state->input;
	struct soak_opts *opts = &request->opts;

	switch (key) {
	case OPT_SEEDS:
		opts->seeds = option_number("--seeds", arg, 1, SOAK_MOST_SEED);
		return 0;
	case OPT_SEED:
		opts->first_seed = option_number("--seed", arg, 0, SOAK_MOST_SEED);
		request->has_seed = true;
		return 0;
	case OPT_TIME:
		opts->time_limit = option_duration("--time", arg);
		if (!opts->time_limit)
			argp_error(state, "--time must be more than 0, such as 10m");
		return 0;
	case OPT_ADAPTER:
		opts->adapter = adapter_named(arg);
		if (!opts->adapter)
			argp_error(state, "--adapter is '%.40s', but must be one of:" ADAPTER_NAMES,
				   arg);
		return 0;
	case 'j':
		opts->jobs = option_number("--jobs", arg, 1, SOAK_MOST_JOBS);
		return 0;
	case OPT_MAX_FAILURES:
		opts->max_failures = option_number("--max-failures", arg, 1, SOAK_MOST_SEED);
		return 0;
	case 'o':
		request->report.folder = arg;
		return 0;
	default:
		return option_store(key, arg, state);
	}
}

static const struct argp parser = {
	.options = options,
	.parser = parse_option,
	.doc = "Run the LND core through seeded random drills on the simulator. Each seed picks "
	       "nodes, tunables, traffic and faults, heals everything and demands progress. One "
	       "that fails is shrunk to a small drill that 'lndtrace run' reproduces."
	       "\vExample:\n  lndtrace soak --seeds 2000",
};

static int print_drill(const struct soak_opts *opts)
{
	struct plan plan;
	char *yaml;

	plan_generate(&plan, opts->first_seed, opts->adapter);
	yaml = plan_to_yaml(&plan);
	if (!yaml)
		return command_fail(STATUS_UNABLE, "no memory for a drill");
	fputs(yaml, stdout);
	free(yaml);
	return STATUS_OK;
}

static int prepare_folder(const char *folder)
{
	struct stat info;

	if ((mkdir(folder, 0777) && errno != EEXIST) || stat(folder, &info) || access(folder, W_OK))
		return command_fail(STATUS_USAGE, "cannot write to %s: %s; choose another with -o",
				    folder, strerror(errno));
	if (!S_ISDIR(info.st_mode))
		return command_fail(STATUS_USAGE, "%s is not a folder; choose another with -o",
				    folder);
	return STATUS_OK;
}

static unsigned int usable_cores(void)
{
	cpu_set_t cores;

	if (sched_getaffinity(0, sizeof(cores), &cores))
		return MAX(MIN(sysconf(_SC_NPROCESSORS_ONLN), SOAK_MOST_JOBS), 1);
	return MIN(CPU_COUNT(&cores), SOAK_MOST_JOBS);
}

static int run(int argc, char **argv)
{
	struct request request = { .opts = { .first_seed = 1,
					     .max_failures = DEFAULT_FAILURES,
					     .jobs = usable_cores(),
					     .progress = soak_report_progress,
					     .failure = soak_report_failure,
					     .ctx = &request.report },
				   .report = { .opts = &request.opts, .warn = command_warn } };
	struct soak_opts *opts = &request.opts;
	struct soak_totals totals;
	struct lnd_error why;
	int err;

	command_parse(&parser, argc, argv, &request);
	if (request.print)
		return print_drill(opts);
	if (request.report.folder && prepare_folder(request.report.folder))
		return STATUS_USAGE;
	if (!opts->seeds)
		opts->seeds = opts->time_limit ? SOAK_MOST_SEED :
			      request.has_seed ? 1 :
						 DEFAULT_SEEDS;
	command_catch_signals();
	err = soak_run(opts, &totals, &why);
	soak_report_totals(&request.report, &totals);
	if (err)
		return command_fail(STATUS_UNABLE, "%s", why.text);
	if (totals.failures)
		return STATUS_PROBLEM;
	/* Seeds that were counted on and never ran have not passed. */
	return totals.interrupted && opts->seeds != SOAK_MOST_SEED ? STATUS_UNABLE : STATUS_OK;
}

COMMAND(soak, "run seeded random drills on the simulator", &parser, run);
