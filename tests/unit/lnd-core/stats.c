// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "tests/support/test.h"

#include <lnd/lnd.h>
#include <lnd/sim.h>

#define FIRST_NID 0x00050000c0000201ULL

static void note_sent(void *ctx, const struct lnd_event *ev)
{
	if (ev->kind == LND_EV_NI_STATS)
		*(uint64_t *)ctx = ev->sent_messages;
}

static void check_answer(void *ctx, int status, const struct lnd_ping_info *info)
{
	assert_int_equal(status, 0);
}

static void a_node_reports_its_last_second_when_freed(void **state)
{
	uint64_t sent = 0;
	struct lnd_handler_opts opts = { sizeof(opts), note_sent, &sent, .stats = 1 };
	struct lnd_transport *transports[2];
	struct lnd_node *nodes[2];
	struct lnd_sim *sim;

	assert_int_equal(lnd_sim_new(NULL, &sim, NULL), 0);
	for (int i = 0; i < 2; i++) {
		assert_int_equal(lnd_sim_transport_new(sim, &transports[i]), 0);
		assert_int_equal(lnd_node_new(transports[i], NULL, &nodes[i], NULL), 0);
		assert_int_equal(lnd_ni_add(nodes[i], FIRST_NID + i, NULL, NULL), 0);
	}
	assert_int_equal(lnd_handler_add(nodes[0], &opts, NULL), 0);
	assert_int_equal(lnd_ping(nodes[0], FIRST_NID + 1, LND_SEC, check_answer, NULL), 0);
	lnd_sim_run(sim, LND_MSEC);
	assert_int_equal(sent, 0);
	for (int i = 0; i < 2; i++) {
		lnd_node_free(nodes[i]);
		lnd_transport_free(transports[i]);
	}
	assert_int_equal(sent, 1);
	lnd_sim_free(sim);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_node_reports_its_last_second_when_freed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
