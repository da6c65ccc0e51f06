/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Putting a load's files on the OSTs of one server, as this client sees them. */
#ifndef INJECT_AGENT_LOAD_OSTS_H
#define INJECT_AGENT_LOAD_OSTS_H

#include <lnd/node.h>

#define OSTS_KEPT 64 /* as many as a load has files */

struct osts {
	lnd_nid_t server[LND_MAX_NIS]; /* set these two, and leave the rest zero */
	size_t nid_count;
	unsigned int indices[OSTS_KEPT];
	size_t count;
};

/* Find the server's active OSTs in the file system of @dir. That there is none is an error. */
int osts_find(struct osts *osts, const char *dir, struct lnd_error *why);

/* The same, among the client's @devices for the @mount that "lfs getname" names. */
int osts_find_in(struct osts *osts, const char *devices, const char *mount, struct lnd_error *why);

/* Make the empty file @path on one of them; each @turn takes the next. One that refuses is left
 * out. */
int osts_make_file(struct osts *osts, size_t turn, const char *path, struct lnd_error *why);

#endif
