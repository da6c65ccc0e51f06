// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* The InfiniBand connection manager's messages, and o2ib's handshake inside them. */
#include "readers/capture/state.h"

#include <arpa/inet.h>
#include <byteswap.h>
#include <stdio.h>
#include <string.h>

#define DETH_LEN     8
#define MAD_LEN	     256
#define MAD_CLASS    1
#define MAD_ATTR     16
#define MAD_DATA     24
#define CLASS_CM     7
#define O2IB_SERVICE 987

enum attribute { CM_REQ = 0x10, CM_MRA, CM_REJ, CM_REP, CM_RTU, CM_DREQ };

/* Offsets in a message's data. */
enum {
	LOCAL_ID = 0,
	REMOTE_ID = 4,
	REQ_SERVICE_PORT = 14,
	REQ_QP = 32,
	REQ_SOURCE_PORT = 142,
	REQ_PRIVATE = 176, /* after rdma_cm's own header */
	REJ_REASON = 10,
	REJ_PRIVATE = 84,
	REJ_PRIVATE_LEN = 148,
	REP_QP = 12,
	REP_PRIVATE = 36,
};

/* ko2iblnd gives up on a request after no less than this. */
#define ANSWER_WAIT_NS	    (5 * LND_SEC)
#define UNANSWERED_REQUESTS 3

static void spell_address(char *to, size_t size, const struct in6_addr *addr, uint16_t port)
{
	char text[INET6_ADDRSTRLEN];
	bool v4 = IN6_IS_ADDR_V4MAPPED(addr);

	inet_ntop(v4 ? AF_INET : AF_INET6, &addr->s6_addr[v4 ? 12 : 0], text, sizeof(text));
	if (!port)
		snprintf(to, size, "%s", text);
	else
		snprintf(to, size, v4 ? "%s:%u" : "[%s]:%u", text, port);
}

static struct lnd_event *emit(struct capture *capture, enum lnd_event_kind kind,
			      const struct handshake *shake)
{
	struct lnd_event *ev = capture_emit(capture, kind, shake->nid, shake->peer);

	spell_address(ev->addr, sizeof(ev->addr), &shake->key.dialler, shake->port);
	spell_address(ev->peer_addr, sizeof(ev->peer_addr), &shake->listener, shake->peer_port);
	lnd_event_mark(ev, LND_FIELD_addr);
	lnd_event_mark(ev, LND_FIELD_peer_addr);
	LND_EVENT_SET(ev, conn, shake->conn);
	return ev;
}

static void set_params(struct lnd_event *ev, uint32_t version, struct lnd_conn_params params)
{
	LND_EVENT_SET(ev, version, version);
	LND_EVENT_SET(ev, queue_depth, params.queue_depth);
	LND_EVENT_SET(ev, max_frags, params.max_frags);
}

static void set_offer(struct lnd_event *ev, struct lnd_conn_params offer)
{
	if (!offer.queue_depth)
		return;
	LND_EVENT_SET(ev, offered_depth, offer.queue_depth);
	LND_EVENT_SET(ev, offered_frags, offer.max_frags);
}

static struct handshake_key key_of(const struct in6_addr *dialler, const uint8_t *comm_id)
{
	return (struct handshake_key){ *dialler, packet_number(comm_id, 4) };
}

/* When a table fills, the oldest state is the least use; forgetting all keeps memory bounded. */
static void *get_or_forget(struct table *table, const void *key)
{
	if (table->count == table->limit && !table_find(table, key))
		table_clear(table);
	return table_get(table, key);
}

static struct handshake *start_handshake(struct capture *capture, struct handshake_key key,
					 const struct in6_addr *listener)
{
	struct handshake *shake = get_or_forget(&capture->handshakes, &key);
	const struct roce_packet *packet = &capture->packet;

	if (shake)
		*shake = (struct handshake){ .key = key,
					     .listener = *listener,
					     .conn = ++capture->conns,
					     .frame = packet->frame,
					     .time = packet->time,
					     .last_time = packet->time };
	return shake;
}

static struct pair *pair_of(struct capture *capture, lnd_nid_t nid, lnd_nid_t peer)
{
	return get_or_forget(&capture->pairs, (lnd_nid_t[]){ nid, peer });
}

