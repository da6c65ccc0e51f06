// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * A small PUT that wants no ACK, as most of Lustre's RPCs are. It is never resent and
 * nearly always ends before anything looks for it, so it starts on no list of operations,
 * with only its request, target and start time filled in. Whoever needs more enlists it
 * first. The connection's timer does that within its patience, ahead of the deadline.
 */
#include "report.h"
#include "send.h"

/* Anything else, faulty requests included, is left to op_start(). */
static inline bool is_quick(const struct lnd_op *req)
{
	return req && req->sz == sizeof(*req) &&
	       !(req->flags | (uintptr_t)req->buffer.iov | (uintptr_t)req->buffer.region |
		 lnd_op_semaphore) &&
	       req->buffer.len <= LND_INLINE_MAX && req->buffer.addr && req->fn &&
	       req->portal - 1 < LND_PORTALS - 1;
}

/* A timeout of 0 is the node's, which route_quick_put() has checked. */
static inline bool suits(const struct conn *conn, const struct lnd_op *req)
{
	return req->timeout_ns - 1 >= conn->patience &&
	       (!req->from ||
		(req->from == conn->header.src_nid && req->peer == conn->header.dst_nid));
}

static inline bool has_all_it_needs(const struct lnd_node *node, const struct conn *conn)
{
	const struct pool *txs = &conn->ni->txs;

	return conn_has_room(conn) && !conn->ni->awaited && node->op_pool.free &&
	       pool_has_ready(txs, pool_share(txs, false));
}

static ALWAYS_INLINE struct conn *find_conn(const struct lnd_node *node, struct peer *peer,
					    const struct lnd_op *req)
{
	struct conn *conn = peer->lane;

	if (likely(conn))
		return suits(conn, req) && has_all_it_needs(node, conn) ? conn : NULL;
	conn = route_quick_put(peer, req);
	if (!conn || !suits(conn, req) || !has_all_it_needs(node, conn))
		return NULL;
	route_take_turn(peer, conn, false, req->buffer.len);
	return conn;
}

static inline void compose(struct tx *tx, const struct conn *conn, const struct lnd_op *req)
{
	struct lnd_msg *msg = tx->buffer;
	struct lnd_lnet_header *lnet = &msg->request.lnet;
	uint32_t len = req->buffer.len;

	memcpy(msg, &conn->header, offsetof(struct lnd_msg, request.lnet.match_bits));
	msg->len = LND_IMMEDIATE_LEN + len;
	lnet->payload_len = htole32(len);
	lnet->match_bits = htole64(req->match_bits);
	lnet->put.user_data = htole64(req->user_data);
	lnet->put.portal = htole32(req->portal);
	lnet->put.offset = htole32(req->offset);
	tx->send.msg = msg;
	tx->send.len = LND_IMMEDIATE_LEN + len;
	memcpy(msg_payload(msg), req->buffer.addr, len);
}

static inline void place(struct tx *tx, struct conn *conn, enum tx_place where)
{
	tx->is = (struct tx_state){ .role = TX_QUICK, .place = where, .type = LND_MSG_IMMEDIATE };
	list_append(&conn->txs[where], &tx->entry);
}

static inline void post_or_queue(struct lnd_node *node, struct conn *conn, struct tx *tx)
{
	if (!list_empty(&conn->txs[QUEUE_REQUEST])) {
		/* It goes out behind them. */
	} else if (!credits_allow_message(&conn->credits)) {
		conn_start_stall(conn);
	} else if (unlikely(conn->queued || !conn_can_post(conn, 1))) {
		conn_mark(conn);
	} else {
		place(tx, conn, TX_POSTED);
		conn->credits.send--;
		node->due |= DUE_SETTLE;
		conn_post_small(node, conn, tx);
		return;
	}
	place(tx, conn, QUEUE_REQUEST);
	conn->queued++;
}

int lnd_put(struct lnd_node *node, const struct lnd_op *req)
{
	struct remote *target;
	struct conn *conn;
	struct op *op;
	struct tx *tx;

	if (unlikely(!is_quick(req) || ops_are_full(node)))
		return op_start(node, req, LND_OP_PUT);
	node_enter(node);
	target = remote_find(node, req->peer);
	conn = target ? find_conn(node, target->peer, req) : NULL;
	if (unlikely(!conn))
		return op_start(node, req, LND_OP_PUT);
	op = pool_take(&node->op_pool);
	tx = pool_take(&conn->ni->txs);
	conn_take_place(conn);
	conn->ni->totals.sent_bytes += req->buffer.len;
	op->req = *req;
	op->target = target;
	op->started = node->now;
	tx->conn = conn;
	tx->op = op;
	compose(tx, conn, req);
	conn_watch_soon(node, conn);
	post_or_queue(node, conn, tx);
	node_leave(node);
	return 0;
}

static void enlist(struct tx *tx)
{
	struct conn *conn = tx->conn;
	struct op *op = tx->op;

	tx->is.role = TX_PLAIN;
	tx->result = (int32_t)op->req.buffer.len;
	tx->deadline = op->started + conn->node->send_timeout;
	op->is = (struct op_state){ .pinned = op->req.from ? conn->link : NULL,
				    .conn = conn,
				    .tx = tx,
				    .type = LND_OP_PUT };
	op->nid = conn->header.src_nid;
	op->peer = conn->header.dst_nid;
	op->handle[0] = HANDLE_NO_ACK;
	op->handle[1] = HANDLE_NO_ACK;
	if (tx->is.place == TX_POSTED)
		op_note_posted(op, conn, op->started);
	list_append(&conn->ops, &op->done.entry);
	op_set_deadline(conn->node, op);
}

void quick_enlist(struct conn *conn)
{
	for (int where = TX_POSTED; where >= QUEUE_REQUEST; where--)
		list_each(tx, &conn->txs[where], struct tx, entry)
			if (tx->is.role == TX_QUICK)
				enlist(tx);
}

/* So that handlers hear of the NI's health first. */
static COLD void end_as_any_other(struct tx *tx)
{
	enlist(tx);
	conn_sent(tx->conn, tx, 0);
}

void quick_sent(struct lnd_node *node, struct tx *tx)
{
	struct lnd_completion *done = &node->quick_done;
	struct conn *conn = tx->conn;
	struct op *op = tx->op;

	if (unlikely(conn->ni->health < FULL_HEALTH)) {
		end_as_any_other(tx);
		return;
	}
	list_unlink(&tx->entry);
	pool_put(&conn->ni->txs, &tx->item);
	conn_free_place(conn);
	conn_count_sent(node, conn, 1);
	op_describe(&op->req, done);
	done->len = done->asked;
	done->nid = conn->header.src_nid;
	done->peer = conn->header.dst_nid;
	op_hand_back(node, op, done);
}
