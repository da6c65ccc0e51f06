// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * Whether the run has the device, port, interface or route that an absent event names. Nothing
 * happens at a place that is not there. Each place is put as an event with only the keys that say
 * where, and so is matched as events are.
 */
#include "inject/agent/ports.h"
#include "inject/drill/hosts.h"
#include "inject/drill/run/sighting.h"
#include "model/nid.h"

#include <errno.h>

struct search {
	const struct drill_expect *expect;
	struct drill_pattern where;
	bool is_of_route, is_found;
	size_t fewest_misses;
	char nearest[200];
};

struct places {
	size_t count;
	struct search searches[];
};

static bool is_hardware(enum lnd_field field)
{
	return field == LND_FIELD_device || field == LND_FIELD_port || field == LND_FIELD_netdev;
}

/* The parser has checked a host or a NID that stands alone. */
static void add_search(struct places *places, const struct drill_expect *expect)
{
	const struct drill_pattern *pattern = expect->patterns;
	struct search *search = &places->searches[places->count];
	bool names_hardware = false;

	*search = (struct search){ expect, .fewest_misses = SIZE_MAX };
	search->is_of_route =
		pattern->kind == LND_EV_ROUTE_DOWN || pattern->kind == LND_EV_ROUTE_UP;
	for (const struct drill_term *t = pattern->terms; t < pattern->terms + pattern->term_count;
	     t++) {
		names_hardware |= is_hardware(t->field);
		if (is_hardware(t->field) || t->field == LND_FIELD_host ||
		    t->field == LND_FIELD_nid || t->field == LND_FIELD_net)
			search->where.terms[search->where.term_count++] = *t;
	}
	places->count += names_hardware || search->is_of_route;
}

void places_note_event(struct run *run, const struct lnd_event *ev)
{
	for (size_t i = 0; run->places && i < run->places->count; i++) {
		struct search *search = &run->places->searches[i];
		char said[sizeof(search->nearest)];
		size_t misses;

		if (search->is_found ||
		    !(search->is_of_route ? LND_EVENT_HAS(ev, net) : LND_EVENT_HAS(ev, device)))
			continue;
		misses = drill_pattern_misses(&search->where, ev, said, sizeof(said));
		search->is_found = !misses;
		if (misses < search->fewest_misses) {
			search->fewest_misses = misses;
			memcpy(search->nearest, said, strlen(said) + 1);
		}
	}
}

static void begin_place(const struct member *member, struct lnd_event *place)
{
	lnd_event_init(place, LND_EV_NONE);
	LND_EVENT_SET_TEXT(place, host, member->party.name);
}

void places_note_node(const struct member *member)
{
	struct lnd_ni_info info = { .sz = sizeof(info) };
	struct lnd_event place;

	for (size_t rail = 0; !lnd_ni_inspect(member->party.node, rail, &info); rail++) {
		begin_place(member, &place);
		LND_EVENT_SET(&place, nid, member_nid(member, rail));
		LND_EVENT_SET_TEXT(&place, device, info.device);
		LND_EVENT_SET(&place, port, info.port);
		places_note_event(member->run, &place);
	}
}

static void note_route(const struct member *member, uint32_t net)
{
	struct lnd_event place;

	begin_place(member, &place);
	LND_EVENT_SET_TEXT(&place, net, net_str(net).text);
	places_note_event(member->run, &place);
}

/* All of a host's ports are traced, but a node in this process hears only of its own. */
static void note_ports(const struct member *member, struct json_object *message)
{
	struct json_object *port;
	struct lnd_event place;

	MESSAGE_EACH(port, message, "ports")
	{
		begin_place(member, &place);
		LND_EVENT_SET_TEXT(&place, device, message_text(port, "device"));
		LND_EVENT_SET(&place, port, message_number(port, "port"));
		LND_EVENT_SET_TEXT(&place, netdev, message_text(port, "netdev"));
		if (member->host)
			places_note_event(member->run, &place);
		for (size_t rail = 0; rail < member->spec->nid_count; rail++) {
			LND_EVENT_SET(&place, nid, member_nid(member, rail));
			if (nid_ipv4(place.nid) == message_number(port, "ipv4"))
				places_note_event(member->run, &place);
		}
	}
}

static void note_member(const struct member *member, struct json_object *here)
{
	struct json_object *route;

	if (member->host) {
		note_ports(member, member->host->beginning);
		MESSAGE_EACH(route, member->host->state, "routes")
		{
			note_route(member, message_number(route, "net"));
		}
	} else if (member->spec->ops->is_in_process) {
		note_ports(member, here);
		for (size_t i = 0; i < member->spec->route_count; i++)
			note_route(member, member->spec->routes[i].net);
	}
}

static void say_what_lacks(const struct search *search, struct drill_check *check)
{
	check_say(check, "no node has such a %s", search->is_of_route ? "route" : "port");
	if (search->fewest_misses != SIZE_MAX)
		check_say(check, "; the nearest has {%s}", search->nearest);
}

/* A node in this process learns its devices only as it starts, and may move to others. */
static void refuse_if_lacking(struct run *run, const struct search *search)
{
	struct drill_check lack = { 0 };

	if (search->is_found || (run->drill->in_process_count && !search->is_of_route))
		return;
	say_what_lacks(search, &lack);
	run_fail(run, -EOPNOTSUPP, "line %u counts %s events, but %s", search->expect->line,
		 lnd_kind_name(search->expect->patterns->kind), lack.seen);
}

int places_open(struct run *run)
{
	const struct drill *drill = run->drill;
	struct json_object *here;

	run->places = run_alloc(run, 1,
				sizeof(*run->places) + drill->expect_count * sizeof(struct search));
	for (size_t i = 0; run->places && i < drill->expect_count; i++)
		if (drill_expect_is_absence(&drill->expects[i]))
			add_search(run->places, &drill->expects[i]);
	if (!run->places || !run->places->count)
		return run->error;
	here = json_object_new_object();
	if (run->opts->on == DRILL_ON_VERBS)
		ports_put(here);
	for (uint32_t i = 0; i < drill->member_count; i++)
		note_member(&run->members[i], here);
	json_object_put(here);
	for (size_t i = 0; i < run->places->count; i++)
		refuse_if_lacking(run, &run->places->searches[i]);
	return run->error;
}

void places_judge(const struct run *run, const struct drill_expect *expect,
		  struct drill_check *check)
{
	for (size_t i = 0; i < run->places->count && check->verdict == DRILL_MET; i++) {
		const struct search *search = &run->places->searches[i];

		if (search->expect != expect || search->is_found)
			continue;
		check->verdict = DRILL_MISSED;
		check_say(check, ", but ");
		say_what_lacks(search, check);
	}
}
