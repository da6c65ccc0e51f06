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

#define SECOND	       1000000000ULL
#define MOST_TIMEOUT   (1000000 * SECOND)
#define LUSTRE_PID     12345
#define MOST_HEALTH    10
#define MOST_RETRIES   0xffff
#define MOST_NET_TYPE  63
#define IPV6_NID_EXTRA 12

#define TX_COMMITTED	   (1ULL << 8)
#define RX_COMMITTED	   (1ULL << 24)
#define TX_DELAYED	   (1ULL << 47)
#define RX_DELAYED	   (1ULL << 48)
#define ROUTING		   (1ULL << 52)
#define SENDING		   (1ULL << 54)
#define HAS_NI_CREDIT	   (1ULL << 56)
#define HAS_PEER_RTRCREDIT (1ULL << 59)
#define ON_ACTIVE_LIST	   (1ULL << 60)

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

struct message {
	const struct message_layout *layout;
	__u64 address;
	__u64 deadline;
	__u64 flags;
	__u32 type;
	struct message_core core;
};

/* The only variable, so that the loader finds it at the start of .bss. */
struct message_state state;

#define READ(to, address) (bpf_probe_read_kernel(to, sizeof(*(to)), (const void *)(address)) == 0)

static __always_inline bool read_nid(const struct message_layout *layout, __u64 address,
				     struct kernel_nid *nid)
{
	__u64 number;

	if (!READ(&number, address))
		return false;
	if (layout->nid_bytes == sizeof(number))
		number = bpf_cpu_to_be64(number);
	*nid = (struct kernel_nid){ { number, number >> 32 } };
	return !(number & 0xff) || ((number & 0xff) == IPV6_NID_EXTRA && READ(nid, address));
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

/* Returns false if a value is out of its range. */
static __always_inline bool read_message(const struct message_layout *layout, __u64 address,
					 struct message *message)
{
	message->layout = layout;
	message->address = address;
	if (!READ(&message->deadline, address + layout->deadline) ||
	    !READ(&message->core, address + layout->health) ||
	    !READ(&message->type, address + layout->type))
		return false;
	message->flags = message->core.flag_words[0] | (__u64)message->core.flag_words[1] << 32;
	return message->type < MESSAGE_TYPES && message->core.health <= MOST_HEALTH &&
	       message->core.retries <= MOST_RETRIES;
}

static __always_inline bool is_in_flight(const struct message *message)
{
	return (message->flags & ON_ACTIVE_LIST) &&
	       (message->flags & (TX_COMMITTED | RX_COMMITTED));
}

static __always_inline __u64 ni_of(const struct message *message, bool is_received)
{
	return is_received ? message->core.rx_ni : message->core.tx_ni;
}

/* The NI and the peer NI by which it leaves or came. */
static __always_inline bool read_ends(const struct message *message, bool is_received,
				      struct kernel_nid *nid, struct kernel_nid *peer)
{
	const struct message_layout *layout = message->layout;

	return read_nid(layout, ni_of(message, is_received) + layout->ni_nid, nid) && is_nid(nid) &&
	       read_nid(layout, message->address + (is_received ? layout->from : layout->target),
			peer);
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
	       tail.length == message->core.length &&
	       (nids_start_alike(&destination, peer) || nids_start_alike(&destination, nid) ||
		nids_start_alike(&source, peer) || nids_start_alike(&source, nid));
}

/* Whether its fields, read by @layout, agree with each other as no accident would have them. */
static __always_inline bool proves(const struct message_layout *layout, __u64 address)
{
	__u64 now = bpf_ktime_get_ns();
	struct kernel_nid nid, peer;
	struct message message;
	bool is_received;

	if (!read_message(layout, address, &message) || !is_in_flight(&message) ||
	    message.deadline < SECOND || message.deadline > now + MOST_TIMEOUT)
		return false;
	is_received = !(message.flags & TX_COMMITTED);
	return (is_received || (message.flags & SENDING)) &&
	       read_ends(&message, is_received, &nid, &peer) &&
	       nid.words[0] >> 8 == peer.words[0] >> 8 && header_agrees(&message, &nid, &peer);
}

static __noinline void try_layouts(__u64 address)
{
	__u32 fitting = 0;
	__u32 proved = 0;

	for (__u32 row = 0; row < MESSAGE_LAYOUTS; row++) {
		if (proves(&state.layouts[row], address)) {
			fitting++;
			proved = row + 1;
		}
	}
	if (fitting == 1)
		state.proved = proved;
}

/* NULL if there is none, even with the message at @address as a witness. */
static __always_inline const struct message_layout *proved_layout(__u64 address)
{
	__u64 row;

	if (!state.proved)
		try_layouts(address);
	row = *(volatile __u32 *)&state.proved - 1ULL;
	asm volatile("" : "+r"(row));
	return row < MESSAGE_LAYOUTS && !state.misfits ? &state.layouts[row] : 0;
}

#endif
