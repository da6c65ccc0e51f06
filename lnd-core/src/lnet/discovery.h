/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Pings, and learning a peer's NIs. */
#ifndef CORE_DISCOVERY_H
#define CORE_DISCOVERY_H

#include "peer.h"

int discovery_init(struct lnd_node *node);
void discovery_free(struct lnd_node *node);
bool discovery_is_running(struct peer *peer);
void discovery_start(struct remote *target);
/* @source answered a ping of another's with @info; NULL if that was no ping data. */
void discovery_hear(struct remote *source, const struct lnd_ping_info *info);
/* Not every peer pushes the news that an NI is back, so ask now and then. */
void discovery_ask_again(struct peer *peer);
/* Our NIs changed: tell peers. */
void discovery_announce(struct lnd_node *node);
void discovery_push(struct peer *peer);
/* Ping over @link alone, or if that is NULL, over any. Returns 0 or -EAGAIN. */
int ping_start(struct remote *target, struct link *link, uint64_t timeout, lnd_ping_fn fn,
	       void *ctx);

#endif
