/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The model in Prometheus's text format. */
#ifndef REPORT_METRICS_EXPOSITION_H
#define REPORT_METRICS_EXPOSITION_H

#include "model/model.h"

#include <stdio.h>

void metrics_write(const struct model *model, FILE *out);

#endif
