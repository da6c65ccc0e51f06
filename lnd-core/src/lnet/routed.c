// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * A router drops in silence, and no connection joins the two ends. So what a connection does for
 * a direct operation is done here: a timer finds the loss, and each request in a session names
 * the life of its target, which refuses those that were meant for an earlier one.
 */
#include "routed.h"

#include "far.h"
#include "gateway.h"
#include "incoming.h"
#include "initiator.h"
#include "lnd-core/src/lnd/rdma.h"
#include "lnd-core/src/lnd/report.h"
#include "reminder.h"
#include "select.h"
#include "target.h"

#define LEAST_PATIENCE (500 * LND_MSEC)
#define MOST_PATIENCE  (16 * LND_SEC)
/* At an operation whose buffer a connection still holds. */
#define LOOK_AGAIN (125 * LND_MSEC)
/* Its gateway has been pinged meanwhile. */
#define SILENT_CONN (1375 * LND_MSEC)
/* Before a resend may close the connection that has the earlier attempt. */
#define SILENT_ROUTER (250 * LND_MSEC)
#define SLOW_ROUTER   (900 * LND_MSEC)

static struct lnd_node *node_of(const struct op *op)
{
	return op->target->peer->node;
}

/* Three resends come quickly, to get past a bad router and a bad NID. Then the load must fall. */
static uint64_t patience(const struct op *op)
{
	uint64_t first = MAX(4 * op->target->peer->round_trip, LEAST_PATIENCE);

	return backoff(first, MAX(op->far.losses, 2) - 2, MAX(first, MOST_PATIENCE));
}

static void look_after(struct op *op, uint64_t delay)
{
	timer_set(&node_of(op)->timers, &op->far.timer, node_of(op)->now + delay);
}

static bool may_resend(const struct op *op)
{
	const struct lnd_tunables *tun = &node_of(op)->tun;

	return op->is.attempt < MAX_ATTEMPT &&
	       (op->is.control || op->far.turned_away ||
		(op->is.in_session && tun->lnet_health_sensitivity && tun->lnet_retry_count));
}

static bool is_in_session(const struct lnd_lnet_header *lnet)
{
	return handle_has_session(le64toh(lnet->handle[0]));
}

static bool would_come_again(const struct tx *tx)
{
	if (tx->incoming)
		return is_in_session(&tx->incoming->request);
	if (tx->op)
		return tx->is.place != TX_POSTED || tx->op->is.finished || may_resend(tx->op);
	/* The router repeats its own pings and pushes. */
	return tx->is.place == TX_POSTED || tx->is.type != LND_MSG_IMMEDIATE ||
	       is_in_session(&tx->buffer->request.lnet) ||
	       le64toh(tx->buffer->request.lnet.dst_nid) == tx->conn->header.dst_nid;
}

/* A router's connection carries the traffic of many, and a kernel's is never resent. */
static bool closing_loses_nothing(struct conn *conn)
{
	list_each(op, &conn->ops, struct op, done.entry)
		if (op->is.on_wire && !may_resend(op))
			return false;
	for (int place = 0; place < TX_PLACES; place++)
		list_each(tx, &conn->txs[place], struct tx, entry)
			if (!would_come_again(tx))
				return false;
	return true;
}

/* A router that restarted unheard answers on a new connection, while the old one hangs. */
static bool has_way_around(const struct route *route, const struct conn *silent)
{
	list_each(conn, &silent->link->remote->peer->ready, struct conn, in_peer)
		if (conn->last_received > silent->last_received)
			return true;
	return route_has_stand_in(route);
}

static uint64_t queued_at(const struct tx *tx)
{
	return tx->deadline - tx->conn->node->send_timeout;
}

/* It may hear the router, and yet get nothing through to it. */
static uint64_t stuck_since(const struct op *op, struct conn *conn)
{
	uint64_t since = MAX(conn->last_received, op->far.launched_at);

	/* One that only crawls is left too, unless the peer is known to be that far off. */
	if (!op->is.attempt && conn->node->now >= op->far.launched_at + 2 * patience(op))
		since = op->far.launched_at;
	list_each(tx, &conn->txs[TX_POSTED], struct tx, entry)
		if (tx->is.sends)
			return MIN(since, queued_at(tx));
	return since;
}

