// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "loader/system/rdma.h"

#include "loader/system/netdev.h"
#include "loader/system/sysfs.h"

#include <arpa/inet.h>
#include <errno.h>
#include <glob.h>
#include <ifaddrs.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DEVICES "/sys/class/infiniband"
#define NETDEVS "/sys/class/net"

static const char *last_part(const char *path)
{
	return strrchr(path, '/') + 1;
}

/* IPoIB and iWARP: an interface of the same PCI function, with the port's number. */
static void find_sibling_netdev(struct rdma_port *port)
{
	char pattern[PATH_MAX];
	glob_t found;

	snprintf(pattern, sizeof(pattern), DEVICES "/%s/device/net/*", port->device);
	if (glob(pattern, 0, NULL, &found))
		return;
	for (size_t i = 0; i < found.gl_pathc && !port->netdev[0]; i++) {
		const char *path = found.gl_pathv[i];

		if (sysfs_number(0, "%s/dev_port", path) + 1 == port->port &&
		    !netdev_is_partition(last_part(path)))
			snprintf(port->netdev, sizeof(port->netdev), "%s", last_part(path));
	}
	globfree(&found);
}

/* Soft-RoCE names it in a file. Other RoCE names it, or the bond that it is in, in its first GID.
 */
static void find_netdev(struct rdma_port *port, const char *path)
{
	if (sysfs_read(port->netdev, sizeof(port->netdev), DEVICES "/%s/parent", port->device) &&
	    sysfs_read(port->netdev, sizeof(port->netdev), "%s/gid_attrs/ndevs/0", path))
		find_sibling_netdev(port);
	/* While it is being removed, Soft-RoCE says "(null)". */
	if (!sysfs_exists(NETDEVS "/%s", port->netdev))
		port->netdev[0] = '\0';
}

/* @path is DEVICES/NAME/ports/NUMBER. False if it has gone meanwhile. */
static bool read_port(const char *path, struct rdma_port *port)
{
	const char *device = path + strlen(DEVICES "/");
	char state[32];

	*port = (struct rdma_port){ .port = (uint32_t)strtoul(last_part(path), NULL, 10) };
	snprintf(port->device, sizeof(port->device), "%.*s", (int)strcspn(device, "/"), device);
	if (sysfs_read(state, sizeof(state), "%s/state", path) && !sysfs_exists("%s", path))
		return false;
	if (sscanf(state, "%*[0-9]: %15s", port->state) != 1)
		snprintf(port->state, sizeof(port->state), "UNKNOWN");
	port->active = !strcmp(port->state, "ACTIVE");
	sysfs_read(port->link_layer, sizeof(port->link_layer), "%s/link_layer", path);
	find_netdev(port, path);
	return true;
}

/* Give @port the addresses of its interface, and of every interface above that. */
static void take_addrs(struct rdma_port *port, const struct ifaddrs *list)
{
	struct netdev_stack stack;

	netdev_stack_read(port->netdev, &stack);
	for (; list && port->addr_count < RDMA_PORT_ADDRS; list = list->ifa_next) {
		const struct sockaddr_in *inet = (const struct sockaddr_in *)list->ifa_addr;
		const struct stacked_netdev *owner;
		struct rdma_port_addr addr;

		if (!inet || inet->sin_family != AF_INET)
			continue;
		addr.ipv4 = ntohl(inet->sin_addr.s_addr);
		/* An alias, such as ib0:1, is only a label. */
		snprintf(addr.netdev, sizeof(addr.netdev), "%.*s",
			 (int)strcspn(list->ifa_name, ":"), list->ifa_name);
		owner = netdev_stack_find(&stack, addr.netdev);
		if (!owner || rdma_port_has_addr(port, addr.ipv4))
			continue;
		addr.standby = owner->standby;
		port->addrs[port->addr_count++] = addr;
	}
}

static int read_addrs(struct rdma_ports *all, struct lnd_error *why)
{
	struct ifaddrs *list;

	if (getifaddrs(&list))
		return lnd_fail(why, -errno, "cannot list network addresses: %s", strerror(errno));
	for (size_t i = 0; i < all->count; i++)
		if (all->ports[i].netdev[0])
			take_addrs(&all->ports[i], list);
	freeifaddrs(list);
	return 0;
}

static int compare_ports(const void *left, const void *right)
{
	const struct rdma_port *a = left;
	const struct rdma_port *b = right;
	int order = strverscmp(a->device, b->device);

	return order ? order : (a->port > b->port) - (a->port < b->port);
}

int rdma_ports_read(struct rdma_ports *out, struct lnd_error *why)
{
	glob_t found;
	int err = glob(DEVICES "/*/ports/[0-9]*", GLOB_NOSORT, NULL, &found);

	*out = (struct rdma_ports){ 0 };
	if (err == GLOB_NOMATCH)
		return 0;
	out->ports = err ? NULL : calloc(found.gl_pathc, sizeof(*out->ports));
	for (size_t i = 0; out->ports && i < found.gl_pathc; i++)
		out->count += read_port(found.gl_pathv[i], &out->ports[out->count]);
	globfree(&found);
	if (!out->ports)
		return lnd_fail(why, -ENOMEM, "out of memory for the list of RDMA ports");
	qsort(out->ports, out->count, sizeof(*out->ports), compare_ports);
	err = read_addrs(out, why);
	if (err)
		rdma_ports_free(out);
	return err;
}
