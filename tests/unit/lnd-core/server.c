// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* A node with many peers, of which some die or leave, and with many operations. */
#include "tests/support/core_rig.h"

#include <sys/mman.h>
#include <unistd.h>

#define CROWD_BITS (1ULL << 40)
#define MAX_CROWD  600

static struct {
	struct lnd_transport *fabrics[MAX_CROWD];
	struct lnd_node *nodes[MAX_CROWD];
	int count, succeeded, failed;
} crowd;

static char scratch[MIB];

static lnd_nid_t crowd_nid(int member)
{
	return lnd_nid_make(LND_NET_O2IB << 16, 0x0a010001 + member);
}

static void count_end(void *ctx, const struct lnd_completion *done)
{
	crowd.succeeded += !done->status;
	crowd.failed += done->status != 0;
}

static void offer_scratch(struct lnd_node *node)
{
	const struct lnd_match_opts opts = { .sz = sizeof(opts),
					     .portal = RIG_PORTAL,
					     .match_bits = CROWD_BITS,
					     .buffer = { scratch, MIB },
					     .flags = LND_MATCH_PUT | LND_MATCH_GET };

	assert_int_equal(lnd_match_attach(node, &opts, NULL), 0);
}

static struct lnd_op scratch_op(lnd_nid_t peer, uint32_t size)
{
	return (struct lnd_op){ .sz = sizeof(struct lnd_op),
				.peer = peer,
				.portal = RIG_PORTAL,
				.match_bits = CROWD_BITS,
				.buffer = { scratch, size },
				.flags = LND_OP_ACK,
				.fn = count_end };
}

static void start(struct lnd_node *node, lnd_nid_t peer, enum lnd_op_type type, uint32_t size,
		  int count)
{
	struct lnd_op op = scratch_op(peer, size);

	while (count--)
		assert_int_equal((type == LND_OP_PUT ? lnd_put : lnd_get)(node, &op), 0);
}

/* The server, one healthy client and @count more, all connected. */
static void crowd_start(int count, int peer_credits, const char *settings)
{
	struct lnd_tunables tunables;
	const struct lnd_node_opts opts = { .sz = sizeof(opts), .tunables = &tunables };

	rig_start(0);
	pair_start(1, settings);
	offer_scratch(rig.hosts[SERVER].node);
	lnd_tunables_init(&tunables, sizeof(tunables));
	tunables.peer_credits = peer_credits;
	for (int i = 0; i < count; i++) {
		assert_int_equal(lnd_sim_transport_new(rig.sim, &crowd.fabrics[i]), 0);
		assert_int_equal(lnd_node_new(crowd.fabrics[i], &opts, &crowd.nodes[i], NULL), 0);
		assert_int_equal(lnd_ni_add(crowd.nodes[i], crowd_nid(i), NULL, NULL), 0);
		offer_scratch(crowd.nodes[i]);
		start(crowd.nodes[i], nid_of(SERVER, 0), LND_OP_PUT, 8, 1);
	}
	run_for(100 * LND_MSEC);
	crowd.count = count;
	crowd.succeeded = 0;
	crowd.failed = 0;
}

static void crowd_leave(void)
{
	for (; crowd.count; crowd.count--) {
		lnd_node_free(crowd.nodes[crowd.count - 1]);
		lnd_transport_free(crowd.fabrics[crowd.count - 1]);
	}
}

static void crowd_die(void)
{
	for (int i = 0; i < crowd.count; i++)
		lnd_sim_set_link(rig.sim, crowd_nid(i), false);
}

/* Each kind of operation, in each direction, and more of them than a connection's depth. */
static void assert_client_is_served(void)
{
	for (int kind = 0; kind < 8; kind++) {
		struct xfer *xfers[12];

		for (int i = 0; i < 12; i++)
			xfers[i] = xfer_start(kind & 1, !(kind & 1),
					      kind & 2 ? LND_OP_PUT : LND_OP_GET,
					      kind & 4 ? 64 * KIB : 3000);
		run_for(20 * LND_MSEC);
		for (int i = 0; i < 12; i++)
			assert_delivered(xfers[i]);
	}
}

static void requests_to_dead_peers_delay_no_other(void **state)
{
	for (int kind = 0; kind < 4; kind++) {
		crowd_start(MAX_CROWD, 8, "");
		crowd_die();
		for (int i = 0; i < crowd.count; i++)
			start(rig.hosts[SERVER].node, crowd_nid(i),
			      kind & 1 ? LND_OP_PUT : LND_OP_GET, kind & 2 ? MIB : 100, 8);
		assert_client_is_served();
		crowd_leave();
		rig_stop();
	}
}

