// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* The decisions behind inject, on hosts that the lab cannot be: two-port adapters, older LNets. */
#include "inject/host/impact.h"
#include "inject/host/verify.h"
#include "inject/preload/plan.h"
#include "tests/support/test.h"

#include <errno.h>

#define ADDR(rail) (0xc0000201U + (rail))
#define NID(rail)  lnd_nid_make(LND_NET_O2IB << 16, ADDR(rail))
#define TCP_NET	   (2 << 16)

/* Two ports on one adapter, with an NI each, and a third port that LNet does not use. */
struct node {
	struct rdma_port ports[3];
	struct ni_state nis[2];
	struct host_fault active;
	struct host_view view;
};

static int set_up(void **state)
{
	static struct node node;

	node = (struct node){
		.ports = { { .device = "mlx4_0", .port = 1 },
			   { .device = "mlx4_0", .port = 2 },
			   { .device = "mlx5_0", .port = 1 } },
		.nis = { { .nid = NID(0), .status = TRI_TRUE, .fatal = TRI_FALSE },
			 { .nid = NID(1), .status = TRI_TRUE, .fatal = TRI_FALSE } },
		.view = { { { node.ports, 3 }, node.nis, 2 }, &node.active, 0 },
	};
	for (int i = 0; i < 3; i++) {
		node.ports[i].active = true;
		node.ports[i].addr_count = 1;
		node.ports[i].addrs[0].ipv4 = ADDR(i);
	}
	*state = &node;
	return 0;
}

static struct impact weigh(const struct node *node, enum lnd_fault_kind kind, uint32_t port)
{
	struct host_fault fault = { .kind = kind, .device = "mlx4_0", .port = port };
	struct impact impact = { 0 };

	impact_weigh(&fault, &node->view, &impact);
	return impact;
}

static void a_port_fault_hits_only_its_own_ni(void **state)
{
	struct impact impact = weigh(*state, LND_FAULT_PORT_ERR, 2);

	assert_int_equal(impact.ni_count, 1);
	assert_int_equal(impact.nis[0], NID(1));
	assert_false(impact.last_rail);
	assert_true(impact_hits_anyone(&impact));
}

static void a_fault_in_lnet_takes_the_rail_only_if_it_lasts(void **state)
{
	struct node *node = *state;

	node->active = (struct host_fault){
		.kind = LND_FAULT_DROP, .peer = NID(7), .device = "mlx4_0", .port = 1
	};
	node->view.fault_count = 1;
	assert_true(weigh(node, LND_FAULT_HOLD_COMPLETIONS, 2).last_rail);
	assert_true(weigh(node, LND_FAULT_REJECT, 2).last_rail);
	assert_false(weigh(node, LND_FAULT_QP_ERROR, 2).last_rail);
}

static int aim_in_lnet(const struct node *node, enum lnd_fault_kind kind, uint32_t port,
		       lnd_nid_t peer)
{
	struct host_fault fault = { .kind = kind, .peer = peer, .device = "mlx4_0", .port = port };
	struct impact impact = weigh(node, kind, port);

	return impact_check_aim(&fault, &impact, NULL);
}

static void a_fault_in_lnet_needs_an_ni_and_a_peer_that_it_can_reach(void **state)
{
	lnd_nid_t routed = lnd_nid_make(LND_NET_O2IB << 16 | 1, ADDR(7));

	assert_int_equal(aim_in_lnet(*state, LND_FAULT_QP_ERROR, 1, NID(7)), 0);
	assert_int_equal(aim_in_lnet(*state, LND_FAULT_QP_ERROR, 3, 0), -ENODEV);
	assert_int_equal(aim_in_lnet(*state, LND_FAULT_QP_ERROR, 1, routed), -EINVAL);
	assert_int_equal(aim_in_lnet(*state, LND_FAULT_DROP, 1, routed), 0);
	assert_int_equal(aim_in_lnet(*state, LND_FAULT_DELAY, 1, routed), -EINVAL);
	assert_int_equal(aim_in_lnet(*state, LND_FAULT_DELAY, 1, NID(7)), 0);
	assert_int_equal(aim_in_lnet(*state, LND_FAULT_DROP, 1, NID(0)), -EINVAL);
}

static void a_device_fault_takes_both_rails_of_a_two_port_adapter(void **state)
{
	struct impact impact = weigh(*state, LND_FAULT_DEVICE_FATAL, 0);
	struct host_fault fault = { .device = "mlx4_0" };
	struct lnd_error why;

	assert_int_equal(impact.ni_count, 2);
	assert_int_equal(impact_check(&fault, &impact, &why), -EBUSY);
	assert_contains(why.text, "--force");
}

