// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* A finding's figures and evidence, from its tree of incidents. */
#include "diagnose/explain/incident.h"

#include <stdlib.h>

static void add_evidence(struct finding *out, const struct evidence *evidence, bool new_file_only)
{
	if (!evidence || out->evidence_count == FINDING_EVIDENCE)
		return;
	for (size_t i = 0; i < out->evidence_count; i++)
		if (out->evidence[i]->file == evidence->file &&
		    (new_file_only || out->evidence[i]->line == evidence->line))
			return;
	out->evidence[out->evidence_count++] = evidence;
}

static int by_place(const void *left, const void *right)
{
	const struct evidence *a = *(const struct evidence *const *)left;
	const struct evidence *b = *(const struct evidence *const *)right;
	int order = strcmp(a->file, b->file);

	return order ? order : (a->line > b->line) - (a->line < b->line);
}

static void add_ending(struct finding *out, const struct incident *incident)
{
	if (incident->ended_by)
		add_evidence(out, incident->ended_by->shown[SHOWN_FIRST], false);
}

/* The first of each diagnosis, so that a flood of one does not hide the rest. */
static void add_each_sort(const struct incident *root, struct finding *out)
{
	bool seen[DIAGNOSES] = { false };

	FOR_EACH_MEMBER(member, root) {
		if (!seen[member->key.id] || member->key.leads_up)
			add_evidence(out, member->shown[SHOWN_FIRST], false);
		seen[member->key.id] = true;
	}
}

/* The root's lines and its worst effect, then each file's first; causes go before symptoms. */
static void choose_evidence(const struct incident *root, struct finding *out)
{
	const struct incident *evicted = member_with(root, D_EVICTED), *latest = root;
	const struct incident *lost = target_still_lost(root);

	FOR_EACH_MEMBER(member, root)
		if (member->series == root->series)
			latest = member;
	if (root->fault)
		add_evidence(out, root->fault->shown[SHOWN_FIRST], false);
	add_evidence(out, root->shown[SHOWN_FIRST], false);
	add_evidence(out, latest->shown[SHOWN_LAST] ?: latest->shown[SHOWN_FIRST], false);
	add_ending(out, latest);
	if (lost)
		add_evidence(out, lost->shown[SHOWN_LAST] ?: lost->shown[SHOWN_FIRST], false);
	if (evicted)
		add_evidence(out, evicted->shown[SHOWN_FIRST], false);
	for (int pass = 0; pass < 4; pass++) {
		if (pass == 2 || (!pass && (is_rail(root->id) || root->crowd)))
			add_each_sort(root, out);
		FOR_EACH_MEMBER(member, out->evidence_count < FINDING_EVIDENCE ? root : NULL)
			if (pass % 2 || diagnosis_of(member)->rank > RANK_SYMPTOM)
				add_evidence(out, member->shown[SHOWN_FIRST], pass < 2);
	}
	FOR_EACH_MEMBER(member, out->evidence_count < FINDING_EVIDENCE ? root : NULL)
		add_ending(out, member);
	qsort(out->evidence, out->evidence_count, sizeof(*out->evidence), by_place);
}

static bool is_new(struct table *seen, uint64_t key)
{
	size_t before = seen->count;

	return table_get(seen, &key) && seen->count > before;
}

static void count_ends(const struct incident *root, struct finding *out)
{
	struct table peers = { sizeof(uint64_t), sizeof(uint64_t), SIZE_MAX, .count = 0 };
	struct table hosts = peers;

	FOR_EACH_MEMBER(member, root) {
		bool evicts_too = root->id == D_EVICTED && member->id == D_EVICTED &&
				  member->key.role == root->key.role;

		if (member != root && !member->folded && !evicts_too)
			continue;
		if (member->peer && is_new(&peers, member->peer) && peers.count <= FINDING_NAMES)
			out->peers[peers.count - 1] = member->peer;
		if (is_new(&hosts, (uintptr_t)member->key.node) && hosts.count <= FINDING_NAMES)
			out->hosts[hosts.count - 1] = member->key.node->name;
	}
	out->peer_count = peers.count;
	out->host_count = hosts.count;
	table_clear(&peers);
	table_clear(&hosts);
}

/* The same trouble shows in several kinds of line, and at both ends; count it by one of them. */
static void count(const struct incident *root, struct finding *out)
{
	out->first = root->first;
	out->last = root->last;
	FOR_EACH_MEMBER(member, root) {
		if (!member->folded && member->series != root->series)
			continue;
		/* One LBUG is told in up to three lines. */
		out->count += member->id == D_ASSERTION ? 1 : member->count;
		out->skipped += member->skipped;
		if (member->first.clock != root->first.clock ||
		    (member->first.clock == CLOCK_SINCE_BOOT && member->key.node != root->key.node))
			continue;
		if (onset(member) < out->first.ns)
			out->first.ns = onset(member);
		if (member->last.ns > out->last.ns)
			out->last = member->last;
	}
}

static struct moment last_effect(const struct incident *root, struct moment last)
{
	FOR_EACH_MEMBER(member, root)
		if (times_compare(member, root) && member->last.ns > last.ns)
			last = member->last;
	return last;
}

void finding_tally(const struct incident *root, struct finding *out)
{
	count(root, out);
	out->last_effect = last_effect(root, out->last);
	count_ends(root, out);
	choose_evidence(root, out);
}
