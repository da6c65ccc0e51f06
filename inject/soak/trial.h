/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Running one plan, and making a failing one small. */
#ifndef INJECT_SOAK_TRIAL_H
#define INJECT_SOAK_TRIAL_H

#include "inject/soak/plan.h"

#include <sys/types.h>

#define TRIAL_CPU_SECONDS 20

struct trial {
	/* Empty if it passed; a drill_check's kind; or crash, hang, error or invalid. */
	char kind[16];
	char detail[900];
	uint64_t messages, operations;
};

/* In this process, which SIGPROF ends if the run hangs. */
void trial_run(const struct plan *plan, struct trial *trial);

/* fork(), for a child that runs trials and never outlives its parent. */
pid_t trial_fork(void);

/* Describe a child that ended, with wait()'s @status, in the middle of a trial. */
void trial_set_death(struct trial *trial, int status);

/*
 * Cut @plan down for as long as @fails says that it still does, or until @fails
 * returns a negative number.
 */
void plan_shrink(struct plan *plan, int (*fails)(const struct plan *plan, void *ctx), void *ctx);

#endif
