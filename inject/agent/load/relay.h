/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * Two like batches of lst's, of which one runs. lst does not say how old an operation is, and one
 * that was lost waits unseen for a minute. But a batch that is told to stop ends only with its last
 * operation. So the other takes over, and the first one's end shows that nothing older is left.
 */
#ifndef INJECT_AGENT_LOAD_RELAY_H
#define INJECT_AGENT_LOAD_RELAY_H

#include <lnd/base.h>

#define RELAY_BATCHES 2

extern char *const relay_batches[RELAY_BATCHES];

/* Set the first, and leave the rest zero. */
struct relay {
	int key; /* of the session */
	size_t running;
	enum { RELAY_STEADY, RELAY_STARTING, RELAY_STOPPING, RELAY_DRAINING } stage;
	uint64_t began; /* the handover, since the epoch */
};

/* Start the batch whose turn it is, on the senders where it has ended. */
void relay_run(const struct relay *relay);

void relay_hand_over(struct relay *relay);

/* Take a handover further. Returns true once, when all that began before it has ended. */
bool relay_tend(struct relay *relay);

#endif
