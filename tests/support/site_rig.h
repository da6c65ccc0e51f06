/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The rig as a routed site. The client is on o2ib, and the server on o2ib1. */
#ifndef TESTS_SITE_RIG_H
#define TESTS_SITE_RIG_H

#include "tests/support/core_rig.h"

enum { ROUTER = THIRD, OTHER_ROUTER = FOURTH };
enum { NEAR, FAR };

int add_route(int host, uint32_t net, lnd_nid_t gateway, uint32_t hops, uint32_t priority);
uint32_t net_of(int side);
void router_start(int host, const char *settings);
void server_start(void);
void site_start(const char *client_settings, const char *router_settings);
void add_other_router(uint32_t hops, uint32_t priority);
/* Its device still acknowledges, as that of a stopped process does. */
void host_freeze(int host);

/* As xfer_new() and xfer_start(), from the client to the server. */
struct xfer *far_new(enum lnd_op_type type, uint32_t size);
struct xfer *far_send(struct xfer *xfer);
struct xfer *far_start(enum lnd_op_type type, uint32_t size);
/* That many checked transfers, one after another. */
void exchange(int count);

#endif
