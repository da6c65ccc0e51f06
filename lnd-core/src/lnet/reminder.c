// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * Nothing answers a receipt, so nothing tells that a router dropped one. A later request mostly
 * makes up for it. If none does, our window is told again in a PUT, which is repeated until it
 * is acknowledged.
 */
#include "reminder.h"

#include "initiator.h"
#include "match.h"
#include "session.h"

#define REMIND_AFTER (500 * LND_MSEC)

static void reminder_arrived(void *ctx, const struct lnd_completion *done)
{
	struct lnd_node *node = ctx;

	if (!done->status && done->len == sizeof(node->reminder))
		session_receipt(node, done->user_data, le64toh(node->reminder));
}

int reminder_init(struct lnd_node *node)
{
	const struct lnd_match_opts opts = { .portal = LND_PING_PORTAL,
					     .match_bits = REMINDER_BITS,
					     .buffer = { .addr = &node->reminder,
							 .len = sizeof(node->reminder) },
					     .flags = LND_MATCH_PUT,
					     .fn = reminder_arrived,
					     .ctx = node };

	return match_attach(node, &opts, NULL);
}

static void remind_later(struct remote *target)
{
	struct lnd_node *node = target->peer->node;

	timer_hasten(&node->timers, &target->remind, node->now + REMIND_AFTER);
}

void reminder_schedule(const struct op *op)
{
	if (!op->is.routed)
		return;
	op->target->remind_below = MAX(op->target->remind_below, op->seq + 1);
	remind_later(op->target);
}

void reminder_spare(struct remote *target, uint64_t oldest)
{
	if (oldest >= target->remind_below)
		target->remind_below = 0;
}

void reminder_send(struct timer *timer)
{
	struct remote *target = OWNER(timer, struct remote, remind);
	const struct lnd_op put = { .portal = LND_PING_PORTAL,
				    .match_bits = REMINDER_BITS,
				    .user_data = target->session_id,
				    .buffer = { .addr = &target->reminder,
						.len = sizeof(target->reminder) },
				    .flags = LND_OP_ACK,
				    .fn = op_ignore_end };

	if (!target->remind_below)
		return;
	target->reminder = htole64(window_word(target));
	if (window_start(target) < target->remind_below ||
	    op_start_control(target, NULL, LND_OP_PUT, &put))
		remind_later(target);
	else
		target->remind_below = 0;
}
