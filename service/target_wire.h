/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What a target and its remote users agree on. Every field is little-endian. */
#ifndef SERVICE_TARGET_WIRE_H
#define SERVICE_TARGET_WIRE_H

#include <lnd/wire.h>

#define TARGET_PORTAL 60 /* neither Lustre nor lst uses it */
#define TARGET_MAGIC  0x31767273646e6cULL

/* Match bits. Those with TARGET_STREAM set are a checked stream's id. */
enum target_bits {
	TARGET_SINK = 1,   /* PUT: thrown away */
	TARGET_PATTERN,	   /* GET: service/pattern.h's bytes */
	TARGET_ECHO,	   /* PUT: answered with as many bytes, of the sequence in its user data */
	TARGET_ECHO_REPLY, /* that answer, at the initiator */
	TARGET_CONTROL,	   /* PUT: a struct target_request */
	TARGET_BOARD,	   /* GET: the struct target_board */
};

#define TARGET_STREAM (1ULL << 63)

#define TARGET_MAX_STREAMS	127
#define TARGET_MAX_SLOTS	4096
#define TARGET_MAX_STREAM_BYTES (256U << 20) /* of all streams together */

/*
 * Open a stream of checked PUTs or, with no slots, close it. A PUT's user data is
 * its sequence number, which picks its payload and, modulo @slots, its slot.
 */
struct target_request {
	uint64_t id;
	uint32_t size;
	uint32_t slots;
};

struct target_tally {
	uint64_t id; /* 0 in a free row */
	uint64_t delivered;
	uint64_t duplicated;
	uint64_t corrupt;
};

struct target_board {
	uint64_t magic;
	uint64_t reserved[3];
	struct target_tally streams[TARGET_MAX_STREAMS];
};

/* A node without a target refuses a GET this large at once, where it ignores a small one. */
_Static_assert(sizeof(struct target_board) > LND_INLINE_MAX, "the board travels by RDMA");

#endif
