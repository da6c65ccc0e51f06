// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "tests/support/conformance_rig.h"

#include <errno.h>
#include <poll.h>

#define A_WHILE		  (30 * LND_MSEC)
#define SHORT_ACK_TIMEOUT 14

static const struct conformance *fabric;
static struct rig *rig;
static struct end *near, *far;

static int setup(void **state)
{
	rig = rig_new(fabric);
	return 0;
}

static int teardown(void **state)
{
	rig_free(rig);
	return 0;
}

static void send_and_await(struct end *from, struct end *to, uint32_t len)
{
	end_send(from, len);
	RIG_AWAIT(rig, to->arrived == from->messages && from->sent == from->sends);
	assert_int_equal(to->last[LND_TP_RECEIVED].len, len);
	end_recv(to);
}

static void clocks_and_randomness_are_sane(void **state)
{
	uint64_t before = OP(rig->dialler, now);
	uint64_t first = OP(rig->dialler, random);

	rig_run_for(rig, LND_MSEC);
	assert_true(OP(rig->dialler, now) >= before + LND_MSEC);
	assert_true(OP(rig->dialler, wall) > 1500000000 * LND_SEC);
	assert_int_not_equal(OP(rig->dialler, random), first);
	assert_int_not_equal(OP(rig->listener, random), first);
}

static void a_rail_tells_its_state(void **state)
{
	struct lnd_rail_state told;

	assert_int_equal(OP(rig->dialler, rail_query, rig->dialler->rail, &told), 0);
	assert_true(told.port_active && told.link_up && told.has_addr);
	assert_int_not_equal(told.port, 0);
	assert_string_not_equal(told.device, "");
}

static void a_nid_has_one_owner(void **state)
{
	struct lnd_rail_req req = rig_rail_req(rig, rig->listener);
	struct lnd_rail *rail;
	struct lnd_error why;

	assert_int_equal(OP(rig->dialler, rail_open, &req, false, &rail, &why), -EADDRINUSE);
	assert_contains(why.text, lnd_nid_str(req.nid).text);
	side_close_rail(rig->listener);
	assert_int_equal(OP(rig->dialler, rail_open, &req, false, &rail, &why), 0);
	OP(rig->dialler, rail_close, rail, false);
}

static void an_address_that_is_not_here_is_refused(void **state)
{
	struct lnd_rail_req req = rig_rail_req(rig, rig->dialler);
	struct lnd_rail *rail;

	req.nid = fabric->absent;
	assert_int_equal(OP(rig->dialler, rail_open, &req, true, &rail, NULL), -ENODEV);
}

static void the_handshake_carries_data_and_the_diallers_address(void **state)
{
	rig->dialler->req.privileged_port = true;
	rig_connect(rig, &near, &far);
	assert_ptr_equal(rig->listener->request.owner, rig->listener);
	assert_true(rig->listener->request.len >= sizeof(rig_hello));
	assert_memory_equal(rig->listener->request_data, rig_hello, sizeof(rig_hello));
	assert_int_equal(rig->listener->request.peer_addr, lnd_nid_addr(rig->dialler->nid));
	assert_int_not_equal(rig->listener->request.peer_port, 0);
	assert_true(near->last[LND_TP_ESTABLISHED].len >= sizeof(rig_welcome));
	assert_memory_equal(near->data, rig_welcome, sizeof(rig_welcome));
}

static void only_a_privileged_dialler_has_a_low_port(void **state)
{
	rig_connect(rig, &near, &far);
	assert_true(rig->listener->request.peer_port >= 1024);
	rig->dialler->req.privileged_port = true;
	for (int i = 0; i < 3; i++) {
		rig_connect(rig, &near, &far);
		assert_in_range(rig->listener->request.peer_port, 1, 1023);
	}
}

static void reject_with_data(struct side *side, const struct lnd_tp_event *ev)
{
	OP(side, reject, ev->request, rig_welcome, 24);
}

static void reject_without_data(struct side *side, const struct lnd_tp_event *ev)
{
	OP(side, reject, ev->request, NULL, 0);
}

static void expect_reject(uint32_t code)
{
	near = rig_dial(rig);
	RIG_AWAIT(rig, near->seen[LND_TP_REJECTED] || near->seen[LND_TP_RECEIVED]);
	assert_int_equal(near->last[LND_TP_REJECTED].code, code);
	end_drain(rig, near);
	assert_false(near->seen[LND_TP_ESTABLISHED]);
}

