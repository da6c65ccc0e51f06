// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Reading a node's state, and recounting it. */
#include "lnd-core/src/base/opts.h"
#include "op.h"

#include <inttypes.h>

void lnd_node_inspect(struct lnd_node *node, struct lnd_node_info *out)
{
	struct lnd_node_info info = node->totals;

	info.memory = node->memory.bytes;
	info.ops = node->op_pool.in_use;
	info.incoming = node->incoming_pool.in_use;
	info.answer_bytes = node->saved_bytes;
	info.sessions = node->sessions.count;
	info.peer_nis = node->peer_nis.count;
	opts_write(out, &info, sizeof(info));
}

static struct lnd_pool_info pool_info(const struct pool *pool)
{
	return (struct lnd_pool_info){ pool->size, pool->in_use, pool->limit };
}

int lnd_ni_inspect(struct lnd_node *node, size_t index, struct lnd_ni_info *out)
{
	for (uint32_t i = 0; i < node->ni_count; i++) {
		const struct ni *ni = node->nis[i];
		struct lnd_ni_info info = ni->totals;

		if ((ni->down & DOWN_DELETED) || index--)
			continue;
		info.nid = ni->nid;
		memcpy(info.device, ni->state.device, sizeof(info.device));
		info.port = ni->state.port;
		info.up = ni->up;
		info.health = ni->health;
		info.credits = MAX(ni->credits, 0);
		info.descriptors = pool_info(&ni->txs);
		info.keys = pool_info(&ni->keys);
		opts_write(out, &info, sizeof(info));
		return 0;
	}
	return -ENOENT;
}

struct tally {
	uint32_t txs, keys, queued, sends, reserved, busy;
};

static struct tally count_txs(struct conn *conn)
{
	struct tally tally = { 0 };

	for (int place = 0; place < TX_PLACES; place++) {
		list_each(tx, &conn->txs[place], struct tx, entry) {
			tally.txs += tx->is.role != TX_NOOP;
			tally.keys += tx->key != NULL;
			tally.queued += place != TX_POSTED;
			tally.sends += tx->is.sends;
			tally.reserved += tx->is.holds_reserved;
			tally.busy += tx->op && tx->op->is.tx == tx && !tx->op->is.control;
		}
	}
	return tally;
}

void lnd_conns_inspect(struct lnd_node *node,
		       void (*fn)(void *ctx, const struct lnd_conn_info *info), void *ctx)
{
	list_each(conn, &node->conns, struct conn, in_node) {
		const struct lnd_conn_info info = {
			.sz = sizeof(info),
			.conn = conn->id,
			.nid = conn->header.src_nid,
			.peer = conn->header.dst_nid,
			.peer_incarnation = conn->header.dst_incarnation,
			.version = conn->terms.version,
			.queue_depth = conn->terms.queue_depth,
			.max_frags = conn->terms.max_frags,
			.hiw = conn->credits.hiw,
			.credits = conn->credits.send,
			.owed = conn->credits.owed,
			.reserved = conn->credits.reserved,
			.pending = count_txs(conn).txs,
			.peer_health = conn->link->remote->health,
			.ack_timeout = conn->ack_timeout,
			.dialled = conn->dialled,
		};

		if (conn->state == CONN_ESTABLISHED)
			fn(ctx, &info);
	}
}

static const char *conn_miscount(struct conn *conn, const struct tally *tally)
{
	const struct credits *c = &conn->credits;
	uint32_t kept = 0; /* the peer's credits that we have not made ready to return */

	if (tally->queued != conn->queued || tally->busy != conn->busy)
		return "queued messages";
	if (conn->state != CONN_ESTABLISHED)
		return NULL;
	list_each(rx, &conn->held, struct rx, entry)
		kept++;
	for (int place = 0; place < TX_PLACES; place++)
		list_each(tx, &conn->txs[place], struct tx, entry)
			kept += tx->is.role == TX_SINK && tx->is.awaits_peer;
	if (c->send > c->depth || c->granted + c->owed + kept != c->depth)
		return "credits";
	if (c->reserved + tally->reserved != c->depth)
		return "reserved credits";
	return tally->sends == c->posted && c->posted <= c->max_posted ? NULL : "sends in flight";
}

static int audit_ni(struct ni *ni, struct lnd_error *why)
{
	int32_t lent = ni->node->tun.credits - ni->credits;
	struct tally sum = { 0 };

	list_each(link, &ni->links, struct link, in_ni) {
		list_each(conn, &link->conns, struct conn, in_link) {
			struct tally tally = count_txs(conn);
			const char *wrong = conn_miscount(conn, &tally);

			if (wrong)
				return lnd_fail(
					why, -EILSEQ,
					"the %s of connection %" PRIu64 " to %s do not add up",
					wrong, conn->id, lnd_nid_str(link->remote->nid).text);
			sum.txs += tally.txs;
			sum.keys += tally.keys;
			sum.busy += tally.busy;
			lent += (int32_t)conn->excused.credits;
		}
	}
	if (sum.txs == ni->txs.in_use && sum.keys == ni->keys.in_use && sum.busy == (uint32_t)lent)
		return 0;
	return lnd_fail(
		why, -EILSEQ,
		"%s has lent %u descriptors, %u keys and %d credits, but its connections hold %u, %u and %u",
		lnd_nid_str(ni->nid).text, ni->txs.in_use, ni->keys.in_use, lent, sum.txs, sum.keys,
		sum.busy);
}

int lnd_node_audit(struct lnd_node *node, struct lnd_error *why)
{
	int err = 0;

	for (uint32_t i = 0; !err && i < node->ni_count; i++)
		err = audit_ni(node->nis[i], why);
	return err;
}