static void the_other_rail_counts_only_while_it_is_healthy(void **state)
{
	struct node *node = *state;

	node->nis[1].status = TRI_FALSE;
	assert_true(weigh(node, LND_FAULT_PORT_ERR, 1).last_rail);
	assert_false(weigh(node, LND_FAULT_LID_CHANGE, 1).last_rail);

	set_up(state);
	node->nis[1].fatal = TRI_TRUE;
	assert_true(weigh(node, LND_FAULT_PORT_ERR, 1).last_rail);

	set_up(state);
	node->ports[1].active = false;
	assert_true(weigh(node, LND_FAULT_PORT_ERR, 1).last_rail);

	set_up(state);
	node->active = (struct host_fault){ .device = "mlx4_0", .port = 2 };
	node->view.fault_count = 1;
	assert_true(weigh(node, LND_FAULT_BLACKHOLE, 1).last_rail);
	assert_false(weigh(node, LND_FAULT_PORT_ERR, 2).last_rail);
}

static void an_only_ni_is_the_last_rail_even_if_its_status_is_stale(void **state)
{
	struct node *node = *state;

	node->view.now.ni_count = 1;
	node->nis[0].status = TRI_FALSE;
	assert_true(weigh(node, LND_FAULT_PORT_ERR, 1).last_rail);
}

static void a_tcp_ni_is_hit_only_by_the_loss_of_its_link(void **state)
{
	struct node *node = *state;

	node->nis[0].nid = lnd_nid_make(TCP_NET, ADDR(0));
	assert_int_equal(weigh(node, LND_FAULT_PORT_ERR, 1).ni_count, 0);
	assert_int_equal(weigh(node, LND_FAULT_LINK_DOWN, 1).ni_count, 1);
}

static void an_event_that_reaches_ipoib_takes_the_rail_away(void **state)
{
	struct host_fault fault = {
		.kind = LND_FAULT_LID_CHANGE, .device = "mlx4_0", .port = 1, .reach_ipoib = true
	};
	struct node *node = *state;
	struct impact impact = { 0 };

	node->nis[0].nid = lnd_nid_make(TCP_NET, ADDR(0));
	node->view.now.ni_count = 1;
	impact_weigh(&fault, &node->view, &impact);
	assert_int_equal(impact.ni_count, 1);
	assert_true(impact.last_rail);
}

static void an_ni_on_a_bond_is_on_the_slave_in_use(void **state)
{
	struct node *node = *state;

	node->ports[0].addrs[0] = (struct rdma_port_addr){ .ipv4 = ADDR(1), .standby = true };
	node->view.now.nis = &node->nis[1];
	node->view.now.ni_count = 1;
	assert_int_equal(weigh(node, LND_FAULT_PORT_ERR, 1).ni_count, 0);
	assert_true(weigh(node, LND_FAULT_PORT_ERR, 2).last_rail);
}

/*
 * A letter for each sample: Up, up but Fatal, Down with its fatal flag clear, Gone, or ? for one
 * that failed. The first is from before the fault, and a bar is the undo.
 */
static struct ni_watch watch_through(const char *samples)
{
	struct ni_watch watch;

	for (size_t i = 0; samples[i]; i++) {
		struct ni_state ni = { .nid = NID(0),
				       .status = tri_of(samples[i] != 'D'),
				       .health = reading_of(FULL_HEALTH),
				       .fatal = tri_of(samples[i] == 'F') };
		struct snapshot sample = { .nis = &ni, .ni_count = samples[i] != 'G' };

		if (samples[i] == '|')
			continue;
		if (i)
			ni_watch_update(&watch, samples[i] == '?' ? NULL : &sample, i);
		else
			ni_watch_init(&watch, NID(0), &sample);
	}
	return watch;
}

