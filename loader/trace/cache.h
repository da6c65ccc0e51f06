/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* A table of fixed size that forgets its oldest entries, so that no churn can make it grow. */
#ifndef LOADER_TRACE_CACHE_H
#define LOADER_TRACE_CACHE_H

#include <lnd/base.h>

struct cache {
	unsigned char *slots;
	size_t slot_size;
	size_t sets;
	uint64_t clock;
};

/* Returns 0 or -ENOMEM. Pages are touched only as entries are made. */
int cache_init(struct cache *cache, size_t entries, size_t value_size);
void cache_free(struct cache *cache);

/* NULL if there is none. A value stays in place until another takes its slot. */
void *cache_find(struct cache *cache, uint64_t key);

/* A zeroed value for @key, in place of any that it had. */
void *cache_put(struct cache *cache, uint64_t key);

/* Keep @value, but let it be the first to go. */
void cache_retire(void *value);
bool cache_is_retired(const void *value);

#endif
