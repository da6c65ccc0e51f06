// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * The exchanges around RDMA WRITEs. Whoever holds the data writes it:
 *   PUT_REQ, PUT_ACK with a sink, WRITEs, PUT_DONE; or
 *   GET_REQ with a sink, WRITEs, GET_DONE.
 */
#include "rdma.h"

/* A request may still be going out when its answer comes, so what follows it lies elsewhere. */
#define DONE_OFFSET  256
#define FRAGS_OFFSET 512

_Static_assert(FRAGS_OFFSET + LND_MAX_FRAGS * sizeof(struct lnd_frag) <= LND_MSG_SIZE,
	       "a sink fits in a message buffer");

static struct lnd_frag *kept_frags(struct tx *tx)
{
	return (struct lnd_frag *)((char *)tx->buffer + FRAGS_OFFSET);
}

static uint32_t len_with_sink(uint8_t type)
{
	return lnd_msg_min_len(type) + sizeof(struct lnd_frag);
}

static uint64_t sink_len(struct lnd_sink *sink)
{
	uint64_t total = 0;

	for (uint32_t i = 0; i < sink->count; i++)
		total += sink_frags(sink)[i].len;
	return total;
}

/* Plan the WRITEs for the first @len bytes of @sink. Returns @len or a negative errno. */
static int32_t plan_writes(struct tx *tx, struct lnd_sink *sink, uint64_t len)
{
	struct lnd_frag *plan = kept_frags(tx);
	uint32_t left = (uint32_t)len;
	uint32_t count = 0;

	if (len > tx->mapping.len || len > sink_len(sink))
		return -EPROTO;
	for (const struct lnd_frag *frag = sink_frags(sink); left; frag++) {
		uint32_t part = MIN(frag->len, left);

		if (count && plan[count - 1].addr + plan[count - 1].len == frag->addr)
			plan[count - 1].len += part;
		else if (part)
			plan[count++] = (struct lnd_frag){ part, frag->addr };
		left -= part;
	}
	if (count > tx->conn->terms.max_frags)
		return -EMSGSIZE;
	tx->frag_count = count;
	tx->send.write_key = sink->key;
	return (int32_t)len;
}

static void queue_done(struct tx *tx, uint8_t type, uint64_t cookie, int32_t status)
{
	struct lnd_msg *msg = (struct lnd_msg *)((char *)tx->buffer + DONE_OFFSET);

	tx_compose(tx, msg, type, lnd_msg_min_len(type));
	msg->done.cookie = cookie;
	msg->done.status = status;
	tx->is.role = TX_PLAIN;
	tx->result = status;
	tx_queue(tx, QUEUE_FREE);
}

void rdma_request(struct tx *tx, uint8_t type)
{
	bool get = type == LND_MSG_GET_REQ;

	tx_compose(tx, tx->buffer, type, get ? len_with_sink(type) : lnd_msg_min_len(type));
	tx->buffer->request.cookie = tx->cookie;
	tx->is.role = get ? TX_GET : TX_SOURCE;
	tx->is.awaits_peer = true;
	tx_queue(tx, QUEUE_RESERVED);
}

void rdma_offer_sink(struct tx *tx, const struct lnd_msg *put_req)
{
	struct lnd_msg *msg =
		tx_compose(tx, tx->buffer, LND_MSG_PUT_ACK, len_with_sink(LND_MSG_PUT_ACK));

	msg->put_ack.src_cookie = put_req->request.cookie;
	msg->put_ack.sink_cookie = tx->cookie;
	tx->is.role = TX_SINK;
	tx->is.awaits_peer = true;
	tx_queue(tx, QUEUE_FREE);
}

void rdma_answer_get(struct tx *tx, struct lnd_msg *get_req)
{
	queue_done(tx, LND_MSG_GET_DONE, get_req->request.cookie,
		   plan_writes(tx, &get_req->request.sink, tx->mapping.len));
}

void rdma_decline(struct tx *tx, const struct lnd_msg *request, int32_t status)
{
	queue_done(tx, request->type == LND_MSG_GET_REQ ? LND_MSG_GET_DONE : LND_MSG_PUT_NAK,
		   request->request.cookie, status);
}

