// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "tests/support/site_rig.h"

int add_route(int host, uint32_t net, lnd_nid_t gateway, uint32_t hops, uint32_t priority)
{
	const struct lnd_route route = { sizeof(route), gateway, net, hops, priority };

	return lnd_route_add(rig.hosts[host].node, &route, NULL);
}

uint32_t net_of(int side)
{
	return lnd_nid_net(nid_of(CLIENT, side));
}

void router_start(int host, const char *settings)
{
	assert_int_equal(lnd_node_set_forwarding(host_start(host, 2, settings), true), 0);
}

void server_start(void)
{
	assert_int_equal(lnd_ni_add(host_start(SERVER, 0, ""), nid_of(SERVER, FAR), NULL, NULL), 0);
	assert_int_equal(add_route(SERVER, net_of(NEAR), nid_of(ROUTER, FAR), 1, 0), 0);
}

void site_start(const char *client_settings, const char *router_settings)
{
	router_start(ROUTER, router_settings);
	server_start();
	host_start(CLIENT, 1, client_settings);
	assert_int_equal(add_route(CLIENT, net_of(FAR), nid_of(ROUTER, NEAR), 1, 0), 0);
}

void add_other_router(uint32_t hops, uint32_t priority)
{
	router_start(OTHER_ROUTER, "");
	assert_int_equal(add_route(CLIENT, net_of(FAR), nid_of(OTHER_ROUTER, NEAR), hops, priority),
			 0);
	assert_int_equal(add_route(SERVER, net_of(NEAR), nid_of(OTHER_ROUTER, FAR), hops, priority),
			 0);
}

void host_freeze(int host)
{
	rig.hosts[host].tp->ops->drive(rig.hosts[host].tp, NULL, NULL);
}

struct xfer *far_new(enum lnd_op_type type, uint32_t size)
{
	struct xfer *xfer = xfer_new(SERVER, type, size);

	xfer->op.peer = nid_of(SERVER, FAR);
	return xfer;
}

struct xfer *far_send(struct xfer *xfer)
{
	xfer_offer(xfer, SERVER);
	assert_int_equal(xfer_send(xfer, CLIENT), 0);
	return xfer;
}

struct xfer *far_start(enum lnd_op_type type, uint32_t size)
{
	return far_send(far_new(type, size));
}

void exchange(int count)
{
	while (count--) {
		struct xfer *xfer = far_start(count % 2 ? LND_OP_GET : LND_OP_PUT, 8 * KIB);

		run_for(5 * LND_MSEC);
		assert_delivered(xfer);
	}
}
