// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Device state, handlers, resets, removal and quiescing. */
#include "tests/support/core_rig.h"

#define DEVICE "sim-192.0.2.1"

static void start_with_two_ports(void)
{
	const struct lnd_sim_port_opts first = { .sz = sizeof(first) };
	const struct lnd_sim_port_opts second = { .sz = sizeof(second),
						  .beside = nid_of(CLIENT, 0) };

	assert_int_equal(lnd_sim_port_add(rig.sim, nid_of(CLIENT, 0), &first, NULL), 0);
	assert_int_equal(lnd_sim_port_add(rig.sim, nid_of(CLIENT, 1), &second, NULL), 0);
	pair_start(2, "flap_hold_ms=0");
}

#define fault_on(rail, ...)                                               \
	do {                                                              \
		inject(CLIENT, .nid = nid_of(CLIENT, rail), __VA_ARGS__); \
		run_for(LND_MSEC / 2);                                    \
	} while (0)

#define assert_up(first, second)                                 \
	do {                                                     \
		assert_int_equal(ni_info(CLIENT, 0).up, first);  \
		assert_int_equal(ni_info(CLIENT, 1).up, second); \
	} while (0)

static void a_port_event_touches_one_port_and_a_fatal_one_all(void **state)
{
	start_with_two_ports();
	fault_on(1, .kind = LND_FAULT_PORT_ERR);
	fault_on(1, .kind = LND_FAULT_DEVICE_EVENT, .value = "10");
	assert_up(true, false);
	assert_int_equal(seen(CLIENT, "port-err port=2 nid=198.51.100.1@o2ib1 injected=true"), 2);
	assert_int_equal(seen(CLIENT, "ni-down"), 1);
	fault_on(0, .kind = LND_FAULT_PORT_ACTIVE);
	assert_up(true, false);
	lnd_fault_clear(rig.hosts[CLIENT].tp, 0);
	fault_on(0, .kind = LND_FAULT_DEVICE_EVENT, .value = "8");
	assert_up(false, false);
	assert_int_equal(seen(CLIENT, "device-fatal"), 1);
	fault_on(1, .kind = LND_FAULT_PORT_ACTIVE);
	assert_up(false, true);
}

static void a_flag_outlasts_queries_pings_and_other_events(void **state)
{
	struct xfer *put;

	pair_start(1, "");
	fault_on(0, .kind = LND_FAULT_DEVICE_EVENT, .value = "8");
	fault_on(0, .kind = LND_FAULT_DEVICE_EVENT, .value = "99");
	fault_on(0, .kind = LND_FAULT_LINK_DOWN, .duration_ns = LND_MSEC);
	put = xfer_start(CLIENT, SERVER, LND_OP_PUT, 8);
	run_for(1000 * LND_SEC);
	assert_delivered(put);
	assert_false(ni_info(CLIENT, 0).up);
	assert_int_equal(lnd_device_reset(rig.hosts[CLIENT].node, DEVICE, LND_RESET_NOW), 0);
	run_for(LND_MSEC);
	assert_true(ni_info(CLIENT, 0).up);
}

static void an_ni_added_on_a_dead_port_starts_down(void **state)
{
	lnd_sim_set_link(rig.sim, nid_of(CLIENT, 1), false);
	host_start(CLIENT, 2, "");
	assert_up(true, false);
	lnd_sim_set_link(rig.sim, nid_of(CLIENT, 1), true);
	run_for(LND_MSEC);
	assert_up(true, true);
}

static void losing_the_link_or_the_address_counts(void **state)
{
	pair_start(2, "");
	fault_on(0, .kind = LND_FAULT_LINK_DOWN, .duration_ns = LND_SEC);
	fault_on(1, .kind = LND_FAULT_ADDR_LOST, .duration_ns = LND_SEC);
	assert_int_equal(seen(CLIENT, "ni-down cause=link-down") +
				 seen(CLIENT, "ni-down cause=addr-lost"),
			 2);
	run_for(LND_SEC);
	assert_up(true, true);
}

static void an_unknown_event_makes_the_device_suspect_until_a_query(void **state)
{
	pair_start(2, "");
	fault_on(0, .kind = LND_FAULT_DEVICE_EVENT, .value = "99");
	assert_int_equal(seen(CLIENT, "unknown-event code=99 device=" DEVICE), 1);
	assert_up(false, true);
	run_for(LND_MSEC);
	assert_up(true, true);
}

static struct lnd_handler *listen_on(const char *device, const char *name, lnd_event_fn fn,
				     void *ctx)
{
	const struct lnd_handler_opts opts = { sizeof(opts), fn, ctx, device, name };
	struct lnd_handler *handler;

	assert_int_equal(lnd_handler_add(rig.hosts[CLIENT].node, &opts, &handler), 0);
	return handler;
}

