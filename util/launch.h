/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * Run a program on other hosts, through ssh or the site's own launcher, or on this one. Some
 * launchers hand their arguments to a shell and some do not, and no quoting suits both. So a
 * host's name and the program's words must be ones that need none.
 */
#ifndef UTIL_LAUNCH_H
#define UTIL_LAUNCH_H

#include "util/hostlist.h"

#include <sys/types.h>

#define LAUNCH_DEFAULT "ssh -T -o BatchMode=yes -o ConnectTimeout=10 {host}"

struct launch {
	/* For sh, with the program's words after it. Without "{host}", the host comes first. */
	const char *command; /* NULL means LAUNCH_DEFAULT */
	char *const *argv;
};

/* A program that was started. It has no terminal, and ends with this process. */
struct launched {
	pid_t pid;	     /* 0 once it has been waited for */
	int in, out, err;    /* its standard streams; they do not block */
	char complaint[320]; /* the last lines of its standard error that fit, as one */
	bool is_in_line;
};

/* Returns 0, or -EINVAL if a word would need quoting. */
int launch_check(const struct launch *launch, struct lnd_error *why);

/*
 * With a NULL @host it runs here, with no launcher. Returns 0 or -errno. Do not call it while a
 * node on verbs is open: the forked child may lack the heap pages that hold registered bytes.
 */
int launch_start(const struct launch *launch, const char *host, struct launched *out,
		 struct lnd_error *why);

/* Read its standard error once, into its complaint. Returns whether there may be more at once. */
bool launch_read_complaint(struct launched *child);

/* Whether it has ended, and then its @status, as from waitpid(). */
bool launch_has_ended(struct launched *child, int *status);

/* Close its streams and, if it still runs, kill it and all that it started here. */
void launch_end(struct launched *child);

#endif
