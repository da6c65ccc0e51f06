/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* One end's buffer for an operation: filling it, checking it, and noticing stray writes. */
#ifndef SERVICE_PAYLOAD_H
#define SERVICE_PAYLOAD_H

#include "service/traffic.h"

#define PAYLOAD_PIECES 3

/* All zeros is ready for use. Free @bytes once its node is gone. */
struct payload {
	uint8_t *bytes; /* NULL if it is borrowed */
	struct lnd_region *region;
	uint32_t region_life; /* that of the node which has @region */
	uint32_t len;
	struct iovec pieces[PAYLOAD_PIECES];
	size_t piece_count;
};

/* Lay out @len bytes as @spec asks, with a guard after them. Returns 0 or -ENOMEM. */
int payload_shape(struct payload *payload, const struct flow_spec *spec, uint32_t len);

/* What to give @party's node, with which it is registered if @spec asks for that. */
struct lnd_buffer payload_buffer(struct payload *payload, const struct flow_spec *spec,
				 struct party *party);

void payload_fill(struct payload *payload, uint64_t sequence);

/* Whether it holds just what payload_fill() would put there, and the guard is whole. */
bool payload_holds(const struct payload *payload, uint64_t sequence);

/* Whether its first @len bytes are those that payload_fill() would put there. */
bool payload_starts_with(const struct payload *payload, uint64_t sequence, uint32_t len);

/* Let it stand for @len bytes of someone else's, which have no guard. */
static inline void payload_borrow(struct payload *payload, void *addr, uint32_t len)
{
	payload->len = len;
	payload->pieces[0] = (struct iovec){ addr, len };
	payload->piece_count = 1;
}

/* @party's node has given it back. */
static inline void payload_returned(const struct payload *payload, struct traffic *traffic,
				    struct party *party)
{
	if (payload->bytes && payload->len)
		traffic->ops->returned(party, payload->bytes, payload->len);
}

#endif
