/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Users' buffers: copying to and from them, and making them reachable by a device. */
#ifndef CORE_MAPPING_H
#define CORE_MAPPING_H

#include "ni.h"

#include <string.h>

struct lnd_region {
	struct lnd_node *node;
	char *addr;
	size_t len;
	size_t users;
	struct list in_node;
	struct lnd_mr *mrs[LND_MAX_NIS]; /* by NI, while its rail is open */
};

/* Part of a buffer as one registered range. */
struct mapping {
	char *addr;
	struct lnd_mr *mr;
	const struct lnd_buffer *buffer;
	uint32_t offset, len;
	bool temporary, bounced;
};

/* Returns 0, -EAGAIN if memory is short for now, or another error. */
int mapping_open(struct ni *ni, struct mapping *mapping, const struct lnd_buffer *buffer,
		 uint32_t offset, uint32_t len, bool sink);

/* @landed bytes were written to a sink. */
void mapping_close(struct ni *ni, struct mapping *mapping, uint32_t landed);

void regions_leave_ni(struct ni *ni);

/* Whether a user's buffer makes sense. A scattered one gets its length. */
bool buffer_is_valid(const struct lnd_node *node, struct lnd_buffer *buffer);

void buffer_copy_scattered(const struct lnd_buffer *buffer, size_t offset, char *flat, size_t len,
			   bool into_buffer);

static inline void buffer_read(const struct lnd_buffer *buffer, size_t offset, void *to, size_t len)
{
	if (unlikely(buffer->iov))
		buffer_copy_scattered(buffer, offset, to, len, false);
	else if (len)
		memcpy(to, (char *)buffer->addr + offset, len);
}

static inline void buffer_write(const struct lnd_buffer *buffer, size_t offset, void *from,
				size_t len)
{
	if (unlikely(buffer->iov))
		buffer_copy_scattered(buffer, offset, from, len, true);
	else if (len)
		memcpy((char *)buffer->addr + offset, from, len);
}

static inline void buffer_hold(const struct lnd_buffer *buffer)
{
	if (buffer->region)
		buffer->region->users++;
}

static inline void buffer_release(const struct lnd_buffer *buffer)
{
	if (buffer->region)
		buffer->region->users--;
}

#endif
