/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * Sentences with blanks. "{key}" stands for a value, and what is in [brackets] is left out unless
 * all of its values are known. Brackets do not nest.
 */
#ifndef UTIL_WORDING_H
#define UTIL_WORDING_H

#include <stddef.h>

/* The value for @key, valid until the next call, or NULL if it is not known. */
typedef const char *wording_lookup(void *context, const char *key);

/* Append to the string in @text, as far as its @size allows. */
void wording_add(char *text, size_t size, const char *wording, wording_lookup *lookup,
		 void *context);

#endif
