// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* NIDs, messages, rejects, ping data, event fields and tunables, as bytes and as text. */
#include "tests/support/test.h"

#include <errno.h>
#include <lnd/lnd.h>

static void nids_read_and_print_as_lustre_does(void **state)
{
	static const char *const bad[] = { "",
					   "10.0.0.2",
					   "10.0.0@o2ib",
					   "10.0.0.256@o2ib",
					   "10.0.0.2@ib",
					   "10.0.0.2@o2ib65536",
					   "10.0.0.2@o2ib-1",
					   "fe80::1@o2ib",
					   "1.2.3.4@gni",
					   "100.100.100.1000@o2ib" };
	struct lnd_error why;
	lnd_nid_t nid;

	assert_int_equal(lnd_nid_parse("10.0.0.2@o2ib3", &nid, NULL), 0);
	assert_int_equal(nid, 0x000500030a000002);
	assert_int_equal(lnd_nid_parse("10.0.0.2@o2ib0", &nid, NULL), 0);
	assert_string_equal(lnd_nid_str(nid).text, "10.0.0.2@o2ib");
	assert_string_equal(lnd_nid_str(LND_NID_LO).text, "0@lo");
	assert_int_equal(lnd_nid_parse("17@kfi2", &nid, NULL), 0);
	assert_int_equal(nid, 0x0010000200000011);
	for (size_t i = 0; i < sizeof(bad) / sizeof(*bad); i++)
		assert_int_equal(lnd_nid_parse(bad[i], &nid, &why), -EINVAL);
	lnd_nid_parse("fe80::1@o2ib", &nid, &why);
	assert_contains(why.text, "IPv6");
}

static void either_checksum_is_accepted(void **state)
{
	struct lnd_msg msg = { LND_MSG_MAGIC,
			       LND_WIRE_V2,
			       LND_MSG_CONNREQ,
			       0,
			       56,
			       0,
			       0x000500000a000001,
			       1,
			       0x000500000a000002,
			       0,
			       .params = { 8, 256, 4096 } };

	assert_int_equal(lnd_msg_checksum(&msg, 56, true), 0x4f66057a);
	assert_int_equal(lnd_msg_checksum(&msg, 56, false), 0xf0e6057a);
	msg.checksum = 0x4f66057a;
	assert_null(lnd_msg_unpack(&msg, 56));
	msg.checksum = 0xf0e6057a;
	assert_null(lnd_msg_unpack(&msg, 56));
	msg.params.queue_depth++;
	assert_string_equal(lnd_msg_unpack(&msg, 56), "bad-checksum");
	assert_string_equal(lnd_msg_unpack(&msg, 55), "bad-length");
	assert_string_equal(lnd_msg_unpack(&msg, 47), "short");
}

static void the_other_byte_order_spares_cookies(void **state)
{
	static const uint8_t big_endian[] = {
		0x0b,	  0xe9,	    0x1b,     0x91,	0,	  0x12,	    0xd4,     3,
		0,	  0,	    0,	      84,	[23] = 1, [31] = 2, [39] = 3, [47] = 4,
		[48] = 5, [56] = 6, [67] = 7, [71] = 1, [75] = 8, [83] = 9
	};
	union {
		struct lnd_msg msg;
		uint8_t bytes[256];
	} in;
	const struct lnd_frag *frag = (const struct lnd_frag *)(in.bytes + 72);

	memcpy(&in, big_endian, sizeof(big_endian));
	assert_null(lnd_msg_unpack(&in.msg, sizeof(big_endian)));
	assert_true(in.msg.src_nid == 1 && in.msg.dst_incarnation == 4 && in.msg.credits == 3);
	assert_true(in.msg.put_ack.src_cookie == 5 && in.msg.put_ack.sink_cookie == 6);
	assert_true(in.msg.put_ack.sink.key == 7 && frag->len == 8 && frag->addr == 9);
	lnd_msg_pack(&in.msg, true, false);
	assert_memory_equal(&in, big_endian, sizeof(big_endian));
}

static void a_reject_is_decoded_only_when_it_is_ours(void **state)
{
	struct lnd_reject reject = { LND_MSG_MAGIC, LND_WIRE_V2, 7, 0, 42, { 8, 257, 4096 } }, out;
	const char zeros[148] = { 0 };
	struct lnd_event ev;

	lnd_reject_swap(&reject);
	assert_int_equal(lnd_reject_unpack(28, &reject, 24, &out), LND_REASON_QUEUE_DEPTH);
	assert_true(out.incarnation == 42 && out.limits.max_frags == 257);
	assert_int_equal(lnd_reject_unpack(8, &reject, 24, &out), LND_REASON_NO_LISTENER);
	assert_int_equal(out.magic, 0);
	assert_int_equal(lnd_reject_unpack(28, zeros, sizeof(zeros), &out), LND_REASON_CM_CONSUMER);
	lnd_reject_swap(&reject);
	reject.version = LND_WIRE_V1;
	reject.reason = 77;
	lnd_event_init(&ev, LND_EV_REJECT);
	lnd_event_set_reject(&ev, 28, &reject, 24);
	assert_true(ev.reason == LND_REASON_UNKNOWN && ev.code == 77 && ev.version == 1);
	assert_false(LND_EVENT_HAS(&ev, queue_depth));
}

