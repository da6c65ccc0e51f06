// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * LNet's messages: a walk of those in flight, and probes that sum them.
 *
 * The walk's programs are socket filters that are attached to nothing. The loader runs them with
 * BPF_PROG_TEST_RUN, which takes no tracing program before Linux 5.10.
 */
#include "bpf/histogram.h"
#include "bpf/message.h"

#include <asm/ptrace.h>

#include <bpf/bpf_tracing.h>

char LICENSE[] SEC("license") = "Dual BSD/GPL";

#define DIGEST_FACTOR 0x9e3779b97f4a7c15ULL

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MESSAGE_KEYS);
	__type(key, struct message_key);
	__type(value, struct message_totals);
} message_totals SEC(".maps");

/* When each message began that may be a second old before the next walk. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, WALK_MOST);
	__type(key, struct message_id);
	__type(value, __u64);
} message_starts SEC(".maps");

static const struct message_totals no_messages;

SEC("socket")
int lnd_peek(void *ctx)
{
	__u64 size = state.peek.size;

	asm volatile("" : "+r"(size));
	if (size <= PEEK_BYTES)
		state.peek.error = (__s32)bpf_probe_read_kernel(state.peek.words, size,
								(const void *)state.peek.address);
	return 0;
}

static __always_inline enum message_wait wait_of(__u64 flags)
{
	if (flags & TX_COMMITTED) {
		if (!(flags & TX_DELAYED))
			return WAIT_LND_SEND;
		return flags & HAS_NI_CREDIT ? WAIT_NI_CREDIT : WAIT_PEER_CREDIT;
	}
	if (!(flags & RX_DELAYED))
		return WAIT_LND_RECEIVE;
	return flags & HAS_PEER_RTRCREDIT ? WAIT_ROUTER_BUFFER : WAIT_NOT_NETWORK;
}

static __always_inline int describe(const struct message_layout *layout, __u64 *copy,
				    struct seen_message *seen)
{
	struct message message;
	bool is_sane =
		read_message(layout, seen->id.address, copy, &message) && is_in_flight(&message);
	bool is_received = !(message.flags & TX_COMMITTED);

	seen->id.deadline = message.deadline;
	if (is_sane && !ni_of(&message, is_received))
		seen->wait = WAIT_NOT_NETWORK;
	else if (is_sane && read_ends(&message, is_received, &seen->nid, &seen->peer))
		seen->wait = wait_of(message.flags);
	return 0;
}

/* Visit one message. No lock is held, so it counts only if its links agree afterwards. */
SEC("socket")
int lnd_walk_step(void *ctx)
{
	struct list_walk *walk = &state.walk;
	__u64 count = walk->count;
	__u64 copy[MOST_COPIED / 8];
	struct seen_message *seen;
	__u64 next, back;

	asm volatile("" : "+r"(count));
	if (walk->outcome != WALK_GOES_ON || count >= WALK_STEPS)
		return 0;
	walk->outcome = WALK_TORE;
	if (!READ(&next, walk->last))
		return 0;
	if (next == walk->head) {
		walk->outcome = WALK_ENDED;
		return 0;
	}
	seen = &walk->seen[count];
	*seen = (struct seen_message){ .id.address = next, .wait = WAIT_MISREAD };
	if (is_proved(next, copy))
		WITH_PROVED_LAYOUT(describe, copy, seen);
	if (!READ(&back, next + sizeof(next)) || back != walk->last)
		return 0;
	walk->last = next;
	walk->count = count + 1;
	walk->outcome = WALK_GOES_ON;
	return 0;
}

static __always_inline int misfit(void)
{
	__sync_fetch_and_add(&state.misfits, 1);
	return 0;
}

static __always_inline int doubt(void)
{
	__sync_fetch_and_add(&state.doubts, 1);
	return 0;
}

/* The NID itself, unless it is a large one. Those of one subnet never collide. */
static __always_inline __u64 nid_digest(const struct kernel_nid *nid)
{
	const __u32 *words = nid->words;
	__u64 digest = words[0] | (__u64)words[1] << 32;

	if (!(words[0] & 0xff))
		return digest;
	return (digest * DIGEST_FACTOR + words[2]) * DIGEST_FACTOR +
	       (words[3] | (__u64)words[4] << 32);
}

static __always_inline struct op_totals *totals_of(const struct message *message, bool is_received,
						   enum message_type type)
{
	struct message_key key = { .type = type, .is_received = is_received };
	struct message_totals *row;
	struct kernel_nid nid, peer;

