// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "tests/support/core_raw.h"

#include <stdlib.h>

#define OP(raw, operation, ...) ((raw)->tp->ops->operation((raw)->tp, ##__VA_ARGS__))
#define RAW_INCARNATION		77

struct raw *raw_new(void)
{
	const struct lnd_rail_req req = { .nid = nid_of(THIRD, 0), .service = 987 };
	struct raw *raw = calloc(1, sizeof(*raw));

	if (!raw)
		abort();
	assert_int_equal(lnd_sim_transport_new(rig.sim, &raw->tp), 0);
	lnd_sim_excuse(raw->tp);
	assert_int_equal(OP(raw, rail_open, &req, false, &raw->rail, NULL), 0);
	assert_int_equal(OP(raw, mr_open, raw->rail, &raw->memory, sizeof(raw->memory), true,
			    &raw->mr, NULL),
			 0);
	assert_int_equal(OP(raw, key_open, raw->rail, &raw->key), 0);
	raw->header = (struct lnd_msg){ .magic = LND_MSG_MAGIC,
					.version = LND_WIRE_V2,
					.type = LND_MSG_CONNREQ,
					.len = LND_CONN_MSG_LEN,
					.src_nid = req.nid,
					.src_incarnation = RAW_INCARNATION,
					.dst_nid = nid_of(SERVER, 0),
					.params = { 8, 16, LND_MSG_SIZE } };
	return raw;
}

static void take_in(struct raw *raw, const struct lnd_tp_event *event)
{
	if (event->kind == LND_TP_ESTABLISHED) {
		memcpy(&raw->connack, event->data, LND_CONN_MSG_LEN);
		assert_null(lnd_msg_unpack(&raw->connack, LND_CONN_MSG_LEN));
		raw->header.dst_incarnation = raw->connack.src_incarnation;
		raw->established = true;
	} else if (event->kind == LND_TP_REJECTED) {
		raw->reason = lnd_reject_unpack(event->code, event->data, event->len, &raw->reject);
	} else if (event->kind == LND_TP_RECEIVED && !event->status) {
		assert_null(lnd_msg_unpack(event->tag, event->len));
		raw->received++;
	} else if (event->kind == LND_TP_SENT && !raw->failed_send) {
		raw->failed_send = event->status;
	}
	raw->closed |= event->kind == LND_TP_DISCONNECTED;
}

void raw_run(struct raw *raw)
{
	struct lnd_tp_event event;

	OP(raw, flush);
	for (int i = 0; i < 4; i++) {
		run_for(LND_MSEC);
		while (OP(raw, poll, &event, 1) > 0)
			take_in(raw, &event);
	}
}

void raw_dial(struct raw *raw)
{
	const struct lnd_ep_req req = { .send_slots = 2 * RAW_SENDS,
					.recv_slots = RAW_RECEIVES,
					.retry_count = 5,
					.rnr_retry_count = 6,
					.tos = -1 };

	assert_int_equal(OP(raw, ep_open, raw->rail, NULL, &req, &raw->ep), 0);
	for (union raw_msg *in = raw->memory.in; in < raw->memory.in + RAW_RECEIVES; in++)
		assert_int_equal(OP(raw, recv, raw->ep, in, sizeof(*in), raw->mr, in), 0);
	assert_int_equal(
		OP(raw, connect, raw->ep, nid_of(SERVER, 0), &raw->header, LND_CONN_MSG_LEN), 0);
	raw_run(raw);
}

struct raw *raw_connect(void)
{
	struct raw *raw = raw_new();

	raw_dial(raw);
	assert_true(raw->established);
	return raw;
}

void raw_free(struct raw *raw)
{
	OP(raw, disconnect, raw->ep);
	raw_run(raw);
	OP(raw, ep_destroy, raw->ep);
	OP(raw, key_close, raw->key);
	OP(raw, mr_close, raw->mr);
	OP(raw, rail_close, raw->rail, false);
	lnd_transport_free(raw->tp);
	free(raw);
}

struct lnd_msg *raw_message(struct raw *raw, uint8_t type, const struct xfer *xfer)
{
	struct lnd_msg *msg = &raw->memory.out[raw->sent++].msg;
	struct lnd_lnet_header *lnet = &msg->request.lnet;

	assert_in_range(raw->sent, 1, RAW_SENDS);
	memcpy(msg, &raw->header, LND_HEADER_LEN);
	msg->type = type;
	msg->len = lnd_msg_min_len(type);
	if (!xfer)
		return msg;
	*lnet = (struct lnd_lnet_header){ .dst_nid = msg->dst_nid,
					  .src_nid = msg->src_nid,
					  .src_pid = LND_PID,
					  .handle = { 1, raw->sent },
					  .match_bits = xfer->op.match_bits };
	msg->request.cookie = raw->sent;
	if (xfer->type == LND_OP_PUT) {
		lnet->type = LND_LNET_PUT;
		lnet->payload_len = xfer->op.buffer.len;
		lnet->put.portal = RIG_PORTAL;
	} else {
		lnet->type = LND_LNET_GET;
		lnet->get.portal = RIG_PORTAL;
		lnet->get.sink_len = xfer->op.buffer.len;
	}
	if (type == LND_MSG_IMMEDIATE) {
		memcpy((char *)msg + msg->len, xfer->source, lnet->payload_len);
		msg->len += lnet->payload_len;
	}
	return msg;
}

void raw_write(struct raw *raw, struct lnd_msg *msg, const struct lnd_sink *sink, uint32_t offset,
	       uint32_t len)
{
	struct lnd_send send = { .msg = msg,
				 .msg_mr = raw->mr,
				 .len = msg->len ? msg->len : LND_HEADER_LEN };
	struct lnd_write write = { raw->memory.data, offset, len };

	if (sink) {
		write.to += ((const struct lnd_frag *)(sink + 1))->addr;
		send.writes = &write;
		send.write_count = 1;
		send.write_mr = raw->mr;
		send.write_key = sink->key;
	}
	assert_int_equal(OP(raw, send, raw->ep, &send), 0);
	raw_run(raw);
}

void raw_send(struct raw *raw, struct lnd_msg *msg)
{
	raw_write(raw, msg, NULL, 0, 0);
}

void raw_sink(struct raw *raw, struct lnd_msg *msg, uint32_t count, uint32_t len, uint32_t stride)
{
	struct lnd_sink *sink =
		msg->type == LND_MSG_PUT_ACK ? &msg->put_ack.sink : &msg->request.sink;
	struct lnd_frag *frags = (struct lnd_frag *)(sink + 1);
	struct lnd_exposed exposed;

	assert_int_equal(OP(raw, expose, raw->ep, raw->key, raw->mr, raw->memory.data,
			    sizeof(raw->memory.data), &exposed),
			 0);
	*sink = (struct lnd_sink){ exposed.key, count };
	for (uint32_t i = 0; i < count; i++)
		frags[i] = (struct lnd_frag){ len, exposed.addr + i * stride };
	msg->len += count * sizeof(*frags);
}

struct lnd_msg *raw_last(struct raw *raw, uint8_t type)
{
	for (int i = raw->received; i--;)
		if (raw->memory.in[i].msg.type == type)
			return &raw->memory.in[i].msg;
	return NULL;
}
