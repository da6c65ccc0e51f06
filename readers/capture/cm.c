// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Decodes the InfiniBand connection manager's messages, and feeds each to its handshake. */
#include "readers/capture/state.h"

#include <arpa/inet.h>
#include <byteswap.h>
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

static struct endpoint endpoint_of(const struct in6_addr *addr)
{
	bool v4 = IN6_IS_ADDR_V4MAPPED(addr);
	struct endpoint end = { .family = v4 ? AF_INET : AF_INET6 };

	memcpy(end.addr, &addr->s6_addr[v4 ? 12 : 0], v4 ? 4 : sizeof(end.addr));
	return end;
}

static void tell(struct capture *capture, struct lnd_event *ev)
{
	LND_EVENT_SET(ev, time, capture->packet.time);
	LND_EVENT_SET(ev, source, LND_SOURCE_CAPTURE);
	*capture_emit(capture, ev->kind, 0, 0) = *ev;
}

static struct handshake_key key_of(const struct in6_addr *dialler, const uint8_t *comm_id)
{
	return (struct handshake_key){ *dialler, packet_number(comm_id, 4) };
}

static struct exchange *start_exchange(struct capture *capture, struct handshake_key key,
				       const struct in6_addr *listener)
{
	struct exchange *ex = table_put(&capture->exchanges, &key);
	const struct roce_packet *packet = &capture->packet;

	if (ex)
		*ex = (struct exchange){ .key = key,
					 .shake = { .number = ++capture->conns,
						    .state = CONN_REQUESTED,
						    .direction = LND_DIR_SENT,
						    .local = endpoint_of(&key.dialler),
						    .remote = endpoint_of(listener) },
					 .listener = *listener,
					 .frame = packet->frame,
					 .time = packet->time,
					 .last_time = packet->time };
	return ex;
}

static struct pair *find_pair(struct capture *capture, lnd_nid_t nid, lnd_nid_t peer)
{
	return table_find(&capture->pairs, (lnd_nid_t[]){ nid, peer });
}

static void note_working(struct capture *capture, lnd_nid_t nid, lnd_nid_t peer)
{
	struct pair *pair = find_pair(capture, nid, peer);

	if (pair)
		pair->last_worked = capture->packet.time;
}

static bool has_magic(const uint8_t *bytes)
{
	uint32_t magic = packet_number(bytes, 4);

	return magic == LND_MSG_MAGIC || magic == bswap_32(LND_MSG_MAGIC);
}

/* Feed a CONNREQ or CONNACK to the handshake, or else tell of its defect. */
static void read_hello(struct capture *capture, struct handshake *shake, const uint8_t *bytes,
		       enum lnd_msg_type type)
{
	bool asks = type == LND_MSG_CONNREQ;
	const struct cm_message message = { asks ? LND_DIR_SENT : LND_DIR_RECEIVED, bytes,
					    LND_CONN_MSG_LEN, .time = capture->packet.time };
	const char *defect = hello_read(&message, type, &(struct hello){ 0 });
	struct lnd_event ev;

	capture->o2ib_frames++;
	if (!defect && asks) {
		handshake_start(&capture->retries, shake, &message, &ev);
	} else if (!defect) {
		handshake_accept(shake, &message, &ev);
	} else if (asks) {
		lnd_event_init(&ev, LND_EV_PROTOCOL_ERROR);
		endpoint_describe(&shake->local, &ev, LND_FIELD_peer_addr);
	} else {
		handshake_event(shake, LND_EV_PROTOCOL_ERROR, &ev);
		shake->state = CONN_ENDED;
	}
	LND_EVENT_SET_TEXT(&ev, cause, defect);
	tell(capture, &ev);
	if (!defect)
		capture_attach(capture, bytes, LND_CONN_MSG_LEN);
}

/* An answer may yet come, so the handshake goes on. */
static void report_unanswered(struct capture *capture, const struct exchange *ex)
{
	struct lnd_event ev;

	handshake_event(&ex->shake, LND_EV_UNREACHABLE, &ev);
	LND_EVENT_SET(&ev, attempts, ex->requests);
	LND_EVENT_SET(&ev, duration_ns, capture->packet.time - ex->time);
	tell(capture, &ev);
}

