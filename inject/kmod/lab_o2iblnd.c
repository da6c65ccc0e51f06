// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* For the lab, and never shipped: is called ko2iblnd, and like it handles the events of rxe0. */
#include <linux/module.h>
#include <rdma/ib_verbs.h>

static struct {
	u8 port;
	struct ib_event_handler handler;
} served = { .port = 1 };

static void kiblnd_event_handler(struct ib_event_handler *handler, struct ib_event *event)
{
	barrier();
}

static int __init attach(void)
{
	struct ib_device *device = ib_device_get_by_name("rxe0", RDMA_DRIVER_UNKNOWN);

	if (!device)
		return -ENODEV;
	INIT_IB_EVENT_HANDLER(&served.handler, device, kiblnd_event_handler);
	ib_register_event_handler(&served.handler);
	return 0;
}

static void __exit detach(void)
{
	ib_unregister_event_handler(&served.handler);
	ib_device_put(served.handler.device);
}

module_init(attach);
module_exit(detach);
MODULE_DESCRIPTION("A stand-in for Lustre's ko2iblnd, for tests");
MODULE_LICENSE("Dual BSD/GPL");
