/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* An LNet selftest server, so that the kernel's `lst` can drive and check traffic against a node.
 */
#ifndef SERVICE_LST_H
#define SERVICE_LST_H

#include "service/lst_rpc.h"

#include <lnd/lnd.h>

#define LST_MAX_CALLS 16384 /* in progress; any more are dropped */
#define LST_MAX_SINKS \
	32 /* writes being fetched, with 1 MiB pinned for each; a client's first needs none */

struct lst_server;

/* Start serving on @node. Returns 0, -ENOMEM or the transport's error. */
int lst_server_new(struct lnd_node *node, struct lst_server **out, struct lnd_error *why);

const struct lst_totals *lst_server_totals(const struct lst_server *server);

/* Free its node first. NULL is fine. */
void lst_server_free(struct lst_server *server);

#endif
