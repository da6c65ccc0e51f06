// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "loader/trace/prefilter.h"

#include "model/event.h"

#include <bpf/bpf.h>
#include <string.h>

static bool octet_allows(const uint8_t bits[32], unsigned int value)
{
	return bits[value / 8] >> value % 8 & 1;
}

/* The least span of addresses that holds all of @range. */
static struct addr_range hull_of(const struct nid_range *range)
{
	struct addr_range hull = { 0 };

	for (int i = 0; i < 4; i++) {
		unsigned int low = 0;
		unsigned int high = UINT8_MAX;

		while (low < UINT8_MAX && !octet_allows(range->octets[i], low))
			low++;
		while (high > low && !octet_allows(range->octets[i], high))
			high--;
		hull.first = hull.first << 8 | low;
		hull.last = hull.last << 8 | high;
	}
	if (range->first > hull.first)
		hull.first = range->first;
	if (range->last < hull.last)
		hull.last = range->last;
	return hull;
}

/* Ranges beyond those that fit widen the last. */
static void set_ranges(struct shared_state *state, const struct nidset *nids)
{
	struct addr_range *last = &state->ranges[MAX_ADDR_RANGES - 1];

	state->range_count = 0;
	for (size_t i = 0; i < nids->count; i++) {
		struct addr_range hull = hull_of(&nids->ranges[i]);

		if (state->range_count < MAX_ADDR_RANGES) {
			state->ranges[state->range_count++] = hull;
			continue;
		}
		if (hull.first < last->first)
			last->first = hull.first;
		if (hull.last > last->last)
			last->last = hull.last;
	}
}

void prefilter_set(struct shared_state *state, const struct event_filter *filter, bool stats)
{
	state->unwanted_codes = 0;
	for (uint32_t code = 0; code < ASYNC_CODE_BITS; code++) {
		struct lnd_event ev;

		lnd_event_init_async(&ev, code, 0);
		if (!filter_passes_kind(filter, ev.kind))
			state->unwanted_codes |= 1ULL << code;
	}
	for (uint32_t kind = 0; kind < PROCESS_KIND_BITS; kind++)
		state->unwanted_kinds[kind] =
			!filter_passes_kind(filter, kind) || (!stats && kind_is_statistic(kind));
	set_ranges(state, &filter->nids);
}

static bool is_named(const struct event_filter *filter, const struct rdma_port *port)
{
	for (size_t i = 0; i < filter->device_count; i++)
		if (!strcmp(filter->devices[i].name, port->device) ||
		    rdma_port_has_netdev(port, filter->devices[i].name))
			return true;
	return !filter->device_count;
}

static bool has_addr_in_range(const struct shared_state *state, const struct rdma_port *port)
{
	for (size_t i = 0; i < port->addr_count; i++)
		if (addr_may_pass(state, port->addrs[i].ipv4))
			return true;
	return !state->range_count;
}

uint32_t prefilter_mute(const struct shared_state *state, const struct event_filter *filter,
			const struct rdma_ports *ports, const char *device)
{
	bool named = false;
	bool in_range = false;

	for (size_t i = 0; i < ports->count; i++) {
		if (strcmp(ports->ports[i].device, device) != 0)
			continue;
		named = named || is_named(filter, &ports->ports[i]);
		in_range = in_range || has_addr_in_range(state, &ports->ports[i]);
	}
	if (!named)
		return MUTE_PORTS | MUTE_CONNECTIONS;
	/* A connection may still match by its peer. */
	return in_range ? 0 : MUTE_PORTS;
}

static void unmute_absent(const struct rdma_ports *ports, int fd)
{
	char name[DEVICE_NAME_CHARS];
	char next[DEVICE_NAME_CHARS];
	bool more = bpf_map_get_next_key(fd, NULL, next) == 0;

	while (more) {
		memcpy(name, next, sizeof(name));
		more = bpf_map_get_next_key(fd, name, next) == 0;
		if (!rdma_port_named(ports, name, 0))
			bpf_map_delete_elem(fd, name);
	}
}

void prefilter_mute_devices(struct shared_state *state, const struct event_filter *filter,
			    const struct rdma_ports *ports, int fd)
{
	unmute_absent(ports, fd);
	for (size_t i = 0; i < ports->count; i++) {
		uint32_t mute = prefilter_mute(state, filter, ports, ports->ports[i].device);
		char name[DEVICE_NAME_CHARS] = { 0 };

		memcpy(name, ports->ports[i].device, strlen(ports->ports[i].device));
		bpf_map_update_elem(fd, name, &mute, BPF_ANY);
	}
	state->mutes_devices = true;
}
