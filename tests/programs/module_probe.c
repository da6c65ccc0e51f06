// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Asks the module for what lndtrace never would, to show that it checks for itself. */
#include "inject/kmod/lndtrace_inject.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static int fd;

static void expect(const char *what, int wanted, unsigned long command,
		   struct lndtrace_fault *fault)
{
	int got = ioctl(fd, command, fault) ? errno : 0;

	if (got != wanted)
		errx(1, "%s: got '%s', not '%s'", what, strerror(got), strerror(wanted));
}

#define START(wanted, ...) \
	expect(#__VA_ARGS__, wanted, LNDTRACE_INJECT_START, &(struct lndtrace_fault){ __VA_ARGS__ })

int main(void)
{
	struct lndtrace_fault fault = { .kind = LNDTRACE_PORT_ERR, .port = 1, .duration_ms = 1 };

	fd = open("/dev/" LNDTRACE_INJECT_NAME, O_RDWR);
	if (fd < 0)
		err(1, "open");
	START(EINVAL, "rxe9", LNDTRACE_PORT_ERR, 1, 0);
	START(EINVAL, "rxe9", LNDTRACE_PORT_ERR, 1, 600001);
	START(EINVAL, "rxe9", LNDTRACE_FLAP, 1, 1000, 9);
	START(EINVAL, "rxe9", LNDTRACE_DEVICE_FATAL, 1, 1000);
	START(EINVAL, "rxe9", 0, 1, 1000);
	START(EINVAL, "rxe9", LNDTRACE_HOLD_COMPLETIONS + 1, 1, 1000);
	START(EINVAL, "rxe9", LNDTRACE_REJECT, 1, 1000, .reason = 1);
	START(EINVAL, "rxe9", LNDTRACE_HOLD_COMPLETIONS, 1, 1000, .reason = LNDTRACE_FATAL);
	START(EINVAL, "rxe9", LNDTRACE_PORT_ERR, 1, 1000, .peer = 1);
	START(EINVAL, "rxe9", LNDTRACE_QP_ERROR, 1, .connection_count = ~0U);
	START(EFAULT, "rxe9", LNDTRACE_QP_ERROR, 1, .connection_count = 1);
	START(EUNATCH, "rxe9", LNDTRACE_HOLD_COMPLETIONS, 1, 1000);
	START(ENODEV, "rxe", LNDTRACE_PORT_ERR, 1, 1000);
	START(ENXIO, "rxe9", LNDTRACE_PORT_ERR, 0, 1000);
	START(ENXIO, "rxe9", LNDTRACE_PORT_ERR, 2, 1000);
	START(EINVAL, "rxe9", LNDTRACE_PORT_ERR, 1, 1000, .flags = LNDTRACE_REACH_IPOIB << 1);
	expect("a tool that knows no flags", ENOTTY,
	       _IOWR(0xb9, 0x40, char[offsetof(struct lndtrace_fault, flags)]),
	       &(struct lndtrace_fault){ "rxe9", LNDTRACE_PORT_ERR, 1, .duration_ms = 1000 });
	memset(fault.device, 'x', sizeof(fault.device));
	expect("a name with no end", EINVAL, LNDTRACE_INJECT_START, &fault);
	expect("none of those began", ENOENT, LNDTRACE_INJECT_NEXT, &fault);

	for (unsigned int i = 0; i < LNDTRACE_INJECT_MAX_FAULTS; i++)
		START(0, "rxe9", LNDTRACE_PORT_ERR, 1, 600000);
	START(ENOSPC, "rxe9", LNDTRACE_PORT_ERR, 1, 600000);
	while (!ioctl(fd, LNDTRACE_INJECT_NEXT, &fault))
		expect("ending one", 0, LNDTRACE_INJECT_END, &fault);

	if (setuid(65534))
		err(1, "setuid");
	START(EPERM, "rxe9", LNDTRACE_PORT_ERR, 1, 1000);
	return 0;
}
