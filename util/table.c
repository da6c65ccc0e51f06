// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "util/table.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define FIRST_SLOTS 64

/* A word at a time, since a long log makes millions of look-ups. */
static uint64_t hash_key(const char *key, size_t size)
{
	uint64_t hash = 0, word;

	for (size_t at = 0; at < size; at += sizeof(word)) {
		memcpy(&word, key + at, sizeof(word));
		hash = (hash ^ word) * 0x9e3779b97f4a7c15ULL;
		hash ^= hash >> 32;
	}
	return hash;
}

/* The slot that holds @key, or the free one where it belongs. */
static uint32_t *slot_for(const struct table *table, const void *key)
{
	for (size_t at = hash_key(key, table->key_size);; at++) {
		uint32_t *slot = &table->slots[at & (table->slot_count - 1)];

		if (!*slot || !memcmp(table->records[*slot - 1], key, table->key_size))
			return slot;
	}
}

static bool grow(struct table *table)
{
	size_t slot_count = table->slot_count ? 2 * table->slot_count : FIRST_SLOTS;
	uint32_t *slots = calloc(slot_count, sizeof(*slots));
	void **records = slots ? realloc(table->records, slot_count / 2 * sizeof(*records)) : NULL;

	if (!records) {
		free(slots);
		return false;
	}
	free(table->slots);
	table->slots = slots;
	table->slot_count = slot_count;
	table->records = records;
	for (size_t i = 0; i < table->count; i++)
		*slot_for(table, records[i]) = i + 1;
	return true;
}

void *table_find(const struct table *table, const void *key)
{
	uint32_t index = table->count ? *slot_for(table, key) : 0;

	return index ? table->records[index - 1] : NULL;
}

void *table_get(struct table *table, const void *key)
{
	void *record = table_find(table, key);

	if (record || table->count == table->limit)
		return record;
	if (table->count == table->slot_count / 2 && !grow(table))
		return NULL;
	record = calloc(1, table->record_size);
	if (!record)
		return NULL;
	table->records[table->count] = memcpy(record, key, table->key_size);
	*slot_for(table, key) = ++table->count;
	return record;
}

void table_clear(struct table *table)
{
	for (size_t i = 0; i < table->count; i++)
		free(table->records[i]);
	free(table->records);
	free(table->slots);
	table->records = NULL;
	table->slots = NULL;
	table->count = 0;
	table->slot_count = 0;
}
