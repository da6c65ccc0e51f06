// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "util/table.h"

#include <stdlib.h>
#include <string.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

struct table_entry {
	UT_hash_handle hh;
	uint64_t record[];
};

static struct table_entry *entry_of(const void *record)
{
	return (struct table_entry *)((char *)record - offsetof(struct table_entry, record));
}

void *table_find(const struct table *table, const void *key)
{
	struct table_entry *entry;

	HASH_FIND(hh, table->entries, key, table->key_size, entry);
	return entry ? entry->record : NULL;
}

static void *add(struct table *table, const void *key)
{
	struct table_entry *entry = calloc(1, sizeof(*entry) + table->record_size);

	if (!entry)
		return NULL;
	memcpy(entry->record, key, table->key_size);
	HASH_ADD_KEYPTR(hh, table->entries, entry->record, table->key_size, entry);
	if (!entry->hh.tbl) {
		free(entry);
		return NULL;
	}
	table->count++;
	return entry->record;
}

void *table_get(struct table *table, const void *key)
{
	void *record = table_find(table, key);

	return record || table->count == table->limit ? record : add(table, key);
}

void *table_put(struct table *table, const void *key)
{
	void *old = table_find(table, key);

	if (old || table->count == table->limit)
		table_remove(table, old ? old : table_next(table, NULL));
	return add(table, key);
}

void *table_next(const struct table *table, const void *record)
{
	struct table_entry *entry = record ? entry_of(record)->hh.next : table->entries;

	return entry ? entry->record : NULL;
}

void table_remove(struct table *table, void *record)
{
	struct table_entry *entry = entry_of(record);

	HASH_DELETE(hh, table->entries, entry);
	table->count--;
	free(entry);
}

void table_clear(struct table *table)
{
	struct table_entry *entry = table->entries, *next;

	HASH_CLEAR(hh, table->entries);
	for (; entry; entry = next) {
		next = entry->hh.next;
		free(entry);
	}
	table->count = 0;
}
