/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Adds to the histograms of operations, whether they are liblnd's or the kernel's. */
#ifndef BPF_HISTOGRAM_H
#define BPF_HISTOGRAM_H

#include "bpf/records.h"

#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

/* The least n with @value <= 2^n, without a branch for the verifier to follow. */
static __always_inline __u64 bucket_of(__u64 value)
{
	__u64 bits = value - ((value | -value) >> 63);

	bits |= bits >> 1;
	bits |= bits >> 2;
	bits |= bits >> 4;
	bits |= bits >> 8;
	bits |= bits >> 16;
	bits |= bits >> 32;
	return __builtin_popcountll(bits);
}

static __always_inline void add_measure(struct op_totals *totals, enum op_measure measure,
					__u64 value)
{
	__u64 bucket = bucket_of(value);

	asm volatile("" : "+r"(bucket));
	if (bucket >= OP_BUCKETS)
		bucket = OP_BUCKETS - 1;
	__sync_fetch_and_add(&totals->buckets[measure][bucket], 1);
	__sync_fetch_and_add(&totals->sums[measure], value);
}

#endif