static void a_reject_carries_its_data(void **state)
{
	rig->listener->on_request = reject_with_data;
	expect_reject(28);
	assert_true(near->last[LND_TP_REJECTED].len >= 24);
	assert_memory_equal(near->data, rig_welcome, 24);
}

static void an_empty_reject_is_told_from_a_missing_listener(void **state)
{
	rig->listener->on_request = reject_without_data;
	expect_reject(28);
	side_close_rail(rig->listener);
	side_close_rail(rig->dialler);
	side_open_rail(rig, rig->listener, false);
	side_open_rail(rig, rig->dialler, false);
	expect_reject(8);
}

static void a_rail_listens_again_right_after_it_closed(void **state)
{
	for (int i = 0; i < 3; i++) {
		rig_connect(rig, &near, &far);
		send_and_await(near, far, 100);
		side_close_rail(rig->listener);
		side_open_rail(rig, rig->listener, true);
		RIG_AWAIT(rig, near->seen[LND_TP_DISCONNECTED]);
	}
}

static void nids_on_two_nets_share_an_address(void **state)
{
	struct lnd_rail_req req = rig_rail_req(rig, rig->listener);
	uint64_t request[7] = { 0 };
	struct lnd_rail *twin;

	req.nid += 7ULL << 32;
	req.owner = &twin;
	assert_int_equal(OP(rig->listener, rail_open, &req, true, &twin, NULL), 0);
	rig->listener->on_request = reject_without_data;
	expect_reject(28);
	assert_ptr_equal(rig->listener->request.owner, rig->listener);

	request[4] = req.nid;
	near = end_open(rig->dialler, NULL);
	assert_int_equal(OP(rig->dialler, connect, near->ep, req.nid, request, sizeof(request)), 0);
	RIG_AWAIT(rig, near->seen[LND_TP_REJECTED]);
	assert_ptr_equal(rig->listener->request.owner, &twin);

	side_close_rail(rig->listener);
	expect_reject(28);
	OP(rig->listener, rail_close, twin, false);
}

static void messages_of_every_size_arrive(void **state)
{
	static const uint32_t sizes[] = { 1, 48, 127, 128, 129, 220, 221, 1024, 4095, RIG_MESSAGE };

	rig_connect(rig, &near, &far);
	for (size_t i = 0; i < sizeof(sizes) / sizeof(*sizes); i++) {
		send_and_await(near, far, sizes[i]);
		send_and_await(far, near, sizes[i]);
	}
}

static void bursts_both_ways_keep_their_order(void **state)
{
	rig_connect(rig, &near, &far);
	for (uint32_t burst = 1; burst <= RIG_RECVS; burst += 2) {
		for (uint32_t i = 0; i < burst; i++) {
			end_send(near, RIG_MESSAGE - i);
			end_send(far, 48 + i * burst);
		}
		RIG_AWAIT(rig, far->arrived == near->sends && near->sent == near->sends &&
				       near->arrived == far->sends && far->sent == far->sends);
		for (uint32_t i = 0; i < burst; i++) {
			end_recv(near);
			end_recv(far);
		}
	}
}

static void many_connections_stay_apart(void **state)
{
	for (int i = 0; i < RIG_ENDS; i++)
		rig_connect(rig, &near, &far);
	for (int i = 0; i < RIG_ENDS; i++)
		for (int message = 0; message < RIG_RECVS; message++)
			end_send(&rig->dialler->ends[i], 50 + i);
	for (int i = 0; i < RIG_ENDS; i++) {
		near = &rig->dialler->ends[i];
		far = &rig->listener->ends[i];
		RIG_AWAIT(rig, far->arrived == RIG_RECVS && near->sent == RIG_RECVS);
		assert_int_equal(far->last[LND_TP_RECEIVED].len, 50 + i);
	}
	for (int i = 0; i < RIG_ENDS; i++)
		end_disconnect(&rig->dialler->ends[i]);
	for (int i = 0; i < RIG_ENDS; i++)
		end_drain(rig, &rig->dialler->ends[i]);
}

