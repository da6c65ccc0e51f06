// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Behind routers, and as one. */
#include "tests/support/site_rig.h"

static void run_until_arrival(const struct xfer *xfer)
{
	for (int i = 0; i < 10000 && !xfer->arrivals; i++)
		run_for(LND_USEC);
	assert_int_equal(xfer->arrivals, 1);
	assert_int_equal(xfer->completions, 0);
}

static void every_size_crosses_a_router(void **state)
{
	static const uint32_t sizes[] = { 0, 1, LND_INLINE_MAX, LND_INLINE_MAX + 1, MIB };

	site_start("", "");
	for (size_t i = 0; i < 2 * sizeof(sizes) / sizeof(*sizes); i++) {
		struct xfer *xfer = far_start(i % 2 ? LND_OP_GET : LND_OP_PUT, sizes[i / 2]);

		run_for(10 * LND_MSEC);
		assert_delivered(xfer);
		assert_int_equal(xfer->done.peer, nid_of(SERVER, FAR));
		assert_int_equal(xfer->arrived.peer, nid_of(CLIENT, NEAR));
	}
	assert_int_equal(host_info(ROUTER).dropped, 0);
	assert_int_equal(host_info(CLIENT).resends, 0);
	assert_int_equal(host_info(SERVER).answer_bytes, 0);
}

static void bad_routes_are_refused(void **state)
{
	struct xfer *xfer = far_new(LND_OP_PUT, 8);

	host_start(CLIENT, 1, "");
	assert_int_equal(xfer_send(xfer, CLIENT), -ENETUNREACH);
	assert_int_equal(add_route(CLIENT, net_of(FAR), nid_of(ROUTER, FAR), 1, 0), -ENETUNREACH);
	assert_int_equal(add_route(CLIENT, net_of(NEAR), nid_of(ROUTER, NEAR), 1, 0), -EEXIST);
	assert_int_equal(add_route(CLIENT, net_of(FAR), nid_of(CLIENT, NEAR), 1, 0), -EEXIST);
	assert_int_equal(add_route(CLIENT, net_of(FAR), nid_of(ROUTER, NEAR), 256, 0), -EINVAL);
	assert_int_equal(add_route(CLIENT, net_of(FAR), nid_of(ROUTER, NEAR), 0, 0), 0);
	assert_int_equal(add_route(CLIENT, net_of(FAR), nid_of(ROUTER, NEAR), 2, 1), -EEXIST);
}

static void a_node_is_no_router_until_it_is_told(void **state)
{
	struct xfer *xfer;

	site_start("", "");
	host_stop(ROUTER);
	host_start(ROUTER, 2, "");
	xfer = far_start(LND_OP_PUT, 8);
	run_for(LND_SEC);
	assert_failed(xfer, -EHOSTUNREACH, false);
	assert_int_equal(seen(CLIENT, "route-down net=o2ib1 cause=not-router"), 1);
	assert_int_equal(lnd_node_set_forwarding(rig.hosts[ROUTER].node, true), 0);
	exchange(1);
	assert_int_equal(seen(CLIENT, "route-up net=o2ib1"), 1);
}

static void equal_routes_share_the_load(void **state)
{
	site_start("", "");
	add_other_router(1, 0);
	exchange(20);
	assert_in_range(host_info(ROUTER).forwarded, 10, 60);
	assert_in_range(host_info(OTHER_ROUTER).forwarded, 10, 60);
}

static void check_that_the_other_router_stands_by(void)
{
	exchange(10);
	assert_int_equal(host_info(OTHER_ROUTER).forwarded, 0);
	host_stop(ROUTER);
	run_for(100 * LND_MSEC);
	exchange(10);
}

static void a_route_of_lower_priority_stands_by(void **state)
{
	site_start("", "");
	add_other_router(1, 1);
	check_that_the_other_router_stands_by();
}

static void a_longer_route_stands_by(void **state)
{
	site_start("", "");
	add_other_router(2, 0);
	check_that_the_other_router_stands_by();
}