static void leave_if_silent(const struct op *op, struct conn *conn)
{
	const struct gateway *gateway = op->far.route->gateway;

	if (conn->state != CONN_ESTABLISHED || conn->link->remote->peer != gateway->remote->peer ||
	    (!gateway->failure && conn->node->now < stuck_since(op, conn) + SILENT_CONN) ||
	    !has_way_around(op->far.route, conn))
		return;
	if (closing_loses_nothing(conn))
		conn_close(conn, FAIL_NO_ANSWER);
	else
		ops_rescue(conn, false);
}

static void on_overdue(struct timer *timer)
{
	struct op *op = OWNER(timer, struct op, far.timer);
	struct tx *tx = op->is.reply ?: op->is.tx;

	if (!tx && !op->is.conn)
		return; /* it waits for a path */
	if (tx || !op->far.got_through) {
		far_set_doubt(op, true);
		gateway_check_soon(op->far.route->gateway);
	}
	if (op->is.tx && !op->is.on_wire && route_has_stand_in(op->far.route)) {
		op->far.losses += op->far.losses < MAX_ATTEMPT;
		tx_cancel(tx);
		op->is.conn = NULL;
		select_again(op);
	} else if (tx) {
		look_after(op, LOOK_AGAIN);
		leave_if_silent(op, tx->conn);
	} else if (may_resend(op)) {
		op->far.losses++;
		op_resend(op);
	}
}

bool routed_aim(struct op *op, struct route *route, lnd_nid_t to)
{
	if (!op->is.routed) {
		/* Nothing tells which life of its target got the direct attempt. */
		if (op->is.posted && !op->is.control) {
			op_fail(op, ECONNABORTED, failures[FAIL_NI_CLOSED].cause);
			return false;
		}
		op->is.routed = true;
		op->far = (struct far_state){ 0 };
		timer_init(&op->far.timer, on_overdue);
	}
	op->far.route = route;
	op->far.to = to;
	return true;
}

/* The same for every attempt. */
static uint64_t key_of(const uint64_t word0, const uint64_t word1)
{
	return word0 + (le64toh(word1) & HANDLE_SEQ_MASK) * HASH_MULTIPLIER;
}

static void unfile(struct op *op)
{
	if (op->far.filed)
		hash_remove(&node_of(op)->routing->ops, &op->far.by_handle);
	op->far.filed = false;
}

void routed_bind(struct op *op, struct lnd_lnet_header *lnet)
{
	struct lnd_node *node = node_of(op);

	op->peer = op->far.to;
	op->far.launched_at = node->now;
	op->far.turned_away = false;
	op->far.got_through = false;
	op->far.is_due = false;
	lnet->dst_nid = htole64(op->far.to);
	if (op->is.in_session) {
		if (!op->is.posted)
			op->far.life = op->target->peer->life;
		lnet->dst_pid = htole32(op->far.life | (op->far.insists ? LIFE_INSISTS : 0));
		/* A kernel router may send a message twice. */
		op->target->strays_until = node->now + SESSION_IDLE;
	}
	if (op_wants_answer(op)) {
		unfile(op);
		op->far.by_handle.key = key_of(op->handle[0], op->handle[1]);
		op->far.filed = true;
		hash_add(&node->routing->ops, &op->far.by_handle);
	}
	look_after(op, patience(op));
}

/* Its peer may wait at another gateway than the one that now has room. */
static void make_room(struct peer *peer)
{
	if (!list_empty(&peer->queue))
		peer_mark(peer);
}

void routed_sent(struct op *op, const struct tx *tx)
{
	bool dropped = tx->result < 0 || (tx->is.bulk && tx->refused);

	make_room(op->target->peer);
	if (dropped && !may_resend(op))
		op_fail(op, EHOSTUNREACH, "not-forwarded");
	else if (!op_wants_answer(op))
		op_finish(op, tx->result);
	else if (op->far.is_due || (dropped && !op->far.losses))
		look_after(op, 0);
}

