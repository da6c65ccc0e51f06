// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Faults on one of two rails lose nothing; faults on all of them fail each operation once. */
#include "tests/support/core_rig.h"

#include <stdio.h>

enum outage { PORT_ERR, DEVICE_FATAL, RESET, LINK_DOWN, REMOVAL, SILENT_LOSS, OUTAGES };

static struct {
	enum outage outage;
	int host;
	uint64_t duration, delay;
	bool struck;
} plan;

static void set_real(bool broken)
{
	lnd_nid_t nid = nid_of(plan.host, 0);

	if (plan.outage == LINK_DOWN)
		lnd_sim_set_link(rig.sim, nid, !broken);
	else if (plan.outage == REMOVAL)
		lnd_sim_set_present(rig.sim, nid, !broken);
	else
		lnd_sim_set_loss(rig.sim, nid, broken);
}

static void heal(void *unused)
{
	set_real(false);
}

static void strike(void *unused)
{
	static const enum lnd_fault_kind fakes[] = { LND_FAULT_PORT_ERR, LND_FAULT_DEVICE_FATAL,
						     LND_FAULT_RESET };

	if (plan.outage < LINK_DOWN) {
		inject(plan.host, .kind = fakes[plan.outage], .nid = nid_of(plan.host, 0),
		       .duration_ns = plan.duration);
		return;
	}
	set_real(true);
	lnd_sim_timer(rig.sim, lnd_sim_now(rig.sim) + plan.duration, heal, NULL);
}

static void strike_now(enum outage outage, int host, uint64_t duration)
{
	plan.outage = outage;
	plan.host = host;
	plan.duration = duration;
	strike(NULL);
}

static void start_traffic(struct stream streams[8], int inflight)
{
	for (int i = 0; i < 8; i++)
		stream_start(&streams[i], i & 1, !(i & 1), i & 2 ? LND_OP_GET : LND_OP_PUT,
			     i & 4 ? 16 * KIB : 100, inflight);
}

static uint64_t finish_traffic(struct stream streams[8])
{
	uint64_t longest = 0;

	for (int i = 0; i < 8; i++)
		streams[i].stopped = true;
	for (int i = 0; i < 8; i++) {
		stream_finish(&streams[i]);
		longest = streams[i].longest > longest ? streams[i].longest : longest;
	}
	return longest;
}

static uint64_t bytes_during(int rail, uint64_t ns)
{
	uint64_t before = bytes_on(CLIENT, rail);

	run_for(ns);
	return bytes_on(CLIENT, rail) - before;
}

static void each_fault_idles_its_rail_and_loses_nothing(void **state)
{
	for (int i = 0; i < 2 * OUTAGES; i++) {
		bool silent = i / 2 == SILENT_LOSS;
		uint64_t notice = (silent ? 950 : 10) * LND_MSEC;
		struct stream streams[8];

		rig_start(200 * LND_USEC);
		pair_start(2, "");
		start_traffic(streams, 2);
		assert_true(bytes_during(0, 20 * LND_MSEC) > 100 * KIB);
		strike_now(i / 2, i % 2, notice + 30 * LND_MSEC);
		run_for(notice);
		assert_int_equal(bytes_during(0, 20 * LND_MSEC), 0);
		run_for((silent ? 400 : 100) * LND_MSEC);
		assert_true(bytes_during(0, 20 * LND_MSEC) > 100 * KIB);
		assert_true(finish_traffic(streams) < notice);
		assert_int_equal(
			seen(CLIENT, "failover nid=192.0.2.1@o2ib to_nid=198.51.100.1@o2ib1"), 1);
		assert_int_equal(seen(i % 2, "ni-down"), !silent);
		assert_int_equal(seen(i % 2, "ni-up"), !silent);
		assert_int_equal(seen(!(i % 2), "peer-ni-down"), !silent);
		rig_stop();
	}
}

