/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * The files that concern a command, out of whatever a user names: a file, a folder, an archive, a
 * bundle or a sosreport. input_host() tells whose each is, where a file beside it says so.
 */
#ifndef READERS_SITE_WALK_H
#define READERS_SITE_WALK_H

#include "util/input.h"

/* What a command looks for. A file that the user names is visited whatever it holds. */
struct site_choice {
	const char *name; /* such as "kernel log or recording" */
	/* In a bundle or a sosreport: fnmatch() patterns within a host's folder, ending in NULL. */
	const char *const *paths;
	/* Asked of those, and of every file elsewhere. It may only peek. NULL takes them all. */
	bool (*recognises)(struct input *in);
};

struct site_visitor {
	/* As in struct input_visitor. */
	int (*visit)(void *context, struct input *in, struct lnd_error *why);
	void *context;
	bool keeps;

	/* Told of each host that was not collected whole, which @gaps counts, and of errors. */
	void (*warn)(const char *format, ...) __attribute__((format(printf, 1, 2)));
	size_t gaps;
};

/*
 * Returns 0 or a negative errno. Files that cannot be opened do not stop the rest: the last such
 * error is returned, and those before it are warned of. To find no file is an error too.
 */
int site_each(const char *path, const struct site_choice *choice, struct site_visitor *visitor,
	      struct lnd_error *why);

#endif
