// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "service/latency.h"

#include <sys/param.h>

#define STEPS (1U << LATENCY_STEP_BITS)

static size_t bucket_of(uint64_t ns)
{
	size_t shift = 63 - __builtin_clzll(ns | STEPS) - LATENCY_STEP_BITS;

	return shift * STEPS + (ns >> shift);
}

static uint64_t middle_of(size_t bucket)
{
	size_t shift = bucket < STEPS ? 0 : bucket / STEPS - 1;

	return ((uint64_t)(bucket - shift * STEPS) << shift) + (1ULL << shift) / 2;
}

void latency_add(struct latency *latency, uint64_t ns)
{
	latency->least = latency->count ? MIN(latency->least, ns) : ns;
	latency->most = MAX(latency->most, ns);
	latency->count++;
	latency->sum += ns;
	latency->buckets[bucket_of(ns)]++;
}

void latency_merge(struct latency *into, const struct latency *from)
{
	if (!from->count)
		return;
	into->least = into->count ? MIN(into->least, from->least) : from->least;
	into->most = MAX(into->most, from->most);
	into->count += from->count;
	into->sum += from->sum;
	for (size_t i = 0; i < LATENCY_BUCKETS; i++)
		into->buckets[i] += from->buckets[i];
}

uint64_t latency_percentile(const struct latency *latency, unsigned int percent)
{
	uint64_t rank = (latency->count * percent + 99) / 100;
	uint64_t seen = latency->buckets[0];
	size_t bucket = 0;

	while (seen < rank)
		seen += latency->buckets[++bucket];
	return MIN(MAX(middle_of(bucket), latency->least), latency->most);
}
