// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Small PUTs that want no ACK: they end when sent, and are never resent. */
#include "tests/support/core_rig.h"

#define CREDITS 8

static struct xfer *prepare_put(void)
{
	struct xfer *xfer = xfer_new(SERVER, LND_OP_PUT, 100);

	xfer->op.flags = 0;
	xfer_offer(xfer, SERVER);
	return xfer;
}

static struct xfer *put_within(uint64_t timeout_ns)
{
	struct xfer *xfer = prepare_put();

	xfer->op.timeout_ns = timeout_ns;
	assert_int_equal(xfer_send(xfer, CLIENT), 0);
	return xfer;
}

static void put_many(int count)
{
	while (count--)
		put_within(0);
	run_for(LND_MSEC);
}

/* Until the pools have grown, and the peer has no more news. */
static void warm_up(int rails, const char *settings)
{
	pair_start(rails, settings);
	for (int round = 0; round < 3; round++)
		put_many(rails * CREDITS);
	run_for(3 * LND_SEC);
}

static void use_up_credits(uint64_t duration_ns)
{
	struct lnd_conn_info conn;

	inject(CLIENT, .kind = LND_FAULT_WITHHOLD_CREDITS, .nid = nid_of(CLIENT, 0),
	       .duration_ns = duration_ns);
	while (conns_on(CLIENT, 0, &conn) && conn.credits)
		put_many(1);
}

static void its_completion_describes_it(void **state)
{
	struct xfer *xfer;

	warm_up(1, "cksum=1 swap_bytes=1");
	xfer = prepare_put();
	xfer->op.tag = 7;
	xfer->op.user_data = 8;
	xfer->op.offset = 10;
	xfer->op.buffer.len = 90;
	assert_int_equal(xfer_send(xfer, CLIENT), 0);
	assert_int_equal(xfer->completions, 0);
	assert_int_equal(host_info(CLIENT).ops, 1);
	assert_int_equal(lnd_node_audit(rig.hosts[CLIENT].node, NULL), 0);
	run_for(LND_MSEC);
	assert_int_equal(xfer->completions, 1);
	assert_int_equal(xfer->done.tag, 7);
	assert_int_equal(xfer->done.op, LND_OP_PUT);
	assert_int_equal(xfer->done.len, 90);
	assert_int_equal(xfer->done.offset, 10);
	assert_int_equal(xfer->done.match_bits, xfer->op.match_bits);
	assert_int_equal(xfer->done.nid, nid_of(CLIENT, 0));
	assert_int_equal(xfer->done.peer, nid_of(SERVER, 0));
	assert_int_equal(xfer->arrived.user_data, 8);
	assert_memory_equal(xfer->sink + 10, xfer->source, 90);
}

static void it_keeps_its_deadline_while_it_waits_for_a_credit(void **state)
{
	const uint64_t timeouts[] = { 1500 * LND_MSEC, 20 * LND_MSEC };

	warm_up(1, "");
	use_up_credits(10 * LND_SEC);
	for (int i = 0; i < 2; i++) {
		struct xfer *xfer = put_within(timeouts[i]);

		run_for(3 * LND_SEC);
		assert_failed(xfer, -ETIMEDOUT, false);
		assert_int_equal(xfer->took, timeouts[i]);
	}
}

static void one_that_was_never_posted_takes_another_rail(void **state)
{
	struct xfer *xfers[4];
	int waiting = 0;

	warm_up(2, "");
	use_up_credits(LND_SEC);
	for (int i = 0; i < 4; i++)
		xfers[i] = put_within(0);
	run_for(LND_MSEC);
	for (int i = 0; i < 4; i++)
		waiting += !xfers[i]->completions;
	assert_true(waiting > 0);
	inject(CLIENT, .kind = LND_FAULT_PORT_ERR, .nid = nid_of(CLIENT, 0),
	       .duration_ns = LND_SEC);
	run_for(10 * LND_MSEC);
	for (int i = 0; i < 4; i++)
		assert_delivered(xfers[i]);
}

static void rails_take_turns_whatever_its_timeout(void **state)
{
	warm_up(2, "");
	for (uint64_t timeout = 0; timeout <= LND_MSEC; timeout += LND_MSEC) {
		int on_first = 0;

		for (int i = 0; i < 10; i++) {
			struct xfer *xfer = put_within(timeout);

			run_for(LND_MSEC);
			assert_delivered(xfer);
			on_first += xfer->done.nid == nid_of(CLIENT, 0);
		}
		assert_in_range(on_first, 4, 6);
	}
}

static void a_pin_holds(void **state)
{
	struct xfer *xfer;

	warm_up(1, "");
	put_many(1);
	xfer = prepare_put();
	xfer->op.from = nid_of(CLIENT, 1);
	assert_int_equal(xfer_send(xfer, CLIENT), -ENETUNREACH);
	xfer->op.from = nid_of(CLIENT, 0);
	assert_int_equal(xfer_send(xfer, CLIENT), 0);
	run_for(LND_MSEC);
	assert_delivered(xfer);
}

static void one_that_was_posted_is_never_sent_again(void **state)
{
	struct xfer *xfer;

	warm_up(1, "");
	lnd_sim_set_loss(rig.sim, nid_of(CLIENT, 0), 1);
	xfer = put_within(0);
	run_for(LND_MSEC);
	inject(CLIENT, .kind = LND_FAULT_QP_ERROR);
	lnd_sim_set_loss(rig.sim, nid_of(CLIENT, 0), 0);
	run_for(3 * LND_SEC);
	assert_failed(xfer, -ECONNABORTED, true);
	assert_int_equal(xfer->arrivals, 0);
}

static void max_ops_and_shutdown_apply(void **state)
{
	struct xfer *last = NULL;

	warm_up(1, "max_ops=12 peer_credits=32");
	put_many(12);
	for (int i = 0; i < 12; i++)
		last = put_within(0);
	assert_int_equal(xfer_send(prepare_put(), CLIENT), -EAGAIN);
	host_stop(CLIENT);
	assert_failed(last, -ESHUTDOWN, true);
}

static void ignore_quiesced(void *ctx, int status)
{
}

static void a_paused_connection_holds_it_back(void **state)
{
	struct lnd_conn_info conn, paused;
	struct xfer *xfer;

	warm_up(1, "");
	put_many(1);
	conns_on(CLIENT, 0, &conn);
	assert_int_equal(
		lnd_conn_quiesce(rig.hosts[CLIENT].node, conn.conn, LND_SEC, ignore_quiesced, NULL),
		0);
	xfer = put_within(0);
	run_for(10 * LND_MSEC);
	conns_on(CLIENT, 0, &paused);
	assert_int_equal(paused.credits, conn.credits);
	assert_int_equal(xfer->arrivals, 0);
	assert_int_equal(lnd_conn_resume(rig.hosts[CLIENT].node, conn.conn), 0);
	run_for(LND_MSEC);
	assert_delivered(xfer);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(its_completion_describes_it),
		RIG_TEST(it_keeps_its_deadline_while_it_waits_for_a_credit),
		RIG_TEST(one_that_was_never_posted_takes_another_rail),
		RIG_TEST(rails_take_turns_whatever_its_timeout),
		RIG_TEST(a_pin_holds),
		RIG_TEST(one_that_was_posted_is_never_sent_again),
		RIG_TEST(max_ops_and_shutdown_apply),
		RIG_TEST(a_paused_connection_holds_it_back),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
