// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "report/metrics/textfile.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* node_exporter runs as another user. */
#define FILE_MODE 0644

int metrics_print(struct metrics_source source, FILE *out)
{
	size_t len;
	char *text = metrics_render(source, &len);
	int err = text ? 0 : -ENOMEM;

	if (text && (fwrite(text, 1, len, out) < len || fflush(out)))
		err = -errno;
	free(text);
	return err;
}

static int fill(struct metrics_source source, int fd)
{
	FILE *out = fchmod(fd, FILE_MODE) ? NULL : fdopen(fd, "w");
	int err = out ? metrics_print(source, out) : -errno;

	if ((out ? fclose(out) : close(fd)) && !err)
		err = -errno;
	return err;
}

int textfile_check(const char *path, char *const *inputs, struct output *out, struct lnd_error *why)
{
	const struct output_kind kind = { "a file of lndtrace's metrics", "# HELP lndtrace_",
					  .needs_file = true };
	const struct command_files others = { .inputs = inputs, .prints_nothing = true };
	const char *suffix = strrchr(path, '.');

	if (!suffix || strcmp(suffix, ".prom") != 0)
		return lnd_fail(why, -EINVAL,
				"node_exporter reads only files named *.prom, and '%.300s' is not",
				path);
	return output_check(path, &kind, &others, out, why);
}

int textfile_write(struct metrics_source source, const char *path, struct lnd_error *why)
{
	char draft[PATH_MAX + 16];
	struct output out;
	int err = textfile_check(path, NULL, &out, why);
	int fd;

	if (err)
		return err;
	snprintf(draft, sizeof(draft), "%s.XXXXXX", out.path);
	fd = mkostemp(draft, O_CLOEXEC);
	err = fd < 0 ? -errno : fill(source, fd);
	if (!err && rename(draft, out.path))
		err = -errno;
	if (err && fd >= 0)
		unlink(draft);
	return err ? lnd_fail(why, err, "cannot write %.300s: %s", path, strerror(-err)) : 0;
}
