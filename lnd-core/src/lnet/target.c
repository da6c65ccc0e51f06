// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Serving a peer's PUT or GET: match it once, and answer it every time that it is asked. */
#include "target.h"

#include "lnd-core/src/lnd/rdma.h"
#include "lnd-core/src/lnd/report.h"
#include "overlap.h"
#include "queue.h"
#include "rails.h"
#include "routed.h"
#include "session.h"

struct request {
	struct conn *conn;
	struct lnd_msg *msg;
	struct tx *tx; /* for the answer */
	struct session *session;
	struct record *record;
	uint64_t seq;
};

static inline struct lnd_lnet_header *address_answer(struct tx *tx,
						     const struct lnd_lnet_header *request,
						     enum lnd_lnet_type type, uint32_t len)
{
	struct lnd_lnet_header *lnet = &tx->buffer->request.lnet;

	*lnet = (struct lnd_lnet_header){
		.dst_nid = request->src_nid,
		.src_nid = request->dst_nid,
		.dst_pid = request->src_pid,
		.src_pid = htole32(LND_PID),
		.type = htole32(type),
		.payload_len = htole32(len),
		.handle = { request->handle[0], request->handle[1] },
		.match_bits = request->match_bits,
	};
	return lnet;
}

void target_ack(struct tx *tx, const struct lnd_lnet_header *request, int32_t result)
{
	struct lnd_lnet_header *lnet = address_answer(tx, request, LND_LNET_ACK, 0);

	if (unlikely(result < 0))
		lnet->handle[1] |= htole64(HANDLE_REFUSED);
	lnet->ack.accepted = htole32(result < 0 ? -result : result);
	tx_compose(tx, tx->buffer, LND_MSG_IMMEDIATE, LND_IMMEDIATE_LEN);
	tx_queue(tx, QUEUE_ANSWER);
}

/* Its payload is in place. */
static void queue_reply(const struct request *r, uint32_t len)
{
	address_answer(r->tx, &r->msg->request.lnet, LND_LNET_REPLY, len);
	tx_compose(r->tx, r->tx->buffer, LND_MSG_IMMEDIATE, LND_IMMEDIATE_LEN + len);
	r->conn->ni->totals.sent_bytes += len;
	tx_queue(r->tx, QUEUE_ANSWER);
}

static enum rx_outcome hold(const struct request *r)
{
	tx_discard(r->tx);
	return RX_HOLD;
}

static const struct session *far_session(const struct request *r)
{
	return came_by_router(r->conn, &r->msg->request.lnet) ? r->session : NULL;
}

static void decline(const struct request *r, int32_t result)
{
	if (r->msg->type == LND_MSG_PUT_REQ && came_by_router(r->conn, &r->msg->request.lnet))
		routed_decline(r->tx, r->msg, result);
	else
		rdma_decline(r->tx, r->msg, result);
}

/* LNet drops what it cannot take in silence. Only our own kind is told, and why. */
static COLD enum rx_outcome refuse(const struct request *r, int32_t error)
{
	const struct lnd_lnet_header *lnet = &r->msg->request.lnet;
	bool tell = handle_has_session(le64toh(lnet->handle[0]));

	if (r->msg->type == LND_MSG_PUT_REQ)
		decline(r, error == -ENODATA && !tell ? 0 : error);
	else if (r->msg->type == LND_MSG_GET_REQ)
		rdma_decline(r->tx, r->msg, error);
	else if (tell)
		target_ack(r->tx, lnet, error);
	else
		tx_discard(r->tx);
	return RX_OWED;
}

static inline void remember(const struct request *r, int32_t result)
{
	const struct lnd_lnet_header *lnet = &r->msg->request.lnet;

	if (!r->record)
		return;
	r->record->msg_type = r->msg->type;
	r->record->lnet_type = le32toh(lnet->type);
	r->record->attempt = handle_attempt(le64toh(lnet->handle[1]));
	r->record->result = result;
}

static enum rx_outcome fail(const struct request *r, int32_t error)
{
	if (error == -EAGAIN)
		return hold(r);
	remember(r, error);
	return refuse(r, error);
}

static void join_session(const struct request *r, struct incoming *incoming)
{
	if (!r->record)
		return;
	incoming->session = r->session;
	incoming->seq = r->seq;
	session_note_busy(r->session);
	r->record->busy = true;
	r->record->incoming = incoming;
}

