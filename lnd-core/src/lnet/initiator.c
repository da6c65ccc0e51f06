// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* The messages of an operation that we started: its request, its answer, and resends. */
#include "initiator.h"

#include "far.h"
#include "forward.h"
#include "lnd-core/src/lnd/rdma.h"
#include "lnd-core/src/lnd/report.h"
#include "reminder.h"
#include "routed.h"
#include "select.h"
#include "session.h"

/* How long a target that hears no request from us keeps answers, while others are due. */
#define TELL_WITHIN LND_MSEC

static inline uint64_t vouching(const struct remote *target)
{
	return target->doubt_below ? 0 : HANDLE_VOUCHES;
}

static inline uint64_t oldest_seq(const struct remote *target)
{
	return list_first(&target->numbered, struct op, numbered)->seq;
}

bool op_number(struct op *op)
{
	struct remote *target = op->target;

	if (!list_empty(&target->numbered) && target->next_seq - oldest_seq(target) >= WINDOW)
		return false;
	op->seq = target->next_seq++;
	op->is.has_seq = true;
	list_append(&target->numbered, &op->numbered);
	return true;
}

static inline void choose_handle(struct lnd_node *node, struct op *op)
{
	if (likely(op->is.in_session)) {
		op->handle[0] = htole64(op->target->session_id);
		op->target->told_oldest = oldest_seq(op->target);
		op->handle[1] =
			htole64(handle_make(op->seq, op->target->told_oldest, op->is.attempt) |
				vouching(op->target));
	} else if (op_wants_answer(op)) {
		if (op->is.routed && op->is.posted)
			return; /* an earlier attempt may yet be answered */
		op->handle[0] = htole64(node->cookie);
		op->handle[1] = htole64(++node->last_serial);
	} else if (op->is.type == OP_RECEIPT) {
		op->handle[0] = htole64(op->target->session_id);
		op->handle[1] = htole64(op->req.tag);
	} else {
		op->handle[0] = HANDLE_NO_ACK;
		op->handle[1] = HANDLE_NO_ACK;
	}
}

static inline void write_header(struct lnd_lnet_header *lnet, const struct op *op)
{
	const struct lnd_op *req = &op->req;

	memcpy(lnet, &op->is.conn->header.request.lnet, offsetof(struct lnd_lnet_header, type));
	lnet->handle[0] = op->handle[0];
	lnet->handle[1] = op->handle[1];
	lnet->match_bits = htole64(req->match_bits);
	if (op->is.type == LND_OP_PUT) {
		lnet->type = htole32(LND_LNET_PUT);
		lnet->payload_len = htole32(req->buffer.len);
		lnet->put.user_data = htole64(req->user_data);
		lnet->put.portal = htole32(req->portal);
		lnet->put.offset = htole32(req->offset);
	} else {
		lnet->type = htole32(op->is.type == LND_OP_GET ? LND_LNET_GET : LND_LNET_ACK);
		lnet->payload_len = 0;
		lnet->put.offset = 0;
		lnet->get.portal = htole32(req->portal);
		lnet->get.offset = htole32(req->offset);
		lnet->get.sink_len = htole32(req->buffer.len);
	}
}

/* A kernel can lose the end of a GET_REQ's answer that is shorter than the sink. No router takes
 * one. */
static inline bool needs_rdma(const struct op *op)
{
	return op->req.buffer.len > LND_INLINE_MAX &&
	       (op->is.type != LND_OP_GET ||
		(!op->is.routed && (op->is.in_session || (op->req.flags & LND_OP_EXACT))));
}

static COLD void report_resend(struct op *op, struct conn *conn)
{
	struct lnd_event ev;

	op->is.resend_due = false;
	if (op->is.control)
		return;
	conn->node->totals.resends++;
	event_of_link(&ev, LND_EV_RESEND, conn->link);
	LND_EVENT_SET_TEXT(&ev, op, op_type_name(op->is.type));
	LND_EVENT_SET(&ev, bytes, op->req.buffer.len);
	LND_EVENT_SET(&ev, attempts, op->is.attempt + 1U);
	report(conn->node, &ev);
}

