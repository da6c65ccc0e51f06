/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Writes the samples of one metric, with labels that are pushed and popped like a stack. */
#ifndef REPORT_METRICS_SERIES_H
#define REPORT_METRICS_SERIES_H

#include "model/model.h"

#include <stdio.h>

/* The longest set of labels, a host, a device and a pool, fits with every byte escaped. */
#define SERIES_LABEL_CHARS 2048

struct series {
	FILE *out;
	const char *name;
	bool in_seconds;  /* values are given in nanoseconds */
	bool skips_zeros; /* nothing is known to measure it, so only a count proves that something
			     does */
	size_t len;	  /* of @labels: to pop labels, set it back */
	char labels[SERIES_LABEL_CHARS];
};

/* Push a label, escaping @value. Returns the length before it. */
size_t series_label(struct series *series, const char *key, const char *value);

/* For a @value that is our own and needs no escaping, such as each of thousands of NIDs. */
void series_plain_label(struct series *series, const char *key, const char *value);

void series_value(struct series *series, uint64_t value);

/* Nothing, if the reading is not known. */
void series_reading(struct series *series, struct reading reading);

/* Two samples, injected="false" and injected="true". */
void series_by_injected(struct series *series, const uint64_t values[2]);

void series_histogram(struct series *series, const struct histogram *histogram,
		      const uint64_t *bounds);

#endif
