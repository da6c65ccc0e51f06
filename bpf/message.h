/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * Reads a struct lnet_msg. Lustre's modules have no BTF and no telling version, so a layout is a
 * guess until a live message proves it.
 */
#ifndef BPF_MESSAGE_H
#define BPF_MESSAGE_H

#include "bpf/message_records.h"

#include <linux/bpf.h>
#include <stdbool.h>

#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>

#define SECOND	      1000000000ULL
#define MOST_TIMEOUT  (1000000 * SECOND)
#define LUSTRE_PID    12345
#define MOST_HEALTH   10
#define MOST_RETRIES  0xffff
#define MOST_NET_TYPE 63

#define TX_COMMITTED	   (1ULL << 8)
#define RX_COMMITTED	   (1ULL << 24)
#define TX_DELAYED	   (1ULL << 47)
#define RX_DELAYED	   (1ULL << 48)
#define ROUTING		   (1ULL << 52)
#define SENDING		   (1ULL << 54)
#define HAS_NI_CREDIT	   (1ULL << 56)
#define HAS_PEER_RTRCREDIT (1ULL << 59)
#define ON_ACTIVE_LIST	   (1ULL << 60)

#define MESSAGE_LAYOUTS 3

/* Where a release has the parts of struct lnet_msg that are read. */
struct message_layout {
	__u32 target; /* the next hop: a NID, then a PID */
	__u32 from;
	__u32 type;
	__u32 deadline;
	__u32 health; /* the start of a struct message_core */
	__u32 header;
	__u32 nid_bytes; /* 8 for a number in host order, or 20 */
	__u32 ni_nid;	 /* in struct lnet_ni */
};

/* clang-format off */
static const struct message_layout layouts[MESSAGE_LAYOUTS] = {
	{ 32, 56, 64,  88,  96, 368,  8, 56 }, /* 2.12 */
	{ 32, 76, 96, 144, 152, 432, 20, 56 }, /* 2.15 to 2.17 */
	{ 32, 76, 96, 144, 168, 448, 20, 56 }, /* after 2.17 */
};
/* clang-format on */

/* Compiles @call once for each row, so that its offsets are constants. 0 if none is proved. */
#define WITH_PROVED_LAYOUT(call, ...)                         \
	(state.misfits	   ? 0 :                              \
	 state.proved == 1 ? call(&layouts[0], __VA_ARGS__) : \
	 state.proved == 2 ? call(&layouts[1], __VA_ARGS__) : \
	 state.proved == 4 ? call(&layouts[2], __VA_ARGS__) : \
			     0)

/* The stretch that is the same in every layout. */
struct message_core {
	__u32 health;
	__u32 unread_recovery;
	__u32 retries;
	__u32 flag_words[2];
	__u32 unread_padding;
	__u64 tx_peer;
	__u64 rx_peer;
	__u64 unread_pointers[2];
	__u64 tx_ni;
	__u64 rx_ni;
	__u32 length;
	__u32 wanted; /* of a receipt: how much of it is taken */
};

/* The header, after its destination and source. */
struct header_tail {
	__u32 destination_pid;
	__u32 source_pid;
	__u32 type;
	__u32 length;
};

/* From the start of that. */
#define GET_LENGTH_AT 48

/* Of any layout, from its target to the end of its core. One read costs less than several. */
#define MOST_COPIED 216

struct message {
	const struct message_layout *layout;
	__u64 address;
	__u64 deadline;
	__u64 flags;
	__u32 type;
	const __u32 *copy;
	const struct message_core *core;
};

/* The only variable, so that the loader finds it at the start of .bss. */
struct message_state state;

#define READ(to, address) (bpf_probe_read_kernel(to, sizeof(*(to)), (const void *)(address)) == 0)

static __always_inline struct kernel_nid nid_at(const struct message_layout *layout,
						const __u32 *words)
{
	if (layout->nid_bytes == sizeof(__u64)) {
		__u64 bytes = bpf_cpu_to_be64(words[0] | (__u64)words[1] << 32);

		return (struct kernel_nid){ { bytes, bytes >> 32 } };
	}
	return (struct kernel_nid){ { words[0], words[1], words[2], words[3], words[4] } };
}

static __always_inline bool read_nid(const struct message_layout *layout, __u64 address,
				     struct kernel_nid *nid)
{
	if (bpf_probe_read_kernel(nid, layout->nid_bytes, (const void *)address))
		return false;
	*nid = nid_at(layout, nid->words);
	return true;
}

static __always_inline bool is_nid(const struct kernel_nid *nid)
{
	__u8 type = nid->words[0] >> 8;

	return type && type <= MOST_NET_TYPE;
}

