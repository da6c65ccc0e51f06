// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* The conformance suite on the simulator, bare and inside the fault transport. */
#include "tests/support/conformance.h"
#include "tests/support/test.h"

#include <lnd/fault.h>
#include <lnd/sim.h>

#define MAX_SLOTS 1000

static struct conformance fabric;
static struct lnd_sim *sim;
static struct lnd_transport *wrapped[2];

static void begin(void)
{
	struct lnd_sim_port_opts port = { .sz = sizeof(port), .max_slots = MAX_SLOTS };

	assert_int_equal(lnd_sim_new(NULL, &sim, NULL), 0);
	for (int side = 0; side < 2; side++)
		assert_int_equal(lnd_sim_port_add(sim, fabric.nids[side], &port, NULL), 0);
}

static void end(bool misbehaved)
{
	struct lnd_error first;

	for (int side = 0; side < 2; side++) {
		lnd_transport_free(wrapped[side]);
		wrapped[side] = NULL;
	}
	if (lnd_sim_violations(sim, &first) && !misbehaved)
		fail_msg("%s", first.text);
	lnd_sim_free(sim);
}

static struct lnd_transport *open_bare(int side)
{
	struct lnd_transport *tp;

	assert_int_equal(lnd_sim_transport_new(sim, &tp), 0);
	return tp;
}

static struct lnd_transport *open_wrapped(int side)
{
	struct lnd_transport *tp;

	wrapped[side] = open_bare(side);
	assert_int_equal(lnd_fault_transport_new(wrapped[side], NULL, &tp, NULL), 0);
	return tp;
}

static void set_silent(bool silent)
{
	assert_int_equal(lnd_sim_set_loss(sim, fabric.nids[0], silent), 0);
}

int main(void)
{
	int failed;

	fabric = (struct conformance){
		.name = "sim",
		.service = 987,
		.begin = begin,
		.end = end,
		.open = open_bare,
		.set_silent = set_silent,
		.too_many_slots = MAX_SLOTS + 1,
		.writer_is_told = true,
		.checks_bounds = true,
		.pauses = true,
		.privileged = true,
	};
	lnd_nid_parse("192.0.2.1@o2ib", &fabric.nids[0], NULL);
	lnd_nid_parse("192.0.2.2@o2ib", &fabric.nids[1], NULL);
	failed = conformance_run(&fabric);

	fabric.name = "the fault transport around sim";
	fabric.open = open_wrapped;
	return failed + conformance_run(&fabric);
}
