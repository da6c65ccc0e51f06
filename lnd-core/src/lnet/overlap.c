// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * PUTs to the same bytes of one match, each of whose callbacks must see its own. The first
 * large one is written in place. Any that overlap it land in a stage of their own, and are
 * copied in just before their callbacks, once nothing is being written there.
 */
#include "overlap.h"

#include "lnd-core/src/lnd/tx.h"

/* How long a silent peer may keep others from the bytes that it was writing. */
#define SILENT_WRITER (250 * LND_MSEC)

static bool overlap(const struct lnd_completion *a, const struct lnd_completion *b)
{
	return MAX(a->offset, b->offset) <
	       MIN((uint64_t)a->offset + a->len, (uint64_t)b->offset + b->len);
}

static bool is_contended(struct lnd_match *match, const struct lnd_completion *put)
{
	list_each(writer, &match->writers, struct incoming, in_match)
		if (overlap(&writer->result, put))
			return true;
	return false;
}

/* Only closing its connection makes sure that a peer writes no more. It may then resend. */
static void hurry(struct incoming *writer)
{
	struct lnd_node *node = writer->node;
	uint64_t limit;

	if (!writer->tx)
		return;
	limit = MAX(writer->tx->conn->last_heard, writer->claimed_at) + SILENT_WRITER;
	if (limit > node->now) {
		timer_set(&node->timers, &writer->eviction, limit);
		return;
	}
	writer->evicted = true;
	conn_close(writer->tx->conn, FAIL_DEADLINE);
}

void overlap_evict(struct timer *timer)
{
	hurry(OWNER(timer, struct incoming, eviction));
}

/* Whether @put must wait for one that is written in place, which is then given a limit. */
static bool waits_for_writer(struct lnd_match *match, const struct lnd_completion *put)
{
	bool waits = false;

	list_each(writer, &match->writers, struct incoming, in_match) {
		if (writer->stage.addr || !overlap(&writer->result, put))
			continue;
		if (writer->eviction.when == LND_NEVER)
			timer_set(&writer->node->timers, &writer->eviction, writer->node->now);
		waits = true;
	}
	return waits;
}

bool overlap_delays(struct lnd_match *match, const struct lnd_completion *request, bool small_put)
{
	/* These have been acknowledged, so nothing may pass them. */
	list_each(landed, &match->landed, struct incoming, done.entry)
		if (overlap(&landed->result, request))
			return true;
	return small_put && waits_for_writer(match, request);
}

int overlap_stage(struct incoming *put)
{
	uint32_t len = put->result.len;

	put->stage = (struct lnd_buffer){ len ? memory_alloc(&put->node->memory, len) : NULL,
					  .len = len };
	return put->stage.addr || !len ? 0 : -EAGAIN;
}

static bool may_be_shared(const struct lnd_match *match)
{
	return match && !match->runs_out && !(match->opts.flags & LND_MATCH_DISCARD);
}

int overlap_map(struct incoming *put, struct tx *tx)
{
	struct lnd_match *match = put->match;
	uint32_t len = put->result.len;
	bool guarded = may_be_shared(match) && match->opts.fn;
	int err;

	if (!match || (guarded && (put->evicted || is_contended(match, &put->result))))
		err = overlap_stage(put) ?: tx_map(tx, &put->stage, 0, len, true);
	else
		err = tx_map(tx, &match->opts.buffer, put->result.offset, len, true);
	put->claimed_at = put->node->now;
	if (err)
		overlap_leave(put);
	else if (guarded)
		list_append(&match->writers, &put->in_match);
	return err;
}

bool overlap_deliver(struct incoming *put)
{
	struct lnd_match *match = put->match;

	if (put->stage.addr && !put->result.status) {
		if (waits_for_writer(match, &put->result)) {
			list_append(&match->landed, &put->done.entry);
			return false;
		}
		buffer_write(&match->opts.buffer, put->result.offset, put->stage.addr,
			     put->result.len);
		put->node->totals.bounced_bytes += put->result.len;
	}
	overlap_leave(put);
	return true;
}

void overlap_leave(struct incoming *put)
{
	struct lnd_node *node = put->node;

	if (put->stage.addr) {
		memory_free(&node->memory, put->stage.addr, put->stage.len);
		put->stage.addr = NULL;
	} else if (!list_empty(&put->in_match)) {
		timer_cancel(&node->timers, &put->eviction);
		list_each(landed, &put->match->landed, struct incoming, done.entry) {
			list_unlink(&landed->done.entry);
			node_defer(node, &landed->done, landed->done.run);
		}
	}
	list_remove(&put->in_match);
}
