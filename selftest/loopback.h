/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* One verbs connection from a port to itself, and what it shows of the adapter. */
#ifndef SELFTEST_LOOPBACK_H
#define SELFTEST_LOOPBACK_H

#include "selftest/answer.h"

/* 56 characters, which is the most that InfiniBand's rdma_cm takes. */
#define LOOPBACK_DATA "lndtrace doctor --self-test connects this port to itself"

/*
 * Connect @ipv4, which is in host order and on @device, to itself. Each struct answer is written
 * to @fd. This is for a process of its own, and ends it, which is what frees all that it made.
 */
void loopback_run(const char *device, uint32_t ipv4, int fd) __attribute__((noreturn));

/* Whether an adapter that @took this long to give up keeps to the time that it was @asked to. */
enum tri loopback_kept_time(uint64_t took, uint64_t asked);

#endif
