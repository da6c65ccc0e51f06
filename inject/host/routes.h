/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What depends on a network interface, or on a VLAN, bond or partition above it. */
#ifndef INJECT_HOST_ROUTES_H
#define INJECT_HOST_ROUTES_H

#include <lnd/base.h>
#include <stdbool.h>

/*
 * Whether a connection between these IPv4 or IPv6 addresses may depend on @netdev: that has @near,
 * or this host has, and its route to @far leaves by it.
 */
bool routes_carry(const char *netdev, const char *near, const char *far);

/* -EBUSY if @netdev carries the default route, or the SSH connection that this process is under. */
int routes_refuse_lifeline(const char *netdev, struct lnd_error *why);

/* The routes, IPv6 addresses and static neighbours that an interface loses when it goes down. */
struct saved_routes {
	uint32_t len;
	char messages[256 * 1024];
};

int routes_save(const char *netdev, struct saved_routes *saved, struct lnd_error *why);

/* Put back those that are missing. It tries all, and reports one that fails. */
int routes_restore(struct saved_routes *saved, struct lnd_error *why);

#endif
