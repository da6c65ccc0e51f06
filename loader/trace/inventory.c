// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "loader/trace/inventory.h"

#include "loader/system/sysfs.h"
#include "model/nid.h"

#include <errno.h>
#include <string.h>

/* LNet tells nobody when an NI is added, so a reading ages. */
#define FRESH_FOR	     LND_SEC
#define DEFAULT_SERVICE_PORT 987

static void keep_gone_ports(struct inventory *inventory, const struct rdma_ports *now)
{
	for (size_t i = 0; i < inventory->ports.count; i++) {
		const struct rdma_port *port = &inventory->ports.ports[i];

		if (rdma_port_named(now, port->device, port->port))
			continue;
		size_t slot = 0;

		while (slot < inventory->gone_count &&
		       (inventory->gone[slot].port != port->port ||
			strcmp(inventory->gone[slot].device, port->device) != 0))
			slot++;
		if (slot == INVENTORY_GONE)
			slot = (inventory->version + i) % INVENTORY_GONE;
		else if (slot == inventory->gone_count)
			inventory->gone_count++;
		inventory->gone[slot] = *port;
	}
}

/* A device on its way out loses its GIDs, and with them the name of its netdev. */
static void keep_netdevs(const struct rdma_ports *before, struct rdma_ports *now)
{
	for (size_t i = 0; i < now->count; i++) {
		struct rdma_port *port = &now->ports[i];
		const struct rdma_port *old = rdma_port_named(before, port->device, port->port);

		if (old && !port->netdev[0]) {
			memcpy(port->netdev, old->netdev, sizeof(port->netdev));
			memcpy(port->addrs, old->addrs, sizeof(port->addrs));
			port->addr_count = old->addr_count;
		}
	}
}

static void take_nis(struct inventory *inventory, const struct snapshot *lnet)
{
	snapshot_free(&inventory->lnet);
	inventory->lnet = *lnet;
}

void inventory_refresh_nis(struct inventory *inventory)
{
	struct snapshot lnet = { 0 };

	if (kernel_nis_glance(&lnet, NULL) == -ESTALE)
		snapshot_free(&lnet);
	else
		take_nis(inventory, &lnet);
}

void inventory_ask_for_nis(struct inventory *inventory)
{
	struct snapshot lnet = { 0 };

	kernel_nis_read(false, &lnet, NULL);
	take_nis(inventory, &lnet);
}

void inventory_refresh(struct inventory *inventory, uint64_t now)
{
	struct rdma_ports ports;

	if (now < inventory->fresh_until)
		return;
	inventory->fresh_until = now + FRESH_FOR;
	inventory->version++;
	inventory->service_port =
		sysfs_number(DEFAULT_SERVICE_PORT, "/sys/module/ko2iblnd/parameters/service");
	if (rdma_ports_read(&ports, NULL) == 0) {
		keep_netdevs(&inventory->ports, &ports);
		keep_gone_ports(inventory, &ports);
		rdma_ports_free(&inventory->ports);
		inventory->ports = ports;
	}
	inventory_refresh_nis(inventory);
}

void inventory_expire(struct inventory *inventory)
{
	inventory->fresh_until = 0;
}

void inventory_free(struct inventory *inventory)
{
	rdma_ports_free(&inventory->ports);
	snapshot_free(&inventory->lnet);
}

void inventory_learn(struct inventory *inventory, lnd_nid_t nid)
{
	size_t i = 0;

	if (!nid_is_o2ib(nid) || !rdma_port_of_addr(&inventory->ports, nid_ipv4(nid)))
		return;
	while (i < inventory->learnt_count && nid_ipv4(inventory->learnt[i]) != nid_ipv4(nid))
		i++;
	if (i == INVENTORY_LEARNT)
		i = nid_ipv4(nid) % INVENTORY_LEARNT;
	else if (i == inventory->learnt_count)
		inventory->learnt_count++;
	inventory->learnt[i] = nid;
}

bool inventory_owns(const struct inventory *inventory, lnd_nid_t nid)
{
	return snapshot_ni(&inventory->lnet, nid) ||
	       (nid_is_o2ib(nid) && rdma_port_of_addr(&inventory->ports, nid_ipv4(nid)));
}

