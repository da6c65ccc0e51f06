/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Other processes, from /proc. */
#ifndef INJECT_HOST_PROCESS_H
#define INJECT_HOST_PROCESS_H

#include <stdbool.h>
#include <sys/types.h>

/* 0 if it has none, or is gone. */
pid_t process_parent(pid_t pid);

/* The value that @variable had when @pid started, to free(); or NULL. */
char *process_variable(pid_t pid, const char *variable);

bool process_has_open(pid_t pid, const char *path);

#endif