/* @r->tx is mapped. */
static enum rx_outcome start_rdma(const struct request *r, struct incoming *incoming)
{
	incoming->request = r->msg->request.lnet;
	incoming->result.nid = r->conn->ni->nid;
	incoming->tx = r->tx;
	r->tx->incoming = incoming;
	remember(r, 0);
	if (r->msg->type == LND_MSG_PUT_REQ) {
		rdma_offer_sink(r->tx, r->msg);
		return RX_REPOST;
	}
	if (r->msg->type == LND_MSG_GET_REQ) {
		rdma_answer_get(r->tx, r->msg);
	} else {
		address_answer(r->tx, &incoming->request, LND_LNET_REPLY, incoming->result.len);
		rdma_request(r->tx, LND_MSG_PUT_REQ);
	}
	return RX_OWED;
}

static int map_match(const struct request *r, struct incoming *incoming)
{
	const struct lnd_completion *wanted = &incoming->result;

	if (wanted->op == LND_OP_PUT)
		return overlap_map(incoming, r->tx);
	return tx_map(r->tx, &incoming->match->opts.buffer, wanted->offset, wanted->len, false);
}

static enum rx_outcome serve_by_rdma(const struct request *r, struct lnd_match *match,
				     const struct lnd_completion *wanted)
{
	struct lnd_node *node = r->conn->node;
	struct incoming *incoming = incoming_new(r->conn, far_session(r));
	int err;

	/* Held for long, it would keep the router's credit from other peers. Its initiator asks
	 * again. */
	if (!incoming)
		return far_session(r) && session_is_stuck(r->session) ? refuse(r, -ESTALE) :
									hold(r);
	incoming->match = match;
	incoming->result = *wanted;
	err = map_match(r, incoming);
	if (err) {
		pool_put(&node->incoming_pool, &incoming->item);
		return fail(r, err);
	}
	match_take(match, wanted);
	join_session(r, incoming);
	return start_rdma(r, incoming);
}

/* A request for RDMA that is cut to nothing. Outside a session, a PUT still needs its ACK. */
static int answer_with_nothing(const struct request *r)
{
	const struct lnd_lnet_header *lnet = &r->msg->request.lnet;

	if (r->msg->type == LND_MSG_PUT_REQ && !r->record && lnet_wants_ack(lnet)) {
		struct tx *ack = tx_new(r->conn, USE_ANSWER);

		if (!ack)
			return -EAGAIN;
		target_ack(ack, lnet, 0);
	}
	decline(r, 0);
	return 0;
}

static int answer_get(const struct request *r, const struct lnd_match *match,
		      const struct lnd_completion *wanted)
{
	void *payload = msg_payload(r->tx->buffer);
	int err;

	buffer_read(&match->opts.buffer, wanted->offset, payload, wanted->len);
	err = r->record ? session_save(r->session, r->seq, payload, wanted->len) : 0;
	if (!err)
		queue_reply(r, wanted->len);
	return err;
}

static inline bool is_for_us(const struct conn *conn, const struct lnd_lnet_header *lnet)
{
	return le64toh(lnet->dst_nid) == conn->header.src_nid;
}

static inline uint32_t portal_of(const struct lnd_lnet_header *lnet, bool put)
{
	return le32toh(put ? lnet->put.portal : lnet->get.portal);
}

/* Fills in the node's instant, and returns the match that takes it or NULL. */
static ALWAYS_INLINE struct lnd_match *find_match(struct conn *conn,
						  const struct lnd_lnet_header *lnet, bool put)
{
	struct lnd_node *node = conn->node;
	struct lnd_completion *wanted = &node->instant->result;

	wanted->nid = conn->header.src_nid;
	wanted->peer = le64toh(lnet->src_nid);
	wanted->pid = le32toh(lnet->src_pid);
	wanted->match_bits = le64toh(lnet->match_bits);
	wanted->op = put ? LND_OP_PUT : LND_OP_GET;
	wanted->asked = le32toh(put ? lnet->payload_len : lnet->get.sink_len);
	wanted->offset = le32toh(put ? lnet->put.offset : lnet->get.offset);
	wanted->user_data = put ? le64toh(lnet->put.user_data) : 0;
	return likely(is_for_us(conn, lnet)) ? match_find(node, portal_of(lnet, put), wanted) :
					       NULL;
}

