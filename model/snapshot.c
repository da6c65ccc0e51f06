// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "model/snapshot.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

void snapshot_free(struct snapshot *snapshot)
{
	rdma_ports_free(&snapshot->ports);
	free(snapshot->nis);
	free(snapshot->peer_nis);
	free(snapshot->routes);
	free(snapshot->gateways);
	free(snapshot->buffers);
	free(snapshot->counters);
	*snapshot = (struct snapshot){ 0 };
}

const struct ni_state *snapshot_ni(const struct snapshot *snapshot, lnd_nid_t nid)
{
	for (size_t i = 0; i < snapshot->ni_count; i++)
		if (snapshot->nis[i].nid == nid)
			return &snapshot->nis[i];
	return NULL;
}

/* An array is full when its count is 0 or a power of two. */
static void *with_room(void *array, size_t count, size_t size)
{
	char *roomy = count & (count - 1) ? array : reallocarray(array, 2 * count + 1, size);

	if (roomy)
		memset(roomy + count * size, 0, size);
	return roomy;
}

#define APPEND(array, count)                                             \
	({                                                               \
		void *roomy = with_room(array, count, sizeof(*(array))); \
		roomy ? &((array) = roomy)[(count)++] : NULL;            \
	})

struct ni_state *snapshot_add_ni(struct snapshot *snapshot)
{
	return APPEND(snapshot->nis, snapshot->ni_count);
}

struct peer_ni_state *snapshot_add_peer_ni(struct snapshot *snapshot)
{
	return APPEND(snapshot->peer_nis, snapshot->peer_ni_count);
}

struct route_state *snapshot_add_route(struct snapshot *snapshot)
{
	return APPEND(snapshot->routes, snapshot->route_count);
}

struct gateway_state *snapshot_add_gateway(struct snapshot *snapshot)
{
	return APPEND(snapshot->gateways, snapshot->gateway_count);
}

struct buffer_state *snapshot_add_buffers(struct snapshot *snapshot)
{
	return APPEND(snapshot->buffers, snapshot->buffer_count);
}

struct counter_state *snapshot_add_counter(struct snapshot *snapshot)
{
	return APPEND(snapshot->counters, snapshot->counter_count);
}

struct rdma_port *snapshot_add_port(struct snapshot *snapshot)
{
	return APPEND(snapshot->ports.ports, snapshot->ports.count);
}

const char *buffer_size_name(enum buffer_size size)
{
	return (const char *const[]){ "tiny", "small", "large" }[size];
}

lnd_nid_t snapshot_read_nid(struct snapshot *snapshot, const char *text, uint32_t line)
{
	lnd_nid_t nid;

	if (!nid_parse(text, &nid, snapshot->unread ? NULL : &snapshot->first_unread))
		return nid == LND_NID_LO ? 0 : nid;
	if (!snapshot->unread++)
		snapshot->first_unread_line = line;
	return 0;
}

int snapshot_check_whole(const struct snapshot *snapshot, struct lnd_error *why)
{
	if (!snapshot->unread)
		return snapshot->gap.text[0] ? lnd_fail(why, -EINVAL, "%s", snapshot->gap.text) : 0;
	return lnd_fail(why, -EINVAL, "an entry is left out for its NID, first on line %u: %s",
			snapshot->first_unread_line, snapshot->first_unread.text);
}

bool snapshot_has_busy_peer(const struct snapshot *snapshot)
{
	for (size_t i = 0; i < snapshot->peer_ni_count; i++)
		if (peer_ni_is_busy(&snapshot->peer_nis[i]))
			return true;
	return false;
}

static bool has_active_netdev(const struct rdma_ports *ports, const char *netdev)
{
	for (size_t i = 0; i < ports->count; i++)
		if (*netdev && !strcmp(ports->ports[i].netdev, netdev))
			return ports->ports[i].active &&
			       ports->ports[i].addr_count < RDMA_PORT_ADDRS;
	return false;
}

void snapshot_join_ports(struct snapshot *snapshot)
{
	for (size_t i = 0; i < snapshot->ni_count; i++) {
		struct ni_state *ni = &snapshot->nis[i];
		const struct rdma_port *port =
			rdma_port_of_addr(&snapshot->ports, nid_ipv4(ni->nid));

		if (!nid_is_o2ib(ni->nid) || !nid_ipv4(ni->nid))
			continue;
		if (port)
			ni->port_up = tri_of(port->active);
		else
			ni->lost_address = has_active_netdev(&snapshot->ports, ni->netdev);
	}
}

enum tri ni_is_usable(const struct ni_state *ni)
{
	if (ni->status == TRI_FALSE || ni->fatal == TRI_TRUE || ni->port_up == TRI_FALSE)
		return TRI_FALSE;
	/* Before 2.15 the status ignores a dead link, so it is no evidence alone. */
	if (ni->fatal == TRI_UNKNOWN && ni->port_up == TRI_UNKNOWN)
		return TRI_UNKNOWN;
	return ni->status;
}

enum ni_trouble ni_why_down(const struct ni_state *ni)
{
	if (ni->fatal == TRI_TRUE || ni->port_up == TRI_FALSE)
		return ni->lost_address ? NI_TROUBLE_ADDRESS : NI_TROUBLE_LINK;
	if (ni->status != TRI_FALSE || ni->fatal == TRI_UNKNOWN || !ni->health.known)
		return NI_TROUBLE_UNKNOWN;
	if (ni->health.value < FULL_HEALTH)
		return NI_TROUBLE_HEALTH;
	return ni->on_router == TRI_TRUE ? NI_TROUBLE_SILENCE : NI_TROUBLE_STUCK;
}
