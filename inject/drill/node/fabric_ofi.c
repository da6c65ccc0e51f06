// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * Drills over libfabric. Unless a node is external, a.b.c.d becomes 127.n.c.d on a free port, and
 * events are turned back. Loopback is one device with no counters by address, so a tap on each
 * transport gives every address a device of its own, and counts what is sent.
 */
#include "inject/drill/node/realtime.h"

#include <arpa/inet.h>
#include <byteswap.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define MOST_PREFIXES 254
#define LOOPBACK      127U
#define SERVICES      2

struct tap {
	struct lnd_transport_ops ops; /* first: a tapped transport points here */
	const struct lnd_transport_ops *real;
	struct member *member;
	struct lnd_rail *rails[LND_MAX_NIS];
	uint64_t bytes[LND_MAX_NIS];
};

struct ofi_world {
	struct realtime base;
	struct tap *taps; /* one for each member */
	bool is_mapped;
	uint16_t services[SERVICES];
	int reservations[SERVICES];	  /* sockets that keep those ports from other runs */
	uint16_t prefixes[MOST_PREFIXES]; /* a.b, for n from 1 */
	size_t prefix_count;
};

static size_t find_prefix(const struct ofi_world *world, lnd_nid_t nid)
{
	size_t i = 0;

	while (i < world->prefix_count && world->prefixes[i] != lnd_nid_addr(nid) >> 16)
		i++;
	return i;
}

static lnd_nid_t with_prefix(lnd_nid_t nid, uint32_t prefix)
{
	return lnd_nid_make(lnd_nid_net(nid), prefix << 16 | (uint16_t)nid);
}

static lnd_nid_t ofi_wire_nid(const struct run *run, lnd_nid_t nid)
{
	const struct ofi_world *world = run->world;

	return world->is_mapped ? with_prefix(nid, LOOPBACK << 8 | (find_prefix(world, nid) + 1)) :
				  nid;
}

static lnd_nid_t drill_nid(const struct ofi_world *world, lnd_nid_t nid)
{
	uint32_t n = (lnd_nid_addr(nid) >> 16) - (LOOPBACK << 8);

	return n - 1 < world->prefix_count ? with_prefix(nid, world->prefixes[n - 1]) : nid;
}

static void unmap_text(const struct ofi_world *world, const char *text, char *out, size_t size)
{
	size_t used = 0;

	for (bool starts = true; *text && used + sizeof("255.255") < size;) {
		char *end = NULL;
		size_t n = starts && !strncmp(text, "127.", 4) ? strtoul(text + 4, &end, 10) : 0;

		if (n - 1 < world->prefix_count && *end == '.') {
			used += (size_t)sprintf(out + used, "%u.%u", world->prefixes[n - 1] >> 8,
						world->prefixes[n - 1] & 0xffU);
			text = end;
		}
		starts = !strchr("0123456789.", *text);
		out[used++] = *text++;
	}
	out[used] = '\0';
}

static void ofi_event(struct run *run, const struct lnd_event *wire)
{
	const struct ofi_world *world = run->world;
	const struct lnd_field_info *info;
	struct lnd_event ev = *wire;

	for (size_t i = 0; world->is_mapped && (info = lnd_field_at(i)); i++) {
		void *value = (char *)&ev + info->offset;
		char text[2 * LND_FIELD_CHARS];

		if (!lnd_event_has(&ev, info->field) || info->field == LND_FIELD_device)
			continue;
		if (info->type == LND_TYPE_NID)
			*(lnd_nid_t *)value = drill_nid(world, *(lnd_nid_t *)value);
		if (info->type != LND_TYPE_TEXT && info->type != LND_TYPE_LIST)
			continue;
		unmap_text(world, value, text, sizeof(text));
		lnd_event_set_text(&ev, info->field, text);
	}
	realtime_event(run, &ev);
}

static struct tap *tap_of(const struct lnd_transport *tp)
{
	return (struct tap *)tp->ops;
}

/* The tap of the member that has @nid, which is the drill's, or NULL. */
static struct tap *tap_with(struct run *run, lnd_nid_t nid, size_t *rail)
{
	const struct ofi_world *world = run->world;
	uint32_t index;
	const struct drill_node *node = drill_node_with(run->drill, nid, &index, rail);

	return node ? &world->taps[node->first_member + index] : NULL;
}

static int tap_rail_open(struct lnd_transport *tp, const struct lnd_rail_req *req, bool listen,
			 struct lnd_rail **rail, struct lnd_error *why)
{
	struct tap *tap = tap_of(tp);
	struct run *run = tap->member->run;
	int err = tap->real->rail_open(tp, req, listen, rail, why);

	for (size_t i = 0; !err && i < tap->member->spec->nid_count; i++) {
		if (ofi_wire_nid(run, member_nid(tap->member, i)) == req->nid)
			tap->rails[i] = *rail;
		else if (tap->rails[i] == *rail)
			tap->rails[i] = NULL;
	}
	return err;
}

static int tap_rail_query(struct lnd_transport *tp, struct lnd_rail *rail,
			  struct lnd_rail_state *state)
{
	struct tap *tap = tap_of(tp);
	const struct drill_node *spec = tap->member->spec;
	int err = tap->real->rail_query(tp, rail, state);
	struct lnd_nid_text first;
	size_t index = 0;

	while (index < spec->nid_count && tap->rails[index] != rail)
		index++;
	if (err || index == spec->nid_count)
		return err;
	first = lnd_nid_str(member_nid(tap->member, spec->device_of[index]));
	snprintf(state->device, sizeof(state->device), "lo-%.*s", (int)strcspn(first.text, "@"),
		 first.text);
	state->netdev[0] = '\0';
	state->port = 0;
	for (size_t i = 0; i <= index; i++)
		state->port += spec->device_of[i] == spec->device_of[index];
	return 0;
}

