// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Against a peer that is not liblnd: one that behaves as a kernel does, and one that misbehaves. */
#include "tests/support/core_raw.h"

static struct raw *raw;

static int connected(void **state)
{
	rig_start(0);
	host_start(CLIENT, 1, "");
	host_start(SERVER, 1, "lnet_peer_discovery_disabled=1");
	raw = raw_connect();
	return 0;
}

static int disconnected(void **state)
{
	raw_free(raw);
	rig_stop();
	return 0;
}

#define RAW_TEST(test) cmocka_unit_test_setup_teardown(test, connected, disconnected)

static struct xfer *offered(enum lnd_op_type type, uint32_t size)
{
	struct xfer *xfer = xfer_new(SERVER, type, size);

	xfer_offer(xfer, SERVER);
	return xfer;
}

static struct xfer *sent_to_raw(enum lnd_op_type type, uint32_t size)
{
	struct xfer *xfer = xfer_start(SERVER, THIRD, type, size);

	raw_run(raw);
	return xfer;
}

static struct lnd_msg *done_message(uint8_t type, uint64_t cookie, int32_t status)
{
	struct lnd_msg *msg = raw_message(raw, type, NULL);

	msg->done.cookie = cookie;
	msg->done.status = status;
	return msg;
}

static void grant_sink(uint32_t count, uint32_t len, uint32_t stride)
{
	struct lnd_msg *ack = raw_message(raw, LND_MSG_PUT_ACK, NULL);

	ack->put_ack.src_cookie = raw_last(raw, LND_MSG_PUT_REQ)->request.cookie;
	raw_sink(raw, ack, count, len, stride);
	raw_send(raw, ack);
}

static void a_sink_in_fragments_gets_each_its_bytes(void **state)
{
	struct xfer *put = sent_to_raw(LND_OP_PUT, 16 * 500);

	grant_sink(16, 500, 1000);
	assert_int_equal(raw_last(raw, LND_MSG_PUT_DONE)->done.status, 8000);
	for (int i = 0; i < 16; i++) {
		assert_memory_equal(raw->memory.data + i * 1000, put->source + i * 500, 500);
		assert_int_equal(raw->memory.data[i * 1000 + 500], 0);
	}
}

static void more_fragments_than_agreed_are_joined_or_fail_alone(void **state)
{
	struct xfer *get = offered(LND_OP_GET, 257 * 32);
	struct lnd_msg *request = raw_message(raw, LND_MSG_GET_REQ, get);
	struct xfer *put;

	raw_sink(raw, request, 257, 32, 32);
	raw_send(raw, request);
	assert_int_equal(raw_last(raw, LND_MSG_GET_DONE)->done.status, 257 * 32);
	assert_memory_equal(raw->memory.data, get->source, 257 * 32);
	assert_int_equal(get->arrivals, 1);
	raw_free(raw);
	raw = raw_connect();
	put = sent_to_raw(LND_OP_PUT, 17 * 500);
	grant_sink(17, 500, 1000);
	assert_int_equal(raw_last(raw, LND_MSG_PUT_DONE)->done.status, -EMSGSIZE);
	assert_failed(put, -EMSGSIZE, false);
	assert_false(raw->closed);
}

static void a_sink_larger_than_the_payload_gets_no_data(void **state)
{
	struct xfer *put = sent_to_raw(LND_OP_PUT, 8000);

	grant_sink(1, 8001, 0);
	assert_int_equal(raw_last(raw, LND_MSG_PUT_DONE)->done.status, -EPROTO);
	assert_int_equal(raw->memory.data[1], 0);
	assert_failed(put, -EPROTO, false);
}

static void what_nothing_matches_is_dropped_as_lnet_does(void **state)
{
	struct lnd_msg *get = raw_message(raw, LND_MSG_GET_REQ, xfer_new(SERVER, LND_OP_GET, 8000));

	raw_sink(raw, get, 1, 8000, 0);
	raw_send(raw, get);
	raw_send(raw, raw_message(raw, LND_MSG_PUT_REQ, xfer_new(SERVER, LND_OP_PUT, 8000)));
	raw_send(raw, raw_message(raw, LND_MSG_IMMEDIATE, xfer_new(SERVER, LND_OP_PUT, 8)));
	assert_int_equal(raw_last(raw, LND_MSG_GET_DONE)->done.status, -ENODATA);
	assert_int_equal(raw_last(raw, LND_MSG_PUT_NAK)->done.status, 0);
	assert_null(raw_last(raw, LND_MSG_IMMEDIATE));
	assert_int_equal(host_info(SERVER).unmatched, 3);
}

