/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
#ifndef REPORT_METRICS_TEXTFILE_H
#define REPORT_METRICS_TEXTFILE_H

#include "report/metrics/exposition.h"
#include "util/output.h"

#include <stdio.h>

/* Print the metrics. A slow @out does not hold the model up. Returns 0 or -errno. */
int metrics_print(struct metrics_source source, FILE *out);

/* Whether @path may take the metrics. Returns 0 or a negative errno. */
int textfile_check(const char *path, char *const *inputs, struct output *out,
		   struct lnd_error *why);

/* Replace @path in one step, so that node_exporter never reads half of it. */
int textfile_write(struct metrics_source source, const char *path, struct lnd_error *why);

#endif
