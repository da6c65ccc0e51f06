// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "service/pattern.h"

#include <endian.h>
#include <pthread.h>
#include <string.h>

static uint64_t words[PATTERN_BYTES / 8] __attribute__((aligned(4096)));

/* Nodes of different versions check each other's bytes, so this never changes. */
static void fill(void)
{
	uint64_t state = 0x9e3779b97f4a7c15ULL;

	for (size_t i = 0; i < PATTERN_BYTES / 8; i++) {
		state ^= state << 13;
		state ^= state >> 7;
		state ^= state << 17;
		words[i] = htole64(state);
	}
}

uint8_t *pattern_bytes(void)
{
	static pthread_once_t filled = PTHREAD_ONCE_INIT;

	pthread_once(&filled, fill);
	return (uint8_t *)words;
}

bool pattern_matches(uint64_t sequence, const void *payload, size_t len)
{
	return memcmp(payload, pattern_bytes() + pattern_offset(sequence), len) == 0;
}
