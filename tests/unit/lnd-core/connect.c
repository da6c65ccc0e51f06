// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Negotiation, rejects and the rest of connecting. */
#include "tests/support/core_raw.h"

#include <stdio.h>
#include <sys/param.h>

static void every_pair_of_depths_agrees_on_the_lower(void **state)
{
	for (uint16_t a = 8; a <= 255; a++) {
		for (uint16_t b = 8; b <= 255; b++) {
			const struct lnd_limits dialler = { 2, a, 256, 257 },
						listener = { 2, b, 256, 257 };
			struct lnd_handshake handshake;

			lnd_negotiate(&dialler, &listener, &handshake);
			assert_true(handshake.connects);
			assert_int_equal(handshake.last.queue_depth, MIN(a, b));
			assert_int_equal(handshake.reject_count, a > b);
			assert_int_equal(handshake.rejects[0], a > b ? LND_REASON_QUEUE_DEPTH : 0);
		}
	}
}

/* Every kind of message both ways, with more in flight than any credit allows. */
static void saturate(int inflight)
{
	struct stream streams[8];

	for (int i = 0; i < 8; i++)
		stream_start(&streams[i], i & 1, !(i & 1), i & 2 ? LND_OP_GET : LND_OP_PUT,
			     i & 4 ? 4000 : 16, inflight);
	for (int i = 0; i < 8; i++) {
		for (int ms = 0; ms < 100 && streams[i].succeeded <= (uint64_t)inflight; ms++)
			run_for(LND_MSEC / 4);
		assert_true(streams[i].succeeded > (uint64_t)inflight);
	}
	for (int i = 0; i < 8; i++)
		streams[i].stopped = true;
	for (int i = 0; i < 8; i++)
		stream_finish(&streams[i]);
	assert_int_equal(seen(CLIENT, "conn-down") + seen(SERVER, "conn-down"), 0);
}

struct side {
	int depth, frags, version;
};

static void start_side(int host, struct side side)
{
	char settings[128];

	snprintf(settings, sizeof(settings), "peer_credits=%d max_frags=%d version=%d", side.depth,
		 side.frags, side.version);
	host_start(host, 1, settings);
}

static void check_pairing(struct side a, struct side b)
{
	bool v1 = a.version == 1 || b.version == 1;
	struct lnd_conn_info conn;
	struct xfer *first;

	rig_start(0);
	start_side(CLIENT, a);
	start_side(SERVER, b);
	first = xfer_start(CLIENT, SERVER, LND_OP_PUT, 8);
	run_for(10 * LND_MSEC);
	if (v1 && a.frags > b.frags) {
		assert_failed(first, -ECONNREFUSED, false);
		assert_int_equal(seen(CLIENT, "conn-failed reason=fatal"), 1);
	} else {
		assert_delivered(first);
		assert_int_equal(seen(CLIENT, "reject reason=queue-depth"),
				 !v1 && a.depth > b.depth);
		assert_int_equal(seen(CLIENT, "reject reason=max-frags"), a.frags > b.frags);
		for (int host = CLIENT; host <= SERVER; host++) {
			assert_int_equal(conns_on(host, 0, &conn), 1);
			assert_int_equal(conn.version, v1 ? 1 : 2);
			assert_int_equal(conn.queue_depth, v1 ? 8 : MIN(a.depth, b.depth));
			assert_int_equal(conn.max_frags, MIN(a.frags, b.frags));
		}
		saturate((int)conn.queue_depth / 2 + 2);
	}
	rig_stop();
}

static void all_settings_connect_as_agreed_and_never_deadlock(void **state)
{
	static const int depths[] = { 8, 9, 32, 128, 255 }, frags[] = { 1, 16, 256, 257 };

	/* 25 and 16 share no factor, so this meets every pair of depths with every pair of limits.
	 */
	for (int i = 0; i < 25 * 16; i++)
		for (int versions = 0; versions < (i < 48 ? 4 : 1); versions++)
			check_pairing(
				(struct side){ depths[i % 25 / 5], frags[i % 16 / 4],
					       2 - (versions & 1) },
				(struct side){ depths[i % 5], frags[i % 4], 2 - (versions >> 1) });
}

