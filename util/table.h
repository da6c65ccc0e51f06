/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* A bounded hash table of records that start with their key. Records never move. */
#ifndef UTIL_TABLE_H
#define UTIL_TABLE_H

#include <stddef.h>
#include <stdint.h>

/* Set the first three and zero the rest. Keys are compared as bytes, so leave no padding. */
struct table {
	size_t key_size; /* a multiple of 8 */
	size_t record_size;
	size_t limit;

	void **records; /* in the order they were added */
	size_t count;
	uint32_t *slots; /* 0, or 1 + an index of records */
	size_t slot_count;
};

void *table_find(const struct table *table, const void *key);

/* Find the record, or add one that is zero after its key. NULL at the limit or without memory. */
void *table_get(struct table *table, const void *key);

/* Free every record. The table can be used again. */
void table_clear(struct table *table);

#endif
