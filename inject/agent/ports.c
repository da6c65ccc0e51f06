// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "inject/agent/ports.h"

#include "loader/system/rdma.h"

static void put_port(struct json_object *list, const struct rdma_port *port, const char *netdev,
		     uint32_t ipv4)
{
	struct json_object *item = message_add_item(list);

	json_put_text(item, "device", port->device);
	json_put_number(item, "port", port->port);
	json_put_text(item, "netdev", netdev);
	json_put_number(item, "ipv4", ipv4);
}

void ports_put(struct json_object *message)
{
	struct json_object *list = json_put_array(message, "ports");
	struct rdma_ports all;

	if (rdma_ports_read(&all, NULL))
		return;
	for (size_t i = 0; i < all.count; i++) {
		const struct rdma_port *port = &all.ports[i];

		put_port(list, port, port->netdev, 0);
		for (size_t a = 0; a < port->addr_count; a++)
			put_port(list, port, port->addrs[a].netdev, port->addrs[a].ipv4);
	}
	rdma_ports_free(&all);
}
