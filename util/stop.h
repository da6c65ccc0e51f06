/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* How every command is asked to end: by SIGINT, SIGTERM or SIGHUP, or from within. */
#ifndef UTIL_STOP_H
#define UTIL_STOP_H

#include <stdatomic.h>

extern atomic_bool stop_requested;

/*
 * From now on those signals request a stop; under nohup, SIGHUP stays ignored. A command that is
 * stuck still ends: at once on a second SIGINT, and after SIGTERM or SIGHUP in 2 s if its output
 * is full, or else in 30 s, with status 128 plus the signal. Call it once. Returns 0 or -errno.
 */
int stop_on_signals(void);

/* Readable once a stop has been requested. Do not read or close it. */
int stop_fd(void);

/* Safe in any thread, and in a signal handler. */
void stop_request(void);

/* Call @wake, which must be as safe, at each request: for a wait that cannot poll. NULL ends it. */
void stop_wakes(void (*wake)(void));

#endif
