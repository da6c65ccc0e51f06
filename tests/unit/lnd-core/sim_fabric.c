// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* What the simulator adds to the conformance suite: its timing, real faults and violations. */
#include "tests/support/bare_pair.h"

#include <errno.h>

#define LONG_TRY (4096ULL << 19)

static const char hello[] = "hello";

static uint64_t now(struct bare_pair *p)
{
	return lnd_sim_now(p->sim);
}

static void say_hello(struct bare_end *end)
{
	assert_int_equal(bare_send(end, hello, sizeof(hello), NULL, 0), 0);
}

/* The far end exposes its bulk memory, and the near end writes @len bytes at @offset. */
static struct lnd_key *write_bulk(struct bare_pair *p, uint32_t offset, uint32_t len)
{
	struct lnd_exposed sink;
	struct lnd_write write = { .from = p->near.memory.bulk, .len = len };
	struct lnd_key *key;

	memset(p->near.memory.bulk, 'x', BARE_BULK);
	assert_int_equal(BARE(&p->far, key_open, p->far.rail, &key), 0);
	assert_int_equal(BARE(&p->far, expose, p->far.ep, key, p->far.mr, p->far.memory.bulk,
			      BARE_BULK, &sink),
			 0);
	write.to = sink.addr + offset;
	assert_int_equal(bare_send(&p->near, hello, sizeof(hello), &write, sink.key), 0);
	return key;
}

static void close_key(struct bare_pair *p, struct lnd_key *key)
{
	bare_ep_open(&p->far, NULL, 0);
	BARE(&p->far, key_close, key);
}

static void a_write_takes_its_time_on_the_wire(void **state)
{
	struct bare_pair *p = *state;
	struct lnd_sim_counters counters = { .sz = sizeof(counters) };
	struct lnd_key *key;
	uint64_t start;

	bare_connect(p, 1);
	start = now(p);
	key = write_bulk(p, 0, BARE_BULK);
	bare_expect(&p->far, LND_TP_RECEIVED);
	/* 52.4 us at 10 Gb/s, 2 us of latency, 1 us to react, and headers */
	assert_in_range(now(p) - start, 55400, 57000);
	assert_memory_equal(p->far.memory.bulk, p->near.memory.bulk, BARE_BULK);
	assert_int_equal(lnd_sim_counters(p->sim, FAR_NID, &counters), 0);
	assert_int_equal(counters.received_bytes, BARE_BULK + sizeof(hello));
	assert_int_equal(lnd_sim_counters(p->sim, FAR_NID + 1, &counters), -ENODEV);
	close_key(p, key);
}

static void a_write_can_be_cut_half_way(void **state)
{
	struct bare_pair *p = *state;
	struct lnd_key *key;

	bare_connect(p, 1);
	key = write_bulk(p, 0, BARE_BULK);
	lnd_sim_run(p->sim, now(p) + 40 * LND_USEC);
	lnd_sim_set_loss(p->sim, FAR_NID, 1);
	assert_int_equal(bare_expect(&p->near, LND_TP_SENT)->status, -ETIMEDOUT);
	assert_int_equal(p->far.memory.bulk[0], 'x');
	assert_int_equal(p->far.memory.bulk[BARE_BULK - 1], 0);
	close_key(p, key);
}

static void brief_loss_is_only_a_delay(void **state)
{
	struct bare_pair *p = *state;

	bare_connect(p, 1);
	lnd_sim_set_loss(p->sim, NEAR_NID, 1);
	say_hello(&p->near);
	bare_expect_nothing(&p->far, LND_SEC);
	lnd_sim_set_loss(p->sim, NEAR_NID, 0);
	assert_int_equal(bare_expect(&p->far, LND_TP_RECEIVED)->status, 0);
	assert_in_range(now(p), LONG_TRY, LONG_TRY + LND_MSEC);
	assert_int_equal(bare_expect(&p->near, LND_TP_SENT)->status, 0);
}

static void lasting_loss_exceeds_the_retries_and_flushes(void **state)
{
	struct bare_pair *p = *state;

	bare_connect(p, 2);
	lnd_sim_set_loss(p->sim, FAR_NID, 1);
	say_hello(&p->near);
	say_hello(&p->near);
	assert_int_equal(bare_expect(&p->near, LND_TP_SENT)->status, -ETIMEDOUT);
	assert_in_range(now(p), 6 * LONG_TRY, 6 * LONG_TRY + LND_MSEC);
	assert_int_equal(bare_expect(&p->near, LND_TP_SENT)->status, -ECANCELED);
	assert_int_equal(bare_expect(&p->near, LND_TP_RECEIVED)->status, -ECANCELED);
	bare_expect_nothing(&p->far, LND_SEC);
}

