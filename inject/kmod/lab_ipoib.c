// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * For the lab, and never shipped: stands in for IPoIB, which does not attach to Soft-RoCE. Like it,
 * this is called ib_ipoib, and has a protection domain and an event handler, here on rxe0. It
 * counts the port events that it gets in /sys/module/ib_ipoib/parameters/events.
 */
#include <linux/module.h>
#include <rdma/ib_verbs.h>

static struct ib_event_handler handler;
static struct ib_pd *pd;
static unsigned int events;

static void count_event(struct ib_event_handler *own, struct ib_event *event)
{
	events += event->event != IB_EVENT_GID_CHANGE;
}

static int __init attach(void)
{
	struct ib_device *device = ib_device_get_by_name("rxe0", RDMA_DRIVER_UNKNOWN);

	if (!device)
		return -ENODEV;
	pd = ib_alloc_pd(device, 0);
	if (IS_ERR(pd)) {
		ib_device_put(device);
		return PTR_ERR(pd);
	}
	INIT_IB_EVENT_HANDLER(&handler, device, count_event);
	ib_register_event_handler(&handler);
	return 0;
}

static void __exit detach(void)
{
	ib_unregister_event_handler(&handler);
	ib_dealloc_pd(pd);
	ib_device_put(handler.device);
}

module_param(events, uint, 0444);
module_init(attach);
module_exit(detach);
MODULE_DESCRIPTION("A stand-in for IPoIB, for tests");
MODULE_LICENSE("Dual BSD/GPL");
