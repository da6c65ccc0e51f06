// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * Finds the few incidents that could bear on one, so that not every pair has to be tried. Each is
 * filed under topics, such as its node or its peer. A topic is split into groups of like incidents,
 * and each group offers those nearest in time, so that no flood of one sort can hide another.
 */
#include "diagnose/explain/incident.h"
#include "diagnose/explain/prints.h"
#include "model/nid.h"
#include "util/hash.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdlib.h>

#define MOST_TOPICS 6
#define BUCKET_BITS 18
#define BEFORE	    2
#define AFTER	    2

enum topic { ON_NODE, ON_NODE_WITH, FROM, TO, BETWEEN, OF_TARGET, GATE_OF_NET };

struct entry {
	uint64_t topic, group, ns;
	struct incident *incident;
	uint32_t left; /* in its group, from this one on */
	uint32_t id;
};

struct nearby {
	const struct node *pair[2]; /* if there are only two */
	uint32_t starts[(1 << BUCKET_BITS) + 1];
	size_t count;
	struct entry entries[];
};

static uint64_t topic_of(enum topic topic, uint64_t a, uint64_t b)
{
	return print_mix(print_mix(print_mix(print_mix(0, topic + 1), a), b), 0);
}

/* A line may give only the address of a NID. */
static uint64_t address_of(lnd_nid_t nid)
{
	return nid_ipv4(nid) ?: nid;
}

static uint64_t peer_address(const struct incident *incident)
{
	char text[sizeof(incident->facts->peer_addr)];
	struct in_addr addr;

	if (incident->peer || !LND_EVENT_HAS(incident->facts, peer_addr))
		return incident->peer ? address_of(incident->peer) : 0;
	snprintf(text, sizeof(text), "%.*s", (int)strcspn(incident->facts->peer_addr, ":"),
		 incident->facts->peer_addr);
	return inet_aton(text, &addr) ? ntohl(addr.s_addr) : incident->key.detail;
}

static uint64_t party_of(const struct incident *incident)
{
	return incident->far ? (uintptr_t)incident->far : peer_address(incident);
}

static uint64_t target_of(const struct incident *incident)
{
	return incident->key.kind == LND_EV_EVICTION && LND_EVENT_HAS(incident->facts, name) ?
		       hash_text(0, incident->facts->name) :
		       0;
}

static void file(struct nearby *nearby, uint64_t topic, uint64_t group, struct incident *incident)
{
	nearby->entries[nearby->count++] =
		(struct entry){ topic, group, incident->first.ns, incident, 1, incident->key.id };
}

/* What concerns one NID of a node is also found by that NID, so here its net is enough. */
static uint64_t group_on_node(const struct incident *incident, uint64_t sort)
{
	const struct subject *key = &incident->key;

	if (key->peer || !key->nid || key->id == D_FAULT || key->id == D_FAULT_OVER)
		return incident->series;
	return 1ULL << 62 | (uint64_t)nid_net(key->nid) << 32 | sort;
}

static void file_under_topics(struct nearby *nearby, struct incident *incident)
{
	const struct subject *key = &incident->key;
	uint64_t node = (uintptr_t)key->node, series = incident->series;
	uint64_t own = incident->nid ? address_of(incident->nid) : 0, peer = peer_address(incident);
	uint64_t sort = (uint64_t)key->id << 24 | key->role << 16 | key->clock << 8 |
			key->node->is_capture << 1 | !own;

	/* These bear on nothing, or only in the replay of their node's states. */
	if (key->id == D_NOT_UNDERSTOOD || key->id == D_RAIL_BACK || key->id == D_ROUTE_BACK)
		return;
	file(nearby, topic_of(ON_NODE_WITH, node, party_of(incident)),
	     group_on_node(incident, sort), incident);
	if (key->id == D_TARGET_BACK && LND_EVENT_HAS(incident->facts, name))
		file(nearby, topic_of(OF_TARGET, hash_text(0, incident->facts->name), node), sort,
		     incident);
	if (has_flag(incident, RECOVERY))
		return;
	file(nearby, topic_of(ON_NODE, node, 0), sort, incident);
	if (own)
		file(nearby, topic_of(FROM, own, 0), sort, incident);
	if (peer)
		file(nearby, topic_of(TO, peer, 0), sort, incident);
	if (own && peer)
		file(nearby, topic_of(BETWEEN, own, peer), series, incident);
	if (is_rail(key->id) && key->nid && !peer && may_relay(key->node))
		file(nearby, topic_of(GATE_OF_NET, nid_net(key->nid), 0), sort, incident);
	if (target_of(incident))
		file(nearby, topic_of(OF_TARGET, target_of(incident), 0), sort, incident);
}

static int compare_entries(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	ORDER_BY(a->topic, b->topic);
	ORDER_BY(a->group, b->group);
	ORDER_BY(a->ns, b->ns);
	ORDER_BY(a->incident->index, b->incident->index);
	return 0;
}

static size_t bucket_of(uint64_t topic)
{
	return topic >> (64 - BUCKET_BITS);
}