static int expose(struct tx *tx, struct lnd_sink *sink)
{
	struct conn *conn = tx->conn;
	struct lnd_exposed exposed;
	int err = CALL(conn->node, expose, conn->ep, tx->key->handle, tx->mapping.mr,
		       tx->mapping.addr, tx->mapping.len, &exposed);

	/* Even after a failure the key is not trusted to be closed. */
	tx->exposed = true;
	if (err)
		return err;
	*sink = (struct lnd_sink){ exposed.key, 1 };
	*sink_frags(sink) = (struct lnd_frag){ tx->mapping.len, exposed.addr };
	return 0;
}

int rdma_post(struct tx *tx)
{
	struct lnd_msg *msg = (struct lnd_msg *)tx->send.msg;
	struct lnd_write writes[LND_MAX_FRAGS];
	struct lnd_send send = tx->send;
	struct conn *conn = tx->conn;
	const char *from = tx->mapping.addr;
	int err = tx->key ? expose(tx, msg_sink(msg)) : 0;

	if (err)
		return err;
	for (uint32_t i = 0; i < tx->frag_count; i++) {
		const struct lnd_frag *frag = &kept_frags(tx)[i];

		writes[i] = (struct lnd_write){ from, frag->addr, frag->len };
		from += frag->len;
	}
	conn->ni->totals.sent_bytes += from - tx->mapping.addr;
	send.writes = writes;
	send.write_count = tx->frag_count;
	send.write_mr = tx->frag_count ? tx->mapping.mr : NULL;
	if (conn->packs)
		lnd_msg_pack(msg, conn->node->tun.swap_bytes, conn->node->tun.cksum);
	return CALL(conn->node, send, conn->ep, &send);
}

void rdma_revoked(struct conn *conn, struct tx *tx, int status)
{
	if (status) {
		conn_close(conn, status == -ECANCELED ? FAIL_DISCONNECTED : FAIL_POST);
		return;
	}
	conn->slots++;
	conn_mark(conn);
	tx->exposed = false;
	tx_end_if_idle(tx);
}

static struct tx *find_waiter(struct conn *conn, enum tx_role role, uint64_t cookie)
{
	list_each(tx, &conn->txs[TX_POSTED], struct tx, entry)
		if (tx->is.awaits_peer && tx->cookie == cookie && tx->is.role == role)
			return tx;
	return NULL;
}

static void finish(struct tx *tx, int32_t status)
{
	struct conn *conn = tx->conn;
	int err;

	tx->is.has_result = true;
	tx->result = status < -MAX_ERRNO ? -EPROTO : status;
	if (!tx->key) {
		tx->refused = true;
		tx_end_if_idle(tx);
		return;
	}
	conn->ni->totals.received_bytes += MAX(status, 0);
	if (conn->state == CONN_CLOSING)
		return;
	conn->node->due |= DUE_SETTLE;
	err = CALL(conn->node, revoke, conn->ep, tx->key->handle, tx);
	if (err != -EINPROGRESS)
		rdma_revoked(conn, tx, err);
}

enum rx_outcome rdma_answered(struct conn *conn, struct lnd_msg *msg)
{
	enum tx_role role = msg->type == LND_MSG_PUT_DONE ? TX_SINK :
			    msg->type == LND_MSG_GET_DONE ? TX_GET :
							    TX_SOURCE;
	/* PUT_ACK's first cookie lies where the others have theirs. */
	struct tx *tx = find_waiter(conn, role, msg->done.cookie);
	bool has_sink = msg->type == LND_MSG_PUT_ACK;

	if (!tx || (!has_sink && msg->done.status > (int32_t)tx->mapping.len)) {
		conn_protocol_error(conn, tx ? "bad-status" : "unknown-cookie");
		return RX_REPOST;
	}
	if (has_sink && conn->state == CONN_CLOSING)
		return RX_REPOST;
	tx->is.awaits_peer = false;
	tx->is.holds_reserved = false;
	if (has_sink) {
		struct lnd_sink *sink = &msg->put_ack.sink;

		list_unlink(&tx->entry);
		queue_done(tx, LND_MSG_PUT_DONE, msg->put_ack.sink_cookie,
			   plan_writes(tx, sink, sink_len(sink)));
	} else {
		finish(tx, msg->done.status);
	}
	return role == TX_SINK ? RX_OWED : RX_RESERVED;
}
