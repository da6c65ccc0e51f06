/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Finds the programs and libraries that hold liblnd's probes. */
#ifndef LOADER_TRACE_PROBED_FILES_H
#define LOADER_TRACE_PROBED_FILES_H

#include <lnd/base.h>
#include <sys/types.h>

#define PROBED_FILES_MOST 64

/* Start at zero. A file is listed once, whatever its names, and is held open. */
struct probed_files {
	int fds[PROBED_FILES_MOST];
	size_t count;
	struct file_id *seen;
	size_t seen_count;
};

/* Returns 0, -ENODATA if it holds no probes, or another errno. */
int probed_files_add(struct probed_files *files, const char *path);

/* Add those that process @pid has mapped. Returns 0, or -errno if they cannot be seen. */
int probed_files_add_process(struct probed_files *files, pid_t pid);

/* Add those of every process, and liblnd where it is installed. */
void probed_files_add_all(struct probed_files *files);

/* Whether the file with probes that is open as @fd is among them. */
bool probed_files_have(const struct probed_files *files, int fd);

void probed_files_free(struct probed_files *files);

#endif
