/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The way out to the loader, which gives every object the same maps by their names. */
#ifndef BPF_RING_H
#define BPF_RING_H

#include "bpf/records.h"

#include <asm/ptrace.h>
#include <linux/bpf.h>

#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

char LICENSE[] SEC("license") = "Dual BSD/GPL";

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} lnd_ring SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct shared_state);
} lnd_state SEC(".maps");

/* Records carry addresses as numbers, and the helpers that read them take pointers. */
#define AT(address) ((const void *)(address))

static __always_inline struct shared_state *shared_state(void)
{
	__u32 only = 0;

	return bpf_map_lookup_elem(&lnd_state, &only);
}

static __always_inline void count_lost(struct shared_state *state, enum hook_id hook)
{
	if (hook < ALL_HOOKS)
		__sync_fetch_and_add(&state->lost[hook], 1);
}

/* Room for a record of @size, with only its head filled in; NULL, and counted, if there is none. */
static __always_inline void *reserve(struct shared_state *state, enum hook_id hook, __u64 size)
{
	struct record *head;

	if (state->stopped)
		return NULL;
	head = bpf_ringbuf_reserve(&lnd_ring, size, 0);
	if (!head) {
		count_lost(state, hook);
		return NULL;
	}
	*head = (struct record){ .time = bpf_ktime_get_ns(), .hook = hook };
	return head;
}

/* The kernel wakes the reader only if it has caught up, so once for each of its batches. */
static __always_inline int submit(void *record)
{
	bpf_ringbuf_submit(record, 0);
	return 0;
}

#endif