	if (!read_ends(message, is_received, &nid, &peer)) {
		misfit();
		return NULL;
	}
	key.nid = nid_digest(&nid);
	key.peer = nid_digest(&peer);
	row = bpf_map_lookup_elem(&message_totals, &key);
	if (row)
		return &row->totals;
	if (state.keys >= MESSAGE_PEER_KEYS)
		key.peer = 0;
	if (!bpf_map_update_elem(&message_totals, &key, &no_messages, BPF_NOEXIST))
		__sync_fetch_and_add(&state.keys, 1);
	row = bpf_map_lookup_elem(&message_totals, &key);
	if (!row)
		return NULL;
	if (key.peer)
		row->peer = peer;
	row->nid = nid;
	return &row->totals;
}

/*
 * A deadline is the start plus some whole seconds, which vary by release, LND and setting. So it
 * tells the age of a message that is under a second old, and the walk has seen all the others.
 */
static __always_inline bool read_age(const struct message *message, __u64 *age)
{
	struct message_id id = { message->address, message->deadline };
	__u64 young_from = *(volatile __u64 *)&state.young_from;
	const __u64 *start = state.old_count ? bpf_map_lookup_elem(&message_starts, &id) : NULL;
	__u64 now = bpf_ktime_get_ns();

	if (start) {
		*age = now - *start;
		return *start != START_UNKNOWN;
	}
	*age = (now + MOST_TIMEOUT - id.deadline) % SECOND;
	return now - young_from < SECOND && *age <= now - young_from;
}

/* The target of a GET turns it into its reply, which alone among its receipts has a target. */
static __always_inline bool is_answered_get(const struct message *message)
{
	const struct message_layout *layout = message->layout;

	return message->type == MESSAGE_REPLY && !(message->flags & ROUTING) &&
	       *field_at(message, layout->target + layout->nid_bytes);
}

/* A GET has no payload, so its size is what it asks for. */
static __always_inline __u32 size_of(const struct message *message, bool is_received)
{
	__u32 asked;

	if (message->type == MESSAGE_GET && READ(&asked, header_tail_of(message) + GET_LENGTH_AT))
		return asked;
	return is_received ? message->core->wanted : message->core->length;
}

static __always_inline void count_end(const struct message *message, bool is_received, bool failed)
{
	bool is_get = is_received && is_answered_get(message);
	struct op_totals *totals;
	__u64 age;

	if (!ni_of(message, is_received))
		return;
	totals = totals_of(message, is_received, is_get ? MESSAGE_GET : message->type);
	if (!totals)
		return;
	if (failed) {
		__sync_fetch_and_add(&totals->failed, 1);
		return;
	}
	add_measure(totals, OP_SIZE, size_of(message, is_received));
	/* Sending the reply gave it a new deadline. */
	if (is_received && (message->flags & TX_COMMITTED))
		return;
	if (read_age(message, &age))
		add_measure(totals, OP_LATENCY, age);
	else
		__sync_fetch_and_add(&totals->untimed, 1);
}

/* A forwarded message ends twice, and was received the first time. */
static __always_inline int take_end(const struct message_layout *layout, __u64 *copy, __u64 address,
				    bool failed)
{
	struct message message;

	if (!read_message(layout, address, copy, &message))
		return misfit();
	if (!is_in_flight(&message))
		return 0;
	if (message.flags & TX_COMMITTED) {
		count_end(&message, false, failed);
		if (failed || (message.flags & ROUTING))
			return 0;
	}
	if (message.flags & RX_COMMITTED)
		count_end(&message, true, failed);
	return 0;
}

/* The end of each attempt, before any resend. */
SEC("kprobe")
int lnd_finalize(struct pt_regs *ctx)
{
	bool failed = (__s32)PT_REGS_PARM2(ctx) != 0;
	__u64 address = PT_REGS_PARM1(ctx);
	__u64 copy[MOST_COPIED / 8];

	if (!address)
		return 0;
	if (!is_proved(address, copy))
		return doubt();
	return WITH_PROVED_LAYOUT(take_end, copy, address, failed);
}

static __always_inline int take_send(const struct message_layout *layout, __u64 *copy,
				     __u64 address, __u64 ni)
{
	struct op_totals *totals;
	struct message message;
	__u64 age;

	if (!read_message(layout, address, copy, &message) || !(message.flags & TX_COMMITTED) ||
	    message.core->tx_ni != ni)
		return misfit();
	totals = totals_of(&message, false, message.type);
	if (!totals)
		return 0;
	if (message.core->retries)
		__sync_fetch_and_add(&totals->resent, 1);
	if (read_age(&message, &age))
		add_measure(totals, OP_CREDIT_WAIT, age);
	return 0;
}

/* Any LND's send, which a message reaches once it holds LNet's credits. */
SEC("kprobe")
int lnd_send(struct pt_regs *ctx)
{
	__u64 address = PT_REGS_PARM3(ctx);
	__u64 ni = PT_REGS_PARM1(ctx);
	__u64 copy[MOST_COPIED / 8];

	if (!is_proved(address, copy))
		return doubt();
	return WITH_PROVED_LAYOUT(take_send, copy, address, ni);
}