static bool has_magic(const uint8_t *bytes)
{
	uint32_t magic = packet_number(bytes, 4);

	return magic == LND_MSG_MAGIC || magic == bswap_32(LND_MSG_MAGIC);
}

/* Unpack a CONNREQ or CONNACK, and return its defect. The NIDs of a damaged one are no use. */
static const char *unpack(struct capture *capture, const uint8_t *bytes, enum lnd_msg_type type)
{
	const char *defect = capture_unpack(capture, bytes, LND_CONN_MSG_LEN, LND_CONN_MSG_LEN);

	capture->o2ib_frames++;
	return !defect && capture->unpacked.msg.type != type ? "bad-type" : defect;
}

static void report_unanswered(struct capture *capture, const struct handshake *shake)
{
	struct lnd_event *ev = emit(capture, LND_EV_UNREACHABLE, shake);

	LND_EVENT_SET(ev, attempts, shake->requests);
	LND_EVENT_SET(ev, duration_ns, capture->packet.time - shake->time);
}

static void repeat_request(struct capture *capture, struct handshake *shake)
{
	if (capture->packet.time - shake->last_time < DUPLICATE_NS)
		return;
	shake->last_time = capture->packet.time;
	if (shake->state == REQUESTED && !shake->foreign &&
	    ++shake->requests == UNANSWERED_REQUESTS)
		report_unanswered(capture, shake);
}

static void report_request(struct capture *capture, struct handshake *shake, const uint8_t *bytes)
{
	const struct lnd_msg *msg = &capture->unpacked.msg;
	struct pair *pair = pair_of(capture, msg->src_nid, msg->dst_nid);
	struct lnd_event *ev;

	shake->nid = msg->src_nid;
	shake->peer = msg->dst_nid;
	shake->version = msg->version - LND_WIRE_V1 + 1;
	shake->offer = msg->params;
	shake->wanted_incarnation = msg->dst_incarnation;
	if (pair && !pair->attempts++) {
		pair->first_offer = msg->params;
		pair->first_time = shake->time;
	}
	ev = emit(capture, LND_EV_CONN_REQUEST, shake);
	LND_EVENT_SET(ev, direction, LND_DIR_SENT);
	LND_EVENT_SET(ev, incarnation, msg->src_incarnation);
	set_params(ev, shake->version, shake->offer);
	capture_attach(capture, bytes, LND_CONN_MSG_LEN);
}

static void read_request(struct capture *capture, const uint8_t *data)
{
	const struct roce_packet *packet = &capture->packet;
	struct handshake_key key = key_of(&packet->src, data + LOCAL_ID);
	struct handshake *shake = table_find(&capture->handshakes, &key);
	const char *defect;

	if (shake && shake->requests && shake->qp == packet_number(data + REQ_QP, 3)) {
		repeat_request(capture, shake);
		return;
	}
	shake = start_handshake(capture, key, &packet->dst);
	if (!shake)
		return;
	shake->requests = 1;
	shake->qp = packet_number(data + REQ_QP, 3);
	shake->port = packet_number(data + REQ_SOURCE_PORT, 2);
	shake->peer_port = packet_number(data + REQ_SERVICE_PORT, 2);
	shake->foreign = !has_magic(data + REQ_PRIVATE) && shake->peer_port != O2IB_SERVICE;
	if (shake->foreign)
		return;
	defect = unpack(capture, data + REQ_PRIVATE, LND_MSG_CONNREQ);
	if (defect) {
		struct lnd_event *ev = capture_emit(capture, LND_EV_PROTOCOL_ERROR, 0, 0);

		spell_address(ev->peer_addr, sizeof(ev->peer_addr), &packet->src, shake->port);
		lnd_event_mark(ev, LND_FIELD_peer_addr);
		LND_EVENT_SET_TEXT(ev, cause, defect);
	} else {
		report_request(capture, shake, data + REQ_PRIVATE);
	}
}

/* The request says which incarnation of the listener it was meant for. */
static const char *who_restarted(const struct handshake *shake, const struct lnd_event *reject)
{
	if (!shake->nid || !LND_EVENT_HAS(reject, incarnation))
		return NULL;
	if (shake->wanted_incarnation && shake->wanted_incarnation != reject->incarnation)
		return "listener-restarted";
	return "dialler-restarted";
}

