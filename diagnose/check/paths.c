// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "diagnose/check/paths.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct search {
	const struct site *site;
	const struct site_group *to; /* NULL if reaching the net will do */
	size_t depth;
	const struct site_group *visited[WAY_MAX_HOPS];
};

static void __attribute__((format(printf, 4, 5)))
conclude(struct way *way, enum way_state state, const char *cause, const char *format, ...)
{
	va_list args;

	way->state = state;
	way->cause = cause;
	va_start(args, format);
	vsnprintf(way->text, sizeof(way->text), format, args);
	va_end(args);
}

static void __attribute__((format(printf, 2, 3))) append(struct way *way, const char *format, ...)
{
	size_t len = strlen(way->text);
	va_list args;

	va_start(args, format);
	vsnprintf(way->text + len, sizeof(way->text) - len, format, args);
	va_end(args);
}

/* Add a hop on a net that both are on, or conclude why there is none. Returns whether to go on. */
static bool cross(struct way *way, const struct site_group *from, const struct site_group *to,
		  uint32_t net)
{
	const struct config *const configs[] = { from->config, to->config };
	const struct config_net *const nets[] = { config_find_net(configs[0], net),
						  config_find_net(configs[1], net) };
	struct prediction link;

	if (!nets[0] || !nets[1]) {
		conclude(way, WAY_NOT_CHECKED, "nets-not-known", "no file names the nets of %.80s",
			 nets[0] ? to->name : from->name);
		return false;
	}
	predict_net(configs, nets, (const char *const[]){ from->name, to->name }, &link);
	if (link.connects == TRI_FALSE || (link.connects == TRI_TRUE && link.cause)) {
		conclude(way, WAY_BROKEN, link.cause, "%.300s", link.text);
		return false;
	}
	if (link.connects == TRI_UNKNOWN && way->state == WAY_WORKS)
		conclude(way, WAY_NOT_CHECKED, link.cause, "%.300s", link.text);
	if (way->hop_count < WAY_MAX_HOPS)
		way->hops[way->hop_count++] =
			(struct hop){ net, link.handshake.last.queue_depth, NULL };
	return true;
}

static bool has_route(const struct config *config, uint32_t net)
{
	for (size_t i = 0; i < config->route_count; i++)
		if (config->routes[i].net == net)
			return true;
	return false;
}

bool group_is_meant_to_route(const struct site_group *group)
{
	const struct config *config = group->config;

	for (int id = PARAM_tiny_router_buffers; id <= PARAM_large_router_buffers; id++)
		if (config->options[id].value)
			return true;
	return config->forwards_place.file || *config_text(config, TEXT_forwarding);
}

/* How likely @group is to be the gateway of @route, as far as its settings show; 0 if it is not. */
static int likeness(const struct search *s, const struct site_group *group,
		    const struct config_route *route)
{
	const struct config *config = group->config;
	const struct config_net *near = config_find_net(config, nid_net(route->gateway));
	bool forwards = config->forwards == TRI_TRUE && !config->will_not_start;

	if (!near || !(group->unknown_nids >> (near - config->nets) & 1))
		return 0;
	if (config_find_net(config, route->net))
		return forwards			      ? 6 :
		       group_is_meant_to_route(group) ? 3 + (config->forwards == TRI_UNKNOWN) :
							group != s->to;
	return !forwards ? 0 : has_route(config, route->net) ? 5 : s->to ? 2 : 0;
}

static bool was_visited(const struct search *s, const struct site_group *group)
{
	for (size_t i = 0; i < s->depth; i++)
		if (s->visited[i] == group)
			return true;
	return false;
}

static const struct site_group *gateway_of(const struct search *s, const struct config_route *route,
					   bool *is_assumed)
{
	const struct site_nid *known = table_find(&s->site->nids, &route->gateway);
	const struct site_group *best = NULL;
	int most = 0;

	*is_assumed = !known;
	for (size_t i = 0; !known && i < s->site->may_route.count; i++) {
		const struct site_group *group = s->site->groups[s->site->may_route.indexes[i]];
		int score = group->unknown_nids && !was_visited(s, group) ?
				    likeness(s, group, route) :
				    0;

		if (score > most) {
			most = score;
			best = group;
		}
	}
	return known ? known->group : best;
}

static void follow_routes(struct search *s, const struct site_group *from, uint32_t net,
			  struct way *way);

/* With one hop, a gateway that shows no NI on the far net is held to be down. */
static bool may_go_further(const struct config *sender, const struct site_group *gateway,
			   const struct config_route *route)
{
	return has_route(gateway->config, route->net) &&
	       !(route->hops == 1 && CONFIG_OPTION(sender, avoid_asym_router_failure));
}

static void pass_through(struct search *s, const struct site_group *from,
			 const struct site_group *gateway, const struct config_route *route,
			 struct way *way)
{
	const struct config *config = gateway->config;
	struct nid_text far = config_net_name(route->net);

