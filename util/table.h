/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* A bounded hash table of records that start with their key. Records never move. */
#ifndef UTIL_TABLE_H
#define UTIL_TABLE_H

#include <stddef.h>
#include <stdint.h>

/* Set the first three and zero the rest. Keys are compared as bytes, so leave no padding. */
struct table {
	size_t key_size;
	size_t record_size;
	size_t limit;

	size_t count;
	struct table_entry *entries;
};

/* An empty table of @type, whose key is its member @key. */
#define TABLE_OF(type, key, most) \
	((struct table){ sizeof(((type *)0)->key), sizeof(type), most, .count = 0 })

#define TABLE_FOR_EACH(type, record, table) \
	for (type *record = table_next(table, NULL); record; record = table_next(table, record))

void *table_find(const struct table *table, const void *key);

/* Find the record, or add one that is zero after its key. NULL at the limit or without memory. */
void *table_get(struct table *table, const void *key);

/*
 * Add a record that is zero after its key, in place of any with that key or, at the limit, of the
 * oldest, so that no churn can make the table grow. NULL without memory.
 */
void *table_put(struct table *table, const void *key);

/* The record that was added after @record or, for NULL, the oldest. NULL at the end. */
void *table_next(const struct table *table, const void *record);

void table_remove(struct table *table, void *record);

/* Free every record. The table can be used again. */
void table_clear(struct table *table);

#endif
