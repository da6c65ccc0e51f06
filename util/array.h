/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Arrays that grow, and are freed with free(). */
#ifndef UTIL_ARRAY_H
#define UTIL_ARRAY_H

#include <stdlib.h>
#include <string.h>

/* Append a zeroed item to @items, which may move, and return it. NULL without memory. */
#define ARRAY_ADD(items, count) \
	((__typeof__(items))array_add(&(items), &(count), sizeof(__typeof__(*(items)))))

/* There is always room up to the next power of two. */
static inline void *array_add(void *pointer, size_t *count, size_t size)
{
	char *items;

	memcpy(&items, pointer, sizeof(items));
	if (!(*count & (*count - 1))) {
		items = reallocarray(items, *count ? 2 * *count : 1, size);
		if (!items)
			return NULL;
		memcpy(pointer, &items, sizeof(items));
	}
	return memset(items + (*count)++ * size, 0, size);
}

#endif
