// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* What each in-process fault does, as a node would see it. The far end is the one hit. */
#include "tests/support/bare_pair.h"

#include <errno.h>
#include <lnd/fault.h>

#define FAULT(name, ...)      \
	(&(struct lnd_fault){ \
		.sz = sizeof(struct lnd_fault), .kind = LND_FAULT_##name, __VA_ARGS__ })

static int inject(struct bare_pair *p, const struct lnd_fault *fault)
{
	int id = lnd_fault_add(p->far.tp, fault, NULL);

	assert_true(id > 0);
	return id;
}

static struct lnd_event expect_note(struct bare_pair *p, enum lnd_event_kind kind)
{
	const struct lnd_event *ev;

	assert_true(bare_next(&p->far, 3600 * LND_SEC));
	assert_int_equal(p->far.event.kind, LND_TP_NOTE);
	ev = p->far.event.data;
	assert_int_equal(ev->kind, kind);
	assert_true(ev->injected);
	return *ev;
}

static void expect_async(struct bare_pair *p, uint32_t code)
{
	assert_int_equal(bare_expect(&p->far, LND_TP_ASYNC)->code, code);
	assert_true(p->far.event.injected);
}

static struct lnd_rail_state query(struct bare_pair *p)
{
	struct lnd_rail_state state;

	assert_int_equal(BARE(&p->far, rail_query, p->far.rail, &state), 0);
	return state;
}

static void send_message(struct bare_end *end, uint8_t type, uint8_t credits)
{
	struct lnd_msg msg = { .version = LND_WIRE_V2, .type = type, .credits = credits };

	msg.magic = LND_MSG_MAGIC;
	msg.len = lnd_msg_min_len(type);
	lnd_msg_pack(&msg, true, true);
	assert_int_equal(bare_send(end, &msg, lnd_msg_min_len(type), NULL, 0), 0);
}

/* Returns the defect of the far end's next message, which is left in @msg. */
static const char *receive(struct bare_pair *p, struct lnd_msg **msg)
{
	*msg = bare_expect(&p->far, LND_TP_RECEIVED)->tag;
	assert_int_equal(p->far.event.status, 0);
	return lnd_msg_unpack(*msg, p->far.event.len);
}

static void a_port_error_starts_and_ends_on_time(void **state)
{
	struct bare_pair *p = *state;
	struct lnd_event start;

	inject(p, FAULT(PORT_ERR, .nid = FAR_NID, .after_ns = LND_SEC, .duration_ns = LND_SEC));
	start = expect_note(p, LND_EV_FAULT_START);
	assert_string_equal(start.fault, "port-err");
	assert_string_equal(start.device, "sim-192.0.2.2");
	assert_int_equal(start.duration_ns, LND_SEC);
	expect_async(p, LND_ASYNC_PORT_ERR);
	assert_int_equal(lnd_sim_now(p->sim), LND_SEC);
	assert_false(query(p).port_active);
	expect_note(p, LND_EV_FAULT_END);
	expect_async(p, LND_ASYNC_PORT_ACTIVE);
	assert_int_equal(lnd_sim_now(p->sim), 2 * LND_SEC);
	assert_true(query(p).port_active);
}

static void only_the_last_fault_to_end_restores_a_port(void **state)
{
	struct bare_pair *p = *state;

	inject(p, FAULT(DEVICE_FATAL, .nid = FAR_NID, .duration_ns = 2 * LND_SEC));
	inject(p, FAULT(PORT_ERR, .duration_ns = LND_SEC));
	expect_async(p, LND_ASYNC_DEVICE_FATAL);
	expect_async(p, LND_ASYNC_PORT_ERR);
	expect_async(p, LND_ASYNC_PORT_ACTIVE);
	assert_int_equal(lnd_sim_now(p->sim), 2 * LND_SEC);
}

static void a_port_that_is_truly_down_is_not_restored(void **state)
{
	struct bare_pair *p = *state;

	inject(p, FAULT(PORT_ERR, .duration_ns = LND_SEC));
	expect_async(p, LND_ASYNC_PORT_ERR);
	lnd_sim_set_link(p->sim, FAR_NID, false);
	assert_false(bare_expect(&p->far, LND_TP_ASYNC)->injected);
	bare_expect(&p->far, LND_TP_LINK_DOWN);
	bare_expect_nothing(&p->far, 2 * LND_SEC);
}

static void a_flap_alternates_and_ends_up(void **state)
{
	struct bare_pair *p = *state;

	inject(p, FAULT(FLAP, .delay_ns = 10 * LND_MSEC, .duration_ns = 45 * LND_MSEC));
	for (int i = 0; i < 3; i++) {
		expect_async(p, LND_ASYNC_PORT_ERR);
		expect_async(p, LND_ASYNC_PORT_ACTIVE);
	}
	bare_expect_nothing(&p->far, LND_SEC);
}

static void a_device_fault_covers_its_other_ports(void **state)
{
	struct bare_pair *p = *state;
	struct lnd_sim_port_opts second = { .sz = sizeof(second), .beside = FAR_NID };
	struct lnd_rail_req beside = { .nid = FAR_NID + 256 }, apart = { .nid = FAR_NID + 512 };
	struct lnd_rail *rail;
	int reset, removal;

	lnd_sim_port_add(p->sim, beside.nid, &second, NULL);
	reset = inject(p, FAULT(RESET, .nid = FAR_NID));
	bare_expect(&p->far, LND_TP_RESET_START);
	assert_int_equal(BARE(&p->far, rail_open, &beside, true, &rail, NULL), -EBUSY);
	assert_int_equal(BARE(&p->far, rail_open, &apart, true, &rail, NULL), 0);
	BARE(&p->far, rail_close, rail, false);
	assert_int_equal(lnd_fault_clear(p->far.tp, reset), 1);
	removal = inject(p, FAULT(REMOVE, .nid = beside.nid));
	bare_expect(&p->far, LND_TP_REMOVED);
	assert_int_equal(BARE(&p->far, rail_open, &beside, true, &rail, NULL), -ENODEV);
	assert_int_equal(lnd_fault_clear(p->far.tp, removal), 1);
	assert_int_equal(lnd_fault_clear(p->far.tp, removal), 0);
	assert_int_equal(BARE(&p->far, rail_open, &beside, true, &rail, NULL), 0);
	BARE(&p->far, rail_close, rail, false);
}

static void an_address_that_moves_leaves_its_port_error_behind(void **state)
{
	struct bare_pair *p = *state;

	inject(p, FAULT(PORT_ERR, .nid = FAR_NID));
	inject(p, FAULT(ADDR_MOVE, .nid = FAR_NID, .duration_ns = LND_SEC));
	expect_async(p, LND_ASYNC_PORT_ERR);
	bare_expect(&p->far, LND_TP_ADDR_MOVED);
	bare_close(&p->far);
	bare_open(&p->far, p->far.tp, FAR_NID);
	assert_string_equal(query(p).device, "sim-192.0.2.2-standby");
	assert_true(query(p).port_active);
	bare_expect(&p->far, LND_TP_ADDR_MOVED);
}

static void an_address_that_was_not_followed_comes_back(void **state)
{
	struct bare_pair *p = *state;

	inject(p, FAULT(ADDR_MOVE, .duration_ns = LND_SEC));
	bare_expect(&p->far, LND_TP_ADDR_MOVED);
	bare_expect(&p->far, LND_TP_ADDR_BACK);
}

static void link_and_address_faults_agree_with_queries(void **state)
{
	struct bare_pair *p = *state;

	inject(p, FAULT(LINK_DOWN, .duration_ns = LND_SEC));
	inject(p, FAULT(ADDR_LOST, .duration_ns = LND_SEC));
	bare_expect(&p->far, LND_TP_LINK_DOWN);
	bare_expect(&p->far, LND_TP_ADDR_LOST);
	assert_false(query(p).link_up || query(p).has_addr);
	assert_true(query(p).port_active);
	bare_expect(&p->far, LND_TP_LINK_UP);
	bare_expect(&p->far, LND_TP_ADDR_BACK);
}

static void an_occasion_is_counted_and_can_repeat(void **state)
{
	struct bare_pair *p = *state;
	struct lnd_msg *msg;

	bare_connect(p, 16);
	inject(p, FAULT(SM_CHANGE, .upon = "PUT_DONE", .nth = 2, .repeat = 1,
			.direction = LND_DIR_RECEIVED));
	send_message(&p->far, LND_MSG_PUT_DONE, 0);
	bare_expect(&p->far, LND_TP_SENT);
	for (int i = 1; i <= 6; i++) {
		send_message(&p->near, LND_MSG_NOOP, 0);
		assert_null(receive(p, &msg));
		send_message(&p->near, LND_MSG_PUT_DONE, 0);
		if (i == 2 || i == 4)
			expect_async(p, LND_ASYNC_SM_CHANGE);
		assert_null(receive(p, &msg));
	}
}

static void operations_are_hit_by_count_or_by_chance(void **state)
{
	struct bare_pair *p = *state;
	struct lnd_key *key;
	int failures = 0;

	inject(p, FAULT(FAIL_REGISTER, .count = 2));
	assert_int_equal(BARE(&p->far, key_open, p->far.rail, &key), -ENOMEM);
	assert_int_equal(BARE(&p->far, key_open, p->far.rail, &key), -ENOMEM);
	assert_int_equal(BARE(&p->far, key_open, p->far.rail, &key), 0);
	BARE(&p->far, key_close, key);
	expect_note(p, LND_EV_FAULT_START);
	assert_int_equal(expect_note(p, LND_EV_FAULT_END).count, 2);
	inject(p, FAULT(FAIL_ALLOC, .probability = 0.25));
	for (int i = 0; i < 1000; i++) {
		void *memory = BARE(&p->far, alloc, 1);

		failures += !memory;
		BARE(&p->far, free, memory, 1);
	}
	assert_in_range(failures, 200, 300);
}

static void a_fault_spares_other_peers(void **state)
{
	struct bare_pair *p = *state;

	bare_connect(p, 1);
	inject(p, FAULT(DISCONNECT, .peer = NEAR_NID + 7));
	bare_expect_nothing(&p->far, LND_SEC);
	inject(p, FAULT(DISCONNECT, .peer = NEAR_NID));
	bare_expect(&p->far, LND_TP_DISCONNECTED);
	inject(p, FAULT(CM_EVENT, .value = "timewait-exit"));
	bare_expect(&p->far, LND_TP_TIMEWAIT_EXIT);
}

static void a_reject_carries_its_reason_and_a_lower_limit(void **state)
{
	struct bare_pair *p = *state;
	struct lnd_tp_event *event;
	struct lnd_reject reject;

	inject(p, FAULT(REJECT, .value = "queue-depth", .count = 1));
	bare_dial(&p->near, FAR_NID);
	expect_note(p, LND_EV_FAULT_START);
	assert_int_equal(expect_note(p, LND_EV_REJECT).reason, LND_REASON_QUEUE_DEPTH);
	event = bare_expect(&p->near, LND_TP_REJECTED);
	assert_int_equal(lnd_reject_unpack(event->code, event->data, event->len, &reject),
			 LND_REASON_QUEUE_DEPTH);
	assert_int_equal(reject.limits.queue_depth, 16);
	bare_connect(p, 1);
}

static void a_reject_can_have_any_cm_code(void **state)
{
	struct bare_pair *p = *state;

	inject(p, FAULT(REJECT, .value = "stale-conn"));
	bare_dial(&p->far, FAR_NID);
	assert_int_equal(bare_expect(&p->far, LND_TP_REJECTED)->code, LND_CM_STALE);
}

static void a_blackhole_fails_sends_when_retries_would_run_out(void **state)
{
	struct bare_pair *p = *state;
	uint64_t start;

	p->far.req.ack_timeout = 14;
	bare_connect(p, 1);
	start = lnd_sim_now(p->sim);
	inject(p, FAULT(BLACKHOLE));
	send_message(&p->near, LND_MSG_NOOP, 0);
	send_message(&p->far, LND_MSG_NOOP, 0);
	assert_int_equal(BARE(&p->far, probe, p->far.ep, NULL), 0);
	assert_int_equal(bare_expect(&p->far, LND_TP_SENT)->status, -ETIMEDOUT);
	assert_in_range(lnd_sim_now(p->sim) - start - 6 * (4096 << 14), 0, 10 * LND_USEC);
	assert_int_equal(bare_expect(&p->far, LND_TP_SENT)->status, -ECANCELED);
	assert_int_equal(bare_expect(&p->far, LND_TP_RECEIVED)->status, 0);
	bare_expect_nothing(&p->far, LND_SEC);
	BARE(&p->far, disconnect, p->far.ep);
	bare_expect(&p->far, LND_TP_DRAINED);
}

static void a_brief_blackhole_loses_nothing(void **state)
{
	struct bare_pair *p = *state;
	struct lnd_msg *msg;

	bare_connect(p, 1);
	inject(p, FAULT(BLACKHOLE, .duration_ns = LND_SEC));
	send_message(&p->near, LND_MSG_NOOP, 0);
	send_message(&p->far, LND_MSG_NOOP, 0);
	bare_expect_nothing(&p->far, 900 * LND_MSEC);
	assert_null(receive(p, &msg));
	assert_int_equal(bare_expect(&p->far, LND_TP_SENT)->status, 0);
}

static void a_blackhole_swallows_requests(void **state)
{
	struct bare_pair *p = *state;

	inject(p, FAULT(BLACKHOLE, .duration_ns = 10 * LND_SEC));
	bare_dial(&p->near, FAR_NID);
	bare_expect_nothing(&p->far, LND_SEC);
	bare_expect_nothing(&p->near, LND_SEC);
	bare_expect_nothing(&p->far, 10 * LND_SEC);
	bare_expect(&p->near, LND_TP_REJECTED);
}

static void a_held_connect_leaves_at_the_end(void **state)
{
	struct bare_pair *p = *state;

	inject(p, FAULT(HOLD_CONNECT, .duration_ns = LND_SEC));
	bare_dial(&p->far, NEAR_NID);
	bare_expect_nothing(&p->near, 900 * LND_MSEC);
	bare_expect_nothing(&p->far, 200 * LND_MSEC);
	BARE(&p->near, reject, bare_expect(&p->near, LND_TP_REQUEST)->request, NULL, 0);
}

static void a_delayed_send_is_not_overtaken(void **state)
{
	struct bare_pair *p = *state;

	bare_connect(p, 1);
	inject(p, FAULT(DELAY, .delay_ns = LND_SEC, .count = 1));
	send_message(&p->far, LND_MSG_NOOP, 1);
	send_message(&p->far, LND_MSG_NOOP, 2);
	bare_expect(&p->far, LND_TP_SENT);
	assert_in_range(lnd_sim_now(p->sim), LND_SEC, LND_SEC + LND_MSEC);
	for (int i = 1; i <= 2; i++)
		assert_int_equal(
			((struct lnd_msg *)bare_expect(&p->near, LND_TP_RECEIVED)->tag)->credits,
			i);
}

static void held_completions_come_with_a_disconnect(void **state)
{
	struct bare_pair *p = *state;

	bare_connect(p, 0);
	inject(p, FAULT(HOLD_COMPLETIONS));
	send_message(&p->far, LND_MSG_NOOP, 0);
	bare_expect(&p->near, LND_TP_RECEIVED);
	bare_expect_nothing(&p->far, 60 * LND_SEC);
	BARE(&p->far, disconnect, p->far.ep);
	bare_expect(&p->far, LND_TP_SENT);
	bare_expect(&p->far, LND_TP_DRAINED);
}

static void a_qp_error_flushes_what_is_posted_later_too(void **state)
{
	struct bare_pair *p = *state;

	bare_connect(p, 1);
	inject(p, FAULT(QP_ERROR));
	assert_int_equal(bare_expect(&p->far, LND_TP_EP_ASYNC)->code, LND_ASYNC_QP_FATAL);
	assert_int_equal(bare_expect(&p->far, LND_TP_RECEIVED)->status, -ECANCELED);
	send_message(&p->far, LND_MSG_NOOP, 0);
	assert_int_equal(bare_expect(&p->far, LND_TP_SENT)->status, -ECANCELED);
}

static void withheld_credits_come_back_in_a_noop(void **state)
{
	struct bare_pair *p = *state;
	struct lnd_msg *msg;

	bare_connect(p, 2);
	inject(p, FAULT(WITHHOLD_CREDITS, .duration_ns = LND_SEC));
	for (int i = 0; i < 2; i++) {
		send_message(&p->near, LND_MSG_PUT_DONE, 3);
		assert_null(receive(p, &msg));
		assert_int_equal(msg->credits, 0);
		assert_int_equal(BARE(&p->far, recv, p->far.ep, msg, LND_MSG_SIZE, p->far.mr, msg),
				 0);
	}
	assert_null(receive(p, &msg));
	assert_int_equal(msg->type, LND_MSG_NOOP);
	assert_int_equal(msg->credits, 6);
}

static void headers_are_spoilt_as_asked(void **state)
{
	static const char *const cases[][2] = { { "magic", "bad-magic" },
						{ "version", "bad-version" },
						{ "type", "bad-type" },
						{ "length", "bad-length" },
						{ "checksum", "bad-checksum" } };
	struct bare_pair *p = *state;
	struct lnd_msg *msg;

	bare_connect(p, 8);
	for (size_t i = 0; i < 5; i++) {
		inject(p, FAULT(CORRUPT_HEADER, .value = cases[i][0], .count = 1));
		send_message(&p->near, LND_MSG_NOOP, 0);
		assert_string_equal(receive(p, &msg), cases[i][1]);
	}
	inject(p, FAULT(EXCESS_CREDITS, .value = "9"));
	send_message(&p->near, LND_MSG_NOOP, 1);
	assert_null(receive(p, &msg));
	assert_int_equal(msg->credits, 10);
}

static void a_small_device_refuses_large_queues(void **state)
{
	struct bare_pair *p = *state;
	struct lnd_ep *ep;

	inject(p, FAULT(SMALL_DEVICE, .value = "31"));
	assert_int_equal(BARE(&p->far, ep_open, p->far.rail, NULL, &p->far.req, &ep), -E2BIG);
	p->far.req.send_slots = 31;
	bare_connect(p, 1);
}

static void refuse(const struct lnd_fault *fault, const char *words)
{
	struct lnd_error why;

	assert_int_equal(lnd_fault_check(fault, &why), -EINVAL);
	assert_contains(why.text, words);
}

static void nonsense_is_refused_with_the_reason(void **state)
{
	struct bare_pair *p = *state;

	refuse(FAULT(NONE), "no fault has");
	refuse(FAULT(PORT_ERR, .value = "3"), "takes none");
	refuse(FAULT(REJECT, .value = "rudeness"), "a reject reason");
	refuse(FAULT(SMALL_DEVICE, .value = "-1"), "no value");
	refuse(FAULT(RESET, .upon = "PUT"), "no occasion");
	refuse(FAULT(RESET, .nth = 2), "upon");
	refuse(FAULT(RESET, .count = 2), "no count");
	refuse(FAULT(RESET, .delay_ns = 2), "no delay");
	refuse(FAULT(FLAP, .delay_ns = 2), "at least 1 ms");
	refuse(FAULT(DELAY, .probability = 1.5), "from 0 to 1");
	assert_int_equal(lnd_fault_add(p->near.tp, FAULT(RESET), NULL), -EINVAL);
	for (size_t i = 0; lnd_fault_at(i); i++)
		assert_int_equal(lnd_fault_named(lnd_fault_at(i)->name)->kind, i + 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		BARE_TEST(a_port_error_starts_and_ends_on_time),
		BARE_TEST(only_the_last_fault_to_end_restores_a_port),
		BARE_TEST(a_port_that_is_truly_down_is_not_restored),
		BARE_TEST(a_flap_alternates_and_ends_up),
		BARE_TEST(a_device_fault_covers_its_other_ports),
		BARE_TEST(an_address_that_moves_leaves_its_port_error_behind),
		BARE_TEST(an_address_that_was_not_followed_comes_back),
		BARE_TEST(link_and_address_faults_agree_with_queries),
		BARE_TEST(an_occasion_is_counted_and_can_repeat),
		BARE_TEST(operations_are_hit_by_count_or_by_chance),
		BARE_TEST(a_fault_spares_other_peers),
		BARE_TEST(a_reject_carries_its_reason_and_a_lower_limit),
		BARE_TEST(a_reject_can_have_any_cm_code),
		BARE_TEST(a_blackhole_fails_sends_when_retries_would_run_out),
		BARE_TEST(a_brief_blackhole_loses_nothing),
		BARE_TEST(a_blackhole_swallows_requests),
		BARE_TEST(a_held_connect_leaves_at_the_end),
		BARE_TEST(a_delayed_send_is_not_overtaken),
		BARE_TEST(held_completions_come_with_a_disconnect),
		BARE_TEST(a_qp_error_flushes_what_is_posted_later_too),
		BARE_TEST(withheld_credits_come_back_in_a_noop),
		BARE_TEST(headers_are_spoilt_as_asked),
		BARE_TEST(a_small_device_refuses_large_queues),
		BARE_TEST(nonsense_is_refused_with_the_reason),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
