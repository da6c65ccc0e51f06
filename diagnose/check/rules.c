// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* What breaks a site's paths or makes them fragile, beyond any one node's settings. */
#include "diagnose/check/review.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_VALUES 6 /* that a disagreement lists */

void review_nids(struct review *review, const struct site *site)
{
	TABLE_FOR_EACH(struct site_nid, claim, &site->nids)
		if (claim->rival)
			review_note(
				review, NULL, SEVERITY_ERROR, "duplicate-nid", (struct place){ 0 },
				"%.100s and %.100s both have the NID %s, so messages for one go to the other",
				claim->node, claim->rival, nid_str(claim->nid).text);
}

static bool has_route_to_any(const struct config *config, const struct config *far)
{
	for (size_t i = 0; i < config->route_count; i++)
		if (config_find_net(far, config->routes[i].net))
			return true;
	return false;
}

static bool shares_net(const struct config *a, const struct config *b)
{
	for (size_t i = 0; i < a->net_count; i++)
		if (config_find_net(b, a->nets[i].id))
			return true;
	return false;
}

static bool is_named_like_a_server(const char *name)
{
	static const char *const words[] = { "mds", "mdt", "mgs", "oss", "ost", "srv", "server" };

	for (size_t i = 0; i < sizeof(words) / sizeof(*words); i++)
		if (strcasestr(name, words[i]))
			return true;
	return false;
}

/*
 * Clients on the servers' net need no route to other clients. Settings do not tell the two apart,
 * so names must: a node without the route is at fault if others of its name have it, or none has.
 */
static bool is_bystander(const struct site *site, const struct site_group *group,
			 const struct site_group *far)
{
	size_t stem = strcspn(group->name, "0123456789[");
	bool others_answer = false;

	for (size_t i = 0; i < site->group_count; i++) {
		const struct site_group *other = site->groups[i];

		if (other->config->forwards == TRI_TRUE ||
		    !has_route_to_any(other->config, far->config) ||
		    !shares_net(other->config, group->config))
			continue;
		if (stem == strcspn(other->name, "0123456789[") &&
		    !strncmp(other->name, group->name, stem))
			return false;
		others_answer = true;
	}
	return others_answer && !is_named_like_a_server(group->name);
}

bool review_excuses(struct review *review, const struct site *site, const struct site_group *from,
		    const struct site_group *to, const struct path *path)
{
	bool lacks_there = path->there.state == WAY_BROKEN;
	const struct site_group *group = lacks_there ? from : to, *far = lacks_there ? to : from;

	if (path->state != WAY_BROKEN || strcmp(path->cause, "no-route-back") != 0 ||
	    path->there.state == path->back.state || !is_bystander(site, group, far))
		return false;
	if (group->config->forwards == TRI_TRUE)
		return true;
	review_note(
		review, group, SEVERITY_WARNING, "no-route-back", (struct place){ 0 },
		"it has no route to %s, although others on its net have; that is taken to be meant, as for clients",
		config_net_name(far->config->nets[0].id).text);
	return true;
}

/* Nothing asks for a path between @a and @b, but a router suggests that one was meant. */
void review_strangers(struct review *review, const struct site *site, const struct site_group *a,
		      const struct site_group *b)
{
	if (a->config->route_count || b->config->route_count || a->config->forwards == TRI_TRUE ||
	    b->config->forwards == TRI_TRUE)
		return;
	for (size_t i = 0; i < site->may_route.count; i++) {
		const struct site_group *router = site->groups[site->may_route.indexes[i]];

		if (router->config->forwards != TRI_TRUE ||
		    !shares_net(router->config, a->config) ||
		    !shares_net(router->config, b->config))
			continue;
		review_note(
			review, a, SEVERITY_WARNING, "no-route", (struct place){ 0 },
			"it cannot reach %.100s: the router %.100s joins their nets, but neither has a route",
			b->name, router->name);
		return;
	}
}

static size_t count_usable(const struct site *site, const struct site_group *group, uint32_t net,
			   size_t *all)
{
	size_t usable = 0;

	for (size_t i = 0; i < group->config->route_count; i++) {
		struct way way;

		if (group->config->routes[i].net != net)
			continue;
		way_of_route(site, group, &group->config->routes[i], &way);
		usable += way.state != WAY_BROKEN;
		++*all;
	}
	return usable;
}

/* Without addresses, one router that forwards is taken for all; so say which others would not. */
static void note_idle_routers(struct review *review, const struct site *site,
			      const struct site_group *router)
{
	for (size_t i = 0; i < site->group_count; i++) {
		const struct site_group *other = site->groups[i];

		if (other->nets_hash == router->nets_hash && other->unknown_nids &&
		    other->config->forwards == TRI_FALSE && !other->config->will_not_start)
			review_note(
				review, other, SEVERITY_WARNING, "not-forwarding",
				other->config->forwards_place,
				"it is on the same nets as the router %.100s, but does not forward",
				router->name);
	}
}

