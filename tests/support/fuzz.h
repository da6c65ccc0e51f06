/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What libFuzzer targets share. */
#ifndef TESTS_FUZZ_H
#define TESTS_FUZZ_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define FUZZ_CHECK(condition)                                                                     \
	do {                                                                                      \
		if (!(condition)) {                                                               \
			fprintf(stderr, "%s:%d: not true: %s\n", __FILE__, __LINE__, #condition); \
			abort();                                                                  \
		}                                                                                 \
	} while (0)

/* A writable copy with @extra zeros after it, and nothing more for a parser to stray into. */
static inline void *fuzz_copy(const uint8_t *data, size_t size, size_t extra)
{
	void *copy = calloc(1, size + extra ? size + extra : 1);

	FUZZ_CHECK(copy);
	return memcpy(copy, data, size);
}

#endif
