/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * Payloads that both ends can work out. Each sequence number picks a window of
 * one fixed pattern, so a payload costs nothing to make, and stale or shifted
 * bytes fail the check.
 */
#ifndef SERVICE_PATTERN_H
#define SERVICE_PATTERN_H

#include <lnd/base.h>

#define PATTERN_WINDOWS 8191 /* a prime, so that no stride of sequence numbers sticks to one */
#define PATTERN_BYTES	(LND_MAX_TRANSFER + 8 * PATTERN_WINDOWS)

/* PATTERN_BYTES that all threads share. Never write to them. */
uint8_t *pattern_bytes(void);

static inline uint32_t pattern_offset(uint64_t sequence)
{
	return 8 * (uint32_t)(sequence % PATTERN_WINDOWS);
}

bool pattern_matches(uint64_t sequence, const void *payload, size_t len);

#endif
