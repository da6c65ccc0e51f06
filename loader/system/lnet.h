/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The state of the kernel's LNet, from debugfs and ioctls. Reading it takes root. */
#ifndef LOADER_SYSTEM_LNET_H
#define LOADER_SYSTEM_LNET_H

#include "model/snapshot.h"

#include <stdio.h>

bool kernel_lnet_is_loaded(void);

/* One of its files in debugfs, such as "printk"; NULL, with errno set, if it cannot be read. */
FILE *kernel_lnet_open(const char *name);

/*
 * Write this host's ports and LNet as the text of a snapshot, which "explain", "doctor", "top" and
 * "export" read. Returns 0 or -errno; on a failure it has written all that could be read.
 * Where peers have queues, it takes two seconds to see whether they move.
 */
int kernel_snapshot_save(FILE *out, struct lnd_error *why);

/*
 * These add to a snapshot, which the caller frees even if they fail. They add nothing of an LNet
 * that is not loaded or not configured, and return 0 or -errno.
 */
int kernel_snapshot_read(struct snapshot *out, struct lnd_error *why);

/*
 * Only the NIs, joined to the ports that are in @out already. With @details this adds what ioctls
 * tell; without, it falls back on them if debugfs cannot be read.
 */
int kernel_nis_read(bool details, struct snapshot *out, struct lnd_error *why);

/* Those in detail, with routes, buffers and resends: its cost does not grow with the peers. */
int kernel_own_state_read(struct snapshot *out, struct lnd_error *why);

/* From debugfs alone, for callers that cannot wait while LNet is being reconfigured. */
int kernel_nis_glance(struct snapshot *out, struct lnd_error *why);
int kernel_routes_glance(struct snapshot *out, struct lnd_error *why);

#endif
