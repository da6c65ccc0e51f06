// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "diagnose/check/review.h"

#include "util/array.h"
#include "util/hash.h"

#include <stdarg.h>
#include <stdio.h>

#define MAX_FINDINGS 100000

void review_add_to(struct review *review, struct group_set *set, uint32_t index)
{
	uint32_t *slot;

	if (set->count && set->indexes[set->count - 1] == index)
		return;
	slot = ARRAY_ADD(set->indexes, set->count);
	review->out_of_memory |= !slot;
	if (slot)
		*slot = index;
}

void review_note(struct review *review, const struct site_group *group, enum severity severity,
		 const char *cause, struct place place, const char *format, ...)
{
	struct site_finding draft = { 0, severity, cause, { 0 }, place, "" }, *finding;
	va_list args;

	va_start(args, format);
	vsnprintf(draft.text, sizeof(draft.text), format, args);
	va_end(args);
	draft.key = hash_text(severity, draft.text);
	review->has_errors |= severity == SEVERITY_ERROR;
	finding = table_get(&review->findings, &draft.key);
	if (finding && !finding->cause)
		*finding = draft;
	if (finding && group)
		review_add_to(review, &finding->groups, group->index);
}

static void free_paths(struct table *paths)
{
	TABLE_FOR_EACH(struct site_path, path, paths) {
		free(path->from.indexes);
		free(path->to.indexes);
	}
	table_clear(paths);
}

void review_free(struct review *review)
{
	TABLE_FOR_EACH(struct site_finding, finding, &review->findings)
		free(finding->groups.indexes);
	table_clear(&review->findings);
	free_paths(&review->paths);
}

/* Groups that reach the same others in the same way share a path. */
static void fold_row(struct review *review, struct table *row, uint32_t from)
{
	TABLE_FOR_EACH(struct site_path, part, row) {
		uint64_t key = hash_bytes(part->key, part->to.indexes,
					  part->to.count * sizeof(*part->to.indexes));
		struct site_path *path = table_get(&review->paths, &key);

		if (!path) {
			review->paths_dropped++;
			continue;
		}
		if (!path->to.count) {
			path->to = part->to;
			path->path = part->path;
			part->to.indexes = NULL;
		}
		review_add_to(review, &path->from, from);
	}
	free_paths(row);
}

static uint32_t family_of(uint32_t *family, uint32_t index)
{
	while (family[index] != index)
		index = family[index] = family[family[index]];
	return index;
}

/*
 * Each pair is taken once. Groups on the same nets are kept on the same side, so that they fold,
 * and a group's path to itself is of interest only if it is broken.
 */
static bool comes_first(const uint32_t *kind, const struct site_group *a,
			const struct site_group *b)
{
	if (a == b)
		return a->count > 1 && !a->config->will_not_start;
	return kind[a->index] != kind[b->index] ? kind[a->index] < kind[b->index] :
						  a->index < b->index;
}

static void review_row(struct review *review, const struct site *site, const uint32_t *kind,
		       uint32_t *family, const struct site_group *from)
{
	struct table row = TABLE_OF(struct site_path, key, SIZE_MAX);

	for (uint32_t i = 0; i < site->group_count; i++) {
		struct site_path *part;
		struct path path;
		uint64_t key;

		if (!comes_first(kind, from, site->groups[i]))
			continue;
		path_find(site, from, site->groups[i], &path);
		if (path.state == WAY_NONE)
			review_strangers(review, site, from, site->groups[i]);
		if (path.state == WAY_NONE ||
		    (i == from->index && path.state != WAY_BROKEN && site->group_count > 1))
			continue;
		if (review_excuses(review, site, from, site->groups[i], &path))
			continue;
		family[family_of(family, i)] = family_of(family, from->index);
		review->path_counts[path.state]++;
		key = hash_text(hash_text(path.state << 1 | path.there.is_direct, path.there.text),
				path.back.text);
		part = table_get(&row, &key);
		review->out_of_memory |= !part;
		if (part) {
			part->path = path;
			review_add_to(review, &part->to, i);
		}
	}
	fold_row(review, &row, from->index);
}

static void note_loners(struct review *review, const struct site *site, const uint32_t *family)
{
	for (size_t i = 0; site->group_count > 1 && i < site->group_count; i++) {
		size_t kin = 0;

		for (size_t j = 0; j < site->group_count; j++)
			kin += family[j] == family[i];
		if (kin == 1 && !site->groups[i]->config->will_not_start)
			review_note(review, site->groups[i], SEVERITY_WARNING, "isolated",
				    (struct place){ 0 },
				    "no net or route leads to any other group");
	}
}

void review_site(const struct site *site, bool find_paths, struct review *out)
{
	uint32_t family[SITE_MAX_GROUPS], kind[SITE_MAX_GROUPS];

	*out = (struct review){ .findings = TABLE_OF(struct site_finding, key, MAX_FINDINGS),
				.paths = TABLE_OF(struct site_path, key, REVIEW_MAX_PATHS) };
	for (uint32_t i = 0; i < site->group_count; i++) {
		family[i] = find_paths ? i : 0;
		for (kind[i] = 0; site->groups[kind[i]]->nets_hash != site->groups[i]->nets_hash;)
			kind[i]++;
		out->has_errors |= settings_fail(site->groups[i]->config);
	}
	for (size_t i = 0; find_paths && i < site->group_count; i++)
		review_row(out, site, kind, family, site->groups[i]);
	for (uint32_t i = 0; i < site->group_count; i++)
		family[i] = family_of(family, i);
	out->has_errors |= out->path_counts[WAY_BROKEN] > 0;
	review_nids(out, site);
	for (size_t i = 0; i < site->group_count; i++)
		review_routes(out, site, site->groups[i]);
	review_agreement(out, site, family);
	note_loners(out, site, family);
}
