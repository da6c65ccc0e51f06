/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * Handing a faked event to a device's handlers. ib_dispatch_event() would give it to all of them,
 * so this walks their list itself, under the lock that the RDMA core takes to do the same.
 */
#ifndef LNDTRACE_FAKE_EVENT_H
#define LNDTRACE_FAKE_EVENT_H

#include "inject_mark.h"
#include "lndtrace_inject.h"

#include <rdma/ib_verbs.h>

#ifndef CONFIG_KALLSYMS
#error "without CONFIG_KALLSYMS, IPoIB's event handler cannot be told from the others"
#endif

/* The module that @handler's function lies in or, if it is built in, the function. */
static inline void name_owner(const struct ib_event_handler *handler,
			      char owner[LNDTRACE_OWNER_CHARS])
{
	char symbol[256]; /* "function [module]" */
	const char *module;

	snprintf(symbol, sizeof(symbol), "%ps", handler->handler);
	module = strchr(symbol, '[');
	snprintf(owner, LNDTRACE_OWNER_CHARS, "%.*s", LNDTRACE_OWNER_CHARS - 1,
		 module ? module + 1 : symbol);
	owner[strcspn(owner, " ]")] = '\0';
}

static inline void tell_tracer(struct ib_device *device, enum ib_event_type type, u32 port)
{
	const struct lndtrace_notice notice = { .port = port,
						.code = type,
						.mark = LNDTRACE_NOTICE_MARK };
	struct ib_event event = { .device = device, .event = IB_EVENT_GID_CHANGE };

	BUILD_BUG_ON(sizeof(event.element) < sizeof(notice));
	memcpy(&event.element, &notice, sizeof(notice));
	ib_dispatch_event(&event);
}

static inline void fake_event(struct ib_device *device, enum ib_event_type type, u32 port,
			      u32 flags)
{
	struct ib_event event = { .device = device, .event = type, .element.port_num = port };
	struct ib_event_handler *handler;
	char owner[LNDTRACE_OWNER_CHARS];

	tell_tracer(device, type, port);
	down_read(&device->event_handler_rwsem);
	list_for_each_entry(handler, &device->event_handler_list, list) {
		name_owner(handler, owner);
		if (!lndtrace_spares(owner, flags))
			handler->handler(handler, &event);
	}
	up_read(&device->event_handler_rwsem);
}

static inline int add_owner(struct lndtrace_handlers *all, const char *owner)
{
	u32 i;

	for (i = 0; i < all->count; i++)
		if (!strcmp(all->owners[i], owner))
			return 0;
	if (all->count == LNDTRACE_MAX_OWNERS)
		return -E2BIG;
	strscpy(all->owners[all->count++], owner, LNDTRACE_OWNER_CHARS);
	return 0;
}

static inline int list_handlers(struct ib_device *device, struct lndtrace_handlers *all)
{
	const struct ib_event_handler *handler;
	char owner[LNDTRACE_OWNER_CHARS];
	int err = 0;

	all->count = 0;
	down_read(&device->event_handler_rwsem);
	list_for_each_entry(handler, &device->event_handler_list, list) {
		name_owner(handler, owner);
		err = err ?: add_owner(all, owner);
	}
	up_read(&device->event_handler_rwsem);
	return err;
}

#endif
