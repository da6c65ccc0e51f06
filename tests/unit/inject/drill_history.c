// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* A run's history, on the simulator, whose times and bytes are exact. */
#include "inject/drill/run.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define PAIR                                                   \
	"nodes: {a: {nids: [10.0.0.1@o2ib, 10.1.0.1@o2ib1]}, " \
	"b: {nids: [10.0.0.2@o2ib, 10.1.0.2@o2ib1]}}\n"        \
	"traffic: [{from: a, to: b, size: 1000, rate: 200/s}]\n"

static struct drill *drill;
static struct drill_result result;

static const struct drill_history *play(const char *text)
{
	const struct drill_run_opts opts = { .keeps_series = true };

	assert_int_equal(drill_parse(text, strlen(text), "test", &drill, NULL), 0);
	assert_int_equal(drill_run(drill, &opts, &result, NULL), 0);
	return &result.history;
}

static int forget(void **state)
{
	drill_result_free(&result);
	drill_free(drill);
	return 0;
}

static void assert_load_adds_up(const struct drill_history *history)
{
	uint64_t bytes = 0, delivered = 0;

	for (size_t i = 0; i < history->slot_count; i++) {
		bytes += history->loads->slots[i].bytes;
		delivered += history->loads->slots[i].delivered;
	}
	assert_true(delivered > 0);
	assert_int_equal(delivered, result.counts[TALLY_DELIVERED]);
	assert_int_equal(bytes, 1000 * delivered);
}

static int64_t rail_bytes(const struct drill_history *history, size_t rail, uint64_t from,
			  uint64_t to)
{
	int64_t sum = 0;

	for (size_t i = from / history->period; i < to / history->period; i++) {
		assert_true(history->rails[rail].bytes[i].known);
		sum += history->rails[rail].bytes[i].value;
	}
	return sum;
}

static void series_show_where_traffic_went(void **state)
{
	const struct drill_history *history =
		play(PAIR "steps: [{at: 1s, inject: port-err, target: a/1, for: 1s, settle: 5s}]\n"
			  "duration: 3s\n");

	assert_true(result.passed);
	assert_int_equal((history->steps->start - history->start) / LND_MSEC, 1000);
	assert_int_equal((history->steps->end - history->start) / LND_MSEC, 2000);
	assert_in_range(history->steps->settled, history->steps->end, history->end);
	assert_load_adds_up(history);
	assert_int_equal(history->rail_count, 4);
	assert_true(rail_bytes(history, 0, 0, LND_SEC) > 50000);
	assert_true(rail_bytes(history, 0, 1200 * LND_MSEC, 1900 * LND_MSEC) < 2000);
	assert_true(rail_bytes(history, 1, 1200 * LND_MSEC, 1900 * LND_MSEC) > 130000);
}

/* The wait is a hundred times the duration, so the slots must merge. */
static void a_step_that_does_not_settle_ends_the_run(void **state)
{
	const struct drill_history *history =
		play(PAIR "steps: [{at: 10ms, inject: port-err, target: a/1, for: 1m},\n"
			  "  {at: 20ms, inject: lid-change, target: a/2, settle: 10s},\n"
			  "  {at: 30ms, inject: lid-change, target: a/2}]\n"
			  "duration: 100ms\n");

	assert_string_equal(result.failure->kind, "settle");
	assert_string_equal(history->steps[1].unsettled, "10.0.0.1@o2ib on a is down");
	assert_int_equal(history->steps[1].settled, LND_NEVER);
	assert_int_equal(history->steps[1].end, history->steps[1].start);
	assert_false(history->steps[1].is_skipped);
	assert_true(history->steps[2].is_skipped);
	assert_in_range(history->slot_count, HISTORY_MAX_SLOTS / 2, HISTORY_MAX_SLOTS);
	assert_load_adds_up(history);
	assert_true(rail_bytes(history, 1, 9 * LND_SEC, 10 * LND_SEC) > 190000);
}

/* One message is dropped, and its operation waits out its timeout while the others go on. */
static void an_operation_that_still_waits_is_no_recovery(void **state)
{
	const struct drill_history *history = play(
		"nodes: {a: {nids: [10.0.0.1@o2ib]}, b: {nids: [10.0.0.2@o2ib]}}\n"
		"traffic: [{from: a, to: b, op: ping, rate: 200/s, inflight: 4, timeout: 3s}]\n"
		"steps: [{at: 100ms, inject: drop, target: b, for: 5ms, settle: 20s}]\n"
		"duration: 1s\n"
		"expect: [{failed: 1}]\n");

	assert_true(result.passed);
	assert_in_range(history->steps->settled - history->steps->end, 2900 * LND_MSEC,
			10 * LND_SEC);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(series_show_where_traffic_went, forget),
		cmocka_unit_test_teardown(a_step_that_does_not_settle_ends_the_run, forget),
		cmocka_unit_test_teardown(an_operation_that_still_waits_is_no_recovery, forget),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