static void start_on_small_device(uint32_t slots, int small_host)
{
	const struct lnd_sim_port_opts port = { .sz = sizeof(port), .max_slots = slots };

	assert_int_equal(lnd_sim_port_add(rig.sim, nid_of(small_host, 0), &port, NULL), 0);
	host_start(CLIENT, 1, "peer_credits=128 max_frags=16");
	host_start(SERVER, 1, "peer_credits=128 max_frags=16");
}

static void a_depth_is_lowered_until_the_device_holds_it(void **state)
{
	for (int small = CLIENT; small <= SERVER; small++) {
		rig_start(0);
		start_on_small_device(28, small);
		xfer_start(CLIENT, SERVER, LND_OP_PUT, 8);
		run_for(LND_MSEC);
		assert_int_equal(seen(small, "depth-lowered offered_depth=128 queue_depth=2"), 1);
		assert_int_equal(seen(!small, "conn-up queue_depth=2 hiw=1"), 1);
		saturate(8);
		rig_stop();
	}
}

static void a_device_that_cannot_hold_two_is_given_up(void **state)
{
	struct xfer *put;

	start_on_small_device(24, CLIENT);
	put = xfer_start(CLIENT, SERVER, LND_OP_PUT, 8);
	run_for(LND_MSEC);
	assert_failed(put, -ENOMEM, false);
	assert_int_equal(seen(CLIENT, "conn-failed cause=device-too-small"), 1);
}

static void tiny_pools_slow_traffic_but_never_stop_it(void **state)
{
	for (int version = 1; version <= 2; version++) {
		rig_start(0);
		pair_start(1, version == 1 ? "version=1 ntx=8 fmr_pool_size=2" :
					     "peer_credits=32 ntx=8 fmr_pool_size=2");
		saturate(32);
		assert_true(seen(CLIENT, "pool name=descriptors cause=exhausted limit=8"));
		assert_true(seen(CLIENT, "pool name=keys cause=exhausted limit=2"));
		rig_stop();
	}
}

static void either_byte_order_and_checksums_are_understood(void **state)
{
	host_start(CLIENT, 1, "peer_credits=32 cksum=1");
	host_start(SERVER, 1, "swap_bytes=1 cksum=1");
	saturate(4);
	assert_int_equal(seen(CLIENT, "reject reason=queue-depth queue_depth=8"), 1);
}

static void the_agreed_depth_is_remembered_and_scales_the_mark(void **state)
{
	host_start(CLIENT, 1, "peer_credits=32 peer_credits_hiw=20");
	host_start(SERVER, 1, "");
	for (int round = 0; round < 2; round++) {
		xfer_start(CLIENT, SERVER, LND_OP_PUT, 8);
		run_for(LND_MSEC);
		inject(CLIENT, .kind = LND_FAULT_DISCONNECT);
		run_for(LND_MSEC);
	}
	assert_int_equal(seen(CLIENT, "conn-up queue_depth=8 hiw=5"), 2);
	assert_int_equal(seen(CLIENT, "reject"), 1);
}

static void a_fixed_fragment_count_adapts_in_neither_role(void **state)
{
	struct xfer *to_fixed, *from_fixed;

	host_start(CLIENT, 1, "max_frags=16");
	host_start(SERVER, 1, "map_on_demand=0");
	to_fixed = xfer_start(CLIENT, SERVER, LND_OP_PUT, 8);
	from_fixed = xfer_start(SERVER, CLIENT, LND_OP_PUT, 8);
	run_for(LND_MSEC);
	assert_failed(to_fixed, -ECONNREFUSED, false);
	assert_failed(from_fixed, -ECONNREFUSED, false);
	assert_int_equal(
		seen(CLIENT,
		     "reject direction=received reason=max-frags max_frags=256 retry=false"),
		1);
	assert_int_equal(
		seen(SERVER, "reject direction=received reason=max-frags max_frags=16 retry=false"),
		1);
}

static void each_reject_reason_is_retried_or_not(void **state)
{
	static const char *const reasons[] = { "race",	"stale",      "stale-conn", "no-resources",
					       "fatal", "service-id", "too-early" };

	for (size_t i = 0; i < sizeof(reasons) / sizeof(*reasons); i++) {
		struct xfer *put;

		rig_start(0);
		host_start(CLIENT, 1, "");
		host_start(SERVER, 1, "");
		inject(SERVER, .kind = LND_FAULT_REJECT, .value = reasons[i], .count = 1);
		put = xfer_start(CLIENT, SERVER, LND_OP_PUT, 8);
		run_for(LND_SEC);
		if (i < 3)
			assert_delivered(put);
		else
			assert_failed(put, -ECONNREFUSED, false);
		assert_string_equal(lnd_reason_name(last_seen(CLIENT, "reject")->reason),
				    reasons[i]);
		rig_stop();
	}
}

