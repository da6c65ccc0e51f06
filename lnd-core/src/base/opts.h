/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Structs that carry their size, so that old and new callers both work. */
#ifndef LND_OPTS_H
#define LND_OPTS_H

#include <lnd/base.h>

/*
 * Copy the caller's @opts, which may be NULL, into our @size bytes at @out;
 * what it lacks is zero. Returns 0, -EINVAL or -E2BIG.
 */
int opts_read(void *out, size_t size, const void *opts, struct lnd_error *why);

/* Copy our @size bytes at @info to as much as the caller's @out holds. */
void opts_write(void *out, const void *info, size_t size);

/* Whether a caller's struct, such as a transport's operations, is new enough to set @member. */
#define OPTS_HAVE(opts, member) \
	((opts)->sz > offsetof(__typeof__(*(opts)), member) && (opts)->member)

#endif