static void answers_to_dead_peers_delay_no_other(void **state)
{
	for (int put = 0; put < 2; put++) {
		crowd_start(MAX_CROWD, 8, "max_ops=64");
		for (int i = 0; i < crowd.count; i++)
			start(crowd.nodes[i], nid_of(SERVER, 0), put ? LND_OP_PUT : LND_OP_GET, MIB,
			      8);
		run_for(LND_MSEC);
		crowd_die();
		run_for(400 * LND_MSEC);
		assert_client_is_served();
		crowd_leave();
		rig_stop();
	}
}

static void what_silent_peers_hold_is_lent_again(void **state)
{
	struct lnd_conn_info conn;

	crowd_start(100, 8, "");
	crowd_die();
	for (int i = 0; i < crowd.count; i++)
		start(rig.hosts[SERVER].node, crowd_nid(i), LND_OP_GET, MIB, 8);
	run_for(2 * LND_SEC);
	assert_int_equal(ni_info(SERVER, 0).credits, 256);
	for (int i = 0; i < 8; i++)
		xfer_start(SERVER, CLIENT, LND_OP_GET, MIB);
	assert_int_equal(ni_info(SERVER, 0).credits, 256 - 8);
	crowd_leave();
	run_for(200 * LND_SEC);
	assert_int_equal(conns_on(SERVER, 0, &conn), 1);
	assert_int_equal(ni_info(SERVER, 0).credits, 256);
	rig_stop();
}

static void dead_peers_cannot_take_all_of_max_ops(void **state)
{
	struct xfer *put;

	crowd_start(2, 8, "max_ops=16");
	crowd_die();
	start(rig.hosts[SERVER].node, crowd_nid(0), LND_OP_PUT, 8, 16);
	put = xfer_start(SERVER, CLIENT, LND_OP_PUT, 8);
	assert_int_equal(xfer_send(xfer_new(CLIENT, LND_OP_PUT, 8), SERVER), -EAGAIN);
	run_for(LND_MSEC);
	assert_delivered(put);
	crowd_leave();
	rig_stop();
}

static void answers_are_let_go_once_they_have_arrived(void **state)
{
	uint64_t before;

	crowd_start(10, 128, "peer_credits=128 pool_idle=1");
	before = host_info(SERVER).memory;
	for (int i = 0; i < crowd.count; i++)
		start(crowd.nodes[i], nid_of(SERVER, 0), LND_OP_GET, 3976, 128);
	run_for(3 * LND_SEC);
	assert_int_equal(crowd.succeeded, 10 * 128);
	assert_in_range(host_info(SERVER).memory, 0, before + 100ULL * KIB);
	crowd_leave();
	rig_stop();
}

/* A large GET that cannot be served keeps its initiator's window, and each later answer, in place.
 */
static void fill_store(int clients)
{
	crowd_start(clients, 8, "ntx=4096 pool_idle=1000");
	/* The pool of descriptors cannot grow during the fault. */
	for (int i = 0; i < clients; i++)
		start(crowd.nodes[i], nid_of(SERVER, 0), LND_OP_GET, 3976, 50);
	inject(SERVER, .kind = LND_FAULT_HOLD_COMPLETIONS, .duration_ns = 10 * LND_MSEC);
	run_for(100 * LND_MSEC);
	crowd.succeeded = 0;
	inject(SERVER, .kind = LND_FAULT_FAIL_REGISTER, .duration_ns = 2 * LND_SEC);
	for (int i = 0; i < clients; i++) {
		start(crowd.nodes[i], nid_of(SERVER, 0), LND_OP_GET, 8 * KIB, 1);
		start(crowd.nodes[i], nid_of(SERVER, 0), LND_OP_GET, 3976, 1000);
	}
}

static void a_full_store_of_answers_fails_nothing(void **state)
{
	struct xfer *gets[100];

	fill_store(70);
	run_for(1500 * LND_MSEC);
	assert_in_range(host_info(SERVER).memory, 256ULL * MIB, 280ULL * MIB);
	for (int i = 0; i < 100; i++)
		gets[i] = xfer_start(CLIENT, SERVER, LND_OP_GET, 3976);
	run_for(200 * LND_MSEC);
	for (int i = 0; i < 100; i++)
		assert_delivered(gets[i]);
	run_for(3 * LND_SEC);
	assert_int_equal(crowd.succeeded, 70 * 1001);
	assert_in_range(host_info(SERVER).memory, 0, 16ULL * MIB);
	crowd_leave();
	rig_stop();
}

static void answers_to_a_peer_that_never_returns_expire(void **state)
{
	uint64_t before;

	fill_store(1);
	run_for(500 * LND_MSEC);
	crowd_leave();
	run_for(299 * LND_SEC);
	before = host_info(SERVER).memory;
	run_for(2 * LND_SEC);
	assert_in_range(host_info(SERVER).memory, 0, before - 990ULL * 3976);
	rig_stop();
}