static void a_send_can_fail_although_it_arrived(void **state)
{
	struct bare_pair *p = *state;

	bare_connect(p, 1);
	say_hello(&p->near);
	assert_int_equal(bare_expect(&p->far, LND_TP_RECEIVED)->status, 0);
	lnd_sim_set_loss(p->sim, FAR_NID, 1);
	assert_int_equal(bare_expect(&p->near, LND_TP_SENT)->status, -ETIMEDOUT);
	assert_in_range(now(p), 6 * LONG_TRY, 6 * LONG_TRY + LND_MSEC);
}

static void partial_loss_keeps_order_and_bytes(void **state)
{
	struct bare_pair *p = *state;
	struct lnd_sim_counters counters = { .sz = sizeof(counters) };
	struct lnd_key *key;

	bare_connect(p, BARE_RECEIVES);
	lnd_sim_set_loss(p->sim, FAR_NID, 0.1);
	key = write_bulk(p, 0, BARE_BULK);
	for (uint8_t i = 1; i < BARE_RECEIVES; i++)
		assert_int_equal(bare_send(&p->near, &i, 1, NULL, 0), 0);
	bare_expect(&p->far, LND_TP_RECEIVED);
	assert_memory_equal(p->far.memory.bulk, p->near.memory.bulk, BARE_BULK);
	for (uint8_t i = 1; i < BARE_RECEIVES; i++)
		assert_int_equal(*(uint8_t *)bare_expect(&p->far, LND_TP_RECEIVED)->tag, i);
	lnd_sim_counters(p->sim, FAR_NID, &counters);
	assert_true(counters.lost_packets > 0);
	close_key(p, key);
}

static void a_pulled_cable_is_reported_only_at_its_own_end(void **state)
{
	struct bare_pair *p = *state;
	struct lnd_rail_state rail;

	lnd_sim_set_link(p->sim, FAR_NID, false);
	assert_int_equal(bare_expect(&p->far, LND_TP_ASYNC)->code, LND_ASYNC_PORT_ERR);
	bare_expect(&p->far, LND_TP_LINK_DOWN);
	assert_int_equal(BARE(&p->far, rail_query, p->far.rail, &rail), 0);
	assert_false(rail.port_active || rail.link_up);
	assert_string_equal(rail.device, "sim-192.0.2.2");
	bare_dial(&p->near, FAR_NID);
	assert_int_equal(bare_expect(&p->near, LND_TP_ADDR_ERROR)->status, -EHOSTUNREACH);
	lnd_sim_set_link(p->sim, FAR_NID, true);
	assert_int_equal(bare_expect(&p->far, LND_TP_ASYNC)->code, LND_ASYNC_PORT_ACTIVE);
	bare_expect(&p->far, LND_TP_LINK_UP);
	bare_connect(p, 1);
}

static void a_silent_listener_is_unreachable_after_a_minute(void **state)
{
	struct bare_pair *p = *state;

	lnd_sim_set_loss(p->sim, FAR_NID, 1);
	bare_dial(&p->near, FAR_NID);
	bare_expect(&p->near, LND_TP_UNREACHABLE);
	assert_in_range(now(p), 60 * LND_SEC, 80 * LND_SEC);
}

static void removal_takes_every_port_of_a_device(void **state)
{
	struct bare_pair *p = *state;
	struct lnd_sim_port_opts second = { .sz = sizeof(second), .beside = NEAR_NID };
	struct lnd_rail_req req = { .nid = NEAR_NID + 256 };
	struct lnd_rail_state place;
	struct lnd_rail *rail;

	assert_int_equal(lnd_sim_port_add(p->sim, req.nid, &second, NULL), 0);
	assert_int_equal(lnd_sim_port_add(p->sim, req.nid, &second, NULL), -EEXIST);
	lnd_sim_set_present(p->sim, req.nid, false);
	bare_expect(&p->near, LND_TP_REMOVED);
	assert_int_equal(BARE(&p->near, rail_open, &req, true, &rail, NULL), -ENODEV);
	lnd_sim_set_present(p->sim, NEAR_NID, true);
	assert_int_equal(BARE(&p->near, rail_open, &req, true, &rail, NULL), 0);
	BARE(&p->near, rail_query, rail, &place);
	assert_string_equal(place.device, "sim-192.0.2.1");
	assert_int_equal(place.port, 2);
	BARE(&p->near, rail_close, rail, false);
}

