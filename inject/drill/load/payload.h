/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* One end's buffer for an operation: filling it, checking it, and noticing stray writes. */
#ifndef INJECT_DRILL_LOAD_PAYLOAD_H
#define INJECT_DRILL_LOAD_PAYLOAD_H

#include "inject/drill/runner.h"

#define PAYLOAD_PIECES 3

/* All zeros is ready for use. */
struct payload {
	uint8_t *bytes;
	struct lnd_region *region;
	uint32_t region_life; /* that of the node which has @region */
	uint32_t len;
	struct iovec pieces[PAYLOAD_PIECES];
	size_t piece_count;
};

/* Lay out @len bytes as @traffic asks, with a guard after them. Returns 0 or -ENOMEM. */
int payload_shape(struct payload *payload, const struct drill_traffic *traffic, uint32_t len);

/* What to give @member's node, with which it is registered if @traffic asks for that. */
struct lnd_buffer payload_buffer(struct payload *payload, const struct drill_traffic *traffic,
				 struct member *member);

void payload_fill(struct payload *payload, uint64_t sequence);

/* Whether it holds just what payload_fill() would put there, and the guard is whole. */
bool payload_holds(const struct payload *payload, uint64_t sequence);

/* Whether its first @len bytes are those that payload_fill() would put there. */
bool payload_starts_with(const struct payload *payload, uint64_t sequence, uint32_t len);

/* @member's node has given it back. */
void payload_returned(const struct payload *payload, struct member *member);

/* Its node has been freed already. */
void payload_free(struct payload *payload);

#endif
