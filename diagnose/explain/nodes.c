// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Who is who: which files are one node's, and which node has a NID. */
#include "diagnose/explain/incident.h"
#include "model/nid.h"
#include "util/text.h"

#include <errno.h>
#include <stdlib.h>

#define MAX_ALIASES (1U << 20)

/* Of a NID, or of a line's print. */
struct owner {
	uint64_t key;
	struct node *node;
};

struct alias {
	lnd_nid_t nid, primary;
};

void nodes_start(struct explainer *explainer)
{
	strcpy(explainer->others.name, "one of many more nodes");
	explainer->nodes = TABLE_OF(struct node, name, MAX_NODES);
	explainer->owners = TABLE_OF(struct owner, key, SIZE_MAX);
	explainer->aliases = TABLE_OF(struct alias, nid, MAX_ALIASES);
}

void nodes_free(struct explainer *explainer)
{
	table_clear(&explainer->nodes);
	table_clear(&explainer->owners);
	table_clear(&explainer->aliases);
}

bool node_has_nid(const struct node *node, lnd_nid_t nid)
{
	for (size_t i = 0; i < node->nid_count; i++)
		if (node->nids[i] == nid)
			return true;
	return false;
}

bool node_is_on_net(const struct node *node, uint32_t net)
{
	for (size_t i = 0; i < node->nid_count; i++)
		if (nid_net(node->nids[i]) == net)
			return true;
	return false;
}

/* They are kept in order, so that it does not matter which was seen first. */
static void add_nid(struct node *node, lnd_nid_t nid)
{
	size_t at = node->nid_count;

	if (!nid || nid == LND_NID_LO || at == NODE_NIDS || node_has_nid(node, nid))
		return;
	for (node->nid_count++; at && nid_compare(node->nids[at - 1], nid) > 0; at--)
		node->nids[at] = node->nids[at - 1];
	node->nids[at] = nid;
}

/* A reader names a node after the end of its file's name if the lines name no host. */
static bool is_file_name(const char *name, const char *file)
{
	size_t len = strlen(name), file_len = strlen(file);

	return strchr(name, '/') || (len == file_len && !strcmp(file, name)) ||
	       (len == sizeof(((struct node *)0)->name) - 1 && !strncmp(file, name, len));
}

static struct node *node_named(struct explainer *explainer, const char *text, const char *file)
{
	struct node *node = explainer->last_node;
	char name[sizeof(node->name)];

	if (node && !strncmp(node->name, text, sizeof(name) - 1))
		return node;
	memset(name, 0, sizeof(name));
	memcpy(name, text, strnlen(text, sizeof(name) - 1));
	node = explainer->last_node = table_get(&explainer->nodes, name);
	if (!node) {
		explainer->shortfall.serious++;
		return &explainer->others;
	}
	node->is_named |= !is_file_name(name, file);
	return node;
}

static void learn_host_info(struct explainer *explainer, struct node *node,
			    const struct lnd_event *ev)
{
	struct alias *alias;

	node->routes |= LND_EVENT_HAS(ev, cause) && !strcmp(ev->cause, "router");
	if (!LND_EVENT_HAS(ev, peer) || !LND_EVENT_HAS(ev, to_peer))
		return;
	alias = table_get(&explainer->aliases, &ev->peer);
	if (alias && (!alias->primary || nid_compare(ev->to_peer, alias->primary) < 0))
		alias->primary = ev->to_peer;
}

static bool is_said_by_target(const struct lnd_event *ev)
{
	static const char *const causes[] = { "recovery", "slow-server", "not-available",
					      "reconnecting", "will-retry" };

	if (!LND_EVENT_HAS(ev, cause) ||
	    (ev->kind != LND_EV_LUSTRE_MESSAGE && ev->kind != LND_EV_TARGET_LOST &&
	     ev->kind != LND_EV_BULK_ERROR))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(causes); i++)
		if (!strcmp(ev->cause, causes[i]))
			return true;
	return false;
}

struct node *node_learn(struct explainer *explainer, const struct lnd_event *ev, const char *file)
{
	struct node *node = node_named(explainer, LND_EVENT_HAS(ev, host) ? ev->host : file, file);
	bool sent = LND_EVENT_HAS(ev, direction) && ev->direction == LND_DIR_SENT;

	if (node == &explainer->others)
		return node;
	node->is_capture |= LND_EVENT_HAS(ev, source) && ev->source == LND_SOURCE_CAPTURE;
	node->serves |= ev->kind == LND_EV_EVICTION && sent;
	node->has_targets |= is_said_by_target(ev);
	if (ev->kind == LND_EV_HOST_INFO)
		learn_host_info(explainer, node, ev);
	/* A listener's log also names the NIDs that it was asked for and does not have. */
	if (LND_EVENT_HAS(ev, nid) && !node->is_capture && ev->kind != LND_EV_REJECT &&
	    ev->kind != LND_EV_CONN_REQUEST && ev->kind != LND_EV_FAULT_START &&
	    ev->kind != LND_EV_FAULT_END)
		add_nid(node, ev->nid);
	return node;
}

static struct node *itself(struct node *node)
{
	while (node->same_as)
		node = node->same_as;
	return node;
}

