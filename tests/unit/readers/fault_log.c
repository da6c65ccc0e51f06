// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "readers/log/fault_log.h"
#include "tests/support/test.h"

static void a_start_has_its_place_and_duration(void **state)
{
	struct lnd_event ev;

	assert_true(fault_log_parse(
		"lndtrace_inject: injected port-err on mlx5_0 port 2 for 1500 ms (fault 3, pid 9)\n",
		&ev));
	assert_int_equal(ev.kind, LND_EV_FAULT_START);
	assert_string_equal(ev.fault, "port-err");
	assert_string_equal(ev.device, "mlx5_0");
	assert_int_equal(ev.port, 2);
	assert_int_equal(ev.duration_ns, 1500 * LND_MSEC);
	assert_true(ev.injected);
}

static void a_whole_device_has_no_port(void **state)
{
	struct lnd_event ev;

	assert_true(fault_log_parse("lndtrace_inject: ended remove on rxe0 port 0 (real): cleared",
				    &ev));
	assert_int_equal(ev.kind, LND_EV_FAULT_END);
	assert_false(LND_EVENT_HAS(&ev, port));
	assert_false(LND_EVENT_HAS(&ev, duration_ns));
}

static void other_lines_are_not_faults(void **state)
{
	static const char *const lines[] = {
		"",
		"lndtrace_inject: loading out-of-tree module taints kernel.",
		"lndtrace_inject: injected port-err on rxe0 port 1",
		"lndtrace_inject: planned port-err on rxe0 port 1 for 5 ms",
		"sshd: lndtrace_inject: injected port-err on rxe0 port 1 for 5 ms",
	};
	struct lnd_event ev;

	for (size_t i = 0; i < sizeof(lines) / sizeof(lines[0]); i++)
		assert_false(fault_log_parse(lines[i], &ev));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_start_has_its_place_and_duration),
		cmocka_unit_test(a_whole_device_has_no_port),
		cmocka_unit_test(other_lines_are_not_faults),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
