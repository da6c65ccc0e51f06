/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * What we put in an LNet handle, which receivers only echo.
 *
 * Between two liblnd nodes, word 0 is a random session id with its top bit set,
 * which a kernel's never has, and word 1 holds a sequence number, how far it
 * runs ahead of the oldest unfinished one, the attempt, and flags. Otherwise
 * word 0 has its top bit clear and word 1 is a serial number.
 */
#ifndef CORE_HANDLE_H
#define CORE_HANDLE_H

#include "lnd-core/src/base/common.h"

#define HANDLE_NO_ACK UINT64_MAX

/* Unfinished operations to one NID span at most this many sequence numbers. */
#define WINDOW 1024

#define HANDLE_SEQ_BITS	     44
#define HANDLE_SEQ_MASK	     ((1ULL << HANDLE_SEQ_BITS) - 1)
#define HANDLE_ATTEMPT_SHIFT 54
#define MAX_ATTEMPT	     63
/* In an ACK: the operation was refused, and the length is an errno. */
#define HANDLE_REFUSED (1ULL << 60)
/* In an ACK from the initiator: it has the bytes of this GET, so their buffer is free. */
#define HANDLE_RECEIPT (1ULL << 61)
/* In a request: each large GET that the target still holds from before this window succeeded. */
#define HANDLE_VOUCHES (1ULL << 62)
/* In an ACK from the initiator: its window starts at this number. It may vouch, too. */
#define HANDLE_WINDOW (1ULL << 63)

/* A session's last request: an empty PUT to portal 0. Its user data names a session to forget. */
#define GOODBYE_BITS 0x676f6f64627965ULL

/* A PUT to portal 0 that repeats a receipt: word 0 is its user data, and word 1 its payload. */
#define REMINDER_BITS 0x72656d696e646572ULL

/* No operation is resent later than this, and a target remembers for three times as long. */
#define RESEND_HORIZON (300 * LND_SEC)
#define SESSION_IDLE   (3 * RESEND_HORIZON)

static inline uint64_t handle_session_id(uint64_t random)
{
	return random >> 2 | 1ULL << 63;
}

/*
 * Across a router, no connection tells a node's incarnation. So its ping data has this digest,
 * and a request in a session repeats it as the destination's PID, which it can never equal.
 */
static inline uint32_t handle_life(uint64_t incarnation)
{
	return 1U << 30 | (uint32_t)(incarnation * 0x9e3779b97f4a7c15ULL >> 35);
}

/* Beside a life: the initiator of a large GET has been told that it was answered, and asks anyway.
 */
#define LIFE_INSISTS (1U << 29)

static inline bool handle_has_session(uint64_t word0)
{
	return word0 >> 62 == 2;
}

static inline uint64_t handle_make(uint64_t seq, uint64_t oldest, uint32_t attempt)
{
	return (seq & HANDLE_SEQ_MASK) | (seq - oldest) << HANDLE_SEQ_BITS |
	       (uint64_t)attempt << HANDLE_ATTEMPT_SHIFT;
}

/* The whole sequence number: the one nearest to @near that has these low bits. */
static inline uint64_t handle_seq(uint64_t word1, uint64_t near)
{
	const int spare = 64 - HANDLE_SEQ_BITS;

	return near + (uint64_t)((int64_t)((word1 - near) << spare) >> spare);
}

static inline uint32_t handle_lag(uint64_t word1)
{
	return word1 >> HANDLE_SEQ_BITS & (WINDOW - 1);
}

static inline uint8_t handle_attempt(uint64_t word1)
{
	return word1 >> HANDLE_ATTEMPT_SHIFT & MAX_ATTEMPT;
}

#endif
