// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Checking each message that arrives, handing it on, and reposting its buffer. */
#include "receive.h"

#include "rdma.h"
#include "send.h"

int conn_post_receive(struct conn *conn, struct rx *rx)
{
	return CALL(conn->node, recv, conn->ep, rx->msg, LND_MSG_SIZE, conn->mr, rx);
}

static inline const char *lnet_defect(const struct conn *conn, const struct lnd_msg *msg,
				      uint8_t msg_type)
{
	const struct lnd_lnet_header *lnet = &msg->request.lnet;
	uint32_t len = le32toh(lnet->payload_len);
	uint32_t type = le32toh(lnet->type);
	bool has_payload = type == LND_LNET_PUT || type == LND_LNET_REPLY;
	lnd_nid_t to = le64toh(lnet->dst_nid);
	uint32_t room = LND_MAX_TRANSFER;

	if (msg_type == LND_MSG_IMMEDIATE)
		room = msg->len - LND_IMMEDIATE_LEN;
	else if (msg_type == LND_MSG_PUT_REQ ? !has_payload : type != LND_LNET_GET)
		return "bad-lnet-type";
	if (type > LND_LNET_REPLY)
		return "bad-lnet-type";
	if (len > (has_payload ? room : 0))
		return "bad-payload-length";
	if (unlikely(to != conn->ni->nid) && lnd_nid_net(to) == lnd_nid_net(conn->ni->nid))
		return "wrong-nid";
	return NULL;
}

static inline bool has_lnet_header(uint8_t type)
{
	return type == LND_MSG_IMMEDIATE || type == LND_MSG_PUT_REQ || type == LND_MSG_GET_REQ;
}

static inline const char *address_defect(const struct conn *conn, const struct lnd_msg *msg)
{
	const struct lnd_msg *ours = &conn->header;

	if (unlikely(msg->src_nid != ours->dst_nid || msg->dst_nid != ours->src_nid))
		return "wrong-nid";
	if (unlikely(msg->src_incarnation != ours->dst_incarnation ||
		     msg->dst_incarnation != ours->src_incarnation))
		return "wrong-incarnation";
	return NULL;
}

static inline const char *content_defect(struct conn *conn, const struct lnd_msg *msg)
{
	uint8_t type = msg->type;
	const char *defect = NULL;

	if (has_lnet_header(type))
		defect = lnet_defect(conn, msg, type);
	else if (type < LND_MSG_NOOP)
		defect = "unexpected-type";
	return defect ? defect : credits_receive(&conn->credits, type, msg->credits);
}

static enum rx_outcome handle(struct conn *conn, struct lnd_msg *msg)
{
	if (has_lnet_header(msg->type))
		return conn->node->up->receive(conn, msg);
	if (msg->type != LND_MSG_NOOP)
		return rdma_answered(conn, msg);
	return credits_are_spent_by(&conn->credits, msg->type) ? RX_OWED : RX_REPOST;
}

/* The buffer goes back before its credit is counted. */
static inline void repost(struct conn *conn, struct rx *rx, enum rx_outcome outcome)
{
	if (unlikely(conn->state != CONN_ESTABLISHED))
		return;
	if (unlikely(conn_post_receive(conn, rx))) {
		conn_close(conn, FAIL_POST);
		return;
	}
	conn->node->due |= DUE_SETTLE;
	conn->credits.owed += outcome == RX_OWED;
	conn->credits.reserved += outcome == RX_RESERVED;
	if (conn->queued || conn_owes_noop(conn))
		conn_mark(conn);
}

static void hold(struct conn *conn, struct rx *rx)
{
	if (conn->state != CONN_ESTABLISHED)
		return;
	list_append(&conn->held, &rx->entry);
	if (list_empty(&conn->starved))
		share_starve(conn);
	ni_retry_later(conn->ni);
	conn_mark(conn);
}

static void accept_message(struct conn *conn, struct rx *rx)
{
	const char *defect = lnd_msg_unpack(rx->msg, rx->len)	   ?:
				     address_defect(conn, rx->msg) ?:
								     content_defect(conn, rx->msg);
	enum rx_outcome outcome;

	if (unlikely(defect)) {
		conn_protocol_error(conn, defect);
		return;
	}
	conn->last_heard = conn->node->now;
	conn->last_received = conn->node->now;
	conn->noop_probed = false;
	conn->ni->totals.received_messages++;
	link_tell(conn->link, LINK_HEARD);
	outcome = handle(conn, rx->msg);
	if (unlikely(outcome == RX_HOLD))
		hold(conn, rx);
	else
		repost(conn, rx, outcome);
}

/* What arrived whole before a close still counts: its sender may have been told that it did. */
static bool is_listening(const struct conn *conn)
{
	return conn->state == CONN_ESTABLISHED ||
	       (conn->credits.depth && conn->failure != &failures[FAIL_PROTOCOL]);
}

void conn_received(struct conn *conn, struct rx *rx, const struct lnd_tp_event *event)
{
	bool early = conn->state < CONN_ESTABLISHED;

	rx->len = event->len;
	if (unlikely(event->status)) {
		/* A reject flushes the receives too, and is the better explanation. */
		if (early)
			conn->broke_early = true;
		else
			conn_close(conn, event->status == -ECANCELED ? FAIL_DISCONNECTED : FAIL_QP);
	} else if (unlikely(early)) {
		list_append(&conn->held, &rx->entry);
	} else if (likely(is_listening(conn))) {
		accept_message(conn, rx);
	}
}

void conn_replay_early(struct conn *conn)
{
	struct list early;

	list_init(&early);
	list_splice(&early, &conn->held);
	while (!list_empty(&early) && is_listening(conn)) {
		accept_message(conn, list_pop(&early, struct rx, entry));
		node_run_callbacks(conn->node);
	}
}

/* Returns false if it still lacks something. */
static bool feed(struct conn *conn)
{
	while (!list_empty(&conn->held)) {
		struct rx *rx = list_pop(&conn->held, struct rx, entry);
		enum rx_outcome outcome = handle(conn, rx->msg);

		if (outcome == RX_HOLD && conn->state == CONN_ESTABLISHED) {
			list_insert_after(&conn->held, &rx->entry);
			return false;
		}
		repost(conn, rx, outcome);
		node_run_callbacks(conn->node);
	}
	return true;
}

static bool is_used_up(const struct pool *pool)
{
	return pool->in_use >= pool_share(pool, true);
}

static bool first_can_overdraw(struct ni *ni)
{
	return !list_empty(&ni->starved_conns) &&
	       share_is_unused(list_first(&ni->starved_conns, struct conn, starved), USE_ANSWER);
}

void ni_feed_starved(struct ni *ni)
{
	struct list hungry;

	list_init(&hungry);
	while (!list_empty(&ni->starved_conns)) {
		struct conn *conn = list_pop(&ni->starved_conns, struct conn, starved);

		if (feed(conn))
			continue;
		list_append(&hungry, &conn->starved);
		node_run_callbacks(ni->node);
		ni_retry_later(ni);
		if ((is_used_up(&ni->txs) || is_used_up(&ni->keys)) && !first_can_overdraw(ni))
			break;
	}
	list_each(conn, &hungry, struct conn, starved)
		share_starve(conn);
}
