/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What a test of "bench" has measured. */
#ifndef SERVICE_FIGURES_H
#define SERVICE_FIGURES_H

#include "service/load.h"

#include <stdio.h>

/* Returns 0, or -EIO if an operation failed or a payload did not arrive once and whole. */
int figures_judge(const struct load_result *result, struct lnd_error *why);

void figures_print_heading(FILE *out, bool check);
void figures_print(FILE *out, const char *test, const struct load_spec *spec,
		   const struct load_result *result);
void figures_print_json(FILE *out, const char *test, size_t threads, const struct load_spec *spec,
			const struct load_result *result);

#endif