static void ping_data_survives_both_orders_and_refuses_to_be_cut(void **state)
{
	struct lnd_ping_info info = { 0x1e, LND_PID, 7, 2, true, { { 11, true }, { 12, false } } },
			     out;
	char data[LND_INLINE_MAX];

	for (int swap = 0; swap < 2; swap++) {
		assert_int_equal(lnd_ping_pack(&info, swap, data), 64);
		assert_memory_equal(data, swap ? "ping" : "gnip", 4);
		assert_int_equal(lnd_ping_unpack(data, 64, &out), 0);
		assert_true(out.sequence == 7 && out.count == 2 && out.liblnd);
		assert_true(out.nis[0].up && !out.nis[1].up && out.nis[1].nid == 12);
		assert_int_equal(lnd_ping_unpack(data, 63, &out), -EPROTO);
	}
}

static void fields_go_to_text_and_back(void **state)
{
	static const char *const cases[][3] = {
		{ "time", "2026-01-31T13:00:00.5+01:00", "2026-01-31T12:00:00.500000000Z" },
		{ "source", "kernel", "kernel" },
		{ "reason", "no-listener", "no-listener" },
		{ "error", "110", "ETIMEDOUT" },
		{ "error", "EPROTO", "EPROTO" },
		{ "error", "1", "EPERM" },
		{ "error", "133", "EHWPOISON" },
		{ "error", "134", "134" },
		{ "retry", "True", "true" },
		{ "peer", "10.0.0.2@o2ib0", "10.0.0.2@o2ib" },
		{ "incarnation", "18446744073709551615", "18446744073709551615" },
		{ "netdev", "a-name-that-is-too-long", "a-name-that-is-" },
		{ "port", "4294967296" },
		{ "port", "-1" },
		{ "port", "1x" },
		{ "reason", "busy" },
		{ "time", "2026-01-31" },
		{ "direction", "" },
	};
	char text[LND_FIELD_CHARS];

	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		enum lnd_field field = lnd_field_named(cases[i][0])->field;
		struct lnd_event ev;

		lnd_event_init(&ev, LND_EV_REJECT);
		assert_int_equal(lnd_event_parse(&ev, field, cases[i][1], NULL),
				 cases[i][2] ? 0 : -EINVAL);
		assert_int_equal(lnd_event_format(&ev, field, text),
				 cases[i][2] ? (int)strlen(cases[i][2]) : -ENOENT);
		if (cases[i][2])
			assert_string_equal(text, cases[i][2]);
	}
}

static void a_tunable_out_of_range_is_refused_with_the_range(void **state)
{
	struct lnd_tunables tunables;
	struct lnd_error why;

	lnd_tunables_init(&tunables, sizeof(tunables));
	assert_true(tunables.peer_credits == 8 && tunables.service == 987 && tunables.tos == -1);
	assert_int_equal(lnd_tunables_check(&tunables, &why), 0);
	assert_int_equal(lnd_tunables_set(&tunables, "peer_credits", "256", &why), -ERANGE);
	assert_contains(why.text, "from 8 to 255");
	assert_int_equal(lnd_tunables_set(&tunables, "peer_credit", "8", &why), -ENOENT);
	assert_int_equal(lnd_tunables_set(&tunables, "race", "yes", &why), -ERANGE);
	assert_int_equal(lnd_tunables_set(&tunables, "cksum", "Yes", &why), 0);
	assert_int_equal(tunables.cksum, 1);
	assert_int_equal(lnd_tunables_set(&tunables, "peer_credits_hiw", "8", &why), 0);
	assert_int_equal(lnd_tunables_check(&tunables, &why), -ERANGE);
	assert_contains(why.text, "from 4 to 7");
	tunables.sz = offsetof(struct lnd_tunables, peer_credits_hiw); /* an older caller */
	assert_int_equal(lnd_tunables_check(&tunables, &why), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(nids_read_and_print_as_lustre_does),
		cmocka_unit_test(either_checksum_is_accepted),
		cmocka_unit_test(the_other_byte_order_spares_cookies),
		cmocka_unit_test(a_reject_is_decoded_only_when_it_is_ours),
		cmocka_unit_test(ping_data_survives_both_orders_and_refuses_to_be_cut),
		cmocka_unit_test(fields_go_to_text_and_back),
		cmocka_unit_test(a_tunable_out_of_range_is_refused_with_the_range),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
