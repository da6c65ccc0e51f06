/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Run a program on many hosts at once, and take what each prints, within a time and a size. */
#ifndef UTIL_FANOUT_H
#define UTIL_FANOUT_H

#include "util/launch.h"

#define FANOUT_MAX 256

struct fanout_result {
	const char *host; /* NULL for this one */
	char *output;	  /* what came, even if it failed; a NUL follows */
	size_t len;
	bool lost_start;
	struct lnd_error failure; /* "" if it ended with status 0 */
};

struct fanout {
	struct launch launch;
	size_t width;	     /* how many at once, up to FANOUT_MAX */
	uint64_t timeout_ns; /* for each host */
	size_t max_bytes;
	bool keeps_end; /* past that size, drop the oldest output rather than fail */

	/* Called once for each host, as it ends. A negative errno ends the run. */
	int (*done)(void *context, struct fanout_result *result);
	void *context;
};

/* No @hosts means this one. After a stop is requested, the rest fail. Returns 0 or -errno. */
int fanout_run(const struct fanout *fanout, const struct hostlist *hosts);

#endif
