// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "claim.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static int taken(lnd_nid_t nid, const char *owner, const char *netdev, struct lnd_error *why)
{
	return lnd_fail(why, -EADDRINUSE,
			"%s belongs to %s, which peers would cut off if we used it too; "
			"add a spare address ('ip address add ADDRESS/PREFIX dev %s') and use that",
			lnd_nid_str(nid).text, owner, netdev);
}

/* The process that listens on @name, or 0. */
static pid_t owner_of(const struct sockaddr_un *name, socklen_t len)
{
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	struct ucred owner = { 0 };
	socklen_t size = sizeof(owner);

	if (fd < 0)
		return 0;
	if (connect(fd, (const struct sockaddr *)name, len) == 0)
		getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &owner, &size);
	close(fd);
	return owner.pid;
}

/* An abstract socket's name leaves no file behind, and spans a network namespace as NIDs do. */
int claim_nid(const char *space, lnd_nid_t nid, const char *netdev, struct lnd_error *why)
{
	struct sockaddr_un name = { .sun_family = AF_UNIX };
	socklen_t len = offsetof(struct sockaddr_un, sun_path) + 1 +
			snprintf(name.sun_path + 1, sizeof(name.sun_path) - 1, "liblnd/%.32s/%s",
				 space, lnd_nid_str(nid).text);
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	char owner[64] = "another liblnd node";
	pid_t pid;
	int err;

	if (fd >= 0 && bind(fd, (struct sockaddr *)&name, len) == 0 && listen(fd, 16) == 0)
		return fd;
	err = -errno;
	if (fd >= 0)
		close(fd);
	if (err != -EADDRINUSE)
		return lnd_fail(why, err, "cannot claim %s: %s", lnd_nid_str(nid).text,
				strerror(-err));
	pid = owner_of(&name, len);
	if (pid)
		snprintf(owner, sizeof(owner), "a liblnd node in process %d", pid);
	return taken(nid, owner, netdev, why);
}

/* A heading, then a line for each NI and CPU partition that starts with its NID. */
static int lists(FILE *table, lnd_nid_t nid)
{
	char first[128];
	lnd_nid_t listed;

	errno = 0;
	if (fscanf(table, "%127s%*[^\n]", first) != 1 || strcmp(first, "nid") != 0)
		return errno ? -errno : -EPROTO;
	while (fscanf(table, "%127s%*[^\n]", first) == 1)
		if (lnd_nid_parse(first, &listed, NULL) == 0 && listed == nid)
			return 1;
	return ferror(table) ? -EIO : 0;
}

static int lnet_has(const char *root, const char *table_path, lnd_nid_t nid)
{
	char path[PATH_MAX];
	FILE *table;
	int found;

	snprintf(path, sizeof(path), "%s%s", root, table_path);
	table = fopen(path, "re");
	if (!table)
		return -errno;
	found = lists(table, nid);
	fclose(table);
	return found;
}

int claim_check_lnet(const char *root, lnd_nid_t nid, const char *netdev, struct lnd_error *why)
{
	static const char table[] = "/sys/kernel/debug/lnet/nis";
	char module[PATH_MAX];
	int found;

	snprintf(module, sizeof(module), "%s/sys/module/lnet", root);
	if (access(module, F_OK) && errno == ENOENT)
		return 0;
	found = lnet_has(root, table, nid);
	if (found == 1)
		return taken(nid, "this host's kernel LNet", netdev, why);
	if (found == 0)
		return 0;
	return lnd_fail(why, -EACCES,
			"LNet is loaded and %s may be its own, but %s cannot be read (%s); "
			"run as root with debugfs mounted, on a spare address "
			"('ip address add ADDRESS/PREFIX dev %s')",
			lnd_nid_str(nid).text, table, strerror(-found), netdev);
}
