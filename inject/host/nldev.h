/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The RDMA core's netlink interface, as rdma(8) uses it. Errors are -errno. */
#ifndef INJECT_HOST_NLDEV_H
#define INJECT_HOST_NLDEV_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

bool nldev_is_rxe(const char *device);
int nldev_add_rxe(const char *device, const char *netdev);

/* This waits, beyond the reach of any signal, until nothing has @device open. */
int nldev_delete(const char *device);

/* Gets a process, or 0 and the name of a kernel module. Returns 0, or -errno to stop. */
typedef int nldev_owner_fn(void *ctx, pid_t pid, const char *module);

/* Name the owner of each protection domain and connection id on @device. */
int nldev_each_owner(const char *device, nldev_owner_fn *each, void *ctx);

struct nldev_connection {
	const char *module;
	uint32_t id, qp, port;
	uint32_t peer_ipv4; /* in host order; 0 if its address is of another kind */
};

typedef int nldev_connection_fn(void *ctx, const struct nldev_connection *connection);

/* Name each connection that a kernel module has, or is making, on @device. */
int nldev_each_connection(const char *device, nldev_connection_fn *each, void *ctx);

#endif
