/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Rails on ofi, each on a transport of its own, as NIs of different nodes are. */
#ifndef TESTS_PROVIDER_RAILS_H
#define TESTS_PROVIDER_RAILS_H

#include <lnd/transport.h>

struct lone_rail {
	struct lnd_transport *tp;
	struct lnd_rail *rail;
	struct lnd_error why;
};

/* @key may be NULL. Failure leaves nothing open. Any thread may call these. */
int lone_rail_open(struct lone_rail *lone, lnd_nid_t nid, const char *key);
void lone_rail_close(struct lone_rail *lone, bool broken);

/*
 * Go on in a network namespace of our own, where this is true: 192.0.2.1 to .8 are on
 * one interface; 192.0.2.9 and 198.51.100.1 to .8 are on another. Exits with 77 where it cannot.
 */
void enter_two_interfaces(char **argv);

static inline lnd_nid_t interface_nid(int interface, uint32_t host)
{
	return lnd_nid_make(LND_NET_O2IB << 16, (interface ? 0xc6336400 : 0xc0000200) | host);
}

#endif
