/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* PUTs that come before a match for them does. */
#ifndef CORE_QUEUE_H
#define CORE_QUEUE_H

#include "incoming.h"

/* Returns 0, -ENODATA if @portal has no queue, or -ENOBUFS. */
int queue_with_room(struct lnd_node *node, uint32_t portal, uint32_t len, struct queue **out);
/* Count @put against the queue's bound. */
void queue_join(struct queue *queue, struct incoming *put);
/* Its bytes have come on @conn, and are all in its stage. */
void queue_landed(struct incoming *put, struct conn *conn);
void queue_answer_on(struct incoming *put, const struct conn *conn);
/* It has ended. Answer it, and free it. */
void queue_answer(struct incoming *put);
/* End one that waits, with no answer. */
void queue_drop(struct incoming *put);
/* Give a new match what waits for it. */
void queue_offer(struct lnd_match *match);
/* The node is closing. */
void queues_refuse(struct lnd_node *node);
void queues_free(struct lnd_node *node);

#endif