static void retries_slow_to_one_a_second_after_ten(void **state)
{
	host_start(CLIENT, 1, "");
	host_start(SERVER, 1, "");
	inject(SERVER, .kind = LND_FAULT_REJECT, .value = "race");
	xfer_start(CLIENT, SERVER, LND_OP_PUT, 8);
	run_for(LND_SEC / 2);
	assert_int_equal(seen(CLIENT, "reject"), 11);
	run_for(3 * LND_SEC);
	assert_int_equal(seen(CLIENT, "reject"), 14);
}

static void no_listener_fails_at_once_and_backs_off(void **state)
{
	struct xfer *put;

	host_start(CLIENT, 1, "");
	host_start(SERVER, 1, "service=988");
	for (int i = 0; i < 6; i++) {
		put = xfer_start(CLIENT, SERVER, LND_OP_PUT, 8);
		while (!put->completions)
			run_for(100 * LND_USEC);
		assert_failed(put, -EHOSTUNREACH, false);
	}
	assert_int_equal(seen(CLIENT, "reject reason=no-listener cm_reason=8"), 6);
	assert_in_range(put->took, 7 * LND_MSEC, 9 * LND_MSEC);
}

static void a_connect_that_hangs_is_given_up_after_12_seconds(void **state)
{
	struct xfer *put;

	host_start(CLIENT, 1, "");
	host_start(SERVER, 1, "");
	inject(CLIENT, .kind = LND_FAULT_HOLD_CONNECT);
	put = xfer_start(CLIENT, SERVER, LND_OP_PUT, 8);
	run_for(20 * LND_SEC);
	assert_failed(put, -ETIMEDOUT, false);
	assert_in_range(put->took, 12 * LND_SEC, 12 * LND_SEC + LND_MSEC);
}

static void simultaneous_connects_race_only_if_asked_to(void **state)
{
	for (int race = 0; race <= 1; race++) {
		struct xfer *there, *back;

		rig_start(0);
		host_start(CLIENT, 1, race ? "race=kernel" : "");
		host_start(SERVER, 1, race ? "race=kernel" : "");
		there = xfer_start(CLIENT, SERVER, LND_OP_PUT, 8);
		back = xfer_start(SERVER, CLIENT, LND_OP_PUT, 8);
		run_for(LND_SEC);
		assert_delivered(there);
		assert_delivered(back);
		assert_int_equal(seen(SERVER, "reject direction=sent reason=race"), race);
		assert_int_equal(conns_on(CLIENT, 0, NULL), 2 - race);
		rig_stop();
	}
}

static void sends_rotate_over_conns_per_peer(void **state)
{
	struct lnd_conn_info last;

	pair_start(1, "conns_per_peer=4");
	assert_int_equal(conns_on(CLIENT, 0, NULL), 4);
	for (int i = 0; i < 8; i++)
		xfer_start(CLIENT, SERVER, LND_OP_PUT, 8);
	conns_on(CLIENT, 0, &last);
	assert_int_equal(last.pending, 2);
	run_for(LND_MSEC);
}

static void a_privileged_port_can_be_required(void **state)
{
	struct xfer *plain, *privileged;

	host_start(SERVER, 1, "require_privileged_port=1");
	host_start(CLIENT, 1, "use_privileged_port=0");
	host_start(THIRD, 1, "");
	plain = xfer_start(CLIENT, SERVER, LND_OP_PUT, 8);
	privileged = xfer_start(THIRD, SERVER, LND_OP_PUT, 8);
	run_for(LND_MSEC);
	assert_failed(plain, -ECONNREFUSED, false);
	assert_delivered(privileged);
	assert_int_equal(seen(SERVER, "reject reason=fatal cause=unprivileged-port"), 1);
	assert_false(LND_EVENT_HAS(last_seen(CLIENT, "reject"), incarnation));
}

