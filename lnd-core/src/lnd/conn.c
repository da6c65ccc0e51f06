// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* A connection's life, and what each connection manager event means in each state. */
#include "conn.h"

#include "handshake.h"
#include "lnd-core/src/wire/negotiate.h"
#include "quiesce.h"
#include "receive.h"
#include "report.h"
#include "send.h"
#include "tx.h"
#include "watchdog.h"

#define NOOP_ROOM 64
/* Beyond the protocol's two for NOOPs: room for a probe, and for a low mark at a small depth. */
#define SPARE_RECEIVES 3

static uint32_t receives_for(const struct lnd_offer *terms)
{
	return 2 * terms->queue_depth + (terms->version > 1 ? MAX_NOOPS + SPARE_RECEIVES : 0);
}

static size_t buffers_size(uint32_t rx_count)
{
	return (size_t)rx_count * LND_MSG_SIZE + MAX_NOOPS * NOOP_ROOM;
}

static size_t conn_size(uint32_t rx_count)
{
	return sizeof(struct conn) + rx_count * sizeof(struct rx);
}

static void report_depth(struct conn *conn, uint16_t wanted, int err)
{
	struct lnd_event ev;

	event_of_link(&ev, err ? LND_EV_QUEUE_ERROR : LND_EV_DEPTH_LOWERED, conn->link);
	LND_EVENT_SET(&ev, offered_depth, wanted);
	if (err == -EDQUOT) {
		LND_EVENT_SET_TEXT(&ev, cause, "locked-memory");
		LND_EVENT_SET(&ev, size, conn->slots);
		LND_EVENT_SET(&ev, error, ENOMEM);
		LND_EVENT_SET_TEXT(&ev, detail, "raise 'ulimit -l' (systemd: LimitMEMLOCK=)");
	} else if (err) {
		LND_EVENT_SET_TEXT(&ev, cause, err == -E2BIG ? "too-large" : "qp");
		LND_EVENT_SET(&ev, size, conn->slots);
		LND_EVENT_SET(&ev, error, -err);
	} else {
		LND_EVENT_SET(&ev, queue_depth, conn->terms.queue_depth);
	}
	report(conn->node, &ev);
}

/* The send queue holds the largest transfer, and a sink's three requests for each credit. */
static int open_endpoint(struct conn *conn, struct lnd_request *request)
{
	const struct lnd_tunables *tun = &conn->node->tun;
	uint16_t wanted = conn->terms.queue_depth;
	uint16_t least = conn->terms.version > 1 ? LEAST_DEPTH : wanted;
	struct lnd_ep_req req = {
		.owner = conn,
		.retry_count = tun->retry_count,
		.rnr_retry_count = tun->rnr_retry_count,
		.ack_timeout = conn->ack_timeout,
		.privileged_port = tun->use_privileged_port,
		.tos = tun->tos,
	};
	int err;

	for (;; conn->terms.queue_depth--) {
		conn->slots = 4 * conn->terms.queue_depth + conn->terms.max_frags + 1 + MAX_NOOPS;
		req.send_slots = conn->slots;
		req.recv_slots = receives_for(&conn->terms);
		err = CALL(conn->node, ep_open, conn->ni->rail, request, &req, &conn->ep);
		if (err != -E2BIG || conn->terms.queue_depth <= least)
			break;
	}
	if (err || conn->terms.queue_depth != wanted)
		report_depth(conn, wanted, err);
	return err;
}

static void init(struct conn *conn, struct link *link, const struct lnd_offer *terms)
{
	struct list *lists[] = { &conn->ops, &conn->held, &conn->marked, &conn->starved,
				 &conn->in_peer };
	struct lnd_node *node = link->ni->node;

	conn->node = node;
	conn->ni = link->ni;
	conn->link = link;
	conn->terms = *terms;
	conn->rx_count = receives_for(terms);
	conn->packs = node->tun.swap_bytes || node->tun.cksum;
	conn->opened_at = node->now;
	conn->stalled_since = LND_NEVER;
	conn->header = (struct lnd_msg){
		.magic = LND_MSG_MAGIC,
		.version = version_on_wire(terms->version),
		.src_nid = link->ni->nid,
		.src_incarnation = node->incarnation,
		.dst_nid = link->peer_nid,
		.request.lnet = { .dst_nid = htole64(link->peer_nid),
				  .src_nid = htole64(link->ni->nid),
				  .dst_pid = htole32(LND_PID),
				  .src_pid = htole32(LND_PID) },
	};
	for (size_t i = 0; i < COUNT(lists); i++)
		list_init(lists[i]);
	for (int place = 0; place < TX_PLACES; place++)
		list_init(&conn->txs[place]);
	timer_init(&conn->timer, conn_watchdog);
}

