/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Seeded chance (SplitMix64), the same on every machine. Any state is a good seed. */
#ifndef TRANSPORT_DICE_H
#define TRANSPORT_DICE_H

#include <stdbool.h>
#include <stdint.h>

static inline uint64_t dice_roll(uint64_t *state)
{
	uint64_t bits = *state += 0x9e3779b97f4a7c15ULL;

	bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9ULL;
	bits = (bits ^ bits >> 27) * 0x94d049bb133111ebULL;
	return bits ^ bits >> 31;
}

static inline uint64_t dice_between(uint64_t *state, uint64_t least, uint64_t most)
{
	return least + dice_roll(state) % (most - least + 1);
}

static inline bool dice_chance(uint64_t *state, double probability)
{
	return (double)(dice_roll(state) >> 11) * 0x1p-53 < probability;
}

#endif