/* Expose the start of the listener's bulk memory, and tell the dialler as PUT_ACK would. */
static struct lnd_exposed offer_sink(uint32_t len)
{
	struct side *side = far->side;
	struct lnd_exposed sink;

	assert_int_equal(
		OP(side, expose, far->ep, side->key, side->bulk_mr, side->bulk, len, &sink), 0);
	send_and_await(far, near, 84);
	return sink;
}

static void write_to(struct lnd_exposed sink, uint32_t len, uint32_t pieces, uint8_t seed)
{
	struct lnd_write writes[256];

	for (uint32_t i = 0; i < len; i++)
		near->side->bulk[i] = (uint8_t)((i + (i >> 12) + seed) | 1);
	for (uint32_t i = 0, piece = len / pieces; i < pieces; i++)
		writes[i] = (struct lnd_write){ .from = near->side->bulk + i * piece,
						.to = sink.addr + i * piece,
						.len = piece };
	end_send_after_writes(near, writes, pieces, sink.key);
	memset(writes, 0xff, sizeof(writes));
}

static void assert_untouched(const uint8_t *bytes, size_t len)
{
	for (size_t i = 0; i < len; i++)
		if (bytes[i])
			fail_msg("byte %zu was written", i);
}

static uint32_t transfer(uint32_t len, uint32_t pieces)
{
	struct lnd_exposed sink = offer_sink(len);

	write_to(sink, len, pieces, (uint8_t)(near->sends * 2));
	RIG_AWAIT(rig, far->arrived == near->messages);
	assert_true(memcmp(far->side->bulk, near->side->bulk, len) == 0);
	RIG_AWAIT(rig, near->sent == near->sends);
	end_recv(far);
	end_revoke(rig, far);
	return sink.key;
}

static void writes_land_before_their_send(void **state)
{
	rig_connect(rig, &near, &far);
	transfer(1, 1);
	transfer(3977, 1);
	assert_untouched(far->side->bulk + 3977, RIG_GUARD);
	transfer(LND_MAX_TRANSFER, 1);
	transfer(LND_MAX_TRANSFER, 256);
	assert_untouched(far->side->bulk - RIG_GUARD, RIG_GUARD);
	assert_untouched(far->side->bulk + LND_MAX_TRANSFER, RIG_GUARD);
}

static void a_key_serves_sink_after_sink_under_new_numbers(void **state)
{
	uint32_t keys[8];

	for (int i = 0; i < 8; i++) {
		if (i % 4 == 0)
			rig_connect(rig, &near, &far);
		keys[i] = transfer(4096, 1);
		for (int earlier = 0; earlier < i; earlier++)
			assert_int_not_equal(keys[i], keys[earlier]);
	}
}

static void expect_write_refused(struct lnd_exposed sink, uint32_t len)
{
	uint32_t arrived = far->arrived;

	rig->misbehaved = true;
	write_to(sink, len, 1, 0);
	RIG_AWAIT(rig, near->send_failure || near->seen[LND_TP_DISCONNECTED] ||
			       far->seen[LND_TP_DISCONNECTED] || far->arrived > arrived);
	end_drain(rig, near);
	end_drain(rig, far);
	if (fabric->writer_is_told)
		assert_int_equal(near->send_failure, -EACCES);
	assert_int_equal(far->arrived, arrived);
}

static void a_revoked_key_writes_nothing(void **state)
{
	struct lnd_exposed sink;

	rig_connect(rig, &near, &far);
	sink = offer_sink(8192);
	end_revoke(rig, far);
	expect_write_refused(sink, 8192);
	assert_untouched(far->side->bulk, 8192);
}

static void an_old_key_does_not_open_the_next_sink(void **state)
{
	struct lnd_exposed old;

	rig_connect(rig, &near, &far);
	old = offer_sink(8192);
	end_revoke(rig, far);
	offer_sink(8192);
	expect_write_refused(old, 8192);
	assert_untouched(far->side->bulk, 8192);
}

static void a_write_past_the_sink_is_refused(void **state)
{
	rig_connect(rig, &near, &far);
	expect_write_refused(offer_sink(1000), 1001);
	assert_untouched(far->side->bulk + 1000, RIG_GUARD);
}

