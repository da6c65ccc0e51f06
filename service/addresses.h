/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* This host's IPv4 addresses that could be a node's, best first. All are in host order. */
#ifndef SERVICE_ADDRESSES_H
#define SERVICE_ADDRESSES_H

#include <lnd/base.h>

#define MAX_ADDRESSES 256

struct addresses {
	size_t count;
	uint32_t at[MAX_ADDRESSES];
};

/* Those of interfaces that are up, without loopback's. */
void addresses_to_listen_on(struct addresses *out);

/*
 * Those on @peer's subnet, and then those of the interface that routes to it; never @peer
 * itself. For a peer on loopback, loopback addresses that no other process would pick.
 */
void addresses_to_dial_from(uint32_t peer, struct addresses *out);

#endif
