/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Running many seeds, in child processes so that a crash or a hang is one more failure. */
#ifndef INJECT_SOAK_SOAK_H
#define INJECT_SOAK_SOAK_H

#include "inject/soak/trial.h"

#define SOAK_MOST_JOBS 1024
#define SOAK_MOST_SEED (1ULL << 52) /* so that a seed plus a count is exact in JSON */

struct soak_totals {
	uint64_t seeds, failures, messages, operations;
	uint64_t elapsed;
	bool interrupted;
};

struct soak_opts {
	uint64_t first_seed, seeds;
	uint64_t time_limit; /* 0 is none */
	uint64_t max_failures;
	unsigned int jobs;
	const char *adapter; /* as for plan_generate() */
	/* Called several times a second. */
	void (*progress)(void *ctx, const struct soak_totals *totals);
	/* @plan is shrunk, and @trial is how that fails. No @plan: a worker failed as it exited. */
	void (*failure)(void *ctx, const struct plan *plan, const struct trial *trial);
	void *ctx;
};

/* A stop request ends it early. Returns 0, or an error if workers cannot be started. */
int soak_run(const struct soak_opts *opts, struct soak_totals *totals, struct lnd_error *why);

#endif
