/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* --lnet-config: a kernel node's configuration as the settings of a userspace node. */
#ifndef READERS_SETTINGS_APPLY_H
#define READERS_SETTINGS_APPLY_H

#include "model/settings/params.h"

#include <lnd/node.h>

struct config_nids {
	size_t count;
	lnd_nid_t nids[CONFIG_MAX_NIS];
	struct lnd_route *routes; /* to be freed */
	size_t route_count;
};

/*
 * Read @path as `lndtrace check` does. The effective value of each setting that it gives goes in
 * @tunables, whose others stay as they are. @nids gets its o2ib NIDs: those written out, and those
 * of the named interfaces that have an address on this host, and its routes.
 * @warn, which may be NULL, hears of
 * each line with no effect. Returns 0 or a negative errno.
 */
int config_apply(const char *path, struct lnd_tunables *tunables, struct config_nids *nids,
		 void (*warn)(const char *format, ...) __attribute__((format(printf, 1, 2))),
		 struct lnd_error *why);

#endif