static void a_path_may_have_two_routers(void **state)
{
	const uint32_t middle = net_of(FAR) + 1;
	const lnd_nid_t first = lnd_nid_make(middle, 0xcb007101), second = first + 1;

	host_start(CLIENT, 1, "");
	assert_int_equal(lnd_ni_add(host_start(ROUTER, 1, ""), first, NULL, NULL), 0);
	assert_int_equal(lnd_ni_add(host_start(OTHER_ROUTER, 0, ""), second, NULL, NULL), 0);
	assert_int_equal(
		lnd_ni_add(rig.hosts[OTHER_ROUTER].node, nid_of(OTHER_ROUTER, FAR), NULL, NULL), 0);
	assert_int_equal(lnd_ni_add(host_start(SERVER, 0, ""), nid_of(SERVER, FAR), NULL, NULL), 0);
	for (int host = ROUTER; host <= OTHER_ROUTER; host++)
		assert_int_equal(lnd_node_set_forwarding(rig.hosts[host].node, true), 0);
	assert_int_equal(add_route(CLIENT, net_of(FAR), nid_of(ROUTER, NEAR), 2, 0), 0);
	assert_int_equal(add_route(ROUTER, net_of(FAR), second, 1, 0), 0);
	assert_int_equal(add_route(OTHER_ROUTER, net_of(NEAR), first, 1, 0), 0);
	assert_int_equal(add_route(SERVER, net_of(NEAR), nid_of(OTHER_ROUTER, FAR), 2, 0), 0);
	exchange(4);
}

static void a_refusal_comes_back_through_the_router(void **state)
{
	struct xfer *large = far_new(LND_OP_PUT, 64 * KIB), *small = far_new(LND_OP_GET, 8);

	site_start("", "");
	assert_int_equal(xfer_send(large, CLIENT), 0);
	assert_int_equal(xfer_send(small, CLIENT), 0);
	run_for(10 * LND_MSEC);
	assert_failed(large, -ENODATA, false);
	assert_failed(small, -ENODATA, false);
}

static void a_lost_answer_is_given_again(void **state)
{
	struct xfer *put;

	site_start("", "");
	exchange(1);
	put = far_start(LND_OP_PUT, 64 * KIB);
	run_until_arrival(put);
	host_stop(ROUTER);
	run_for(LND_SEC);
	router_start(ROUTER, "");
	run_for(LND_SEC);
	assert_delivered(put);
	assert_int_equal(seen(SERVER, "duplicate"), 1);
}

static void a_get_outlives_its_routers_restart(void **state)
{
	struct xfer *get;

	site_start("", "");
	exchange(1);
	get = far_start(LND_OP_GET, MIB);
	run_for(400 * LND_USEC);
	host_stop(ROUTER);
	run_for(LND_MSEC);
	router_start(ROUTER, "");
	run_for(LND_SEC);
	assert_delivered(get);
	assert_int_equal(get->done.resends, 1);
}

static void a_resend_that_crosses_a_large_answer_costs_no_second_copy(void **state)
{
	struct xfer *get;

	site_start("", "");
	exchange(1);
	inject(ROUTER, .kind = LND_FAULT_DELAY, .nid = nid_of(ROUTER, NEAR), .count = 1,
	       .delay_ns = 600 * LND_MSEC, .duration_ns = 10 * LND_SEC);
	get = far_start(LND_OP_GET, MIB);
	run_for(10 * LND_SEC);
	assert_delivered(get);
	assert_true(get->done.resends > 0);
	assert_in_range(ni_info(SERVER, 0).sent_bytes, MIB, MIB + 64 * KIB);
}

/* The router stays up throughout, so no connection of the client's tells of the restart. */
static void a_restarted_target_is_not_sent_what_it_may_have_had(void **state)
{
	struct xfer *put;

	site_start("", "");
	exchange(1);
	put = far_start(LND_OP_PUT, 8);
	run_until_arrival(put);
	assert_int_equal(lnd_sim_set_loss(rig.sim, nid_of(SERVER, FAR), 1), 0);
	run_for(LND_MSEC);
	host_stop(SERVER);
	run_for(LND_MSEC);
	assert_int_equal(lnd_sim_set_loss(rig.sim, nid_of(SERVER, FAR), 0), 0);
	server_start();
	xfer_offer(put, SERVER);
	run_for(5 * LND_SEC);
	assert_failed(put, -ECONNRESET, true);
	assert_int_equal(put->arrivals, 1);
}

