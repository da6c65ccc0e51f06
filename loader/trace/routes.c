// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "loader/trace/routes.h"

#include <string.h>

#define MOST_ROUTES   65536
#define CHANGE_FORMAT "route to %s through %s has gone from %s to %s\n"

enum { TEXT_NET, TEXT_GATEWAY, TEXT_STATE_BEFORE };

struct route_key {
	lnd_nid_t gateway;
	uint64_t net;
};

struct route_memory {
	struct route_key key;
	enum tri up;
	uint64_t down_since; /* 0 if it was not seen to go down */
	uint64_t reading;    /* the last that had it */
};

void routes_init(struct routes *routes, struct emitter *out)
{
	*routes = (struct routes){ out, .states = TABLE_OF(struct route_memory, key, MOST_ROUTES) };
}

void routes_forget(struct routes *routes)
{
	table_clear(&routes->states);
	routes->readings = 0;
}

static void set_state(struct routes *routes, struct route_memory *route, bool up, uint64_t now)
{
	enum tri before = route->up;
	struct lnd_event ev;

	route->up = tri_of(up);
	if (before == route->up || (up && before == TRI_UNKNOWN))
		return;
	lnd_event_init(&ev, up ? LND_EV_ROUTE_UP : LND_EV_ROUTE_DOWN);
	LND_EVENT_SET_TEXT(&ev, net, net_str(route->key.net).text);
	LND_EVENT_SET(&ev, peer, route->key.gateway);
	if (before == TRI_UNKNOWN)
		LND_EVENT_SET_TEXT(&ev, detail, "it was down when first seen");
	if (route->down_since)
		LND_EVENT_SET(&ev, duration_ns, now - route->down_since);
	route->down_since = before == TRI_TRUE ? now : 0;
	emit(routes->out, &ev, now);
}

bool routes_take_message(struct routes *routes, const struct message_record *record)
{
	bool was_up = !strcmp(record->texts[TEXT_STATE_BEFORE], "up");
	struct route_memory *route;
	struct route_key key;
	uint32_t net;

	if (strcmp(record->format, CHANGE_FORMAT) != 0 ||
	    lnd_net_parse(record->texts[TEXT_NET], &net, NULL) ||
	    nid_parse(record->texts[TEXT_GATEWAY], &key.gateway, NULL))
		return false;
	key.net = net;
	/*
	 * It logs "up" for a gateway that answers, even if that does not route. It also names the
	 * gateway by its primary NID, which the table may not.
	 */
	if (routes->readings && (!was_up || !table_find(&routes->states, &key)))
		return true;
	route = table_get(&routes->states, &key);
	if (route && route->up == TRI_UNKNOWN)
		route->up = tri_of(was_up);
	if (route)
		set_state(routes, route, !was_up, record->head.time);
	return true;
}

static void forget_deleted(struct routes *routes)
{
	struct route_memory *next = table_next(&routes->states, NULL);

	while (next) {
		struct route_memory *route = next;

		next = table_next(&routes->states, route);
		if (route->reading != routes->readings)
			table_remove(&routes->states, route);
	}
}

void routes_take_table(struct routes *routes, const struct snapshot *lnet, uint64_t now)
{
	routes->readings = lnet ? routes->readings + 1 : 0;
	if (!lnet)
		return;
	for (size_t i = 0; i < lnet->route_count; i++) {
		const struct route_state *seen = &lnet->routes[i];
		struct route_memory *route =
			table_get(&routes->states, &(struct route_key){ seen->gateway, seen->net });

		if (!route)
			continue;
		route->reading = routes->readings;
		if (seen->up != TRI_UNKNOWN)
			set_state(routes, route, seen->up == TRI_TRUE, now);
	}
	forget_deleted(routes);
}