int nearby_index(struct explainer *explainer)
{
	struct nearby *nearby =
		calloc(1, sizeof(*nearby) +
				  explainer->incident_count * MOST_TOPICS * sizeof(struct entry));

	if (!nearby)
		return -ENOMEM;
	explainer->nearby = nearby;
	FOR_EACH_INCIDENT(incident, explainer) {
		file_under_topics(nearby, incident);
		if (explainer->node_count == 2)
			nearby->pair[nearby->pair[0] && nearby->pair[0] != incident->key.node] =
				incident->key.node;
	}
	qsort(nearby->entries, nearby->count, sizeof(struct entry), compare_entries);
	for (size_t at = nearby->count; at > 1; at--) {
		struct entry *entry = &nearby->entries[at - 2];

		if (entry->topic == entry[1].topic && entry->group == entry[1].group)
			entry->left += entry[1].left;
	}
	for (size_t bucket = 0, at = 0; at < nearby->count; bucket++) {
		nearby->starts[bucket] = at;
		while (at < nearby->count && bucket_of(nearby->entries[at].topic) == bucket)
			at++;
		nearby->starts[bucket + 1] = at;
	}
	return 0;
}

void nearby_free(struct nearby *nearby)
{
	free(nearby);
}

struct search {
	const struct explainer *explainer;
	struct incident *incident;
	uint64_t when;
	nearby_filter *wants;
	nearby_visitor *visit;
};

/* The first entry from @low on that does not come before the one described. */
static const struct entry *seek(const struct entry *low, const struct entry *high, uint64_t topic,
				uint64_t group, uint64_t ns)
{
	while (low < high) {
		const struct entry *middle = low + (high - low) / 2;
		bool before = middle->topic != topic ? middle->topic < topic :
			      middle->group != group ? middle->group < group :
						       middle->ns < ns;

		if (before)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void ask(const struct search *search, enum topic kind, uint64_t a, uint64_t b)
{
	const struct nearby *nearby = search->explainer->nearby;
	uint64_t topic = topic_of(kind, a, b);
	const struct entry *end = nearby->entries + nearby->starts[bucket_of(topic) + 1];
	const struct entry *group = nearby->entries + nearby->starts[bucket_of(topic)], *next;

	for (group = a ? seek(group, end, topic, 0, 0) : end; group < end && group->topic == topic;
	     group = next) {
		const struct entry *at;

		next = group + group->left;
		if (!search->wants(group->id, search->incident))
			continue;
		at = seek(group, next, topic, group->group, search->when);
		for (const struct entry *entry = at - group > BEFORE ? at - BEFORE : group;
		     entry < next && entry - at < AFTER; entry++)
			if (entry->incident != search->incident && entry->incident->count)
				search->visit(search->explainer, entry->incident, search->incident);
	}
}

/* The rails of the routers that may lie between two ends. */
static void ask_gates(const struct search *search)
{
	const struct incident *incident = search->incident;
	const struct node *node = incident->key.node;

	if (!incident->peer || !has_flag(incident, END_TO_END) ||
	    node_is_on_net(node, nid_net(incident->peer)))
		return;
	ask(search, GATE_OF_NET, nid_net(incident->peer), 0);
	for (size_t i = 0; i < node->nid_count; i++)
		ask(search, GATE_OF_NET, nid_net(node->nids[i]), 0);
}

void nearby_visit(const struct explainer *explainer, struct incident *incident, uint64_t when,
		  nearby_filter *wants, nearby_visitor *visit)
{
	const struct search search = { explainer, incident, when, wants, visit };
	const struct node *const *pair = explainer->nearby->pair;
	uint64_t node = (uintptr_t)incident->key.node,
		 far = incident->far == incident->key.node ? 0 : (uintptr_t)incident->far;
	uint64_t own = incident->nid ? address_of(incident->nid) : 0, peer = peer_address(incident);

	ask(&search, ON_NODE_WITH, node, 0);
	if (peer) {
		ask(&search, ON_NODE_WITH, node, party_of(incident));
		ask(&search, ON_NODE_WITH, far, 0);
		ask(&search, ON_NODE_WITH, far, node);
		ask(&search, BETWEEN, own, peer);
		ask(&search, BETWEEN, peer, own);
	}
	if (!incident->peer || has_flag(incident, END_TO_END)) {
		ask(&search, ON_NODE, node, 0);
		ask(&search, ON_NODE, far, 0);
	}
	ask(&search, FROM, own, 0);
	ask(&search, FROM, peer, 0);
	ask(&search, TO, own, 0);
	ask(&search, TO, peer, 0);
	for (size_t i = 0; far && incident->id == D_ROUTE_DOWN && i < incident->far->nid_count; i++)
		ask(&search, TO, address_of(incident->far->nids[i]), 0);
	ask_gates(&search);
	if (incident->id == D_TARGET_LOST && LND_EVENT_HAS(incident->facts, name))
		ask(&search, OF_TARGET, hash_text(0, incident->facts->name), node);
	ask(&search, OF_TARGET, target_of(incident), 0);
	ask(&search, ON_NODE, (uintptr_t)pair[pair[0] == incident->key.node], 0);
}