struct node *node_owning(const struct explainer *explainer, lnd_nid_t nid)
{
	const struct owner *owner = nid ? table_find(&explainer->owners, &nid) : NULL;

	return owner ? itself(owner->node) : NULL;
}

static int by_name(const void *left, const void *right)
{
	const struct node *a = *(struct node *const *)left, *b = *(struct node *const *)right;

	ORDER_BY(b->is_named, a->is_named);
	return strcmp(a->name, b->name);
}

static void unite(struct node *a, struct node *b)
{
	struct node *kept = by_name(&a, &b) < 0 ? a : b, *other = kept == a ? b : a;

	other->same_as = kept;
	kept->routes |= other->routes;
	kept->serves |= other->serves;
	kept->has_targets |= other->has_targets;
	for (size_t i = 0; i < other->nid_count; i++)
		add_nid(kept, other->nids[i]);
}

/* An address can move, so two hosts stay two unless their names differ only in the domain. */
static bool names_agree(const struct node *a, const struct node *b)
{
	size_t len = strcspn(a->name, ".");

	return !a->is_named || !b->is_named ||
	       (len == strcspn(b->name, ".") && !strncmp(a->name, b->name, len) &&
		!(a->name[len] && b->name[len]));
}

static int claim_nids(struct explainer *explainer, struct node *node)
{
	for (size_t i = 0; i < node->nid_count; i++) {
		struct owner *owner = table_get(&explainer->owners, &node->nids[i]);

		if (!owner)
			return -ENOMEM;
		if (!owner->node)
			owner->node = node;
		else if (itself(owner->node) != itself(node) &&
			 names_agree(itself(owner->node), itself(node)))
			unite(itself(owner->node), itself(node));
	}
	return 0;
}

static int unite_by_nids(struct explainer *explainer)
{
	struct node **nodes = calloc(explainer->nodes.count + 1, sizeof(*nodes));
	size_t count = 0;
	int err = 0;

	if (!nodes)
		return -ENOMEM;
	TABLE_FOR_EACH(struct node, node, &explainer->nodes)
		nodes[count++] = node;
	qsort(nodes, count, sizeof(*nodes), by_name);
	for (size_t i = 0; i < count && !err; i++)
		err = claim_nids(explainer, nodes[i]);
	free(nodes);
	return err;
}

static int claim_print(struct table *prints, uint64_t print, struct node *node)
{
	struct owner *owner = table_get(prints, &print);

	if (!owner)
		return -ENOMEM;
	if (!owner->node)
		owner->node = node;
	else if (itself(owner->node) != node &&
		 !(itself(owner->node)->nid_count && node->nid_count))
		unite(itself(owner->node), node);
	return 0;
}

/* Files that name no host, and tell of the same trouble at the same instant, are copies. */
static int unite_copies(struct explainer *explainer)
{
	struct table prints = TABLE_OF(struct owner, key, SIZE_MAX);
	int err = 0;

	FOR_EACH_INCIDENT(incident, explainer) {
		if (incident->key.node->is_named || (diagnoses[incident->key.id].flags & RECOVERY))
			continue;
		for (int i = 0; i < SHOWN && incident->shown[i] && !err; i++)
			err = claim_print(&prints, incident->prints[i], itself(incident->key.node));
	}
	table_clear(&prints);
	return err;
}

/* The node's own files need not be here. */
int nodes_join(struct explainer *explainer, lnd_nid_t primary, lnd_nid_t nid)
{
	struct node *node = node_owning(explainer, primary) ?: node_owning(explainer, nid);
	char name[sizeof(node->name)] = "";

	if (!node) {
		snprintf(name, sizeof(name), "%s", nid_str(primary).text);
		node = table_get(&explainer->nodes, name);
	}
	if (!node)
		return 0;
	add_nid(node, primary);
	add_nid(node, nid);
	return claim_nids(explainer, node);
}

static bool names_gateway(const struct incident *incident)
{
	return incident->key.id == D_ROUTE_DOWN || incident->key.id == D_ROUTE_BACK;
}

/* A date says more than a time since boot. */
static void note_start(struct node *node, struct moment when)
{
	if (when.clock == node->started.clock ?
		    when.ns > node->started.ns :
		    !node->started.clock || when.clock == CLOCK_SINCE_EPOCH)
		node->started = when;
}

int nodes_identify(struct explainer *explainer)
{
	if (unite_by_nids(explainer) || unite_copies(explainer))
		return -ENOMEM;
	TABLE_FOR_EACH(struct node, node, &explainer->nodes)
		explainer->node_count += !node->same_as;
	TABLE_FOR_EACH(const struct alias, alias, &explainer->aliases)
		if (nodes_join(explainer, alias->primary, alias->nid))
			return -ENOMEM;
	if (routers_pair_sides(explainer))
		return -ENOMEM;
	FOR_EACH_INCIDENT(incident, explainer) {
		struct node *far = node_owning(explainer, incident->key.peer);

		incident->seen_on = incident->key.node;
		incident->key.node = itself(incident->key.node);
		incident->far = incident->key.peer == LND_NID_LO ? incident->key.node : far;
		if (incident->key.id == D_NI_ADDED)
			note_start(incident->key.node, incident->last);
		if (far && names_gateway(incident))
			far->routes = true;
	}
	return 0;
}
