// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Request buffers, and the queue for requests that come before one. */
#include "tests/support/core_raw.h"

#define MOST_ARRIVALS 2000

static uint8_t memory[MIB];
static struct lnd_completion arrivals[MOST_ARRIVALS];
static int arrived;

static void on_request(void *ctx, const struct lnd_completion *done)
{
	assert_in_range(arrived, 0, MOST_ARRIVALS - 1);
	arrivals[arrived++] = *done;
}

static struct lnd_match_opts buffer_of(size_t len, size_t max_request)
{
	return (struct lnd_match_opts){ .sz = sizeof(struct lnd_match_opts),
					.portal = RIG_PORTAL,
					.ignore_bits = UINT64_MAX,
					.buffer = { memory, len },
					.flags = LND_MATCH_PUT,
					.fn = on_request,
					.max_request = max_request };
}

static void offer(size_t len, size_t max_request)
{
	struct lnd_match_opts opts = buffer_of(len, max_request);

	assert_int_equal(lnd_match_attach(rig.hosts[SERVER].node, &opts, NULL), 0);
	run_for(20 * LND_MSEC);
}

static void queue(size_t bytes)
{
	assert_int_equal(lnd_portal_queue(rig.hosts[SERVER].node, RIG_PORTAL, bytes), 0);
}

static struct xfer *send_with(uint32_t size, uint64_t flags, uint64_t timeout)
{
	struct xfer *put = xfer_new(SERVER, LND_OP_PUT, size);

	put->op.offset = 12345;
	put->op.flags = flags;
	put->op.timeout_ns = timeout;
	assert_int_equal(xfer_send(put, CLIENT), 0);
	run_for(LND_MSEC);
	return put;
}

static struct xfer *request(uint32_t size)
{
	return send_with(size, LND_OP_ACK, 0);
}

static void assert_served(const struct xfer *put, int nth, uint32_t offset)
{
	assert_int_equal(put->completions, 1);
	assert_int_equal(put->done.status, 0);
	assert_in_range(nth, 0, arrived - 1);
	assert_int_equal(arrivals[nth].status, 0);
	assert_int_equal(arrivals[nth].match_bits, put->op.match_bits);
	assert_int_equal(arrivals[nth].offset, offset);
	assert_int_equal(arrivals[nth].len, put->op.buffer.len);
	assert_true(!memcmp(memory + offset, put->source, put->op.buffer.len));
}

static void assert_nothing_is_held(void)
{
	assert_int_equal(host_info(SERVER).queued_bytes, 0);
	assert_int_equal(host_info(SERVER).incoming, 0);
}

static int setup(void **state)
{
	arrived = 0;
	rig_start(0);
	pair_start(2, "");
	return 0;
}

static void requests_lie_one_after_another_until_too_little_is_left(void **state)
{
	struct xfer *puts[3];

	offer(16 + 5000 + 8000, 8000);
	puts[0] = request(13);
	puts[1] = request(5000);
	assert_failed(request(8001), -EOVERFLOW, false);
	puts[2] = send_with(1, 0, 0);
	assert_failed(request(1), -ENODATA, false);
	assert_served(puts[0], 0, 0);
	assert_served(puts[1], 1, 16);
	assert_served(puts[2], 2, 5016);
	assert_false(arrivals[1].detached);
	assert_true(arrivals[2].detached);
}

static void a_request_buffer_that_makes_no_sense_is_refused(void **state)
{
	struct lnd_node *node = rig.hosts[SERVER].node;
	struct lnd_match_opts opts = buffer_of(100, 101);

	assert_int_equal(lnd_match_attach(node, &opts, NULL), -EINVAL);
	opts = buffer_of(1ULL << 32, 100);
	assert_int_equal(lnd_match_attach(node, &opts, NULL), -EINVAL);
	opts = buffer_of(100, 100);
	opts.flags |= LND_MATCH_GET;
	assert_int_equal(lnd_match_attach(node, &opts, NULL), -EINVAL);
	assert_int_equal(lnd_portal_queue(node, 0, MIB), -EINVAL);
	assert_int_equal(lnd_portal_queue(node, LND_PORTALS, MIB), -EINVAL);
}

static void early_requests_wait_in_order_and_are_acknowledged_only_then(void **state)
{
	struct xfer *puts[4];

	queue(MIB);
	puts[0] = request(3977);
	puts[1] = request(0);
	puts[2] = send_with(8, 0, 0);
	puts[3] = request(100);
	run_for(100 * LND_SEC);
	assert_int_equal(puts[0]->completions + puts[1]->completions + puts[3]->completions, 0);
	assert_int_equal(host_info(SERVER).queued_bytes, 4085 + 4 * LND_QUEUED_OVERHEAD);
	offer(3984 + 4000, 4000);
	assert_served(puts[0], 0, 0);
	assert_served(puts[1], 1, 3984);
	assert_served(puts[2], 2, 3984);
	assert_int_equal(puts[3]->completions, 0);
	offer(MIB, 4000);
	assert_served(puts[3], 3, 0);
	assert_nothing_is_held();
	assert_int_equal(seen(CLIENT, "conn-down"), 0);
}

