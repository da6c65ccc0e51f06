/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The state of the kernel's LNet, from lnetctl and debugfs. Reading it takes root. */
#ifndef LOADER_SYSTEM_LNET_H
#define LOADER_SYSTEM_LNET_H

#include "model/snapshot.h"

#include <stdio.h>

bool kernel_lnet_is_loaded(void);

/* One of its files in debugfs, such as "printk"; NULL, with errno set, if it cannot be read. */
FILE *kernel_lnet_open(const char *name);

/*
 * These add to a snapshot, which the caller frees even if they fail. They add nothing if LNet is
 * not loaded or not configured, and return 0 or -errno.
 *
 * With @details this runs lnetctl, for 10 s at most, and falls back on debugfs; without, the other
 * way round. The NIs are joined to the ports that are in @out already.
 */
int kernel_nis_read(bool details, struct snapshot *out, struct lnd_error *why);

/* From debugfs alone, for callers that cannot wait for a program. */
int kernel_nis_glance(struct snapshot *out, struct lnd_error *why);
int kernel_peers_read(struct snapshot *out, struct lnd_error *why);

#endif
