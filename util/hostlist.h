/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Hosts as clush, pdsh and Slurm write them: "oss[01-16,20],mds1". */
#ifndef UTIL_HOSTLIST_H
#define UTIL_HOSTLIST_H

#include <lnd/base.h>

#define HOSTLIST_MAX	    100000
#define HOSTLIST_NAME_CHARS 256

/* Start with zeros. The names are in the order given, each once. */
struct hostlist {
	char **names;
	size_t count;
	void *seen;
};

/* Returns 0, -EINVAL, -E2BIG or -ENOMEM. Free @list even so. */
int hostlist_add(struct hostlist *list, const char *text, struct lnd_error *why);
void hostlist_free(struct hostlist *list);

/* Whether @name means nothing to a shell, is no option, and can name a folder. */
bool hostlist_name_is_plain(const char *name);

#endif
