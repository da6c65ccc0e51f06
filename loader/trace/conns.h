/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Finds the connection that each of the kernel's records is about, and feeds its handshake. */
#ifndef LOADER_TRACE_CONNS_H
#define LOADER_TRACE_CONNS_H

#include "bpf/records.h"
#include "loader/trace/emitter.h"
#include "loader/trace/inventory.h"
#include "util/table.h"

/* The kernel's enum rdma_cm_event_type. */
enum cm_event {
	CM_ADDR_RESOLVED,
	CM_ADDR_ERROR,
	CM_ROUTE_RESOLVED,
	CM_ROUTE_ERROR,
	CM_CONNECT_REQUEST,
	CM_CONNECT_RESPONSE,
	CM_CONNECT_ERROR,
	CM_UNREACHABLE,
	CM_REJECTED,
	CM_ESTABLISHED,
	CM_DISCONNECTED,
	CM_DEVICE_REMOVAL,
	CM_MULTICAST_JOIN,
	CM_MULTICAST_ERROR,
	CM_ADDR_CHANGE,
};

struct conns {
	struct inventory *inventory;
	struct emitter *out;
	struct table by_id;
	struct table destroyed; /* the latest, since an id's reject is sent as it goes */
	struct table aliases;	/* to an id, from the other things that name a connection */
	struct table retries;
	uint64_t numbered;
};

void conns_init(struct conns *conns, struct inventory *inventory, struct emitter *out);
void conns_free(struct conns *conns);

void conns_take(struct conns *conns, const struct cm_record *record);
void conns_take_wire_reject(struct conns *conns, const struct wire_reject_record *record);
void conns_take_lustre_failure(struct conns *conns, const struct lustre_failure_record *record);

/* Add the connection that a QP's or CQ's event is about, if it was seen being made. */
void conns_describe_queue(struct conns *conns, const struct async_record *record,
			  struct lnd_event *ev);

#endif
