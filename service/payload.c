// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "service/payload.h"

#include "service/pattern.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define SPOIL_EVERY 4096

static const char guard[8] = "\xde\xad\xbe\xef\x0b\xad\xf0\x0d";

/* The pieces are uneven, and lie in memory in the opposite order. */
static void scatter(struct payload *payload)
{
	uint32_t len = payload->len;
	const uint32_t lens[PAYLOAD_PIECES] = { len / 7, len / 2, len - len / 7 - len / 2 };

	for (size_t i = 0; i < PAYLOAD_PIECES; i++) {
		len -= lens[i];
		payload->pieces[i] = (struct iovec){ payload->bytes + len, lens[i] };
	}
	payload->piece_count = PAYLOAD_PIECES;
}

int payload_shape(struct payload *payload, const struct flow_spec *spec, uint32_t len)
{
	if (!payload->bytes)
		payload->bytes = malloc(spec->most_size + sizeof(guard));
	if (!payload->bytes)
		return -ENOMEM;
	payload_borrow(payload, payload->bytes, len);
	if (spec->buffer == FLOW_SCATTERED)
		scatter(payload);
	/* A source that was freed could leave the very bytes that a sink is to get. */
	for (uint32_t at = 0; at < len; at += SPOIL_EVERY)
		memcpy(payload->bytes + at, guard, sizeof(guard));
	memcpy(payload->bytes + len, guard, sizeof(guard));
	return 0;
}

struct lnd_buffer payload_buffer(struct payload *payload, const struct flow_spec *spec,
				 struct party *party)
{
	if (spec->buffer == FLOW_SCATTERED)
		return (struct lnd_buffer){ .len = payload->len,
					    .iov = payload->pieces,
					    .iov_count = payload->piece_count };
	if (payload->region_life != party->life)
		payload->region = NULL;
	payload->region_life = party->life;
	/* Where a fault makes this fail, the buffer goes as plain memory. */
	if (spec->buffer == FLOW_REGION && !payload->region && payload->len > LND_INLINE_MAX)
		lnd_region_new(party->node, payload->bytes, spec->most_size, &payload->region,
			       NULL);
	return (struct lnd_buffer){ .addr = payload->bytes,
				    .len = payload->len,
				    .region = payload->region };
}

void payload_fill(struct payload *payload, uint64_t sequence)
{
	const uint8_t *pattern = pattern_bytes() + pattern_offset(sequence);

	for (size_t i = 0; i < payload->piece_count; i++) {
		memcpy(payload->pieces[i].iov_base, pattern, payload->pieces[i].iov_len);
		pattern += payload->pieces[i].iov_len;
	}
	memcpy(payload->bytes + payload->len, guard, sizeof(guard));
}

bool payload_starts_with(const struct payload *payload, uint64_t sequence, uint32_t len)
{
	const uint8_t *pattern = pattern_bytes() + pattern_offset(sequence);

	for (size_t i = 0; i < payload->piece_count; i++) {
		size_t part = MIN(payload->pieces[i].iov_len, len);

		if (memcmp(payload->pieces[i].iov_base, pattern, part) != 0)
			return false;
		pattern += part;
		len -= part;
	}
	return !len;
}

bool payload_holds(const struct payload *payload, uint64_t sequence)
{
	return payload_starts_with(payload, sequence, payload->len) &&
	       (!payload->bytes || !memcmp(payload->bytes + payload->len, guard, sizeof(guard)));
}
