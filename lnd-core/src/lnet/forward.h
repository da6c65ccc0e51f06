/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Being a router. */
#ifndef CORE_FORWARD_H
#define CORE_FORWARD_H

#include "op.h"

/* @msg is for another NID than @conn's own. */
enum rx_outcome forward_message(struct conn *conn, struct lnd_msg *msg);
/* @tx, which was to fill the buffer of the OP_FORWARD @op, has ended. */
void forward_landed(struct op *op, const struct tx *tx);
/* Make @lnet, which names the next hop, the header that @op came with. */
void forward_bind(const struct op *op, struct lnd_lnet_header *lnet);
/* Whether the node tells its peers that it is a router. */
bool node_is_router(const struct lnd_node *node);
/* Once its operations have ended, and before the regions go. */
void forwarding_free(struct lnd_node *node);

#endif