static void repeat_request(struct capture *capture, struct exchange *ex)
{
	if (capture->packet.time - ex->last_time < DUPLICATE_NS)
		return;
	ex->last_time = capture->packet.time;
	if (ex->shake.state == CONN_REQUESTED && !ex->foreign &&
	    ++ex->requests == UNANSWERED_REQUESTS)
		report_unanswered(capture, ex);
}

static void read_request(struct capture *capture, const uint8_t *data)
{
	struct handshake_key key = key_of(&capture->packet.src, data + LOCAL_ID);
	struct exchange *ex = table_find(&capture->exchanges, &key);

	if (ex && ex->requests && ex->qp == packet_number(data + REQ_QP, 3))
		return repeat_request(capture, ex);
	ex = start_exchange(capture, key, &capture->packet.dst);
	if (!ex)
		return;
	ex->requests = 1;
	ex->qp = packet_number(data + REQ_QP, 3);
	ex->shake.local.port = packet_number(data + REQ_SOURCE_PORT, 2);
	ex->shake.remote.port = packet_number(data + REQ_SERVICE_PORT, 2);
	ex->foreign = !has_magic(data + REQ_PRIVATE) && ex->shake.remote.port != O2IB_SERVICE;
	if (!ex->foreign)
		read_hello(capture, &ex->shake, data + REQ_PRIVATE, LND_MSG_CONNREQ);
	if (ex->shake.nid && !find_pair(capture, ex->shake.nid, ex->shake.peer))
		table_put(&capture->pairs, (lnd_nid_t[]){ ex->shake.nid, ex->shake.peer });
}

/* The request says which incarnation of the listener it was meant for. */
static const char *who_restarted(const struct hello *request, const struct lnd_event *reject)
{
	if (!request->version || !LND_EVENT_HAS(reject, incarnation))
		return NULL;
	if (request->wanted_incarnation && request->wanted_incarnation != reject->incarnation)
		return "listener-restarted";
	return "dialler-restarted";
}

/* The exchange that a message from either end belongs to. */
static struct exchange *find_either(struct capture *capture, const uint8_t *data,
				    bool *from_dialler)
{
	struct handshake_key key = key_of(&capture->packet.dst, data + REMOTE_ID);
	struct exchange *ex = table_find(&capture->exchanges, &key);

	*from_dialler = !ex;
	key = key_of(&capture->packet.src, data + LOCAL_ID);
	return ex ? ex : table_find(&capture->exchanges, &key);
}

/* The dialler tired of waiting, or did not like the answer. */
static void read_withdrawal(struct capture *capture, struct exchange *ex, uint32_t reason)
{
	struct lnd_event ev;

	if (ex->shake.state == CONN_ACCEPTED) {
		handshake_event(&ex->shake, LND_EV_CONN_FAILED, &ev);
		LND_EVENT_SET_TEXT(&ev, cause, "bad-reply");
		LND_EVENT_SET(&ev, cm_reason, reason);
		tell(capture, &ev);
	} else if (ex->requests < UNANSWERED_REQUESTS) {
		report_unanswered(capture, ex);
	}
	ex->shake.state = CONN_ENDED;
}

static void read_reject(struct capture *capture, const uint8_t *data)
{
	const struct roce_packet *packet = &capture->packet;
	const struct cm_message reject = { LND_DIR_RECEIVED, data + REJ_PRIVATE, REJ_PRIVATE_LEN,
					   packet->time, packet_number(data + REJ_REASON, 2) };
	bool from_dialler, o2ib = reject.status == LND_CM_CONSUMER && has_magic(reject.data);
	struct exchange *ex = find_either(capture, data, &from_dialler);
	struct lnd_event ev;

	if (!ex && (o2ib || reject.status != LND_CM_CONSUMER)) {
		from_dialler = false;
		capture->missing++;
		ex = start_exchange(capture, key_of(&packet->dst, data + REMOTE_ID), &packet->src);
	}
	if (!ex || ex->foreign || !handshake_is_pending(&ex->shake))
		return;
	capture->o2ib_frames++;
	if (from_dialler)
		return read_withdrawal(capture, ex, reject.status);
	handshake_reject(&capture->retries, &ex->shake, &reject, &ev);
	if (ev.reason == LND_REASON_STALE)
		LND_EVENT_SET_TEXT(&ev, cause, who_restarted(&ex->shake.request, &ev));
	tell(capture, &ev);
	if (o2ib)
		capture_attach(capture, reject.data, sizeof(struct lnd_reject));
}

