// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Traffic on connected queue pairs: o2ib's messages, and the transport's signs of trouble. */
#include "readers/capture/state.h"

#include <stdlib.h>
#include <string.h>

enum opcode { SEND_FIRST, SEND_MIDDLE, SEND_LAST, SEND_ONLY = 4, LAST_WRITE = 0x0b, ACK = 0x11 };

#define PSN_MASK 0xffffff
#define PSN_HALF 0x800000

/* A longer jump is another connection on the same queue pair, not lost frames. */
#define PSN_MAX_GAP 65536

/* ko2iblnd fails a connection after 5; fewer than this can be congestion. */
#define RESENDS_OF_DEAD_PATH 4

void flows_clear(struct capture *capture)
{
	TABLE_FOR_EACH(struct flow, flow, &capture->flows)
		free(flow->partial);
	table_clear(&capture->flows);
}

struct flow *flow_start(struct capture *capture, const struct flow_key *key)
{
	struct flow *flow;

	if (capture->flows.count == capture->flows.limit)
		flows_clear(capture);
	flow = table_get(&capture->flows, key);
	if (flow)
		*flow = (struct flow){ .key = *key, .partial = flow->partial };
	return flow;
}

static void read_ack(struct capture *capture, const struct flow *flow)
{
	static const char *const naks[] = { "sequence-nak", "invalid-request", "remote-access",
					    "remote-operation" };
	const struct roce_packet *packet = &capture->packet;
	uint8_t syndrome = packet->captured ? packet->payload[0] : 0;
	const char *cause = NULL;
	struct lnd_event *ev;

	if (syndrome >> 5 == 1)
		cause = "rnr-nak";
	else if (syndrome >> 5 == 3 && (syndrome & 31) < 4)
		cause = naks[syndrome & 31];
	if (!cause || !flow->o2ib)
		return;
	ev = capture_emit(capture, LND_EV_QP_EVENT, flow->peer, flow->nid);
	LND_EVENT_SET_TEXT(ev, cause, cause);
	LND_EVENT_SET(ev, qp, packet->qp);
}

static void note_resend(struct capture *capture, struct flow *flow)
{
	struct lnd_event *ev;

	flow->resends =
		flow->resends && flow->resent_psn == capture->packet.psn ? flow->resends + 1 : 1;
	flow->resent_psn = capture->packet.psn;
	if (flow->resends != RESENDS_OF_DEAD_PATH || !flow->o2ib)
		return;
	ev = capture_emit(capture, LND_EV_TIMEOUT, flow->nid, flow->peer);
	LND_EVENT_SET_TEXT(ev, cause, "unacknowledged");
	LND_EVENT_SET(ev, attempts, flow->resends + 1);
}

static bool is_before(uint32_t psn, uint32_t other)
{
	return ((psn - other) & PSN_MASK) >= PSN_HALF;
}

/* Follow the sequence numbers. Returns whether this frame has been sent before. */
static bool follow_sequence(struct capture *capture, struct flow *flow)
{
	uint32_t psn = capture->packet.psn;
	uint32_t ahead = (psn - flow->next_psn) & PSN_MASK;
	bool old = flow->started && ((flow->next_psn - psn - 1) & PSN_MASK) < PSN_MAX_GAP;

	if (old && !is_before(flow->last_psn, psn))
		note_resend(capture, flow);
	if (flow->started && flow->o2ib && ahead < PSN_MAX_GAP)
		capture->missing += ahead;
	if (!old)
		flow->next_psn = (psn + 1) & PSN_MASK;
	flow->started = true;
	flow->last_psn = psn;
	flow->last_time = capture->packet.time;
	return old;
}

static uint64_t payload_size(const struct lnd_msg *msg)
{
	if (msg->type == LND_MSG_GET_REQ)
		return le32toh(msg->request.lnet.get.sink_len);
	return le32toh(msg->request.lnet.payload_len);
}

