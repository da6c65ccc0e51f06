// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* What real adapters and fabrics do: loose timeouts, pauses, slow rails, and missing features. */
#include "tests/support/core_rig.h"

#define PAUSE	(600 * LND_MSEC)
#define STREAMS 8
/* As towards a kernel. */
#define NO_RESENDS "lnet_retry_count=0"

static struct stream streams[STREAMS];

static void start_pair(enum lnd_sim_adapter adapter, int rails, const char *settings)
{
	rig_stop();
	rig_start_on((struct lnd_sim_opts){ .adapter = adapter, .latency_ns = 200 * LND_USEC });
	pair_start(rails, settings);
}

static void start_traffic(uint32_t large)
{
	for (int i = 0; i < STREAMS; i++)
		stream_start(&streams[i], i & 1, !(i & 1), i & 2 ? LND_OP_GET : LND_OP_PUT,
			     i & 4 ? large : 100, 2);
}

/* They start nothing more, so that simulated seconds are cheap. */
static void stop_traffic(void)
{
	for (int i = 0; i < STREAMS; i++)
		streams[i].stopped = true;
}

static void lose_all(int rails, bool lost)
{
	for (int rail = 0; rail < rails; rail++)
		lnd_sim_set_loss(rig.sim, nid_of(CLIENT, rail), lost);
}

static void assert_traffic_took_under(uint64_t limit)
{
	for (int i = 0; i < STREAMS; i++) {
		assert_int_equal(streams[i].succeeded, streams[i].started);
		assert_in_range(streams[i].longest, 1, limit);
	}
}

static void a_silent_rail_is_left_within_a_second_on_every_adapter(void **state)
{
	for (int i = 0; i < 2 * (LND_SIM_SMALL + 1); i++) {
		bool resends = i % 2;

		start_pair(i / 2, 2, resends ? "" : NO_RESENDS);
		for (int op = 0; op < 8; op++)
			xfer_start(CLIENT, SERVER, op & 2 ? LND_OP_GET : LND_OP_PUT,
				   op & 4 ? (resends ? MIB : 64 * KIB) : 100);
		run_for(500 * LND_USEC);
		lose_all(1, true);
		run_for(950 * LND_MSEC);
		for (struct xfer *xfer = rig.xfers; xfer; xfer = xfer->next) {
			assert_int_equal(xfer->completions, 1);
			if (resends)
				assert_delivered(xfer);
		}
		assert_true(seen(CLIENT, "conn-down nid=192.0.2.1@o2ib cause=unacknowledged"));
		assert_false(seen(CLIENT, "conn-down nid=198.51.100.1@o2ib1"));
	}
}

static void new_work_avoids_a_silent_rail_before_it_is_given_up(void **state)
{
	start_pair(LND_SIM_CONNECTX, 2, NO_RESENDS);
	lose_all(1, true);
	for (int i = 0; i < 2; i++)
		xfer_start(CLIENT, SERVER, LND_OP_PUT, 100);
	run_for(300 * LND_MSEC);
	for (int i = 0; i < 8; i++)
		xfer_start(CLIENT, SERVER, LND_OP_PUT, 100);
	run_for(5 * LND_MSEC);
	for (struct xfer *xfer = rig.xfers; xfer->started > 100 * LND_MSEC; xfer = xfer->next)
		assert_delivered(xfer);
	assert_false(seen(CLIENT, "conn-down"));
}

static void a_silent_rail_is_left_although_the_other_must_be_dialled(void **state)
{
	struct xfer *put;

	start_pair(LND_SIM_CONNECTX, 2, "");
	inject(CLIENT, .kind = LND_FAULT_DISCONNECT, .nid = nid_of(CLIENT, 1));
	run_for(LND_SEC);
	put = xfer_start(CLIENT, SERVER, LND_OP_PUT, 100);
	inject(CLIENT, .kind = LND_FAULT_DISCONNECT, .nid = nid_of(CLIENT, 1));
	lose_all(1, true);
	run_for(950 * LND_MSEC);
	assert_delivered(put);
	assert_int_equal(put->done.resends, 1);
}

static void pause_rails(int rails, bool drops, uint64_t pause)
{
	if (drops)
		lose_all(rails, true);
	else
		inject(CLIENT, .kind = LND_FAULT_BLACKHOLE, .duration_ns = pause,
		       .nid = rails == 1 ? nid_of(CLIENT, 0) : 0);
	stop_traffic();
	run_for(pause);
	lose_all(rails, false);
	run_for(3 * LND_SEC);
	assert_false(seen(CLIENT, "conn-down") || seen(SERVER, "conn-down"));
}

static void a_pause_of_one_rail_or_all_loses_nothing(void **state)
{
	for (int i = 0; i < 16 * (LND_SIM_SMALL + 1); i++) {
		start_pair(i / 16, 2, i & 1 ? NO_RESENDS : "");
		start_traffic(i & 2 ? 256 * KIB : 16 * KIB);
		run_for(3 * LND_MSEC + i * 37 * LND_USEC);
		pause_rails(i & 4 ? 2 : 1, i & 8, PAUSE);
		assert_traffic_took_under(LND_SEC);
	}
}