struct op *routed_find(const struct lnd_node *node, const struct lnd_lnet_header *answer)
{
	struct hash_entry *entry =
		hash_find(&node->routing->ops, key_of(answer->handle[0], answer->handle[1]));
	struct op *op = entry ? OWNER(entry, struct op, far.by_handle) : NULL;

	if (!op || op->handle[0] != answer->handle[0] || !op->is.posted)
		return NULL;
	return op->is.finished || op->is.reply ? NULL : op;
}

void routed_learn_life(struct remote *source, uint32_t life)
{
	struct peer *peer = source->peer;
	uint32_t old = peer->life;
	struct lnd_event ev;

	peer->life = life;
	if (!old || old == life || !peer_is_far(peer))
		return;
	lnd_event_init(&ev, LND_EV_PEER_RESTARTED);
	LND_EVENT_SET(&ev, peer, source->nid);
	report(peer->node, &ev);
	peer->discovered = false;
	peer_changed(peer);
}

static void resend_soon(struct op *op)
{
	op->far.is_due = true;
	if (op->is.conn && !op->is.tx && may_resend(op))
		op_resend(op);
}

/* A life that began before the first attempt is the only one that can have got any. */
static void meet_new_life(struct op *op, uint32_t life, uint64_t age)
{
	routed_learn_life(op->target, life);
	if (op->far.life == life)
		return;
	if (age <= node_of(op)->now - op->first_posted) {
		op_fail(op, ECONNRESET, failures[FAIL_PEER_RESTARTED].cause);
		return;
	}
	op->far.life = life;
	op->far.turned_away = true;
	resend_soon(op);
}

static void insist(struct op *op)
{
	if (!op->far.insists)
		resend_soon(op);
	op->far.insists = true;
}

static void time_round_trip(struct op *op, bool is_latest)
{
	struct peer *peer = op->target->peer;
	uint64_t took = peer->node->now - (is_latest ? op->far.launched_at : op->first_posted);

	/* What a router held through an outage says little of the next round trip. */
	peer->round_trip = (7 * peer->round_trip + MIN(took, 2 * patience(op))) / 8;
	if (is_latest)
		far_set_doubt(op, false);
}

bool routed_accepts(struct op *op, const struct lnd_lnet_header *answer)
{
	uint64_t word1 = le64toh(answer->handle[1]);
	bool is_ack = answer->type == htole32(LND_LNET_ACK);

	op->target->peer->heard = true;
	if (!op->is.in_session) {
		if (!op->is.attempt)
			time_round_trip(op, true);
		return true;
	}
	op->far.got_through |= handle_attempt(word1) == op->is.attempt;
	if (is_ack && (word1 & HANDLE_REFUSED) && answer->src_pid != htole32(LND_PID)) {
		meet_new_life(op, le32toh(answer->src_pid), le64toh(answer->match_bits));
		return false;
	}
	/* The target is busy, with another attempt or with our other operations. */
	if (is_ack && (word1 & HANDLE_REFUSED) && le32toh(answer->ack.accepted) == ESTALE)
		return false;
	if (is_ack && (word1 & HANDLE_REFUSED) && le32toh(answer->ack.accepted) == EALREADY) {
		insist(op);
		return false;
	}
	time_round_trip(op, handle_attempt(word1) == op->is.attempt);
	/* It is this attempt's window that the target has seen. */
	op->handle[1] = htole64(word1 & ~HANDLE_REFUSED);
	reminder_spare(op->target, op->seq - handle_lag(word1));
	if (!is_ack && le32toh(answer->payload_len) <= LND_INLINE_MAX)
		op->target->kept_below = MAX(op->target->kept_below, op->seq + 1);
	return true;
}

