/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* An operation's request, its answer, and resends. */
#ifndef CORE_INITIATOR_H
#define CORE_INITIATOR_H

#include "op.h"

/* Returns false, having changed nothing, if the NI lacks something for now. */
bool op_launch(struct op *op, struct conn *conn);
/* Give it the next sequence number. Returns false if the window is full. */
bool op_number(struct op *op);
/* Our oldest unfinished number, and word 1 of a receipt that tells it. */
uint64_t window_start(const struct remote *target);
uint64_t window_word(const struct remote *target);
void op_ignore_end(void *ctx, const struct lnd_completion *done);
/* Tell @target soon how far our window has moved, unless a request does so first. */
void window_moved(struct remote *target);
void window_tell(struct timer *timer);
void op_tx_posted(struct tx *tx);
void op_tx_ended(struct op *op, struct tx *tx);
enum rx_outcome op_answered(struct conn *conn, struct lnd_msg *msg);
/* Send again one that no descriptor holds. */
void op_resend(struct op *op);
/* Take back the operations that @conn has not posted or, once it has drained, all. */
void ops_rescue(struct conn *conn, bool drained);

#endif
