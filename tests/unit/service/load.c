// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "service/load.h"
#include "service/offer.h"
#include "service/pattern.h"
#include "service/target.h"
#include "tests/support/service_rig.h"
#include "tests/support/test.h"
#include "util/text.h"

#include <errno.h>

static struct service_rig rig;
static struct target *target;
static struct remote remote;
static struct load_result result;
static struct lnd_error why;

static int start_bare(void **unused)
{
	service_rig_start(&rig);
	remote = (struct remote){ .node = rig.client,
				  .peer = RIG_SERVER,
				  .timeout_ns = 5 * LND_SEC };
	memset(&result, 0, sizeof(result));
	target = NULL;
	return 0;
}

static int start(void **unused)
{
	start_bare(unused);
	return target_new(rig.server, &target, NULL) ?: remote_greet(&remote, NULL);
}

static int stop(void **unused)
{
	service_rig_stop(&rig);
	target_free(target);
	return 0;
}

static void run(struct load_spec spec, uint64_t duration, uint64_t count)
{
	struct load *load = NULL;

	memset(&result, 0, sizeof(result));
	assert_int_equal(load_new(&remote, &spec, &load, &why), 0);
	load_run(load, duration, count, &result);
	assert_int_equal(load_finish(load, &result, &why), 0);
}

static void put_now(struct lnd_op op)
{
	op.flags = LND_OP_ACK;
	op.fn = ignore_completion;
	assert_int_equal(lnd_put(rig.client, &op), 0);
	service_rig_run(&rig, 10 * LND_MSEC);
}

static struct lnd_op checked_put(uint64_t sequence)
{
	struct lnd_op op = { 0 };

	remote_aim_put(&remote, sequence, &op);
	return op;
}

static void every_kind_and_size_arrives_once_and_intact(void **unused)
{
	const uint32_t sizes[] = { 0, 1, LND_INLINE_MAX, LND_INLINE_MAX + 1, LND_MAX_TRANSFER };
	const struct target_totals *totals = target_totals(target);
	uint64_t ops = 0, bytes = 0;

	for (enum load_kind kind = LOAD_ECHO; kind <= LOAD_GET; kind++) {
		for (size_t i = 0; i < (kind < LOAD_PUT ? 3 : ARRAY_SIZE(sizes)); i++) {
			run((struct load_spec){ kind, sizes[i], 3, true, i % 2, NULL }, LND_NEVER,
			    20);
			assert_int_equal(result.ops, 20);
			assert_int_equal(result.latency.count, kind == LOAD_SEND ? 0 : 20);
			assert_false(result.failed || result.lost || result.duplicated ||
				     result.corrupt);
			ops += 20;
			bytes += 20ULL * sizes[i];
		}
	}
	service_rig_run(&rig, LND_SEC);
	assert_int_equal(totals->puts + totals->gets, ops);
	assert_int_equal(totals->bytes, bytes);
	assert_int_equal(totals->checked, 8 * 20);
}

static void figures_agree_with_the_simulated_links(void **unused)
{
	uint64_t gigabits;

	run((struct load_spec){ .kind = LOAD_ECHO, .size = 256, .inflight = 1 }, LND_NEVER, 500);
	assert_in_range(latency_percentile(&result.latency, 50), 4 * LND_USEC, 6 * LND_USEC);

	run((struct load_spec){ .kind = LOAD_PUT, .size = LND_MAX_TRANSFER, .inflight = 8 },
	    30 * LND_MSEC, UINT64_MAX);
	gigabits = result.ops * LND_MAX_TRANSFER * 8 / (result.ended - result.started);
	assert_in_range(result.ended - result.started, 30 * LND_MSEC, 40 * LND_MSEC);
	assert_in_range(gigabits, 17, 20);
}

static void the_target_counts_repeats_and_wrong_bytes_but_not_disorder(void **unused)
{
	struct target_tally tally;
	struct lnd_op op;

	assert_int_equal(remote_open(&remote, 8192, 2, &why), 0);
	put_now(checked_put(4));
	put_now(checked_put(0));
	put_now(checked_put(0));
	put_now(checked_put(1000));
	put_now(checked_put(4));
	op = checked_put(1);
	op.buffer.addr = pattern_bytes();
	put_now(op);
	op = checked_put(3);
	op.buffer.len--;
	put_now(op);
	assert_int_equal(remote_close(&remote, 6, &tally, &why), 0);
	assert_int_equal(tally.delivered, 5);
	assert_int_equal(tally.duplicated, 2);
	assert_int_equal(tally.corrupt, 2);
	assert_int_equal(remote_close(&remote, 0, &tally, &why), -ESTALE);
}

