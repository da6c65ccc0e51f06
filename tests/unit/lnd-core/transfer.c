// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* PUT, GET, matching, buffers and pools between two of our nodes. */
#include "tests/support/core_rig.h"

static int connected(void **state)
{
	rig_start(0);
	pair_start(1, "");
	return 0;
}

#define PAIR_TEST(test) cmocka_unit_test_setup_teardown(test, connected, rig_teardown)

static void run(struct xfer *xfer)
{
	xfer_offer(xfer, SERVER);
	assert_int_equal(xfer_send(xfer, CLIENT), 0);
	run_for(5 * LND_MSEC);
}

static void scatter(struct lnd_buffer *buffer, struct iovec pieces[4])
{
	char *addr = buffer->addr;
	size_t third = buffer->len / 3;

	pieces[0] = (struct iovec){ addr, third };
	pieces[1] = (struct iovec){ NULL, 0 };
	pieces[2] = (struct iovec){ addr + third, third };
	pieces[3] = (struct iovec){ addr + 2 * third, buffer->len - 2 * third };
	*buffer = (struct lnd_buffer){ .iov = pieces, .iov_count = 4 };
}

static void every_size_moves_whole_or_scattered(void **state)
{
	static const uint32_t sizes[] = { 0, 1, 3976, 3977, 64 * KIB + 1, MIB };
	struct iovec pieces[2][4];

	for (int i = 0; i < 6 * 8; i++) {
		struct xfer *xfer = xfer_new(SERVER, i & 1 ? LND_OP_GET : LND_OP_PUT, sizes[i / 8]);
		uint64_t bounced = host_info(CLIENT).bounced_bytes;

		if (i & 2)
			scatter(&xfer->op.buffer, pieces[0]);
		if (i & 4)
			scatter(&xfer->offer.buffer, pieces[1]);
		xfer->offer.flags |= LND_MATCH_ONCE;
		run(xfer);
		assert_delivered(xfer);
		assert_int_equal(xfer->done.len, sizes[i / 8]);
		assert_true(xfer->arrived.detached);
		assert_int_equal(host_info(CLIENT).bounced_bytes - bounced,
				 i & 2 && sizes[i / 8] > 3976 ? sizes[i / 8] : 0);
	}
}

static void a_region_needs_no_registration_and_is_busy_while_used(void **state)
{
	struct xfer *get = xfer_new(SERVER, LND_OP_GET, MIB);
	struct lnd_region *region;
	uint64_t registrations;

	assert_int_equal(lnd_region_new(rig.hosts[CLIENT].node, get->sink, MIB, &region, NULL), 0);
	registrations = host_info(CLIENT).registrations;
	get->op.buffer.region = region;
	xfer_offer(get, SERVER);
	assert_int_equal(xfer_send(get, CLIENT), 0);
	assert_int_equal(host_info(CLIENT).registrations, registrations);
	assert_int_equal(lnd_region_free(region), -EBUSY);
	run_for(5 * LND_MSEC);
	assert_delivered(get);
	assert_int_equal(lnd_region_free(region), 0);
}

static void too_large_a_request_is_cut_or_refused(void **state)
{
	static const uint32_t rooms[] = { 0, 10, 5000 };

	for (int i = 0; i < 3 * 8; i++) {
		uint32_t size = i & 4 ? 8000 : 20, room = rooms[i / 8];
		struct xfer *xfer = xfer_new(SERVER, i & 1 ? LND_OP_GET : LND_OP_PUT, size);

		if (room > size)
			continue;
		xfer->offer.buffer.len = room;
		xfer->offer.flags |= i & 2 ? LND_MATCH_TRUNCATE : 0;
		run(xfer);
		assert_int_equal(xfer->arrivals, !!(i & 2));
		assert_int_equal(xfer->done.status, i & 2 ? 0 : -EOVERFLOW);
		assert_int_equal(xfer->done.len, i & 2 ? room : 0);
		assert_true(!memcmp(xfer->sink, xfer->source, xfer->done.len));
		assert_int_equal(xfer->sink[xfer->done.len], 0);
	}
}

static void a_request_picks_its_offset_and_carries_user_data(void **state)
{
	struct xfer *put = xfer_new(SERVER, LND_OP_PUT, 16 * KIB);

	put->op.buffer.len = 8 * KIB;
	put->op.offset = 100;
	put->op.user_data = 0xfeed;
	put->offer.tag = 7;
	run(put);
	assert_true(!memcmp(put->sink + 100, put->source, 8 * KIB));
	assert_int_equal(put->arrived.offset, 100);
	assert_int_equal(put->arrived.user_data, 0xfeed);
	assert_int_equal(put->arrived.tag, 7);
	assert_int_equal(put->arrived.peer, nid_of(CLIENT, 0));
}

