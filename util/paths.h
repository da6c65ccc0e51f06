/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Where the files that ship with lndtrace are: under its prefix, or in the checkout that built it.
 */
#ifndef UTIL_PATHS_H
#define UTIL_PATHS_H

#include <limits.h>
#include <lnd/base.h>

enum shipped {
	SHIPPED_PRELOAD, /* a file; the others are folders */
	SHIPPED_DRILLS,
	SHIPPED_SCRIPTS,
	SHIPPED_DASHBOARDS,
};

/* The absolute path of @what. Returns 0, or -ENOENT and where it should have been. */
int shipped_path(enum shipped what, char path[PATH_MAX], struct lnd_error *why);

/* The same, for the program at @program rather than the running one. */
int shipped_path_from(const char *program, enum shipped what, char path[PATH_MAX],
		      struct lnd_error *why);

#endif