static void a_peer_that_restarts_unseen_is_stale_once(void **state)
{
	struct xfer *put;

	pair_start(1, "");
	lnd_sim_set_loss(rig.sim, nid_of(CLIENT, 0), 1);
	host_stop(CLIENT);
	run_for(90 * LND_SEC);
	lnd_sim_set_loss(rig.sim, nid_of(CLIENT, 0), 0);
	host_start(CLIENT, 1, "");
	put = xfer_start(CLIENT, SERVER, LND_OP_PUT, 8);
	run_for(LND_SEC);
	assert_delivered(put);
	assert_int_equal(seen(SERVER, "reject reason=stale"), 1);
	assert_int_equal(seen(SERVER, "peer-restarted"), 1);
	assert_int_equal(conns_on(SERVER, 0, NULL), 1);
}

static void a_bad_request_is_refused_with_its_cause(void **state)
{
	static const char *const causes[] = { "bad-magic", "wrong-nid", "unexpected-type",
					      "message-size", "bad-terms" };

	host_start(SERVER, 1, "");
	for (int i = 0; i < 5; i++) {
		struct raw *raw = raw_new();

		raw->header.magic += i == 0;
		raw->header.dst_nid += i == 1;
		raw->header.type += i == 2;
		raw->header.params.max_msg_size += i == 3;
		raw->header.params.queue_depth *= i != 4;
		raw_dial(raw);
		assert_int_equal(raw->reason, LND_REASON_FATAL);
		assert_int_equal(raw->reject.limits.queue_depth, i < 3 ? 0 : 8);
		assert_string_equal(last_seen(SERVER, "reject")->cause, causes[i]);
		raw_free(raw);
	}
}

static void every_cm_event_is_safe_in_every_state(void **state)
{
	static const char *const events[] = { "established",  "rejected",     "addr-error",
					      "route-error",  "unreachable",  "connect-error",
					      "disconnected", "timewait-exit" };

	/* One microsecond at a time, from before the dial until after the close. */
	for (int i = 0; i < 8 * 2 * 40; i++) {
		struct xfer *put;

		rig_start(0);
		host_start(CLIENT, 1, "");
		host_start(SERVER, 1, "");
		inject(i / 8 % 2, .kind = LND_FAULT_CM_EVENT, .value = events[i % 8],
		       .after_ns = i / 16 * LND_USEC);
		inject(i / 8 % 2, .kind = LND_FAULT_DISCONNECT, .after_ns = 36 * LND_USEC);
		put = xfer_start(CLIENT, SERVER, LND_OP_PUT, 8);
		run_for(60 * LND_SEC);
		assert_int_equal(put->completions, 1);
		put = xfer_start(CLIENT, SERVER, LND_OP_PUT, 8);
		run_for(LND_SEC);
		assert_delivered(put);
		rig_stop();
	}
}

static void an_idle_connection_is_kept_alive_with_noops(void **state)
{
	struct raw *raw;

	host_start(SERVER, 1, "keepalive=10");
	raw = raw_connect();
	run_for(35 * LND_SEC);
	raw_run(raw);
	assert_int_equal(raw->received, 3);
	assert_non_null(raw_last(raw, LND_MSG_NOOP));
	raw_free(raw);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_pair_of_depths_agrees_on_the_lower),
		cmocka_unit_test(all_settings_connect_as_agreed_and_never_deadlock),
		cmocka_unit_test(a_depth_is_lowered_until_the_device_holds_it),
		RIG_TEST(a_device_that_cannot_hold_two_is_given_up),
		cmocka_unit_test(tiny_pools_slow_traffic_but_never_stop_it),
		RIG_TEST(either_byte_order_and_checksums_are_understood),
		RIG_TEST(the_agreed_depth_is_remembered_and_scales_the_mark),
		RIG_TEST(a_fixed_fragment_count_adapts_in_neither_role),
		cmocka_unit_test(each_reject_reason_is_retried_or_not),
		RIG_TEST(retries_slow_to_one_a_second_after_ten),
		RIG_TEST(no_listener_fails_at_once_and_backs_off),
		RIG_TEST(a_connect_that_hangs_is_given_up_after_12_seconds),
		cmocka_unit_test(simultaneous_connects_race_only_if_asked_to),
		RIG_TEST(sends_rotate_over_conns_per_peer),
		RIG_TEST(a_privileged_port_can_be_required),
		RIG_TEST(a_peer_that_restarts_unseen_is_stale_once),
		RIG_TEST(a_bad_request_is_refused_with_its_cause),
		cmocka_unit_test(every_cm_event_is_safe_in_every_state),
		RIG_TEST(an_idle_connection_is_kept_alive_with_noops),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
