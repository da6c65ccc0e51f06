// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "util/fault_log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PREFIX "lndtrace_inject: "

static void __attribute__((format(printf, 1, 2))) write_line(const char *format, ...)
{
	FILE *log = fopen("/dev/kmsg", "we");
	va_list args;

	if (!log)
		return;
	va_start(args, format);
	vfprintf(log, format, args);
	va_end(args);
	fclose(log);
}

void fault_log_start(const char *fault, const char *device, uint32_t port, uint64_t duration_ns)
{
	write_line("<5>" PREFIX "injected %s on %s port %u for %llu ms (watchdog %d)\n", fault,
		   device, port, duration_ns / LND_MSEC, getpid());
}

void fault_log_end(const char *fault, const char *device, uint32_t port, const char *cause)
{
	write_line("<5>" PREFIX "ended %s on %s port %u (real): %s\n", fault, device, port, cause);
}

bool fault_log_parse(const char *message, struct lnd_event *ev)
{
	char verb[16], fault[sizeof(ev->fault)], device[sizeof(ev->device)], port[10], ms[10] = "";

	if (sscanf(message, PREFIX "%15s %23[a-z-] on %63s port %9[0-9] for %9[0-9] ms", verb,
		   fault, device, port, ms) < 4)
		return false;
	if (!strcmp(verb, "injected") && ms[0])
		lnd_event_init(ev, LND_EV_FAULT_START);
	else if (!strcmp(verb, "ended") && !ms[0])
		lnd_event_init(ev, LND_EV_FAULT_END);
	else
		return false;
	LND_EVENT_SET(ev, source, LND_SOURCE_INJECTOR);
	LND_EVENT_SET_TEXT(ev, fault, fault);
	LND_EVENT_SET_TEXT(ev, device, device);
	if (strtoul(port, NULL, 10))
		LND_EVENT_SET(ev, port, strtoul(port, NULL, 10));
	if (strtoul(ms, NULL, 10))
		LND_EVENT_SET(ev, duration_ns, strtoul(ms, NULL, 10) * LND_MSEC);
	LND_EVENT_SET(ev, injected, true);
	return true;
}

int fault_log_open(void)
{
	int fd = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	if (fd < 0)
		return -errno;
	lseek(fd, 0, SEEK_END);
	return fd;
}

bool fault_log_read(int fd, struct lnd_event *ev)
{
	char record[8192];

	for (;;) {
		ssize_t len = read(fd, record, sizeof(record) - 1);
		const char *header_end;

		/* Records were overwritten; the next read gets the oldest that is left. */
		if (len < 0 && errno == EPIPE)
			continue;
		if (len <= 0)
			return false;
		record[len] = '\0';
		header_end = strchr(record, ';');
		if (header_end && fault_log_parse(header_end + 1, ev))
			return true;
	}
}
