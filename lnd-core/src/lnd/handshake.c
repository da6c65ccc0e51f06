// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Dialling and listening: CONNREQ, CONNACK and rejects. The decisions are in negotiate.c. */
#include "handshake.h"

#include "lnd-core/src/wire/negotiate.h"
#include "report.h"

#define IMMEDIATE_RETRIES  10
#define RACES_WON_AT_MOST  20
#define MAX_CONNS_PER_LINK 512
#define PRIVILEGED_PORTS   1024

/* Both ends need the same ACK timeouts, so a CONNREQ to our own kind has these as its credits. */
enum { DIALLED_HASTY = 1, DIALLED_PATIENT };

/* Private data, copied so that it can be unpacked in place. */
union private_data {
	struct lnd_msg msg;
	char bytes[256];
};

static const char *unpack(union private_data *data, const struct lnd_tp_event *event, uint8_t type)
{
	size_t len = MIN(event->len, sizeof(*data));
	const char *defect;

	if (len)
		memcpy(data, event->data, len);
	defect = lnd_msg_unpack(&data->msg, len);
	if (!defect && data->msg.type != type)
		return "unexpected-type";
	return defect;
}

static struct lnd_offer offer_in(const struct lnd_msg *msg)
{
	return (struct lnd_offer){ version_number(msg->version), msg->params.queue_depth,
				   msg->params.max_frags };
}

static struct lnd_msg terms_message(const struct conn *conn, uint8_t type)
{
	struct lnd_msg msg = conn->header;

	msg.type = type;
	msg.len = LND_CONN_MSG_LEN;
	if (type == LND_MSG_CONNREQ && link_facts(conn->link, true).liblnd &&
	    conn->node->tun.ack_timeout)
		msg.credits = conn->ack_timeout ? DIALLED_HASTY : DIALLED_PATIENT;
	msg.params = (struct lnd_conn_params){ conn->terms.queue_depth, conn->terms.max_frags,
					       LND_MSG_SIZE };
	lnd_msg_pack(&msg, conn->node->tun.swap_bytes, conn->node->tun.cksum);
	return msg;
}

static void report_request(struct ni *ni, lnd_nid_t peer, const struct lnd_offer *offer,
			   enum lnd_direction direction)
{
	struct lnd_event ev;

	event_of_ni(&ev, LND_EV_CONN_REQUEST, ni);
	LND_EVENT_SET(&ev, peer, peer);
	LND_EVENT_SET(&ev, direction, direction);
	event_set_offer(&ev, offer);
	report(ni->node, &ev);
}

static void set_offered(struct lnd_event *ev, const struct lnd_offer *offer)
{
	LND_EVENT_SET(ev, offered_depth, offer->queue_depth);
	LND_EVENT_SET(ev, offered_frags, offer->max_frags);
}

void link_dial(struct link *link)
{
	struct peer_facts peer = link_facts(link, true);
	struct lnd_node *node = link->ni->node;
	struct lnd_msg msg;
	struct conn *conn;
	int err;

	if (!link->attempts++) {
		link->dial_started = node->now;
		link->first_offer = link->offer;
	}
	link->rejected_for = LND_REASON_NONE;
	err = conn_new(link, NULL, &link->offer, peer.wants_hasty, &conn);
	if (err) {
		node->up->dial_stopped(
			link, &failures[err == -E2BIG ? FAIL_DEVICE_TOO_SMALL : FAIL_NO_RESOURCES]);
		return;
	}
	link->dialling = conn;
	link->offer = conn->terms;
	/* A version 1 reject cannot tell a new incarnation, so name none. */
	conn->header.dst_incarnation = conn->terms.version > 1 ? peer.incarnation : 0;
	report_request(link->ni, link->peer_nid, &conn->terms, LND_DIR_SENT);
	msg = terms_message(conn, LND_MSG_CONNREQ);
	if (CALL(node, connect, conn->ep, link->peer_nid, &msg, LND_CONN_MSG_LEN))
		conn_close(conn, FAIL_CONNECT);
}

static bool has_accepted(struct link *link)
{
	list_each(conn, &link->conns, struct conn, in_link)
		if (!conn->dialled && conn->state != CONN_CLOSING)
			return true;
	return false;
}

/* It runs once the rejected connection has been freed. */
void link_redial(struct timer *timer)
{
	struct link *link = OWNER(timer, struct link, redial);

	if (link->ni->phase != NI_OPEN ||
	    (link->rejected_for == LND_REASON_RACE && has_accepted(link)) ||
	    (link->attempts > IMMEDIATE_RETRIES && !link_facts(link, true).waited_for))
		link->ni->node->up->dial_stopped(link, NULL);
	else
		link_dial(link);
}

