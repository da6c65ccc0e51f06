// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "util/clock.h"

#include <sys/param.h>

static uint64_t steady_boot_time;

static uint64_t read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * LND_SEC + (uint64_t)now.tv_nsec;
}

uint64_t clock_ns(clockid_t clock)
{
	if (clock == CLOCK_REALTIME && steady_boot_time)
		return steady_boot_time + read_clock(CLOCK_MONOTONIC);
	return read_clock(clock);
}

uint64_t clock_boot_time(void)
{
	return steady_boot_time ?: clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_MONOTONIC);
}

void clock_keep_steady(uint64_t boot_time)
{
	if (!steady_boot_time)
		steady_boot_time = boot_time;
}

/* The time between the readings is no step. */
int64_t clock_steps(void)
{
	uint64_t before = clock_ns(CLOCK_REALTIME);
	uint64_t system = read_clock(CLOCK_REALTIME);
	uint64_t after = clock_ns(CLOCK_REALTIME);

	return (int64_t)(system - MIN(MAX(system, before), after));
}
