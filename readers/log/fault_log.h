/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * The start and end of each host-wide fault, as the module and the watchdog write them to the
 * kernel's log. A tracer follows that log, since it goes on when the injector has been killed.
 */
#ifndef READERS_LOG_FAULT_LOG_H
#define READERS_LOG_FAULT_LOG_H

#include <lnd/event.h>

/* Write a line as the module does. @port is 0 for a whole device. */
void fault_log_start(const char *fault, const char *device, uint32_t port, uint64_t duration_ns);
void fault_log_end(const char *fault, const char *device, uint32_t port, const char *cause);

/* Whether @message, without its time, is such a line; if so, @ev has all but time and host. */
bool fault_log_parse(const char *message, struct lnd_event *ev);

/* Follow the log from now on, which takes CAP_SYSLOG. Returns a descriptor to poll, or -errno. */
int fault_log_open(void);

/*
 * Whether there was another such line. @ev is then as fault_log_parse() left it, and @when is the
 * time at which it was logged, by CLOCK_MONOTONIC. Never waits for a line.
 */
bool fault_log_read(int fd, struct lnd_event *ev, uint64_t *when);

#endif