static void an_ni_must_go_down_and_come_back(void **state)
{
	static const struct {
		const char *samples;
		enum lnd_fault_kind kind;
		const char *verdict;
		bool passes, has_remedy;
	} rows[] = {
		{ "UFF|DU", LND_FAULT_PORT_ERR, "recovered", true, false },
		{ "UFF|U", LND_FAULT_PORT_ERR, "recovered", true, false },
		{ "UF?F|U", LND_FAULT_PORT_ERR, "recovered", true, false },
		{ "UFUF|U", LND_FAULT_FLAP, "recovered", true, false },
		{ "UDD|U", LND_FAULT_BLACKHOLE, "recovered", true, false },
		{ "UFU|U", LND_FAULT_PORT_ERR, "back-early", false, false },
		{ "UFUF|U", LND_FAULT_DEVICE_FATAL, "back-early", false, false },
		{ "UFD|U", LND_FAULT_PORT_ERR, "back-early", false, false },
		{ "UFD|D", LND_FAULT_LINK_DOWN, "back-early", false, true },
		{ "UDU|U", LND_FAULT_BLACKHOLE, "back-early", false, false },
		{ "UUU|U", LND_FAULT_PORT_ERR, "never-down", false, false },
		{ "U?U|U", LND_FAULT_PORT_ERR, "never-down", false, false },
		{ "UUU|U", LND_FAULT_BLACKHOLE, "not-known", false, false },
		{ "UUU|U", LND_FAULT_FLAP, "not-known", false, false },
		{ "U|U", LND_FAULT_LID_CHANGE, "not-known", false, false },
		{ "DDD|U", LND_FAULT_PORT_ERR, "not-known", false, false },
		{ "UF|U?", LND_FAULT_PORT_ERR, "not-known", false, false },
		{ "UF|DD", LND_FAULT_PORT_ERR, "stayed-down", false, true },
		{ "UDU|D", LND_FAULT_FLAP, "stayed-down", false, true },
		{ "UF|UF", LND_FAULT_PORT_ERR, "stayed-down", false, false },
		{ "UF|GG", LND_FAULT_PORT_ERR, "stayed-down", false, false },
		{ "DDD|D", LND_FAULT_PORT_ERR, "was-down", false, true },
	};

	for (size_t i = 0; i < sizeof(rows) / sizeof(rows[0]); i++) {
		struct ni_watch watch = watch_through(rows[i].samples);
		enum ni_verdict verdict =
			ni_watch_verdict(&watch, rows[i].kind, strcspn(rows[i].samples, "|"));

		assert_string_equal(ni_verdict_name(verdict), rows[i].verdict);
		assert_int_equal(ni_verdict_passes(verdict), rows[i].passes);
		assert_int_equal(ni_watch_remedy(&watch).command[0] != 0, rows[i].has_remedy);
	}
}

static void times_are_of_the_first_fall_and_the_last_rise(void **state)
{
	struct ni_watch watch = watch_through("UUDUDDUU");

	assert_int_equal(watch.down_ns, 2);
	assert_int_equal(watch.up_ns, 6);
}

static void a_preloaded_flap_alternates_agrees_with_queries_and_ends_up(void **state)
{
	for (uint64_t duration = 1; duration < 70; duration++) {
		struct plan plan = { .port = 2,
				     .event = LND_ASYNC_PORT_ERR,
				     .after_ns = 5,
				     .duration_ns = duration,
				     .period_ns = duration % 3 ? 10 : 0 };
		uint64_t index = 0;
		bool down = false;

		for (uint64_t now = 0; now < 100; now++) {
			for (; plan_step(&plan, 2, index).time_ns == now; index++) {
				down = !down;
				assert_int_equal(plan_step(&plan, 2, index).port, 2);
				assert_int_equal(plan_step(&plan, 2, index).event,
						 down ? LND_ASYNC_PORT_ERR : LND_ASYNC_PORT_ACTIVE);
			}
			assert_int_equal(plan_holds_down(&plan, 2, now), down);
			assert_false(plan_holds_down(&plan, 1, now));
			assert_false(down && now >= 5 + duration);
		}
		assert_true(index >= 2);
		assert_int_equal(plan_step(&plan, 2, index).time_ns, LND_NEVER);
	}
}

static void a_preloaded_device_fatal_ends_on_every_port(void **state)
{
	struct plan plan = { .event = LND_ASYNC_DEVICE_FATAL, .duration_ns = 7 };

	for (uint32_t port = 1; port <= 2; port++) {
		struct step step = plan_step(&plan, 2, port);

		assert_true(plan_holds_down(&plan, port, 6));
		assert_int_equal(step.time_ns, 7);
		assert_int_equal(step.event, LND_ASYNC_PORT_ACTIVE);
		assert_int_equal(step.port, port);
	}
	assert_int_equal(plan_step(&plan, 2, 3).time_ns, LND_NEVER);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(a_port_fault_hits_only_its_own_ni, set_up),
		cmocka_unit_test_setup(a_fault_in_lnet_takes_the_rail_only_if_it_lasts, set_up),
		cmocka_unit_test_setup(a_fault_in_lnet_needs_an_ni_and_a_peer_that_it_can_reach,
				       set_up),
		cmocka_unit_test_setup(a_device_fault_takes_both_rails_of_a_two_port_adapter,
				       set_up),
		cmocka_unit_test_setup(the_other_rail_counts_only_while_it_is_healthy, set_up),
		cmocka_unit_test_setup(an_only_ni_is_the_last_rail_even_if_its_status_is_stale,
				       set_up),
		cmocka_unit_test_setup(a_tcp_ni_is_hit_only_by_the_loss_of_its_link, set_up),
		cmocka_unit_test_setup(an_event_that_reaches_ipoib_takes_the_rail_away, set_up),
		cmocka_unit_test_setup(an_ni_on_a_bond_is_on_the_slave_in_use, set_up),
		cmocka_unit_test(an_ni_must_go_down_and_come_back),
		cmocka_unit_test(times_are_of_the_first_fall_and_the_last_rise),
		cmocka_unit_test(a_preloaded_flap_alternates_agrees_with_queries_and_ends_up),
		cmocka_unit_test(a_preloaded_device_fatal_ends_on_every_port),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
