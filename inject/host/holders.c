// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "inject/host/holders.h"

#include "inject/host/nldev.h"
#include "inject/host/process.h"
#include "loader/system/sysfs.h"

#include <dirent.h>
#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_ours(pid_t pid)
{
	while (pid && pid != getpid())
		pid = process_parent(pid);
	return pid != 0;
}

/* The core and these drivers keep a domain even on an idle device, for queue pairs of their own. */
static bool is_part_of_device(const char *module)
{
	return !strcmp(module, "ib_core") || !strcmp(module, "mlx5_ib") ||
	       !strcmp(module, "mlx4_ib");
}

static int add(void *ctx, pid_t pid, const char *module)
{
	struct holders *holders = ctx;
	struct holder holder = { .pid = pid }, *more;

	for (size_t i = 0; i < holders->count; i++)
		if (holders->at[i].pid == pid && (!module || !strcmp(holders->at[i].name, module)))
			return 0;
	if (module ? is_part_of_device(module) : is_ours(pid))
		return 0;
	if (module)
		snprintf(holder.name, sizeof(holder.name), "%s", module);
	else
		sysfs_read(holder.name, sizeof(holder.name), "/proc/%d/comm", pid);
	more = reallocarray(holders->at, holders->count + 1, sizeof(holder));
	if (!more)
		return -ENOMEM;
	holders->at = more;
	more[holders->count++] = holder;
	return 0;
}

static bool find_verbs_node(const char *device, char *node, size_t size)
{
	static const char class[] = "/sys/class/infiniband_verbs/";
	bool found = false;
	glob_t all;

	if (glob("/sys/class/infiniband_verbs/*/ibdev", 0, NULL, &all))
		return false;
	for (size_t i = 0; i < all.gl_pathc && !found; i++) {
		const char *name = all.gl_pathv[i] + strlen(class);
		char owner[64];

		found = !sysfs_read(owner, sizeof(owner), "%s", all.gl_pathv[i]) &&
			!strcmp(owner, device);
		snprintf(node, size, "/dev/infiniband/%.*s", (int)strcspn(name, "/"), name);
	}
	globfree(&all);
	return found;
}

/* A process that has only opened the device owns nothing that older kernels list. */
static int add_openers(const char *device, struct holders *holders)
{
	const struct dirent *entry;
	char node[64];
	int err = 0;
	DIR *proc;

	if (!find_verbs_node(device, node, sizeof(node)))
		return 0;
	proc = opendir("/proc");
	if (!proc)
		return -errno;
	while (!err && (entry = readdir(proc))) {
		pid_t pid = strtol(entry->d_name, NULL, 10);

		if (pid > 0 && process_has_open(pid, node))
			err = add(holders, pid, NULL);
	}
	closedir(proc);
	return err;
}

int holders_read(const char *device, struct holders *out, struct lnd_error *why)
{
	int err;

	*out = (struct holders){ 0 };
	err = nldev_each_owner(device, add, out);
	if (!err)
		err = add_openers(device, out);
	if (!err)
		return 0;
	holders_free(out);
	return lnd_fail(why, -EIO, "cannot tell who is using %s: %s", device, strerror(-err));
}

void holders_free(struct holders *holders)
{
	free(holders->at);
	*holders = (struct holders){ 0 };
}
