/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Memory from a transport, and a count of it. */
#ifndef CORE_MEMORY_H
#define CORE_MEMORY_H

#include <lnd/transport.h>
#include <string.h>

struct memory {
	struct lnd_transport *tp;
	uint64_t bytes;
};

static inline void *memory_alloc(struct memory *memory, size_t size)
{
	void *block = memory->tp->ops->alloc(memory->tp, size);

	if (block)
		memory->bytes += size;
	return block;
}

static inline void *memory_zalloc(struct memory *memory, size_t size)
{
	void *block = memory_alloc(memory, size);

	return block ? memset(block, 0, size) : NULL;
}

static inline void memory_free(struct memory *memory, void *block, size_t size)
{
	memory->bytes -= size;
	memory->tp->ops->free(memory->tp, block, size);
}

#endif