/* If connections simply took turns, each part of the pattern would keep to one rail. */
static void rails_share_each_direction_of_a_repeating_pattern(void **state)
{
	pair_start(2, "");
	for (int i = 0; i < 40; i++) {
		xfer_start(CLIENT, SERVER, i % 2 ? LND_OP_GET : LND_OP_PUT, 3 * KIB);
		run_for(LND_MSEC);
	}
	for (int rail = 0; rail < 2; rail++) {
		assert_in_range(ni_info(CLIENT, rail).sent_bytes / (3 * KIB), 9, 11);
		assert_in_range(ni_info(CLIENT, rail).received_bytes / (3 * KIB), 9, 11);
	}
}

static void a_peer_that_never_pushes_is_asked_whether_its_ni_is_back(void **state)
{
	host_start(CLIENT, 2, "push=0");
	host_start(SERVER, 2, "");
	inject(SERVER, .kind = LND_FAULT_PORT_ERR, .nid = nid_of(SERVER, 1),
	       .duration_ns = 15 * LND_SEC);
	run_for(LND_MSEC);
	for (int second = 0; second < 25; second++) {
		assert_true(second > 15 || !conns_on(CLIENT, 1, NULL));
		xfer_start(CLIENT, SERVER, LND_OP_PUT, 3 * KIB);
		run_for(LND_SEC);
	}
	assert_int_equal(seen(CLIENT, "peer-ni-down"), 1);
	assert_int_equal(seen(CLIENT, "peer-ni-up"), 1);
	assert_true(ni_info(CLIENT, 1).sent_bytes >= 3 * KIB);
}

static const struct stage {
	enum lnd_op_type type;
	uint32_t size;
	int watcher;
	const char *upon;
	uint64_t delay;
	bool arrives; /* before the fault, so that the resend is a duplicate */
} stages[] = {
	{ LND_OP_PUT, MIB, CLIENT, "PUT_REQ" },
	{ LND_OP_PUT, MIB, CLIENT, "PUT_DONE", 400 * LND_USEC, true }, /* WRITE half done */
	{ LND_OP_PUT, 4000, CLIENT, "PUT_DONE", 10 * LND_USEC, true },
	{ LND_OP_PUT, 4000, SERVER, "PUT_DONE", 0, true }, /* ACK owed */
	{ LND_OP_PUT, 100, SERVER, "LNET_PUT", 0, true },  /* ACK owed */
	{ LND_OP_GET, MIB, CLIENT, "GET_REQ" },
	{ LND_OP_GET, MIB, SERVER, "GET_REQ", 400 * LND_USEC, true },
	{ LND_OP_GET, 100, SERVER, "LNET_GET", 0, true }, /* REPLY owed */
};

/* A harmless fault marks the moment, so that real faults can be aimed as exactly as faked ones. */
static void strike_on_marker(void *ctx, const struct lnd_event *ev)
{
	if (ev->kind != LND_EV_FAULT_START || plan.struck)
		return;
	plan.struck = true;
	lnd_sim_timer(rig.sim, lnd_sim_now(rig.sim) + plan.delay, strike, NULL);
}

static struct xfer *hit_at(const struct stage *stage, enum outage outage, int host)
{
	const struct lnd_handler_opts opts = { .sz = sizeof(opts), .fn = strike_on_marker };
	struct xfer *xfer;

	rig_start(50 * LND_USEC);
	pair_start(2, "");
	plan.outage = outage;
	plan.host = host;
	plan.duration = LND_SEC;
	plan.delay = stage->delay;
	plan.struck = false;
	assert_int_equal(lnd_handler_add(rig.hosts[stage->watcher].node, &opts, NULL), 0);
	inject(stage->watcher, .kind = LND_FAULT_SM_CHANGE, .nid = nid_of(stage->watcher, 0),
	       .upon = stage->upon);
	for (int tries = 0; tries < 3; tries++) {
		xfer = xfer_start(CLIENT, SERVER, stage->type, stage->size);
		run_for(5 * LND_MSEC);
		if (plan.struck)
			break;
	}
	assert_true(plan.struck);
	run_for(3 * LND_SEC);
	assert_delivered(xfer);
	assert_true(xfer->took < (outage == SILENT_LOSS ? 950 : 10) * LND_MSEC);
	assert_int_equal(host_info(SERVER).incoming, 0);
	return xfer;
}

