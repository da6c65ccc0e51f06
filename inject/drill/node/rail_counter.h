/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The bytes that cross an RDMA port, from whichever of its counters in sysfs sees RDMA. */
#ifndef INJECT_DRILL_NODE_RAIL_COUNTER_H
#define INJECT_DRILL_NODE_RAIL_COUNTER_H

#include "loader/system/rdma.h"

struct rail_counter {
	char folder[256];
	const struct counter_pair *pair; /* NULL if the port has no such counter */
};

/* Choose @port's counter. @sysfs is where sysfs is mounted. */
void rail_counter_find(const char *sysfs, const struct rdma_port *port, struct rail_counter *out);

/* Sets @bytes to those sent and received so far, and returns whether that is known. */
bool rail_counter_read(const struct rail_counter *counter, uint64_t *bytes);

#endif
