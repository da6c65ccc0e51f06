/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* A node's event list. It is the only part that other threads touch, so it alone has a lock. */
#ifndef CORE_HANDLERS_H
#define CORE_HANDLERS_H

#include "lnd-core/src/base/list.h"

#include <lnd/node.h>
#include <pthread.h>
#include <stdatomic.h>

struct handlers {
	/* The node's thread owns these. */
	struct list queue;
	uint32_t queued;
	uint64_t lost;

	pthread_mutex_t lock;
	pthread_cond_t call_ended;
	struct list all;
	uint64_t delivered;
	atomic_uint count, wanting_stats;
};

void handlers_init(struct handlers *handlers);
void handlers_free(struct handlers *handlers);
void handlers_queue(struct handlers *handlers, const struct lnd_event *ev);
void handlers_dispatch(struct handlers *handlers);

/* Call @fn, which must not touch the list, with the name of each handler on @device. */
void handlers_on_device(struct handlers *handlers, const char *device,
			void (*fn)(void *ctx, const char *name), void *ctx);

#endif