static void a_transfer_hit_at_any_stage_is_resent_and_takes_effect_once(void **state)
{
	for (const struct stage *stage = stages; stage < stages + sizeof(stages) / sizeof(*stages);
	     stage++) {
		for (int outage = 0; outage < OUTAGES; outage++) {
			struct xfer *xfer = hit_at(stage, outage, CLIENT);

			if (xfer->done.resends != 1 || xfer->done.nid != nid_of(CLIENT, 1))
				fail_msg("stage %d, outage %d: %u resends", (int)(stage - stages),
					 outage, xfer->done.resends);
			assert_int_equal(seen(CLIENT, "resend attempts=2"), 1);
			if (stage->arrives)
				assert_int_equal(seen(SERVER, "duplicate"), 1);
			rig_stop();
			/* The target may get its answer out first, so a resend is not certain. */
			hit_at(stage, outage, SERVER);
			rig_stop();
		}
	}
}

/* Start one that reaches the target, and lose its answer with the connection. */
static struct xfer *lose_the_answer(struct xfer *xfer)
{
	xfer_offer(xfer, SERVER);
	assert_int_equal(xfer_send(xfer, CLIENT), 0);
	while (!xfer->arrivals)
		run_for(LND_USEC);
	lnd_sim_set_loss(rig.sim, xfer->arrived.nid, 1);
	return xfer;
}

static void a_duplicate_get_has_the_first_bytes(void **state)
{
	uint8_t first[100];
	struct xfer *get;

	pair_start(2, "");
	get = lose_the_answer(xfer_new(SERVER, LND_OP_GET, sizeof(first)));
	memcpy(first, get->source, sizeof(first));
	memset(get->source, 0, sizeof(first));
	run_for(LND_SEC);
	assert_int_equal(get->done.resends, 1);
	assert_int_equal(get->arrivals, 1);
	assert_memory_equal(get->sink, first, sizeof(first));
}

static void a_restarted_peer_never_gets_a_resend(void **state)
{
	struct xfer *put;

	pair_start(2, "");
	put = lose_the_answer(xfer_new(SERVER, LND_OP_PUT, 100));
	host_stop(SERVER);
	host_start(SERVER, 2, "");
	xfer_offer(put, SERVER);
	run_for(2 * LND_SEC);
	assert_failed(put, -ECONNRESET, true);
	assert_int_equal(put->arrivals, 1);
}

static void without_ack_or_without_health_nothing_is_resent(void **state)
{
	static const char *const settings[] = { "", "lnet_retry_count=0",
						"lnet_health_sensitivity=0",
						"lnet_peer_discovery_disabled=1" };

	for (int i = 0; i < 4; i++) {
		const lnd_nid_t nids[] = { nid_of(SERVER, 0), nid_of(SERVER, 1) };
		struct xfer *put;

		rig_start(0);
		host_start(SERVER, 2, "");
		assert_int_equal(lnd_peer_add(host_start(CLIENT, 2, settings[i]), nids, 2), 0);
		put = xfer_new(SERVER, LND_OP_PUT, 100);
		put->op.flags = i ? LND_OP_ACK : 0;
		xfer_start(CLIENT, SERVER, LND_OP_PUT, 8);
		run_for(LND_MSEC);
		lose_the_answer(put);
		run_for(LND_SEC);
		assert_failed(put, -ETIMEDOUT, true);
		assert_int_equal(put->arrivals, 1);
		rig_stop();
	}
}