static void no_rail_is_given_up_while_no_other_answers(void **state)
{
	for (int drops = 0; drops < 2; drops++) {
		start_pair(LND_SIM_IDEAL, 2, NO_RESENDS);
		start_traffic(16 * KIB);
		run_for(3 * LND_MSEC);
		pause_rails(2, drops, 2 * PAUSE);
		assert_traffic_took_under(3 * PAUSE);
	}
}

/* It takes 2 s on either rail, and the other is idle meanwhile. */
static void a_slow_transfer_is_not_lost(void **state)
{
	for (int i = 0; i < 4; i++) {
		struct xfer *xfer;

		rig_stop();
		rig_start_on((struct lnd_sim_opts){ .bits_per_sec = 4000000 });
		host_start(SERVER, 2, i & 1 ? NO_RESENDS : "");
		host_start(CLIENT, 2, i & 1 ? NO_RESENDS : "");
		xfer_start(CLIENT, SERVER, LND_OP_PUT, 8);
		run_for(LND_SEC);
		xfer = xfer_start(CLIENT, SERVER, i & 2 ? LND_OP_GET : LND_OP_PUT, MIB);
		run_for(10 * LND_SEC);
		assert_delivered(xfer);
		assert_in_range(xfer->done.resends, 0, 1);
	}
}

static void connectx_takes_longer_than_it_is_asked_to(void **state)
{
	for (int connectx = 0; connectx < 2; connectx++) {
		start_pair(connectx ? LND_SIM_CONNECTX : LND_SIM_IDEAL, 2,
			   "ack_timeout=14 silence_ms=60000");
		lose_all(2, true);
		xfer_start(CLIENT, SERVER, LND_OP_PUT, 8);
		run_for(connectx ? 3 * LND_SEC : 350 * LND_MSEC);
		assert_false(seen(CLIENT, "conn-down"));
		run_for(connectx ? 300 * LND_MSEC : 100 * LND_MSEC);
		assert_true(seen(CLIENT, "conn-down cause=retry-exceeded"));
	}
}

static void note_quiesced(void *ctx, int status)
{
	*(int *)ctx = status;
}

static void a_connection_quiesces_without_the_sqd_state(void **state)
{
	struct lnd_conn_info conn;
	struct xfer *first, *second;
	struct lnd_node *node;
	int status = 1;

	start_pair(LND_SIM_CONNECTX, 1, "");
	node = rig.hosts[CLIENT].node;
	conns_on(CLIENT, 0, &conn);
	first = xfer_start(CLIENT, SERVER, LND_OP_PUT, MIB);
	run_for(600 * LND_USEC);
	assert_int_equal(lnd_conn_quiesce(node, conn.conn, LND_SEC, note_quiesced, &status), 0);
	second = xfer_start(CLIENT, SERVER, LND_OP_PUT, 8);
	run_for(200 * LND_USEC);
	assert_int_equal(status, 1);
	run_for(10 * LND_MSEC);
	assert_int_equal(status, 0);
	assert_int_equal(first->arrivals, 1);
	assert_int_equal(second->arrivals, 0);
	assert_int_equal(lnd_conn_resume(node, conn.conn), 0);
	run_for(LND_MSEC);
	assert_delivered(second);

	status = 1;
	assert_int_equal(lnd_conn_quiesce(node, conn.conn, LND_SEC, note_quiesced, &status), 0);
	run_for(LND_MSEC);
	assert_int_equal(status, 0);
}

static void small_queues_lower_the_depth(void **state)
{
	struct lnd_conn_info conn;

	start_pair(LND_SIM_SMALL, 1, "peer_credits=32");
	conns_on(CLIENT, 0, &conn);
	assert_int_equal(conn.queue_depth, 10);
}

static int open_past_the_limit(struct lnd_transport *tp, struct lnd_rail *rail,
			       struct lnd_request *request, const struct lnd_ep_req *req,
			       struct lnd_ep **ep)
{
	return -EDQUOT;
}

static void the_locked_memory_limit_is_not_blamed_on_the_device(void **state)
{
	static struct lnd_transport_ops ops;

	host_start(SERVER, 1, "");
	host_start(CLIENT, 1, "");
	ops = *rig.hosts[CLIENT].fabric->ops;
	ops.ep_open = open_past_the_limit;
	rig.hosts[CLIENT].fabric->ops = &ops;
	xfer_start(CLIENT, SERVER, LND_OP_PUT, 8);
	run_for(LND_MSEC);
	assert_non_null(
		strstr(last_seen(CLIENT, "queue-error cause=locked-memory")->detail, "ulimit -l"));
	assert_true(seen(CLIENT, "conn-failed cause=no-resources"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(a_silent_rail_is_left_within_a_second_on_every_adapter),
		RIG_TEST(new_work_avoids_a_silent_rail_before_it_is_given_up),
		RIG_TEST(a_silent_rail_is_left_although_the_other_must_be_dialled),
		RIG_TEST(a_pause_of_one_rail_or_all_loses_nothing),
		RIG_TEST(no_rail_is_given_up_while_no_other_answers),
		RIG_TEST(a_slow_transfer_is_not_lost),
		RIG_TEST(connectx_takes_longer_than_it_is_asked_to),
		RIG_TEST(a_connection_quiesces_without_the_sqd_state),
		RIG_TEST(small_queues_lower_the_depth),
		RIG_TEST(the_locked_memory_limit_is_not_blamed_on_the_device),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
