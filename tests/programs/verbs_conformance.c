// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* The conformance suite on the lab's first rail, with each kind of key. */
#include "tests/support/conformance.h"
#include "tests/support/shell.h"
#include "tests/support/test.h"

#include <lnd/verbs.h>

static struct lnd_verbs_opts opts = { .sz = sizeof(opts) };

static struct lnd_transport *open_verbs(int side)
{
	struct lnd_transport *tp = NULL;
	struct lnd_error why;

	if (lnd_verbs_new(&opts, &tp, &why))
		fail_msg("%s", why.text);
	return tp;
}

static void set_silent(bool silent)
{
	shell("for netdev in rail0 peer0; do tc qdisc %s; done",
	      silent ? "add dev $netdev root netem loss 100%" : "del dev $netdev root");
}

int main(int argc, char **argv)
{
	struct conformance verbs = {
		.service = 987,
		.open = open_verbs,
		.set_silent = set_silent,
		.too_many_slots = 40000, /* for rxe's largest CQ */
		.writer_is_told = true,
		.pauses = true,
		.privileged = true,
		.shares_addresses = true,
	};
	int failed;

	lnd_nid_parse("192.0.2.1@o2ib", &verbs.nids[0], NULL);
	lnd_nid_parse("192.0.2.2@o2ib", &verbs.nids[1], NULL);
	lnd_nid_parse("192.0.2.77@o2ib", &verbs.absent, NULL);
	if (argc > 1)
		cmocka_set_test_filter(argv[1]);

	verbs.name = "verbs with memory windows";
	verbs.fragile_keys = true; /* rxe binds again when it retransmits */
	opts.sinks = LND_SINKS_WINDOWS;
	failed = conformance_run(&verbs);

	verbs.name = "verbs with a registration for each sink";
	verbs.checks_bounds = true; /* rxe checks only the bounds of a window's region */
	verbs.fragile_keys = false;
	opts.sinks = LND_SINKS_BEST;
	return failed + conformance_run(&verbs);
}
