/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Kprobes on the paths that LNet takes only after a failure. None needs a layout of Lustre's. */
#ifndef BPF_LNET_HOOKS_H
#define BPF_LNET_HOOKS_H

#include "bpf/device_hooks.h"

#define HEALTH_STEP	    16 /* words; a read that runs past a struct can fail whole */
#define PORT_BEFORE_HANDLER 8  /* in ko2iblnd's struct for a device */

struct link_change {
	__u64 ni;
	__u32 fatal;
	__u32 unused;
};

/* Threads inside lnet_set_link_fatal_state(). */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 1024);
	__type(key, __u64);
	__type(value, struct link_change);
} lnd_link_calls SEC(".maps");

struct blamed {
	__u64 object;
	__u32 words[HEALTH_WORDS];
};

/* Threads inside a function that lowers health. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 1024);
	__type(key, __u64);
	__type(value, struct blamed);
} lnd_blaming SEC(".maps");

HOOK(lnet_set_link_fatal_state)
{
	struct link_change change = { .ni = ARG(0), .fatal = (__u32)ARG(1) != 0 };
	__u64 thread = bpf_get_current_pid_tgid();

	bpf_map_update_elem(&lnd_link_calls, &thread, &change, BPF_ANY);
	return 0;
}

/* It returns the state before, and most calls change nothing. */
SEC("kretprobe")
int lnd_link_state_was(struct pt_regs *ctx)
{
	__u64 thread = bpf_get_current_pid_tgid();
	const struct link_change *change = bpf_map_lookup_elem(&lnd_link_calls, &thread);
	struct shared_state *state = shared_state();
	struct lustre_link_record *record;

	if (!state || !change || change->fatal == ((__u32)PT_REGS_RC(ctx) != 0))
		return 0;
	record = reserve(state, HOOK_LUSTRE_LINK, sizeof(*record));
	if (!record)
		return 0;
	record->fatal = change->fatal;
	bpf_probe_read_kernel(record->ni, sizeof(record->ni), AT(change->ni));
	return submit(record);
}

/* Before 2.16 this sets the fatal flag itself, for the NIs on the one port that it serves. */
HOOK(kiblnd_event_handler)
{
	struct shared_state *state = shared_state();
	struct async_record *record;
	__u64 event = ARG(1);
	__u32 code;
	__u8 port;

	if (!state)
		return 0;
	code = READ(__u32, event, async_code);
	bpf_probe_read_kernel(&port, sizeof(port), AT(ARG(0) - PORT_BEFORE_HANDLER));
	if (code != LND_ASYNC_DEVICE_FATAL &&
	    ((code != LND_ASYNC_PORT_ERR && code != LND_ASYNC_PORT_ACTIVE) ||
	     READ(__u8, event, async_element) != port))
		return 0;
	record = reserve_for(state, HOOK_LUSTRE_PORT, sizeof(*record),
			     READ(__u64, event, async_device));
	if (!record)
		return 0;
	__builtin_memset(&record->element, 0, sizeof(*record) - sizeof(record->head));
	record->code = code;
	record->port = port;
	return submit(record);
}

static __always_inline void read_words(__u32 *words, __u64 object)
{
	for (__u64 i = 0; i < HEALTH_WORDS; i += HEALTH_STEP)
		bpf_probe_read_kernel(words + i, HEALTH_STEP * sizeof(*words),
				      AT(object + i * sizeof(*words)));
}

static __always_inline int note_blamed(__u64 object)
{
	const struct shared_state *state = shared_state();
	__u64 thread = bpf_get_current_pid_tgid();
	struct blamed *blamed;

	if (!state || !object)
		return 0;
	/* An entry is too large for the stack, so it starts as a copy of other bytes. */
	bpf_map_update_elem(&lnd_blaming, &thread, state->sample, BPF_ANY);
	blamed = bpf_map_lookup_elem(&lnd_blaming, &thread);
	if (blamed) {
		blamed->object = object;
		read_words(blamed->words, object);
	}
	return 0;
}

/* 1 or 0, with no branch: the verifier would follow both ways for every word. */
static __always_inline __u64 is_below(__u64 a, __u64 b)
{
	__u64 difference = a - b;

	asm volatile("" : "+r"(difference));
	return difference >> 63;
}

