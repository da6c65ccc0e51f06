// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "inject/drill/node/rail_counter.h"

#include "loader/system/sysfs.h"
#include "util/text.h"

#include <stdio.h>

struct counter_pair {
	const char *folder, *sent, *received;
	unsigned int unit; /* bytes */
};

static const struct counter_pair port_pairs[] = {
	{ "counters", "port_xmit_data", "port_rcv_data", 4 },
	{ "hw_counters", "ip4OutOctets", "ip4InOctets", 1 }, /* irdma */
	{ "hw_counters", "tx_bytes", "rx_bytes", 1 },	     /* bnxt_re */
};

static const struct counter_pair interface_pair = { "statistics", "tx_bytes", "rx_bytes", 1 };

static bool add_count(const struct rail_counter *counter, const char *name, uint64_t *bytes)
{
	long count = sysfs_number(-1, "%s/%s/%s", counter->folder, counter->pair->folder, name);

	*bytes += (uint64_t)count * counter->pair->unit;
	/* InfiniBand's 32-bit counters stop when they are full. */
	return count >= 0 && count != UINT32_MAX;
}

bool rail_counter_read(const struct rail_counter *counter, uint64_t *bytes)
{
	*bytes = 0;
	return counter->pair && add_count(counter, counter->pair->sent, bytes) &&
	       add_count(counter, counter->pair->received, bytes);
}

static bool try_pair(struct rail_counter *counter, const struct counter_pair *pair)
{
	uint64_t bytes;

	counter->pair = pair;
	if (!rail_counter_read(counter, &bytes))
		counter->pair = NULL;
	return counter->pair != NULL;
}

void rail_counter_find(const char *sysfs, const struct rdma_port *port, struct rail_counter *out)
{
	snprintf(out->folder, sizeof(out->folder), "%s/class/infiniband/%s/ports/%u", sysfs,
		 port->device, port->port);
	for (size_t i = 0; i < ARRAY_SIZE(port_pairs); i++)
		if (try_pair(out, &port_pairs[i]))
			return;
	/* An adapter's RDMA bypasses its interface. Soft-RoCE, which has a parent, goes through. */
	if (!sysfs_exists("%s/class/infiniband/%s/parent", sysfs, port->device))
		return;
	snprintf(out->folder, sizeof(out->folder), "%s/class/net/%s", sysfs, port->netdev);
	try_pair(out, &interface_pair);
}
