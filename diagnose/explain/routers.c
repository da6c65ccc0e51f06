// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* What other nodes' lines tell of a router, which its own log never calls one. */
#include "diagnose/explain/incident.h"
#include "model/nid.h"

#include <errno.h>
#include <stdlib.h>

/* A lost route between two nets, whichever of them it was seen from. */
struct crossing {
	uint32_t low, high;
	lnd_nid_t gateway;
	struct moment when;
};

static bool crossing_of(const struct incident *route, struct crossing *out)
{
	uint32_t near = nid_net(route->key.peer), far;

	if (route->key.id != D_ROUTE_DOWN || !route->key.peer || !route->first.clock ||
	    !LND_EVENT_HAS(route->facts, net) || lnd_net_parse(route->facts->net, &far, NULL))
		return false;
	*out = (struct crossing){ near < far ? near : far, near < far ? far : near, route->key.peer,
				  route->first };
	return near != far;
}

static int by_nets_and_time(const void *left, const void *right)
{
	const struct crossing *a = left, *b = right;

	ORDER_BY(a->low, b->low);
	ORDER_BY(a->high, b->high);
	ORDER_BY(a->when.clock, b->when.clock);
	ORDER_BY(a->when.ns, b->when.ns);
	return 0;
}

/* Times since boot cannot be compared, so they are all taken to be of one time. */
static bool follows(const struct crossing *next, const struct crossing *before)
{
	return next->low == before->low && next->high == before->high &&
	       next->when.clock == before->when.clock &&
	       (next->when.clock != CLOCK_SINCE_EPOCH ||
		next->when.ns <= before->when.ns + SYMPTOM_LAG);
}

static bool has_other_side(const struct explainer *explainer, lnd_nid_t side, lnd_nid_t other)
{
	const struct node *node = node_owning(explainer, side);

	return node && (node_owning(explainer, other) || node_is_on_net(node, nid_net(other)));
}

/* With two gateways lost on one side, nothing tells which belongs to which. */
static int pair_sides(struct explainer *explainer, const struct crossing *lost, size_t count)
{
	lnd_nid_t sides[2] = { 0, 0 };

	for (size_t i = 0; i < count; i++) {
		lnd_nid_t *side = &sides[nid_net(lost[i].gateway) == lost[i].high];

		if (!may_be(*side, lost[i].gateway))
			return 0;
		*side = lost[i].gateway;
	}
	if (!sides[0] || !sides[1] || has_other_side(explainer, sides[0], sides[1]) ||
	    has_other_side(explainer, sides[1], sides[0]))
		return 0;
	return nodes_join(explainer, sides[0], sides[1]);
}

/* Two nets that each lose one route to the other at once have lost the same router. */
int routers_pair_sides(struct explainer *explainer)
{
	struct crossing *lost = calloc(explainer->incident_count + 1, sizeof(*lost));
	size_t count = 0;
	int err = 0;

	if (!lost)
		return -ENOMEM;
	FOR_EACH_INCIDENT(incident, explainer)
		count += crossing_of(incident, &lost[count]);
	qsort(lost, count, sizeof(*lost), by_nets_and_time);
	for (size_t from = 0, to = 0; from < count && !err; from = to) {
		for (to++; to < count && follows(&lost[to], &lost[to - 1]);)
			to++;
		err = pair_sides(explainer, lost + from, to - from);
	}
	free(lost);
	return err;
}

/* Only its own node tells why it went down, and knows no more than that the router was silent. */
static bool is_unexplained(struct incident *route)
{
	const struct incident *root = root_of(route);

	return route->count && route->id == D_ROUTE_DOWN && same_node(root, route) && root->peer &&
	       !root->crowd && !root->injected && !root->seen_by_peer &&
	       (root->id == D_ROUTE_DOWN || diagnosis_of(root)->rank == RANK_PATH);
}

static int by_node_and_time(const void *left, const void *right)
{
	const struct incident *a = *(struct incident *const *)left;
	const struct incident *b = *(struct incident *const *)right;

	ORDER_BY(a->key.node->begin, b->key.node->begin);
	ORDER_BY(a->first.clock, b->first.clock);
	ORDER_BY(a->first.ns, b->first.ns);
	ORDER_BY(a->index, b->index);
	return 0;
}

static bool falls_with(const struct incident *next, const struct incident *before)
{
	return same_node(next, before) && next->first.clock == before->first.clock &&
	       next->first.ns <= before->first.ns + SYMPTOM_LAG &&
	       (!before->ended || before->last.ns >= next->first.ns);
}

static void join_trees(struct incident *a, struct incident *b)
{
	struct incident *root = outranks(a, b) ? a : b, *other = root == a ? b : a;

	if (a->peer == b->peer || (a->far && a->far == b->far))
		return;
	root->crowd = CROWD_AT_NODE;
	other->parent = root;
	other->folded = diagnosis_of(other)->rank == diagnosis_of(root)->rank;
}

/* Routers seldom fail together, so one node's loss of several is one incident. */
int routers_join_losses(struct explainer *explainer)
{
	struct incident **lost = calloc(explainer->incident_count + 1, sizeof(*lost));
	size_t count = 0;

	if (!lost)
		return -ENOMEM;
	FOR_EACH_INCIDENT(incident, explainer)
		if (is_unexplained(incident))
			lost[count++] = incident;
	qsort(lost, count, sizeof(*lost), by_node_and_time);
	for (size_t i = 1; i < count; i++)
		if (falls_with(lost[i], lost[i - 1]))
			join_trees(root_of(lost[i - 1]), root_of(lost[i]));
	free(lost);
	return 0;
}

bool may_relay(const struct node *node)
{
	for (size_t i = 1; i < node->nid_count; i++)
		if (nid_net(node->nids[i]) != nid_net(node->nids[0]))
			return node->routes || !(node->serves || node->has_targets);
	return false;
}

/* Whether the two ends of @effect need a router, and @rail is a side of a node that joins them. */
bool relays(const struct incident *rail, const struct incident *effect)
{
	const struct node *router = rail->key.node, *node = effect->key.node;
	uint32_t goal = nid_net(effect->peer), side = nid_net(rail->key.nid);

	if (!is_rail(rail->id) || !rail->key.nid || !effect->peer || node == router ||
	    effect->far == router || !has_flag(effect, END_TO_END) || !may_relay(router) ||
	    node_is_on_net(node, goal) || !node_is_on_net(router, goal))
		return false;
	for (size_t i = 0; i < node->nid_count; i++) {
		uint32_t own = nid_net(node->nids[i]);

		if (effect->far && node_is_on_net(effect->far, own))
			return false;
	}
	for (size_t i = 0; i < node->nid_count; i++) {
		uint32_t own = nid_net(node->nids[i]);

		if (node_is_on_net(router, own) && (side == own || side == goal))
			return true;
	}
	return false;
}