/* No match takes the node's instant. Returns 0 if it may wait in *@queue, or else why not. */
static int find_queue(struct conn *conn, const struct lnd_msg *msg, struct queue **queue)
{
	struct lnd_node *node = conn->node;
	const struct lnd_completion *wanted = &node->instant->result;
	uint32_t portal = portal_of(&msg->request.lnet, wanted->op == LND_OP_PUT);

	if (!is_for_us(conn, &msg->request.lnet))
		return -ENODATA;
	if (node->closing)
		return -ESHUTDOWN;
	if (match_search(node, portal, wanted))
		return -EOVERFLOW;
	if (wanted->op != LND_OP_PUT || (msg->type == LND_MSG_PUT_REQ && !wanted->asked))
		return -ENODATA;
	return queue_with_room(node, portal, wanted->asked, queue);
}

/* @r->tx is NULL if it needs no answer. Returns 0, or an error with nothing changed. */
static int enqueue(const struct request *r, struct queue *queue, enum rx_outcome *outcome)
{
	struct lnd_node *node = r->conn->node;
	struct incoming *put = incoming_new(r->conn, far_session(r));
	bool immediate = !r->tx || r->msg->type == LND_MSG_IMMEDIATE;
	int err;

	if (!put)
		return -EAGAIN;
	put->result = node->instant->result;
	put->result.len = put->result.asked;
	err = immediate ? overlap_stage(put) : overlap_map(put, r->tx);
	if (err) {
		pool_put(&node->incoming_pool, &put->item);
		return err;
	}
	queue_join(queue, put);
	join_session(r, put);
	if (!immediate) {
		*outcome = start_rdma(r, put);
		return 0;
	}
	if (r->tx)
		tx_discard(r->tx);
	put->request = r->msg->request.lnet;
	r->conn->ni->totals.received_bytes += put->result.len;
	buffer_write(&put->stage, 0, msg_payload(r->msg), put->result.len);
	remember(r, 0);
	queue_landed(put, r->conn);
	return 0;
}

static COLD enum rx_outcome serve_unmatched(const struct request *r)
{
	enum rx_outcome outcome = RX_OWED;
	struct queue *queue;
	int err = find_queue(r->conn, r->msg, &queue);

	if (err) {
		r->conn->node->totals.unmatched++;
		/* To a kernel, LNet has only one reason. */
		err = r->record ? err : -ENODATA;
	} else {
		err = enqueue(r, queue, &outcome);
	}
	if (err && r->tx)
		return fail(r, err);
	return err == -EAGAIN ? RX_HOLD : outcome;
}

static COLD enum rx_outcome take_unmatched_put(struct conn *conn, struct lnd_msg *msg)
{
	return serve_unmatched(&(struct request){ .conn = conn, .msg = msg });
}

static inline void copy_in(struct conn *conn, struct lnd_msg *msg, const struct lnd_match *match)
{
	const struct lnd_completion *wanted = &conn->node->instant->result;

	conn->ni->totals.received_bytes += wanted->len;
	buffer_write(&match->opts.buffer, wanted->offset, msg_payload(msg), wanted->len);
}

static inline void deliver_instant(struct lnd_node *node, struct lnd_match *match)
{
	node->instant->match = match;
	node_defer(node, &node->instant->done, incoming_complete);
	match_take(match, &node->instant->result);
}

static inline bool must_wait(struct lnd_match *match, bool small_put)
{
	return unlikely(!list_empty(&match->writers)) &&
	       overlap_delays(match, &match->node->instant->result, small_put);
}

enum rx_outcome target_take_put(struct conn *conn, struct lnd_msg *msg)
{
	struct lnd_match *match = find_match(conn, &msg->request.lnet, true);

	if (unlikely(!match))
		return take_unmatched_put(conn, msg);
	if (must_wait(match, true))
		return RX_HOLD;
	deliver_instant(conn->node, match);
	copy_in(conn, msg, match);
	return RX_OWED;
}

static inline enum rx_outcome serve(const struct request *r)
{
	const struct lnd_lnet_header *lnet = &r->msg->request.lnet;
	const struct lnd_completion *wanted = &r->conn->node->instant->result;
	bool put = lnet->type == htole32(LND_LNET_PUT);
	bool immediate = r->msg->type == LND_MSG_IMMEDIATE;
	struct lnd_match *match = find_match(r->conn, lnet, put);
	int err = 0;

	if (unlikely(!match))
		return serve_unmatched(r);
	if (must_wait(match, immediate && put))
		return hold(r);
	if (likely(immediate && put)) {
		copy_in(r->conn, r->msg, match);
		target_ack(r->tx, lnet, (int32_t)wanted->len);
	} else if (wanted->len > (immediate ? LND_INLINE_MAX : 0)) {
		return serve_by_rdma(r, match, wanted);
	} else {
		err = immediate ? answer_get(r, match, wanted) : answer_with_nothing(r);
	}
	if (unlikely(err))
		return fail(r, err);
	remember(r, (int32_t)wanted->len);
	deliver_instant(r->conn->node, match);
	return RX_OWED;
}

