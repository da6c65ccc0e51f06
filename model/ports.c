// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "model/ports.h"

#include <stdlib.h>
#include <string.h>

void rdma_ports_free(struct rdma_ports *all)
{
	free(all->ports);
	*all = (struct rdma_ports){ 0 };
}

const struct rdma_port *rdma_port_named(const struct rdma_ports *all, const char *device,
					uint32_t port)
{
	for (size_t i = 0; i < all->count; i++)
		if (!strcmp(all->ports[i].device, device) && (!port || all->ports[i].port == port))
			return &all->ports[i];
	return NULL;
}

bool rdma_port_has_addr(const struct rdma_port *port, uint32_t ipv4)
{
	for (size_t i = 0; i < port->addr_count; i++)
		if (port->addrs[i].ipv4 == ipv4)
			return true;
	return false;
}

/* A bond's address is on several ports: the slave in use is preferred, and then an active one. */
const struct rdma_port *rdma_port_of_addr(const struct rdma_ports *all, uint32_t ipv4)
{
	const struct rdma_port *found = NULL;
	int best = -1;

	for (size_t i = 0; i < all->count; i++) {
		const struct rdma_port *port = &all->ports[i];

		for (size_t j = 0; j < port->addr_count; j++) {
			int rank = 2 * !port->addrs[j].standby + port->active;

			if (port->addrs[j].ipv4 == ipv4 && rank > best) {
				best = rank;
				found = port;
			}
		}
	}
	return found;
}

bool rdma_port_has_netdev(const struct rdma_port *port, const char *netdev)
{
	for (size_t i = 0; i < port->addr_count; i++)
		if (!strcmp(port->addrs[i].netdev, netdev))
			return true;
	return netdev[0] && !strcmp(port->netdev, netdev);
}

static bool is_standby_for(const struct rdma_port *port, const char *netdev)
{
	for (size_t i = 0; i < port->addr_count; i++)
		if (port->addrs[i].standby && !strcmp(port->addrs[i].netdev, netdev))
			return true;
	return false;
}

const struct rdma_port *rdma_port_of_netdev(const struct rdma_ports *all, const char *netdev)
{
	const struct rdma_port *found = NULL;

	for (size_t i = 0; i < all->count; i++)
		if (rdma_port_has_netdev(&all->ports[i], netdev) &&
		    (!found || is_standby_for(found, netdev)))
			found = &all->ports[i];
	return found;
}