static void a_probe_takes_no_receive(void **state)
{
	rig_connect(rig, &near, &far);
	for (int i = 0; i < RIG_RECVS + 2; i++)
		end_probe(near);
	send_and_await(near, far, 48);
	end_probe(far);
	RIG_AWAIT(rig, far->sent == 1);
	assert_int_equal(far->seen[LND_TP_RECEIVED], 1);
	assert_int_equal(near->seen[LND_TP_RECEIVED], 0);
}

static void a_disconnect_flushes_and_tells_the_peer(void **state)
{
	rig_connect(rig, &near, &far);
	end_send(near, 48);
	RIG_AWAIT(rig, near->sent == 1);
	end_drain(rig, near);
	assert_int_equal(near->last[LND_TP_RECEIVED].status, -ECANCELED);
	RIG_AWAIT(rig, far->seen[LND_TP_DISCONNECTED]);
	end_send(far, 48);
	end_drain(rig, far);
	assert_int_equal(far->arrived, 1);
	rig_run_for(rig, A_WHILE);
}

static void no_byte_lands_after_drained(void **state)
{
	rig_connect(rig, &near, &far);
	write_to(offer_sink(LND_MAX_TRANSFER), LND_MAX_TRANSFER, 16, 0);
	OP(near->side, flush);
	end_drain(rig, far);
	memset(far->side->bulk, 0, LND_MAX_TRANSFER);
	RIG_AWAIT(rig, near->seen[LND_TP_DISCONNECTED] || near->send_failure);
	end_drain(rig, near);
	rig_run_for(rig, A_WHILE);
	assert_untouched(far->side->bulk, LND_MAX_TRANSFER);
}

static void open_then_disconnect(struct side *side, const struct lnd_tp_event *ev)
{
	end_disconnect(end_open(side, ev->request));
}

static void an_endpoint_drains_in_any_state(void **state)
{
	end_drain(rig, end_open(rig->dialler, NULL));

	rig->listener->on_request = open_then_disconnect;
	near = rig_dial(rig);
	far = &rig->listener->ends[0];
	RIG_AWAIT(rig, far->seen[LND_TP_DRAINED]);
	end_destroy(far);
	RIG_AWAIT(rig, near->seen[LND_TP_REJECTED] || near->seen[LND_TP_CONNECT_ERROR]);
	end_drain(rig, near);

	rig->listener->on_request = reject_without_data;
	end_drain(rig, rig_dial(rig));
}

static void a_destroyed_endpoint_has_no_more_events(void **state)
{
	rig_connect(rig, &near, &far);
	offer_sink(4096);
	for (int i = 0; i < 8; i++) {
		end_send(near, 48);
		end_send(far, 48);
	}
	RIG_AWAIT(rig, far->arrived);
	end_send(far, 48);
	end_destroy(far);
	RIG_AWAIT(rig, near->seen[LND_TP_DISCONNECTED] || near->send_failure);
	rig_connect(rig, &near, &far);
	send_and_await(near, far, 48);
	assert_int_equal(far->seen[LND_TP_RECEIVED], 1);
}

static void expect_too_big(struct side *side, struct lnd_request *request)
{
	struct lnd_ep_req req = side->req;
	struct lnd_ep *ep;

	req.send_slots = fabric->too_many_slots;
	assert_int_equal(OP(side, ep_open, side->rail, request, &req, &ep), -E2BIG);
}

static void accept_at_the_second_try(struct side *side, const struct lnd_tp_event *ev)
{
	expect_too_big(side, ev->request);
	side_accept(side, ev);
}

static void a_queue_too_large_can_be_tried_smaller(void **state)
{
	expect_too_big(rig->dialler, NULL);
	rig->listener->on_request = accept_at_the_second_try;
	rig_connect(rig, &near, &far);
	send_and_await(near, far, 48);
}

static uint64_t arm(struct side *side, uint64_t deadline)
{
	struct lnd_tp_event ev;

	for (int tries = 0; !OP(side, arm, &deadline); tries++) {
		assert_true(tries < 1000);
		OP(side, poll, &ev, 1);
	}
	return deadline;
}

