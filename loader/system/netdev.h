/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* How network interfaces are stacked: VLANs, bonds and InfiniBand partitions, from sysfs. */
#ifndef LOADER_SYSTEM_NETDEV_H
#define LOADER_SYSTEM_NETDEV_H

#include <stdbool.h>
#include <stddef.h>

#define NETDEV_STACK_MAX 256

/* An interface, which comes first, and all that depend on it. */
struct netdev_stack {
	size_t count;
	struct stacked_netdev {
		char name[16];
		bool standby;	       /* a bond on the way up to it is using another slave */
		char active_slave[16]; /* if it is a bond, and uses a slave of this stack */
	} at[NETDEV_STACK_MAX];
};

/* Returns 0, or -E2BIG with the first NETDEV_STACK_MAX. */
int netdev_stack_read(const char *netdev, struct netdev_stack *stack);

/* NULL if it is not there. */
const struct stacked_netdev *netdev_stack_find(const struct netdev_stack *stack, const char *name);

/* Whether it is a P_Key child of another IPoIB interface. */
bool netdev_is_partition(const char *netdev);

#endif