/* The handshake that a message from either end belongs to. */
static struct handshake *find_either(struct capture *capture, const uint8_t *data,
				     bool *from_dialler)
{
	struct handshake_key key = key_of(&capture->packet.dst, data + REMOTE_ID);
	struct handshake *shake = table_find(&capture->handshakes, &key);

	*from_dialler = !shake;
	key = key_of(&capture->packet.src, data + LOCAL_ID);
	return shake ? shake : table_find(&capture->handshakes, &key);
}

static void read_reject(struct capture *capture, const uint8_t *data)
{
	const struct roce_packet *packet = &capture->packet;
	uint32_t reason = packet_number(data + REJ_REASON, 2);
	bool from_dialler, o2ib = reason == LND_CM_CONSUMER && has_magic(data + REJ_PRIVATE);
	struct handshake *shake = find_either(capture, data, &from_dialler);
	struct lnd_event *ev;

	if (!shake && (o2ib || reason != LND_CM_CONSUMER)) {
		from_dialler = false;
		capture->missing++;
		shake = start_handshake(capture, key_of(&packet->dst, data + REMOTE_ID),
					&packet->src);
	}
	if (!shake || shake->foreign || (shake->state != REQUESTED && shake->state != ACCEPTED))
		return;
	capture->o2ib_frames++;
	if (from_dialler && shake->state == REQUESTED) {
		if (shake->requests < UNANSWERED_REQUESTS)
			report_unanswered(capture, shake);
	} else if (from_dialler) {
		ev = emit(capture, LND_EV_CONN_FAILED, shake);
		LND_EVENT_SET_TEXT(ev, cause, "bad-reply");
		LND_EVENT_SET(ev, cm_reason, reason);
	} else {
		ev = emit(capture, LND_EV_REJECT, shake);
		LND_EVENT_SET(ev, direction, LND_DIR_RECEIVED);
		lnd_event_set_reject(ev, reason, data + REJ_PRIVATE, REJ_PRIVATE_LEN);
		set_offer(ev, shake->offer);
		if (ev->reason == LND_REASON_STALE)
			LND_EVENT_SET_TEXT(ev, cause, who_restarted(shake, ev));
		if (o2ib)
			capture_attach(capture, data + REJ_PRIVATE, sizeof(struct lnd_reject));
	}
	shake->state = REJECTED;
}

/* Queue pair numbers are used again, so a new connection starts its flows afresh. */
static void start_flows(struct capture *capture, const struct handshake *shake,
			uint32_t listener_qp)
{
	const struct flow_key keys[] = { { shake->key.dialler, shake->listener, listener_qp },
					 { shake->listener, shake->key.dialler, shake->qp } };

	for (int i = 0; i < (shake->requests ? 2 : 1); i++) {
		struct flow *flow = flow_start(capture, &keys[i]);

		if (!flow)
			continue;
		flow->handshake = shake->key;
		flow->o2ib = !shake->foreign;
		flow->nid = i ? shake->peer : shake->nid;
		flow->peer = i ? shake->nid : shake->peer;
	}
}

static void report_accept(struct capture *capture, struct handshake *shake, const uint8_t *bytes)
{
	const struct lnd_msg *msg = &capture->unpacked.msg;
	const char *defect = unpack(capture, bytes, LND_MSG_CONNACK);
	struct lnd_event *ev;

	if (defect) {
		shake->state = REJECTED;
		LND_EVENT_SET_TEXT(emit(capture, LND_EV_PROTOCOL_ERROR, shake), cause, defect);
		return;
	}
	shake->nid = msg->dst_nid;
	shake->peer = msg->src_nid;
	shake->version = msg->version - LND_WIRE_V1 + 1;
	shake->agreed = msg->params;
	ev = emit(capture, LND_EV_CONN_ACCEPT, shake);
	LND_EVENT_SET(ev, direction, LND_DIR_RECEIVED);
	LND_EVENT_SET(ev, incarnation, msg->src_incarnation);
	set_params(ev, shake->version, shake->agreed);
	capture_attach(capture, bytes, LND_CONN_MSG_LEN);
}

