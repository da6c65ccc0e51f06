// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Puts the stretches of all files into one order, which the order of reading has no part in. */
#include "diagnose/explain/incident.h"
#include "model/nid.h"

#include <stdlib.h>

static int compare_subjects(const struct subject *a, const struct subject *b)
{
	if (a->node != b->node)
		return strcmp(a->node->name, b->node->name) ?: a->node < b->node ? -1 : 1;
	if (a->peer != b->peer)
		return nid_compare(a->peer, b->peer);
	if (a->nid != b->nid)
		return nid_compare(a->nid, b->nid);
	ORDER_BY(a->id, b->id);
	ORDER_BY(a->kind, b->kind);
	ORDER_BY(a->role, b->role);
	ORDER_BY(a->source, b->source);
	ORDER_BY(a->injected, b->injected);
	ORDER_BY(b->clock, a->clock);
	ORDER_BY(a->leads_up, b->leads_up);
	ORDER_BY(a->detail, b->detail);
	return 0;
}

static int by_subject_and_time(const void *left, const void *right)
{
	const struct incident *a = *(struct incident *const *)left;
	const struct incident *b = *(struct incident *const *)right;
	int order = compare_subjects(&a->key, &b->key);

	if (order)
		return order;
	ORDER_BY(a->first.ns, b->first.ns);
	ORDER_BY(b->last.ns, a->last.ns);
	ORDER_BY(a->prints[SHOWN_FIRST], b->prints[SHOWN_FIRST]);
	return strcmp(a->seen_on->name, b->seen_on->name);
}

static uint64_t larger(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

/* Two files of one node: where they overlap, they are copies. */
static bool absorb(struct incident *early, struct incident *late)
{
	bool overlap = late->first.ns <= early->last.ns;
	int end = late->shown[SHOWN_LAST] ? SHOWN_LAST : SHOWN_FIRST;
	struct evidence *replaced = early->shown[SHOWN_LAST];

	if (!overlap && late->first.ns - early->last.ns > stretch_gap(&early->key))
		return false;
	early->count = overlap ? larger(early->count, late->count) : early->count + late->count;
	early->skipped =
		overlap ? larger(early->skipped, late->skipped) : early->skipped + late->skipped;
	if (late->last.ns > early->last.ns) {
		early->last = late->last;
		early->shown[SHOWN_LAST] = late->shown[end];
		late->shown[end] = replaced;
	}
	return true;
}

/* A log seldom names the local NID, but it is known if the node has only one on that net. */
static lnd_nid_t infer_nid(const struct incident *incident)
{
	const struct node *node = incident->key.node;
	lnd_nid_t found = 0;

	for (size_t i = 0; incident->peer && i < node->nid_count; i++) {
		if (nid_net(node->nids[i]) != nid_net(incident->peer))
			continue;
		if (found)
			return 0;
		found = node->nids[i];
	}
	return found;
}

static void prepare(struct incident *incident, size_t index, const struct incident *before)
{
	struct node *node = incident->key.node;

	incident->index = index;
	incident->series =
		before && !compare_subjects(&before->key, &incident->key) ? before->series : index;
	incident->id = incident->key.id;
	incident->peer = incident->key.peer;
	incident->nid = incident->key.nid ?: infer_nid(incident);
	incident->injected = incident->key.injected;
	if (!node->end)
		node->begin = index;
	node->end = index + 1;
}

void incidents_sort(struct explainer *explainer)
{
	struct incident **all = explainer->incidents, *before = NULL;
	size_t kept = 0;

	qsort(all, explainer->incident_count, sizeof(*all), by_subject_and_time);
	for (size_t i = 0; i < explainer->incident_count; i++) {
		if (before && !compare_subjects(&before->key, &all[i]->key) &&
		    absorb(before, all[i]))
			continue;
		prepare(all[i], kept, before);
		before = all[kept++] = all[i];
	}
	all[kept] = NULL;
	explainer->incident_count = kept;
}