/* Returns false if it failed or joined the backlog instead. */
static inline bool admit(struct op *op, struct conn *conn)
{
	const struct peer *peer = op->target->peer;

	if (unlikely(op->is.routed) && conn->link->remote->peer == peer)
		routed_forget(op);
	if (op->is.control) {
		if (!far_keeps_to_gateway(op, conn))
			op_fail(op, EHOSTUNREACH, "no-route");
		return !op->is.finished;
	}
	if (unlikely(op->is.posted)) {
		/* Only the node that got the first attempt can recognise another. */
		if (!op->is.routed && conn->header.dst_incarnation != op->incarnation)
			op_fail(op, ECONNRESET, failures[FAIL_PEER_RESTARTED].cause);
		else if (conn->node->now - op->first_posted > RESEND_HORIZON)
			op_fail(op, ETIMEDOUT, failures[FAIL_DEADLINE].cause);
		return !op->is.finished;
	}
	op->is.in_session = peer->liblnd && peer->discovered && op_wants_answer(op) &&
			    (likely(!op->is.routed) || peer->life);
	if (!op->is.in_session || op->is.has_seq || likely(op_number(op)))
		return true;
	list_move(&op->target->backlog, &op->done.entry);
	return false;
}

/* A user's operation holds one of its connection's places and one of its NI's credits. */
static inline void conn_take_place(struct conn *conn)
{
	conn->busy++;
	conn->ni->credits--;
}

static inline void conn_free_place(struct conn *conn)
{
	struct peer *peer = conn->link->remote->peer;

	conn->ni->credits++;
	conn->busy--;
	ni_mark(conn->ni);
	if (!list_empty(&peer->queue) || !list_empty(&conn->link->queue) || peer->is_gateway)
		peer_mark(peer);
}

static inline void bind(struct op *op, struct tx *tx, struct conn *conn)
{
	op->is.conn = conn;
	op->is.tx = tx;
	op->nid = conn->header.src_nid;
	op->peer = conn->header.dst_nid;
	list_move(&conn->ops, &op->done.entry);
	if (likely(!op->is.control)) {
		conn_take_place(conn);
		conn->link->carrying = true;
	}
	choose_handle(conn->node, op);
	write_header(&tx->buffer->request.lnet, op);
	if (unlikely(op->is.type == OP_FORWARD))
		forward_bind(op, &tx->buffer->request.lnet);
	if (unlikely(op->is.routed))
		routed_bind(op, &tx->buffer->request.lnet);
	if (unlikely(op->is.resend_due))
		report_resend(op, conn);
}

static bool launch_bulk(struct op *op, struct tx *tx, struct conn *conn)
{
	bool get = op->is.type == LND_OP_GET;
	int err = tx_map(tx, &op->req.buffer, 0, op->req.buffer.len, get);

	if (err) {
		tx_discard(tx);
		if (err != -EAGAIN)
			op_fail(op, -err, "registration");
		return err != -EAGAIN;
	}
	bind(op, tx, conn);
	rdma_request(tx, get ? LND_MSG_GET_REQ : LND_MSG_PUT_REQ);
	return true;
}

bool op_launch(struct op *op, struct conn *conn)
{
	uint32_t len = op->is.type == LND_OP_GET ? 0 : op->req.buffer.len;
	struct tx *tx;

	if (unlikely(!admit(op, conn)))
		return true;
	/* News of a failed rail must not wait for descriptors that are stuck on it. */
	tx = tx_new(conn, op->is.control ? USE_CONTROL : USE_REQUEST);
	if (unlikely(!tx))
		return false;
	tx->op = op;
	if (unlikely(needs_rdma(op)))
		return launch_bulk(op, tx, conn);
	bind(op, tx, conn);
	tx_compose(tx, tx->buffer, LND_MSG_IMMEDIATE, LND_IMMEDIATE_LEN + len);
	buffer_read(&op->req.buffer, 0, msg_payload(tx->buffer), len);
	conn->ni->totals.sent_bytes += len;
	tx->result = (int32_t)len;
	tx_queue(tx, QUEUE_REQUEST);
	return true;
}

void op_ignore_end(void *ctx, const struct lnd_completion *done)
{
	(void)ctx;
	(void)done;
}

uint64_t window_start(const struct remote *target)
{
	return list_empty(&target->numbered) ? target->next_seq : oldest_seq(target);
}

uint64_t window_word(const struct remote *target)
{
	return (window_start(target) & HANDLE_SEQ_MASK) | HANDLE_WINDOW | vouching(target);
}

static void send_receipt(struct remote *target, uint64_t word1)
{
	struct lnd_op receipt = { .fn = op_ignore_end, .tag = word1 };

	op_start_control(target, NULL, OP_RECEIPT, &receipt);
}

/* After the last operation that is at once, since its user may be about to leave. */
void window_moved(struct remote *target)
{
	struct lnd_node *node = target->peer->node;

	timer_hasten(&node->timers, &target->tell,
		     node->now + (list_empty(&target->numbered) ? 0 : TELL_WITHIN));
}