static void a_wait_ends_at_a_wake_or_its_deadline(void **state)
{
	struct side *side = rig->dialler;
	uint64_t deadline = arm(side, rig->give_up);
	int err;

	OP(side, wake);
	err = OP(side, wait, deadline);
	assert_true(err == 0 || err == -EINTR);
	assert_true(OP(side, now) < rig->give_up);

	/* Some other interface's news may end a wait, but not time and again. */
	deadline = OP(side, now) + 2500 * LND_USEC;
	for (int waits = 0; OP(side, now) < deadline; waits++) {
		assert_true(waits < 10);
		assert_int_equal(OP(side, wait, arm(side, deadline)), 0);
	}
}

static void an_idle_connection_lets_the_node_sleep(void **state)
{
	uint64_t until;
	int wakes = 0;

	rig_connect(rig, &near, &far);
	send_and_await(near, far, 48);
	rig_run_for(rig, A_WHILE);
	until = OP(near->side, now) + A_WHILE;
	while (OP(near->side, now) < until) {
		struct lnd_tp_event ev;

		OP(near->side, wait, arm(near->side, until));
		assert_int_equal(OP(near->side, poll, &ev, 1), 0);
		assert_true(++wakes < 10);
	}
}

static void a_message_wakes_a_node_that_had_polled_for_long(void **state)
{
	struct pollfd readable = { .fd = OP(rig->dialler, fd), .events = POLLIN };
	struct lnd_tp_event ev;

	rig_connect(rig, &near, &far);
	send_and_await(near, far, 48);
	rig_run_for(rig, A_WHILE);
	for (int i = 0; i < 5000; i++)
		assert_int_equal(OP(near->side, poll, &ev, 1), 0);
	arm(near->side, rig->give_up);
	end_send(far, 48);
	OP(far->side, flush);
	if (readable.fd >= 0)
		assert_int_equal(poll(&readable, 1, 10000), 1);
	RIG_AWAIT(rig, near->arrived == 1);
}

static void a_pause_is_answered_and_can_be_ended(void **state)
{
	rig_connect(rig, &near, &far);
	send_and_await(near, far, 48);
	end_send(near, 48);
	assert_int_equal(OP(near->side, pause, near->ep, true), 0);
	RIG_AWAIT(rig, near->seen[LND_TP_EP_ASYNC]);
	assert_int_equal(near->last[LND_TP_EP_ASYNC].code, LND_ASYNC_SQ_DRAINED);
	assert_false(far->seen[LND_TP_EP_ASYNC]);
	assert_int_equal(OP(near->side, pause, near->ep, false), 0);
	RIG_AWAIT(rig, far->arrived == 2);
	send_and_await(near, far, 48);
}

static void fall_silent(void)
{
	fabric->set_silent(true);
	rig->silent = true;
}

static void probes_find_a_silent_link_at_both_ends(void **state)
{
	uint64_t start;

	rig->dialler->req.ack_timeout = rig->listener->req.ack_timeout = SHORT_ACK_TIMEOUT;
	rig_connect(rig, &near, &far);
	fall_silent();
	start = OP(near->side, now);
	end_probe(near);
	end_probe(near);
	end_probe(far);
	RIG_AWAIT(rig, near->seen[LND_TP_SENT] == 2 && far->seen[LND_TP_SENT] == 1);
	assert_int_equal(near->send_failure, -ETIMEDOUT);
	assert_int_equal(far->send_failure, -ETIMEDOUT);
	/* The long timeout could not have done it yet. */
	assert_true(OP(near->side, now) - start < 12 * LND_SEC);
	end_drain(rig, near);
	end_drain(rig, far);
}

static void a_listener_keeps_the_long_timeout_that_it_asked_for(void **state)
{
	rig->dialler->req.ack_timeout = 10;
	rig_connect(rig, &near, &far);
	fall_silent();
	end_probe(far);
	rig_run_for(rig, 300 * LND_MSEC);
	assert_false(far->seen[LND_TP_SENT]);
}

static void a_sink_offered_during_a_short_silence_works(void **state)
{
	struct side *side = rig->listener;
	struct lnd_exposed sink;

	side->req.ack_timeout = SHORT_ACK_TIMEOUT + 2;
	side->req.retry_count = rig->dialler->req.retry_count = 7;
	rig_connect(rig, &near, &far);
	fall_silent();
	end_send(far, 48);
	assert_int_equal(
		OP(side, expose, far->ep, side->key, side->bulk_mr, side->bulk, 100, &sink), 0);
	end_send(far, 84);
	rig_run_for(rig, A_WHILE);
	fabric->set_silent(false);
	rig->silent = false;
	RIG_AWAIT(rig, near->arrived == 2 || far->send_failure);
	assert_int_equal(far->send_failure, 0);
	write_to(sink, 100, 1, 0);
	RIG_AWAIT(rig, far->arrived);
	assert_memory_equal(side->bulk, near->side->bulk, 100);
}

