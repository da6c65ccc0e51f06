// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "inject/drill/parse/routing.h"

#include "model/settings/route_list.h"

#include <errno.h>

static bool is_on(const struct drill_node *node, uint32_t net)
{
	for (size_t i = 0; i < node->nid_count; i++)
		if (lnd_nid_net(node->nids[i]) == net)
			return true;
	return false;
}

bool drill_node_reaches(const struct drill_node *from, const struct drill_node *to)
{
	for (size_t i = 0; i < from->nid_count; i++)
		if (is_on(to, lnd_nid_net(from->nids[i])))
			return true;
	for (size_t i = 0; i < from->route_count; i++)
		if (is_on(to, from->routes[i].net))
			return true;
	return false;
}

/* As in LNet, one text can serve every node, and each takes the routes that start on its nets. */
static int read_routes(const struct yaml *value, struct drill_node *node, struct lnd_error *why)
{
	size_t count = 0;

	if (yaml_expect(value, YAML_SCALAR, why))
		return -EINVAL;
	if (route_list_from_text(value->text, &node->routes, &count, why))
		return keys_blame(value, why);
	for (size_t i = 0; i < count; i++)
		if (!is_on(node, node->routes[i].net) &&
		    is_on(node, lnd_nid_net(node->routes[i].gateway)))
			node->routes[node->route_count++] = node->routes[i];
	if (!node->route_count && !node->forwards)
		return yaml_fail(
			value, why,
			"none of these routes leads from a net of %s to another; name each "
			"gateway by its NID on this side",
			node->name);
	return 0;
}

static int read_forwarding(const struct yaml *value, struct drill_node *node, struct lnd_error *why)
{
	if (yaml_expect(value, YAML_SCALAR, why))
		return -EINVAL;
	node->forwards = !strcmp(value->text, "enabled");
	if (!node->forwards && strcmp(value->text, "disabled") != 0)
		return yaml_fail(value, why, "forwarding is 'enabled' or 'disabled', not '%.32s'",
				 value->text);
	return 0;
}

int drill_read_routing(const struct yaml *map, struct drill_node *node, struct lnd_error *why)
{
	const struct yaml *forwarding = yaml_get(map, "forwarding");
	const struct yaml *routes = yaml_get(map, "routes");

	if (forwarding && read_forwarding(forwarding, node, why))
		return -EINVAL;
	return routes ? read_routes(routes, node, why) : 0;
}

int drill_check_gateways(const struct drill *drill, const struct yaml *map,
			 const struct drill_node *node, struct lnd_error *why)
{
	for (size_t i = 0; i < node->route_count; i++) {
		uint32_t member;
		size_t rail;

		if (!drill_node_with(drill, node->routes[i].gateway, &member, &rail))
			return yaml_fail(yaml_get(map, "routes"), why,
					 "no node has the gateway's NID %s; add the router under "
					 "'nodes', with 'kind: external' if it is a real one",
					 lnd_nid_str(node->routes[i].gateway).text);
	}
	return 0;
}