void window_tell(struct timer *timer)
{
	struct remote *target = OWNER(timer, struct remote, tell);
	uint64_t oldest = window_start(target);

	if (target->told_oldest >= MIN(oldest, target->kept_below) ||
	    (list_empty(&target->peer->ready) && !peer_is_far(target->peer)))
		return;
	target->told_oldest = oldest;
	send_receipt(target, window_word(target));
}

/* Without a receipt the target lets go only at our next operation, or at its timeout. */
static void finish_bulk_get(struct op *op, int32_t result)
{
	if (op->is.in_session && result > 0) {
		send_receipt(op->target, (op->seq & HANDLE_SEQ_MASK) | HANDLE_RECEIPT);
		reminder_schedule(op);
	}
	op_finish(op, result);
}

void op_tx_posted(struct tx *tx)
{
	struct op *op = tx->op;

	op->is.on_wire = true;
	if (op->is.posted)
		return;
	op->is.posted = true;
	op->first_posted = tx->conn->node->now;
	op->incarnation = tx->conn->header.dst_incarnation;
}

static void reply_ended(struct op *op, const struct tx *tx)
{
	op->is.reply = NULL;
	if (op->is.finished)
		op_complete_if_free(tx->conn->node, op);
	else if (op->is.type == OP_FORWARD)
		forward_landed(op, tx);
	else if (op->is.routed && (!tx->is.has_result || tx->result < 0))
		routed_reply_failed(op);
	else if (tx->is.has_result)
		finish_bulk_get(op, tx->result);
	else if (op->is.conn != tx->conn)
		op_fail(op, ECONNABORTED, tx->conn->failure->cause);
}

void op_tx_ended(struct op *op, struct tx *tx)
{
	struct conn *conn = tx->conn;

	if (unlikely(tx == op->is.reply)) {
		reply_ended(op, tx);
		return;
	}
	op->is.tx = NULL;
	if (likely(!op->is.control))
		conn_free_place(conn);
	if (op->is.finished)
		op_complete_if_free(conn->node, op);
	else if (!tx->is.has_result)
		return; /* it is rescued when its connection has drained */
	else if (unlikely(op->is.routed))
		routed_sent(op, tx);
	else if (tx->is.role == TX_GET)
		finish_bulk_get(op, tx->result);
	/* In a session, PUT_NAK stands for the ACK of a duplicate or of a PUT cut to nothing. */
	else if (!op_wants_answer(op) || tx->result < 0 ||
		 (tx->is.bulk && tx->refused && op->is.in_session))
		op_finish(op, tx->result);
}

static inline struct op *if_handle_is(struct list *entry, uint64_t word0, uint64_t word1)
{
	struct op *op = OWNER(entry, struct op, done.entry);

	return op->handle[1] == word1 && op->handle[0] == word0 && op->is.on_wire ? op : NULL;
}

/* From both ends: it is mostly the oldest, but those that a kernel drops pile up in front. */
static inline struct op *find_on(struct conn *conn, uint64_t word0, uint64_t word1)
{
	for (struct list *older = conn->ops.next, *newer = conn->ops.prev; older != &conn->ops;
	     older = older->next, newer = newer->prev) {
		struct op *op =
			if_handle_is(older, word0, word1) ?: if_handle_is(newer, word0, word1);

		if (op)
			return op_wants_answer(op) && !op->is.reply ? op : NULL;
		if (older == newer || older->next == newer)
			break;
	}
	return NULL;
}

/* We answer where we were asked, but a kernel may answer on any connection. */
static inline struct op *find_asker(struct conn *conn, const struct lnd_lnet_header *lnet)
{
	uint64_t word1 = lnet->handle[1] & ~htole64(HANDLE_REFUSED);
	struct op *op = unlikely(conn->node->routing) ? routed_find(conn->node, lnet) : NULL;

	if (unlikely(op))
		return routed_accepts(op, lnet) ? op : NULL;
	op = find_on(conn, lnet->handle[0], word1);
	if (likely(op))
		return op;
	list_each(link, &conn->link->remote->peer->links, struct link, in_peer)
		list_each(other, &link->conns, struct conn, in_link)
			if (other != conn && (op = find_on(other, lnet->handle[0], word1)))
				return op;
	return NULL;
}

