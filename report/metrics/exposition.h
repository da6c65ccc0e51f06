/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The model in Prometheus's text format. */
#ifndef REPORT_METRICS_EXPOSITION_H
#define REPORT_METRICS_EXPOSITION_H

#include "model/model.h"

#include <stdio.h>

void metrics_write(const struct model *model, FILE *out);

/* Where a model that keeps changing comes from: @write holds it still for metrics_write(). */
struct metrics_source {
	void (*write)(void *ctx, FILE *out);
	void *ctx;
};

/* The page in memory, so that no slow reader holds the model. Free it. NULL if there is none. */
char *metrics_render(struct metrics_source source, size_t *len);

#endif
