// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "service/target.h"

#include "service/offer.h"
#include "service/pattern.h"
#include "service/pinned.h"
#include "service/target_wire.h"
#include "util/text.h"

#include <endian.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* A stream that has been silent this long belongs to a process that died. */
#define ABANDONED_NS (300 * LND_SEC)
#define HISTORY_BITS 64

/* Which turns of one slot have arrived. Bit n of @seen stands for turn @next - 1 - n. */
struct history {
	uint64_t next;
	uint64_t seen;
};

struct stream {
	struct target *target;
	struct target_tally *tally;
	struct lnd_match *match; /* NULL once it is closing */
	struct pinned memory;
	struct history *slots; /* NULL in a free stream */
	uint32_t slot_count;
	uint32_t size;
	uint64_t last_used;
};

struct target {
	struct lnd_node *node;
	struct pinned sink;
	struct lnd_region *pattern_region;
	struct target_totals totals;
	size_t stream_bytes;
	struct stream streams[TARGET_MAX_STREAMS];
	struct target_request request;
	struct target_board board;
};

static void count_le(uint64_t *counter)
{
	*counter = htole64(le64toh(*counter) + 1);
}

static void on_transfer(void *ctx, const struct lnd_completion *done)
{
	struct target *target = ctx;

	if (done->status)
		return;
	if (done->op == LND_OP_PUT)
		target->totals.puts++;
	else
		target->totals.gets++;
	target->totals.bytes += done->len;
}

static void on_echo(void *ctx, const struct lnd_completion *done)
{
	struct target *target = ctx;
	const struct lnd_op answer = {
		.sz = sizeof(answer),
		.peer = done->peer,
		.from = done->nid,
		.portal = TARGET_PORTAL,
		.match_bits = TARGET_ECHO_REPLY,
		.user_data = done->user_data,
		.buffer = { .addr = pattern_bytes() + pattern_offset(done->user_data),
			    .len = done->len },
		.fn = ignore_completion, /* the initiator times out a lost answer */
	};

	if (done->status == 0 && lnd_put(target->node, &answer) == 0)
		on_transfer(target, done);
}

/* A turn too old to be remembered counts as a repeat. */
static bool is_repeat(struct history *history, uint64_t turn)
{
	uint64_t age;

	if (turn >= history->next) {
		uint64_t skipped = turn - history->next;

		history->seen = skipped < HISTORY_BITS - 1 ? history->seen << (skipped + 1) | 1 : 1;
		history->next = turn + 1;
		return false;
	}
	age = history->next - 1 - turn;
	if (age >= HISTORY_BITS || history->seen >> age & 1)
		return true;
	history->seen |= 1ULL << age;
	return false;
}

static void stream_check(struct stream *stream, const struct lnd_completion *done)
{
	struct target_totals *totals = &stream->target->totals;
	uint64_t sequence = done->user_data;
	uint32_t slot = sequence % stream->slot_count;

	totals->checked++;
	if (is_repeat(&stream->slots[slot], sequence / stream->slot_count)) {
		totals->duplicated++;
		count_le(&stream->tally->duplicated);
		return;
	}
	count_le(&stream->tally->delivered);
	if (done->len != stream->size || done->offset != slot * stream->size ||
	    !pattern_matches(sequence, stream->memory.bytes + done->offset, done->len)) {
		totals->corrupt++;
		count_le(&stream->tally->corrupt);
	}
}

static void stream_release(struct stream *stream)
{
	stream->target->stream_bytes -= (size_t)stream->slot_count * stream->size;
	pinned_release(&stream->memory);
	free(stream->slots);
	*stream = (struct stream){ 0 };
}

static void on_stream_put(void *ctx, const struct lnd_completion *done)
{
	struct stream *stream = ctx;

	on_transfer(stream->target, done);
	if (stream->match && done->status == 0) {
		stream->last_used = lnd_node_now(stream->target->node);
		stream_check(stream, done);
	}
	if (done->detached)
		stream_release(stream);
}

static void stream_close(struct stream *stream)
{
	struct lnd_match *match = stream->match;

	stream->match = NULL;
	*stream->tally = (struct target_tally){ 0 };
	if (lnd_match_detach(match) == 0)
		stream_release(stream);
}

