// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "util/output.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MOST_LINKS 40

static bool is_same(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool file_is_open_as(const struct stat *file, int fd)
{
	struct stat other;

	return !fstat(fd, &other) && is_same(file, &other);
}

/* Whether the file starts with the first @len bytes of @text. */
static bool starts_with(const char *path, const char *text, size_t len)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	char *start = malloc(len + 1);
	bool same = fd >= 0 && start && read(fd, start, len) == (ssize_t)len &&
		    !memcmp(start, text, len);

	if (fd >= 0)
		close(fd);
	free(start);
	return same;
}

bool file_starts_with(const char *path, const char *text)
{
	return starts_with(path, text, strlen(text));
}

static int join(const char *folder, const char *name, char path[PATH_MAX])
{
	return snprintf(path, PATH_MAX, "%s/%s", folder, name) < PATH_MAX ? 0 : -ENAMETOOLONG;
}

/* As realpath(), for the file that creating @path would make. */
static int resolve_absent(const char *path, char resolved[PATH_MAX])
{
	char copy[PATH_MAX], folder[PATH_MAX], target[PATH_MAX];

	if (!*path || path[strlen(path) - 1] == '/')
		return -ENOENT;
	snprintf(resolved, PATH_MAX, "%s", path);
	for (int i = 0; i < MOST_LINKS; i++) {
		ssize_t len = readlink(resolved, target, sizeof(target) - 1);

		memcpy(copy, resolved, strlen(resolved) + 1);
		if (!realpath(dirname(copy), folder))
			return -errno;
		memcpy(copy, resolved, strlen(resolved) + 1);
		if (len < 0)
			return join(folder, basename(copy), resolved);
		target[len] = '\0';
		if (join(target[0] == '/' ? "" : folder, target, resolved))
			return -ENAMETOOLONG;
	}
	return -ELOOP;
}

static bool is_named(const struct output *out, const struct stat *file, const char *path)
{
	char resolved[PATH_MAX];
	struct stat other;

	if (!stat(path, &other))
		return out->exists && is_same(file, &other);
	return !out->exists && !resolve_absent(path, resolved) && !strcmp(resolved, out->path);
}

/* What else the command uses the file for, or NULL. */
static const char *other_use(const struct output *out, const struct stat *file,
			     const struct output_kind *kind, const struct command_files *others)
{
	if (S_ISCHR(file->st_mode))
		return NULL;
	for (char *const *input = others->inputs; input && *input; input++)
		if (strcmp(*input, "-") ? is_named(out, file, *input) :
					  file_is_open_as(file, STDIN_FILENO))
			return "an input";
	if (others->output && is_named(out, file, others->output))
		return "another output";
	if (!others->prints_nothing && (S_ISREG(file->st_mode) || !kind->comes_last) &&
	    file_is_open_as(file, STDOUT_FILENO))
		return "the standard output";
	if (S_ISREG(file->st_mode) && file_is_open_as(file, STDERR_FILENO))
		return "the standard error";
	return NULL;
}

static int locate(const char *path, struct output *out, struct stat *file)
{
	*out = (struct output){ .exists = !stat(path, file) };
	if (!out->exists)
		return errno == ENOENT ? resolve_absent(path, out->path) : -errno;
	if (S_ISDIR(file->st_mode))
		return -EISDIR;
	out->is_empty = !file->st_size;
	/* /dev/fd/N may lead to a file that has no name. */
	out->is_stream = !S_ISREG(file->st_mode) || !realpath(path, out->path);
	if (out->is_stream)
		snprintf(out->path, sizeof(out->path), "%s", path);
	return 0;
}

/* One that was cut short, even to nothing, is still of its kind. */
static bool is_of_kind(const struct output *out, const struct stat *file,
		       const struct output_kind *kind)
{
	size_t len = strlen(kind->start);

	if (S_ISBLK(file->st_mode) || (out->is_stream && kind->needs_file))
		return false;
	if (!S_ISREG(file->st_mode) || out->is_empty)
		return true;
	return starts_with(out->path, kind->start,
			   (size_t)file->st_size < len ? (size_t)file->st_size : len);
}

int output_check(const char *path, const struct output_kind *kind,
		 const struct command_files *others, struct output *out, struct lnd_error *why)
{
	static const struct command_files none;
	struct stat file = { 0 };
	const char *use;
	int err;

	if (!strcmp(path, "-"))
		return lnd_fail(why, -EINVAL, "%s needs a file's name, not '-'", kind->name);
	err = locate(path, out, &file);
	if (err)
		return lnd_fail(why, err, "cannot write %.300s: %s", path, strerror(-err));
	use = other_use(out, &file, kind, others ?: &none);
	if (use)
		return lnd_fail(why, -EEXIST,
				"%.300s is %s of this command too; choose another name for %s",
				path, use, kind->name);
	if (out->exists && !is_of_kind(out, &file, kind))
		return lnd_fail(why, -EEXIST,
				"%.300s is not %s, or cannot be read, so it will not be replaced; "
				"move it or choose another name",
				path, kind->name);
	return 0;
}

int output_spares(const char *input, struct lnd_error *why)
{
	bool standard = !strcmp(input, "-");
	struct stat file;

	if ((standard ? fstat(STDIN_FILENO, &file) : stat(input, &file)) ||
	    !S_ISREG(file.st_mode) || !file_is_open_as(&file, STDOUT_FILENO))
		return 0;
	return lnd_fail(why, -EINVAL,
			"%s is the standard output of this command too; redirect that elsewhere",
			standard ? "standard input" : input);
}
