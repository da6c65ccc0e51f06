/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Making sure that a far target lets go of what it holds for an operation that has ended. */
#ifndef CORE_REMINDER_H
#define CORE_REMINDER_H

#include "op.h"

/* Take far initiators' reminders. Returns 0 or -ENOMEM. */
int reminder_init(struct lnd_node *node);
/* @op ends, and its target may hold a buffer or a place in a queue for it. */
void reminder_schedule(const struct op *op);
/* @target has answered a request that told it that our window starts at @oldest. */
void reminder_spare(struct remote *target, uint64_t oldest);
void reminder_send(struct timer *timer);

#endif
