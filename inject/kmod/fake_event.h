/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
#ifndef LNDTRACE_FAKE_EVENT_H
#define LNDTRACE_FAKE_EVENT_H

#include "lndtrace_inject.h"

#include <rdma/ib_verbs.h>

/*
 * Dispatch a marked event. Callers take turns. It is static because drivers build theirs on the
 * stack without clearing them, and must not find the mark lying there.
 */
static inline void fake_event(struct ib_device *device, enum ib_event_type type, u32 port, u32 mark)
{
	static struct ib_event event;

	BUILD_BUG_ON(sizeof(event.element) < 2 * sizeof(u32));
	memset(&event, 0, sizeof(event));
	event.device = device;
	event.event = type;
	event.element.port_num = port;
	memcpy((char *)&event.element + sizeof(u32), &mark, sizeof(mark));
	ib_dispatch_event(&event);
}

#endif
