/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What has an RDMA device open, other than this process, its descendants, the core and the driver.
 */
#ifndef INJECT_HOST_HOLDERS_H
#define INJECT_HOST_HOLDERS_H

#include <lnd/base.h>
#include <sys/types.h>

struct holder {
	pid_t pid; /* 0 for a kernel module */
	char name[64];
};

struct holders {
	struct holder *at;
	size_t count;
};

/* Returns 0, with @out to be freed, or -errno. */
int holders_read(const char *device, struct holders *out, struct lnd_error *why);
void holders_free(struct holders *holders);

#endif
