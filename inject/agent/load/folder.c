// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "inject/agent/load/folder.h"

#include "inject/agent/message.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* So that the agent can name what is left. */
static void tell_agent(const char *path)
{
	struct json_object *message = json_object_new_object();

	json_put_text(message, "folder", path);
	message_say(message);
}

static void find_path(const struct folder *folder, char path[PATH_MAX])
{
	char link[32];
	ssize_t len;

	snprintf(link, sizeof(link), "/proc/self/fd/%d", folder->fd);
	len = readlink(link, path, PATH_MAX - 1);
	if (len > 0)
		path[len] = '\0';
	else
		memcpy(path, folder->path, PATH_MAX);
}

/* Returns why it is still there, or NULL. */
static const char *unlink_folder(const struct folder *folder)
{
	const char *name = strrchr(folder->path, '/') + 1;
	struct stat ours, named;

	if (fstat(folder->fd, &ours))
		return errno == ENOENT || errno == ESTALE ? NULL : strerror(errno);
	if (!ours.st_nlink)
		return NULL;
	if (fstatat(folder->parent, name, &named, AT_SYMLINK_NOFOLLOW) ?
		    errno == ENOENT :
		    named.st_ino != ours.st_ino)
		return "someone has moved it";
	return unlinkat(folder->parent, name, AT_REMOVEDIR) ? strerror(errno) : NULL;
}

int folder_remove(struct folder *folder, struct lnd_error *why)
{
	char path[PATH_MAX];
	const char *obstacle;

	if (!folder->exists)
		return 0;
	for (unsigned int file = 1; file <= folder->file_count; file++) {
		snprintf(path, sizeof(path), "%u", file);
		unlinkat(folder->fd, path, 0);
	}
	obstacle = unlink_folder(folder);
	find_path(folder, path);
	tell_agent(obstacle ? path : "");
	if (obstacle)
		return lnd_fail(why, -EIO, "cannot remove its folder %s: %s; remove it by hand",
				path, obstacle);
	folder->exists = false;
	if (folder->sweeper > 0)
		kill(folder->sweeper, SIGKILL);
	return 0;
}

/* Our end of the pipe stays open for as long as we live. */
static int start_sweeper(struct folder *folder, struct lnd_error *why)
{
	int life[2];

	folder->sweeper = pipe2(life, O_CLOEXEC) ? -1 : fork();
	if (folder->sweeper < 0)
		return lnd_fail(why, -errno, "cannot start a process: %m");
	close(life[!folder->sweeper]);
	if (folder->sweeper)
		return 0;
	while (read(life[0], &(char){ 0 }, 1) < 0 && errno == EINTR)
		continue;
	_exit(folder_remove(folder, NULL) != 0);
}

int folder_make(struct folder *folder, const char *dir, unsigned int file_count,
		struct lnd_error *why)
{
	snprintf(folder->path, sizeof(folder->path), "%s/lndtrace-XXXXXX", dir);
	folder->parent = open(dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (folder->parent < 0 || !mkdtemp(folder->path))
		return lnd_fail(
			why, -errno,
			"cannot make a folder in %s: %m; where root is squashed, give 'dir' "
			"a folder that anyone may write to",
			dir);
	folder->fd = open(folder->path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (folder->fd < 0) {
		int err = lnd_fail(why, -errno, "cannot open %s: %m", folder->path);

		rmdir(folder->path);
		return err;
	}
	folder->exists = true;
	folder->file_count = file_count;
	tell_agent(folder->path);
	return start_sweeper(folder, why);
}