static void a_put_cut_to_nothing_gets_a_nak_and_its_ack(void **state)
{
	struct xfer *put = xfer_new(SERVER, LND_OP_PUT, 8000);

	put->offer.buffer.len = 0;
	put->offer.flags |= LND_MATCH_TRUNCATE;
	xfer_offer(put, SERVER);
	raw_send(raw, raw_message(raw, LND_MSG_PUT_REQ, put));
	assert_non_null(raw_last(raw, LND_MSG_PUT_NAK));
	assert_int_equal(raw_last(raw, LND_MSG_IMMEDIATE)->request.lnet.type, LND_LNET_ACK);
}

static void a_large_get_of_unknown_length_is_answered_by_a_put(void **state)
{
	struct xfer *get = sent_to_raw(LND_OP_GET, 8000);
	const struct lnd_msg *request = raw_last(raw, LND_MSG_IMMEDIATE);
	struct lnd_msg *reply = raw_message(raw, LND_MSG_PUT_REQ, get);
	const struct lnd_msg *ack;

	reply->request.lnet.type = LND_LNET_REPLY;
	reply->request.lnet.payload_len = 5000;
	memcpy(&reply->request.lnet.handle, &request->request.lnet.handle,
	       sizeof(request->request.lnet.handle));
	raw_send(raw, reply);
	ack = raw_last(raw, LND_MSG_PUT_ACK);
	memcpy(raw->memory.data, get->source, 5000);
	raw_write(raw, done_message(LND_MSG_PUT_DONE, ack->put_ack.sink_cookie, 5000),
		  &ack->put_ack.sink, 0, 5000);
	assert_int_equal(get->done.len, 5000);
	assert_memory_equal(get->sink, get->source, 5000);
}

static void a_routed_get_is_answered_by_a_put(void **state)
{
	struct xfer *get = offered(LND_OP_GET, 8000);

	raw_send(raw, raw_message(raw, LND_MSG_IMMEDIATE, get));
	assert_int_equal(raw_last(raw, LND_MSG_PUT_REQ)->request.lnet.type, LND_LNET_REPLY);
	grant_sink(1, 8000, 0);
	assert_memory_equal(raw->memory.data, get->source, 8000);
	assert_int_equal(get->arrived.len, 8000);
}

static void a_write_outside_the_sink_or_after_its_end_is_refused(void **state)
{
	for (int late = 0; late < 2; late++) {
		struct xfer *put = xfer_new(SERVER, LND_OP_PUT, 16 * KIB);
		const struct lnd_msg *ack;
		struct lnd_region *region;

		/* The region goes on past the sink, but its key never leaves the node. */
		assert_int_equal(
			lnd_region_new(rig.hosts[SERVER].node, put->sink, 16 * KIB, &region, NULL),
			0);
		put->offer.buffer.region = region;
		put->op.buffer.len = 8000;
		xfer_offer(put, SERVER);
		raw_send(raw, raw_message(raw, LND_MSG_PUT_REQ, put));
		ack = raw_last(raw, LND_MSG_PUT_ACK);
		if (late)
			raw_send(raw,
				 done_message(LND_MSG_PUT_DONE, ack->put_ack.sink_cookie, 8000));
		memset(raw->memory.data, 0xee, 8);
		raw_write(raw, raw_message(raw, LND_MSG_NOOP, NULL), &ack->put_ack.sink,
			  late ? 0 : 7996, 8);
		assert_int_equal(raw->failed_send, -EACCES);
		assert_null(memchr(put->sink, 0xee, 16 * KIB));
		raw_free(raw);
		raw = raw_connect();
	}
}

static void an_operation_to_a_kernel_is_never_resent(void **state)
{
	struct xfer *put = sent_to_raw(LND_OP_PUT, 8);

	assert_false(raw_last(raw, LND_MSG_IMMEDIATE)->request.lnet.handle[0] >> 63);
	raw_free(raw);
	raw = raw_connect();
	assert_failed(put, -ECONNABORTED, true);
	assert_int_equal(raw->received, 0);
}

static const char *const defects[] = { "bad-magic",	  "bad-version",      "bad-length",
				       "bad-checksum",	  "bad-source",	      "bad-type",
				       "bad-frags",	  "wrong-nid",	      "wrong-incarnation",
				       "unexpected-type", "too-many-credits", "unknown-cookie",
				       "bad-status",	  "bad-lnet-type",    "bad-payload-length",
				       "credit-overrun" };