void handshake_rejected(struct conn *conn, const struct lnd_tp_event *event)
{
	struct lnd_node *node = conn->node;
	struct link *link = conn->link;
	struct lnd_reject reject;
	struct lnd_event ev;
	bool retry;

	link->rejected_for = lnd_reject_unpack(event->code, event->data, event->len, &reject);
	if (reject.incarnation)
		node->up->incarnation(link, reject.incarnation);
	if (link->rejected_for != LND_REASON_STALE)
		link->offer = conn->terms;
	retry = negotiate_retry(&node->limits, link->rejected_for, &reject, &link->offer);
	event_of_link(&ev, LND_EV_REJECT, link);
	LND_EVENT_SET(&ev, direction, LND_DIR_RECEIVED);
	lnd_event_set_reject(&ev, event->code, event->data, event->len);
	set_offered(&ev, &conn->terms);
	LND_EVENT_SET(&ev, retry, retry);
	if (event->injected)
		LND_EVENT_SET(&ev, injected, true);
	report(node, &ev);
	if (retry) {
		link->dial_after = link->attempts > IMMEDIATE_RETRIES ? node->now + LND_SEC : 0;
		conn_close(conn, FAIL_RETRYING);
	} else {
		conn_close(conn,
			   event->code == LND_CM_NO_LISTENER ? FAIL_NO_LISTENER : FAIL_REJECTED);
	}
}

/*
 * Close the link's connections that belong to another incarnation or version. Only a
 * request supersedes a version: two ends that dial together would close each other's forever.
 */
static bool close_outdated(struct link *link, const struct lnd_msg *msg)
{
	bool any = false;

	list_each(conn, &link->conns, struct conn, in_link) {
		if (conn->state != CONN_ACCEPTING && conn->state != CONN_ESTABLISHED)
			continue;
		if (conn->header.dst_incarnation != msg->src_incarnation)
			conn_close(conn, FAIL_PEER_RESTARTED);
		else if (conn->header.version != msg->version && msg->type == LND_MSG_CONNREQ)
			conn_close(conn, FAIL_SUPERSEDED);
		any |= conn->state == CONN_CLOSING;
	}
	link->ni->node->up->incarnation(link, msg->src_incarnation);
	return any;
}

static const char *connack_defect(const struct conn *conn, const struct lnd_msg *msg)
{
	struct lnd_offer granted = offer_in(msg);

	if (!negotiate_accepts(&conn->node->limits, &conn->terms, &granted) ||
	    msg->params.max_msg_size > LND_MSG_SIZE)
		return "bad-terms";
	if (msg->dst_nid != conn->header.src_nid || msg->src_nid != conn->header.dst_nid)
		return "wrong-nid";
	return msg->dst_incarnation == conn->header.src_incarnation ? NULL : "wrong-incarnation";
}

void handshake_accepted(struct conn *conn, const struct lnd_tp_event *event)
{
	union private_data data;
	const char *defect = unpack(&data, event, LND_MSG_CONNACK);

	if (!defect)
		defect = connack_defect(conn, &data.msg);
	if (defect) {
		conn_protocol_error(conn, defect);
		return;
	}
	close_outdated(conn->link, &data.msg);
	conn->terms = offer_in(&data.msg);
	conn->header.dst_incarnation = data.msg.src_incarnation;
	conn_establish(conn);
}

/* A request, and how far the listener got with it. */
struct hearing {
	struct ni *ni;
	const struct lnd_tp_event *event;
	union private_data data;
	struct lnd_offer offer; /* its version is 0 until the request is understood */
	bool recognised;	/* it is meant for this NI, so we may tell our limits */
	const char *cause;
	struct link *link;
};

static enum lnd_reason refuse(struct hearing *hearing, const char *cause)
{
	hearing->cause = cause;
	return LND_REASON_FATAL;
}

static enum lnd_reason judge_request(struct hearing *hearing)
{
	const struct lnd_tp_event *event = hearing->event;
	const struct lnd_msg *msg = &hearing->data.msg;
	const char *defect = unpack(&hearing->data, event, LND_MSG_CONNREQ);
	struct ni *ni = hearing->ni;
	struct lnd_node *node = ni->node;
	enum lnd_reason reason;

