// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "loader/system/netdev.h"

#include "loader/system/sysfs.h"

#include <errno.h>
#include <glob.h>
#include <net/if_arp.h>
#include <stdio.h>
#include <string.h>

#define NETDEVS "/sys/class/net/"

static bool is_ipoib(const char *netdev)
{
	return sysfs_number(0, NETDEVS "%s/type", netdev) == ARPHRD_INFINIBAND;
}

/*
 * Only iflink joins every partition to its parent: it has no lower_ link, and no parent file if
 * 'ip link add' made it. Of other types it says nothing so sure; a veth's names its peer.
 */
bool netdev_is_partition(const char *netdev)
{
	return is_ipoib(netdev) && sysfs_number(0, NETDEVS "%s/iflink", netdev) !=
					   sysfs_number(0, NETDEVS "%s/ifindex", netdev);
}

const struct stacked_netdev *netdev_stack_find(const struct netdev_stack *stack, const char *name)
{
	for (size_t i = 0; i < stack->count; i++)
		if (!strcmp(stack->at[i].name, name))
			return &stack->at[i];
	return NULL;
}

static int push(struct netdev_stack *stack, const struct stacked_netdev *lower, const char *name)
{
	const struct stacked_netdev *known = netdev_stack_find(stack, name);
	struct stacked_netdev *upper =
		&stack->at[known ? (size_t)(known - stack->at) : stack->count];
	char slave[sizeof(upper->active_slave) + 1];

	if (!known) {
		if (stack->count == NETDEV_STACK_MAX)
			return -E2BIG;
		stack->count++;
		*upper = (struct stacked_netdev){ .standby = true };
		snprintf(upper->name, sizeof(upper->name), "%s", name);
	}
	/* This is empty in the modes that use every slave. */
	sysfs_read(slave, sizeof(slave), NETDEVS "%s/bonding/active_slave", name);
	if (slave[0] && strcmp(slave, lower->name) != 0)
		return 0;
	upper->standby &= lower->standby;
	if (slave[0])
		memcpy(upper->active_slave, lower->name, sizeof(upper->active_slave));
	return 0;
}

static int push_uppers(struct netdev_stack *stack, const struct stacked_netdev *lower)
{
	char pattern[64];
	glob_t found;
	int err = 0;

	snprintf(pattern, sizeof(pattern), NETDEVS "%s/upper_*", lower->name);
	if (glob(pattern, 0, NULL, &found))
		return 0;
	for (size_t i = 0; i < found.gl_pathc && !err; i++)
		err = push(stack, lower, found.gl_pathv[i] + strlen(pattern) - 1);
	globfree(&found);
	return err;
}

static int push_partitions(struct netdev_stack *stack, const struct stacked_netdev *parent)
{
	long index = sysfs_number(-1, NETDEVS "%s/ifindex", parent->name);
	glob_t found;
	int err = 0;

	if (!is_ipoib(parent->name) || glob(NETDEVS "*", 0, NULL, &found))
		return 0;
	for (size_t i = 0; i < found.gl_pathc && !err; i++) {
		const char *name = found.gl_pathv[i] + strlen(NETDEVS);

		if (sysfs_number(0, NETDEVS "%s/iflink", name) == index &&
		    netdev_is_partition(name))
			err = push(stack, parent, name);
	}
	globfree(&found);
	return err;
}

int netdev_stack_read(const char *netdev, struct netdev_stack *stack)
{
	int err;

	stack->count = 1;
	stack->at[0] = (struct stacked_netdev){ 0 };
	snprintf(stack->at[0].name, sizeof(stack->at[0].name), "%s", netdev);
	err = push_partitions(stack, &stack->at[0]);
	for (size_t next = 0; next < stack->count && !err; next++)
		err = push_uppers(stack, &stack->at[next]);
	return err;
}
