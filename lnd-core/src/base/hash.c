// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "hash.h"

static size_t bucket_count(const struct hash *hash)
{
	return (size_t)1 << (64 - hash->shift);
}

void hash_init(struct hash *hash, struct memory *memory, uint64_t salt)
{
	*hash = (struct hash){ .buckets = hash->small,
			       .memory = memory,
			       .salt = salt,
			       .shift = 64 - HASH_SMALL_BITS };
}

void hash_free(struct hash *hash)
{
	if (hash->buckets != hash->small)
		memory_free(hash->memory, hash->buckets,
			    bucket_count(hash) * sizeof(*hash->buckets));
}

static void insert(struct hash *hash, struct hash_entry *entry)
{
	struct hash_entry **bucket = hash_bucket(hash, entry->key);

	entry->next = *bucket;
	*bucket = entry;
}

static void grow(struct hash *hash)
{
	struct hash larger = *hash;

	larger.shift -= 2;
	larger.buckets =
		memory_zalloc(hash->memory, bucket_count(&larger) * sizeof(*larger.buckets));
	if (!larger.buckets)
		return;
	for (size_t i = 0; i < bucket_count(hash); i++) {
		while (hash->buckets[i]) {
			struct hash_entry *entry = hash->buckets[i];

			hash->buckets[i] = entry->next;
			insert(&larger, entry);
		}
	}
	hash_free(hash);
	*hash = larger;
}

void hash_add(struct hash *hash, struct hash_entry *entry)
{
	if (++hash->count > bucket_count(hash))
		grow(hash);
	insert(hash, entry);
}

void hash_remove(struct hash *hash, struct hash_entry *entry)
{
	struct hash_entry **at = hash_bucket(hash, entry->key);

	while (*at != entry)
		at = &(*at)->next;
	*at = entry->next;
	hash->count--;
}