static void matches_are_tried_exact_first_then_oldest_first(void **state)
{
	struct xfer *offers[5];

	for (int i = 0; i < 5; i++) {
		offers[i] = xfer_new(SERVER, LND_OP_PUT, 8);
		offers[i]->offer.match_bits = i ? 0x500 : 0x5ff;
		offers[i]->offer.ignore_bits = i ? 0 : 0xff;
		offers[i]->offer.peer = i == 1 ? nid_of(THIRD, 0) : 0;
		offers[i]->offer.pid = i == 2 ? 1 : 0;
		offers[i]->offer.flags |= LND_MATCH_ONCE;
		xfer_offer(offers[i], SERVER);
	}
	for (int i = 0; i < 4; i++) {
		struct xfer *put = xfer_new(SERVER, LND_OP_PUT, 8);

		put->op.match_bits = 0x500;
		assert_int_equal(xfer_send(put, CLIENT), 0);
		run_for(LND_MSEC);
		assert_int_equal(put->done.status, i < 3 ? 0 : -ENODATA);
		assert_int_equal(offers[3]->arrivals, 1);
		assert_int_equal(offers[4]->arrivals, i > 0);
		assert_int_equal(offers[0]->arrivals, i > 1);
	}
	assert_int_equal(offers[1]->arrivals + offers[2]->arrivals, 0);
}

static void a_match_in_use_is_detached_by_its_last_completion(void **state)
{
	struct xfer *put = xfer_start(CLIENT, SERVER, LND_OP_PUT, MIB);

	run_for(100 * LND_USEC);
	assert_int_equal(lnd_match_detach(put->match), -EINPROGRESS);
	run_for(5 * LND_MSEC);
	assert_delivered(put);
	assert_true(put->arrived.detached);
}

static void a_bad_operation_is_refused_at_the_call(void **state)
{
	static const int errors[] = { -EINVAL,	 -EINVAL,      -EINVAL,	     -EINVAL,
				      -EMSGSIZE, -ENETUNREACH, -ENETUNREACH, -EINVAL };
	struct {
		struct lnd_op op;
		uint64_t later;
	} newer = { xfer_new(SERVER, LND_OP_PUT, 8)->op, 1 };

	for (int i = 0; i < 8; i++) {
		struct xfer *put = xfer_new(SERVER, LND_OP_PUT, 8);

		put->op.portal = i == 0 ? 0 : i == 1 ? 64 : RIG_PORTAL;
		put->op.flags |= i == 2 ? 1 << 20 : 0;
		put->op.buffer.addr = i == 3 ? NULL : put->source;
		put->op.buffer.len = i == 4 ? MIB + 1 : 8;
		put->op.peer = nid_of(SERVER, i == 5);
		put->op.from = i == 6 ? nid_of(THIRD, 0) : 0;
		put->op.sz *= i != 7;
		assert_int_equal(xfer_send(put, CLIENT), errors[i]);
	}
	newer.op.sz = sizeof(newer);
	assert_int_equal(lnd_put(rig.hosts[CLIENT].node, &newer.op), -E2BIG);
	assert_int_equal(host_info(CLIENT).ops, 0);
}

static void max_ops_pushes_back(void **state)
{
	pair_start(1, "max_ops=8");
	for (int i = 0; i < 8; i++)
		xfer_start(CLIENT, SERVER, LND_OP_PUT, 8);
	assert_int_equal(xfer_send(xfer_new(SERVER, LND_OP_PUT, 8), CLIENT), -EAGAIN);
	run_for(LND_MSEC);
	xfer_start(CLIENT, SERVER, LND_OP_PUT, 8);
}

static void sends_in_flight_keep_to_their_limits(void **state)
{
	struct xfer *last = NULL;
	struct lnd_conn_info conn;

	pair_start(1, "credits=16 peer_credits=16 concurrent_sends=8 conns_per_peer=2");
	inject(CLIENT, .kind = LND_FAULT_HOLD_COMPLETIONS, .duration_ns = LND_MSEC);
	for (int i = 0; i < 40; i++) {
		last = xfer_new(SERVER, LND_OP_PUT, 8);
		last->op.flags = 0;
		xfer_offer(last, SERVER);
		assert_int_equal(xfer_send(last, CLIENT), 0);
	}
	run_for(LND_MSEC / 2);
	assert_int_equal(conns_on(CLIENT, 0, &conn), 2);
	assert_int_equal(conn.pending, 8);
	assert_int_equal(ni_info(CLIENT, 0).credits, 0);
	run_for(LND_MSEC);
	assert_delivered(last);
}

