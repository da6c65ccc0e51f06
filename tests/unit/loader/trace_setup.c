// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* What the loader works out for the BPF programs, and what it reads from processes. */
#include "loader/system/rights.h"
#include "loader/trace/layout.h"
#include "loader/trace/prefilter.h"
#include "loader/trace/processes.h"
#include "tests/support/test.h"

#include <errno.h>
#include <stdlib.h>

static void btf_moves_the_offsets_that_it_knows(void **state)
{
	struct kernel_layout layout = layout_usual();
	struct btf *btf = btf__new_empty();
	int word = btf__add_int(btf, "long", 8, 0);
	int addr = btf__add_struct(btf, "rdma_addr", 300);
	int route;

	btf__add_field(btf, "src_addr_was", word, 0, 0);
	btf__add_field(btf, "src_addr", word, 8 * 8, 0);
	route = btf__add_struct(btf, "rdma_route", 400);
	btf__add_field(btf, "addr", addr, 16 * 8, 0);
	route = btf__add_typedef(btf, "route_t", route);
	btf__add_struct(btf, "rdma_cm_id", 500);
	btf__add_field(btf, "route", route, 40 * 8, 0);

	assert_int_equal(layout_from_btf(&layout, btf), 1);
	assert_int_equal(layout.id_local, 40 + 16 + 8);
	assert_int_equal(layout.id_remote, layout_usual().id_remote);
	assert_true(layout.device_name == OFFSET_UNKNOWN && layout.qp_num == OFFSET_UNKNOWN);
	btf__free(btf);
}

/* As the kernel's ib_mad_recv_buf has its mad. */
static void a_member_of_a_nameless_union_is_found(void **state)
{
	struct kernel_layout layout = layout_unknown();
	struct btf *btf = btf__new_empty();
	int word = btf__add_int(btf, "long", 8, 0);
	int either = btf__add_union(btf, NULL, 8);
	int buffer;

	btf__add_field(btf, "opa_mad", word, 0, 0);
	btf__add_field(btf, "mad", word, 0, 0);
	buffer = btf__add_struct(btf, "ib_mad_recv_buf", 48);
	btf__add_field(btf, NULL, either, 40 * 8, 0);
	btf__add_struct(btf, "ib_mad_recv_wc", 64);
	btf__add_field(btf, "recv_buf", buffer, 8 * 8, 0);

	assert_int_equal(layout_from_btf(&layout, btf), 1);
	assert_int_equal(layout.received_mad, 8 + 40);
	btf__free(btf);
}

static void a_name_is_found_only_whole_and_aligned(void **state)
{
	uint8_t sample[SAMPLE_BYTES] = { 0 };

	memcpy(sample + 64, "mlx5_10", 8);
	memcpy(sample + 129, "mlx5_1", 7);
	assert_true(layout_find_name(sample, "mlx5_1") == OFFSET_UNKNOWN);
	memcpy(sample + 1184, "mlx5_1", 7);
	assert_int_equal(layout_find_name(sample, "mlx5_1"), 1184);
}

static void the_kernel_never_drops_a_nid_that_the_filter_wants(void **state)
{
	struct shared_state shared = { 0 };
	struct event_filter filter = { 0 };
	size_t wanted = 0;

	assert_int_equal(
		nidset_add(&filter.nids, "10.0.[2-8/3].[4,9]@o2ib 10.0.16.0/22@o2ib", NULL), 0);
	prefilter_set(&shared, &filter, false);
	assert_false(addr_may_pass(&shared, 0x0a000203));
	assert_false(addr_may_pass(&shared, 0x0a001400));
	assert_int_equal(
		nidset_add(
			&filter.nids,
			"10.0.30.1@o2ib 10.0.31.1@o2ib 10.0.32.1@o2ib 10.0.33.1@o2ib 10.0.34.1@o2ib "
			"10.0.50.1@o2ib 10.0.60.*@o2ib 10.0.0.7@o2ib",
			NULL),
		0);
	prefilter_set(&shared, &filter, false);
	for (uint32_t addr = 0x0a000000; addr < 0x0a004000; addr++) {
		if (!nidset_has(&filter.nids, lnd_nid_make(LND_NET_O2IB << 16, addr)))
			continue;
		assert_true(addr_may_pass(&shared, addr));
		wanted++;
	}
	assert_int_equal(wanted, 6 + 1024 + 7 + 256);
	filter_free(&filter);
}