static void the_queue_has_a_bound_and_can_be_emptied(void **state)
{
	struct xfer *first;

	queue(5000 + LND_QUEUED_OVERHEAD);
	assert_failed(request(5001), -ENOBUFS, false);
	first = request(5000);
	assert_failed(request(0), -ENOBUFS, false);
	queue(0);
	assert_failed(request(0), -ENODATA, false);
	assert_failed(first, -ENODATA, false);
	assert_nothing_is_held();
}

static void one_that_waited_may_prove_too_big_or_wait_too_long(void **state)
{
	struct xfer *put;

	queue(MIB);
	put = request(101);
	offer(100, 100);
	assert_failed(put, -EOVERFLOW, false);
	assert_served(request(100), 0, 0);
	put = send_with(8, LND_OP_ACK, 1000 * LND_SEC);
	run_for(151 * LND_SEC);
	assert_failed(put, -ENODATA, false);
	assert_nothing_is_held();
}

/* With more of them than there are credits, and than there are descriptors for their ACKs. */
static void waiting_requests_hold_up_nothing_else(void **state)
{
	struct xfer *puts[1000], *get;

	queue(16 * MIB);
	for (int i = 0; i < 1000; i++)
		puts[i] = request(i < 100 ? 4000 : 8);
	get = xfer_start(SERVER, CLIENT, LND_OP_GET, 100);
	run_for(LND_MSEC);
	assert_delivered(get);
	offer(MIB, 4000);
	for (int i = 0; i < 1000; i++)
		assert_served(puts[i], i, i < 100 ? i * 4000 : 400000 + (i - 100) * 8);
	assert_nothing_is_held();
}

static void a_request_that_is_resent_while_it_waits_is_served_once(void **state)
{
	struct xfer *small, *large;

	queue(MIB);
	small = request(96);
	large = request(8000);
	inject(CLIENT, .kind = LND_FAULT_DISCONNECT);
	run_for(LND_SEC);
	assert_int_equal(host_info(SERVER).duplicates, 2);
	offer(MIB, 8000);
	assert_int_equal(arrived, 2);
	assert_served(small, 0, 0);
	assert_served(large, 1, 96);
	assert_nothing_is_held();
}

static void a_cancelled_request_leaves_the_queue(void **state)
{
	struct xfer *put;

	queue(MIB);
	put = request(100);
	assert_int_equal(lnd_cancel(rig.hosts[CLIENT].node, put->op.peer, put, 0), 0);
	run_for(LND_MSEC);
	assert_failed(put, -ECANCELED, true);
	assert_nothing_is_held();
	offer(MIB, 100);
	assert_int_equal(arrived, 0);
}

static void a_node_is_freed_with_requests_waiting(void **state)
{
	queue(MIB);
	request(100);
	request(8000);
	send_with(100, 0, 0);
	host_stop(SERVER);
	assert_int_equal(arrived, 0);
}

static void a_kernel_waits_too_and_is_told_no_new_errors(void **state)
{
	struct lnd_msg *get;
	struct xfer *xfer;
	struct raw *raw;

	host_stop(CLIENT);
	run_for(LND_MSEC);
	raw = raw_connect();
	queue(MIB);
	raw_send(raw, raw_message(raw, LND_MSG_IMMEDIATE, xfer_new(SERVER, LND_OP_PUT, 8)));
	assert_null(raw_last(raw, LND_MSG_IMMEDIATE));
	offer(MIB, 100);
	raw_run(raw);
	assert_int_equal(arrived, 1);
	assert_int_equal(raw_last(raw, LND_MSG_IMMEDIATE)->request.lnet.type, LND_LNET_ACK);

	raw_send(raw, raw_message(raw, LND_MSG_PUT_REQ, xfer_new(SERVER, LND_OP_PUT, 8000)));
	assert_int_equal(raw_last(raw, LND_MSG_PUT_NAK)->done.status, 0);
	xfer = xfer_new(SERVER, LND_OP_GET, 8000);
	xfer->offer.buffer.len = 10;
	xfer_offer(xfer, SERVER);
	get = raw_message(raw, LND_MSG_GET_REQ, xfer);
	raw_sink(raw, get, 1, 8000, 0);
	raw_send(raw, get);
	assert_int_equal(raw_last(raw, LND_MSG_GET_DONE)->done.status, -ENODATA);
	raw_free(raw);
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, setup, rig_teardown)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(requests_lie_one_after_another_until_too_little_is_left),
		TEST(a_request_buffer_that_makes_no_sense_is_refused),
		TEST(early_requests_wait_in_order_and_are_acknowledged_only_then),
		TEST(the_queue_has_a_bound_and_can_be_emptied),
		TEST(one_that_waited_may_prove_too_big_or_wait_too_long),
		TEST(waiting_requests_hold_up_nothing_else),
		TEST(a_request_that_is_resent_while_it_waits_is_served_once),
		TEST(a_cancelled_request_leaves_the_queue),
		TEST(a_node_is_freed_with_requests_waiting),
		TEST(a_kernel_waits_too_and_is_told_no_new_errors),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
