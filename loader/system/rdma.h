/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* This machine's RDMA ports, with their network interfaces and addresses, from sysfs. */
#ifndef LOADER_SYSTEM_RDMA_H
#define LOADER_SYSTEM_RDMA_H

#include "model/ports.h"

/* Take a snapshot, which is empty on a machine without RDMA. Returns 0 or -errno. */
int rdma_ports_read(struct rdma_ports *out, struct lnd_error *why);

#endif
