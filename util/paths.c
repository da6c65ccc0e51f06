// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "util/paths.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct place {
	const char *installed; /* under the prefix */
	const char *checkout;
} places[] = {
	[SHIPPED_PRELOAD] = { "lib/lndtrace/liblnd-preload.so", "build/liblnd-preload.so" },
	[SHIPPED_DRILLS] = { "share/lndtrace/drills", "inject/drills" },
	[SHIPPED_SCRIPTS] = { "share/lndtrace/scripts", "inject/scripts" },
	[SHIPPED_DASHBOARDS] = { "share/lndtrace/dashboards", "dashboards" },
};

/* Cut the last name off @path, and return it. */
static const char *go_up(char *path)
{
	char *slash = strrchr(path, '/');

	if (!slash)
		return NULL;
	*slash = '\0';
	return slash + 1;
}

static bool found(const char *folder, const char *name, char path[PATH_MAX])
{
	char joined[PATH_MAX];

	return snprintf(joined, sizeof(joined), "%s/%s", folder, name) < (int)sizeof(joined) &&
	       realpath(joined, path);
}

int shipped_path_from(const char *program, enum shipped what, char path[PATH_MAX],
		      struct lnd_error *why)
{
	const struct place *place = &places[what];
	char folder[PATH_MAX];
	const char *name;

	if (!realpath(program, folder))
		return lnd_fail(why, -ENOENT, "cannot find %s, which %s is found from: %s", program,
				place->installed, strerror(errno));
	go_up(folder);
	name = go_up(folder);
	if (found(folder, place->installed, path))
		return 0;
	lnd_fail(
		why, -ENOENT,
		"%s/%s is missing; unpack the whole tarball, or run 'make' or 'make install' again",
		folder, name && !strcmp(name, "build") ? place->checkout : place->installed);

	/* Flavours and test programs are built further down. */
	for (; name; name = go_up(folder))
		if (!strcmp(name, "build") && found(folder, place->checkout, path))
			return 0;
	return -ENOENT;
}

int shipped_path(enum shipped what, char path[PATH_MAX], struct lnd_error *why)
{
	return shipped_path_from("/proc/self/exe", what, path, why);
}