/* Queue pair numbers are used again, so a new connection starts its flows afresh. */
static void start_flows(struct capture *capture, const struct exchange *ex, uint32_t listener_qp)
{
	const struct flow_key keys[] = { { ex->key.dialler, ex->listener, listener_qp },
					 { ex->listener, ex->key.dialler, ex->qp } };

	for (int i = 0; i < (ex->requests ? 2 : 1); i++) {
		struct flow *flow = flow_start(capture, &keys[i]);

		if (!flow)
			continue;
		flow->handshake = ex->key;
		flow->o2ib = !ex->foreign;
		flow->nid = i ? ex->shake.peer : ex->shake.nid;
		flow->peer = i ? ex->shake.nid : ex->shake.peer;
	}
}

static void read_reply(struct capture *capture, const uint8_t *data)
{
	struct handshake_key key = key_of(&capture->packet.dst, data + REMOTE_ID);
	struct exchange *ex = table_find(&capture->exchanges, &key);

	if (!ex) {
		ex = start_exchange(capture, key, &capture->packet.src);
		if (!ex)
			return;
		ex->foreign = !has_magic(data + REP_PRIVATE);
		capture->missing += !ex->foreign;
	}
	if (ex->shake.state != CONN_REQUESTED)
		return;
	if (ex->foreign)
		ex->shake.state = CONN_ACCEPTED;
	else
		read_hello(capture, &ex->shake, data + REP_PRIVATE, LND_MSG_CONNACK);
	start_flows(capture, ex, packet_number(data + REP_QP, 3));
}

static void establish(struct capture *capture, const struct handshake_key *key)
{
	struct exchange *ex = table_find(&capture->exchanges, key);
	struct lnd_event ev;

	if (!ex || !ex->shake.nid || !handshake_is_pending(&ex->shake))
		return;
	capture->missing += ex->shake.state == CONN_REQUESTED;
	handshake_establish(&ex->shake, capture->packet.time, &ev);
	tell(capture, &ev);
	note_working(capture, ex->shake.nid, ex->shake.peer);
}

static void read_disconnect(struct capture *capture, const uint8_t *data)
{
	bool from_dialler;
	struct exchange *ex = find_either(capture, data, &from_dialler);
	struct lnd_event ev;

	if (!ex || ex->foreign)
		return;
	/* Only a connection is closed in this way, so the frame that completed it is missing. */
	if (ex->shake.state == CONN_ACCEPTED)
		ex->shake.state = CONN_UP;
	if (handshake_close(&ex->shake, from_dialler ? "local-close" : "peer-close", 0, &ev))
		tell(capture, &ev);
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
	note_working(capture, flow->nid, flow->peer);
	establish(capture, &flow->handshake);
}

/* After the last frame, look at one more handshake. Returns false when none is left. */
bool cm_sweep(struct capture *capture)
{
	const struct exchange *ex = table_next(&capture->exchanges, capture->swept);
	const struct pair *pair;

	if (!ex)
		return false;
	capture->swept = ex;
	pair = find_pair(capture, ex->shake.nid, ex->shake.peer);
	if (ex->shake.state != CONN_REQUESTED || ex->requests >= UNANSWERED_REQUESTS || !pair ||
	    pair->last_worked > ex->time)
		return true;
	if (capture->packet.time >= ex->time + ANSWER_WAIT_NS) {
		report_unanswered(capture, ex);
		capture->events[0].line = ex->frame;
	} else {
		source_warn(capture->totals, "it holds no answer to the request in frame %llu",
			    (unsigned long long)ex->frame);
	}
	return true;
}
