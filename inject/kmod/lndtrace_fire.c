// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * For the lab's tests of the tracer, and never shipped: fires any event, any number of times,
 * with no undo. The write returns once all are dispatched.
 *
 *   echo DEVICE PORT CODE COUNT [MARKED] >/sys/module/lndtrace_fire/parameters/fire
 */
#include "inject_mark.h"
#include "lndtrace_inject.h"

#include <linux/module.h>
#include <linux/sched/signal.h>
#include <rdma/ib_verbs.h>

/* A driver's interrupt does not yield between events, which would cost two context switches each.
 */
#define BURST 256

/*
 * Dispatch a marked event. Callers take turns. It is static because drivers build theirs on the
 * stack without clearing them, and must not find the mark lying there.
 */
static void fake_event(struct ib_device *device, enum ib_event_type type, u32 port, u32 mark)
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

/* Consumers would take such an event's element for a pointer. */
static bool is_about_a_queue(unsigned int code)
{
	return code < IB_EVENT_DEVICE_FATAL || code == IB_EVENT_WQ_FATAL ||
	       (code >= IB_EVENT_SRQ_ERR && code <= IB_EVENT_QP_LAST_WQE_REACHED);
}

static int fire(const char *text, const struct kernel_param *parameter)
{
	unsigned int port, code, count, marked = 1;
	struct ib_device *device;
	char name[64];

	if (sscanf(text, "%63s %u %u %u %u", name, &port, &code, &count, &marked) < 4 ||
	    is_about_a_queue(code))
		return -EINVAL;
	device = ib_device_get_by_name(name, RDMA_DRIVER_UNKNOWN);
	if (!device)
		return -ENODEV;
	for (; count && !fatal_signal_pending(current); count--) {
		fake_event(device, code, port, marked ? LNDTRACE_INJECT_MARK : 0);
		if (count % BURST == 0)
			cond_resched();
	}
	ib_device_put(device);
	return count ? -EINTR : 0;
}

static const struct kernel_param_ops operations = { .set = fire };

module_param_cb(fire, &operations, NULL, 0200);
MODULE_DESCRIPTION("Fire RDMA device events, for tests");
MODULE_LICENSE("Dual BSD/GPL");