static void a_deadline_ends_a_transfer_in_mid_flight(void **state)
{
	struct xfer *get = xfer_new(SERVER, LND_OP_GET, MIB);

	get->op.timeout_ns = 300 * LND_USEC;
	run(get);
	assert_failed(get, -ETIMEDOUT, true);
	assert_in_range(get->took, 300 * LND_USEC, 310 * LND_USEC);
	lnd_sim_returned(rig.hosts[CLIENT].fabric, get->sink, MIB);
	assert_int_equal(get->sink[MIB - 1], 0);
}

static void a_timeout_names_what_was_waited_for(void **state)
{
	for (int late = 0; late < 2; late++) {
		rig_start(0);
		pair_start(1, "timeout=5");
		inject(CLIENT,
		       .kind = late ? LND_FAULT_HOLD_COMPLETIONS : LND_FAULT_WITHHOLD_CREDITS,
		       .duration_ns = 6 * LND_SEC);
		for (int i = 0; i < 20; i++)
			xfer_start(CLIENT, SERVER, LND_OP_PUT, 8);
		run_for(8 * LND_SEC);
		assert_int_equal(seen(CLIENT, late ? "timeout cause=completions-late" :
						     "timeout cause=no-credits credits=0"),
				 1);
		assert_int_equal(seen(CLIENT, "credit-stall blame=peer"), !late);
		assert_delivered(rig.xfers);
		rig_stop();
	}
}

static void pools_grow_under_load_and_shrink_when_idle(void **state)
{
	struct stream gets;

	pair_start(1, "peer_credits=64 pool_idle=10");
	assert_int_equal(ni_info(CLIENT, 0).descriptors.size, 4);
	stream_start(&gets, CLIENT, SERVER, LND_OP_GET, 8 * KIB, 64);
	run_for(LND_MSEC);
	stream_finish(&gets);
	assert_true(ni_info(CLIENT, 0).descriptors.size >= 64 &&
		    ni_info(CLIENT, 0).keys.size >= 64);
	run_for(21 * LND_SEC);
	assert_int_equal(ni_info(CLIENT, 0).descriptors.size, 4);
	assert_int_equal(ni_info(CLIENT, 0).keys.size, 4);
	assert_true(seen(CLIENT, "pool name=keys cause=shrank size=4"));
}

static void short_memory_delays_and_loses_nothing(void **state)
{
	for (int i = 0; i < 4; i++) {
		struct xfer *xfers[32];

		rig_start(0);
		pair_start(1, "");
		for (int k = 0; k < 32; k++)
			xfers[k] = xfer_start(CLIENT, SERVER, k & 1 ? LND_OP_GET : LND_OP_PUT,
					      k & 2 ? 8000 : 8);
		inject(i & 1, .kind = i & 2 ? LND_FAULT_FAIL_ALLOC : LND_FAULT_FAIL_REGISTER,
		       .duration_ns = LND_SEC);
		run_for(2 * LND_SEC);
		for (int k = 0; k < 32; k++)
			assert_delivered(xfers[k]);
		assert_int_equal(seen(CLIENT, "conn-down"), 0);
		rig_stop();
	}
}

static void note_ping(void *ctx, int status, const struct lnd_ping_info *info)
{
	assert_int_equal(status, 0);
	*(struct lnd_ping_info *)ctx = *info;
}

static void a_ping_tells_the_nis_and_leaves_no_record(void **state)
{
	struct lnd_ping_info info = { 0 };

	host_start(SERVER, 2, "");
	lnd_sim_set_link(rig.sim, nid_of(SERVER, 1), false);
	assert_int_equal(
		lnd_ping(host_start(CLIENT, 2, ""), nid_of(SERVER, 0), 0, note_ping, &info), 0);
	run_for(LND_MSEC);
	assert_int_equal(info.count, 2);
	assert_int_equal(info.features, 0x1e);
	assert_true(info.liblnd && info.nis[0].up && !info.nis[1].up);
	assert_int_equal(info.nis[1].nid, nid_of(SERVER, 1));
	assert_int_equal(host_info(SERVER).peer_nis, 1);
}

