/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Zeroed, page-aligned memory, registered with a node for as long as it lasts. */
#ifndef SERVICE_PINNED_H
#define SERVICE_PINNED_H

#include <lnd/lnd.h>

/* Once the node has been freed, and its regions with it, just free() @bytes. */
struct pinned {
	uint8_t *bytes;
	struct lnd_region *region;
};

/* With no @node it is not registered. Returns 0, -ENOMEM or the transport's error. */
int pinned_new(struct lnd_node *node, size_t len, struct pinned *out, struct lnd_error *why);

/* Nothing may be using it. All zeros is fine. */
void pinned_release(struct pinned *pinned);

static inline struct lnd_buffer pinned_buffer(const struct pinned *pinned, size_t offset,
					      size_t len)
{
	return (struct lnd_buffer){ .addr = pinned->bytes + offset,
				    .len = len,
				    .region = pinned->region };
}

#endif
