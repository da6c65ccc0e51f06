// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "model/settings/site.h"

#include "util/array.h"
#include "util/hash.h"
#include "util/hostfold.h"

#include <errno.h>

struct site site_empty(void)
{
	return (struct site){ .by_key = TABLE_OF(struct site_group, key, SITE_MAX_GROUPS),
			      .nids = TABLE_OF(struct site_nid, nid, SIZE_MAX) };
}

void site_free(struct site *site)
{
	TABLE_FOR_EACH(struct site_group, group, &site->by_key) {
		for (size_t i = 0; i < group->count; i++)
			free(group->nodes[i]);
		free(group->nodes);
		free(group->name);
		free(group->facts.all);
		config_free(group->config);
	}
	table_clear(&site->by_key);
	table_clear(&site->nids);
	free(site->groups);
	free(site->may_route.indexes);
}

/* A sum, so that the order of lines makes no difference. */
static uint64_t key_of(const struct config *config, const struct facts *facts)
{
	uint64_t key =
		config->will_not_start | config->nets_assumed << 1 | config->routes_unseen << 2;

	for (size_t i = 0; i < facts->count; i++)
		key += hash_text(facts->all[i].hash, facts->all[i].name);
	/* What follows a colon may name the node's own files. */
	for (size_t i = 0; i < config->note_count; i++) {
		const char *text = config->notes[i].text;
		bool names_file = !strcmp(config->notes[i].cause, "overridden") ||
				  !strcmp(config->notes[i].cause, "no-effect");

		key += hash_bytes(HASH_START, text, strcspn(text, names_file ? ":" : ""));
	}
	return key;
}

static bool claim_nids(struct site *site, struct site_group *group, const char *node,
		       const struct config_net *net)
{
	const struct config_net *same = config_find_net(group->config, net->id);
	bool all_known = net->ni_count;

	for (size_t i = 0; i < net->ni_count; i++) {
		struct site_nid *claim =
			net->nis[i].nid ? table_get(&site->nids, &net->nis[i].nid) : NULL;

		all_known &= claim != NULL;
		if (!claim && net->nis[i].nid)
			return false;
		if (claim && !claim->node) {
			claim->group = group;
			claim->node = node;
		} else if (claim && claim->node != node) {
			claim->rival = node;
			claim->rival_group = group;
		}
	}
	if (!all_known && same)
		group->unknown_nids |= 1ULL << (same - group->config->nets);
	return true;
}

static bool join(struct site *site, struct site_group *group, const char *name,
		 const struct config *config)
{
	char *copy = strdup(name), **slot = copy ? ARRAY_ADD(group->nodes, group->count) : NULL;
	bool ok = slot;

	if (!ok) {
		free(copy);
		return false;
	}
	*slot = copy;
	site->node_count++;
	for (size_t i = 0; ok && i < config->net_count; i++)
		ok = claim_nids(site, group, copy, &config->nets[i]);
	return ok;
}

static bool found_group(struct site *site, struct site_group *group, struct config *config,
			const struct facts *facts)
{
	struct site_group **slot = ARRAY_ADD(site->groups, site->group_count);
	uint32_t *index;

	group->config = config;
	group->facts = *facts;
	for (size_t i = 0; i < config->net_count; i++)
		group->nets_hash += hash_bytes(HASH_START, &config->nets[i].id, sizeof(uint32_t));
	if (!slot)
		return false;
	group->index = site->group_count - 1;
	*slot = group;
	if (config->net_count < 2 && config->forwards == TRI_FALSE)
		return true;
	index = ARRAY_ADD(site->may_route.indexes, site->may_route.count);
	if (index)
		*index = group->index;
	return index;
}

int site_add(struct site *site, const char *name, struct config *config, struct lnd_error *why)
{
	struct facts facts;
	bool ok = config_list_facts(config, &facts);
	uint64_t key = site->keeps_apart ? site->node_count : key_of(config, &facts);
	struct site_group *group = ok ? table_get(&site->by_key, &key) : NULL;

	if (group && !group->config) {
		ok = found_group(site, group, config, &facts) && join(site, group, name, config);
	} else {
		ok = group && join(site, group, name, config);
		free(facts.all);
		config_free(config);
	}
	if (!group && site->group_count == SITE_MAX_GROUPS)
		return lnd_fail(
			why, -E2BIG,
			"the nodes have more than the limit of %d different settings; check a part of them",
			SITE_MAX_GROUPS);
	return ok ? 0 : lnd_fail(why, -ENOMEM, "out of memory at the node %.64s", name);
}

char *site_fold(const struct site *site, const struct group_set *set)
{
	const char **names;
	size_t count = 0;
	char *folded;

	if (set->count == 1 && site->groups[set->indexes[0]]->name)
		return strdup(site->groups[set->indexes[0]]->name);
	names = calloc(site->node_count + 1, sizeof(*names));
	for (size_t i = 0; names && i < set->count; i++) {
		const struct site_group *group = site->groups[set->indexes[i]];

		for (size_t j = 0; j < group->count; j++)
			names[count++] = group->nodes[j];
	}
	folded = names ? hostfold(names, count) : NULL;
	free(names);
	return folded;
}

bool site_name_groups(struct site *site)
{
	for (uint32_t i = 0; i < site->group_count; i++) {
		site->groups[i]->name = site_fold(site, &(struct group_set){ 1, &i });
		if (!site->groups[i]->name)
			return false;
	}
	return true;
}

const struct site_group *site_model_of(const struct site *site, const struct site_group *group)
{
	const struct site_group *model = NULL;

	for (size_t i = 0; i < site->group_count; i++)
		if (site->groups[i]->nets_hash == group->nets_hash &&
		    (!model || site->groups[i]->count > model->count))
			model = site->groups[i];
	return model == group ? NULL : model;
}

/* A value that differs only because another does, by a clamp or a default, is no line to show. */
static bool is_chosen_otherwise(const struct fact *a, const struct fact *b)
{
	bool is_derived =
		a->place.file || b->place.file ?
			a->place.file && b->place.file && a->asked && a->asked == b->asked :
			strcmp(a->name, "Lustre") != 0;

	return a->hash != b->hash && !is_derived;
}

void site_visit_differences(const struct site_group *group, const struct site_group *model,
			    void (*visit)(void *context, const struct fact *own,
					  const struct fact *usual),
			    void *context)
{
	for (size_t i = 0; i < group->facts.count; i++) {
		const struct fact *own = &group->facts.all[i];
		const struct fact *usual = facts_find(&model->facts, own->name);

		if (usual ? is_chosen_otherwise(own, usual) : strncmp(own->name, "hop ", 4) != 0)
			visit(context, own, usual);
	}
	for (size_t i = 0; i < model->facts.count; i++)
		if (!facts_find(&group->facts, model->facts.all[i].name) &&
		    strncmp(model->facts.all[i].name, "hop ", 4) != 0)
			visit(context, NULL, &model->facts.all[i]);
}
