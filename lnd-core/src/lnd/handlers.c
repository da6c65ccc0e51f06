// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "handlers.h"

#include "lnd-core/src/base/opts.h"
#include "node.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Events wait only until the step that raised them ends; past this they are counted as lost. */
#define MAX_QUEUED 65536

struct queued_event {
	struct list entry;
	struct lnd_event ev;
};

struct lnd_handler {
	struct list entry;
	struct handlers *handlers;
	lnd_event_fn fn;
	void *ctx;
	uint64_t joined; /* it hears only the events after this one */
	bool stats, running, removed;
	bool awaited; /* the thread that removed it frees it */
	char device[64], name[48];
};

/* Two handlers on different nodes that removed each other would deadlock if they waited. */
static _Thread_local unsigned int handlers_on_this_thread;

void handlers_init(struct handlers *handlers)
{
	list_init(&handlers->queue);
	list_init(&handlers->all);
	pthread_mutex_init(&handlers->lock, NULL);
	pthread_cond_init(&handlers->call_ended, NULL);
}

void handlers_free(struct handlers *handlers)
{
	list_each(handler, &handlers->all, struct lnd_handler, entry)
		free(handler);
	list_each(queued, &handlers->queue, struct queued_event, entry)
		free(queued);
	pthread_cond_destroy(&handlers->call_ended);
	pthread_mutex_destroy(&handlers->lock);
}

int lnd_handler_add(struct lnd_node *node, const struct lnd_handler_opts *given,
		    struct lnd_handler **out)
{
	struct handlers *handlers = &node->handlers;
	struct lnd_handler_opts opts;
	struct lnd_handler *handler;
	int err = opts_read(&opts, sizeof(opts), given, NULL);

	if (err || !opts.fn)
		return err ? err : -EINVAL;
	handler = malloc(sizeof(*handler));
	if (!handler)
		return -ENOMEM;
	*handler = (struct lnd_handler){
		.handlers = handlers, .fn = opts.fn, .ctx = opts.ctx, .stats = opts.stats != 0
	};
	snprintf(handler->device, sizeof(handler->device), "%s", opts.device ? opts.device : "");
	snprintf(handler->name, sizeof(handler->name), "%s", opts.name ? opts.name : "unnamed");
	if (out)
		*out = handler;
	pthread_mutex_lock(&handlers->lock);
	handler->joined = handlers->delivered;
	list_append(&handlers->all, &handler->entry);
	handlers->count++;
	handlers->wanting_stats += handler->stats;
	pthread_mutex_unlock(&handlers->lock);
	return 0;
}

static void handler_free(struct lnd_handler *handler)
{
	list_unlink(&handler->entry);
	free(handler);
}

void lnd_handler_remove(struct lnd_handler *handler)
{
	struct handlers *handlers;

	if (!handler)
		return;
	handlers = handler->handlers;
	pthread_mutex_lock(&handlers->lock);
	handlers->count--;
	handlers->wanting_stats -= handler->stats;
	handler->removed = true;
	handler->awaited = !handlers_on_this_thread;
	while (handler->running && handler->awaited)
		pthread_cond_wait(&handlers->call_ended, &handlers->lock);
	if (!handler->running)
		handler_free(handler);
	pthread_mutex_unlock(&handlers->lock);
}

void handlers_queue(struct handlers *handlers, const struct lnd_event *ev)
{
	struct queued_event *queued;

	if (!handlers->count)
		return;
	queued = handlers->queued < MAX_QUEUED ? malloc(sizeof(*queued)) : NULL;
	if (!queued) {
		handlers->lost++;
		return;
	}
	queued->ev = *ev;
	list_append(&handlers->queue, &queued->entry);
	handlers->queued++;
}

static bool wants(const struct lnd_handler *handler, const struct lnd_event *ev)
{
	if (handler->removed || handler->joined == handler->handlers->delivered)
		return false;
	if (!handler->stats && (ev->kind == LND_EV_NI_STATS || ev->kind == LND_EV_CONN_STATS))
		return false;
	return !*handler->device || ev->kind == LND_EV_LOST ||
	       (LND_EVENT_HAS(ev, device) && !strcmp(handler->device, ev->device));
}

/* A running handler stays on the list, which keeps our place while the lock is dropped. */
static void deliver(struct handlers *handlers, const struct lnd_event *ev)
{
	pthread_mutex_lock(&handlers->lock);
	handlers->delivered++;
	for (struct list *at = handlers->all.next; at != &handlers->all;) {
		struct lnd_handler *handler = OWNER(at, struct lnd_handler, entry);

		if (wants(handler, ev)) {
			handler->running = true;
			pthread_mutex_unlock(&handlers->lock);
			handler->fn(handler->ctx, ev);
			pthread_mutex_lock(&handlers->lock);
			handler->running = false;
		}
		at = at->next;
		if (handler->awaited)
			pthread_cond_broadcast(&handlers->call_ended);
		else if (handler->removed)
			handler_free(handler);
	}
	pthread_mutex_unlock(&handlers->lock);
}

void handlers_dispatch(struct handlers *handlers)
{
	handlers_on_this_thread++;
	while (handlers->queued) {
		struct queued_event *queued =
			list_pop(&handlers->queue, struct queued_event, entry);

		handlers->queued--;
		deliver(handlers, &queued->ev);
		free(queued);
	}
	handlers_on_this_thread--;
}

void handlers_on_device(struct handlers *handlers, const char *device,
			void (*fn)(void *ctx, const char *name), void *ctx)
{
	pthread_mutex_lock(&handlers->lock);
	list_each(handler, &handlers->all, struct lnd_handler, entry)
		if (!handler->removed && !strcmp(handler->device, device))
			fn(ctx, handler->name);
	pthread_mutex_unlock(&handlers->lock);
}
