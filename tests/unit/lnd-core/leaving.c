// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Cancelling an operation, closing a node, and the work that is left when it is freed. */
#include "tests/support/core_rig.h"

static struct {
	int calls, status;
	uint64_t at;
} closed;

static void on_closed(void *ctx, int status)
{
	closed.calls++;
	closed.status = status;
	closed.at = lnd_sim_now(rig.sim);
	lnd_sim_stop(rig.sim);
}

static void begin_close(int host, uint64_t timeout)
{
	closed.calls = 0;
	assert_int_equal(lnd_node_close(rig.hosts[host].node, timeout, on_closed, NULL), 0);
	assert_int_equal(closed.calls, 0);
}

/* It is freed the moment that it has closed. */
static void finish_close(int host, int status)
{
	assert_int_equal(lnd_sim_run(rig.sim, lnd_sim_now(rig.sim) + 200 * LND_SEC), -EINTR);
	host_stop(host);
	assert_int_equal(closed.calls, 1);
	assert_int_equal(-closed.status, -status);
	run_for(LND_MSEC);
}

static int cancel(struct xfer *xfer)
{
	return lnd_cancel(rig.hosts[CLIENT].node, xfer->op.peer, xfer, xfer->op.tag);
}

static void what_was_never_sent_is_cancelled_for_certain(void **state)
{
	struct xfer *puts[20];

	pair_start(1, "");
	for (int i = 0; i < 20; i++)
		puts[i] = xfer_start(CLIENT, SERVER, LND_OP_PUT, 8000);
	assert_int_equal(lnd_cancel(rig.hosts[CLIENT].node, nid_of(SERVER, 0), puts[15], 1),
			 -ENOENT);
	assert_int_equal(lnd_cancel(rig.hosts[CLIENT].node, nid_of(THIRD, 0), puts[15], 0),
			 -ENOENT);
	assert_int_equal(cancel(puts[15]), 0);
	assert_int_equal(puts[15]->completions, 0);
	assert_int_equal(cancel(puts[15]), -ENOENT);
	run_for(10 * LND_MSEC);
	assert_failed(puts[15], -ECANCELED, false);
	assert_int_equal(puts[15]->arrivals, 0);
	for (int i = 0; i < 20; i++)
		if (i != 15)
			assert_delivered(puts[i]);
	assert_int_equal(cancel(puts[0]), -ENOENT);
	assert_int_equal(seen(CLIENT, "op-failed"), 0);
}

static void a_cancelled_transfer_spares_its_connection_and_frees_its_target(void **state)
{
	struct xfer *get, *other;

	pair_start(1, "");
	get = xfer_start(CLIENT, SERVER, LND_OP_GET, MIB);
	other = xfer_start(CLIENT, SERVER, LND_OP_PUT, MIB);
	run_for(100 * LND_USEC);
	assert_int_equal(cancel(get), 0);
	run_for(2 * LND_SEC);
	assert_failed(get, -ECANCELED, true);
	assert_delivered(other);
	assert_int_equal(seen(CLIENT, "conn-down"), 0);
	assert_int_equal(get->arrivals, 1);
	assert_true(get->arrived.status && get->arrived.maybe_delivered);
}

static void a_buffer_comes_back_soon_from_a_peer_that_is_silent(void **state)
{
	struct xfer *get;

	pair_start(1, "");
	lnd_sim_set_loss(rig.sim, nid_of(SERVER, 0), 1);
	get = xfer_start(CLIENT, SERVER, LND_OP_GET, MIB);
	assert_int_equal(cancel(get), 0);
	run_for(249 * LND_MSEC);
	assert_int_equal(get->completions, 0);
	run_for(10 * LND_MSEC);
	assert_failed(get, -ECANCELED, true);
}

static void a_close_finishes_its_work_and_leaves_nothing_at_the_target(void **state)
{
	struct xfer *large, *small;

	pair_start(2, "");
	large = xfer_start(CLIENT, SERVER, LND_OP_GET, MIB);
	small = xfer_start(CLIENT, SERVER, LND_OP_GET, 100);
	assert_int_equal(host_info(SERVER).sessions, 1);
	begin_close(CLIENT, 0);
	assert_int_equal(lnd_node_close(rig.hosts[CLIENT].node, 0, on_closed, NULL), -EALREADY);
	assert_int_equal(xfer_send(xfer_new(SERVER, LND_OP_PUT, 8), CLIENT), -ESHUTDOWN);
	finish_close(CLIENT, 0);
	assert_delivered(large);
	assert_delivered(small);
	assert_in_range(closed.at - large->started, 0, 2 * LND_MSEC);
	assert_int_equal(host_info(SERVER).incoming, 0);
	assert_int_equal(host_info(SERVER).answer_bytes, 0);
	assert_int_equal(host_info(SERVER).sessions, 0);
}

static void clients_that_close_never_fill_a_server(void **state)
{
	host_start(SERVER, 1, "max_peers=2");
	for (int i = 0; i < 10; i++) {
		struct xfer *put;

		host_start(CLIENT, 1, "");
		put = xfer_start(CLIENT, SERVER, LND_OP_PUT, 8);
		begin_close(CLIENT, 0);
		finish_close(CLIENT, 0);
		assert_delivered(put);
	}
}

