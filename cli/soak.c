// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "inject/soak/soak.h"

#include "cli/command.h"
#include "util/json.h"
#include "util/text.h"
#include "util/units.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEFAULT_SEEDS	 1000
#define DEFAULT_FAILURES 5
#define MOST_SEED	 (1ULL << 52) /* so that a seed plus a count is exact in JSON */
#define MOST_NAMESAKES	 1000
#define PLAIN_PROGRESS	 (10 * LND_SEC)

enum { OPT_SEEDS = 256, OPT_SEED, OPT_TIME, OPT_MAX_FAILURES };

struct request {
	struct soak_opts opts;
	const char *folder;
	bool has_seed, print, json;
	bool progress_shown;
	uint64_t last_progress;
};

static const struct argp_option options[] = {
	{ "seeds", OPT_SEEDS, "N", 0, "Run N seeds (1000; with --time, no limit)", 0 },
	{ "seed", OPT_SEED, "FIRST", 0, "Start at this seed (1); by itself, run only that one", 0 },
	{ "time", OPT_TIME, "TIME", 0, "Start no seed after this much real time", 0 },
	{ "jobs", 'j', "N", 0, "Run N seeds at once (one for each core)", 0 },
	{ "max-failures", OPT_MAX_FAILURES, "N", 0, "Start no seed after N have failed (5)", 0 },
	{ "output", 'o', "DIR", 0, "Write failing drills here (the current folder)", 0 },
	{ "print", SETS(struct request, print), NULL, 0,
	  "Print the first seed's drill, and run nothing", 0 },
	{ "json", SETS(struct request, json), NULL, 0,
	  "Print each failure, and then a summary, as JSON lines", 0 },
	{ 0 },
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct request *request = state->input;
	struct soak_opts *opts = &request->opts;

	switch (key) {
	case OPT_SEEDS:
		opts->seeds = option_number("--seeds", arg, 1, MOST_SEED);
		return 0;
	case OPT_SEED:
		opts->first_seed = option_number("--seed", arg, 0, MOST_SEED);
		request->has_seed = true;
		return 0;
	case OPT_TIME:
		opts->time_limit = option_duration("--time", arg);
		if (!opts->time_limit)
			argp_error(state, "--time must be more than 0, such as 10m");
		return 0;
	case 'j':
		opts->jobs = option_number("--jobs", arg, 1, SOAK_MOST_JOBS);
		return 0;
	case OPT_MAX_FAILURES:
		opts->max_failures = option_number("--max-failures", arg, 1, MOST_SEED);
		return 0;
	case 'o':
		request->folder = arg;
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

static void clear_progress(struct request *request)
{
	if (request->progress_shown)
		fputs("\r\033[K", stderr);
	request->progress_shown = false;
}

static void show_progress(void *ctx, const struct soak_totals *totals)
{
	struct request *request = ctx;
	bool fancy = text_is_fancy(stderr);

	if (!fancy && totals->elapsed - request->last_progress < PLAIN_PROGRESS)
		return;
	request->last_progress = totals->elapsed;
	clear_progress(request);
	fprintf(stderr, "%" PRIu64, totals->seeds);
	if (request->opts.seeds < MOST_SEED)
		fprintf(stderr, " of %" PRIu64, request->opts.seeds);
	fprintf(stderr, " seeds, %" PRIu64 " failed, %s%s", totals->failures,
		duration_str(totals->elapsed).text, fancy ? "" : "\n");
	request->progress_shown = fancy;
}

/* It never replaces a file, which somebody may have been editing. */
static FILE *create_drill(const char *folder, uint64_t seed, char path[PATH_MAX])
{
	FILE *file = NULL;

	errno = EEXIST;
	for (int n = 1; !file && errno == EEXIST && n <= MOST_NAMESAKES; n++) {
		char suffix[16] = "";

		if (n > 1)
			snprintf(suffix, sizeof(suffix), "-%d", n);
		snprintf(path, PATH_MAX, "%s%ssoak-%" PRIu64 "%s.yaml", folder ? folder : "",
			 folder ? "/" : "", seed, suffix);
		file = fopen(path, "wxe");
	}
	return file;
}

static bool save_drill(const char *folder, const struct plan *plan, char path[PATH_MAX])
{
	char *yaml = plan_to_yaml(plan);
	FILE *file = yaml ? create_drill(folder, plan->seed, path) : NULL;
	bool saved = file && fputs(yaml, file) >= 0;

	if (file && fclose(file))
		saved = false;
	if (!saved) {
		command_warn("cannot write the drill of seed %" PRIu64
			     ": %s; choose a folder with -o",
			     plan->seed, strerror(errno));
		if (file)
			unlink(path);
		fputs(yaml ? yaml : "", stderr);
	}
	free(yaml);
	return saved;
}

static void show_failure(void *ctx, const struct plan *plan, const struct trial *trial)
{
	struct request *request = ctx;
	char path[PATH_MAX];
	bool saved;

	clear_progress(request);
	saved = plan && save_drill(request->folder, plan, path);
	if (request->json) {
		struct json_object *line = json_object_new_object();

		if (plan)
			json_put_number(line, "seed", plan->seed);
		json_put_text(line, "failure", trial->kind);
		json_put_text(line, "detail", trial->detail);
		json_put_text(line, "drill", saved ? path : NULL);
		json_print_line(stdout, line);
	} else {
		if (plan)
			printf("seed %" PRIu64 " failed (%s): ", plan->seed, trial->kind);
		else
			printf("a worker failed as it exited: ");
		text_print(stdout, trial->detail);
		if (saved) {
			printf("\n  reproduce it with: lndtrace run ");
			text_print(stdout, path);
		}
		putchar('\n');
	}
	command_flush();
}

static void show_summary(const struct request *request, const struct soak_totals *totals)
{
	struct json_object *line;

	if (!request->json) {
		printf("%" PRIu64 " %s from %" PRIu64 ": %" PRIu64 " failed; %" PRIu64
		       " operations and %" PRIu64 " messages in %s%s\n",
		       totals->seeds, totals->seeds == 1 ? "seed" : "seeds",
		       request->opts.first_seed, totals->failures, totals->operations,
		       totals->messages, duration_str(totals->elapsed).text,
		       totals->interrupted ? " (interrupted)" : "");
		return;
	}
	line = json_object_new_object();
	json_put_number(line, "seeds", totals->seeds);
	json_put_number(line, "failures", totals->failures);
	json_put_number(line, "messages", totals->messages);
	json_put_number(line, "operations", totals->operations);
	json_put_number(line, "first_seed", request->opts.first_seed);
	json_put_number(line, "duration_ns", totals->elapsed);
	json_put_flag(line, "interrupted", totals->interrupted);
	json_print_line(stdout, line);
}

static int print_drill(uint64_t seed)
{
	struct plan plan;
	char *yaml;

	plan_generate(&plan, seed);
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
					     .progress = show_progress,
					     .failure = show_failure,
					     .ctx = &request } };
	struct soak_opts *opts = &request.opts;
	struct soak_totals totals;
	struct lnd_error why;
	int err;

	command_parse(&parser, argc, argv, &request);
	if (request.print)
		return print_drill(opts->first_seed);
	if (request.folder && prepare_folder(request.folder))
		return STATUS_USAGE;
	if (!opts->seeds)
		opts->seeds = opts->time_limit ? MOST_SEED : request.has_seed ? 1 : DEFAULT_SEEDS;
	command_catch_signals();
	err = soak_run(opts, &totals, &why);
	clear_progress(&request);
	show_summary(&request, &totals);
	if (err)
		return command_fail(STATUS_UNABLE, "%s", why.text);
	return totals.failures ? STATUS_PROBLEM : STATUS_OK;
}

COMMAND(soak, "run seeded random drills on the simulator", &parser, run);
