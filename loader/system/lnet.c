// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "loader/system/lnet.h"

#include "loader/system/sysfs.h"
#include "readers/lnet_text.h"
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

#define LNETCTL_PATIENCE (10 * LND_SEC)
#define LNETCTL_MAX_SIZE (4U << 20)

bool kernel_lnet_is_loaded(void)
{
	return sysfs_exists("/sys/module/lnet/initstate");
}

FILE *kernel_lnet_open(const char *name)
{
	char path[64];
	FILE *file;

	/* Releases before 2.10 have these files only under /proc. */
	snprintf(path, sizeof(path), "/proc/sys/lnet/%s", name);
	file = fopen(path, "re");
	snprintf(path, sizeof(path), "/sys/kernel/debug/lnet/%s", name);
	return file ? file : fopen(path, "re");
}

static int explain_debugfs(struct lnd_error *why, int err, const char *name)
{
	return lnd_fail(
		why, err,
		"cannot read /sys/kernel/debug/lnet/%s: %s; that takes root, and 'mount -t debugfs none /sys/kernel/debug'",
		name, strerror(-err));
}

/* The folder is there once LNet is loaded, and its tables only while it is configured. */
static bool is_unconfigured(int err)
{
	return err == -ENOENT && sysfs_exists("/sys/kernel/debug/lnet");
}

static int read_debugfs_nis(struct kernel_nis *out, struct lnd_error *why)
{
	FILE *file = kernel_lnet_open("nis");
	int err = file ? lnet_parse_nis(file, out) : -errno;

	if (file)
		fclose(file);
	return err && !is_unconfigured(err) ? explain_debugfs(why, err, "nis") : 0;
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

static int read_lnetctl(struct kernel_nis *out, struct lnd_error *why)
{
	char *text = malloc(LNETCTL_MAX_SIZE);
	ssize_t len = text ? run_lnetctl(text, LNETCTL_MAX_SIZE) : -ENOMEM;
	int err = len < 0 ? (int)len : lnet_parse_net_show(text, len, out, why);

	free(text);
	return err;
}

int kernel_nis_read(bool details, struct kernel_nis *out, struct lnd_error *why)
{
	int err;

	*out = (struct kernel_nis){ 0 };
	if (!kernel_lnet_is_loaded())
		return 0;
	err = read_debugfs_nis(out, why);
	if ((err || details) && read_lnetctl(out, NULL) == 0)
		return 0;
	if (err)
		kernel_nis_free(out);
	return err;
}

int kernel_nis_glance(struct kernel_nis *out)
{
	int err;

	*out = (struct kernel_nis){ 0 };
	err = kernel_lnet_is_loaded() ? read_debugfs_nis(out, NULL) : 0;
	if (err)
		kernel_nis_free(out);
	return err;
}

void kernel_nis_free(struct kernel_nis *all)
{
	free(all->nis);
	*all = (struct kernel_nis){ 0 };
}

const struct kernel_ni *kernel_ni_find(const struct kernel_nis *all, lnd_nid_t nid)
{
	for (size_t i = 0; i < all->count; i++)
		if (all->nis[i].nid == nid)
			return &all->nis[i];
	return NULL;
}

int kernel_peers_read(struct kernel_peers *out, struct lnd_error *why)
{
	FILE *file;
	int err;

	*out = (struct kernel_peers){ 0 };
	if (!kernel_lnet_is_loaded())
		return 0;
	file = kernel_lnet_open("peers");
	err = file ? lnet_parse_peers(file, out) : -errno;
	if (file)
		fclose(file);
	if (is_unconfigured(err))
		return 0;
	if (err)
		kernel_peers_free(out);
	return err ? explain_debugfs(why, err, "peers") : 0;
}

void kernel_peers_free(struct kernel_peers *all)
{
	free(all->peers);
	*all = (struct kernel_peers){ 0 };
}
