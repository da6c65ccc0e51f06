/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What lies behind a device's name: its ports, their network interfaces, and the NIDs on them. */
#ifndef LOADER_TRACE_INVENTORY_H
#define LOADER_TRACE_INVENTORY_H

#include "loader/system/lnet.h"
#include "loader/system/rdma.h"

#include <lnd/event.h>

#define INVENTORY_GONE	 16
#define INVENTORY_LEARNT 64

struct inventory {
	struct rdma_ports ports;
	struct rdma_port gone[INVENTORY_GONE]; /* a removal is read after the device has left */
	size_t gone_count;
	struct snapshot lnet;
	lnd_nid_t learnt[INVENTORY_LEARNT]; /* those that programs here use */
	size_t learnt_count;
	uint16_t service_port;
	uint64_t fresh_until; /* CLOCK_MONOTONIC */
	uint64_t version;     /* rises with each reading */
};

/* Read the system again if the last reading is old. Ports that cannot be read stay as they were. */
void inventory_refresh(struct inventory *inventory, uint64_t now);

/* Read the kernel's NIs alone, now. Without debugfs there are none. */
void inventory_refresh_nis(struct inventory *inventory);

/* The same, but without debugfs it asks /dev/lnet, and so waits while LNet is reconfigured. */
void inventory_ask_for_nis(struct inventory *inventory);

/* Something changed: the next refresh reads. */
void inventory_expire(struct inventory *inventory);

void inventory_free(struct inventory *inventory);

/* Note that this machine speaks as @nid, in place of any other learnt for that address. */
void inventory_learn(struct inventory *inventory, lnd_nid_t nid);

/* Whether @nid is one of the kernel's LNet, or an o2ib NID at an address of an RDMA port. */
bool inventory_owns(const struct inventory *inventory, lnd_nid_t nid);

/* The local NID at @ipv4; false if there is none, or several. */
bool inventory_nid_at(const struct inventory *inventory, uint32_t ipv4, lnd_nid_t *nid);

/* To an event with a device, and perhaps a port, add the netdev and the NIDs affected. */
void inventory_describe_device(const struct inventory *inventory, struct lnd_event *ev);

/* Add the device, port and netdev of a local address, or of the event's device if it has one port.
 */
void inventory_describe_addr(const struct inventory *inventory, uint32_t ipv4,
			     struct lnd_event *ev);

#endif
