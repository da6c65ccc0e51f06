/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What the programs that read LNet's messages share with their loader. */
#ifndef BPF_MESSAGE_RECORDS_H
#define BPF_MESSAGE_RECORDS_H

#include "bpf/records.h"

/* In the 20-byte form, as struct nid_bytes. */
struct kernel_nid {
	__u32 words[5];
};

enum message_type { MESSAGE_ACK, MESSAGE_PUT, MESSAGE_GET, MESSAGE_REPLY, MESSAGE_TYPES };

/* What a message in flight waits for. Each may be held up by those before it. */
enum message_wait {
	WAIT_LND_SEND,
	WAIT_LND_RECEIVE,
	WAIT_NI_CREDIT,
	WAIT_PEER_CREDIT,
	WAIT_ROUTER_BUFFER,
	WAIT_NOT_NETWORK, /* it is on no NI, or waits for its receiver to post a buffer */
	WAIT_MISREAD,	  /* it changed while it was read, or the layout is wrong */
};

/* One attempt at one message: a resend or a forward has a new deadline. */
struct message_id {
	__u64 address;
	__u64 deadline; /* CLOCK_MONOTONIC at its start, plus whole seconds */
};

struct seen_message {
	struct message_id id;
	struct kernel_nid nid;
	struct kernel_nid peer;
	__u32 wait; /* enum message_wait */
	__u32 unused;
};

#define WALK_STEPS 64	 /* for each call into the kernel */
#define WALK_MOST  65536 /* messages in one walk */

enum walk_outcome { WALK_GOES_ON, WALK_ENDED, WALK_TORE };

struct list_walk {
	__u64 head;
	__u64 last; /* the link that was visited last: at first, the head */
	__u32 outcome;
	__u32 count;
	struct seen_message seen[WALK_STEPS];
};

#define PEEK_BYTES 256

struct peek {
	__u64 address;
	__u32 size;
	__s32 error;
	__u64 words[PEEK_BYTES / 8];
};

/* Hashed for each message, so it is short: see nid_digest(). */
struct message_key {
	__u64 nid;
	__u64 peer; /* 0 once there is no room for more peers */
	__u16 type; /* enum message_type */
	__u16 is_received;
	__u32 unused;
};

struct message_totals {
	struct op_totals totals;
	struct kernel_nid nid;
	struct kernel_nid peer;
};

#define MESSAGE_PEER_KEYS 32768
#define MESSAGE_KEYS	  (MESSAGE_PEER_KEYS + 1024)

#define START_UNKNOWN 0

struct message_state {
	__u32 proved;	  /* the bit of the row that a message has proved, or 0 */
	__u32 doubts;	  /* messages that probes saw, and that proved no row */
	__u32 misfits;	  /* messages that contradict the proved row; one stops everything */
	__u32 keys;	  /* in the map of totals */
	__u64 old_count;  /* messages in the map of starts */
	__u64 young_from; /* every other message began after this */
	struct peek peek;
	struct list_walk walk;
};

#endif
