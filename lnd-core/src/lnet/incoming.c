// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * A peer's operation that moves its bytes by RDMA. If its connection fails it
 * is parked, and keeps its match for the resend. A GET stays parked until its
 * initiator has the bytes, since a resend must read the same ones.
 */
#include "incoming.h"

#include "lnd-core/src/lnd/share.h"
#include "overlap.h"
#include "queue.h"
#include "session.h"
#include "target.h"

/* How long a receipt may lag behind its initiator's later requests, as across a failover. */
#define RECEIPT_LAG LND_SEC
/* What a far peer may hold past the bound, which others behind its router may have reached. */
#define FAR_ALLOWANCE 8

const struct pool_kind incoming_kind = { "incoming", .item_size = sizeof(struct incoming) };

void incoming_complete(struct lnd_node *node, struct callback *callback)
{
	struct incoming *incoming = OWNER(callback, struct incoming, done);
	struct lnd_match *match = incoming->match;
	lnd_completion_fn fn = match->opts.fn;
	void *ctx = match->opts.ctx;

	(void)node;
	incoming->result.tag = match->opts.tag;
	incoming->result.detached = match_release(match);
	if (fn)
		fn(ctx, &incoming->result);
}

static void complete_and_free(struct lnd_node *node, struct callback *callback)
{
	struct incoming *incoming = OWNER(callback, struct incoming, done);

	if (!overlap_deliver(incoming))
		return;
	if (incoming->match)
		incoming_complete(node, callback);
	if (incoming->queue)
		queue_answer(incoming);
	else
		pool_put(&node->incoming_pool, &incoming->item);
}

void incoming_resume(struct incoming *incoming)
{
	list_remove(&incoming->done.entry);
	timer_cancel(&incoming->node->timers, &incoming->expiry);
}

/* From now on a duplicate is answered with @result. */
static void leave_session(struct incoming *incoming, int32_t result)
{
	struct record *record;

	list_remove(&incoming->in_doubt);
	if (!incoming->session)
		return;
	record = session_record(incoming->session, incoming->seq);
	record->busy = false;
	record->bytes = NULL;
	record->result = result;
	incoming->session = NULL;
}

void incoming_finish(struct incoming *incoming, int32_t result)
{
	leave_session(incoming, result);
	incoming_resume(incoming);
	incoming->result.status = MIN(result, 0);
	incoming->result.len = MAX(result, 0);
	node_defer(incoming->node, &incoming->done, complete_and_free);
}

/* It ends with no word from the transfer itself. Bytes that were sent need not have arrived. */
static void give_up(struct incoming *incoming, int error)
{
	bool served = incoming->result.op == LND_OP_GET && incoming->confirmed;

	incoming->result.maybe_delivered = !served && incoming->result.op == LND_OP_GET;
	incoming_finish(incoming, served ? (int32_t)incoming->result.len : -error);
}

void incoming_forget(struct incoming *incoming, bool confirmed)
{
	leave_session(incoming, -ETIMEDOUT);
	incoming->confirmed = confirmed;
	if (!incoming->tx)
		give_up(incoming, incoming->node->stopping ? ESHUTDOWN : ECONNABORTED);
}

static void await_word(struct incoming *incoming)
{
	struct lnd_node *node = incoming->node;

	timer_set(&node->timers, &incoming->expiry,
		  node->now + (incoming->session ? node->op_timeout : RECEIPT_LAG));
}

void incoming_doubt(struct incoming *incoming, struct list *doubted)
{
	if (incoming->result.op != LND_OP_GET || !(incoming->tx || incoming->sent)) {
		incoming_forget(incoming, false);
		return;
	}
	leave_session(incoming, -ETIMEDOUT);
	list_append(doubted, &incoming->in_doubt);
	if (!incoming->tx)
		await_word(incoming);
}

static void expire(struct timer *timer)
{
	struct incoming *incoming = OWNER(timer, struct incoming, expiry);

	leave_session(incoming, -ETIMEDOUT);
	give_up(incoming, ETIMEDOUT);
}

/* Receipts free the pool, and a peer needs a credit to send one. A starved one has older requests.
 */
static bool is_choked(const struct conn *conn)
{
	return conn->credits.granted + conn->credits.owed <= conn->credits.kept &&
	       list_empty(&conn->starved);
}

struct incoming *incoming_new(struct conn *conn, const struct session *far)
{
	struct lnd_node *node = conn->node;
	struct pool *pool = &node->incoming_pool;
	struct incoming *incoming = pool_get(pool, pool->limit);

	if (!incoming && (list_empty(&conn->link->remote->parked) || is_choked(conn)))
		incoming = share_overdraw(conn, pool, USE_ANSWER);
	if (!incoming && far && session_busy(far) < FAR_ALLOWANCE)
		incoming = pool_get(pool, UINT32_MAX);
	if (!incoming)
		return NULL;
	*incoming = (struct incoming){ .item = incoming->item, .node = node };
	list_init(&incoming->done.entry);
	list_init(&incoming->in_doubt);
	list_init(&incoming->in_match);
	timer_init(&incoming->expiry, expire);
	timer_init(&incoming->eviction, overlap_evict);
	return incoming;
}

bool incoming_tx_ended(struct incoming *incoming, struct tx *tx)
{
	struct conn *conn = tx->conn;
	bool awaits_word = incoming->session || !list_empty(&incoming->in_doubt);
	bool get = incoming->result.op == LND_OP_GET;
	int32_t result = tx->result;
	/* An initiator that no longer waits for a REPLY declines it with no error. */
	bool unwanted = get && tx->refused && result >= 0;
	bool has_result = tx->is.has_result && !unwanted;

	incoming->tx = NULL;
	if (awaits_word && (!has_result || (get && result >= 0))) {
		incoming->sent |= has_result;
		list_append(&conn->link->remote->parked, &incoming->done.entry);
		overlap_leave(incoming);
		await_word(incoming);
		return false;
	}
	if (!has_result) {
		give_up(incoming, unwanted ? ECONNABORTED : conn->failure->error);
		return false;
	}
	if (incoming->queue && result >= 0) {
		incoming->result.len = result;
		queue_landed(incoming, conn);
		return false;
	}
	incoming_finish(incoming, result);
	if (get || result < 0 || !lnet_wants_ack(&incoming->request) ||
	    conn->state != CONN_ESTABLISHED)
		return false;
	tx->is = (struct tx_state){ 0 };
	target_ack(tx, &incoming->request, result);
	return true;
}
