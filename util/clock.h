/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* A wall clock that does not step, for a process that measures with times of day. */
#ifndef UTIL_CLOCK_H
#define UTIL_CLOCK_H

#include "util/units.h"

/* When CLOCK_MONOTONIC was 0, by clock_ns(CLOCK_REALTIME). */
uint64_t clock_boot_time(void);

/*
 * From now on, clock_ns(CLOCK_REALTIME) counts on from @boot_time, however the system's clock is
 * set. Only the first call counts; make it before starting a thread.
 */
void clock_keep_steady(uint64_t boot_time);

/* How far the system's clock, which liblnd goes by, has been set ahead of that. */
int64_t clock_steps(void);

#endif
