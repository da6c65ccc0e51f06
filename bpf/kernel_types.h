/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The members in KERNEL_FIELDS, for CO-RE to find in the running kernel's module BTF. */
#ifndef BPF_KERNEL_TYPES_H
#define BPF_KERNEL_TYPES_H

#include "bpf/records.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct ib_device {
	char name[DEVICE_NAME_CHARS];
};

struct ib_qp {
	__u32 qp_num;
};

/* An enum must be declared as one, or its member does not relocate. */
enum ib_event_type { IB_EVENT_CQ_ERR };
enum rdma_cm_event_type { RDMA_CM_EVENT_ADDR_RESOLVED };

struct ib_event {
	struct ib_device *device;
	union {
		__u32 port_num;
	} element;
	enum ib_event_type event;
};

struct any_sockaddr {
	__u16 family;
};

struct rdma_addr {
	struct any_sockaddr src_addr;
	struct any_sockaddr dst_addr;
};

struct rdma_route {
	struct rdma_addr addr;
};

struct rdma_cm_id {
	struct ib_device *device;
	void *context;
	struct ib_qp *qp;
	struct rdma_route route;
};

struct rdma_conn_param {
	const void *private_data;
	__u8 private_data_len;
	__u32 qp_num;
};

struct rdma_cm_event {
	enum rdma_cm_event_type event;
	int status;
	union {
		struct rdma_conn_param conn;
	} param;
};

struct ib_mad_agent {
	struct ib_device *device;
};

struct ib_mad_send_buf {
	void *mad;
	struct ib_mad_agent *mad_agent;
};

struct ib_mad_recv_buf {
	void *mad;
};

struct ib_mad_recv_wc {
	struct ib_mad_recv_buf recv_buf;
};

#pragma clang attribute pop

#endif
