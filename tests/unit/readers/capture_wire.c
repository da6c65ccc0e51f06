// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* What the kernel sent decodes to the known values, and our encoder gives the same bytes back. */
#include "readers/source.h"
#include "tests/support/test.h"

#include <lnd/wire.h>
#include <stdio.h>

struct tally {
	unsigned int types[256], bad_sums;
	uint32_t sums[256];
	char handshake[256];
};

union message {
	struct lnd_msg msg;
	uint8_t bytes[LND_MSG_SIZE];
};

static void copy_lnet(struct lnd_lnet_header *to, const struct lnd_lnet_header *from)
{
	/* The kernel leaves old bytes in the fields that a type does not use; take the widest. */
	*to = (struct lnd_lnet_header){
		.dst_nid = from->dst_nid,
		.src_nid = from->src_nid,
		.dst_pid = from->dst_pid,
		.src_pid = from->src_pid,
		.type = from->type,
		.payload_len = from->payload_len,
		.handle = { from->handle[0], from->handle[1] },
		.match_bits = from->match_bits,
		.put = { from->put.user_data, from->put.portal, from->put.offset },
	};
}

/* Returns the length of the fragments. */
static uint32_t copy_sink(struct lnd_sink *to, const struct lnd_sink *from)
{
	const struct lnd_frag *frags = (const struct lnd_frag *)(from + 1);

	*to = (struct lnd_sink){ from->key, from->count };
	for (uint32_t i = 0; i < from->count; i++)
		((struct lnd_frag *)(to + 1))[i] = (struct lnd_frag){ frags[i].len, frags[i].addr };
	return from->count * sizeof(*frags);
}

/* Field by field, with the length worked out anew. */
static void rebuild(union message *out, const union message *decoded)
{
	const struct lnd_msg *from = &decoded->msg;
	struct lnd_msg *to = &out->msg;

	*to = (struct lnd_msg){ .magic = LND_MSG_MAGIC,
				.version = LND_WIRE_V2,
				.type = from->type,
				.credits = from->credits,
				.len = lnd_msg_min_len(from->type),
				.src_nid = from->src_nid,
				.src_incarnation = from->src_incarnation,
				.dst_nid = from->dst_nid,
				.dst_incarnation = from->dst_incarnation };
	if (from->type == LND_MSG_CONNREQ || from->type == LND_MSG_CONNACK) {
		to->params = (struct lnd_conn_params){ from->params.queue_depth,
						       from->params.max_frags, LND_MSG_SIZE };
	} else if (from->type == LND_MSG_IMMEDIATE) {
		copy_lnet(&to->request.lnet, &from->request.lnet);
		memcpy(out->bytes + to->len, decoded->bytes + to->len,
		       from->request.lnet.payload_len);
		to->len += from->request.lnet.payload_len;
	} else if (from->type == LND_MSG_PUT_REQ || from->type == LND_MSG_GET_REQ) {
		copy_lnet(&to->request.lnet, &from->request.lnet);
		to->request.cookie = from->request.cookie;
		if (from->type == LND_MSG_GET_REQ)
			to->len += copy_sink(&to->request.sink, &from->request.sink);
	} else if (from->type == LND_MSG_PUT_ACK) {
		to->put_ack.src_cookie = from->put_ack.src_cookie;
		to->put_ack.sink_cookie = from->put_ack.sink_cookie;
		to->len += copy_sink(&to->put_ack.sink, &from->put_ack.sink);
	} else if (from->type != LND_MSG_NOOP) {
		to->done.cookie = from->done.cookie;
		to->done.status = from->done.status;
	}
}

static void check_message(const struct source_event *item, struct tally *tally)
{
	union message decoded = { 0 }, again = { 0 };
	const char *defect;
	uint32_t sum;

	memcpy(decoded.bytes, item->bytes, item->size);
	sum = decoded.msg.checksum;
	defect = lnd_msg_unpack(&decoded.msg, item->size);
	if (defect) {
		assert_string_equal(defect, "bad-checksum");
		tally->bad_sums++;
		decoded.msg.checksum = 0;
		assert_null(lnd_msg_unpack(&decoded.msg, item->size));
	}
	tally->types[decoded.msg.type]++;
	tally->sums[decoded.msg.type] = sum;
	rebuild(&again, &decoded);
	lnd_msg_pack(&again.msg, false, sum && !defect);
	/* No encoder can arrive at a wrong sum. */
	if (defect)
		again.msg.checksum = sum;
	assert_int_equal(again.msg.len, item->size);
	assert_memory_equal(again.bytes, item->bytes, item->size);
}

