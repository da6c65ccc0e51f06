// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "inject/soak/report.h"

#include "util/json.h"
#include "util/text.h"
#include "util/units.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MOST_NAMESAKES 1000
#define PLAIN_PROGRESS (10 * LND_SEC)

static void clear_progress(struct soak_report *report)
{
	if (report->progress_shown)
		fputs("\r\033[K", stderr);
	report->progress_shown = false;
}

void soak_report_progress(void *ctx, const struct soak_totals *totals)
{
	struct soak_report *report = ctx;
	bool fancy = text_is_fancy(stderr);

	if (!fancy && totals->elapsed - report->last_progress < PLAIN_PROGRESS)
		return;
	report->last_progress = totals->elapsed;
	clear_progress(report);
	fprintf(stderr, "%" PRIu64, totals->seeds);
	if (report->opts->seeds < SOAK_MOST_SEED)
		fprintf(stderr, " of %" PRIu64, report->opts->seeds);
	fprintf(stderr, " seeds, %" PRIu64 " failed, %s%s", totals->failures,
		duration_str(totals->elapsed).text, fancy ? "" : "\n");
	report->progress_shown = fancy;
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

static bool save_drill(const struct soak_report *report, const struct plan *plan,
		       char path[PATH_MAX])
{
	char *yaml = plan_to_yaml(plan);
	FILE *file = yaml ? create_drill(report->folder, plan->seed, path) : NULL;
	bool saved = file && fputs(yaml, file) >= 0;

	if (file && fclose(file))
		saved = false;
	if (!saved) {
		report->warn("cannot write the drill of seed %" PRIu64
			     ": %s; choose a folder with -o",
			     plan->seed, strerror(errno));
		if (file)
			unlink(path);
		fputs(yaml ? yaml : "", stderr);
	}
	free(yaml);
	return saved;
}

void soak_report_failure(void *ctx, const struct plan *plan, const struct trial *trial)
{
	struct soak_report *report = ctx;
	char path[PATH_MAX];
	bool saved;

	clear_progress(report);
	saved = plan && save_drill(report, plan, path);
	if (report->json) {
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
	fflush(stdout);
}

void soak_report_totals(struct soak_report *report, const struct soak_totals *totals)
{
	struct json_object *line;

	clear_progress(report);
	if (!report->json) {
		printf("%" PRIu64 " %s from %" PRIu64 ": %" PRIu64 " failed; %" PRIu64
		       " operations and %" PRIu64 " messages in %s%s\n",
		       totals->seeds, totals->seeds == 1 ? "seed" : "seeds",
		       report->opts->first_seed, totals->failures, totals->operations,
		       totals->messages, duration_str(totals->elapsed).text,
		       totals->interrupted ? " (interrupted)" : "");
		return;
	}
	line = json_object_new_object();
	json_put_number(line, "seeds", totals->seeds);
	json_put_number(line, "failures", totals->failures);
	json_put_number(line, "messages", totals->messages);
	json_put_number(line, "operations", totals->operations);
	json_put_number(line, "first_seed", report->opts->first_seed);
	json_put_number(line, "duration_ns", totals->elapsed);
	json_put_flag(line, "interrupted", totals->interrupted);
	json_print_line(stdout, line);
}
