// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* For the lab, and never shipped: is called mlx5_ib, and like it holds a protection domain. */
#include <linux/module.h>
#include <rdma/ib_verbs.h>

static struct ib_device *device;
static struct ib_pd *pd;

static int __init attach(void)
{
	device = ib_device_get_by_name("rxe0", RDMA_DRIVER_UNKNOWN);
	if (!device)
		return -ENODEV;
	pd = ib_alloc_pd(device, 0);
	if (IS_ERR(pd))
		ib_device_put(device);
	return PTR_ERR_OR_ZERO(pd);
}

static void __exit detach(void)
{
	ib_dealloc_pd(pd);
	ib_device_put(device);
}

module_init(attach);
module_exit(detach);
MODULE_DESCRIPTION("A stand-in for mlx5_ib, for tests");
MODULE_LICENSE("Dual BSD/GPL");
