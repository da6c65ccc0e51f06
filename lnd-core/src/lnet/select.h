/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Choosing the connection for each operation. */
#ifndef CORE_SELECT_H
#define CORE_SELECT_H

#include "op.h"

/* Discovery tells whether an operation may be resent, so users' operations wait for it. */
bool peer_is_known(const struct peer *peer);
void select_for_peer(struct peer *peer);
void select_for_op(struct op *op);
void select_again(struct op *op);
void select_for_waiting_links(struct ni *ni);
/* The best connection for @op to @gateway's node, on @gateway's net; or NULL. */
struct conn *select_on_net(const struct remote *gateway, const struct op *op);
/* As op_launch(). */
bool select_launch(struct op *op, struct conn *conn);
/* Look at @link's peer again when its NI has freed something. */
void select_wait_for_ni(struct link *link);

#endif
