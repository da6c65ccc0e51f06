// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "loader/system/lnet.h"

#include "loader/system/sysfs.h"
#include "readers/lnet/debugfs.h"
#include "readers/lnet/lnetctl.h"
#include "util/units.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define DEBUGFS		 "/sys/kernel/debug/lnet"
#define LNETCTL_PATIENCE (10 * LND_SEC)
#define LNETCTL_MAX_SIZE (4U << 20)

bool kernel_lnet_is_loaded(void)
{
	return sysfs_exists("/sys/module/lnet/initstate");
}

FILE *kernel_lnet_open(const char *name)
{
	char path[64];

	snprintf(path, sizeof(path), DEBUGFS "/%s", name);
	return fopen(path, "re");
}

static int read_table(const char *name, debugfs_row_reader *read_row, struct snapshot *out,
		      struct lnd_error *why)
{
	FILE *table;
	int err;

	if (!kernel_lnet_is_loaded())
		return 0;
	table = kernel_lnet_open(name);
	err = table ? debugfs_read(table, read_row, out) : -errno;
	if (table)
		fclose(table);
	/* The folder is there once LNet is loaded, and its tables only while it is configured. */
	if (!err || (err == -ENOENT && sysfs_exists(DEBUGFS)))
		return 0;
	return lnd_fail(why, err,
			"cannot read " DEBUGFS
			"/%s: %s; that takes root, and 'mount -t debugfs none /sys/kernel/debug'",
			name, strerror(-err));
}

int kernel_nis_glance(struct snapshot *out, struct lnd_error *why)
{
	return read_table("nis", debugfs_nis_row, out, why);
}

int kernel_peers_read(struct snapshot *out, struct lnd_error *why)
{
	return read_table("peers", debugfs_peers_row, out, why);
}

static int spawn_lnetctl(int output, pid_t *pid)
{
	char *const argv[] = { "lnetctl", "net", "show", "-v", "4", NULL };
	posix_spawn_file_actions_t actions;
	int err;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
	err = posix_spawnp(pid, argv[0], &actions, NULL, argv, environ);
	if (err == ENOENT)
		err = posix_spawn(pid, "/usr/sbin/lnetctl", &actions, NULL, argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	return -err;
}

/* Returns the length, or -errno. */
static ssize_t read_to_end(int fd, char *text, size_t size)
{
	uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + LNETCTL_PATIENCE;
	struct pollfd readable = { .fd = fd, .events = POLLIN };
	size_t len = 0;

	while (len < size) {
		uint64_t now = clock_ns(CLOCK_MONOTONIC);
		ssize_t got;

		if (now >= deadline)
			return -ETIMEDOUT;
		if (poll(&readable, 1, (int)((deadline - now) / LND_MSEC) + 1) <= 0)
			continue;
		got = read(fd, text + len, size - len);
		if (got <= 0)
			return got ? -errno : (ssize_t)len;
		len += got;
	}
	return -E2BIG;
}

/* Returns the length of its output, or -errno. */
static ssize_t run_lnetctl(char *text, size_t size)
{
	int status = 0;
	ssize_t len;
	int ends[2];
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC))
		return -errno;
	len = spawn_lnetctl(ends[1], &pid);
	close(ends[1]);
	if (len == 0) {
		len = read_to_end(ends[0], text, size);
		if (len < 0)
			kill(pid, SIGKILL);
		/* One that hangs in the kernel cannot be waited for. */
		while (waitpid(pid, &status, len == -ETIMEDOUT ? WNOHANG : 0) < 0 && errno == EINTR)
			continue;
	}
	close(ends[0]);
	return len >= 0 && status ? -EIO : len;
}

static int read_lnetctl(struct snapshot *out)
{
	char *text = malloc(LNETCTL_MAX_SIZE);
	ssize_t len = text ? run_lnetctl(text, LNETCTL_MAX_SIZE) : -ENOMEM;
	int err = len < 0 ? (int)len : lnetctl_snapshot_text(text, len, out);

	free(text);
	return err;
}

int kernel_nis_read(bool details, struct snapshot *out, struct lnd_error *why)
{
	int err = kernel_nis_glance(out, why);

	if ((err || details) && kernel_lnet_is_loaded() && read_lnetctl(out) == 0)
		err = 0;
	snapshot_join_ports(out);
	return err;
}
