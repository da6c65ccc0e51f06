// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "service/remote.h"

#include "service/pattern.h"
#include "util/units.h"

#include <endian.h>
#include <errno.h>
#include <string.h>
#include <sys/random.h>

#define STRAGGLER_NS LND_SEC

struct answer {
	bool came;
	bool from_liblnd;
	int status;
};

static void on_done(void *ctx, const struct lnd_completion *done)
{
	*(struct answer *)ctx = (struct answer){ .came = true, .status = done->status };
}

static void on_pinged(void *ctx, int status, const struct lnd_ping_info *info)
{
	*(struct answer *)ctx = (struct answer){ .came = true,
						 .status = status,
						 .from_liblnd = info && info->liblnd };
}

/* @started is what the call that will give @answer returned. */
static int await(struct remote *remote, int started, struct answer *answer, struct lnd_error *why)
{
	int err = started;

	if (!err) {
		while (!answer->came)
			lnd_node_wait(remote->node, LND_NEVER);
		err = answer->status;
	}
	if (err)
		return lnd_fail(why, err, "no answer from %s: %s", lnd_nid_str(remote->peer).text,
				strerror(-err));
	return 0;
}

static void aim(const struct remote *remote, uint64_t match_bits, struct lnd_op *op)
{
	op->sz = sizeof(*op);
	op->peer = remote->peer;
	op->portal = TARGET_PORTAL;
	op->match_bits = match_bits;
	op->timeout_ns = remote->timeout_ns;
}

static int read_board(struct remote *remote, struct target_board *board, struct lnd_error *why)
{
	struct answer answer = { 0 };
	struct lnd_op op = { .buffer = { .addr = board, .len = sizeof(*board) },
			     .flags = LND_OP_EXACT,
			     .fn = on_done,
			     .ctx = &answer };
	int err;

	memset(board, 0, sizeof(*board));
	aim(remote, TARGET_BOARD, &op);
	err = await(remote, lnd_get(remote->node, &op), &answer, why);
	if (err == -ENODATA || (!err && le64toh(board->magic) != TARGET_MAGIC))
		return lnd_fail(
			why, -EOPNOTSUPP,
			"%s links liblnd but takes no test traffic; run 'lndtrace serve' there",
			lnd_nid_str(remote->peer).text);
	return err;
}

static int read_tally(struct remote *remote, struct target_tally *tally, struct lnd_error *why)
{
	struct target_board board;
	int err = read_board(remote, &board, why);

	if (err)
		return err;
	for (size_t row = 0; row < TARGET_MAX_STREAMS; row++) {
		const struct target_tally *found = &board.streams[row];

		if (le64toh(found->id) != remote->id)
			continue;
		*tally = (struct target_tally){ .id = remote->id,
						.delivered = le64toh(found->delivered),
						.duplicated = le64toh(found->duplicated),
						.corrupt = le64toh(found->corrupt) };
		return 0;
	}
	return lnd_fail(why, -ESTALE, "%s has no record of our PUTs; it has probably restarted",
			lnd_nid_str(remote->peer).text);
}

static int request_slots(struct remote *remote, uint32_t slots, struct lnd_error *why)
{
	struct target_request request = { .id = htole64(remote->id),
					  .size = htole32(remote->size),
					  .slots = htole32(slots) };
	struct answer answer = { 0 };
	struct lnd_op op = { .buffer = { .addr = &request, .len = sizeof(request) },
			     .flags = LND_OP_ACK,
			     .fn = on_done,
			     .ctx = &answer };

	aim(remote, TARGET_CONTROL, &op);
	return await(remote, lnd_put(remote->node, &op), &answer, why);
}

int remote_greet(struct remote *remote, struct lnd_error *why)
{
	struct answer answer = { 0 };
	struct target_board board;
	int err = lnd_ping(remote->node, remote->peer, remote->timeout_ns, on_pinged, &answer);

	err = await(remote, err, &answer, why);
	if (err)
		return err;
	/* A file server is sent nothing but the ping. */
	if (!answer.from_liblnd)
		return lnd_fail(
			why, -EOPNOTSUPP,
			"%s is a kernel LNet, which takes no test traffic; run 'lndtrace serve' "
			"on a spare address there, or drive 'lndtrace serve --lst' from its lst",
			lnd_nid_str(remote->peer).text);
	return read_board(remote, &board, why);
}

int remote_open(struct remote *remote, uint32_t size, uint32_t slots, struct lnd_error *why)
{
	struct target_tally tally;
	int err;

	if (getrandom(&remote->id, sizeof(remote->id), 0) < 0)
		return lnd_fail(why, -errno, "cannot get a random number: %s", strerror(errno));
	remote->id |= TARGET_STREAM;
	remote->size = size;
	remote->slots = slots;
	err = request_slots(remote, slots, why);
	if (!err)
		err = read_tally(remote, &tally, why);
	if (err == -ESTALE)
		return lnd_fail(
			why, -ENOSPC,
			"%s has no room to check %u PUTs of %s at once; it allows %u in a stream, "
			"and pins at most %s for all; put fewer in flight",
			lnd_nid_str(remote->peer).text, slots, size_str(size).text,
			TARGET_MAX_SLOTS, size_str(TARGET_MAX_STREAM_BYTES).text);
	return err;
}

void remote_aim_put(const struct remote *remote, uint64_t sequence, struct lnd_op *op)
{
	aim(remote, remote->id, op);
	op->offset = (uint32_t)(sequence % remote->slots) * remote->size;
	op->user_data = sequence;
	op->buffer.addr = pattern_bytes() + pattern_offset(sequence);
	op->buffer.len = remote->size;
}

int remote_close(struct remote *remote, uint64_t expected, struct target_tally *tally,
		 struct lnd_error *why)
{
	uint64_t deadline = lnd_node_now(remote->node) + STRAGGLER_NS;
	int err = read_tally(remote, tally, why);

	while (!err && tally->delivered < expected && lnd_node_now(remote->node) < deadline) {
		lnd_node_wait(remote->node, STRAGGLER_NS / 100);
		err = read_tally(remote, tally, why);
	}
	return err ? err : request_slots(remote, 0, why);
}
