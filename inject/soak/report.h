/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What "soak" shows: progress on standard error, failures and totals on standard output. */
#ifndef INJECT_SOAK_REPORT_H
#define INJECT_SOAK_REPORT_H

#include "inject/soak/soak.h"

struct soak_report {
	const struct soak_opts *opts;
	const char *folder; /* for the drills that fail; NULL is the current one */
	bool json;
	void (*warn)(const char *format, ...) __attribute__((format(printf, 1, 2)));

	bool progress_shown;
	uint64_t last_progress;
};

/* For a struct soak_opts whose context is a struct soak_report. */
void soak_report_progress(void *ctx, const struct soak_totals *totals);
void soak_report_failure(void *ctx, const struct plan *plan, const struct trial *trial);

void soak_report_totals(struct soak_report *report, const struct soak_totals *totals);

#endif
