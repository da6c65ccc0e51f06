// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "pool.h"

#include "ni.h"
#include "report.h"

#define FIRST_CHUNK   4
#define LARGEST_CHUNK 256

struct pool_chunk {
	struct list entry;
	uint32_t count;
	uint32_t unused; /* counted only while shrinking */
	char *buffers;
	struct lnd_mr *mr;
	_Alignas(max_align_t) char items[];
};

static void report_pool(struct pool *pool, const char *cause, const char *detail)
{
	struct lnd_event ev;

	if (!pool->ni)
		return;
	event_of_ni(&ev, LND_EV_POOL, pool->ni);
	LND_EVENT_SET_TEXT(&ev, name, pool->kind->name);
	LND_EVENT_SET_TEXT(&ev, cause, cause);
	LND_EVENT_SET(&ev, size, pool->size);
	LND_EVENT_SET(&ev, in_use, pool->in_use);
	LND_EVENT_SET(&ev, limit, pool->limit);
	LND_EVENT_SET_TEXT(&ev, detail, detail);
	report(pool->node, &ev);
}

static size_t chunk_size(const struct pool *pool, uint32_t count)
{
	return sizeof(struct pool_chunk) + (size_t)count * pool->kind->item_size;
}

static struct pool_item *item_at(const struct pool *pool, struct pool_chunk *chunk, uint32_t index)
{
	return (struct pool_item *)(chunk->items + (size_t)index * pool->kind->item_size);
}

static void chunk_free(struct pool *pool, struct pool_chunk *chunk)
{
	for (uint32_t i = 0; pool->kind->retire && i < chunk->count; i++)
		pool->kind->retire(pool->ni, item_at(pool, chunk, i));
	if (chunk->buffers)
		ni_free_buffers(pool->ni, chunk->buffers, chunk->count * LND_MSG_SIZE, chunk->mr);
	pool->size -= chunk->count;
	list_unlink(&chunk->entry);
	memory_free(&pool->node->memory, chunk, chunk_size(pool, chunk->count));
}

static bool chunk_add(struct pool *pool, uint32_t count, struct lnd_error *why)
{
	struct pool_chunk *chunk = memory_zalloc(&pool->node->memory, chunk_size(pool, count));

	if (!chunk)
		return false;
	if (pool->kind->give_buffer) {
		chunk->buffers = ni_alloc_buffers(pool->ni, count * LND_MSG_SIZE, &chunk->mr, why);
		if (!chunk->buffers) {
			memory_free(&pool->node->memory, chunk, chunk_size(pool, count));
			return false;
		}
	}
	chunk->count = count;
	list_append(&pool->chunks, &chunk->entry);
	pool->size += count;
	while (count--) {
		struct pool_item *item = item_at(pool, chunk, count);

		*item = (struct pool_item){ pool->free, chunk };
		pool->free = item;
		if (pool->kind->give_buffer)
			pool->kind->give_buffer(item, chunk->buffers + count * LND_MSG_SIZE,
						chunk->mr);
	}
	return true;
}

static void watch_for_idleness(struct pool *pool)
{
	struct lnd_node *node = pool->node;

	if (pool->size > FIRST_CHUNK || pool->ran_out)
		timer_hasten(&node->timers, &pool->idle, node->now + node->tun.pool_idle * LND_SEC);
}

bool pool_grow(struct pool *pool, uint32_t most)
{
	uint32_t count = MIN(MAX(pool->size, FIRST_CHUNK), LARGEST_CHUNK);
	struct lnd_error why = { "" };
	bool allowed = pool->in_use < most;
	bool grew;

	if (pool->size < pool->limit)
		count = MIN(count, pool->limit - pool->size);
	grew = allowed && chunk_add(pool, count, &why);
	if (grew && pool->size > FIRST_CHUNK)
		report_pool(pool, "grew", NULL);
	if (!grew && !pool->ran_out) {
		pool->ran_out = true;
		report_pool(pool, allowed ? "no-memory" : "exhausted", why.text);
	}
	watch_for_idleness(pool);
	return grew;
}

/* Free the unused chunks, newest first, that even the peak did not need. The first one stays. */
static void shrink(struct timer *timer)
{
	struct pool *pool = OWNER(timer, struct pool, idle);
	uint32_t spare = pool->size - pool->peak;
	struct list doomed;

	list_init(&doomed);
	list_each(chunk, &pool->chunks, struct pool_chunk, entry)
		chunk->unused = 0;
	for (struct pool_item *item = pool->free; item; item = item->next)
		item->chunk->unused++;
	for (struct list *at = pool->chunks.prev; at != pool->chunks.next;) {
		struct pool_chunk *chunk = OWNER(at, struct pool_chunk, entry);

		at = at->prev;
		if (chunk->unused == chunk->count && chunk->count <= spare) {
			spare -= chunk->count;
			chunk->unused = UINT32_MAX;
			list_move(&doomed, &chunk->entry);
		}
	}
	for (struct pool_item **at = &pool->free; *at;) {
		if ((*at)->chunk->unused == UINT32_MAX)
			*at = (*at)->next;
		else
			at = &(*at)->next;
	}
	if (!list_empty(&doomed)) {
		list_each(chunk, &doomed, struct pool_chunk, entry)
			chunk_free(pool, chunk);
		report_pool(pool, "shrank", NULL);
	}
	pool->peak = pool->in_use;
	pool->ran_out = false;
	watch_for_idleness(pool);
}

void pool_init(struct pool *pool, const struct pool_kind *kind, struct lnd_node *node,
	       struct ni *ni, uint32_t limit)
{
	*pool = (struct pool){ .limit = limit, .kind = kind, .node = node, .ni = ni };
	list_init(&pool->chunks);
	timer_init(&pool->idle, shrink);
}

void pool_retire(struct pool *pool)
{
	bool had_any = pool->size != 0;

	assert(!pool->in_use);
	list_each(chunk, &pool->chunks, struct pool_chunk, entry)
		chunk_free(pool, chunk);
	timer_cancel(&pool->node->timers, &pool->idle);
	pool_init(pool, pool->kind, pool->node, pool->ni, pool->limit);
	if (had_any)
		report_pool(pool, "retired", NULL);
}
