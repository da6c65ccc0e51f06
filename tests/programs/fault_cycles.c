// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * Many short faults in the kernel's LNet, and traffic for them to hit. In an emulator, starting
 * lndtrace or lnetctl for each would take longer than the fault.
 *
 *   fault_cycles ping NID THREADS PAUSE_MS        until it is killed
 *   fault_cycles FAULT TARGET COUNT [VALUE]...    until COUNT cycles have hit something
 */
#include "inject/host/connections.h"
#include "inject/host/course.h"
#include "inject/host/watchdog.h"
#include "util/units.h"

#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define FAULT_NS	(30 * LND_MSEC)
#define REJECT_NS	(120 * LND_MSEC) /* long enough for the peer to dial */
#define PING_TIMEOUT_MS 50

struct ping_request {
	uint32_t len, version, timeout_ms, room, unused[2];
	lnd_nid_t nid;
	uint32_t pid, padding;
	void *answer;
	lnd_nid_t source;
};

struct pinger {
	lnd_nid_t nid;
	long pause_ms;
	int fd;
};

static void *ping_for_ever(void *ctx)
{
	const struct pinger *pinger = ctx;

	for (;;) {
		uint64_t answer[32];
		struct ping_request request = { .len = sizeof(request),
						.version = 0x1000b,
						.timeout_ms = PING_TIMEOUT_MS,
						.room = 8,
						.nid = pinger->nid,
						.pid = 12345,
						.answer = answer,
						.source = LND_NID_ANY };

		ioctl(pinger->fd, _IOWR('e', 62, long), &request);
		usleep(pinger->pause_ms * 1000);
	}
	return NULL;
}

static void ping(char **argv)
{
	struct pinger pinger = { .pause_ms = strtol(argv[2], NULL, 10),
				 .fd = open("/dev/lnet", O_RDONLY) };
	pthread_t thread;

	if (pinger.fd < 0 || nid_parse(argv[0], &pinger.nid, NULL))
		errx(2, "there is no LNet, or no such NID");
	for (long i = strtol(argv[1], NULL, 10); i > 1; i--)
		pthread_create(&thread, NULL, ping_for_ever, &pinger);
	ping_for_ever(&pinger);
}

static void await_connection(const struct host_fault *fault)
{
	struct connections open = { 0 };
	struct lnd_error why;

	for (int tries = 0; !open.count; tries++) {
		if (tries == 6000)
			errx(1, "no connection came back in a minute");
		if (tries)
			usleep(10000);
		if (connections_read(fault, &open, &why))
			errx(1, "%s", why.text);
		free(open.at);
	}
}

static bool cycle(const struct host_fault *fault, bool stops_early);

/* A reject hits only a peer that has to dial again. */
static void on_event(void *ctx, const struct lnd_event *ev)
{
	struct course *course = ctx;
	struct host_fault disconnect = { .kind = LND_FAULT_DISCONNECT };

	if (ev->kind == LND_EV_FAULT_START && course->fault.kind == LND_FAULT_REJECT &&
	    !host_fault_aim(&disconnect, course->fault.device, NULL))
		cycle(&disconnect, false);
}

static bool cycle(const struct host_fault *fault, bool stops_early)
{
	struct course course = { .fault = *fault,
				 .verifying = VERIFY_NEVER,
				 .yes = true,
				 .force = true,
				 .event = on_event,
				 .ctx = &course };
	struct lnd_error why;
	int err = 0;

	if (stops_early) {
		course.fault.duration_ns = HOST_FAULT_MAX_NS;
		while (!(err = course_step(&course, &why)) && course.stage < COURSE_HOLDING)
			usleep(5000);
		usleep(fault->duration_ns / 1000);
		course_stop(&course);
	}
	if (err || course_finish(&course, &why))
		errx(1, "%s", why.text);
	if (!course.fault.has_hits)
		errx(1, "what it hit is not known");
	return course.fault.hits;
}

/* The values take turns, and every other fault that lasts is cleared before its time. Returns how
 * many ran. */
static long run_cycles(int argc, char **argv)
{
	const struct lnd_fault_info *info = lnd_fault_named(argv[0]);
	long count = strtol(argv[2], NULL, 10), hit = 0, i;
	struct lnd_error why;

	if (!info)
		errx(2, "there is no such fault");
	for (i = 0; hit < count; i++) {
		struct host_fault fault = { .kind = info->kind,
					    .duration_ns = info->kind == LND_FAULT_REJECT ?
								   REJECT_NS :
								   FAULT_NS };

		if (i == 4 * count)
			errx(1, "only %ld of %ld cycles hit anything", hit, i);
		if (argc > 3)
			snprintf(fault.value, sizeof(fault.value), "%s",
				 argv[3 + i / 2 % (argc - 3)]);
		if (host_fault_aim(&fault, argv[1], &why))
			errx(2, "%s", why.text);
		await_connection(&fault);
		hit += cycle(&fault, i % 2 && host_fault_lasts(fault.kind));
	}
	return i;
}

int main(int argc, char **argv)
{
	if (argc == 3 && !strcmp(argv[2], "--watchdog"))
		return watchdog_main(NULL) != 0;
	if (argc == 5 && !strcmp(argv[1], "ping"))
		ping(argv + 2);
	if (argc < 4)
		errx(2, "its source says how to use it");
	printf("%ld\n", run_cycles(argc - 1, argv + 1));
	return 0;
}
