// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "inject/host/launch.h"

#include "inject/host/kinds.h"
#include "inject/preload/plan.h"
#include "util/paths.h"
#include "util/units.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

static int set_preload(struct lnd_error *why)
{
	const char *others = getenv("LD_PRELOAD");
	char path[PATH_MAX], *both;
	int err;

	if (getenv(PLAN_VARIABLE))
		return lnd_fail(why, -EINVAL,
				"a program takes one fault, and this one has it already");
	if (shipped_path(SHIPPED_PRELOAD, path, why))
		return -ENOPKG;
	if (strpbrk(path, " :"))
		return lnd_fail(why, -ENOPKG,
				"LD_PRELOAD cannot name '%s', for its space or colon; "
				"install lndtrace elsewhere",
				path);
	/* Last, because a sanitizer's runtime insists on being first. */
	if (asprintf(&both, "%s%s%s", others ? others : "", others ? ":" : "", path) < 0)
		return lnd_fail(why, -ENOMEM, "out of memory");
	err = setenv("LD_PRELOAD", both, 1);
	free(both);
	return err ? lnd_fail(why, -ENOMEM, "out of memory") : 0;
}

/* Returns the socket that the plan names. */
static int set_plan(const struct host_fault *fault, uint64_t after_ns, struct lnd_error *why)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	socklen_t len = sizeof(address);
	char text[256];
	int err;

	/* Binding to no name has the kernel choose one. */
	err = fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof(sa_family_t)) ||
	      getsockname(fd, (struct sockaddr *)&address, &len);
	snprintf(text, sizeof(text), "%s %.15s %u %u %" PRIu64 " %" PRIu64 " %" PRIu64,
		 fault->device, address.sun_path + 1, fault->port, host_kind_of(fault->kind)->event,
		 after_ns, fault->duration_ns, fault->period_ns);
	if (!err && !setenv(PLAN_VARIABLE, text, 1))
		return fd;
	lnd_fail(why, -EIO, "cannot open a socket to the preload: %s", strerror(errno));
	if (fd >= 0)
		close(fd);
	return -EIO;
}

static void announce(const struct launch *launch, struct host_fault *fault, enum host_phase phase,
		     uint64_t time_ns)
{
	struct lnd_event ev;

	fault->phase = phase;
	host_fault_event(fault, phase == HOST_FAULT_ACTIVE ? LND_EV_FAULT_START : LND_EV_FAULT_END,
			 time_ns, &ev);
	launch->event(launch->ctx, &ev);
}

/* Follow the preload's clock. Returns the milliseconds until there is more to say, or -1. */
static int keep_up(struct launch *launch, struct host_fault *fault, int listener)
{
	uint64_t origin_ns, now, next;

	while (recv(listener, &origin_ns, sizeof(origin_ns), 0) == sizeof(origin_ns)) {
		if (launch->opened)
			continue;
		launch->opened = true;
		fault->start_ns = origin_ns + launch->after_ns;
		fault->end_ns = fault->start_ns + fault->duration_ns;
	}
	now = clock_ns(CLOCK_MONOTONIC);
	if (launch->opened && fault->phase == HOST_FAULT_PENDING && now >= fault->start_ns)
		announce(launch, fault, HOST_FAULT_ACTIVE, fault->start_ns);
	if (fault->phase == HOST_FAULT_ACTIVE && now >= fault->end_ns)
		announce(launch, fault, HOST_FAULT_OVER, fault->end_ns);
	if (!launch->opened || fault->phase == HOST_FAULT_OVER)
		return -1;
	next = fault->phase == HOST_FAULT_PENDING ? fault->start_ns : fault->end_ns;
	return next - now > 60 * LND_SEC ? 60000 : (int)((next - now) / LND_MSEC + 1);
}

static void follow(struct launch *launch, struct host_fault *fault, pid_t pid, int listener,
		   int signals)
{
	struct pollfd fds[] = { { listener, POLLIN, 0 }, { signals, POLLIN, 0 } };
	struct signalfd_siginfo info;

	while (!waitpid(pid, &launch->wait_status, WNOHANG)) {
		poll(fds, 2, keep_up(launch, fault, listener));
		/* What the terminal sends has reached the program already. */
		if (read(signals, &info, sizeof(info)) == sizeof(info) &&
		    info.ssi_signo != SIGCHLD && info.ssi_code != SI_KERNEL)
			kill(pid, info.ssi_signo);
	}
	keep_up(launch, fault, listener);
	if (fault->phase == HOST_FAULT_ACTIVE)
		announce(launch, fault, HOST_FAULT_OVER, clock_ns(CLOCK_MONOTONIC));
}

static int spawn(char *const *argv, const sigset_t *mask, pid_t *pid, struct lnd_error *why)
{
	posix_spawnattr_t attributes;
	int err;

	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, mask);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
	err = posix_spawnp(pid, argv[0], NULL, &attributes, argv, environ);
	posix_spawnattr_destroy(&attributes);
	return err ? lnd_fail(why, -ENOENT, "cannot run %s: %s", argv[0], strerror(err)) : 0;
}

static int run_with_signals(struct launch *launch, struct host_fault *fault, int listener,
			    struct lnd_error *why)
{
	static const int taken[] = { SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT };
	sigset_t set, before;
	int signals, err;
	pid_t pid;

	sigemptyset(&set);
	for (size_t i = 0; i < sizeof(taken) / sizeof(taken[0]); i++)
		sigaddset(&set, taken[i]);
	signals = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
	if (signals < 0)
		return lnd_fail(why, -EIO, "cannot watch for signals: %s", strerror(errno));
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &set, &before);
	err = spawn(launch->argv, &before, &pid, why);
	if (!err)
		follow(launch, fault, pid, listener, signals);
	close(signals);
	sigprocmask(SIG_SETMASK, &before, NULL);
	return err;
}

int launch_run(struct launch *launch, struct host_fault *fault, struct lnd_error *why)
{
	int err = set_preload(why);
	int listener = err ? err : set_plan(fault, launch->after_ns, why);

	if (listener < 0)
		return listener;
	err = run_with_signals(launch, fault, listener, why);
	close(listener);
	return err;
}