static void two_nids_turn_out_to_be_one_peer(void **state)
{
	struct xfer *second = xfer_new(SERVER, LND_OP_PUT, 8);
	struct xfer *first;

	host_start(CLIENT, 2, "");
	host_start(SERVER, 2, "");
	first = xfer_start(CLIENT, SERVER, LND_OP_PUT, 8);
	second->op.peer = nid_of(SERVER, 1);
	run(second);
	assert_delivered(first);
	assert_delivered(second);
	lnd_sim_set_link(rig.sim, nid_of(CLIENT, 1), false);
	second = xfer_new(SERVER, LND_OP_PUT, 8);
	second->op.peer = nid_of(SERVER, 1);
	run(second);
	assert_delivered(second);
}

static void a_full_peer_table_forgets_only_idle_peers(void **state)
{
	struct xfer *put;

	host_start(SERVER, 1, "max_peers=1");
	host_start(CLIENT, 1, "");
	host_start(THIRD, 1, "");
	xfer_start(CLIENT, SERVER, LND_OP_PUT, 8);
	run_for(LND_MSEC);
	put = xfer_start(THIRD, SERVER, LND_OP_PUT, 8);
	run_for(LND_MSEC);
	assert_failed(put, -ECONNREFUSED, false);
	host_stop(CLIENT);
	run_for(1000 * LND_SEC);
	put = xfer_start(THIRD, SERVER, LND_OP_PUT, 8);
	run_for(LND_MSEC);
	assert_delivered(put);
}

static void freeing_a_node_completes_what_is_pending(void **state)
{
	struct xfer *puts[20];

	for (int i = 0; i < 20; i++)
		puts[i] = xfer_start(CLIENT, SERVER, LND_OP_PUT, MIB);
	run_for(100 * LND_USEC);
	host_stop(CLIENT);
	for (int i = 0; i < 20; i++)
		assert_failed(puts[i], -ESHUTDOWN, i < 8);
	host_stop(SERVER);
	assert_int_equal(puts[0]->arrivals, 1);
	assert_int_equal(puts[0]->arrived.status, -ESHUTDOWN);
}

static void statistics_come_each_second_to_those_who_ask(void **state)
{
	const struct lnd_handler_opts opts = {
		.sz = sizeof(opts), .fn = log_event, .ctx = &rig.hosts[THIRD], .stats = 1
	};

	assert_int_equal(lnd_handler_add(rig.hosts[CLIENT].node, &opts, NULL), 0);
	xfer_start(CLIENT, SERVER, LND_OP_PUT, MIB);
	run_for(10 * LND_SEC);
	assert_int_equal(seen(CLIENT, "ni-stats"), 0);
	assert_int_equal(seen(THIRD, "ni-stats state=up health=1000"), 1);
	assert_true(last_seen(THIRD, "ni-stats")->sent_bytes > MIB);
	assert_int_equal(seen(THIRD, "conn-stats queue_depth=8 reserved=8"), 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		PAIR_TEST(every_size_moves_whole_or_scattered),
		PAIR_TEST(a_region_needs_no_registration_and_is_busy_while_used),
		PAIR_TEST(too_large_a_request_is_cut_or_refused),
		PAIR_TEST(a_request_picks_its_offset_and_carries_user_data),
		PAIR_TEST(matches_are_tried_exact_first_then_oldest_first),
		PAIR_TEST(a_match_in_use_is_detached_by_its_last_completion),
		PAIR_TEST(a_bad_operation_is_refused_at_the_call),
		RIG_TEST(max_ops_pushes_back),
		RIG_TEST(sends_in_flight_keep_to_their_limits),
		PAIR_TEST(a_deadline_ends_a_transfer_in_mid_flight),
		cmocka_unit_test(a_timeout_names_what_was_waited_for),
		RIG_TEST(pools_grow_under_load_and_shrink_when_idle),
		cmocka_unit_test(short_memory_delays_and_loses_nothing),
		RIG_TEST(a_ping_tells_the_nis_and_leaves_no_record),
		RIG_TEST(two_nids_turn_out_to_be_one_peer),
		RIG_TEST(a_full_peer_table_forgets_only_idle_peers),
		PAIR_TEST(freeing_a_node_completes_what_is_pending),
		PAIR_TEST(statistics_come_each_second_to_those_who_ask),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
