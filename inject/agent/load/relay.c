// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "inject/agent/load/relay.h"

#include "inject/agent/load/selftest.h"
#include "util/units.h"

char *const relay_batches[RELAY_BATCHES] = { "first", "second" };

void relay_run(const struct relay *relay)
{
	selftest_set_running(relay->key, relay_batches[relay->running], true);
}

void relay_hand_over(struct relay *relay)
{
	relay->running = !relay->running;
	relay->stage = RELAY_STARTING;
	relay->began = clock_ns(CLOCK_REALTIME);
}

/* Each order crosses the network under test, so it is given until every sender has taken it. */
bool relay_tend(struct relay *relay)
{
	const char *coming = relay_batches[relay->running], *going = relay_batches[!relay->running];

	if (relay->stage == RELAY_STARTING && selftest_set_running(relay->key, coming, true))
		relay->stage = RELAY_STOPPING;
	if (relay->stage == RELAY_STOPPING && selftest_set_running(relay->key, going, false))
		relay->stage = RELAY_DRAINING;
	if (relay->stage != RELAY_DRAINING ||
	    !selftest_has_ended(relay->key, going, SELFTEST_ASK_SECONDS))
		return false;
	relay->stage = RELAY_STEADY;
	return true;
}
