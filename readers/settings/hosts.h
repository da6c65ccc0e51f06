/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The nodes that paths hold, each with the text of the files that tell of its settings. */
#ifndef READERS_SETTINGS_HOSTS_H
#define READERS_SETTINGS_HOSTS_H

#include "model/settings/config.h"
#include "util/input.h"
#include "util/table.h"

#include <stdio.h>

#define HOSTS_MAX      100000
#define HOSTS_MAX_SIZE (1U << 30) /* of all files, counting equal ones once */

/* In the order in which they are read. */
enum host_file_role {
	FILE_VERSION,
	FILE_OPTION, /* of the running lnet, whose name tells how new that is */
	FILE_HOSTNAME,
	FILE_FACTS,	  /* a bundle's host.json */
	FILE_ADDRESSES,	  /* of "ip address" */
	FILE_MODPROBE,	  /* one of several folders' files, which mask each other by name */
	FILE_SETTINGS,	  /* modprobe's lines, lnetctl's YAML or addresses, told apart by content */
	FILE_PASSED_OVER, /* it lies among them, under a name that modprobe does not read */
	FILE_ROUTES,	  /* lnet_routes.conf, which only the old init script reads */
	FILE_STATE,	  /* of the running LNet */
};

struct host_file {
	enum host_file_role role;
	char *name;
	char *text;	 /* lines that each end in '\n' */
	uint32_t *lines; /* their numbers, if they were picked from among other hosts' */
	size_t len, line_count;
	bool in_folder; /* where an empty file masks another, and is no mistake */
	bool is_exact;	/* it lies where modprobe reads it, so it is no paste, and nothing is mended
			 */
};

struct host {
	uint64_t key;
	char *name;
	char *error; /* why one of its files could not be read, or NULL */
	size_t argument;
	bool is_named; /* by the input, rather than after a path */
	bool is_root;  /* its files lie at their own paths, so others beside them do not count */
	size_t file_count;
	struct host_file *files;
};

struct hosts {
	struct host **all;
	size_t count, arguments, size;
	bool joins_files; /* arguments such as cn1.conf and cn1.yaml are one node */
	struct table by_key, texts;
};

struct hosts hosts_empty(void);
void hosts_free(struct hosts *hosts);

/*
 * @path is a file, a folder, an archive, "-", or several of those joined by commas. Returns 0 or a
 * negative errno.
 */
int hosts_add(struct hosts *hosts, const char *path, struct lnd_error *why);

/* Name each node that only a path names after the part that tells it apart. False without memory.
 */
bool hosts_shorten_names(struct hosts *hosts);

/* The release that the host's own files name, or 0. */
int host_lustre_release(const struct host *host);

/* Its settings as they take effect. Returns 0, or a negative errno and leaves @out alone. */
int host_read(const struct host *host, int release, bool opa, struct config **out,
	      struct lnd_error *why);

/* For the gatherers. NULL, with @why, if there is no room. */
struct host *hosts_get(struct hosts *hosts, uint64_t key, const char *name, struct lnd_error *why);

/* Read all of @in into @out, which then shares its text with equal files. */
int hosts_load(struct hosts *hosts, struct input *in, struct host_file *out, struct lnd_error *why);

/* Keep @file under a copy of its name. */
int host_add_file(struct host *host, const struct host_file *file, struct lnd_error *why);

bool hosts_are_prefixed(const char *text);

/* If @file is the output of clush or pdsh, deal it out. Returns 1 if so, 0 or a negative errno. */
int hosts_add_prefixed(struct hosts *hosts, const struct host_file *file, struct lnd_error *why);

/* Add what lies under a folder, or @in, a member of the archive @top. */
int hosts_add_folder(struct hosts *hosts, const char *folder, struct lnd_error *why);
bool hosts_want_member(const char *top, const char *name);
int hosts_add_member(struct hosts *hosts, const char *top, struct input *in, struct lnd_error *why);

/* After that, for the hosts from @first on: drop what does not count, and put the rest in order. */
void hosts_tidy(struct hosts *hosts, size_t first);

void host_free_files(struct host *host);

#endif
