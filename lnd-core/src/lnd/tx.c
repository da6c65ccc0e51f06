// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* A send descriptor's resources, from the pool and back. */
#include "tx.h"

static void give_buffer(struct pool_item *item, void *buffer, struct lnd_mr *mr)
{
	struct tx *tx = (struct tx *)item;

	tx->buffer = buffer;
	tx->send.msg_mr = mr;
	tx->send.tag = tx;
}

static void close_key(struct ni *ni, struct pool_item *item)
{
	struct key *key = (struct key *)item;

	if (key->handle)
		CALL(ni->node, key_close, key->handle);
	key->handle = NULL;
}

const struct pool_kind tx_kind = { "descriptors", sizeof(struct tx), .give_buffer = give_buffer };
const struct pool_kind key_kind = { "keys", sizeof(struct key), .retire = close_key };

static struct key *key_get(struct conn *conn, enum tx_use use)
{
	struct ni *ni = conn->ni;
	struct key *key = share_get(conn, &ni->keys, use);

	if (key && !key->handle && CALL(ni->node, key_open, ni->rail, &key->handle)) {
		key->handle = NULL;
		pool_put(&ni->keys, &key->item);
		return NULL;
	}
	return key;
}

static void unmap(struct tx *tx)
{
	struct ni *ni = tx->conn->ni;
	bool landed = tx->key && tx->is.has_result && tx->result > 0;

	if (tx->key) {
		if (tx->exposed)
			close_key(ni, &tx->key->item);
		pool_put(&ni->keys, &tx->key->item);
	}
	mapping_close(ni, &tx->mapping, landed ? tx->result : 0);
	tx->key = NULL;
	tx->exposed = false;
	tx->frag_count = 0;
}

int tx_map(struct tx *tx, const struct lnd_buffer *buffer, uint32_t offset, uint32_t len, bool sink)
{
	struct ni *ni = tx->conn->ni;
	int err;

	if (sink) {
		tx->key = key_get(tx->conn, tx_use_of(tx));
		if (!tx->key)
			return -EAGAIN;
	}
	err = mapping_open(ni, &tx->mapping, buffer, offset, len, sink);
	if (err) {
		unmap(tx);
		return err;
	}
	tx->is.bulk = true;
	tx->refused = false;
	tx->cookie = ++ni->node->last_serial;
	return 0;
}

void tx_discard(struct tx *tx)
{
	pool_put(&tx->conn->ni->txs, &tx->item);
}

void tx_cancel(struct tx *tx)
{
	if (tx->is.holds_reserved)
		tx->conn->credits.reserved++;
	tx_unqueue(tx->conn, tx);
	conn_mark(tx->conn);
	tx_end(tx);
}

void tx_end(struct tx *tx)
{
	struct ni *ni = tx->conn->ni;

	list_unlink(&tx->entry);
	if (unlikely(ni->awaited))
		share_freed(tx->conn);
	if (unlikely(tx->is.bulk))
		unmap(tx);
	if (!ni->node->up->tx_ended(tx))
		pool_put(&ni->txs, &tx->item);
}
