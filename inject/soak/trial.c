// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "inject/soak/trial.h"

#include "inject/drill/run.h"

#include <errno.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEPT_HEAP (32 << 20)

static void set_failure(struct trial *trial, const char *kind, const char *detail)
{
	snprintf(trial->kind, sizeof(trial->kind), "%s", kind);
	snprintf(trial->detail, sizeof(trial->detail), "%s", detail);
}

/* Shrinking may take away a tunable that another node's depended on. */
static int check_connectable(const struct drill *drill, struct lnd_error *why)
{
	for (size_t a = 0; a < drill->node_count; a++)
		for (size_t b = 0; b < a; b++)
			if (!plan_can_connect(&drill->nodes[a].tunables, &drill->nodes[b].tunables))
				return lnd_fail(why, -EINVAL, "two of its nodes can never connect");
	return 0;
}

static void run_drill(const struct drill *drill, struct trial *trial)
{
	struct drill_result result;
	struct lnd_error why;

	if (drill_run(drill, &(struct drill_run_opts){ .on = DRILL_ON_SIM }, &result, &why)) {
		set_failure(trial, "error", why.text);
		return;
	}
	trial->messages = result.messages;
	trial->operations = result.counts[TALLY_SENT];
	if (result.failure) {
		snprintf(trial->kind, sizeof(trial->kind), "%s", result.failure->kind);
		snprintf(trial->detail, sizeof(trial->detail), "wanted %.200s; saw %s",
			 result.failure->wanted, result.failure->seen);
	}
	drill_result_free(&result);
}

void trial_run(const struct plan *plan, struct trial *trial)
{
	struct itimerval limit = { .it_value.tv_sec = TRIAL_CPU_SECONDS };
	char *yaml = plan_to_yaml(plan);
	struct drill *drill = NULL;
	struct lnd_error why;

	*trial = (struct trial){ 0 };
	setitimer(ITIMER_PROF, &limit, NULL);
	if (!yaml)
		set_failure(trial, "error", "no memory for a drill");
	else if (drill_parse(yaml, strlen(yaml), "soak", &drill, &why) ||
		 check_connectable(drill, &why))
		set_failure(trial, "invalid", why.text);
	else
		run_drill(drill, trial);
	setitimer(ITIMER_PROF, &(struct itimerval){ 0 }, NULL);
	drill_free(drill);
	free(yaml);
}

pid_t trial_fork(void)
{
	pid_t parent = getpid(), child;

	fflush(NULL);
	child = fork();
	if (child != 0)
		return child;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != parent)
		_exit(EXIT_FAILURE);
	/* Shrinking a crash repeats it hundreds of times. */
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
	/* Otherwise every seed faults its buffers in afresh. */
	mallopt(M_MMAP_THRESHOLD, KEPT_HEAP);
	mallopt(M_TRIM_THRESHOLD, 2 * KEPT_HEAP);
	return 0;
}

void trial_set_death(struct trial *trial, int status)
{
	bool hung = WIFSIGNALED(status) && WTERMSIG(status) == SIGPROF;

	*trial = (struct trial){ 0 };
	set_failure(trial, hung ? "hang" : "crash", "");
	if (hung)
		snprintf(trial->detail, sizeof(trial->detail), "still running after %d s of CPU",
			 TRIAL_CPU_SECONDS);
	else if (WIFSIGNALED(status))
		snprintf(trial->detail, sizeof(trial->detail), "%s", strsignal(WTERMSIG(status)));
	else
		snprintf(trial->detail, sizeof(trial->detail), "exit status %d",
			 WEXITSTATUS(status));
}