/* Its first attempt lies unread at the target until long after the goodbye. */
static void a_straggler_is_not_delivered_again_after_a_close(void **state)
{
	struct xfer *puts[2];

	pair_start(2, "");
	inject(SERVER, .kind = LND_FAULT_BLACKHOLE, .nid = nid_of(SERVER, 0),
	       .duration_ns = 100 * LND_MSEC);
	for (int i = 0; i < 2; i++)
		puts[i] = xfer_start(CLIENT, SERVER, LND_OP_PUT, 8);
	run_for(LND_MSEC);
	inject(CLIENT, .kind = LND_FAULT_PORT_ERR, .nid = nid_of(CLIENT, 0),
	       .duration_ns = LND_SEC);
	begin_close(CLIENT, 0);
	finish_close(CLIENT, 0);
	assert_int_equal(puts[0]->done.resends + puts[1]->done.resends, 1);
	run_for(2 * LND_SEC);
	assert_delivered(puts[0]);
	assert_delivered(puts[1]);
	assert_int_equal(host_info(SERVER).sessions, 1);
}

static void a_closing_server_finishes_what_it_began_and_refuses_the_rest(void **state)
{
	struct xfer *begun, *queued, *early_offer, *late_offer;

	pair_start(1, "");
	assert_int_equal(lnd_portal_queue(rig.hosts[SERVER].node, RIG_PORTAL, MIB), 0);
	queued = xfer_new(SERVER, LND_OP_PUT, 8);
	assert_int_equal(xfer_send(queued, CLIENT), 0);
	begun = xfer_start(CLIENT, SERVER, LND_OP_PUT, MIB);
	run_for(100 * LND_USEC);
	early_offer = xfer_new(SERVER, LND_OP_GET, 8);
	xfer_offer(early_offer, SERVER);
	begin_close(SERVER, 0);
	assert_int_equal(xfer_send(early_offer, CLIENT), 0);
	late_offer = xfer_start(CLIENT, SERVER, LND_OP_GET, 8);
	finish_close(SERVER, 0);
	assert_delivered(begun);
	assert_failed(queued, -ESHUTDOWN, false);
	assert_failed(early_offer, -ESHUTDOWN, false);
	assert_failed(late_offer, -ESHUTDOWN, false);
}

static void a_dead_peer_delays_a_close_but_no_other_goodbye(void **state)
{
	struct xfer *stuck;

	pair_start(1, "");
	host_start(THIRD, 1, "");
	lnd_sim_set_loss(rig.sim, nid_of(THIRD, 0), 1);
	stuck = xfer_start(CLIENT, THIRD, LND_OP_PUT, 8);
	begin_close(CLIENT, LND_SEC);
	run_for(LND_MSEC);
	assert_int_equal(host_info(SERVER).sessions, 0);
	finish_close(CLIENT, -ETIMEDOUT);
	assert_int_equal(closed.at - stuck->started, LND_SEC);
	assert_failed(stuck, -ESHUTDOWN, false);
}

static void a_target_that_leaves_at_the_same_time_is_not_waited_for_long(void **state)
{
	uint64_t began;

	pair_start(1, "");
	began = lnd_sim_now(rig.sim);
	host_stop(SERVER);
	begin_close(CLIENT, 0);
	assert_int_equal(lnd_sim_run(rig.sim, began + 3 * LND_SEC), -EINTR);
	assert_int_equal(closed.calls, 1);
}

static void count_call(void *ctx)
{
	++*(int *)ctx;
}

static void freeing_a_node_ends_its_close_and_runs_what_was_submitted(void **state)
{
	int calls = 0;
	struct lnd_work work = { count_call, &calls };

	pair_start(1, "");
	lnd_node_submit(rig.hosts[CLIENT].node, &work);
	assert_true(lnd_node_wait(rig.hosts[CLIENT].node, LND_SEC) > 0);
	assert_int_equal(calls, 1);
	lnd_node_submit(rig.hosts[CLIENT].node, &work);
	begin_close(CLIENT, 0);
	host_stop(CLIENT);
	assert_int_equal(calls, 2);
	assert_int_equal(closed.calls, 1);
	assert_int_equal(closed.status, -ESHUTDOWN);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(what_was_never_sent_is_cancelled_for_certain),
		RIG_TEST(a_cancelled_transfer_spares_its_connection_and_frees_its_target),
		RIG_TEST(a_buffer_comes_back_soon_from_a_peer_that_is_silent),
		RIG_TEST(a_close_finishes_its_work_and_leaves_nothing_at_the_target),
		RIG_TEST(clients_that_close_never_fill_a_server),
		RIG_TEST(a_straggler_is_not_delivered_again_after_a_close),
		RIG_TEST(a_closing_server_finishes_what_it_began_and_refuses_the_rest),
		RIG_TEST(a_dead_peer_delays_a_close_but_no_other_goodbye),
		RIG_TEST(a_target_that_leaves_at_the_same_time_is_not_waited_for_long),
		RIG_TEST(freeing_a_node_ends_its_close_and_runs_what_was_submitted),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