/* Enough for a proof, which is not trying to tell two addresses apart. */
static __always_inline bool nids_start_alike(const struct kernel_nid *a, const struct kernel_nid *b)
{
	return a->words[0] == b->words[0] && a->words[1] == b->words[1];
}

static __always_inline const __u32 *field_at(const struct message *message, __u32 offset)
{
	return message->copy + (offset - message->layout->target) / sizeof(__u32);
}

/* @copy has MOST_COPIED bytes, and must outlive @message. Returns false if a value is absurd. */
static __always_inline bool read_message(const struct message_layout *layout, __u64 address,
					 __u64 *copy, struct message *message)
{
	__u32 size = layout->health + sizeof(struct message_core) - layout->target;
	long err = bpf_probe_read_kernel(copy, size, (const void *)(address + layout->target));
	const struct message_core *core;

	*message = (struct message){ .layout = layout, .address = address, .copy = (__u32 *)copy };
	message->core = core = (const struct message_core *)field_at(message, layout->health);
	message->deadline = *(const __u64 *)field_at(message, layout->deadline);
	message->type = *field_at(message, layout->type);
	message->flags = core->flag_words[0] | (__u64)core->flag_words[1] << 32;
	return !err && message->type < MESSAGE_TYPES && core->health <= MOST_HEALTH &&
	       core->retries <= MOST_RETRIES;
}

static __always_inline bool is_in_flight(const struct message *message)
{
	return (message->flags & ON_ACTIVE_LIST) &&
	       (message->flags & (TX_COMMITTED | RX_COMMITTED));
}

static __always_inline __u64 ni_of(const struct message *message, bool is_received)
{
	return is_received ? message->core->rx_ni : message->core->tx_ni;
}

/* The NI and the peer NI by which it leaves or came. */
static __always_inline bool read_ends(const struct message *message, bool is_received,
				      struct kernel_nid *nid, struct kernel_nid *peer)
{
	const struct message_layout *layout = message->layout;
	const __u32 *words = field_at(message, is_received ? layout->from : layout->target);

	/* Or clang may add to this pointer with an OR, which the verifier refuses. */
	asm volatile("" : "+r"(words));
	*peer = nid_at(layout, words);
	return read_nid(layout, ni_of(message, is_received) + layout->ni_nid, nid) && is_nid(nid);
}

static __always_inline __u64 header_tail_of(const struct message *message)
{
	return message->address + message->layout->header + 2ULL * message->layout->nid_bytes;
}

/* Whether the header names the message's own ends. One that only passes through may not. */
static __always_inline bool header_agrees(const struct message *message,
					  const struct kernel_nid *nid,
					  const struct kernel_nid *peer)
{
	const struct message_layout *layout = message->layout;
	__u64 header = message->address + layout->header;
	struct kernel_nid destination, source;
	struct header_tail tail;

	if (!read_nid(layout, header, &destination) ||
	    !read_nid(layout, header + layout->nid_bytes, &source) ||
	    !READ(&tail, header_tail_of(message)))
		return false;
	return tail.destination_pid == LUSTRE_PID && tail.type == message->type &&
	       tail.length == message->core->length &&
	       (nids_start_alike(&destination, peer) || nids_start_alike(&destination, nid) ||
		nids_start_alike(&source, peer) || nids_start_alike(&source, nid));
}

/* Whether its fields, read by @layout, agree with each other as no accident would have them. */
static __always_inline bool proves(const struct message_layout *layout, __u64 address, __u64 *copy)
{
	__u64 now = bpf_ktime_get_ns();
	struct kernel_nid nid, peer;
	struct message message;
	bool is_received;

	if (!read_message(layout, address, copy, &message) || !is_in_flight(&message) ||
	    message.deadline < SECOND || message.deadline > now + MOST_TIMEOUT)
		return false;
	is_received = !(message.flags & TX_COMMITTED);
	return (is_received || (message.flags & SENDING)) &&
	       read_ends(&message, is_received, &nid, &peer) &&
	       nid.words[0] >> 8 == peer.words[0] >> 8 && header_agrees(&message, &nid, &peer);
}

/* Whether a layout is proved, if need be with the message at @address as the witness. */
static __always_inline bool is_proved(__u64 address, __u64 *copy)
{
	__u32 rows;

	if (state.proved)
		return true;
	rows = proves(&layouts[0], address, copy) | proves(&layouts[1], address, copy) << 1 |
	       proves(&layouts[2], address, copy) << 2;
	if (!rows || (rows & (rows - 1)))
		return false;
	state.proved = rows;
	return true;
}

#endif
