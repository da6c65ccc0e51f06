// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* What a target's completion says and shows is what its initiator did. */
#include "tests/support/core_rig.h"

static int connected(void **state)
{
	struct xfer *first;

	rig_start(0);
	pair_start(1, "");
	host_start(THIRD, 1, "");
	first = xfer_start(THIRD, SERVER, LND_OP_PUT, 8);
	run_for(10 * LND_MSEC);
	assert_delivered(first);
	return 0;
}

#define TRIO_TEST(test) cmocka_unit_test_setup_teardown(test, connected, rig_teardown)

static struct xfer *start_get(uint64_t timeout_ns)
{
	struct xfer *get = xfer_new(SERVER, LND_OP_GET, MIB);

	get->op.timeout_ns = timeout_ns;
	xfer_offer(get, SERVER);
	assert_int_equal(xfer_send(get, CLIENT), 0);
	return get;
}

static void a_get_cut_short_fails_at_its_target_too(void **state)
{
	struct xfer *get = start_get(300 * LND_USEC);
	struct xfer *next;

	run_for(5 * LND_MSEC);
	assert_failed(get, -ETIMEDOUT, true);
	next = start_get(0);
	run_for(5 * LND_MSEC);
	assert_delivered(next);
	assert_int_equal(get->arrivals, 1);
	assert_int_equal(get->arrived.status, -ECONNABORTED);
	assert_int_equal(get->arrived.len, 0);
}

/* The deadline sweeps over the end of the transfer, and the initiator goes on or falls silent. */
static void both_ends_agree_wherever_the_deadline_falls(void **state)
{
	struct xfer *whole = start_get(0);
	int failed = 0;

	run_for(5 * LND_MSEC);
	for (int i = 0; i < 80; i++) {
		struct xfer *get = start_get(whole->took - 15 * LND_USEC + i / 2 * 500ULL);

		run_for(5 * LND_MSEC);
		if (i & 1)
			xfer_start(CLIENT, SERVER, LND_OP_PUT, 8);
		run_for(151 * LND_SEC);
		assert_int_equal(get->arrivals, 1);
		assert_int_equal(!get->arrived.status, !get->done.status);
		failed += get->done.status != 0;
		xfer_start(CLIENT, SERVER, LND_OP_PUT, 8);
		run_for(5 * LND_MSEC);
	}
	assert_in_range(failed, 1, 79);
}

static uint8_t mailbox[MIB];

static void check_mail(void *ctx, const struct lnd_completion *done)
{
	struct xfer *put = rig.xfers;

	while (put->op.user_data != done->user_data)
		put = put->next;
	put->arrivals++;
	put->arrived = *done;
	memcpy(put->sink, mailbox + done->offset, done->len);
}

static void open_mailbox(void)
{
	const struct lnd_match_opts opts = { .sz = sizeof(opts),
					     .portal = RIG_PORTAL,
					     .buffer = { mailbox, MIB },
					     .flags = LND_MATCH_PUT,
					     .fn = check_mail };

	assert_int_equal(lnd_match_attach(rig.hosts[SERVER].node, &opts, NULL), 0);
}

static struct xfer *mail(int from, uint32_t offset, uint32_t size, uint64_t flags)
{
	struct xfer *put = xfer_new(SERVER, LND_OP_PUT, size);

	put->op.user_data = put->op.match_bits;
	put->op.match_bits = 0;
	put->op.offset = offset;
	put->op.flags = flags;
	assert_int_equal(xfer_send(put, from), 0);
	return put;
}

static void each_callback_sees_its_own_put(void **state)
{
	static const uint32_t sizes[] = { 512 * KIB, 512 * KIB, 100, 8 * KIB, 3000 };
	struct xfer *puts[40];

	open_mailbox();
	for (int i = 0; i < 40; i++) {
		puts[i] = mail(i & 1 ? CLIENT : THIRD, i % 3 * 50, sizes[i % 5],
			       i % 7 ? LND_OP_ACK : 0);
		run_for(i % 4 * 100ULL * LND_USEC);
	}
	run_for(100 * LND_MSEC);
	for (int i = 0; i < 40; i++)
		assert_delivered(puts[i]);
	assert_int_equal(seen(SERVER, "conn-down"), 0);
}

static void puts_side_by_side_are_not_copied(void **state)
{
	struct xfer *puts[8];

	open_mailbox();
	for (int i = 0; i < 8; i++)
		puts[i] = mail(CLIENT, i * 128 * KIB, 128 * KIB, LND_OP_ACK);
	run_for(10 * LND_MSEC);
	for (int i = 0; i < 8; i++)
		assert_delivered(puts[i]);
	assert_int_equal(host_info(SERVER).bounced_bytes, 0);
}

static void a_writer_that_falls_silent_gives_way(void **state)
{
	open_mailbox();
	for (int small = 0; small < 2; small++) {
		struct xfer *stuck = mail(THIRD, 0, MIB, LND_OP_ACK);
		struct xfer *healthy;

		inject(THIRD, .kind = LND_FAULT_BLACKHOLE, .upon = "PUT_ACK",
		       .duration_ns = 2 * LND_SEC);
		run_for(LND_MSEC);
		healthy = mail(CLIENT, 0, small ? 100 : MIB, LND_OP_ACK);
		run_for(400 * LND_MSEC);
		assert_delivered(healthy);
		assert_int_equal(stuck->arrivals, 0);
		run_for(100 * LND_SEC);
		assert_delivered(stuck);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TRIO_TEST(a_get_cut_short_fails_at_its_target_too),
		TRIO_TEST(both_ends_agree_wherever_the_deadline_falls),
		TRIO_TEST(each_callback_sees_its_own_put),
		TRIO_TEST(puts_side_by_side_are_not_copied),
		TRIO_TEST(a_writer_that_falls_silent_gives_way),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