static void a_target_that_restarted_while_idle_costs_nothing(void **state)
{
	site_start("", "");
	exchange(1);
	host_stop(SERVER);
	run_for(LND_MSEC);
	server_start();
	run_for(LND_SEC);
	exchange(2);
	assert_int_equal(seen(CLIENT, "peer-restarted peer=198.51.100.2@o2ib1"), 1);
}

static void a_stopped_router_is_left_within_two_seconds(void **state)
{
	struct xfer *xfers[16];

	site_start("", "");
	add_other_router(1, 0);
	exchange(4);
	for (int i = 0; i < 16; i++)
		xfers[i] = far_start(i % 2 ? LND_OP_GET : LND_OP_PUT, i % 4 < 2 ? MIB : 8);
	run_for(LND_MSEC);
	host_freeze(ROUTER);
	run_for(2 * LND_SEC);
	assert_int_equal(seen(CLIENT, "route-down cause=no-answer"), 1);
	for (int i = 0; i < 16; i++)
		assert_delivered(xfers[i]);
}

static void without_a_session_nothing_is_sent_twice(void **state)
{
	struct xfer *put;

	site_start("lnet_peer_discovery_disabled=1 lnet_transaction_timeout=5", "");
	exchange(2);
	inject(ROUTER, .kind = LND_FAULT_DROP, .count = 1, .duration_ns = LND_SEC);
	put = far_start(LND_OP_PUT, 8);
	run_for(6 * LND_SEC);
	assert_failed(put, -ETIMEDOUT, true);
	assert_int_equal(put->arrivals, 0);
}

static void note_ping(void *ctx, int status, const struct lnd_ping_info *info)
{
	*(int *)ctx = status;
}

static int ping_via(lnd_nid_t peer, lnd_nid_t gateway)
{
	int status = 1;

	assert_int_equal(lnd_ping_via(rig.hosts[CLIENT].node, peer, gateway, 0, note_ping, &status),
			 0);
	run_for(LND_SEC);
	return status;
}

static void a_ping_keeps_to_the_gateway_that_it_names(void **state)
{
	site_start("", "");
	add_other_router(1, 1);
	assert_int_equal(ping_via(nid_of(SERVER, FAR), nid_of(OTHER_ROUTER, NEAR)), 0);
	assert_int_equal(host_info(ROUTER).forwarded, 0);
	host_stop(OTHER_ROUTER);
	assert_int_equal(ping_via(nid_of(SERVER, FAR), nid_of(OTHER_ROUTER, NEAR)), -EHOSTUNREACH);
}

static void a_ping_to_one_router_does_not_vouch_for_another(void **state)
{
	site_start("", "");
	add_other_router(1, 0);
	run_for(LND_SEC);
	assert_int_equal(ping_via(nid_of(ROUTER, FAR), nid_of(ROUTER, NEAR)), 0);
	assert_int_equal(ping_via(nid_of(ROUTER, FAR), nid_of(OTHER_ROUTER, NEAR)), -EHOSTUNREACH);
}

static void a_stalled_destination_holds_up_another_for_a_second(void **state)
{
	site_start("", "");
	assert_int_equal(lnd_ni_add(host_start(FOURTH, 0, ""), nid_of(FOURTH, FAR), NULL, NULL), 0);
	for (int i = 0; i < 200; i++) {
		struct xfer *put = far_new(LND_OP_PUT, 8 * KIB);

		put->op.peer = nid_of(FOURTH, FAR);
		assert_int_equal(xfer_send(put, CLIENT), 0);
		if (i)
			continue;
		run_for(LND_SEC);
		host_freeze(FOURTH);
	}
	for (int i = 0; i < 10; i++) {
		struct xfer *put = far_start(LND_OP_PUT, 8 * KIB);

		run_for(1100 * LND_MSEC);
		assert_delivered(put);
	}
	assert_true(seen(ROUTER, "op-failed cause=stalled") > 0);
}

