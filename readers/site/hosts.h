/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* For readers/site/walk.c: which folders are one host's, going by the files that name a host. */
#ifndef READERS_SITE_HOSTS_H
#define READERS_SITE_HOSTS_H

#include "util/input.h"

#include <limits.h>
#include <uthash.h>

struct host_folder {
	char name[HOST_NAME_MAX + 1]; /* "" if not known */
	int rank;		      /* of the file that gave it */
	bool is_report;		      /* a bundle's or a sosreport's, so its layout is known */
	char *gap;		      /* what collecting it missed, or NULL */
	UT_hash_handle hh;
	char path[]; /* with its last slash */
};

/* Note what a file's @path alone tells. Returns whether host_folders_read() should have it. */
bool host_folders_note(struct host_folder **folders, const char *path);

/* Returns 0, or a negative errno for a bundle that this version cannot read. */
int host_folders_read(struct host_folder **folders, struct input *in, struct lnd_error *why);

/* The innermost that holds @path, or NULL. */
struct host_folder *host_folders_find(struct host_folder *folders, const char *path);

void host_folders_free(struct host_folder **folders);

#endif
