// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "loader/trace/cache.h"

#include "util/hash.h"

#include <errno.h>
#include <sys/mman.h>

#define WAYS 8

enum { EMPTY, RETIRED };

struct slot {
	uint64_t key;
	uint64_t made; /* EMPTY, RETIRED, or the clock */
};

static size_t bytes_of(const struct cache *cache)
{
	return cache->sets * WAYS * cache->slot_size;
}

int cache_init(struct cache *cache, size_t entries, size_t value_size)
{
	void *slots;

	*cache = (struct cache){ .slot_size = sizeof(struct slot) + (value_size + 7) / 8 * 8,
				 .sets = (entries + WAYS - 1) / WAYS,
				 .clock = RETIRED };
	slots = mmap(NULL, bytes_of(cache), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
		     0);
	if (slots == MAP_FAILED)
		return -ENOMEM;
	/* Entries are scattered, so with huge pages a few would take up all of it. */
	madvise(slots, bytes_of(cache), MADV_NOHUGEPAGE);
	cache->slots = slots;
	return 0;
}

void cache_free(struct cache *cache)
{
	if (cache->slots)
		munmap(cache->slots, bytes_of(cache));
	cache->slots = NULL;
}

/* The slot that holds @key, or else the oldest of those that could. */
static struct slot *slot_for(const struct cache *cache, uint64_t key)
{
	size_t set = hash_bytes(HASH_START, &key, sizeof(key)) % cache->sets;
	unsigned char *first = cache->slots + set * WAYS * cache->slot_size;
	struct slot *oldest = (struct slot *)first;

	for (size_t way = 0; way < WAYS; way++) {
		struct slot *slot = (struct slot *)(first + way * cache->slot_size);

		if (slot->made != EMPTY && slot->key == key)
			return slot;
		if (slot->made < oldest->made)
			oldest = slot;
	}
	return oldest;
}

void *cache_find(struct cache *cache, uint64_t key)
{
	struct slot *slot = slot_for(cache, key);

	return slot->made != EMPTY && slot->key == key ? slot + 1 : NULL;
}

void *cache_put(struct cache *cache, uint64_t key)
{
	struct slot *slot = slot_for(cache, key);

	memset(slot, 0, cache->slot_size);
	*slot = (struct slot){ .key = key, .made = ++cache->clock };
	return slot + 1;
}

void cache_retire(void *value)
{
	((struct slot *)value - 1)->made = RETIRED;
}

bool cache_is_retired(const void *value)
{
	return ((const struct slot *)value - 1)->made == RETIRED;
}