static void share_buffers(struct conn *conn)
{
	char *buffer = conn->buffers;

	for (uint32_t i = 0; i < conn->rx_count; i++, buffer += LND_MSG_SIZE)
		conn->rxs[i].msg = (struct lnd_msg *)buffer;
	for (struct tx *tx = conn->noops; tx < conn->noops + MAX_NOOPS; tx++, buffer += NOOP_ROOM) {
		tx->conn = conn;
		tx_kind.give_buffer(&tx->item, buffer, conn->mr);
	}
}

static void free_memory(struct conn *conn)
{
	if (conn->buffers)
		ni_free_buffers(conn->ni, conn->buffers, buffers_size(conn->rx_count), conn->mr);
	memory_free(&conn->node->memory, conn, conn_size(conn->rx_count));
}

static int get_buffers(struct conn *conn)
{
	struct lnd_error why = { "" };
	struct lnd_event ev;

	conn->buffers = ni_alloc_buffers(conn->ni, buffers_size(conn->rx_count), &conn->mr, &why);
	if (conn->buffers)
		return 0;
	event_of_link(&ev, LND_EV_QUEUE_ERROR, conn->link);
	LND_EVENT_SET_TEXT(&ev, cause, "buffers");
	LND_EVENT_SET(&ev, error, ENOMEM);
	LND_EVENT_SET_TEXT(&ev, detail, why.text);
	report(conn->node, &ev);
	return -ENOMEM;
}

int conn_new(struct link *link, struct lnd_request *request, const struct lnd_offer *terms,
	     bool hasty, struct conn **out)
{
	struct lnd_node *node = link->ni->node;
	struct conn *conn = memory_zalloc(&node->memory, conn_size(receives_for(terms)));
	int err;

	if (!conn)
		return -ENOMEM;
	init(conn, link, terms);
	conn->dialled = !request;
	conn->state = request ? CONN_ACCEPTING : CONN_DIALLING;
	conn->ack_timeout = hasty ? node->tun.ack_timeout : 0;
	conn->patience = LND_SEC;
	err = get_buffers(conn);
	if (!err)
		err = open_endpoint(conn, request);
	if (err) {
		free_memory(conn);
		return err;
	}
	share_buffers(conn);
	conn->id = ++node->last_conn;
	list_append(&link->conns, &conn->in_link);
	list_append(&node->conns, &conn->in_node);
	conn->ni->conn_count++;
	node->totals.conns++;
	node->due |= DUE_SETTLE;
	timer_set(&node->timers, &conn->timer, node->now + connect_timeout(node));
	for (uint32_t i = 0; i < receives_for(&conn->terms) && !conn->broke_early; i++)
		conn->broke_early = conn_post_receive(conn, &conn->rxs[i]) != 0;
	*out = conn;
	return 0;
}