static void read_reply(struct capture *capture, const uint8_t *data)
{
	struct handshake_key key = key_of(&capture->packet.dst, data + REMOTE_ID);
	struct handshake *shake = table_find(&capture->handshakes, &key);

	if (!shake) {
		shake = start_handshake(capture, key, &capture->packet.src);
		if (!shake)
			return;
		shake->foreign = !has_magic(data + REP_PRIVATE);
		capture->missing += !shake->foreign;
	}
	if (shake->state != REQUESTED)
		return;
	shake->state = ACCEPTED;
	if (!shake->foreign)
		report_accept(capture, shake, data + REP_PRIVATE);
	start_flows(capture, shake, packet_number(data + REP_QP, 3));
}

static void establish(struct capture *capture, const struct handshake_key *key)
{
	struct handshake *shake = table_find(&capture->handshakes, key);
	struct lnd_event *ev;
	struct pair *pair;

	if (!shake || shake->foreign || !shake->nid ||
	    (shake->state != ACCEPTED && shake->state != REQUESTED))
		return;
	ev = emit(capture, LND_EV_CONN_UP, shake);
	LND_EVENT_SET(ev, direction, LND_DIR_SENT);
	if (shake->state == ACCEPTED)
		set_params(ev, shake->version, shake->agreed);
	else
		capture->missing++;
	shake->state = ESTABLISHED;
	pair = pair_of(capture, shake->nid, shake->peer);
	if (!pair || !pair->attempts)
		return;
	set_offer(ev, pair->first_offer);
	LND_EVENT_SET(ev, attempts, pair->attempts);
	if (capture->packet.time >= pair->first_time)
		LND_EVENT_SET(ev, duration_ns, capture->packet.time - pair->first_time);
	pair->attempts = 0;
}

static void read_disconnect(struct capture *capture, const uint8_t *data)
{
	bool from_dialler;
	struct handshake *shake = find_either(capture, data, &from_dialler);

	if (!shake || shake->foreign || (shake->state != ESTABLISHED && shake->state != ACCEPTED))
		return;
	shake->state = CLOSED;
	LND_EVENT_SET_TEXT(emit(capture, LND_EV_CONN_DOWN, shake), cause,
			   from_dialler ? "local-close" : "peer-close");
}

void cm_read(struct capture *capture)
{
	const struct roce_packet *packet = &capture->packet;
	const uint8_t *mad, *data;
	struct handshake_key key;

	if (packet->captured < DETH_LEN + MAD_LEN) {
		capture->cut += packet->captured < packet->len;
		return;
	}
	mad = packet->payload + DETH_LEN;
	data = mad + MAD_DATA;
	switch (mad[MAD_CLASS] == CLASS_CM ? packet_number(mad + MAD_ATTR, 2) : 0) {
	case CM_REQ:
		read_request(capture, data);
		break;
	case CM_REJ:
		read_reject(capture, data);
		break;
	case CM_REP:
		read_reply(capture, data);
		break;
	case CM_RTU:
		key = key_of(&packet->src, data + LOCAL_ID);
		establish(capture, &key);
		break;
	case CM_DREQ:
		read_disconnect(capture, data);
		break;
	default:
		break;
	}
}

/* Traffic proves a handshake whose last frames are missing. */
void cm_note_traffic(struct capture *capture, const struct flow *flow)
{
	struct pair *pair = table_find(&capture->pairs, (lnd_nid_t[]){ flow->nid, flow->peer });

	if (pair)
		pair->last_message = capture->packet.time;
	establish(capture, &flow->handshake);
}

/* After the last frame, look at one more handshake. Returns false when none is left. */
bool cm_sweep(struct capture *capture)
{
	const struct handshake *shake;
	const struct pair *pair;

	if (capture->swept == capture->handshakes.count)
		return false;
	shake = capture->handshakes.records[capture->swept++];
	pair = table_find(&capture->pairs, (lnd_nid_t[]){ shake->nid, shake->peer });
	if (shake->state != REQUESTED || shake->requests >= UNANSWERED_REQUESTS || !pair ||
	    !pair->attempts || pair->last_message > shake->time)
		return true;
	if (capture->packet.time >= shake->time + ANSWER_WAIT_NS) {
		report_unanswered(capture, shake);
		capture->events[0].line = shake->frame;
	} else {
		source_warn(capture->totals, "it holds no answer to the request in frame %llu",
			    (unsigned long long)shake->frame);
	}
	return true;
}