/* Returns whether any word that could be a health has fallen. */
static __always_inline bool find_falls(struct health_record *record, const struct blamed *blamed)
{
	__u64 any = 0;

	for (__u32 i = 0; i < HEALTH_WORDS; i++) {
		__u64 before = blamed->words[i];
		__u64 fell = is_below(record->words[i], before) & is_below(before, HEALTH_MOST + 1);

		asm volatile("" : "+r"(fell));
		record->fell_from[i] = before * fell;
		any |= fell;
	}
	return any;
}

/* Health that is 0 already gives no record, so a dead peer costs the loader nothing. */
static __always_inline int report_blamed(enum hook_id hook)
{
	__u64 thread = bpf_get_current_pid_tgid();
	const struct blamed *blamed = bpf_map_lookup_elem(&lnd_blaming, &thread);
	struct shared_state *state = shared_state();
	struct health_record *record;

	if (!state || !blamed)
		return 0;
	record = reserve(state, hook, sizeof(*record));
	if (record) {
		read_words(record->words, blamed->object);
		if (find_falls(record, blamed))
			submit(record);
		else
			bpf_ringbuf_discard(record, 0);
	}
	bpf_map_delete_elem(&lnd_blaming, &thread);
	return 0;
}

HOOK(lnet_handle_local_failure)
{
	return note_blamed(ARG(0));
}

HOOK(lnet_handle_remote_failure_locked)
{
	return note_blamed(ARG(0));
}

/* It may have the above inlined. If not, the inner return takes the entry, and so reports alone. */
HOOK(lnet_handle_remote_failure)
{
	return note_blamed(ARG(0));
}

SEC("kretprobe")
int lnd_ni_blamed(struct pt_regs *ctx)
{
	return report_blamed(HOOK_LOCAL_FAILURE);
}

SEC("kretprobe")
int lnd_peer_blamed(struct pt_regs *ctx)
{
	return report_blamed(HOOK_REMOTE_FAILURE);
}

static __always_inline __s32 seventh_argument(struct pt_regs *ctx)
{
#if defined(__TARGET_ARCH_x86)
	__s32 value;

	return bpf_probe_read_kernel(&value, sizeof(value), AT(PT_REGS_SP(ctx) + sizeof(__u64))) ?
		       -1 :
		       value;
#elif defined(__TARGET_ARCH_arm64)
	return (__s32)((const struct user_pt_regs *)ctx)->regs[6];
#else
	return -1;
#endif
}

#define FOUR_CHARS(text) bpf_htonl((text)[0] << 24 | (text)[1] << 16 | (text)[2] << 8 | (text)[3])

/*
 * ko2iblnd's handlers of completions are inlined, but each failure comes here. The start of a
 * format tells how to read the arguments; the loader believes them if the whole of it matches.
 */
HOOK(libcfs_debug_msg)
{
	struct shared_state *state = shared_state();
	__u64 args[] = { ARG(2), ARG(3), ARG(4) };
	struct message_record *record;
	__s32 status = -1;
	__u32 texts = 0;
	__u32 start;

	bpf_probe_read_kernel(&start, sizeof(start), AT(ARG(1)));
	if (start == FOUR_CHARS("Tx -")) {
		texts = 1;
		status = seventh_argument(ctx);
	} else if (start == FOUR_CHARS("Rx f")) {
		texts = 1;
		status = (__s32)args[1];
	} else if (start == FOUR_CHARS("RDMA")) {
		status = (__s32)args[1];
	} else if (start == FOUR_CHARS("Fast")) {
		status = (__s32)args[0];
	} else if (start == FOUR_CHARS("rout")) {
		texts = 3;
	} else {
		return 0;
	}
	record = state ? reserve(state, HOOK_LUSTRE_MESSAGE, sizeof(*record)) : NULL;
	if (!record)
		return 0;
	__builtin_memset(record->format, 0, sizeof(*record) - sizeof(record->head));
	bpf_probe_read_kernel_str(record->format, sizeof(record->format), AT(ARG(1)));
	for (__u32 i = 0; i < 3; i++)
		if (i < texts)
			bpf_probe_read_kernel_str(record->texts[i], MESSAGE_TEXT_CHARS,
						  AT(args[i]));
	record->status = status;
	return submit(record);
}

#endif