	if (!cross(way, from, gateway, nid_net(route->gateway)))
		return;
	way->hops[way->hop_count - 1].router = gateway;
	if (config->forwards == TRI_FALSE)
		conclude(way, WAY_BROKEN, "not-forwarding", "%.80s does not forward",
			 gateway->name);
	else if (!config_find_net(config, route->net) && !config->routes_unseen &&
		 !may_go_further(from->config, gateway, route))
		conclude(way, WAY_BROKEN, "gateway-lacks-net", "%.80s is not on %s, and %s",
			 gateway->name, far.text,
			 has_route(config, route->net) ? "hop 1 says that it is" :
							 "has no route to it");
	else if (config->forwards == TRI_UNKNOWN)
		conclude(way, WAY_NOT_CHECKED, "forwarding-not-known",
			 "the files of %.80s do not show whether it forwards", gateway->name);
	else if (!config_find_net(config, route->net))
		follow_routes(s, gateway, route->net, way);
	else if (s->to)
		cross(way, gateway, s->to, route->net);
}

static const struct site_group *follow(struct search *s, const struct site_group *from,
				       const struct config_route *route, struct way *way)
{
	bool is_assumed;
	const struct site_group *gateway = gateway_of(s, route, &is_assumed);

	way->is_assumed |= gateway && is_assumed;
	if (!gateway)
		conclude(way, WAY_NOT_CHECKED, "gateway-not-given",
			 "no node that is given is the gateway %s", nid_str(route->gateway).text);
	else if (was_visited(s, gateway) && gateway != from)
		conclude(way, WAY_BROKEN, "route-loop", "the routes to %s lead back to %.80s",
			 config_net_name(route->net).text, gateway->name);
	else
		pass_through(s, from, gateway, route, way);
	return gateway;
}

/* LNet uses whichever route is alive, so the best one counts. */
static void follow_routes(struct search *s, const struct site_group *from, uint32_t net,
			  struct way *way)
{
	const struct config *config = from->config;
	const struct way so_far = *way;
	uint32_t priority = 0;

	if (s->depth == WAY_MAX_HOPS - 1) {
		conclude(way, WAY_NOT_CHECKED, "too-many-hops", "it has over %d hops",
			 WAY_MAX_HOPS);
		return;
	}
	s->visited[s->depth++] = from;
	conclude(way, config->routes_unseen ? WAY_NOT_CHECKED : WAY_NONE, "routes-not-known",
		 "the files of %.80s do not show its routes", from->name);
	for (size_t i = 0, tried = 0; i < config->route_count; i++) {
		const struct config_route *route = &config->routes[i];
		struct way trial;

		if (route->net != net || (way->state == WAY_WORKS && route->priority >= priority))
			continue;
		/* Far along a way, trying every gateway of every router would take for ever. */
		if (s->depth > 1 && tried++ == 8) {
			if (way->state == WAY_BROKEN)
				way->state = WAY_NOT_CHECKED;
			break;
		}
		trial = so_far;
		follow(s, from, route, &trial);
		if (trial.state < way->state || trial.state == WAY_WORKS) {
			*way = trial;
			priority = route->priority;
		}
	}
	s->depth--;
}

static void describe_hops(struct way *way, const char *between)
{
	for (size_t i = 0; i < way->hop_count; i++) {
		const struct hop *hop = &way->hops[i];

		append(way, "%s%s", i ? between : "", config_net_name(hop->net).text);
		if (hop->depth)
			append(way, " at depth %u", hop->depth);
		if (hop->router)
			append(way, " to %.80s", hop->router->name);
	}
}

static void go_direct(const struct site_group *from, const struct site_group *to, struct way *way)
{
	const struct config *a = from->config, *b = to->config;

	for (size_t i = 0; i < a->net_count; i++) {
		for (size_t j = 0; j < b->net_count; j++) {
			if (!nets_meet(&a->nets[i], &b->nets[j]))
				continue;
			way->is_direct = true;
			if (!cross(way, from, to,
				   a->nets[i].id	 ?:
					   b->nets[j].id ?:
							   LND_NET_O2IB << 16))
				return;
		}
	}
	if (way->is_direct && way->state == WAY_WORKS)
		describe_hops(way, " and ");
}

static void go_by_routes(const struct site *site, const struct site_group *from,
			 const struct site_group *to, struct way *way)
{
	struct search s = { site, to, 0, { 0 } };
	uint32_t net = 0;
	const struct fact *gateways;

	way->state = WAY_NONE;
	for (size_t i = 0; i < to->config->net_count && way->state != WAY_WORKS; i++) {
		struct way trial = { 0 };

		follow_routes(&s, from, to->config->nets[i].id, &trial);
		if (trial.state < way->state) {
			*way = trial;
			net = to->config->nets[i].id;
		}
	}
	if (way->state != WAY_WORKS)
		return;
	gateways = facts_find_route(&from->facts, net);
	describe_hops(way, ", then ");
	append(way, " (through %.100s)", gateways ? gateways->value : "its gateways");
}

void way_find(const struct site *site, const struct site_group *from, const struct site_group *to,
	      struct way *out)
{
	const struct site_group *unsure = from->config->nets_assumed ? from :
					  to->config->nets_assumed   ? to :
								       NULL;

