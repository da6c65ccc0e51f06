/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * What a flow of service/traffic.h asks of a node that runs `lndtrace serve`.
 * The calls that take @why wait for their answer in lnd_node_wait().
 */
#ifndef SERVICE_REMOTE_H
#define SERVICE_REMOTE_H

#include "service/target_wire.h"

#include <lnd/lnd.h>

/* Set the first three, and leave the rest zero. */
struct remote {
	struct lnd_node *node;
	lnd_nid_t peer;
	uint64_t timeout_ns; /* for each operation; 0 means the node's */

	uint64_t id; /* of the open stream */
	uint32_t size;
	uint32_t slots;
};

/* Returns 0 if a target answers, -EOPNOTSUPP if another kind of node does, or what failed. */
int remote_greet(struct remote *remote, struct lnd_error *why);

/* Open a stream of checked PUTs of @size bytes, with at most @slots in flight. */
int remote_open(struct remote *remote, uint32_t size, uint32_t slots, struct lnd_error *why);

/*
 * Fill in @op's target and payload; its flags and callback are the caller's. Each @sequence
 * is used once. Slot n takes n, n + slots, n + 2 * slots and so on, one after the other.
 */
void remote_aim_put(const struct remote *remote, uint64_t sequence, struct lnd_op *op);

/*
 * Close the stream, and give what the target saw of it, in this machine's byte order. PUTs
 * without an ACK may still be on their way, so this waits briefly for @expected of them.
 * Returns -ESTALE if the target has forgotten the stream, as one that restarted has.
 */
int remote_close(struct remote *remote, uint64_t expected, struct target_tally *tally,
		 struct lnd_error *why);

#endif
