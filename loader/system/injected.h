/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * When a device was under one of our real faults. The kernel's events are then genuine and carry
 * no mark, so the injector leaves the times under /run for the tracer. They are on CLOCK_MONOTONIC.
 */
#ifndef LOADER_SYSTEM_INJECTED_H
#define LOADER_SYSTEM_INJECTED_H

#include "model/faults.h"

#define RUN_FOLDER "/run/lndtrace"

/* Note a span, or move the end of the one with this @start_ns. Returns 0 or -errno. */
int injected_note(const char *device, uint32_t port, uint64_t start_ns, uint64_t end_ns);

/* Whether one of the latest faults on its device was in force at @time_ns, and reached @scope. */
bool injected_at(const struct fault_scope *scope, uint64_t time_ns);

#endif
