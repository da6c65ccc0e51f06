/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * The folder of a file load, which holds files named 1, 2 and on. It is kept by descriptors, so
 * what lies above it may be renamed. If this process is killed, a child removes it.
 */
#ifndef INJECT_AGENT_LOAD_FOLDER_H
#define INJECT_AGENT_LOAD_FOLDER_H

#include <limits.h>
#include <lnd/base.h>
#include <stdbool.h>
#include <sys/types.h>

/* Start with zeros. */
struct folder {
	char path[PATH_MAX]; /* as it was made */
	bool exists;
	int fd, parent;
	unsigned int file_count;
	pid_t sweeper;
};

/* Call it before starting a thread. Even if it fails, call folder_remove(). */
int folder_make(struct folder *folder, const char *dir, unsigned int file_count,
		struct lnd_error *why);

/* It removes nothing but those files and itself. After a failure, it may be tried again. */
int folder_remove(struct folder *folder, struct lnd_error *why);

#endif
