// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * A target that takes a spec's PUTs as a service does. It has too few request buffers, and is slow
 * to offer them again, so that PUTs queue. Each must stay as it came until then.
 */
#include "service/requests.h"

#include "service/transfer.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#define BUFFERS	     2
#define LARGEST_EACH 3 /* PUTs of the largest size that a buffer holds */
#define REST_NS	     (50 * LND_USEC)
#define QUEUE_BYTES  (1U << 30)
#define REMEMBERED   32 /* of a buffer's PUTs, for a second look */

struct request_buffer {
	struct request_buffer *next; /* of the same party */
	const struct flow *flow;     /* the first that uses it */
	struct flow_spec shape;
	struct payload payload;
	bool is_resting;
	size_t count;
	struct {
		struct payload bytes;
		uint64_t sequence;
	} taken[REMEMBERED];
};

static void on_request(void *ctx, const struct lnd_completion *done);

static int attach(struct request_buffer *buffer)
{
	const struct flow *flow = buffer->flow;
	struct lnd_match_opts opts = {
		.sz = sizeof(opts),
		.portal = REQUEST_PORTAL,
		.match_bits = ledger_bits(flow->traffic, flow->spec, 0),
		.ignore_bits = LEDGER_ID_MASK,
		.buffer = payload_buffer(&buffer->payload, &buffer->shape, flow->to),
		.flags = LND_MATCH_PUT,
		.fn = on_request,
		.ctx = buffer,
		.max_request = MAX(flow->spec->most_size, 1),
	};

	buffer->count = 0;
	return lnd_match_attach(flow->to->node, &opts, NULL);
}

static void look_again(const struct request_buffer *buffer)
{
	for (size_t i = 0; i < buffer->count; i++)
		if (!payload_holds(&buffer->taken[i].bytes, buffer->taken[i].sequence))
			traffic_blame(buffer->flow->traffic, FLAW_CORRUPT,
				      "a request in one of %s's buffers was overwritten",
				      buffer->flow->to->name);
}

static void rest(struct request_buffer *buffer);

static void end_rest(void *ctx)
{
	struct request_buffer *buffer = ctx;

	buffer->is_resting = false;
	look_again(buffer);
	if (buffer->flow->to->node && attach(buffer))
		rest(buffer);
}

static void rest(struct request_buffer *buffer)
{
	struct traffic *traffic = buffer->flow->traffic;

	buffer->is_resting = true;
	traffic->ops->later(traffic, REST_NS, end_rest, buffer);
}

static void on_request(void *ctx, const struct lnd_completion *done)
{
	struct request_buffer *buffer = ctx;
	const struct flow *flow = buffer->flow;
	struct payload bytes = { 0 };

	if ((uint64_t)done->offset + done->len > buffer->payload.len) {
		traffic_blame(flow->traffic, FLAW_CORRUPT, "a request lies outside %s's buffer",
			      flow->to->name);
		return;
	}
	payload_borrow(&bytes, buffer->payload.bytes + done->offset, done->len);
	arrival_in_shared(flow, done, &bytes);
	if (!done->status && buffer->count < REMEMBERED) {
		buffer->taken[buffer->count].bytes = bytes;
		buffer->taken[buffer->count++].sequence = done->user_data;
	}
	if (!done->detached)
		return;
	payload_returned(&buffer->payload, flow->traffic, flow->to);
	if (!flow->to->stopping)
		rest(buffer);
}

/* The flows of one spec are opened together, so only the newest buffers can be theirs. */
int requests_open(const struct flow *flow)
{
	struct request_buffer **first = &flow->to->request_buffers;

	if (*first && (*first)->flow->spec == flow->spec)
		return 0;
	for (int i = 0; i < BUFFERS; i++) {
		struct request_buffer *buffer = calloc(1, sizeof(*buffer));

		if (!buffer)
			return -ENOMEM;
		*buffer = (struct request_buffer){ .next = *first, .flow = flow };
		*first = buffer;
		buffer->shape.buffer = flow->spec->buffer == FLOW_REGION ? FLOW_REGION : FLOW_PLAIN;
		buffer->shape.most_size = LARGEST_EACH * roundup(MAX(flow->spec->most_size, 1), 8);
		if (payload_shape(&buffer->payload, &buffer->shape, buffer->shape.most_size))
			return -ENOMEM;
	}
	return 0;
}

int requests_attach(struct party *party)
{
	struct request_buffer *buffer = party->request_buffers;
	int err = buffer ? lnd_portal_queue(party->node, REQUEST_PORTAL, QUEUE_BYTES) : 0;

	for (; !err && buffer; buffer = buffer->next)
		err = buffer->is_resting ? 0 : attach(buffer);
	return err;
}

void requests_free(struct party *party)
{
	while (party->request_buffers) {
		struct request_buffer *buffer = party->request_buffers;

		party->request_buffers = buffer->next;
		free(buffer->payload.bytes);
		free(buffer);
	}
}
