// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "util/stop.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define CHECK_SECONDS 2
#define GRACE_SECONDS 30 /* operations in flight may take 15 s to time out */

atomic_bool stop_requested;
static int request_fd = -1;
static void (*_Atomic waker)(void);
static atomic_int ending_signal;

int stop_fd(void)
{
	return request_fd;
}

void stop_wakes(void (*wake)(void))
{
	waker = wake;
}

void stop_request(void)
{
	void (*wake)(void) = waker;
	int saved = errno;

	stop_requested = true;
	eventfd_write(request_fd, 1);
	if (wake)
		wake();
	errno = saved;
}

static bool is_full(int fd)
{
	return poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, 0) == 0;
}

static void end_if_stuck(int number)
{
	static atomic_int waited;
	int saved = errno;

	(void)number;
	waited += CHECK_SECONDS;
	if (waited >= GRACE_SECONDS || is_full(STDOUT_FILENO) || is_full(STDERR_FILENO))
		_exit(128 + ending_signal);
	alarm(CHECK_SECONDS);
	errno = saved;
}

/* A repeat must not cut the ending short: timeout(1) and a closing terminal both signal twice. */
static void on_signal(int number)
{
	static const struct sigaction check = { .sa_handler = end_if_stuck,
						.sa_flags = SA_RESTART };

	stop_request();
	if (number == SIGINT || atomic_exchange(&ending_signal, number))
		return;
	sigaction(SIGALRM, &check, NULL);
	alarm(CHECK_SECONDS);
}

int stop_on_signals(void)
{
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_RESTART };

	request_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (request_fd < 0)
		return -errno;
	sigaction(SIGTERM, &action, NULL);
	if (signal(SIGHUP, SIG_IGN) != SIG_IGN)
		sigaction(SIGHUP, &action, NULL);
	action.sa_flags |= SA_RESETHAND;
	sigaction(SIGINT, &action, NULL);
	return 0;
}