/* A large REPLY arrives as a PUT does. */
static enum rx_outcome bulk_reply(struct conn *conn, struct lnd_msg *msg, struct op *op,
				  uint32_t len)
{
	struct tx *tx = conn->state == CONN_ESTABLISHED ? tx_new(conn, USE_ANSWER) : NULL;
	int err;

	if (!tx)
		return RX_HOLD;
	err = op && len ? tx_map(tx, &op->req.buffer, 0, len, true) : 0;
	if (err == -EAGAIN) {
		tx_discard(tx);
		return RX_HOLD;
	}
	if (tx->is.bulk && op) {
		tx->op = op;
		op->is.reply = tx;
		if (op->is.routed)
			routed_reply_begins(op);
		rdma_offer_sink(tx, msg);
		return RX_REPOST;
	}
	rdma_decline(tx, msg, err);
	if (op)
		op_finish(op, err);
	return RX_OWED;
}

static enum rx_outcome replied(struct conn *conn, struct lnd_msg *msg, struct op *op)
{
	uint32_t len = le32toh(msg->request.lnet.payload_len);

	if (op && op->is.type != LND_OP_GET)
		op = NULL;
	if (op)
		len = MIN(len, op->req.buffer.len);
	if (msg->type == LND_MSG_PUT_REQ)
		return bulk_reply(conn, msg, op, len);
	if (op) {
		buffer_write(&op->req.buffer, 0, msg_payload(msg), len);
		conn->ni->totals.received_bytes += len;
		op_finish(op, (int32_t)len);
	}
	return RX_OWED;
}

/* An answer that nobody waits for is late, not wrong. */
enum rx_outcome op_answered(struct conn *conn, struct lnd_msg *msg)
{
	const struct lnd_lnet_header *lnet = &msg->request.lnet;
	uint64_t word1 = le64toh(lnet->handle[1]);
	uint32_t accepted = le32toh(lnet->ack.accepted);
	struct op *op;

	if (lnet->type == htole32(LND_LNET_REPLY))
		return replied(conn, msg, find_asker(conn, lnet));
	if (unlikely(word1 & (HANDLE_RECEIPT | HANDLE_WINDOW))) {
		session_receipt(conn->node, le64toh(lnet->handle[0]), word1);
		share_freed(conn);
		return RX_OWED;
	}
	op = find_asker(conn, lnet);
	if (unlikely(op && (word1 & HANDLE_REFUSED)))
		op_finish(op, accepted - 1 < MAX_ERRNO ? -(int32_t)accepted : -EPROTO);
	else if (likely(op && op->is.type == LND_OP_PUT))
		op_finish(op, (int32_t)MIN(accepted, op->req.buffer.len));
	return RX_OWED;
}

/*
 * lnet_retry_count stops an operation that breaks every rail it takes. Leaving a
 * flagged rail, or trying the last one again, costs it nothing.
 */
static bool may_resend(struct op *op, const struct conn *conn)
{
	const struct lnd_tunables *tun = &conn->node->tun;

	if (op->is.attempt == MAX_ATTEMPT)
		return false;
	if (op->is.control)
		return !op->is.pinned &&
		       (!conn->failure->final || op->is.charged++ < tun->lnet_retry_count);
	if (!op->is.in_session || !tun->lnet_health_sensitivity || !tun->lnet_retry_count)
		return false;
	/* Nor does a resend that met a rail which was already silent. */
	if (op->is.attempt && conn->failure->silence && conn->last_heard < op->queued_at)
		return true;
	return !conn->blame || conn->failure->only_busy || list_empty(&op->target->peer->ready) ||
	       op->is.charged++ < tun->lnet_retry_count;
}

static void rescue(struct op *op, struct conn *conn)
{
	const struct failure *failure = conn->failure;
	bool was_on_wire = op->is.on_wire;

	if (op->is.tx)
		tx_cancel(op->is.tx);
	op->is.conn = NULL;
	if (op->is.reply) {
		list_remove(&op->done.entry); /* its answer is arriving on another connection */
		return;
	}
	op->is.on_wire = false;
	if (failure && ((failure->final && !op->is.control && !op->is.routed) ||
			(was_on_wire && !may_resend(op, conn)))) {
		op_fail(op, failure->error, failure->cause);
		return;
	}
	op->is.attempt += was_on_wire;
	op->is.resend_due |= was_on_wire;
	select_again(op);
}

void op_resend(struct op *op)
{
	op->is.conn = NULL;
	op->is.on_wire = false;
	op->is.attempt += !op->is.resend_due;
	op->is.resend_due = true;
	select_again(op);
}

/* Newest first, since each goes to the front of its queue. */
void ops_rescue(struct conn *conn, bool drained)
{
	for (struct list *at = conn->ops.prev; at != &conn->ops;) {
		struct op *op = OWNER(at, struct op, done.entry);

		at = at->prev;
		if (drained || !op->is.on_wire)
			rescue(op, conn);
	}
}