/* The REPLY may be for an earlier attempt, so the latest may be anywhere. */
void routed_reply_begins(struct op *op)
{
	struct tx *request = op->is.tx;

	if (request && !op->is.on_wire) {
		tx_cancel(request);
	} else if (request) {
		request->op = NULL;
		op_tx_ended(op, request);
	}
	list_remove(&op->done.entry);
	op->is.conn = NULL;
	op->is.on_wire = false;
	list_each(route, &op->far.route->net->routes, struct route, in_net)
		if (route->gateway->remote->peer == op->is.reply->conn->link->remote->peer)
			op->far.route = route;
	look_after(op, patience(op));
}

void routed_reply_failed(struct op *op)
{
	op->far.insists = true;
	if (may_resend(op))
		op_resend(op);
	else
		op_fail(op, ECONNABORTED, "not-forwarded");
}

void routed_forget(struct op *op)
{
	unfile(op);
	timer_cancel(&node_of(op)->timers, &op->far.timer);
	op->is.routed = false;
	make_room(op->target->peer);
}

enum rx_outcome message_drop(struct conn *conn, const struct lnd_msg *msg)
{
	struct tx *tx;

	if (msg->type == LND_MSG_IMMEDIATE)
		return RX_OWED;
	tx = conn->state == CONN_ESTABLISHED && !target_is_swamped(conn) ?
		     tx_new(conn, USE_ANSWER) :
		     NULL;
	if (!tx)
		return RX_HOLD;
	rdma_decline(tx, msg, msg->type == LND_MSG_GET_REQ ? -ENODATA : 0);
	return RX_OWED;
}

static bool is_allowed(const struct lnd_node *node, const struct lnd_lnet_header *request)
{
	return !node->allow || node->allow(node->allow_ctx, le64toh(request->src_nid));
}

bool routed_is_unwanted(const struct conn *conn, const struct lnd_lnet_header *lnet)
{
	uint32_t type = le32toh(lnet->type);
	uint32_t life = le32toh(lnet->dst_pid) & ~LIFE_INSISTS;

	if ((type != LND_LNET_PUT && type != LND_LNET_GET) || !came_by_router(conn, lnet))
		return false;
	return !is_allowed(conn->node, lnet) || (is_in_session(lnet) && life != LND_PID &&
						 life != handle_life(conn->node->incarnation));
}

/* Without a descriptor for an ACK, here and below, the initiator will ask again. */
enum rx_outcome routed_turn_away(struct conn *conn, const struct lnd_msg *msg)
{
	struct lnd_node *node = conn->node;
	bool tell = conn->state == CONN_ESTABLISHED && !target_is_swamped(conn);
	struct tx *ack;

	if (message_drop(conn, msg) == RX_HOLD)
		return RX_HOLD;
	if (!is_allowed(node, &msg->request.lnet)) {
		node->totals.unmatched++;
	} else if (tell && (ack = tx_new(conn, USE_ANSWER))) {
		target_ack(ack, &msg->request.lnet, -ECONNRESET);
		ack->buffer->request.lnet.src_pid = htole32(handle_life(node->incarnation));
		ack->buffer->request.lnet.match_bits = htole64(node->now - node->born);
	}
	return RX_OWED;
}

void routed_decline(struct tx *tx, const struct lnd_msg *put_req, int32_t result)
{
	const struct lnd_lnet_header *lnet = &put_req->request.lnet;
	struct tx *ack = is_in_session(lnet) ? tx_new(tx->conn, USE_ANSWER) : NULL;

	if (ack)
		target_ack(ack, lnet, result);
	rdma_decline(tx, put_req, 0);
}

bool routed_may_supersede(const struct tx *earlier, const struct conn *by)
{
	struct conn *conn = earlier->conn;
	uint64_t now = conn->node->now;
	bool is_silent = now >= conn->last_received + SILENT_ROUTER;
	bool is_slow = conn->link->remote->peer != by->link->remote->peer &&
		       now >= queued_at(earlier) + SLOW_ROUTER;

	return conn->state != CONN_ESTABLISHED ||
	       ((is_silent || is_slow) && closing_loses_nothing(conn));
}
