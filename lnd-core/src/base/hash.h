/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* An intrusive table with unique 64-bit keys. It grows on demand, and works on if it cannot. */
#ifndef CORE_HASH_H
#define CORE_HASH_H

#include "common.h"
#include "memory.h"

#define HASH_SMALL_BITS 2
#define HASH_MULTIPLIER 0x9e3779b97f4a7c15ULL

struct hash_entry {
	struct hash_entry *next;
	uint64_t key;
};

struct hash {
	struct hash_entry **buckets;
	struct memory *memory;
	uint64_t salt; /* peers choose some of the keys */
	uint32_t shift, count;
	struct hash_entry *small[1 << HASH_SMALL_BITS];
};

void hash_init(struct hash *hash, struct memory *memory, uint64_t salt);
void hash_free(struct hash *hash);
void hash_add(struct hash *hash, struct hash_entry *entry);
void hash_remove(struct hash *hash, struct hash_entry *entry);

static inline struct hash_entry **hash_bucket(const struct hash *hash, uint64_t key)
{
	return &hash->buckets[(key ^ hash->salt) * HASH_MULTIPLIER >> hash->shift];
}

static inline struct hash_entry *hash_find(const struct hash *hash, uint64_t key)
{
	struct hash_entry *entry = *hash_bucket(hash, key);

	while (entry && entry->key != key)
		entry = entry->next;
	return entry;
}

#endif