static void a_full_window_holds_the_sender_back(void **state)
{
	struct stream puts;
	struct xfer *stuck;

	pair_start(2, "");
	stuck = xfer_new(SERVER, LND_OP_PUT, 100);
	xfer_offer(stuck, SERVER);
	/* Only this one is on the rail that delays; the rest go around it. */
	inject(CLIENT, .kind = LND_FAULT_DELAY, .nid = nid_of(CLIENT, 0),
	       .delay_ns = 40 * LND_MSEC);
	stuck->op.from = nid_of(CLIENT, 0);
	assert_int_equal(xfer_send(stuck, CLIENT), 0);
	stream_start(&puts, CLIENT, SERVER, LND_OP_PUT, 8, 1);
	run_for(39 * LND_MSEC);
	assert_int_equal(puts.succeeded, 1023);
	lnd_fault_clear(rig.hosts[CLIENT].tp, 0);
	run_for(5 * LND_MSEC);
	stream_finish(&puts);
	assert_true(puts.succeeded > 1024);
	assert_delivered(stuck);
}

static void with_every_rail_down_each_fails_by_its_deadline(void **state)
{
	struct xfer *xfers[8];

	pair_start(2, "lnet_transaction_timeout=20");
	for (int i = 0; i < 8; i++) {
		xfers[i] = xfer_start(CLIENT, SERVER, i & 1 ? LND_OP_GET : LND_OP_PUT,
				      i & 2 ? MIB : 8);
		for (int rail = 0; i == 3 && rail < 2; rail++)
			lnd_sim_set_link(rig.sim, nid_of(CLIENT, rail), false);
		run_for(i == 3 ? 15 * LND_SEC : 0);
	}
	run_for(25 * LND_SEC);
	for (int i = 0; i < 8; i++) {
		assert_failed(xfers[i], -ETIMEDOUT, i < 4);
		assert_true(xfers[i]->took <= 20 * LND_SEC);
	}
	xfers[0] = xfer_start(CLIENT, SERVER, LND_OP_PUT, MIB);
	run_for(LND_SEC);
	lnd_sim_set_link(rig.sim, nid_of(CLIENT, 1), true);
	run_for(10 * LND_MSEC);
	assert_delivered(xfers[0]);
}

static void with_every_ni_flagged_sends_are_still_tried(void **state)
{
	struct stream streams[8];

	pair_start(2, "");
	start_traffic(streams, 1);
	inject(CLIENT, .kind = LND_FAULT_DEVICE_FATAL);
	run_for(5 * LND_MSEC);
	inject(CLIENT, .kind = LND_FAULT_DISCONNECT);
	run_for(5 * LND_MSEC);
	assert_false(ni_info(CLIENT, 0).up || ni_info(CLIENT, 1).up);
	assert_true(finish_traffic(streams) < 2 * LND_MSEC);
}

static void the_last_rail_keeps_the_long_timeouts(void **state)
{
	struct xfer *put;

	pair_start(2, "");
	lnd_sim_set_link(rig.sim, nid_of(CLIENT, 0), false);
	run_for(LND_MSEC);
	xfer_start(CLIENT, SERVER, LND_OP_PUT, 8);
	run_for(LND_MSEC);
	forget_events();
	lnd_sim_set_loss(rig.sim, nid_of(CLIENT, 1), 1);
	put = xfer_start(CLIENT, SERVER, LND_OP_PUT, 8);
	run_for(5 * LND_SEC);
	lnd_sim_set_loss(rig.sim, nid_of(CLIENT, 1), 0);
	run_for(5 * LND_SEC);
	assert_delivered(put);
	assert_int_equal(seen(CLIENT, "conn-down"), 0);
}

static void a_refusal_costs_the_peer_health_until_a_ping_succeeds(void **state)
{
	host_start(CLIENT, 2, "");
	host_start(SERVER, 2, "");
	inject(SERVER, .kind = LND_FAULT_REJECT, .nid = nid_of(SERVER, 1),
	       .duration_ns = 10 * LND_SEC);
	xfer_start(CLIENT, SERVER, LND_OP_PUT, 8);
	run_for(10 * LND_SEC);
	assert_int_equal(seen(CLIENT, "health"), 1);
	assert_int_equal(seen(CLIENT, "health peer=198.51.100.2@o2ib1 health=900"), 1);
	assert_int_equal(seen(CLIENT, "recovery error=ECONNREFUSED"),
			 5); /* at 0.25, 0.75, ... 7.75 s */
	run_for(10 * LND_SEC);
	assert_int_equal(seen(CLIENT, "health peer=198.51.100.2@o2ib1 health=1000"), 1);
	assert_int_equal(seen(CLIENT, "recovery"), 6);
}

