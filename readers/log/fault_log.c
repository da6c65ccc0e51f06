// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "readers/log/fault_log.h"

#include "util/units.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PREFIX "lndtrace_inject: "

#define CLOCK_TRIES 4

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

/* Each renaming of this thread adds a record that ends with its time. The best try errs least. */
static int64_t least_lead(const struct perf_event_mmap_page *ring, size_t page)
{
	int64_t least = INT64_MAX;
	char name[16] = "";

	prctl(PR_GET_NAME, name);
	for (int i = 0; i < CLOCK_TRIES; i++) {
		uint64_t before = clock_ns(CLOCK_MONOTONIC);
		uint64_t head, stamp;

		prctl(PR_SET_NAME, name);
		head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
		if (head < sizeof(stamp) || head > page)
			return 0;
		memcpy(&stamp, (const char *)ring + page + head - sizeof(stamp), sizeof(stamp));
		if ((int64_t)(stamp - before) < least)
			least = (int64_t)(stamp - before);
	}
	return least;
}

/*
 * How far the log's clock is ahead of CLOCK_MONOTONIC, or 0 if perf is refused. NTP does not steer
 * it, so the two part by seconds in a week. No call reads it, but perf stamps its records by it.
 */
static int64_t log_clock_lead(void)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_DUMMY,
					.sample_type = PERF_SAMPLE_TIME,
					.sample_id_all = 1,
					.comm = 1,
					.exclude_kernel = 1 };
	size_t page = (size_t)sysconf(_SC_PAGESIZE);
	int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	int64_t lead = 0;
	void *ring;

	if (fd < 0)
		return 0;
	ring = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (ring != MAP_FAILED) {
		lead = least_lead(ring, page);
		munmap(ring, 2 * page);
	}
	close(fd);
	return lead;
}

/* A record starts "PRIORITY,SEQUENCE,MICROSECONDS,". */
static uint64_t time_of(const char *record)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	char microseconds[21];
	uint64_t logged;

	if (sscanf(record, "%*[0-9],%*[0-9],%20[0-9]", microseconds) != 1)
		return now;
	logged = strtoull(microseconds, NULL, 10) * LND_USEC - (uint64_t)log_clock_lead();
	return logged < now ? logged : now;
}

bool fault_log_read(int fd, struct lnd_event *ev, uint64_t *when)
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
		if (header_end && fault_log_parse(header_end + 1, ev)) {
			*when = time_of(record);
			return true;
		}
	}
}