static int tap_send(struct lnd_transport *tp, struct lnd_ep *ep, const struct lnd_send *send)
{
	struct run *run = tap_of(tp)->member->run;
	const struct lnd_msg *msg = send->msg;
	const lnd_nid_t ends[] = { msg->src_nid, msg->dst_nid };
	uint64_t bytes = send->len;

	for (uint32_t i = 0; i < send->write_count; i++)
		bytes += send->writes[i].len;
	for (size_t i = 0; run->rails && i < 2; i++) {
		lnd_nid_t nid = msg->magic == LND_MSG_MAGIC ? ends[i] : bswap_64(ends[i]);
		size_t rail;
		struct tap *tap = tap_with(run, drill_nid(run->world, nid), &rail);

		if (tap)
			tap->bytes[rail] += bytes;
	}
	return tap_of(tp)->real->send(tp, ep, send);
}

static int ofi_transport(struct member *member, struct lnd_transport **out)
{
	struct ofi_world *world = member->run->world;
	struct tap *tap = &world->taps[member - member->run->members];

	if (realtime_transport(member->run, "ofi", out))
		return member->run->error;
	tap->member = member;
	tap->real = (*out)->ops;
	tap->ops = *tap->real;
	tap->ops.send = tap_send;
	if (world->is_mapped) {
		tap->ops.rail_open = tap_rail_open;
		tap->ops.rail_query = tap_rail_query;
	}
	(*out)->ops = &tap->ops;
	return 0;
}

static uint64_t ofi_rail_bytes(struct run *run, lnd_nid_t nid)
{
	size_t rail = 0;
	const struct tap *tap = tap_with(run, nid, &rail);

	/* Only sends are tapped, and an external node's are made elsewhere. */
	for (const struct drill_traffic *t = run->drill->traffic;
	     t < run->drill->traffic + run->drill->traffic_count; t++)
		if (t->from == tap->member->spec && t->op == FLOW_GET && !t->to->ops->is_in_process)
			return RAIL_NOT_KNOWN;
	return tap->bytes[rail];
}

static enum drill_way ofi_choose_way(struct run *run, const struct drill_step *step)
{
	if (step->via > DRILL_VIA_PROCESS || step->fault.kind == LND_FAULT_NONE)
		run_fail(run, -EOPNOTSUPP,
			 "line %u needs a fault from outside the process, which ofi does not have",
			 step->line);
	return DRILL_VIA_PROCESS;
}

/* A node that the drill puts on another port than the first node's stays on another. */
static void ofi_tune(const struct run *run, struct lnd_tunables *tunables)
{
	const struct ofi_world *world = run->world;

	if (world->is_mapped)
		tunables->service =
			world->services[tunables->service != run->drill->nodes->tunables.service];
}

static int reserve_port(struct run *run, int *fd, uint16_t *port)
{
	struct sockaddr_in addr = { .sin_family = AF_INET,
				    .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	socklen_t len = sizeof(addr);

	*fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (*fd < 0 || bind(*fd, (struct sockaddr *)&addr, len) ||
	    getsockname(*fd, (struct sockaddr *)&addr, &len))
		return run_fail(run, -EIO, "cannot get a port on loopback: %m");
	*port = ntohs(addr.sin_port);
	return 0;
}

static int map_addresses(struct run *run, struct ofi_world *world)
{
	for (uint32_t i = 0; i < run->drill->member_count; i++) {
		for (size_t rail = 0; rail < run->members[i].spec->nid_count; rail++) {
			lnd_nid_t nid = member_nid(&run->members[i], rail);

			if (find_prefix(world, nid) < world->prefix_count)
				continue;
			if (world->prefix_count == MOST_PREFIXES)
				return run_fail(run, -EOPNOTSUPP,
						"loopback has room for only %d /16 networks",
						MOST_PREFIXES);
			world->prefixes[world->prefix_count++] = lnd_nid_addr(nid) >> 16;
		}
	}
	for (size_t i = 0; i < SERVICES && !run->error; i++)
		reserve_port(run, &world->reservations[i], &world->services[i]);
	return run->error;
}

static int ofi_open(struct run *run)
{
	struct ofi_world *world;

	if (realtime_open(run, sizeof(*world)))
		return run->error;
	world = run->world;
	for (size_t i = 0; i < SERVICES; i++)
		world->reservations[i] = -1;
	world->is_mapped = true;
	for (size_t i = 0; i < run->drill->node_count; i++) {
		const struct drill_node *node = &run->drill->nodes[i];

		if (node->ops->has_agent)
			return run_fail(run, -EOPNOTSUPP,
					"%s is a kernel LNet, which takes --on verbs", node->name);
		world->is_mapped &= node->ops->is_in_process;
	}
	world->taps = run_alloc(run, run->drill->member_count, sizeof(*world->taps));
	return world->taps && world->is_mapped ? map_addresses(run, world) : run->error;
}

static void ofi_close(struct run *run)
{
	struct ofi_world *world = run->world;

	if (!world)
		return;
	for (size_t i = 0; i < SERVICES; i++)
		if (world->reservations[i] >= 0)
			close(world->reservations[i]);
	free(world->taps);
	realtime_close(run);
}

const struct fabric drill_ofi_fabric = {
	REALTIME_OPS,
	.open = ofi_open,
	.close = ofi_close,
	.transport = ofi_transport,
	.rail_bytes = ofi_rail_bytes,
	.choose_way = ofi_choose_way,
	.wire_nid = ofi_wire_nid,
	.tune = ofi_tune,
	.event = ofi_event,
};
