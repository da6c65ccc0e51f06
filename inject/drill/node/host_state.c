// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Questions about a host, answered from what its agent last said. */
#include "inject/drill/hosts.h"
#include "model/nid.h"
#include "util/units.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>

#define STALE_TICK_NS (3 * LND_SEC)

static struct json_object *rail_in(struct json_object *message, lnd_nid_t nid)
{
	struct json_object *rail;

	MESSAGE_EACH(rail, message, "rails")
	if (message_nid(rail, "nid") == nid)
		break;
	return rail;
}

static uint64_t time_of(const struct run_host *host, struct json_object *message, const char *key)
{
	return message ? agent_time(host->agent, message_number(message, key)) : 0;
}

uint64_t host_rail_bytes(const struct run_host *host, lnd_nid_t nid)
{
	struct reading bytes = message_reading(rail_in(host->tick, nid), "bytes");

	if (!bytes.known || host->is_lost ||
	    time_of(host, host->tick, "tick") + STALE_TICK_NS < clock_ns(CLOCK_REALTIME))
		return RAIL_NOT_KNOWN;
	return bytes.value;
}

bool host_await_state(struct run_host *host)
{
	uint64_t now = clock_ns(CLOCK_REALTIME);
	uint64_t since = MAX(now - AGENT_STATE_NS, host->changed);

	while (time_of(host, host->state, "state") < since && !host->is_lost &&
	       !run_is_stopped(host->run)) {
		if (clock_ns(CLOCK_REALTIME) > now + AGENT_LEASE_NS)
			run_fail(host->run, -EIO, "the LNet of %s does not tell its state",
				 agent_name(host->agent));
		hosts_listen(host->run, 100);
	}
	return !host->is_lost && !host->run->error;
}

/* Returns whether that is known. */
static bool look_at_rail(const struct member *member, size_t index, struct ni_look *look)
{
	struct json_object *rail = rail_in(member->host->state, member_nid(member, index));
	struct reading health = message_reading(rail, "health");

	*look = (struct ni_look){ message_tri(rail, "up") == TRI_TRUE, health.known,
				  .is_stuck = message_tri(rail, "stuck") == TRI_TRUE,
				  .health = health.value };
	/* An NI that a whole reading lacks has been removed. */
	return rail ? message_tri(rail, "up") != TRI_UNKNOWN :
		      !*message_text(member->host->state, "gap");
}

void host_look(struct member *member, size_t first, size_t end, struct ni_look *looks)
{
	bool is_there = host_await_state(member->host);

	for (size_t rail = first; rail < end; rail++) {
		looks[rail] = (struct ni_look){ .is_unknown = true };
		if (is_there && !look_at_rail(member, rail, &looks[rail]))
			run_fail(member->run, -EIO,
				 "cannot tell whether %s has a link; see 'lndtrace doctor' on %s",
				 nid_str(member_nid(member, rail)).text,
				 agent_name(member->host->agent));
	}
}

bool host_look_at_routes(struct member *member, const struct member *gateway, enum tri *up)
{
	struct json_object *route;
	bool has_any = false;

	*up = TRI_UNKNOWN;
	if (!host_await_state(member->host))
		return true;
	MESSAGE_EACH(route, member->host->state, "routes")
	{
		for (size_t rail = 0; rail < gateway->spec->nid_count; rail++) {
			if (message_nid(route, "gateway") != member_nid(gateway, rail))
				continue;
			if (!has_any || *up == TRI_TRUE)
				*up = message_tri(route, "up");
			has_any = true;
		}
	}
	return has_any;
}

static bool is_still_up(const struct run_host *host, struct json_object *before)
{
	struct json_object *route;

	MESSAGE_EACH(route, host->state, "routes")
	if (message_nid(route, "gateway") == message_nid(before, "gateway") &&
	    message_number(route, "net") == message_number(before, "net"))
		break;
	return message_tri(route, "up") == TRI_TRUE;
}

/* A route that was down before the drill is no concern of it. */
static bool has_its_routes(const struct member *member, struct lnd_error *what)
{
	struct json_object *route;

	MESSAGE_EACH(route, member->host->first_state, "routes")
	if (message_tri(route, "up") == TRI_TRUE && !is_still_up(member->host, route))
		return !lnd_fail(what, -1, "the route of %s to %s through %s is down",
				 member->party.name, net_str(message_number(route, "net")).text,
				 nid_str(message_nid(route, "gateway")).text);
	return true;
}

bool host_has_recovered(const struct member *member, uint64_t since, struct lnd_error *what)
{
	const struct run_host *host = member->host;
	struct json_object *sick = message_item(host->state, "sick", 0);
	const char *name = member->party.name, *gap = message_text(host->state, "gap");
	struct ni_look look;

	if (member->spec->kind != DRILL_NODE_KERNEL)
		return true;
	if (time_of(host, host->state, "state") < since ||
	    !message_part(host->state, "sick", json_type_array) || *gap)
		return !lnd_fail(what, -1, "the state of %s is not known%s%s", name,
				 *gap ? ": " : "", gap);
	for (size_t rail = 0; rail < member->spec->nid_count; rail++) {
		if (!look_at_rail(member, rail, &look))
			return !lnd_fail(what, -1, "whether %s on %s is up is not known",
					 nid_str(member_nid(member, rail)).text, name);
		if (!ni_look_is_well(&look, member, rail, what))
			return false;
	}
	if (sick)
		return !lnd_fail(what, -1, "%s gives its peer %s health %" PRIu64, name,
				 nid_str(message_nid(sick, "nid")).text,
				 message_number(sick, "health"));
	if (host->stalls)
		return !lnd_fail(what, -1, "messages of %s to %s are stalled", name,
				 nid_str(host->stalled_peer).text);
	return has_its_routes(member, what);
}
