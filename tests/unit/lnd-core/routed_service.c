// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Request buffers, the queue, cancelling and closing, with routers between the two ends. */
#include "tests/support/site_rig.h"

static int closes, close_status;

static void on_closed(void *ctx, int status)
{
	closes++;
	close_status = status;
}

static void close_and_free(int host)
{
	closes = 0;
	assert_int_equal(lnd_node_close(rig.hosts[host].node, 5 * LND_SEC, on_closed, NULL), 0);
	while (!closes)
		run_for(100 * LND_USEC);
	host_stop(host);
	assert_int_equal(close_status, 0);
	run_for(10 * LND_MSEC);
}

/* The other router stands by. */
static void service_start(void)
{
	site_start("", "");
	add_other_router(1, 1);
	assert_int_equal(lnd_portal_queue(rig.hosts[SERVER].node, RIG_PORTAL, 4 * MIB), 0);
	exchange(1);
}

static struct xfer *queue_put(uint32_t size)
{
	struct xfer *put = far_new(LND_OP_PUT, size);

	put->op.match_bits = put->offer.match_bits = 0;
	put->op.timeout_ns = 200 * LND_SEC;
	put->offer.flags |= LND_MATCH_ONCE;
	put->offer.max_request = size;
	assert_int_equal(xfer_send(put, CLIENT), 0);
	run_for(10 * LND_MSEC);
	return put;
}

static void a_large_request_keeps_its_place_and_comes_once(void **state)
{
	struct xfer *puts[2];

	service_start();
	puts[0] = queue_put(MIB);
	puts[1] = queue_put(8);
	run_for(20 * LND_SEC);
	for (int i = 0; i < 2; i++) {
		xfer_offer(puts[i], SERVER);
		run_for(10 * LND_MSEC);
		assert_delivered(puts[i]);
	}
	assert_in_range(ni_info(SERVER, 0).received_bytes, MIB, MIB + 64 * KIB);
}

static void a_large_request_waits_no_longer_than_a_small_one(void **state)
{
	struct xfer *large, *small;

	service_start();
	large = queue_put(MIB);
	small = queue_put(8);
	run_for(151 * LND_SEC);
	assert_failed(large, -ENODATA, false);
	assert_failed(small, -ENODATA, false);
}

static void a_request_in_the_queue_outlives_its_router(void **state)
{
	struct xfer *put;

	service_start();
	put = queue_put(MIB);
	run_for(20 * LND_SEC);
	host_stop(ROUTER);
	host_stop(OTHER_ROUTER);
	xfer_offer(put, SERVER);
	run_for(LND_MSEC);
	router_start(ROUTER, "");
	run_for(2 * LND_SEC);
	assert_delivered(put);
}

static void a_closing_server_refuses_its_queue_for_certain(void **state)
{
	struct xfer *large, *small;

	service_start();
	large = queue_put(MIB);
	small = queue_put(8);
	run_for(2 * LND_SEC);
	close_and_free(SERVER);
	assert_failed(large, -ESHUTDOWN, false);
	assert_failed(small, -ESHUTDOWN, false);
}

static void a_cancel_gets_past_a_silent_router(void **state)
{
	struct xfer *put;

	service_start();
	put = queue_put(8);
	host_freeze(ROUTER);
	assert_int_equal(lnd_cancel(rig.hosts[CLIENT].node, put->op.peer, put, 0), 0);
	run_for(2 * LND_SEC);
	assert_failed(put, -ECANCELED, true);
	assert_int_equal(host_info(SERVER).queued_bytes, 0);
}

static struct xfer *last_large_get(void)
{
	struct xfer *get = far_start(LND_OP_GET, MIB);

	while (!get->completions)
		run_for(LND_USEC);
	assert_int_equal(get->arrivals, 0);
	return get;
}

static void a_target_hears_of_its_get_though_the_router_falls_silent(void **state)
{
	struct xfer *get;

	service_start();
	get = last_large_get();
	host_freeze(ROUTER);
	run_for(2 * LND_SEC);
	assert_delivered(get);
}

static void a_target_hears_of_its_get_once_a_router_is_back(void **state)
{
	struct xfer *get;

	site_start("", "");
	get = last_large_get();
	host_freeze(ROUTER);
	run_for(LND_MSEC);
	host_stop(ROUTER);
	run_for(5 * LND_SEC);
	router_start(ROUTER, "");
	run_for(2 * LND_SEC);
	assert_delivered(get);
}

static void a_later_request_spares_the_reminder(void **state)
{
	uint64_t forwarded;

	service_start();
	last_large_get();
	exchange(1);
	forwarded = host_info(ROUTER).forwarded;
	run_for(5 * LND_SEC);
	assert_int_equal(host_info(ROUTER).forwarded, forwarded);
}

/* A router may still hold a copy of a request. */
static void a_close_frees_the_targets_buffers_but_keeps_its_place(void **state)
{
	struct xfer *large, *small;

	service_start();
	large = far_start(LND_OP_GET, MIB);
	small = far_start(LND_OP_GET, 100);
	host_freeze(ROUTER);
	close_and_free(CLIENT);
	assert_delivered(large);
	assert_delivered(small);
	assert_int_equal(host_info(SERVER).incoming, 0);
	assert_int_equal(host_info(SERVER).answer_bytes, 0);
	assert_int_equal(host_info(SERVER).sessions, 1);
	run_for(901 * LND_SEC);
	assert_int_equal(host_info(SERVER).sessions, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(a_large_request_keeps_its_place_and_comes_once),
		RIG_TEST(a_large_request_waits_no_longer_than_a_small_one),
		RIG_TEST(a_request_in_the_queue_outlives_its_router),
		RIG_TEST(a_closing_server_refuses_its_queue_for_certain),
		RIG_TEST(a_cancel_gets_past_a_silent_router),
		RIG_TEST(a_target_hears_of_its_get_though_the_router_falls_silent),
		RIG_TEST(a_target_hears_of_its_get_once_a_router_is_back),
		RIG_TEST(a_later_request_spares_the_reminder),
		RIG_TEST(a_close_frees_the_targets_buffers_but_keeps_its_place),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