	if (!defect) {
		hearing->offer = offer_in(msg);
		report_request(ni, msg->src_nid, &hearing->offer, LND_DIR_RECEIVED);
	}
	if (node->tun.require_privileged_port && event->peer_port >= PRIVILEGED_PORTS)
		return refuse(hearing, "unprivileged-port");
	if (defect)
		return refuse(hearing, defect);
	if (msg->dst_nid != ni->nid || lnd_nid_net(msg->src_nid) != lnd_nid_net(ni->nid))
		return refuse(hearing, "wrong-nid");
	if (node->allow && (event->peer_addr != lnd_nid_addr(msg->src_nid) ||
			    !(node->allow(node->allow_ctx, msg->src_nid) ||
			      node->up->is_gateway(node, msg->src_nid))))
		return refuse(hearing, "not-allowed");
	if (!node->ready || ni->phase != NI_OPEN)
		return LND_REASON_TOO_EARLY;
	hearing->recognised = true;
	if (msg->dst_incarnation && msg->dst_incarnation != node->incarnation)
		return LND_REASON_STALE;
	reason = negotiate_judge(&node->limits, &hearing->offer);
	if (reason == LND_REASON_FATAL)
		return refuse(hearing, hearing->offer.version > node->limits.version ? "version" :
										       "bad-terms");
	if (!reason && msg->params.max_msg_size > LND_MSG_SIZE)
		return refuse(hearing, "message-size");
	return reason;
}

static bool keeps_own_dial(struct link *link)
{
	if (!link->ni->node->tun.race || !link->attempts || link->ready ||
	    !negotiate_wins_race(link->ni->nid, link->peer_nid))
		return false;
	/* Our own attempt may be stuck, so give way in the end. */
	return link->races_won++ < RACES_WON_AT_MOST;
}

static enum lnd_reason judge_peer(struct hearing *hearing)
{
	const struct lnd_msg *msg = &hearing->data.msg;
	uint32_t conns = 0;

	hearing->link = hearing->ni->node->up->find_link(hearing->ni, msg->src_nid);
	if (!hearing->link)
		return LND_REASON_NO_RESOURCES;
	if (close_outdated(hearing->link, msg))
		return LND_REASON_STALE;
	if (keeps_own_dial(hearing->link))
		return LND_REASON_RACE;
	list_each(conn, &hearing->link->conns, struct conn, in_link)
		conns++;
	return conns < MAX_CONNS_PER_LINK ? LND_REASON_NONE : LND_REASON_NO_RESOURCES;
}

static void send_reject(const struct hearing *hearing, enum lnd_reason reason)
{
	struct lnd_node *node = hearing->ni->node;
	uint16_t version = hearing->offer.version;
	struct lnd_reject reject = negotiate_reject(&node->limits, version ? version : 2, reason);
	struct lnd_event ev;

	if (hearing->recognised)
		reject.incarnation = node->incarnation;
	else
		reject.limits = (struct lnd_conn_params){ 0 };
	event_of_ni(&ev, LND_EV_REJECT, hearing->ni);
	LND_EVENT_SET(&ev, direction, LND_DIR_SENT);
	lnd_event_set_reject(&ev, LND_CM_CONSUMER, &reject, sizeof(reject));
	LND_EVENT_SET_TEXT(&ev, cause, hearing->cause);
	if (version) {
		LND_EVENT_SET(&ev, peer, hearing->data.msg.src_nid);
		set_offered(&ev, &hearing->offer);
	}
	report(node, &ev);
	if (node->tun.swap_bytes)
		lnd_reject_swap(&reject);
	CALL(node, reject, hearing->event->request, &reject, sizeof(reject));
}

static bool is_hasty(const struct hearing *hearing)
{
	uint8_t wish = hearing->data.msg.credits;

	return wish ? wish == DIALLED_HASTY : link_facts(hearing->link, false).wants_hasty;
}

void handshake_request(struct ni *ni, const struct lnd_tp_event *event)
{
	struct hearing hearing = { .ni = ni, .event = event };
	enum lnd_reason reason = judge_request(&hearing);
	struct lnd_msg msg;
	struct conn *conn;

	if (!reason)
		reason = judge_peer(&hearing);
	if (!reason &&
	    conn_new(hearing.link, event->request, &hearing.offer, is_hasty(&hearing), &conn))
		reason = LND_REASON_NO_RESOURCES;
	if (reason) {
		send_reject(&hearing, reason);
		return;
	}
	conn->header.dst_incarnation = hearing.data.msg.src_incarnation;
	msg = terms_message(conn, LND_MSG_CONNACK);
	if (CALL(ni->node, accept, conn->ep, &msg, LND_CONN_MSG_LEN))
		conn_close(conn, FAIL_CONNECT);
}
