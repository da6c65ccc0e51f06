// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "readers/state_events.h"

#include "readers/lnet/failure.h"
#include "readers/lnet/value.h"
#include "util/text.h"

#include <assert.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Whose a counter is: an NI's, a peer NI's, or with neither the node's. */
struct owner {
	lnd_nid_t nid, peer;
	uint32_t line;
};

static const char *const states[] = { [TRI_FALSE] = "down", [TRI_TRUE] = "up" };

__attribute__((format(printf, 5, 6))) static struct lnd_event *
add(struct state_events *out, enum lnd_event_kind kind, const char *cause,
    const struct owner *owner, const char *format, ...)
{
	struct state_event *item = &out->items[out->count++];
	lnd_nid_t whose = owner->nid ?: owner->peer;
	int len = whose ? snprintf(item->text, sizeof(item->text), "nid: %s", nid_str(whose).text) :
			  0;
	va_list args;

	assert(out->count <= STATE_MAX_EVENTS);
	va_start(args, format);
	if (whose && *format)
		len = (int)(stpcpy(item->text + len, ", ") - item->text);
	vsnprintf(item->text + len, sizeof(item->text) - len, format, args);
	va_end(args);
	item->line = owner->line;
	lnd_event_init(&item->event, kind);
	LND_EVENT_SET_TEXT(&item->event, cause, cause);
	if (owner->nid)
		LND_EVENT_SET(&item->event, nid, owner->nid);
	if (owner->peer)
		LND_EVENT_SET(&item->event, peer, owner->peer);
	return &item->event;
}

static struct lnd_event *add_counter(struct state_events *out, const struct owner *owner,
				     const char *cause, const char *name, uint64_t count)
{
	struct lnd_event *ev = add(out, LND_EV_COUNTER, cause, owner, "%s: %" PRIu64, name, count);

	LND_EVENT_SET_TEXT(ev, name, name);
	LND_EVENT_SET(ev, count, count);
	return ev;
}

static void add_failures(struct state_events *out, const struct owner *owner, struct reading drops,
			 struct reading timeouts, struct reading errors)
{
	if (drops.known && drops.value > 0)
		add_counter(out, owner, "drops", "drops", drops.value);
	if (timeouts.known && timeouts.value > 0)
		add_counter(out, owner, "timeouts", "timeouts", timeouts.value);
	if (errors.known && errors.value > 0)
		add_counter(out, owner, "errors", "errors", errors.value);
}

/* Credits fall below zero by one for each message that waits. */
static void add_waits(struct state_events *out, const struct owner *owner, const char *what,
		      struct reading now, struct reading least)
{
	char name[64];

	if (now.known && now.value < 0) {
		snprintf(name, sizeof(name), "now waiting for %s", what);
		add_counter(out, owner, "waiting", name, -(uint64_t)now.value);
	}
	if (least.known && least.value < 0) {
		snprintf(name, sizeof(name), "most waiting for %s", what);
		add_counter(out, owner, "queued", name, -(uint64_t)least.value);
	}
}

static bool is_degraded(struct reading health)
{
	return health.known && health.value >= 0 && health.value < FULL_HEALTH;
}

static void describe_ni(const struct ni_state *ni, struct state_events *out)
{
	static const char *const causes[] = {
		[NI_TROUBLE_UNKNOWN] = "snapshot",   [NI_TROUBLE_LINK] = "snapshot",
		[NI_TROUBLE_HEALTH] = "health-lost", [NI_TROUBLE_SILENCE] = "net-silent",
		[NI_TROUBLE_STUCK] = "status-stuck", [NI_TROUBLE_ADDRESS] = "addr-lost",
	};
	static const char *const flags[] = { "", ", fatal_error: 0", ", fatal_error: 1" };
	struct owner owner = { .nid = ni->nid, .line = ni->line };
	enum tri usable = ni_is_usable(ni);
	enum lnd_event_kind kind = usable == TRI_FALSE ? LND_EV_NI_DOWN : LND_EV_NI_UP;
	const char *cause = causes[ni_why_down(ni)];
	char health[40] = "";
	struct lnd_event *ev;

	if (usable == TRI_UNKNOWN) {
		kind = is_degraded(ni->health) ? LND_EV_HEALTH : LND_EV_HOST_INFO;
		cause = kind == LND_EV_HEALTH ? "snapshot" : "own-nid";
	}
	if (ni->health.known)
		snprintf(health, sizeof(health), ", health value: %" PRId64, ni->health.value);
	ev = add(out, kind, cause, &owner, "status: %s%s%s", states[ni->status] ?: "not given",
		 flags[ni->fatal], health);
	LND_EVENT_SET_TEXT(ev, netdev, ni->netdev);
	if (ni->health.known)
		LND_EVENT_SET(ev, health, ni->health.value);
	add_failures(out, &owner, ni->drops, ni->timeouts, ni->failures);
	add_waits(out, &owner, "credits", ni->credits, ni->min_credits);
}