void conn_establish(struct conn *conn)
{
	struct lnd_node *node = conn->node;
	struct link *link = conn->link;
	struct lnd_event ev;

	if (conn->broke_early) {
		conn_close(conn, FAIL_QP);
		return;
	}
	credits_init(&conn->credits, &node->tun, &conn->terms);
	conn->state = CONN_ESTABLISHED;
	conn->last_sent = node->now;
	conn->last_heard = node->now;
	event_of_conn(&ev, LND_EV_CONN_UP, conn);
	event_set_offer(&ev, &conn->terms);
	LND_EVENT_SET(&ev, direction, conn->dialled ? LND_DIR_SENT : LND_DIR_RECEIVED);
	LND_EVENT_SET(&ev, hiw, conn->credits.hiw);
	LND_EVENT_SET(&ev, duration_ns,
		      node->now - (conn->dialled ? link->dial_started : conn->opened_at));
	if (conn->dialled) {
		LND_EVENT_SET(&ev, offered_depth, link->first_offer.queue_depth);
		LND_EVENT_SET(&ev, offered_frags, link->first_offer.max_frags);
		LND_EVENT_SET(&ev, attempts, link->attempts);
	}
	if (link->ready && !conn->ack_timeout && node->tun.conns_per_peer == 1 && conn->dialled)
		LND_EVENT_SET_TEXT(&ev, cause, "last-rail");
	report(node, &ev);
	node->up->conn_opened(conn);
	conn_mark(conn);
	conn_replay_early(conn);
}

/* What was never posted ends now. The rest may still be in the device's hands. */
static void drop_queued(struct conn *conn)
{
	for (int place = 0; place < TX_POSTED; place++) {
		while (!list_empty(&conn->txs[place])) {
			struct tx *tx = list_first(&conn->txs[place], struct tx, entry);

			tx_unqueue(conn, tx);
			tx->is.cut_off = true;
			if (!tx->is.sends)
				tx_end(tx);
		}
	}
}

void conn_close(struct conn *conn, enum failure_id why)
{
	bool was_established = conn->state == CONN_ESTABLISHED;
	struct lnd_node *node = conn->node;
	struct lnd_event ev;

	if (conn->state == CONN_CLOSING)
		return;
	conn->state = CONN_CLOSING;
	conn->failure = &failures[why];
	conn->blame = conn->failure->blame;
	if (was_established && conn->failure->only_busy && list_empty(&conn->ops))
		conn->blame = BLAME_NONE;
	timer_cancel(&node->timers, &conn->timer);
	list_init(&conn->held);
	list_remove(&conn->starved);
	conn_end_stall(conn);
	CALL(node, disconnect, conn->ep);
	if (was_established) {
		event_of_conn(&ev, LND_EV_CONN_DOWN, conn);
		LND_EVENT_SET_TEXT(&ev, cause, conn->failure->cause);
		LND_EVENT_SET_TEXT(&ev, blame, blame_name(conn->blame));
		if (conn->blame)
			LND_EVENT_SET(&ev, error, conn->failure->error);
		report(node, &ev);
	}
	quiesce_end(conn, -ECONNABORTED);
	node->up->conn_closed(conn, was_established);
	drop_queued(conn);
}

COLD void conn_protocol_error(struct conn *conn, const char *defect)
{
	struct lnd_event ev;

	if (conn->state == CONN_CLOSING)
		return;
	event_of_conn(&ev, LND_EV_PROTOCOL_ERROR, conn);
	LND_EVENT_SET_TEXT(&ev, cause, defect);
	report(conn->node, &ev);
	conn_close(conn, FAIL_PROTOCOL);
}

void conn_drained(struct conn *conn)
{
	struct lnd_node *node = conn->node;
	struct link *link = conn->link;
	struct ni *ni = conn->ni;

	CALL(node, ep_destroy, conn->ep);
	list_each(tx, &conn->txs[TX_POSTED], struct tx, entry) {
		if (tx->is.role == TX_NOOP)
			list_unlink(&tx->entry);
		else
			tx_end(tx);
	}
	node->up->conn_drained(conn);
	share_excuse(conn, (struct holdings){ 0 });
	if (link->dialling == conn) {
		link->dialling = NULL;
		timer_set(&node->timers, &link->redial, MAX(node->now, link->dial_after));
	}
	list_unlink(&conn->marked);
	list_unlink(&conn->in_link);
	list_unlink(&conn->in_node);
	node->totals.conns--;
	free_memory(conn);
	if (!--ni->conn_count && ni->phase == NI_CLOSING)
		ni_step_at(ni, node->now);
}