static void misbehave(const char *defect, const struct xfer *put)
{
	struct lnd_msg *msg = raw_message(raw, LND_MSG_IMMEDIATE, xfer_new(SERVER, LND_OP_PUT, 8));

	msg->magic += !strcmp(defect, "bad-magic");
	msg->version += !strcmp(defect, "bad-version");
	msg->checksum += !strcmp(defect, "bad-checksum");
	msg->src_nid += !strcmp(defect, "wrong-nid");
	msg->dst_incarnation += !strcmp(defect, "wrong-incarnation");
	msg->credits = strcmp(defect, "too-many-credits") ? 0 : 9;
	msg->request.lnet.payload_len += !strcmp(defect, "bad-payload-length");
	if (!strcmp(defect, "bad-length"))
		msg->len = LND_IMMEDIATE_LEN - 1;
	else if (!strcmp(defect, "bad-source"))
		msg->src_nid = LND_NID_ANY;
	else if (!strcmp(defect, "bad-type"))
		msg->type = 0xd8;
	else if (!strcmp(defect, "bad-frags"))
		msg = raw_message(raw, LND_MSG_PUT_ACK, NULL);
	else if (!strcmp(defect, "unexpected-type"))
		msg->type = LND_MSG_CONNREQ;
	else if (!strcmp(defect, "bad-lnet-type"))
		msg->request.lnet.type = 4;
	else if (!strcmp(defect, "unknown-cookie")) /* a cookie that awaits another answer */
		msg = done_message(LND_MSG_GET_DONE, raw_last(raw, LND_MSG_PUT_REQ)->request.cookie,
				   0);
	else if (!strcmp(defect, "bad-status"))
		msg = done_message(LND_MSG_PUT_DONE,
				   raw_last(raw, LND_MSG_PUT_ACK)->put_ack.sink_cookie, 8001);
	/* A PUT_REQ keeps its credit until PUT_DONE, and one is spent already. */
	for (int i = 0; i < 7 && !strcmp(defect, "credit-overrun"); i++)
		raw_send(raw, raw_message(raw, LND_MSG_PUT_REQ, put));
	raw_send(raw, msg);
}

static void a_bad_message_closes_that_connection_alone(void **state)
{
	for (size_t i = 0; i < sizeof(defects) / sizeof(*defects); i++) {
		struct xfer *incoming = offered(LND_OP_PUT, 8000);
		struct xfer *pending[8];
		struct xfer *bystander;

		raw_send(raw, raw_message(raw, LND_MSG_PUT_REQ, incoming));
		for (int k = 0; k < 8; k++)
			pending[k] = sent_to_raw(k & 1 ? LND_OP_GET : LND_OP_PUT, k & 2 ? 8 : 8000);
		bystander = xfer_start(CLIENT, SERVER, LND_OP_PUT, MIB);
		misbehave(defects[i], incoming);
		assert_true(raw->closed);
		assert_string_equal(last_seen(SERVER, "protocol-error")->cause, defects[i]);
		for (int k = 0; k < 8; k++) {
			assert_int_equal(pending[k]->completions, 1);
			assert_int_equal(pending[k]->done.status, -EPROTO);
		}
		assert_int_equal(incoming->arrived.status, -EPROTO);
		assert_int_equal(host_info(SERVER).ops + host_info(SERVER).incoming, 0);
		assert_delivered(bystander);
		assert_int_equal(seen(CLIENT, "conn-down"), 0);
		raw_free(raw);
		raw = raw_connect();
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RAW_TEST(a_sink_in_fragments_gets_each_its_bytes),
		RAW_TEST(more_fragments_than_agreed_are_joined_or_fail_alone),
		RAW_TEST(a_sink_larger_than_the_payload_gets_no_data),
		RAW_TEST(what_nothing_matches_is_dropped_as_lnet_does),
		RAW_TEST(a_put_cut_to_nothing_gets_a_nak_and_its_ack),
		RAW_TEST(a_large_get_of_unknown_length_is_answered_by_a_put),
		RAW_TEST(a_routed_get_is_answered_by_a_put),
		RAW_TEST(a_write_outside_the_sink_or_after_its_end_is_refused),
		RAW_TEST(an_operation_to_a_kernel_is_never_resent),
		RAW_TEST(a_bad_message_closes_that_connection_alone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
