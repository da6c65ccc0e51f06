// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * A graceful close: take no new work, finish the rest, and say goodbye to each target. It looks at
 * the node from a timer, ever less often, so that no operation pays for telling it.
 */
#include "closure.h"

#include "op.h"
#include "queue.h"
#include "session.h"

#define FIRST_LOOK   (10 * LND_USEC)
#define LONGEST_LOOK (100 * LND_MSEC)
/* Time for a failover, but not for a target that has just left itself. */
#define GOODBYE_TIMEOUT (2 * LND_SEC)

struct closure {
	struct callback done;
	struct timer look;
	struct lnd_node *node;
	uint64_t started, deadline;
	lnd_closed_fn fn;
	void *ctx;
	int status;
};

static void complete(struct lnd_node *node, struct callback *callback)
{
	struct closure closure = *OWNER(callback, struct closure, done);

	memory_free(&node->memory, OWNER(callback, struct closure, done), sizeof(closure));
	closure.fn(closure.ctx, closure.status);
}

void closure_end(struct lnd_node *node, int status)
{
	struct closure *closure = node->closure;

	if (!closure)
		return;
	node->closure = NULL;
	closure->status = status;
	timer_cancel(&node->timers, &closure->look);
	node_defer(node, &closure->done, complete);
}

/* Pings and pushes are not worth a wait. */
static bool has_op_to_await(struct list *ops)
{
	list_each(op, ops, struct op, by_deadline)
		if (!op->is.control || op->is.type == OP_RECEIPT)
			return true;
	return false;
}

static bool is_sending(struct conn *conn)
{
	for (int place = 0; place < TX_PLACES; place++)
		list_each(tx, &conn->txs[place], struct tx, entry)
			if (tx->is.role != TX_NOOP && !(tx->op && tx->op->is.control))
				return true;
	return false;
}

static void goodbye_arrived(void *node, const struct lnd_completion *done)
{
	if (!done->status)
		session_end(node, done->user_data);
}

int closure_init(struct lnd_node *node)
{
	const struct lnd_match_opts goodbyes = { .portal = LND_PING_PORTAL,
						 .match_bits = GOODBYE_BITS,
						 .flags = LND_MATCH_PUT,
						 .fn = goodbye_arrived,
						 .ctx = node };

	return match_attach(node, &goodbyes, NULL);
}

/* An older liblnd has no match for it, but has seen our window move. */
static void goodbye_ended(void *ctx, const struct lnd_completion *done)
{
	struct lnd_node *node = ctx;

	if (node->closure && done->status && done->status != -ENODATA)
		node->closure->status = done->status;
}

/*
 * As the only unfinished request, it lets the target free buffers and answers. A target that
 * forgot the session too would deliver a straggler again, so it is not named while there may be
 * one. A target with no connection is dialled only then, as it may have missed a receipt.
 */
static bool say_goodbye(struct lnd_node *node, struct remote *target)
{
	bool may_straggle = node->now < target->strays_until;
	const struct lnd_op goodbye = { .portal = LND_PING_PORTAL,
					.match_bits = GOODBYE_BITS,
					.user_data = may_straggle ? 0 : target->session_id,
					.flags = LND_OP_ACK,
					.timeout_ns = GOODBYE_TIMEOUT,
					.fn = goodbye_ended,
					.ctx = node };

	if (!target->next_seq || target->told_goodbye ||
	    (!may_straggle && list_empty(&target->peer->ready)))
		return false;
	target->told_goodbye = !op_start_own_put(target, &goodbye);
	return true;
}

/* Each target is told as soon as it can be, whatever the others do. Returns whether any is left. */
static bool part_from_targets(struct lnd_node *node)
{
	bool left = false;

	list_each(peer, &node->peers, struct peer, in_node)
		list_each(target, &peer->remotes, struct remote, in_peer)
			left |= has_op_to_await(&target->by_deadline) ||
				has_op_to_await(&target->out_of_turn) || say_goodbye(node, target);
	return left;
}

static bool has_work(struct lnd_node *node)
{
	if (part_from_targets(node) || node->incoming_pool.in_use)
		return true;
	list_each(conn, &node->conns, struct conn, in_node)
		if (is_sending(conn) || !list_empty(&conn->held))
			return true;
	return false;
}

static void look(struct timer *timer)
{
	struct closure *closure = OWNER(timer, struct closure, look);
	struct lnd_node *node = closure->node;
	uint64_t pause = MIN(FIRST_LOOK + (node->now - closure->started) / 4, LONGEST_LOOK);

	if (!has_work(node))
		closure_end(node, closure->status);
	else if (node->now >= closure->deadline)
		closure_end(node, -ETIMEDOUT);
	else
		timer_set(&node->timers, timer, MIN(node->now + pause, closure->deadline));
}

int lnd_node_close(struct lnd_node *node, uint64_t timeout_ns, lnd_closed_fn fn, void *ctx)
{
	struct closure *closure;

	if (!fn || node->closing)
		return fn ? -EALREADY : -EINVAL;
	closure = memory_alloc(&node->memory, sizeof(*closure));
	if (!closure)
		return -ENOMEM;
	node_enter(node);
	*closure = (struct closure){ .node = node, .started = node->now, .fn = fn, .ctx = ctx };
	closure->deadline = node->now + MIN(timeout_ns ?: node->op_timeout, LND_NEVER / 2);
	timer_init(&closure->look, look);
	timer_set(&node->timers, &closure->look, node->now);
	node->closure = closure;
	node->closing = true;
	list_each(match, &node->all_matches, struct lnd_match, in_node)
		if (match->opts.portal != LND_PING_PORTAL)
			match_hide(match);
	queues_refuse(node);
	node_leave(node);
	return lnd_node_set_forwarding(node, false);
}