static void queue_pair_event(struct conn *conn, const struct lnd_tp_event *event)
{
	struct lnd_event ev;

	lnd_event_init_async(&ev, event->code, conn->ni->state.port);
	event_set_ni(&ev, conn->ni);
	LND_EVENT_SET(&ev, peer, conn->link->peer_nid);
	LND_EVENT_SET(&ev, conn, conn->id);
	if (event->qp)
		LND_EVENT_SET(&ev, qp, event->qp);
	if (event->injected)
		LND_EVENT_SET(&ev, injected, true);
	report(conn->node, &ev);
	if (event->code <= LND_ASYNC_QP_ACCESS_ERR)
		conn_close(conn, FAIL_QP);
	else if (event->code == LND_ASYNC_SQ_DRAINED && conn->quiesce && conn->in_sqd)
		quiesce_end(conn, 0);
	else if (event->code == LND_ASYNC_SQ_DRAINED)
		conn->node->totals.stray_qp_events++;
}

#define WHILE_DIALLING	 (1 << CONN_DIALLING)
#define WHILE_CONNECTING (WHILE_DIALLING | 1 << CONN_ACCEPTING)
#define WHILE_OPEN	 (WHILE_CONNECTING | 1 << CONN_ESTABLISHED)

/* In any state not listed an event is ignored, and told of unless it is routine. */
static const struct cm_rule {
	const char *name;
	unsigned int states;
	enum failure_id failure;
	enum lnd_event_kind event;
	bool routine;
} cm_rules[] = {
	[LND_TP_ESTABLISHED] = { "established", .states = WHILE_CONNECTING },
	[LND_TP_REJECTED] = { "rejected", WHILE_CONNECTING, .failure = FAIL_REJECTED },
	[LND_TP_ADDR_ERROR] = { "addr-error", WHILE_DIALLING, FAIL_ADDR,
				.event = LND_EV_ADDR_ERROR },
	[LND_TP_ROUTE_ERROR] = { "route-error", WHILE_DIALLING, FAIL_ROUTE,
				 .event = LND_EV_ROUTE_ERROR },
	[LND_TP_UNREACHABLE] = { "unreachable", WHILE_CONNECTING, FAIL_UNREACHABLE,
				 .event = LND_EV_UNREACHABLE },
	[LND_TP_CONNECT_ERROR] = { "connect-error", WHILE_CONNECTING, .failure = FAIL_CONNECT },
	[LND_TP_DISCONNECTED] = { "disconnected", WHILE_OPEN, FAIL_DISCONNECTED, .routine = true },
	[LND_TP_TIMEWAIT_EXIT] = { "timewait-exit", .routine = true },
};

static void report_cm_event(struct conn *conn, enum lnd_event_kind kind,
			    const struct lnd_tp_event *event)
{
	static const char *const states[] = { "dialling", "accepting", "established", "closing" };
	struct lnd_event ev;

	event_of_conn(&ev, kind, conn);
	if (kind == LND_EV_CM_IGNORED) {
		LND_EVENT_SET_TEXT(&ev, cause, cm_rules[event->kind].name);
		LND_EVENT_SET_TEXT(&ev, state, states[conn->state]);
	}
	if (event->status < 0)
		LND_EVENT_SET(&ev, error, -event->status);
	if (event->injected)
		LND_EVENT_SET(&ev, injected, true);
	report(conn->node, &ev);
}

void conn_event(struct conn *conn, const struct lnd_tp_event *event)
{
	const struct cm_rule *rule;

	if (event->kind == LND_TP_EP_ASYNC) {
		queue_pair_event(conn, event);
		return;
	}
	rule = &cm_rules[event->kind];
	if (!(rule->states & 1 << conn->state)) {
		if (!rule->routine)
			report_cm_event(conn, LND_EV_CM_IGNORED, event);
	} else if (event->kind == LND_TP_ESTABLISHED) {
		if (conn->dialled)
			handshake_accepted(conn, event);
		else
			conn_establish(conn);
	} else if (event->kind == LND_TP_REJECTED && conn->dialled) {
		handshake_rejected(conn, event);
	} else {
		if (rule->event)
			report_cm_event(conn, rule->event, event);
		conn_close(conn, rule->failure);
	}
}
