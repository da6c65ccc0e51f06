/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* A histogram of times, exact to within 1% at any scale. */
#ifndef SERVICE_LATENCY_H
#define SERVICE_LATENCY_H

#include <lnd/base.h>

#define LATENCY_STEP_BITS 6 /* each doubling is cut into 2^6 steps */
#define LATENCY_BUCKETS	  ((64 - LATENCY_STEP_BITS + 1) << LATENCY_STEP_BITS)

/* All zeros is empty. */
struct latency {
	uint64_t count, sum, least, most;
	uint64_t buckets[LATENCY_BUCKETS];
};

void latency_add(struct latency *latency, uint64_t ns);
void latency_merge(struct latency *into, const struct latency *from);

/* The time that @percent of the samples do not exceed; 0 if there are none. */
uint64_t latency_percentile(const struct latency *latency, unsigned int percent);

#endif