static void check_reject(const struct source_event *item)
{
	const struct lnd_event *ev = &item->event;
	struct lnd_reject again = { LND_MSG_MAGIC, LND_WIRE_V2, ev->reason };

	if (LND_EVENT_HAS(ev, incarnation)) {
		again.incarnation = ev->incarnation;
		again.limits = (struct lnd_conn_params){ ev->queue_depth, ev->max_frags, 0 };
	}
	again.limits.max_msg_size = LND_MSG_SIZE;
	assert_int_equal(item->size, sizeof(again));
	assert_memory_equal(&again, item->bytes, sizeof(again));
}

static void note_handshake(const struct lnd_event *ev, char *text, size_t size)
{
	if (ev->kind == LND_EV_REJECT)
		snprintf(text + strlen(text), size - strlen(text), "%u %s", ev->cm_reason,
			 lnd_reason_name(ev->reason));
	else
		snprintf(text + strlen(text), size - strlen(text), "%s",
			 lnd_kind_name(ev->kind) + 5);
	if (LND_EVENT_HAS(ev, queue_depth))
		snprintf(text + strlen(text), size - strlen(text), " %u/%u", ev->queue_depth,
			 ev->max_frags);
	snprintf(text + strlen(text), size - strlen(text), "; ");
}

static struct tally read_capture(const char *name)
{
	const struct source_event *item;
	struct tally tally = { 0 };
	struct source *source;
	char path[128];
	int got;

	snprintf(path, sizeof(path), "tests/data/lustre-2.17/%s.pcap", name);
	assert_int_equal(
		source_open(path, &(struct source_options){ .messages = true }, &source, NULL), 0);
	while ((got = source_next(source, &item, NULL)) > 0) {
		if (item->event.kind >= LND_EV_CONN_REQUEST && item->event.kind <= LND_EV_REJECT)
			note_handshake(&item->event, tally.handshake, sizeof(tally.handshake));
		if (item->bytes && item->event.kind == LND_EV_REJECT)
			check_reject(item);
		else if (item->bytes)
			check_message(item, &tally);
		else
			assert_int_not_equal(item->event.kind, LND_EV_MESSAGE);
	}
	assert_int_equal(got, 0);
	assert_string_equal(source_totals(source)->warning.text, "");
	source_close(source);
	return tally;
}

static void handshakes_decode_to_the_known_values(void **state)
{
	struct tally tally = read_capture("queue-depth");

	assert_string_equal(tally.handshake,
			    "request 32/257; 28 queue-depth 8/257; request 8/257; accept 8/257; ");
	assert_int_equal(tally.types[LND_MSG_IMMEDIATE], 8);
	assert_string_equal(read_capture("no-listener").handshake,
			    "request 8/257; 8 no-listener; ");
	assert_string_equal(read_capture("wrong-net").handshake, "request 8/257; 28 fatal; ");
	tally = read_capture("stale");
	assert_string_equal(
		tally.handshake,
		"request 8/257; accept 8/257; request 8/257; 28 stale 8/257; request 8/257; accept 8/257; ");
	assert_int_equal(tally.types[LND_MSG_NOOP], 3);
}

static void only_the_kernels_reply_has_a_bad_sum(void **state)
{
	struct tally tally = read_capture("checksum");

	assert_int_equal(tally.sums[LND_MSG_CONNREQ], 0x73460186);
	assert_int_equal(tally.sums[LND_MSG_CONNACK], 0xd2d4a9e8);
	assert_int_equal(tally.types[LND_MSG_IMMEDIATE], 2);
	assert_int_equal(tally.bad_sums, 1);
}

static void bulk_traffic_has_the_known_counts(void **state)
{
	struct tally tally = read_capture("bulk");

	assert_int_equal(tally.types[LND_MSG_IMMEDIATE], 666);
	assert_int_equal(tally.types[LND_MSG_GET_REQ], 18);
	assert_int_equal(tally.types[LND_MSG_GET_DONE], 18);
	assert_int_equal(tally.types[LND_MSG_PUT_REQ], 18);
	assert_int_equal(tally.types[LND_MSG_PUT_ACK], 18);
	assert_int_equal(tally.types[LND_MSG_PUT_DONE], 18);
	assert_int_equal(tally.types[LND_MSG_NOOP], 4);
	assert_int_equal(tally.bad_sums, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(handshakes_decode_to_the_known_values),
		cmocka_unit_test(only_the_kernels_reply_has_a_bad_sum),
		cmocka_unit_test(bulk_traffic_has_the_known_counts),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
