/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* For tests that change the network they run in. */
#ifndef TESTS_SHELL_H
#define TESTS_SHELL_H

#include <stdbool.h>
#include <sys/types.h>

/* Run a command line, and fail the test unless it succeeds. */
void shell(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Start one, for when the test must make progress while it runs. */
pid_t shell_start(const char *command);
/* Whether it has ended, which it must do with success. Ask no more once it has. */
bool shell_ended(pid_t pid);

#endif