static void a_get_of_the_wrong_bytes_is_corrupt(void **unused)
{
	static uint8_t zeros[PATTERN_BYTES];
	const struct offer impostor = { TARGET_PORTAL,
					TARGET_PATTERN,
					LND_MATCH_GET,
					{ .addr = zeros, .len = sizeof(zeros) },
					ignore_completion };

	assert_int_equal(offers_attach(rig.server, &impostor, 1, NULL, NULL), 0);
	run((struct load_spec){ .kind = LOAD_GET, .size = 8192, .inflight = 2, .check = true },
	    LND_NEVER, 6);
	assert_int_equal(result.corrupt, 6);
}

static void a_node_with_no_target_is_named_and_its_silence_times_out(void **unused)
{
	assert_int_equal(remote_greet(&remote, &why), -EOPNOTSUPP);
	assert_contains(why.text, "run 'lndtrace serve'");
	run((struct load_spec){ .kind = LOAD_ECHO, .size = 8, .inflight = 4 }, LND_NEVER, 100);
	assert_int_equal(result.ops, 0);
	assert_int_equal(result.failed, 4);
	assert_int_equal(result.error, -ETIMEDOUT);
}

static void streams_are_bounded_and_abandoned_ones_make_room(void **unused)
{
	assert_int_equal(remote_open(&remote, LND_MAX_TRANSFER, 257, &why), -ENOSPC);
	assert_contains(why.text, "put fewer in flight");
	assert_int_equal(remote_open(&remote, LND_MAX_TRANSFER + 1, 1, &why), -ENOSPC);
	assert_int_equal(remote_open(&remote, 0, UINT32_MAX, &why), -ENOSPC);
	for (size_t i = 0; i < TARGET_MAX_STREAMS; i++)
		assert_int_equal(remote_open(&remote, 16, 1, &why), 0);
	assert_int_equal(remote_open(&remote, 16, 1, &why), -ENOSPC);
	service_rig_run(&rig, 301 * LND_SEC);
	assert_int_equal(remote_open(&remote, 16, 1, &why), 0);
}

static void a_stream_can_close_under_a_put(void **unused)
{
	struct target_tally tally;
	struct lnd_op op;

	assert_int_equal(remote_open(&remote, LND_MAX_TRANSFER, 1, &why), 0);
	op = checked_put(0);
	op.fn = ignore_completion;
	assert_int_equal(lnd_put(rig.client, &op), 0);
	assert_int_equal(remote_close(&remote, 0, &tally, &why), 0);
	service_rig_run(&rig, LND_SEC);
	assert_int_equal(target_totals(target)->puts, 1);
}

static void cut_first_rail(void *unused)
{
	assert_int_equal(lnd_sim_set_link(rig.sim, RIG_CLIENT, false), 0);
}

static void checked_puts_survive_losing_a_rail(void **unused)
{
	assert_int_equal(
		lnd_sim_timer(rig.sim, lnd_sim_now(rig.sim) + LND_MSEC, cut_first_rail, NULL), 0);
	run((struct load_spec){ .kind = LOAD_PUT, .size = 65536, .inflight = 8, .check = true },
	    LND_NEVER, 200);
	assert_int_equal(result.ops, 200);
	assert_false(result.lost || result.duplicated || result.corrupt);
}

static void percentiles_are_within_one_percent_at_any_scale(void **unused)
{
	static struct latency low, high, all;

	for (uint64_t unit = 1; unit < UINT64_MAX / 1000; unit *= 7) {
		memset(&low, 0, sizeof(low));
		high = all = low;
		for (uint64_t i = 1; i <= 1000; i++)
			latency_add(i <= 300 ? &low : &high, i * unit);
		latency_merge(&all, &high);
		latency_merge(&all, &low);
		assert_in_range(latency_percentile(&all, 50), 495 * unit, 505 * unit);
		assert_in_range(latency_percentile(&all, 99), 980 * unit, 1000 * unit);
		assert_int_equal(all.least, unit);
		assert_int_equal(all.most, 1000 * unit);
	}
}

#define TEST(name, setup) cmocka_unit_test_setup_teardown(name, setup, stop)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(every_kind_and_size_arrives_once_and_intact, start),
		TEST(figures_agree_with_the_simulated_links, start),
		TEST(the_target_counts_repeats_and_wrong_bytes_but_not_disorder, start),
		TEST(a_get_of_the_wrong_bytes_is_corrupt, start_bare),
		TEST(a_node_with_no_target_is_named_and_its_silence_times_out, start_bare),
		TEST(streams_are_bounded_and_abandoned_ones_make_room, start),
		TEST(a_stream_can_close_under_a_put, start),
		TEST(checked_puts_survive_losing_a_rail, start),
		cmocka_unit_test(percentiles_are_within_one_percent_at_any_scale),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