static void a_silent_link_does_not_delay_draining(void **state)
{
	struct lnd_exposed sink;
	uint64_t start;

	rig_connect(rig, &near, &far);
	sink = offer_sink(LND_MAX_TRANSFER);
	fall_silent();
	write_to(sink, LND_MAX_TRANSFER, 4, 0);
	end_probe(near);
	rig_run_for(rig, A_WHILE);
	start = OP(near->side, now);
	end_drain(rig, near);
	end_drain(rig, far);
	end_drain(rig, rig_dial(rig));
	assert_int_equal(near->send_failure, -ECANCELED);
	assert_true(OP(near->side, now) - start < 12 * LND_SEC);
}

#define WHEN(applies, test)                                                     \
	{                                                                       \
		applies, cmocka_unit_test_setup_teardown(test, setup, teardown) \
	}

int conformance_run(const struct conformance *under_test)
{
	const struct {
		bool applies;
		struct CMUnitTest test;
	} all[] = {
		WHEN(true, clocks_and_randomness_are_sane),
		WHEN(true, a_rail_tells_its_state),
		WHEN(true, a_nid_has_one_owner),
		WHEN(under_test->absent != 0, an_address_that_is_not_here_is_refused),
		WHEN(true, the_handshake_carries_data_and_the_diallers_address),
		WHEN(under_test->privileged, only_a_privileged_dialler_has_a_low_port),
		WHEN(true, a_reject_carries_its_data),
		WHEN(true, an_empty_reject_is_told_from_a_missing_listener),
		WHEN(true, a_rail_listens_again_right_after_it_closed),
		WHEN(under_test->shares_addresses, nids_on_two_nets_share_an_address),
		WHEN(true, messages_of_every_size_arrive),
		WHEN(true, bursts_both_ways_keep_their_order),
		WHEN(true, many_connections_stay_apart),
		WHEN(true, writes_land_before_their_send),
		WHEN(true, a_key_serves_sink_after_sink_under_new_numbers),
		WHEN(true, a_revoked_key_writes_nothing),
		WHEN(true, an_old_key_does_not_open_the_next_sink),
		WHEN(under_test->checks_bounds, a_write_past_the_sink_is_refused),
		WHEN(true, a_probe_takes_no_receive),
		WHEN(true, a_disconnect_flushes_and_tells_the_peer),
		WHEN(true, no_byte_lands_after_drained),
		WHEN(true, an_endpoint_drains_in_any_state),
		WHEN(true, a_destroyed_endpoint_has_no_more_events),
		WHEN(under_test->too_many_slots != 0, a_queue_too_large_can_be_tried_smaller),
		WHEN(true, a_wait_ends_at_a_wake_or_its_deadline),
		WHEN(true, an_idle_connection_lets_the_node_sleep),
		WHEN(true, a_message_wakes_a_node_that_had_polled_for_long),
		WHEN(under_test->pauses, a_pause_is_answered_and_can_be_ended),
		WHEN(under_test->set_silent != NULL, probes_find_a_silent_link_at_both_ends),
		WHEN(under_test->set_silent != NULL,
		     a_listener_keeps_the_long_timeout_that_it_asked_for),
		WHEN(under_test->set_silent && !under_test->fragile_keys,
		     a_sink_offered_during_a_short_silence_works),
		WHEN(under_test->set_silent != NULL, a_silent_link_does_not_delay_draining),
	};
	struct CMUnitTest chosen[sizeof(all) / sizeof(*all)];
	size_t count = 0;

	for (size_t i = 0; i < sizeof(all) / sizeof(*all); i++)
		if (all[i].applies)
			chosen[count++] = all[i].test;
	fabric = under_test;
	print_message("conformance of %s\n", fabric->name);
	return _cmocka_run_group_tests(fabric->name, chosen, count, NULL, NULL);
}