static void report_message(struct capture *capture, const struct flow *flow, size_t captured,
			   bool resent)
{
	const struct lnd_msg *msg = &capture->unpacked.msg;
	struct lnd_event *ev = capture_emit(capture, LND_EV_MESSAGE, flow->nid, flow->peer);
	bool has_header = msg->type == LND_MSG_IMMEDIATE || msg->type == LND_MSG_PUT_REQ ||
			  msg->type == LND_MSG_GET_REQ;

	LND_EVENT_SET_TEXT(ev, op, lnd_msg_type_name(msg->type));
	LND_EVENT_SET(ev, credits, msg->credits);
	if (has_header && captured >= LND_IMMEDIATE_LEN)
		LND_EVENT_SET(ev, bytes, payload_size(msg));
	if (resent)
		LND_EVENT_SET(ev, attempts, flow->resends + 1);
}

/* A message with a bad sum is read all the same: it may be the only one that names the NIDs. */
static bool unpack_unsummed(struct capture *capture, const uint8_t *bytes, size_t len)
{
	memcpy(capture->unpacked.bytes, bytes, len < LND_MSG_SIZE ? len : LND_MSG_SIZE);
	capture->unpacked.msg.checksum = 0;
	return !lnd_msg_unpack(&capture->unpacked.msg, len < LND_MSG_SIZE ? len : LND_MSG_SIZE);
}

static void read_message(struct capture *capture, struct flow *flow, const uint8_t *bytes,
			 size_t captured, size_t len, bool resent)
{
	const struct lnd_msg *msg = &capture->unpacked.msg;
	const char *defect;

	if (captured < len && captured < LND_HEADER_LEN) {
		capture->cut++;
		return;
	}
	defect = capture_unpack(capture, bytes, captured, len);
	if (!defect || (!strcmp(defect, "bad-checksum") && unpack_unsummed(capture, bytes, len))) {
		flow->o2ib = true;
		flow->nid = msg->src_nid;
		flow->peer = msg->dst_nid;
		capture->o2ib_frames++;
		cm_note_traffic(capture, flow);
		if (capture->messages)
			report_message(capture, flow, captured, resent);
		if (capture->messages && captured == len && len <= LND_MSG_SIZE)
			capture_attach(capture, bytes, len);
	}
	if (defect && flow->o2ib && !resent)
		LND_EVENT_SET_TEXT(
			capture_emit(capture, LND_EV_PROTOCOL_ERROR, flow->peer, flow->nid), cause,
			defect);
}

/* Bytes after a hole cannot be placed, so only their length counts. */
static void assemble(struct flow *flow, const struct roce_packet *packet)
{
	if (flow->captured == flow->len && flow->len + packet->captured <= LND_MSG_SIZE) {
		memcpy(flow->partial + flow->len, packet->payload, packet->captured);
		flow->captured += packet->captured;
	}
	flow->len += packet->len;
}

void flow_read(struct capture *capture)
{
	const struct roce_packet *packet = &capture->packet;
	struct flow_key key = { packet->src, packet->dst, packet->qp };
	struct flow *flow = table_find(&capture->flows, &key);
	bool in_order, resent;

	if (!flow)
		flow = flow_start(capture, &key);
	if (flow && packet->opcode == ACK)
		read_ack(capture, flow);
	if (!flow || packet->opcode > LAST_WRITE ||
	    (flow->started && packet->psn == flow->last_psn &&
	     packet->time - flow->last_time < DUPLICATE_NS))
		return;
	in_order = packet->psn == ((flow->last_psn + 1) & PSN_MASK);
	resent = follow_sequence(capture, flow);
	if (flow->assembling && in_order &&
	    (packet->opcode == SEND_MIDDLE || packet->opcode == SEND_LAST)) {
		assemble(flow, packet);
		flow->assembling = packet->opcode == SEND_MIDDLE;
		if (!flow->assembling)
			read_message(capture, flow, flow->partial, flow->captured, flow->len,
				     resent);
		return;
	}
	/* The rest of a message is missing; its header still tells what it was. */
	if (flow->assembling && flow->captured < LND_MSG_SIZE && !resent)
		read_message(capture, flow, flow->partial, flow->captured, LND_MSG_SIZE, false);
	flow->assembling = false;
	if (packet->opcode == SEND_ONLY) {
		read_message(capture, flow, packet->payload, packet->captured, packet->len, resent);
	} else if (packet->opcode == SEND_FIRST) {
		if (!flow->partial)
			flow->partial = malloc(LND_MSG_SIZE);
		flow->assembling = flow->partial;
		flow->len = 0;
		flow->captured = 0;
		if (flow->assembling)
			assemble(flow, packet);
	}
}