static void review_route(struct review *review, const struct site *site,
			 const struct site_group *group, const struct config_route *route,
			 const char *gateways, size_t usable)
{
	struct way way;
	const struct site_group *router = way_of_route(site, group, route, &way);
	struct nid_text net = config_net_name(route->net);
	bool is_sure = router && (!way.is_assumed || group_is_meant_to_route(router));

	if (way.state == WAY_BROKEN)
		review_note(review, group, usable || !is_sure ? SEVERITY_WARNING : SEVERITY_ERROR,
			    way.cause, route->place, "the route to %s through %.100s is dead: %s",
			    net.text, way.is_assumed ? gateways : nid_str(route->gateway).text,
			    way.text);
	if (router && way.is_assumed)
		review_note(
			review, group, SEVERITY_INFO, "assumed", route->place,
			"the gateway to %s, %.100s, is taken to be %.100s, whose address is not given",
			net.text, gateways, router->name);
	else if (!router && site->node_count > 1)
		review_note(review, group, SEVERITY_INFO, "not-checked", route->place,
			    "the route to %s is not checked%s: no node that is given has %.100s",
			    net.text, usable > 1 ? " in full" : "",
			    usable > 1 ? "every gateway's NID" : nid_str(route->gateway).text);
	if (router && way.is_assumed && way.state == WAY_WORKS)
		note_idle_routers(review, site, router);
}

static void review_routed_net(struct review *review, const struct site *site,
			      const struct site_group *group, const struct config_route *first)
{
	const struct config *config = group->config;
	size_t all = 0, usable = count_usable(site, group, first->net, &all);
	char *gateways = config_fold_gateways(config, first->net);

	review->out_of_memory |= !gateways;
	for (size_t i = 0; gateways && i < config->route_count; i++)
		if (config->routes[i].net == first->net)
			review_route(review, site, group, &config->routes[i], gateways, usable);
	if (usable == 1)
		review_note(
			review, group, SEVERITY_WARNING, "single-gateway", first->place,
			"%s is reached through a single %sgateway, so its failure cuts the net off",
			config_net_name(first->net).text, all > 1 ? "working " : "");
	free(gateways);
}

void review_routes(struct review *review, const struct site *site, const struct site_group *group)
{
	const struct config *config = group->config;

	for (size_t i = 0; !config->will_not_start && i < config->route_count; i++)
		if (config_route_is_first(config, &config->routes[i]) &&
		    !config_find_net(config, config->routes[i].net))
			review_routed_net(review, site, group, &config->routes[i]);
}

static const struct agreement {
	enum param_id id;
	const char *cause, *consequence;
} agreements[] = {
	{ PARAM_lnet_transaction_timeout, "timeouts-disagree",
	  "under load, one end gives up while the other still waits" },
	{ PARAM_lnet_peer_discovery_disabled, "discovery-disagrees",
	  "peers then differ on which NIDs are one node's, and on whether a route is up" },
};

struct camp {
	int32_t value;
	struct group_set groups;
};

/* A listing without its "global" section says nothing of these. */
static bool shows(const struct config *config, enum param_id id)
{
	return !config->will_not_start && config_params[id].since <= config->release &&
	       (!config->routes_unseen || config->options[id].place.file);
}

static void note_camps(struct review *review, const struct site *site, const struct agreement *rule,
		       const struct camp *camps, size_t count)
{
	char list[MOST_VALUES * 80] = "";
	size_t len = 0;

	for (size_t i = 0; i < count; i++) {
		char *nodes = site_fold(site, &camps[i].groups);

		review->out_of_memory |= !nodes;
		len += sprintf(list + len, "%s%d on %.56s%s", i ? ", " : "", camps[i].value,
			       nodes ?: "", nodes && strlen(nodes) > 56 ? "..." : "");
		free(nodes);
	}
	review_note(review, NULL, SEVERITY_WARNING, rule->cause, (struct place){ 0 },
		    "%s disagrees: it is %s; %s", config_params[rule->id].name, list,
		    rule->consequence);
}

static void compare_family(struct review *review, const struct site *site,
			   const struct agreement *rule, const uint32_t *family, uint32_t head)
{
	struct camp camps[MOST_VALUES] = { 0 };
	size_t count = 0;

	for (uint32_t i = 0; i < site->group_count; i++) {
		const struct config *config = site->groups[i]->config;
		int32_t value = config_option(config, &config_params[rule->id]);
		size_t camp = 0;

		if (family[i] != head || !shows(config, rule->id))
			continue;
		while (camp < count && camps[camp].value != value)
			camp++;
		if (camp == MOST_VALUES)
			continue;
		count += camp == count;
		camps[camp].value = value;
		review_add_to(review, &camps[camp].groups, i);
	}
	if (count > 1)
		note_camps(review, site, rule, camps, count);
	while (count)
		free(camps[--count].groups.indexes);
}

void review_agreement(struct review *review, const struct site *site, const uint32_t *family)
{
	for (uint32_t head = 0; head < site->group_count; head++)
		for (size_t i = 0;
		     family[head] == head && i < sizeof(agreements) / sizeof(*agreements); i++)
			compare_family(review, site, &agreements[i], family, head);
}
