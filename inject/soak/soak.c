// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "inject/soak/soak.h"

#include "util/stop.h"
#include "util/units.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define SHRINK_TIME (60 * LND_SEC)
#define TICK	    (200 * LND_MSEC)

/* A worker exits at its first failure, since its memory may be damaged. */
struct worker {
	pid_t pid;
	uint64_t seed;
	bool in_trial;
	struct trial trial;
};

/* Shared with the children. */
struct board {
	_Atomic uint64_t taken, seeds, messages, operations;
	atomic_bool stop;
	struct worker shrinking, workers[SOAK_MOST_JOBS];
};

struct soak {
	const struct soak_opts *opts;
	struct soak_totals *totals;
	struct board *board;
	unsigned int running;
	uint64_t started, shrink_ends;
	struct trial failure; /* the one being shrunk */
	struct plan plan;
};

static void attempt(struct worker *worker, const struct plan *plan)
{
	worker->in_trial = true;
	trial_run(plan, &worker->trial);
	worker->in_trial = false;
}

static void work(struct soak *soak, struct worker *worker)
{
	struct board *board = soak->board;

	while (!board->stop && !worker->trial.kind[0]) {
		uint64_t index = board->taken++;

		if (index >= soak->opts->seeds)
			return;
		worker->seed = soak->opts->first_seed + index;
		plan_generate(&soak->plan, worker->seed, soak->opts->adapter);
		attempt(worker, &soak->plan);
		board->seeds++;
		board->messages += worker->trial.messages;
		board->operations += worker->trial.operations;
	}
}

static int start_worker(struct soak *soak, struct worker *worker, struct lnd_error *why)
{
	pid_t pid;

	*worker = (struct worker){ 0 };
	if (soak->board->stop || soak->board->taken >= soak->opts->seeds)
		return 0;
	pid = trial_fork();
	if (pid < 0)
		return lnd_fail(why, -errno, "cannot start a worker: %s; try fewer --jobs",
				strerror(errno));
	if (pid == 0) {
		work(soak, worker);
		if (worker->trial.kind[0])
			_exit(EXIT_SUCCESS);
		exit(EXIT_SUCCESS); /* which lets a leak checker have its say */
	}
	worker->pid = pid;
	soak->running++;
	return 0;
}

static int fails_alike(const struct plan *plan, void *ctx)
{
	struct soak *soak = ctx;
	struct worker *child = &soak->board->shrinking;
	int status;
	pid_t pid;

	if (stop_requested || clock_ns(CLOCK_MONOTONIC) > soak->shrink_ends)
		return -1;
	*child = (struct worker){ 0 };
	pid = trial_fork();
	if (pid == 0) {
		/* The worker has already printed whatever a crash has to say. */
		dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
		attempt(child, plan);
		_exit(EXIT_SUCCESS);
	}
	if (pid < 0 || waitpid(pid, &status, 0) < 0)
		return -1;
	if (child->in_trial)
		trial_set_death(&child->trial, status);
	if (strcmp(child->trial.kind, soak->failure.kind) != 0)
		return 0;
	soak->failure = child->trial;
	return 1;
}

static void report_failure(struct soak *soak, const struct worker *worker, bool has_seed)
{
	const struct soak_opts *opts = soak->opts;

	if (++soak->totals->failures >= opts->max_failures)
		soak->board->stop = true;
	soak->failure = worker->trial;
	if (has_seed) {
		plan_generate(&soak->plan, worker->seed, soak->opts->adapter);
		soak->shrink_ends = clock_ns(CLOCK_MONOTONIC) + SHRINK_TIME;
		if (strcmp(worker->trial.kind, "invalid") != 0)
			plan_shrink(&soak->plan, fails_alike, soak);
	}
	opts->failure(opts->ctx, has_seed ? &soak->plan : NULL, &soak->failure);
}

static int reap(struct soak *soak, struct worker *worker, struct lnd_error *why)
{
	bool has_seed;
	int status;

	if (!worker->pid || waitpid(worker->pid, &status, WNOHANG) <= 0)
		return 0;
	soak->running--;
	soak->board->seeds += worker->in_trial;
	has_seed = worker->in_trial || worker->trial.kind[0];
	if (worker->in_trial || (!has_seed && status))
		trial_set_death(&worker->trial, status);
	if (worker->trial.kind[0])
		report_failure(soak, worker, has_seed);
	return start_worker(soak, worker, why);
}

static void count(struct soak *soak)
{
	soak->totals->seeds = soak->board->seeds;
	soak->totals->messages = soak->board->messages;
	soak->totals->operations = soak->board->operations;
	soak->totals->elapsed = clock_ns(CLOCK_MONOTONIC) - soak->started;
}

static int supervise(struct soak *soak, const sigset_t *signals, struct lnd_error *why)
{
	const struct soak_opts *opts = soak->opts;
	struct board *board = soak->board;
	int err = 0;

	for (unsigned int i = 0; i < opts->jobs && !err; i++)
		err = start_worker(soak, &board->workers[i], why);
	while (soak->running) {
		sigtimedwait(signals, NULL, &(struct timespec){ .tv_nsec = TICK });
		count(soak);
		if (err || stop_requested ||
		    (opts->time_limit && soak->totals->elapsed >= opts->time_limit))
			board->stop = true;
		for (unsigned int i = 0; i < opts->jobs; i++) {
			int failed = reap(soak, &board->workers[i], why);

			err = err ? err : failed;
		}
		opts->progress(opts->ctx, soak->totals);
	}
	count(soak);
	return err;
}

int soak_run(const struct soak_opts *opts, struct soak_totals *totals, struct lnd_error *why)
{
	struct soak soak = { .opts = opts, .totals = totals, .started = clock_ns(CLOCK_MONOTONIC) };
	sigset_t signals, before;
	int err;

	*totals = (struct soak_totals){ 0 };
	soak.board = mmap(NULL, sizeof(*soak.board), PROT_READ | PROT_WRITE,
			  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (soak.board == MAP_FAILED)
		return lnd_fail(why, -errno, "cannot share memory with workers: %s",
				strerror(errno));
	signal(SIGCHLD, SIG_DFL); /* if it was inherited as ignored, no child could be waited for */
	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	sigprocmask(SIG_BLOCK, &signals, &before);
	err = supervise(&soak, &signals, why);
	totals->interrupted = stop_requested;
	sigprocmask(SIG_SETMASK, &before, NULL);
	munmap(soak.board, sizeof(*soak.board));
	return err;
}