static void a_flapping_port_is_held_back_for_longer_each_time(void **state)
{
	pair_start(2, "");
	for (int flap = 0; flap < 4; flap++) {
		strike_now(PORT_ERR, CLIENT, LND_MSEC);
		run_for(2 * LND_SEC);
		assert_int_equal(last_seen(CLIENT, "ni-up")->duration_ns / LND_MSEC / 10,
				 flap ? 25 << (flap - 1) : 0);
	}
	run_for(20 * LND_SEC);
	strike_now(PORT_ERR, CLIENT, LND_MSEC);
	run_for(2 * LND_MSEC);
	assert_true(ni_info(CLIENT, 0).up);
}

static void cycle(int number)
{
	struct stream streams[8];

	start_traffic(streams, 2);
	run_for((30 + number % 97) * LND_USEC);
	strike_now(number % OUTAGES, number / OUTAGES % 2, LND_SEC);
	for (int i = 0; i < 8; i++)
		streams[i].stopped = true;
	run_for(12 * LND_SEC);
	finish_traffic(streams);
	forget_events();
}

/* Without its connections, and with its pools shrunk. */
static struct lnd_node_info at_rest(int host)
{
	struct stream streams[8];

	start_traffic(streams, 4);
	finish_traffic(streams);
	inject(host, .kind = LND_FAULT_DISCONNECT);
	run_for(2000 * LND_SEC);
	for (int rail = 0; rail < 2; rail++) {
		struct lnd_ni_info ni = ni_info(host, rail);

		assert_true(ni.up);
		assert_int_equal(ni.health, 1000);
		assert_int_equal(ni.credits, 256);
		assert_int_equal(ni.descriptors.in_use + ni.keys.in_use, 0);
		assert_int_equal(ni.descriptors.size, 4);
	}
	return host_info(host);
}

static void a_thousand_faults_leave_nothing_behind(void **state)
{
	struct lnd_node_info before[2];

	pair_start(2, "");
	for (int host = CLIENT; host <= SERVER; host++)
		before[host] = at_rest(host);
	for (int i = 0; i < 1000; i++)
		cycle(i);
	for (int host = CLIENT; host <= SERVER; host++) {
		struct lnd_node_info after = at_rest(host);

		assert_true(after.resends > 1000);
		assert_int_equal(after.memory, before[host].memory);
		assert_int_equal(after.registrations, before[host].registrations);
		assert_int_equal(after.ops + after.incoming + after.conns, 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_fault_idles_its_rail_and_loses_nothing),
		cmocka_unit_test(a_transfer_hit_at_any_stage_is_resent_and_takes_effect_once),
		RIG_TEST(rails_share_each_direction_of_a_repeating_pattern),
		RIG_TEST(a_peer_that_never_pushes_is_asked_whether_its_ni_is_back),
		RIG_TEST(a_duplicate_get_has_the_first_bytes),
		RIG_TEST(a_restarted_peer_never_gets_a_resend),
		cmocka_unit_test(without_ack_or_without_health_nothing_is_resent),
		RIG_TEST(a_full_window_holds_the_sender_back),
		RIG_TEST(with_every_rail_down_each_fails_by_its_deadline),
		RIG_TEST(with_every_ni_flagged_sends_are_still_tried),
		RIG_TEST(the_last_rail_keeps_the_long_timeouts),
		RIG_TEST(a_refusal_costs_the_peer_health_until_a_ping_succeeds),
		RIG_TEST(a_flapping_port_is_held_back_for_longer_each_time),
		RIG_TEST(a_thousand_faults_leave_nothing_behind),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