static void describe_peer_ni(const struct peer_ni_state *peer, struct state_events *out)
{
	struct owner owner = { .peer = peer->nid, .line = peer->line };
	struct lnd_event *ev;

	if (peer->primary && peer->primary != peer->nid) {
		ev = add(out, LND_EV_HOST_INFO, "primary-nid", &owner, "primary nid: %s",
			 nid_str(peer->primary).text);
		LND_EVENT_SET(ev, to_peer, peer->primary);
	}
	if (peer->up == TRI_FALSE)
		add(out, LND_EV_PEER_NI_DOWN, "snapshot", &owner, "state: down");
	if (is_degraded(peer->health)) {
		ev = add(out, LND_EV_HEALTH, "recovering", &owner, "health value: %" PRId64,
			 peer->health.value);
		LND_EVENT_SET(ev, health, peer->health.value);
	}
	if (peer->still_ns && peer_ni_is_busy(peer)) {
		ev = add(out, LND_EV_STALL, "no-progress", &owner,
			 "queue: %" PRId64 " bytes, and no send ended between two readings",
			 peer->queued_bytes.value);
		LND_EVENT_SET(ev, duration_ns, peer->still_ns);
	}
	add_failures(out, &owner, peer->drops, peer->timeouts, peer->failures);
	add_waits(out, &owner, "credits", peer->credits, peer->min_credits);
}

static void describe_route(const struct route_state *route, struct state_events *out)
{
	struct nid_text net = route->net ? net_str(route->net) : (struct nid_text){ "" };
	struct lnd_event *ev;

	if (route->up == TRI_UNKNOWN)
		return;
	ev = add(out, route->up == TRI_TRUE ? LND_EV_ROUTE_UP : LND_EV_ROUTE_DOWN, "snapshot",
		 &(struct owner){ .line = route->line }, "net: %s, gateway: %s, state: %s",
		 net.text, nid_str(route->gateway).text, states[route->up]);
	LND_EVENT_SET(ev, peer, route->gateway);
	LND_EVENT_SET_TEXT(ev, net, net.text);
}

static void describe_buffers(const struct buffer_state *buffers, struct state_events *out)
{
	char name[40];

	snprintf(name, sizeof(name), "%s buffers of CPT %u", buffer_size_name(buffers->size),
		 buffers->partition);
	add_waits(out, &(struct owner){ .line = buffers->line }, name, buffers->free,
		  buffers->min_free);
}

bool state_describe_part(const struct snapshot *snapshot, size_t index, struct state_events *out)
{
	bool routes = snapshot->forwards == TRI_TRUE;

	if (!index && snapshot->forwards != TRI_UNKNOWN)
		add(out, LND_EV_HOST_INFO, routes ? "router" : "not-router",
		    &(struct owner){ .line = 1 }, "routing: %s", routes ? "enabled" : "disabled");
	if (!index--)
		return true;
	if (index < snapshot->ni_count)
		describe_ni(&snapshot->nis[index], out);
	else if ((index -= snapshot->ni_count) < snapshot->peer_ni_count)
		describe_peer_ni(&snapshot->peer_nis[index], out);
	else if ((index -= snapshot->peer_ni_count) < snapshot->route_count)
		describe_route(&snapshot->routes[index], out);
	else if ((index -= snapshot->route_count) < snapshot->buffer_count)
		describe_buffers(&snapshot->buffers[index], out);
	else
		return false;
	return true;
}

void state_describe_statistics(const struct yaml *section, struct state_events *out)
{
	static const struct {
		const char *key, *cause, *blame;
	} counters[] = {
		{ "local_timeout_count", "timeouts", "local" },
		{ "remote_timeout_count", "timeouts", "peer" },
		{ "network_timeout_count", "timeouts", "both" },
		{ "response_timeout_count", "timeouts", NULL },
		{ "local_dropped_count", "drops", "local" },
		{ "remote_dropped_count", "drops", "peer" },
		{ "drop_count", "drops", NULL },
		{ "local_interrupt_count", "errors", "local" },
		{ "local_aborted_count", "errors", "local" },
		{ "local_no_route_count", "errors", "local" },
		{ "local_error_count", "errors", "local" },
		{ "remote_error_count", "errors", "peer" },
		{ "errors", "errors", NULL },
		{ "resend_count", "resends", NULL },
	};

	for (size_t i = 0; i < ARRAY_SIZE(counters); i++) {
		const struct yaml *value = yaml_get(section, counters[i].key);
		struct reading count = lnet_number(value ? value->text : "");

		if (value && count.known && count.value > 0)
			LND_EVENT_SET_TEXT(add_counter(out, &(struct owner){ .line = value->line },
						       counters[i].cause, value->key, count.value),
					   blame, counters[i].blame);
	}
}

/* Up to 2.15, "errno" lies under the command's name. Later it may stand beside it. */
void state_describe_failure(const struct yaml *section, const struct yaml *entry,
			    struct state_events *out)
{
	const struct yaml *command = entry->kind == YAML_MAP ? entry->first : NULL;
	const struct yaml *body = yaml_get(entry, "errno") ? entry : command;
	const struct yaml *number = yaml_get(body, "errno"), *descr = yaml_get(body, "descr");
	struct reading error = lnet_number(number ? number->text : "");
	const char *words = descr ? descr->text : "";
	struct lnd_event *ev;
	char name[sizeof(ev->name)];

	if (!command || !number || !error.known || !error.value)
		return;
	ev = add(out, LND_EV_COMMAND_FAILED, NULL,
		 &(struct owner){ .line = (descr ?: number)->line },
		 "errno: %" PRId64 ", descr: %s", error.value, words);
	snprintf(name, sizeof(name), "%s%s%s", command->key,
		 strcmp(section->key, "manage") ? " " : "",
		 strcmp(section->key, "manage") ? section->key : "");
	LND_EVENT_SET_TEXT(ev, name, name);
	LND_EVENT_SET_TEXT(ev, detail, words);
	/* The small numbers may be lnetctl's own codes. */
	if (error.value < 0 && error.value > -4096 &&
	    (error.value < -ENXIO || strstr(words, strerror((int)-error.value))))
		LND_EVENT_SET(ev, error, (int32_t)-error.value);
	lnetctl_describe_failure(ev, words);
}