static void report_duplicate(const struct request *r)
{
	struct lnd_event ev;

	r->conn->node->totals.duplicates++;
	event_of_link(&ev, LND_EV_DUPLICATE, r->conn->link);
	LND_EVENT_SET_TEXT(
		&ev, op,
		op_type_name(r->record->lnet_type == LND_LNET_GET ? LND_OP_GET : LND_OP_PUT));
	report(r->conn->node, &ev);
}

/*
 * It waits in a queue. A far initiator asks again all the while, and is told to go on waiting.
 * A connection has no such answer to a large one, which is served afresh.
 */
static enum rx_outcome requeue(const struct request *r, struct incoming *put)
{
	report_duplicate(r);
	if (r->msg->type != LND_MSG_IMMEDIATE && !far_session(r)) {
		queue_drop(put);
		*r->record = (struct record){ 0 };
		return hold(r);
	}
	remember(r, 0);
	put->request = r->msg->request.lnet;
	queue_answer_on(put, r->conn);
	if (far_session(r))
		return refuse(r, -ESTALE);
	tx_discard(r->tx);
	return RX_OWED;
}

/* The initiator has left the first connection. Its key must be dead before another is given. */
static enum rx_outcome resume(const struct request *r, struct incoming *incoming)
{
	int err;

	if (handle_attempt(le64toh(r->msg->request.lnet.handle[1])) <= r->record->attempt)
		return refuse(r, -ESTALE);
	if (incoming->came_on)
		return requeue(r, incoming);
	if (incoming->tx) {
		struct conn *left = incoming->tx->conn;

		if (came_by_router(left, &incoming->request) &&
		    !routed_may_supersede(incoming->tx, r->conn))
			return refuse(r, -ESTALE);
		tx_discard(r->tx);
		/* Or our own work there would try that rail's other connection next. */
		if (left->ni != r->conn->ni)
			link_shun(left->link);
		conn_close(left, FAIL_SUPERSEDED);
		return RX_HOLD;
	}
	/* Under load a resend mostly waited in a router while the answer went out. */
	if (incoming->sent && far_session(r) &&
	    !(le32toh(r->msg->request.lnet.dst_pid) & LIFE_INSISTS))
		return refuse(r, -EALREADY);
	err = map_match(r, incoming);
	if (err)
		return err == -EAGAIN ? hold(r) : refuse(r, err);
	report_duplicate(r);
	incoming_resume(incoming);
	return start_rdma(r, incoming);
}

static COLD enum rx_outcome serve_again(const struct request *r)
{
	const struct lnd_lnet_header *lnet = &r->msg->request.lnet;
	const struct record *record = r->record;
	bool get = record->lnet_type == LND_LNET_GET;

	if (record->msg_type != r->msg->type || record->lnet_type != le32toh(lnet->type))
		return refuse(r, -EPROTO);
	if (record->busy)
		return resume(r, record->incoming);
	report_duplicate(r);
	if (record->result < 0)
		return refuse(r, record->result);
	if (r->msg->type != LND_MSG_IMMEDIATE) {
		decline(r, record->result);
	} else if (get) {
		if (record->result)
			memcpy(msg_payload(r->tx->buffer), record->bytes, record->result);
		queue_reply(r, record->result);
	} else {
		target_ack(r->tx, lnet, record->result);
	}
	return RX_OWED;
}

enum rx_outcome target_request(struct conn *conn, struct lnd_msg *msg)
{
	const struct lnd_lnet_header *lnet = &msg->request.lnet;
	uint64_t word0 = le64toh(lnet->handle[0]);
	struct request r = { .conn = conn, .msg = msg };
	int err;

	if (unlikely(conn->state != CONN_ESTABLISHED || target_is_swamped(conn)))
		return RX_HOLD;
	r.tx = tx_new(conn, USE_ANSWER);
	if (unlikely(!r.tx))
		return RX_HOLD;
	if (handle_has_session(word0)) {
		err = session_admit(conn->node, word0, le64toh(lnet->handle[1]), &r.session,
				    &r.seq);
		if (unlikely(err))
			return fail(&r, err);
		r.record = session_record(r.session, r.seq);
		if (unlikely(r.record->msg_type))
			return serve_again(&r);
	}
	return serve(&r);
}
