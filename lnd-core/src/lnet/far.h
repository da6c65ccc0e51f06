/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Choosing the path to a far peer: one that has no NI on any of our nets. */
#ifndef CORE_FAR_H
#define CORE_FAR_H

#include "op.h"
#include "route.h"

bool peer_is_far(const struct peer *peer);
/* Whether @target is far, and a route to it starts on @ni's net. */
bool far_is_reached_from(const struct remote *target, const struct ni *ni);
/* Whether @op may take @conn: a ping that names a gateway takes no other. */
bool far_keeps_to_gateway(const struct op *op, const struct conn *conn);
/* Launch what can be launched of far @peer's operations. */
void far_select(struct peer *peer);
/* Give the room that gateway @peer has to the far peers that wait for it, in turn. */
void far_feed(struct peer *peer);
/* Have each far peer on the list @waiters choose afresh. */
void far_wake(struct lnd_node *node, struct list *waiters);
/* Say whether the path that @op last took seems to lose messages. */
void far_set_doubt(const struct op *op, bool doubted);

#endif
