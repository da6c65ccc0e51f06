/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Pools that start empty, double under load up to a bound, and shrink when idle. */
#ifndef CORE_POOL_H
#define CORE_POOL_H

#include "lnd-core/src/base/list.h"
#include "lnd-core/src/base/timer.h"

struct lnd_mr;
struct lnd_node;
struct ni;

/* The start of every pooled object. The rest is zero at first, and survives reuse. */
struct pool_item {
	struct pool_item *next;
	struct pool_chunk *chunk;
};

struct pool_kind {
	const char *name;
	uint32_t item_size;
	/* If set, each item gets a registered message buffer of its own. */
	void (*give_buffer)(struct pool_item *item, void *buffer, struct lnd_mr *mr);
	void (*retire)(struct ni *ni, struct pool_item *item);
};

struct pool {
	struct pool_item *free;
	uint32_t in_use, size, limit;
	uint32_t excused; /* of in_use, those that do not count against the limit */
	uint32_t peak;	  /* of in_use, since the last look for unused chunks */
	bool ran_out;	  /* reported since then */
	const struct pool_kind *kind;
	struct lnd_node *node;
	struct ni *ni; /* NULL for a pool of the whole node */
	struct list chunks;
	struct timer idle;
};

void pool_init(struct pool *pool, const struct pool_kind *kind, struct lnd_node *node,
	       struct ni *ni, uint32_t limit);

/* Free everything; nothing may be in use. The pool can grow again afterwards. */
void pool_retire(struct pool *pool);

/* It grows past its limit only if @most asks for that. */
bool pool_grow(struct pool *pool, uint32_t most);

/* One must be ready. */
static inline void *pool_take(struct pool *pool)
{
	struct pool_item *item = pool->free;

	pool->free = item->next;
	if (unlikely(++pool->in_use > pool->peak))
		pool->peak = pool->in_use;
	return item;
}

/* What pool_take() would give next. NULL if @most are in use, or memory is short. */
static inline void *pool_peek(struct pool *pool, uint32_t most)
{
	return likely(pool->free && pool->in_use < most) || pool_grow(pool, most) ? pool->free :
										    NULL;
}

static inline void *pool_get(struct pool *pool, uint32_t most)
{
	return pool_peek(pool, most) ? pool_take(pool) : NULL;
}

static inline void pool_put(struct pool *pool, struct pool_item *item)
{
	item->next = pool->free;
	pool->free = item;
	pool->in_use--;
}

#endif