static void a_small_device_refuses_and_overruns(void **state)
{
	struct bare_pair *p = *state;
	struct lnd_sim_port_opts small = { .sz = sizeof(small),
					   .max_slots = BARE_SEND_SLOTS,
					   .cq_entries = 2 };
	struct lnd_ep_req big = { .send_slots = BARE_SEND_SLOTS + 1, .recv_slots = 1 };
	struct lnd_ep *ep;

	bare_pair_close(p);
	assert_int_equal(lnd_sim_new(NULL, &p->sim, NULL), 0);
	assert_int_equal(lnd_sim_port_add(p->sim, FAR_NID, &small, NULL), 0);
	bare_pair_open(p);
	assert_int_equal(BARE(&p->far, ep_open, p->far.rail, NULL, &big, &ep), -E2BIG);
	bare_connect(p, 4);
	for (int i = 0; i < 3; i++)
		say_hello(&p->near);
	lnd_sim_run(p->sim, now(p) + LND_MSEC);
	for (int i = 0; i < 3; i++)
		bare_expect(&p->far, LND_TP_RECEIVED);
	assert_int_equal(bare_expect(&p->far, LND_TP_EP_ASYNC)->code, LND_ASYNC_CQ_ERR);
	assert_int_equal(bare_expect(&p->far, LND_TP_RECEIVED)->status, -ECANCELED);
}

static void disorder_repeats_events_and_lets_answers_overtake(void **state)
{
	struct bare_pair *p = *state;
	struct lnd_sim_opts opts = { .sz = sizeof(opts), .seed = 1, .disorder = 100 };
	int overtaken = 0;

	bare_pair_close(p);
	assert_int_equal(lnd_sim_new(&opts, &p->sim, NULL), 0);
	bare_pair_open(p);
	bare_connect(p, 8);
	bare_expect(&p->near, LND_TP_ESTABLISHED);
	bare_expect(&p->far, LND_TP_ESTABLISHED);
	for (int i = 0; i < 8; i++) {
		say_hello(&p->near);
		bare_expect(&p->far, LND_TP_RECEIVED);
		say_hello(&p->far);
		bare_expect(&p->far, LND_TP_SENT);
		assert_true(bare_next(&p->near, LND_SEC));
		overtaken += p->near.event.kind == LND_TP_RECEIVED;
		assert_true(bare_next(&p->near, LND_SEC));
	}
	assert_true(overtaken > 0);
}

static void an_empty_receive_queue_is_a_violation(void **state)
{
	struct bare_pair *p = *state;

	bare_connect(p, 0);
	say_hello(&p->near);
	assert_int_equal(bare_expect(&p->near, LND_TP_SENT)->status, -ENOBUFS);
	p->violation = "empty receive queue";
}

static void an_excused_peer_causes_none(void **state)
{
	struct bare_pair *p = *state;

	lnd_sim_excuse(p->far_inner);
	bare_connect(p, 0);
	say_hello(&p->near);
	assert_int_equal(bare_expect(&p->near, LND_TP_SENT)->status, -ENOBUFS);
}

static void a_write_past_its_sink_moves_no_byte(void **state)
{
	struct bare_pair *p = *state;
	struct lnd_key *key;

	bare_connect(p, 1);
	key = write_bulk(p, 1, BARE_BULK);
	assert_int_equal(bare_expect(&p->near, LND_TP_SENT)->status, -EACCES);
	assert_int_equal(bare_expect(&p->far, LND_TP_EP_ASYNC)->code, LND_ASYNC_QP_ACCESS_ERR);
	assert_int_equal(p->far.memory.bulk[1], 0);
	close_key(p, key);
	p->violation = "outside its sink";
}

static void returning_an_exposed_buffer_is_a_violation(void **state)
{
	struct bare_pair *p = *state;
	struct lnd_key *key;

	bare_connect(p, 1);
	key = write_bulk(p, 0, 1);
	lnd_sim_returned(p->far_inner, p->far.memory.sends, sizeof(p->far.memory.sends));
	assert_int_equal(lnd_sim_violations(p->sim, NULL), 0);
	lnd_sim_returned(p->far_inner, &p->far.memory.bulk[BARE_BULK - 1], 1);
	lnd_sim_returned(p->near.tp, p->near.memory.bulk, 1);
	assert_int_equal(lnd_sim_violations(p->sim, NULL), 2);
	close_key(p, key);
	p->violation = "while a peer could write it";
}

