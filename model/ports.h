/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* A host's RDMA ports, with their network interfaces and addresses. */
#ifndef MODEL_PORTS_H
#define MODEL_PORTS_H

#include "model/nid.h"

#define RDMA_PORT_ADDRS 256

struct rdma_port {
	char device[64];
	uint32_t port;
	char state[16]; /* as sysfs has it: "ACTIVE", "DOWN", "INIT", "ARMED" */
	bool active;
	char link_layer[16]; /* "InfiniBand" or "Ethernet" */
	char netdev[16];     /* "" if it has none */
	size_t addr_count;
	struct rdma_port_addr {
		uint32_t ipv4;	 /* in host order, as nid_ipv4() gives it */
		char netdev[16]; /* the port's, or a bond, VLAN or partition above it */
		bool standby;	 /* a bond has it, and is using another slave */
	} addrs[RDMA_PORT_ADDRS];
};

/* Sorted by device, then port. */
struct rdma_ports {
	struct rdma_port *ports;
	size_t count;
};

/* Leaves @all empty. */
void rdma_ports_free(struct rdma_ports *all);

/* These return NULL if there is none. A @port of 0 means the device's first. */
const struct rdma_port *rdma_port_named(const struct rdma_ports *all, const char *device,
					uint32_t port);
const struct rdma_port *rdma_port_of_addr(const struct rdma_ports *all, uint32_t ipv4);
const struct rdma_port *rdma_port_of_netdev(const struct rdma_ports *all, const char *netdev);

bool rdma_port_has_addr(const struct rdma_port *port, uint32_t ipv4);
bool rdma_port_has_netdev(const struct rdma_port *port, const char *netdev);

#endif
