// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "tests/support/service_rig.h"

#include "tests/support/test.h"

static struct lnd_node *start_node(struct lnd_sim *sim, struct lnd_transport **tp, lnd_nid_t first,
				   lnd_nid_t second)
{
	struct lnd_node *node = NULL;

	assert_int_equal(lnd_sim_transport_new(sim, tp), 0);
	assert_int_equal(lnd_node_new(*tp, NULL, &node, NULL), 0);
	assert_int_equal(lnd_ni_add(node, first, NULL, NULL), 0);
	assert_int_equal(lnd_ni_add(node, second, NULL, NULL), 0);
	return node;
}

void service_rig_start(struct service_rig *rig)
{
	assert_int_equal(lnd_sim_new(NULL, &rig->sim, NULL), 0);
	rig->client = start_node(rig->sim, &rig->transports[0], RIG_CLIENT, RIG_CLIENT1);
	rig->server = start_node(rig->sim, &rig->transports[1], RIG_SERVER, RIG_SERVER1);
}

void service_rig_run(struct service_rig *rig, uint64_t ns)
{
	assert_int_equal(lnd_sim_run(rig->sim, lnd_sim_now(rig->sim) + ns), 0);
}

void service_rig_stop(struct service_rig *rig)
{
	struct lnd_error first;

	lnd_node_free(rig->server);
	lnd_node_free(rig->client);
	lnd_transport_free(rig->transports[0]);
	lnd_transport_free(rig->transports[1]);
	if (lnd_sim_violations(rig->sim, &first))
		fail_msg("%s", first.text);
	lnd_sim_free(rig->sim);
}