static int stream_attach(struct stream *stream, uint64_t id)
{
	struct lnd_node *node = stream->target->node;
	size_t bytes = (size_t)stream->slot_count * stream->size;
	struct lnd_match_opts opts = { .sz = sizeof(opts),
				       .portal = TARGET_PORTAL,
				       .match_bits = id,
				       .flags = LND_MATCH_PUT,
				       .fn = on_stream_put,
				       .ctx = stream };

	stream->slots = calloc(stream->slot_count, sizeof(*stream->slots));
	if (!stream->slots || pinned_new(node, bytes, &stream->memory, NULL))
		return -ENOMEM;
	opts.buffer = pinned_buffer(&stream->memory, 0, bytes);
	return lnd_match_attach(node, &opts, &stream->match);
}

/* The initiator learns of a refusal by not finding its id on the board. */
static void stream_open(struct target *target, uint64_t id, uint32_t size, uint32_t slots)
{
	uint64_t bytes = (uint64_t)size * slots;
	size_t row = 0;

	while (row < TARGET_MAX_STREAMS && target->streams[row].slots)
		row++;
	if (row == TARGET_MAX_STREAMS || size > LND_MAX_TRANSFER || slots > TARGET_MAX_SLOTS ||
	    bytes > TARGET_MAX_STREAM_BYTES - target->stream_bytes)
		return;

	target->streams[row] = (struct stream){ .target = target,
						.tally = &target->board.streams[row],
						.slot_count = slots,
						.size = size,
						.last_used = lnd_node_now(target->node) };
	target->stream_bytes += bytes;
	if (stream_attach(&target->streams[row], id))
		stream_release(&target->streams[row]);
	else
		target->board.streams[row].id = htole64(id);
}

static void on_request(void *ctx, const struct lnd_completion *done)
{
	struct target *target = ctx;
	const struct target_request request = target->request;
	uint64_t now = lnd_node_now(target->node);

	if (done->status || done->len != sizeof(request) || !(le64toh(request.id) & TARGET_STREAM))
		return;
	for (size_t row = 0; row < TARGET_MAX_STREAMS; row++) {
		struct stream *stream = &target->streams[row];

		if (stream->match &&
		    (stream->tally->id == request.id || now - stream->last_used > ABANDONED_NS))
			stream_close(stream);
	}
	if (request.slots)
		stream_open(target, le64toh(request.id), le32toh(request.size),
			    le32toh(request.slots));
}

static int attach_all(struct target *target, struct lnd_error *why)
{
	const struct lnd_buffer pattern = { .addr = pattern_bytes(),
					    .len = PATTERN_BYTES,
					    .region = target->pattern_region };
	const struct lnd_buffer request = { .addr = &target->request,
					    .len = sizeof(target->request) };
	const struct lnd_buffer board = { .addr = &target->board, .len = sizeof(target->board) };
	const struct offer offers[] = {
		{ TARGET_PORTAL, TARGET_SINK, LND_MATCH_PUT | LND_MATCH_DISCARD,
		  pinned_buffer(&target->sink, 0, LND_MAX_TRANSFER), on_transfer },
		{ TARGET_PORTAL, TARGET_PATTERN, LND_MATCH_GET, pattern, on_transfer },
		{ TARGET_PORTAL, TARGET_ECHO, LND_MATCH_PUT,
		  pinned_buffer(&target->sink, 0, LND_INLINE_MAX), on_echo },
		{ TARGET_PORTAL, TARGET_CONTROL, LND_MATCH_PUT, request, on_request },
		{ TARGET_PORTAL, TARGET_BOARD, LND_MATCH_GET, board, ignore_completion },
	};

	return offers_attach(target->node, offers, ARRAY_SIZE(offers), target, why);
}

int target_new(struct lnd_node *node, struct target **out, struct lnd_error *why)
{
	struct target *target = calloc(1, sizeof(*target));
	int err;

	if (!target)
		return lnd_fail(why, -ENOMEM, "out of memory");
	target->node = node;
	target->board.magic = htole64(TARGET_MAGIC);
	err = pinned_new(node, LND_MAX_TRANSFER, &target->sink, why);
	if (err)
		goto free_target;
	err = lnd_region_new(node, pattern_bytes(), PATTERN_BYTES, &target->pattern_region, why);
	if (err)
		goto release_sink;
	err = attach_all(target, why);
	if (err)
		goto free_region;
	*out = target;
	return 0;

free_region:
	lnd_region_free(target->pattern_region);
release_sink:
	pinned_release(&target->sink);
free_target:
	free(target);
	return err;
}

const struct target_totals *target_totals(const struct target *target)
{
	return &target->totals;
}

void target_free(struct target *target)
{
	if (!target)
		return;
	for (size_t row = 0; row < TARGET_MAX_STREAMS; row++) {
		free(target->streams[row].memory.bytes);
		free(target->streams[row].slots);
	}
	free(target->sink.bytes);
	free(target);
}