static void overfilling_the_send_queue_is_a_violation(void **state)
{
	struct bare_pair *p = *state;

	bare_connect(p, 1);
	for (int i = 0; i < BARE_SEND_SLOTS; i++)
		assert_int_equal(BARE(&p->near, probe, p->near.ep, NULL), 0);
	assert_int_equal(BARE(&p->near, probe, p->near.ep, NULL), -ENOMEM);
	p->violation = "overflowed";
}

static void freeing_registered_memory_is_a_violation(void **state)
{
	struct bare_pair *p = *state;
	char *memory = BARE(&p->near, alloc, 64);
	struct lnd_mr *mr;

	assert_int_equal(BARE(&p->near, mr_open, p->near.rail, memory + 63, 1, true, &mr, NULL), 0);
	BARE(&p->near, free, memory, 64);
	BARE(&p->near, mr_close, mr);
	BARE(&p->near, free, memory, 0);
	p->violation = "freed while still registered";
}

static void leaked_memory_is_a_violation(void **state)
{
	struct bare_pair *p = *state;
	void *memory = BARE(&p->near, alloc, 64);

	BARE(&p->near, free, memory, 24);
	p->violation = "40 bytes of memory leaked";
}

static void rearm_for_now(void *ctx)
{
	struct bare_end *end = ctx;
	uint64_t deadline = BARE(end, now);

	BARE(end, arm, &deadline);
}

static void a_node_that_never_rests_ends_the_run(void **state)
{
	struct bare_pair *p = *state;

	BARE(&p->near, drive, rearm_for_now, &p->near);
	assert_int_equal(lnd_sim_run(p->sim, LND_SEC), -ELOOP);
	p->violation = "never moves on";
}

struct chime {
	struct lnd_sim *sim;
	uint64_t when;
	const struct chime **last;
};

static void ring(void *ctx)
{
	const struct chime *chime = ctx, *last = *chime->last;

	assert_int_equal(lnd_sim_now(chime->sim), chime->when);
	assert_true(!last || last->when < chime->when ||
		    (last->when == chime->when && last < chime));
	*chime->last = chime;
	if (chime->when == 96)
		lnd_sim_stop(chime->sim);
}

static void timers_ring_by_time_and_then_as_set(void **state)
{
	struct bare_pair *p = *state;
	const struct chime *last = NULL;
	struct chime chimes[500];

	for (size_t i = 0; i < 500; i++) {
		chimes[i] = (struct chime){ p->sim, i * 31 % 97, &last };
		assert_int_equal(lnd_sim_timer(p->sim, chimes[i].when, ring, &chimes[i]), 0);
	}
	assert_int_equal(lnd_sim_run(p->sim, 50), 0);
	assert_int_equal(last->when, 50);
	assert_int_equal(lnd_sim_run(p->sim, LND_SEC), -EINTR);
	assert_int_equal(now(p), 96);
}

static void nodes_made_together_have_different_stamps(void **state)
{
	struct bare_pair *p = *state;

	assert_int_not_equal(BARE(&p->near, wall) / LND_USEC, BARE(&p->far, wall) / LND_USEC);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		BARE_TEST(a_write_takes_its_time_on_the_wire),
		BARE_TEST(a_write_can_be_cut_half_way),
		BARE_TEST(brief_loss_is_only_a_delay),
		BARE_TEST(lasting_loss_exceeds_the_retries_and_flushes),
		BARE_TEST(a_send_can_fail_although_it_arrived),
		BARE_TEST(partial_loss_keeps_order_and_bytes),
		BARE_TEST(a_pulled_cable_is_reported_only_at_its_own_end),
		BARE_TEST(a_silent_listener_is_unreachable_after_a_minute),
		BARE_TEST(removal_takes_every_port_of_a_device),
		BARE_TEST(a_small_device_refuses_and_overruns),
		BARE_TEST(disorder_repeats_events_and_lets_answers_overtake),
		BARE_TEST(an_empty_receive_queue_is_a_violation),
		BARE_TEST(an_excused_peer_causes_none),
		BARE_TEST(a_write_past_its_sink_moves_no_byte),
		BARE_TEST(returning_an_exposed_buffer_is_a_violation),
		BARE_TEST(overfilling_the_send_queue_is_a_violation),
		BARE_TEST(freeing_registered_memory_is_a_violation),
		BARE_TEST(leaked_memory_is_a_violation),
		BARE_TEST(a_node_that_never_rests_ends_the_run),
		BARE_TEST(timers_ring_by_time_and_then_as_set),
		BARE_TEST(nodes_made_together_have_different_stamps),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
