/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * The process that applies a real fault and undoes it, in a session of its own. As it does both,
 * there is no moment at which the fault exists and its undo does not. It is a fresh program and
 * not a fork, which would keep the caller's devices open.
 */
#ifndef INJECT_HOST_WATCHDOG_H
#define INJECT_HOST_WATCHDOG_H

#include "inject/host/fault.h"

/* As host_fault_start(), host_fault_poll() and host_fault_end(). */
int watchdog_start(struct host_fault *fault, struct lnd_error *why);
int watchdog_poll(struct host_fault *fault, struct lnd_error *why);
int watchdog_end(struct host_fault *fault, uint64_t asked_ns, struct lnd_error *why);

/* The watchdog itself. Its standard input is the socket to whoever started it. */
int watchdog_main(struct lnd_error *why);

#endif
