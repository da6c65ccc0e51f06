// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* What is a stall and what is only a long queue, given what each walk saw. */
#include "loader/trace/stalls.h"
#include "model/nid.h"
#include "tests/support/test.h"

#include <stdlib.h>

#define MOST	64
#define TIMEOUT (151 * LND_SEC)

struct rig {
	struct flights flights;
	struct stalls stalls;
	struct emitter out;
	struct inventory inventory;
	uint64_t now;
	struct seen_message messages[MOST]; /* those with an address are in flight */
	size_t sent;
	struct lnd_event events[8];
	size_t event_count;
};

static int take_event(const struct lnd_event *ev, void *context)
{
	struct rig *rig = context;

	assert_in_range(rig->event_count, 0, 7);
	rig->events[rig->event_count++] = *ev;
	return 0;
}

static int set_up(void **state)
{
	struct rig *rig = *state = calloc(1, sizeof(*rig));

	rig->now = 100 * LND_SEC;
	emitter_init(&rig->out, NULL);
	emitter_start(&rig->out, take_event, rig);
	flights_init(&rig->flights);
	stalls_init(&rig->stalls, &rig->inventory, &rig->out);
	return 0;
}

static int tear_down(void **state)
{
	struct rig *rig = *state;

	flights_free(&rig->flights);
	stalls_free(&rig->stalls);
	free(rig);
	return 0;
}

static struct kernel_nid kernel_nid(const char *text)
{
	struct kernel_nid words;
	struct nid_bytes bytes;
	lnd_nid_t nid;

	assert_int_equal(nid_parse(text, &nid, NULL), 0);
	bytes = nid_to_bytes(nid);
	memcpy(&words, &bytes, sizeof(words));
	return words;
}

static void begin(struct rig *rig, size_t count, const char *peer, enum message_wait wait)
{
	for (; count--; rig->sent++)
		rig->messages[rig->sent] =
			(struct seen_message){ .id = { 1 + rig->sent, ++rig->now + TIMEOUT },
					       .nid = kernel_nid("192.0.2.1@tcp"),
					       .peer = kernel_nid(peer),
					       .wait = wait };
}

static void walk(struct rig *rig, size_t times)
{
	while (times--) {
		rig->now += WALK_PERIOD;
		flights_begin(&rig->flights);
		for (size_t i = 0; i < rig->sent; i++)
			if (rig->messages[i].id.address)
				assert_true(
					flights_see(&rig->flights, &rig->messages[i], rig->now));
		flights_end(&rig->flights, rig->now, true);
		stalls_judge(&rig->stalls, &rig->flights, rig->now);
	}
}

static void finish(struct rig *rig, size_t index)
{
	rig->messages[index].id.address = 0;
}

static void a_stall_is_told_once_with_its_root_cause(void **state)
{
	struct rig *rig = *state;

	begin(rig, 8, "2001:db8::2@tcp", WAIT_LND_SEND);
	begin(rig, 21, "2001:db8::2@tcp", WAIT_PEER_CREDIT);
	walk(rig, STALL_WALKS);
	assert_int_equal(rig->event_count, 0);
	walk(rig, 20);
	assert_int_equal(rig->event_count, 1);
	assert_int_equal(rig->events[0].kind, LND_EV_STALL);
	assert_string_equal(nid_str(rig->events[0].peer).text, "2001:db8::2@tcp");
	assert_string_equal(rig->events[0].cause, "lnd");
	assert_int_equal(rig->events[0].count, 29);
	assert_int_equal(rig->events[0].duration_ns, 1250 * LND_MSEC + 28);
}

static void a_stall_lasts_until_its_last_message_has_left(void **state)
{
	struct rig *rig = *state;

	begin(rig, 3, "192.0.2.2@tcp", WAIT_LND_SEND);
	walk(rig, 8);
	for (size_t i = 0; i < 3; i++) {
		assert_int_equal(rig->event_count, 1);
		finish(rig, i);
		walk(rig, 1);
	}
	assert_int_equal(rig->event_count, 2);
	assert_int_equal(rig->events[1].kind, LND_EV_STALL_END);
	assert_int_equal(rig->events[1].count, 3);
	assert_int_equal(rig->events[1].duration_ns / LND_MSEC, 2750);
}

static void a_long_queue_that_moves_is_no_stall(void **state)
{
	struct rig *rig = *state;

	begin(rig, 8, "192.0.2.2@tcp", WAIT_LND_SEND);
	begin(rig, 32, "192.0.2.2@tcp", WAIT_PEER_CREDIT);
	for (size_t i = 0; i < 32; i++) {
		walk(rig, STALL_WALKS - 1);
		finish(rig, i);
		rig->messages[i + 8].wait = WAIT_LND_SEND;
	}
	assert_int_equal(rig->event_count, 0);
}

static void a_peer_that_waits_its_turn_for_the_ni_is_not_stalled(void **state)
{
	struct rig *rig = *state;

	begin(rig, 30, "192.0.2.2@tcp", WAIT_NI_CREDIT);
	begin(rig, 8, "192.0.2.3@tcp", WAIT_NI_CREDIT);
	begin(rig, 8, "192.0.2.3@tcp", WAIT_PEER_CREDIT);
	for (size_t i = 0; i < 30; i++) {
		walk(rig, 1);
		finish(rig, i);
	}
	assert_int_equal(rig->event_count, 0);
	walk(rig, STALL_WALKS + 1);
	assert_int_equal(rig->event_count, 1);
	assert_string_equal(rig->events[0].cause, "ni-credits");
}

static void a_message_that_later_ones_pass_is_stuck(void **state)
{
	struct rig *rig = *state;

	begin(rig, 1, "192.0.2.2@tcp", WAIT_LND_SEND);
	for (size_t i = 1; i <= STALL_WALKS + 1; i++) {
		begin(rig, 1, "192.0.2.2@tcp", WAIT_LND_SEND);
		walk(rig, 1);
		finish(rig, i);
	}
	assert_int_equal(rig->event_count, 1);
	assert_int_equal(rig->events[0].count, 1);
}

static void a_pause_of_the_machine_is_no_stall_and_hides_the_start(void **state)
{
	struct rig *rig = *state;
	const struct flight *flight;

	walk(rig, 1);
	begin(rig, 1, "192.0.2.2@tcp", WAIT_LND_SEND);
	walk(rig, 1);
	begin(rig, 1, "192.0.2.2@tcp", WAIT_LND_SEND);
	rig->now += 10 * LND_SEC;
	walk(rig, 1);
	assert_int_equal(rig->event_count, 0);
	flight = table_find(&rig->flights.all, &rig->messages[0].id);
	assert_true(flight->start_is_exact);
	assert_int_equal(flight->start, flight->id.deadline - TIMEOUT);
	flight = table_find(&rig->flights.all, &rig->messages[1].id);
	assert_false(flight->start_is_exact);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_stall_is_told_once_with_its_root_cause),
		TEST(a_stall_lasts_until_its_last_message_has_left),
		TEST(a_long_queue_that_moves_is_no_stall),
		TEST(a_peer_that_waits_its_turn_for_the_ni_is_not_stalled),
		TEST(a_message_that_later_ones_pass_is_stuck),
		TEST(a_pause_of_the_machine_is_no_stall_and_hides_the_start),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