	*out = (struct way){ 0 };
	go_direct(from, to, out);
	if (!out->is_direct)
		go_by_routes(site, from, to, out);
	if (unsure && out->state != WAY_NONE && !from->config->will_not_start &&
	    !to->config->will_not_start)
		conclude(out, WAY_NOT_CHECKED, "nets-not-known",
			 "which nets %.80s is on depends on its addresses", unsure->name);
	else if (out->is_assumed && out->state == WAY_BROKEN)
		append(out, " (taken to be the gateway, as its address is not given)");
}

const struct site_group *way_of_route(const struct site *site, const struct site_group *from,
				      const struct config_route *route, struct way *out)
{
	struct search s = { site, NULL, 1, { from } };

	*out = (struct way){ 0 };
	return follow(&s, from, route, out);
}

static void lack_route(struct way *way, const struct site_group *from, const struct way *other,
		       const struct site_group *to)
{
	uint32_t net = other->hop_count ? other->hops[0].net : to->config->nets[0].id;

	conclude(way, WAY_BROKEN, "no-route-back", "%.80s has no route to %s", from->name,
		 config_net_name(net).text);
}

/* Whether @receiver has any router that @way arrives through as a gateway to where it began. */
static bool arrives_as_expected(const struct site *site, const struct site_group *receiver,
				const struct way *way)
{
	const struct config *config = receiver->config;

	if (way->is_direct || way->state != WAY_WORKS || way->is_assumed ||
	    !CONFIG_OPTION(config, lnet_drop_asym_route))
		return true;
	for (size_t i = 0; i < config->route_count; i++) {
		const struct site_nid *gateway =
			table_find(&site->nids, &config->routes[i].gateway);

		if (config->routes[i].net == way->hops[0].net &&
		    (!gateway || gateway->group == way->hops[way->hop_count - 2].router))
			return true;
	}
	return false;
}

static void judge_arrival(const struct site *site, const struct site_group *receiver,
			  struct way *way)
{
	if (!arrives_as_expected(site, receiver, way))
		conclude(way, WAY_BROKEN, "asymmetric-route",
			 "%.80s has drop_asym_route set, and %.80s is not its gateway to %s",
			 receiver->name, way->hops[way->hop_count - 2].router->name,
			 config_net_name(way->hops[0].net).text);
}

void path_find(const struct site *site, const struct site_group *from, const struct site_group *to,
	       struct path *out)
{
	struct way *there = &out->there, *back = &out->back;

	way_find(site, from, to, there);
	way_find(site, to, from, back);
	if (there->state == WAY_NONE && back->state != WAY_NONE && from->config->net_count)
		lack_route(there, from, back, to);
	else if (back->state == WAY_NONE && there->state != WAY_NONE && to->config->net_count)
		lack_route(back, to, there, from);
	judge_arrival(site, to, there);
	judge_arrival(site, from, back);
	out->state = there->state >= back->state ? there->state : back->state;
	out->cause = there->state >= back->state ? there->cause : back->cause;
}

static void describe_strangers(const struct site_group *const groups[2], struct prediction *out)
{
	struct way text = { 0 };

	for (int i = 0; i < 2; i++) {
		const struct config *config = groups[i]->config;

		append(&text, "%s%s is on ", i ? " and " : "", groups[i]->name);
		for (size_t j = 0; j < config->net_count && j < 4; j++)
			append(&text, "%s%s", j ? ", " : "",
			       config_net_name(config->nets[j].id).text);
	}
	snprintf(out->text, sizeof(out->text), "%s: ", text.text);
}

size_t predict_pair(const struct site *site, const struct site_group *dialler,
		    const struct site_group *listener, struct prediction out[CONFIG_MAX_NETS])
{
	size_t count = predict(dialler->config, listener->config,
			       (const char *const[]){ dialler->name, listener->name }, out),
	       len;
	const char *advice;
	struct path path;

	if (count)
		return count;
	path_find(site, dialler, listener, &path);
	*out = (struct prediction){ .connects = TRI_FALSE, .cause = path.cause };
	describe_strangers((const struct site_group *const[]){ dialler, listener }, out);
	advice = path.there.state == path.state ? path.there.text : path.back.text;
	if (path.state == WAY_NONE &&
	    !(dialler->config->names_nets && listener->config->names_nets)) {
		out->connects = TRI_UNKNOWN;
		out->cause = "nets-not-known";
		advice = "o2ib is only a guess, as no file names that node's nets";
	} else if (path.state == WAY_NONE) {
		out->cause = "wrong-nid";
		advice =
			"they are on different nets, and a listener refuses a NID of a net that it is not on; give both the same net, or a route";
	} else if (path.state != WAY_BROKEN) {
		out->connects = TRI_UNKNOWN;
		if (!path.cause || !strcmp(path.cause, "gateway-not-given")) {
			out->cause = "routed";
			advice =
				"each has a route to the other, so give their routers' settings too";
		}
	}
	len = strlen(out->text);
	snprintf(out->text + len, sizeof(out->text) - len, "%s", advice);
	return 1;
}