/* A kernel router would close the connection. */
static void a_router_is_not_asked_to_forward_to_itself(void **state)
{
	site_start("lnet_peer_discovery_disabled=1", "");
	assert_int_equal(ping_via(nid_of(ROUTER, FAR), 0), 0);
	assert_int_equal(host_info(ROUTER).dropped, 0);
}

/* A kernel router reports a net as down once no ping has come on it for 110 s. */
static void a_gateway_is_pinged_on_each_of_its_nets(void **state)
{
	const uint32_t beyond = net_of(FAR) + 1;
	uint64_t before[2];

	router_start(ROUTER, "keepalive=0");
	host_start(CLIENT, 2, "keepalive=0");
	for (int side = NEAR; side <= FAR; side++)
		assert_int_equal(add_route(CLIENT, beyond, nid_of(ROUTER, side), 2, 0), 0);
	run_for(LND_SEC);
	for (int minute = 0; minute < 5; minute++) {
		for (int side = NEAR; side <= FAR; side++)
			before[side] = ni_info(ROUTER, side).sent_bytes;
		run_for(60 * LND_SEC);
		for (int side = NEAR; side <= FAR; side++)
			assert_true(ni_info(ROUTER, side).sent_bytes > before[side]);
	}
}

static void a_routers_buffers_are_bounded_and_given_back(void **state)
{
	struct xfer *puts[24];
	uint64_t idle;

	site_start("", "large_router_buffers=4 pool_idle=5");
	exchange(1);
	run_for(10 * LND_SEC);
	idle = host_info(ROUTER).memory;
	assert_int_equal(lnd_sim_set_loss(rig.sim, nid_of(SERVER, FAR), 1), 0);
	for (int i = 0; i < 24; i++)
		puts[i] = far_start(LND_OP_PUT, 16 * KIB);
	run_for(3 * LND_SEC);
	assert_in_range(host_info(ROUTER).memory - idle, MIB, 5 * MIB);
	assert_int_equal(lnd_sim_set_loss(rig.sim, nid_of(SERVER, FAR), 0), 0);
	run_for(60 * LND_SEC);
	for (int i = 0; i < 24; i++)
		assert_delivered(puts[i]);
	assert_true(host_info(ROUTER).memory < idle + MIB);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(every_size_crosses_a_router),
		RIG_TEST(bad_routes_are_refused),
		RIG_TEST(a_node_is_no_router_until_it_is_told),
		RIG_TEST(equal_routes_share_the_load),
		RIG_TEST(a_route_of_lower_priority_stands_by),
		RIG_TEST(a_longer_route_stands_by),
		RIG_TEST(a_path_may_have_two_routers),
		RIG_TEST(a_refusal_comes_back_through_the_router),
		RIG_TEST(a_lost_answer_is_given_again),
		RIG_TEST(a_get_outlives_its_routers_restart),
		RIG_TEST(a_resend_that_crosses_a_large_answer_costs_no_second_copy),
		RIG_TEST(a_restarted_target_is_not_sent_what_it_may_have_had),
		RIG_TEST(a_target_that_restarted_while_idle_costs_nothing),
		RIG_TEST(a_stopped_router_is_left_within_two_seconds),
		RIG_TEST(without_a_session_nothing_is_sent_twice),
		RIG_TEST(a_ping_keeps_to_the_gateway_that_it_names),
		RIG_TEST(a_ping_to_one_router_does_not_vouch_for_another),
		RIG_TEST(a_stalled_destination_holds_up_another_for_a_second),
		RIG_TEST(a_router_is_not_asked_to_forward_to_itself),
		RIG_TEST(a_gateway_is_pinged_on_each_of_its_nets),
		RIG_TEST(a_routers_buffers_are_bounded_and_given_back),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