static void kinds_are_dropped_in_the_kernel(void **state)
{
	struct shared_state shared = { 0 };
	struct event_filter filter = { 0 };

	prefilter_set(&shared, &filter, false);
	assert_int_equal(shared.unwanted_codes, 0);
	assert_true(shared.unwanted_kinds[LND_EV_NI_STATS] && !shared.unwanted_kinds[LND_EV_NI_UP]);
	assert_int_equal(filter_add_kinds(&filter, "port-*,ni-stats", NULL), 0);
	prefilter_set(&shared, &filter, true);
	assert_int_equal(~shared.unwanted_codes,
			 1 << LND_ASYNC_PORT_ERR | 1 << LND_ASYNC_PORT_ACTIVE);
	assert_true(!shared.unwanted_kinds[LND_EV_NI_STATS] && shared.unwanted_kinds[LND_EV_NI_UP]);
}

static void a_device_is_muted_only_if_nothing_of_it_can_match(void **state)
{
	struct rdma_port ports[] = {
		{ .device = "a", .port = 1, .netdev = "ib0" },
		{ .device = "a",
		  .port = 2,
		  .netdev = "ib1",
		  .addr_count = 1,
		  .addrs = { { 7, "bond0" } } },
		{ .device = "b", .port = 1, .netdev = "ib2" },
	};
	const struct rdma_ports all = { ports, 3 };
	struct shared_state shared = { 0 };
	struct event_filter filter = { 0 };

	assert_int_equal(filter_add_devices(&filter, "bond0", NULL), 0);
	assert_int_equal(prefilter_mute(&shared, &filter, &all, "a"), 0);
	assert_int_equal(prefilter_mute(&shared, &filter, &all, "b"),
			 MUTE_PORTS | MUTE_CONNECTIONS);
	shared = (struct shared_state){ .range_count = 1, .ranges = { { 8, 9 } } };
	assert_int_equal(prefilter_mute(&shared, &filter, &all, "a"), MUTE_PORTS);
}

static void a_processs_event_is_not_trusted(void **state)
{
	struct process_record record = { .head.pid = 7 };
	struct lnd_event ev;

	memset(&record.event, 'x', sizeof(record.event));
	assert_false(process_event_read(&record, &ev));
	record.event.kind = LND_EV_NI_DOWN;
	record.event.present[0] = record.event.present[1] = UINT64_MAX;
	record.event.sz = offsetof(struct lnd_event, detail) + 1;
	assert_true(process_event_read(&record, &ev));
	assert_int_equal(strlen(ev.device), sizeof(ev.device) - 1);
	assert_int_equal(ev.injected, 1);
	assert_int_equal(ev.source, LND_SOURCE_CORE);
	assert_int_equal(ev.pid, 7);
	assert_false(LND_EVENT_HAS(&ev, detail) || LND_EVENT_HAS(&ev, time));
}

static void lockdown_is_refused_even_to_root(void **state)
{
	struct rights root = { true, true, true, 3, "integrity" };
	struct lnd_error why;

	assert_int_equal(rights_allow_tracing(&root, &why), 0);
	memcpy(root.lockdown, "confidentiality", sizeof("confidentiality"));
	assert_int_equal(rights_allow_tracing(&root, &why), -EPERM);
	assert_contains(why.text, "lockdown=integrity");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(btf_moves_the_offsets_that_it_knows),
		cmocka_unit_test(a_member_of_a_nameless_union_is_found),
		cmocka_unit_test(a_name_is_found_only_whole_and_aligned),
		cmocka_unit_test(the_kernel_never_drops_a_nid_that_the_filter_wants),
		cmocka_unit_test(kinds_are_dropped_in_the_kernel),
		cmocka_unit_test(a_device_is_muted_only_if_nothing_of_it_can_match),
		cmocka_unit_test(a_processs_event_is_not_trusted),
		cmocka_unit_test(lockdown_is_refused_even_to_root),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