static void deadlines_in_any_order_are_each_kept(void **state)
{
	struct xfer *puts[200];

	pair_start(1, "");
	inject(SERVER, .kind = LND_FAULT_BLACKHOLE);
	for (int i = 0; i < 200; i++) {
		puts[i] = xfer_new(SERVER, LND_OP_PUT, 8);
		puts[i]->op.timeout_ns = (i * 37 % 101 + 1) * LND_MSEC;
		assert_int_equal(xfer_send(puts[i], CLIENT), 0);
	}
	run_for(80 * LND_MSEC + 1);
	host_stop(CLIENT);
	for (int i = 0; i < 200; i++) {
		bool due = puts[i]->op.timeout_ns <= 80 * LND_MSEC;

		assert_int_equal(-puts[i]->done.status, due ? ETIMEDOUT : ESHUTDOWN);
		if (due)
			assert_int_equal(puts[i]->took, puts[i]->op.timeout_ns);
	}
}

static const struct lnd_transport_ops *real_ops;
static char *allocations[64];
static size_t allocation_count;

static void *noting_alloc(struct lnd_transport *tp, size_t size)
{
	char *memory = real_ops->alloc(tp, size);

	if (size >= 32ULL * KIB && allocation_count < 64)
		allocations[allocation_count++] = memory;
	return memory;
}

static void protect_page_in(char *memory, int access)
{
	size_t page = getpagesize();

	assert_int_equal(mprotect(memory + page - (uintptr_t)memory % page, page, access), 0);
}

/* While @then runs, a walk over 4000 unanswered operations would meet a page that cannot be read.
 */
static void among_many_operations(void (*then)(struct lnd_node *node))
{
	struct lnd_op unmatched = scratch_op(nid_of(SERVER, 0), 8);
	struct lnd_tunables tunables;
	const struct lnd_node_opts opts = { .sz = sizeof(opts), .tunables = &tunables };
	struct lnd_transport_ops ops;
	struct lnd_transport *tp;
	struct lnd_node *node;
	char *middle;

	offer_scratch(host_start(SERVER, 1, ""));
	assert_int_equal(lnd_sim_transport_new(rig.sim, &tp), 0);
	real_ops = tp->ops;
	ops = *real_ops;
	ops.alloc = noting_alloc;
	tp->ops = &ops;
	allocation_count = 0;
	/* So the server drops in silence what it cannot match, as a kernel does. */
	lnd_tunables_init(&tunables, sizeof(tunables));
	tunables.lnet_peer_discovery_disabled = 1;
	assert_int_equal(lnd_node_new(tp, &opts, &node, NULL), 0);
	assert_int_equal(lnd_ni_add(node, nid_of(CLIENT, 0), NULL, NULL), 0);
	unmatched.match_bits++;
	for (int i = 0; i < 4000; i++)
		assert_int_equal(lnd_put(node, &unmatched), 0);
	assert_true(allocation_count > 10);
	middle = allocations[allocation_count / 2];
	run_for(100 * LND_MSEC);
	protect_page_in(middle, PROT_NONE);
	then(node);
	protect_page_in(middle, PROT_READ | PROT_WRITE);
	lnd_node_free(node);
	lnd_transport_free(tp);
}

static void put_in_haste(struct lnd_node *node)
{
	struct lnd_op hasty = scratch_op(nid_of(SERVER, 0), 8);

	hasty.timeout_ns = LND_SEC;
	assert_int_equal(lnd_put(node, &hasty), 0);
}

static void put_and_be_answered(struct lnd_node *node)
{
	crowd.succeeded = 0;
	start(node, nid_of(SERVER, 0), LND_OP_PUT, 8, 8);
	run_for(LND_MSEC);
	assert_int_equal(crowd.succeeded, 8);
}

static void starting_an_operation_looks_at_few_others(void **state)
{
	among_many_operations(put_in_haste);
}

static void answering_an_operation_looks_at_few_others(void **state)
{
	among_many_operations(put_and_be_answered);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(requests_to_dead_peers_delay_no_other),
		cmocka_unit_test(answers_to_dead_peers_delay_no_other),
		cmocka_unit_test(what_silent_peers_hold_is_lent_again),
		cmocka_unit_test(dead_peers_cannot_take_all_of_max_ops),
		cmocka_unit_test(answers_are_let_go_once_they_have_arrived),
		cmocka_unit_test(a_full_store_of_answers_fails_nothing),
		cmocka_unit_test(answers_to_a_peer_that_never_returns_expire),
		RIG_TEST(deadlines_in_any_order_are_each_kept),
		RIG_TEST(starting_an_operation_looks_at_few_others),
		RIG_TEST(answering_an_operation_looks_at_few_others),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