static void a_handler_hears_every_kind_from_its_device_alone(void **state)
{
	static const enum lnd_fault_kind faults[] = { LND_FAULT_LID_CHANGE,  LND_FAULT_GID_CHANGE,
						      LND_FAULT_PKEY_CHANGE, LND_FAULT_SM_CHANGE,
						      LND_FAULT_PORT_ACTIVE, LND_FAULT_QP_ERROR,
						      LND_FAULT_CQ_ERROR };
	static const char *const events[] = { "lid-change",  "gid-change",
					      "pkey-change", "sm-change",
					      "port-active", "qp-event cause=qp-fatal",
					      "cq-error" };

	pair_start(2, "");
	listen_on(DEVICE, NULL, log_event, &rig.hosts[THIRD]);
	for (int i = 0; i < 7; i++) {
		xfer_start(CLIENT, SERVER, LND_OP_PUT, 8);
		run_for(2 * LND_SEC);
		inject(CLIENT, .kind = faults[i]);
		run_for(LND_MSEC);
		assert_in_range(seen(THIRD, events[i]), 1, seen(CLIENT, events[i]) - 1);
	}
}

struct leaver {
	struct lnd_handler *self, *other;
	int calls;
};

static void leave_on_removal(void *ctx, const struct lnd_event *ev)
{
	struct leaver *leaver = ctx;

	assert_non_null(leaver->self);
	if (ev->kind != LND_EV_DEVICE_REMOVED)
		return;
	leaver->calls++;
	lnd_handler_remove(leaver->self);
	lnd_handler_remove(leaver->other);
	leaver->self = NULL;
	xfer_start(CLIENT, SERVER, LND_OP_PUT, 8);
}

static void removal_names_who_stayed_and_the_ni_comes_back(void **state)
{
	struct leaver first = { 0 }, second = { 0 };

	pair_start(2, "");
	first.self = listen_on(DEVICE, "first", leave_on_removal, &first);
	first.other = second.self = listen_on(DEVICE, "second", leave_on_removal, &second);
	listen_on(DEVICE, "stubborn", log_event, &rig.hosts[THIRD]);
	lnd_sim_set_present(rig.sim, nid_of(CLIENT, 0), false);
	run_for(LND_SEC);
	assert_int_equal(first.calls, 1);
	assert_int_equal(second.calls, 0);
	assert_delivered(rig.xfers);
	assert_int_equal(seen(CLIENT, "handler-stayed"), 1);
	assert_int_equal(seen(CLIENT, "handler-stayed name=stubborn"), 1);
	assert_int_equal(ni_info(CLIENT, 0).descriptors.size, 0);
	lnd_sim_set_present(rig.sim, nid_of(CLIENT, 0), true);
	run_for(LND_SEC);
	assert_up(true, true);
	assert_int_equal(seen(THIRD, "device-added"), 1);
}

static void an_address_that_moves_takes_its_ni_along(void **state)
{
	struct xfer *put;

	pair_start(1, "");
	fault_on(0, .kind = LND_FAULT_DEVICE_EVENT, .value = "10");
	fault_on(0, .kind = LND_FAULT_ADDR_MOVE);
	put = xfer_start(CLIENT, SERVER, LND_OP_PUT, MIB);
	run_for(LND_SEC);
	assert_delivered(put);
	assert_int_equal(seen(CLIENT, "ni-up device=" DEVICE "-standby"), 1);
	assert_int_equal(seen(CLIENT, "port-active"), 0);
}

static void check_still_connected(void *ctx, const struct lnd_event *ev)
{
	if (ev->kind == LND_EV_RESET_START)
		*(int *)ctx = conns_on(CLIENT, 0, NULL);
}

static void a_reset_is_announced_rebuilds_and_loses_nothing(void **state)
{
	struct xfer *get = xfer_new(SERVER, LND_OP_GET, MIB);
	struct lnd_node *node;
	int conns_when_told = 0;

	start_with_two_ports();
	node = rig.hosts[CLIENT].node;
	listen_on(DEVICE, NULL, check_still_connected, &conns_when_told);
	assert_int_equal(lnd_region_new(node, get->sink, MIB, &get->op.buffer.region, NULL), 0);
	xfer_offer(get, SERVER);
	assert_int_equal(xfer_send(get, CLIENT), 0);
	run_for(100 * LND_USEC);
	assert_int_equal(lnd_device_reset(node, "nonesuch", LND_RESET_START), -ENODEV);
	assert_int_equal(lnd_device_reset(node, DEVICE, LND_RESET_START), 0);
	run_for(5 * LND_SEC);
	assert_int_equal(conns_when_told, 1);
	assert_up(false, false);
	assert_int_equal(host_info(CLIENT).registrations, 0);
	assert_int_equal(lnd_device_reset(node, DEVICE, LND_RESET_END), 0);
	run_for(10 * LND_MSEC);
	assert_up(true, true);
	assert_delivered(get);
	assert_int_equal(seen(CLIENT, "reset-start cause=driver"), 1);
	assert_int_equal(seen(CLIENT, "reset-end"), 1);
}

