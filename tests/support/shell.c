// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "tests/support/shell.h"

#include "tests/support/test.h"

#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

pid_t shell_start(const char *command)
{
	char *const argv[] = { "sh", "-ec", (char *)command, NULL };
	pid_t pid;

	assert_int_equal(posix_spawn(&pid, "/bin/sh", NULL, NULL, argv, environ), 0);
	return pid;
}

bool shell_ended(pid_t pid)
{
	int status = 0;
	pid_t ended = waitpid(pid, &status, WNOHANG);

	assert_int_equal(status, 0);
	return ended == pid;
}

void shell(const char *format, ...)
{
	char command[1024];
	va_list args;
	int status;

	va_start(args, format);
	vsnprintf(command, sizeof(command), format, args);
	va_end(args);
	if (waitpid(shell_start(command), &status, 0) < 0 || status)
		fail_msg("'%s' failed", command);
}
