/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
#ifndef CORE_COMMON_H
#define CORE_COMMON_H

#include <assert.h>
#include <errno.h>
#include <lnd/base.h>
#include <sys/param.h>

#define MAX_ERRNO 4095

#define COUNT(array)		     (sizeof(array) / sizeof((array)[0]))
#define OWNER(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

#define likely(condition)   __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
/* Keeps a rare path, and the event on its stack, out of the function that calls it. */
#define COLD __attribute__((cold, noinline))
/* For the few steps that every message takes, where a call costs as much as the step. */
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define NOINLINE      __attribute__((noinline))

/* @base doubled @times, up to @most. */
static inline uint64_t backoff(uint64_t base, uint32_t times, uint64_t most)
{
	return times < 24 && base << times < most ? base << times : most;
}

#endif