static void an_ni_can_be_removed_and_added_under_load(void **state)
{
	struct stream puts;

	pair_start(2, "");
	stream_start(&puts, SERVER, CLIENT, LND_OP_PUT, 8 * KIB, 8);
	run_for(LND_MSEC);
	assert_int_equal(lnd_ni_add(rig.hosts[CLIENT].node, nid_of(CLIENT, 0), NULL, NULL),
			 -EEXIST);
	assert_int_equal(lnd_ni_remove(rig.hosts[CLIENT].node, nid_of(CLIENT, 0)), 0);
	run_for(LND_MSEC);
	assert_int_equal(ni_info(CLIENT, 0).nid, nid_of(CLIENT, 1));
	assert_int_equal(lnd_ni_add(rig.hosts[CLIENT].node, nid_of(CLIENT, 0), NULL, NULL), 0);
	run_for(LND_MSEC);
	assert_true(conns_on(SERVER, 0, NULL));
	stream_finish(&puts);
}

static void note_quiesced(void *ctx, int status)
{
	assert_int_equal(*(int *)ctx, 1);
	*(int *)ctx = status;
}

static void quiescing_wakes_its_own_waiter_or_meets_its_deadline(void **state)
{
	struct lnd_conn_info conns[2];
	struct lnd_node *node;
	int status[2] = { 1, 1 };

	pair_start(2, "");
	node = rig.hosts[CLIENT].node;
	for (int rail = 0; rail < 2; rail++) {
		struct xfer *put = xfer_new(SERVER, LND_OP_PUT, rail ? MIB : 64 * KIB);

		put->op.from = nid_of(CLIENT, rail);
		put->op.peer = nid_of(SERVER, rail);
		xfer_offer(put, SERVER);
		assert_int_equal(xfer_send(put, CLIENT), 0);
		conns_on(CLIENT, rail, &conns[rail]);
	}
	run_for(20 * LND_USEC);
	for (int rail = 0; rail < 2; rail++)
		assert_int_equal(lnd_conn_quiesce(node, conns[rail].conn, 300 * LND_USEC,
						  note_quiesced, &status[rail]),
				 0);
	assert_int_equal(lnd_conn_quiesce(node, conns[0].conn, LND_SEC, note_quiesced, NULL),
			 -EBUSY);
	assert_int_equal(lnd_conn_quiesce(node, 999, LND_SEC, note_quiesced, NULL), -ENOENT);
	run_for(200 * LND_USEC);
	assert_true(status[0] == 0 && status[1] == 1);
	run_for(2 * LND_MSEC);
	assert_int_equal(status[1], -ETIMEDOUT);
	assert_int_equal(host_info(CLIENT).stray_qp_events, 1);
	fault_on(0, .kind = LND_FAULT_DEVICE_EVENT, .value = "5");
	assert_int_equal(host_info(CLIENT).stray_qp_events, 2);
	xfer_start(CLIENT, SERVER, LND_OP_PUT, 8);
	run_for(LND_MSEC);
	assert_int_equal(rig.xfers->arrivals, 0);
	for (int rail = 0; rail < 2; rail++)
		assert_int_equal(lnd_conn_resume(node, conns[rail].conn), 0);
	run_for(LND_MSEC);
	assert_delivered(rig.xfers);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(a_port_event_touches_one_port_and_a_fatal_one_all),
		RIG_TEST(a_flag_outlasts_queries_pings_and_other_events),
		RIG_TEST(an_ni_added_on_a_dead_port_starts_down),
		RIG_TEST(losing_the_link_or_the_address_counts),
		RIG_TEST(an_unknown_event_makes_the_device_suspect_until_a_query),
		RIG_TEST(a_handler_hears_every_kind_from_its_device_alone),
		RIG_TEST(removal_names_who_stayed_and_the_ni_comes_back),
		RIG_TEST(an_address_that_moves_takes_its_ni_along),
		RIG_TEST(a_reset_is_announced_rebuilds_and_loses_nothing),
		RIG_TEST(an_ni_can_be_removed_and_added_under_load),
		RIG_TEST(quiescing_wakes_its_own_waiter_or_meets_its_deadline),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
