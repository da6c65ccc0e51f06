/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Operations that cross a router, at both of their ends. */
#ifndef CORE_ROUTED_H
#define CORE_ROUTED_H

#include "op.h"
#include "route.h"

/* The initiator. */

/* @op is about to be launched on @route to the NID @to. Returns false if it failed instead. */
bool routed_aim(struct op *op, struct route *route, lnd_nid_t to);
/* It has a connection, and @lnet is its header. */
void routed_bind(struct op *op, struct lnd_lnet_header *lnet);
/* @tx, its request, has ended with a result. */
void routed_sent(struct op *op, const struct tx *tx);
/* The one that @answer is for, or NULL. */
struct op *routed_find(const struct lnd_node *node, const struct lnd_lnet_header *answer);
/* Returns false if @answer does not end @op, and has been dealt with. */
bool routed_accepts(struct op *op, const struct lnd_lnet_header *answer);
void routed_reply_begins(struct op *op);
void routed_reply_failed(struct op *op);
/* It has ended, or goes direct from now on. */
void routed_forget(struct op *op);
/* @source has said which life it is in. */
void routed_learn_life(struct remote *source, uint32_t life);

/* The target. */

static inline bool came_by_router(const struct conn *conn, const struct lnd_lnet_header *lnet)
{
	return lnd_nid_net(le64toh(lnet->src_nid)) != lnd_nid_net(conn->header.src_nid);
}

/* Whether it is a request from a far peer that is not allowed, or for an earlier life of ours. */
bool routed_is_unwanted(const struct conn *conn, const struct lnd_lnet_header *lnet);
enum rx_outcome routed_turn_away(struct conn *conn, const struct lnd_msg *msg);
/* Take no bytes for @put_req. A router passes no PUT_NAK on, so a session's @result is an ACK. */
void routed_decline(struct tx *tx, const struct lnd_msg *put_req, int32_t result);
/* Whether a resend on @by may close the connection to a router that still has @earlier in hand. */
bool routed_may_supersede(const struct tx *earlier, const struct conn *by);
/* Take nothing of @msg, and tell only the hop that it came from. */
enum rx_outcome message_drop(struct conn *conn, const struct lnd_msg *msg);

#endif