/* Walk the o2ib NIDs at @ipv4, from *@index = 0. The kernel's, if any, displace those learnt. */
static bool next_nid_at(const struct inventory *inventory, uint32_t ipv4, size_t *index,
			lnd_nid_t *nid)
{
	size_t kernel_count = inventory->lnet.ni_count;
	size_t end = kernel_count + (*index ? 0 : inventory->learnt_count);

	while (*index < end) {
		size_t i = (*index)++;

		*nid = i < kernel_count ? inventory->lnet.nis[i].nid :
					  inventory->learnt[i - kernel_count];
		if (nid_ipv4(*nid) == ipv4 && nid_is_o2ib(*nid))
			return true;
	}
	return false;
}

bool inventory_nid_at(const struct inventory *inventory, uint32_t ipv4, lnd_nid_t *nid)
{
	size_t index = 0;
	lnd_nid_t second;

	return next_nid_at(inventory, ipv4, &index, nid) &&
	       !next_nid_at(inventory, ipv4, &index, &second);
}

/* The first is the event's nid. From the second on there is a list, of as many as fit whole. */
static void add_nid(struct lnd_event *ev, lnd_nid_t nid)
{
	struct nid_text text;
	size_t len;

	if (!LND_EVENT_HAS(ev, nid)) {
		LND_EVENT_SET(ev, nid, nid);
		return;
	}
	if (nid == ev->nid)
		return;
	if (!LND_EVENT_HAS(ev, nids))
		LND_EVENT_SET_TEXT(ev, nids, nid_str(ev->nid).text);
	text = nid_str(nid);
	len = strlen(ev->nids);
	if (len + 1 + strlen(text.text) < sizeof(ev->nids)) {
		ev->nids[len] = ',';
		memcpy(ev->nids + len + 1, text.text, strlen(text.text) + 1);
	}
}

/* Returns how many of @ports the event concerns. */
static size_t describe_ports(const struct inventory *inventory, const struct rdma_port *ports,
			     size_t count, struct lnd_event *ev)
{
	const struct rdma_port *last = NULL;
	size_t matches = 0;

	for (const struct rdma_port *port = ports; count--; port++) {
		if (strcmp(port->device, ev->device) != 0 ||
		    (LND_EVENT_HAS(ev, port) && port->port != ev->port))
			continue;
		for (size_t i = 0; i < port->addr_count; i++) {
			size_t index = 0;
			lnd_nid_t nid;

			while (next_nid_at(inventory, port->addrs[i].ipv4, &index, &nid))
				add_nid(ev, nid);
		}
		last = port;
		matches++;
	}
	if (matches == 1)
		LND_EVENT_SET_TEXT(ev, netdev, last->netdev);
	return matches;
}

void inventory_describe_device(const struct inventory *inventory, struct lnd_event *ev)
{
	if (LND_EVENT_HAS(ev, device) &&
	    !describe_ports(inventory, inventory->ports.ports, inventory->ports.count, ev))
		describe_ports(inventory, inventory->gone, inventory->gone_count, ev);
}

/* The port of @device that has @ipv4, or else its only port. */
static const struct rdma_port *port_on_device(const struct rdma_port *ports, size_t count,
					      const char *device, uint32_t ipv4)
{
	const struct rdma_port *last = NULL;
	size_t matches = 0;

	for (size_t i = 0; i < count; i++) {
		if (strcmp(ports[i].device, device) != 0)
			continue;
		last = &ports[i];
		if (rdma_port_has_addr(last, ipv4))
			return last;
		matches++;
	}
	return matches == 1 ? last : NULL;
}

void inventory_describe_addr(const struct inventory *inventory, uint32_t ipv4, struct lnd_event *ev)
{
	const struct rdma_port *port =
		LND_EVENT_HAS(ev, device) ?
			port_on_device(inventory->ports.ports, inventory->ports.count, ev->device,
				       ipv4) :
			rdma_port_of_addr(&inventory->ports, ipv4);
	const char *netdev;

	if (!port && LND_EVENT_HAS(ev, device))
		port = port_on_device(inventory->gone, inventory->gone_count, ev->device, ipv4);
	if (!port)
		return;
	netdev = port->netdev;
	for (size_t i = 0; i < port->addr_count; i++)
		if (port->addrs[i].ipv4 == ipv4)
			netdev = port->addrs[i].netdev;
	LND_EVENT_SET_TEXT(ev, device, port->device);
	LND_EVENT_SET(ev, port, port->port);
	LND_EVENT_SET_TEXT(ev, netdev, netdev);
}
