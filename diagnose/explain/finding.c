// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Weighs each tree of clues, and puts it into words. */
#include "diagnose/explain/clue.h"
#include "model/event.h"
#include "util/text.h"
#include "util/units.h"
#include "util/wording.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* An interface that is "still starting" for this long is stuck. */
#define LONGEST_START (300 * LND_SEC)

struct telling {
	const struct explainer *explainer;
	const struct clue *root;
	struct finding *out;
	struct outage outage;
	char value[LND_FIELD_CHARS];
};

static bool is_negotiation_cut_short(const struct clue *root)
{
	bool would_show = false;

	if (!(diagnosis_of(root)->flags & NEGOTIATES) || !root->peer)
		return false;
	for (const struct clue *clue = root; clue; clue = clue->next_member) {
		if (clue->ended || clue->key.source == LND_SOURCE_LOG)
			return false;
		would_show |= clue->key.role == ROLE_DIALLER;
	}
	return would_show;
}

static bool all_came_back(const struct clue *root)
{
	for (const struct clue *clue = root; clue; clue = clue->next_member)
		if ((clue == root || clue->folded) && !clue->came_back)
			return false;
	return true;
}

static bool has_member(const struct clue *root, enum lnd_event_kind kind, enum lnd_source source)
{
	for (const struct clue *clue = root; clue; clue = clue->next_member)
		if (clue->key.kind == kind && clue->key.source == source)
			return true;
	return false;
}

static bool lost_operations(const struct clue *root)
{
	return has_member(root, LND_EV_OP_FAILED, LND_SOURCE_CORE);
}

static bool failed_over(const struct clue *root)
{
	return has_member(root, LND_EV_FAILOVER, LND_SOURCE_CORE) && !lost_operations(root);
}

/* rdma_cm has other users than LNet, and a trace or a capture sees them too. */
static bool may_be_foreign(const struct clue *root)
{
	return (root->key.source == LND_SOURCE_KERNEL || root->key.source == LND_SOURCE_CAPTURE) &&
	       LND_EVENT_HAS(&root->facts, peer_addr) && !root->peer &&
	       !LND_EVENT_HAS(&root->facts, version);
}

static enum severity weigh_rail(struct clue *root)
{
	struct outage outage = rail_outage(root);
	enum severity severity = diagnosis_of(root)->severity;

	if (outage.flapped && (root->id == D_LINK_DOWN || root->id == D_NI_DOWN)) {
		root->id = D_PORT_FLAP;
		return SEVERITY_ERROR;
	}
	if (root->id == D_LINK_DOWN && !outage.used_by_lnet && root->key.source == LND_SOURCE_LOG)
		return outage.was_up ? SEVERITY_WARNING : SEVERITY_INFO;
	if (root->id != D_DEVICE_FATAL && outage.ended && !lost_operations(root) &&
	    (outage.spare || !outage.hurt))
		return SEVERITY_WARNING;
	return severity;
}

static enum severity weigh(struct clue *root)
{
	enum severity severity =
		is_rail(root->id) ? weigh_rail(root) : diagnosis_of(root)->severity;

	if (is_negotiation_cut_short(root) ||
	    (root->id == D_TOO_EARLY && moments_apart(root->first, root->last) > LONGEST_START))
		return SEVERITY_WARNING;
	if (severity == SEVERITY_ERROR && !lost_operations(root) &&
	    (root->injected || all_came_back(root) || may_be_foreign(root) ||
	     (root->ended && !is_rail(root->id))))
		return SEVERITY_WARNING;
	return severity;
}

static int worst_first(const void *left, const void *right)
{
	const struct clue *a = *(const struct clue *const *)left,
			  *b = *(const struct clue *const *)right;

	if (a->severity != b->severity)
		return (int)b->severity - (int)a->severity;
	if (diagnosis_of(a)->rank != diagnosis_of(b)->rank)
		return (int)diagnosis_of(b)->rank - (int)diagnosis_of(a)->rank;
	return a->index < b->index ? -1 : 1;
}

/* What one end does not say, the other may. */
static void pool_facts(struct clue *root)
{
	static const enum lnd_field fields[] = { LND_FIELD_queue_depth, LND_FIELD_offered_depth,
						 LND_FIELD_max_frags,	LND_FIELD_offered_frags,
						 LND_FIELD_device,	LND_FIELD_port,
						 LND_FIELD_netdev };
	char text[LND_FIELD_CHARS];

	for (const struct clue *clue = root->next_member; clue; clue = clue->next_member) {
		bool alike = is_rail(root->id) ? is_rail(clue->id) : clue->id == root->id;

		for (size_t i = 0; alike && i < ARRAY_SIZE(fields); i++)
			if (!lnd_event_has(&root->facts, fields[i]) &&
			    event_format(&clue->facts, fields[i], text) > 0)
				event_parse(&root->facts, fields[i], text, NULL);
		if (alike && !root->nid && !clue->folded && clue->key.node != root->key.node)
			root->nid = clue->peer == root->peer ? clue->nid : clue->peer;
	}
}

ssize_t explainer_finish(struct explainer *explainer)
{
	clues_flush(explainer);
	explainer->findings = calloc(explainer->clues.count + 1, sizeof(*explainer->findings));
	if (!explainer->findings || clues_join(explainer))
		return -ENOMEM;
	for (size_t i = 0; i < explainer->finding_count; i++) {
		pool_facts(explainer->findings[i]);
		explainer->findings[i]->severity = weigh(explainer->findings[i]);
	}
	qsort(explainer->findings, explainer->finding_count, sizeof(*explainer->findings),
	      worst_first);
	return explainer->finding_count;
}

static const char *with_others(struct telling *t, const char *name, size_t count, const char *what)
{
	if (count > 1)
		snprintf(t->value, sizeof(t->value), "%s (and %zu more %s)", name, count - 1, what);
	else
		snprintf(t->value, sizeof(t->value), "%s", name);
	return t->value;
}

static const char *name_node(struct telling *t)
{
	const struct clue *root = t->root;
	const struct node *node = root->key.node;
	lnd_nid_t nid = root->nid ? root->nid : node->nid_count == 1 ? node->nids[0] : 0;
	char name[128];

	if (nid)
		snprintf(name, sizeof(name), "%s", nid_str(nid).text);
	else if (LND_EVENT_HAS(&root->facts, addr))
		snprintf(name, sizeof(name), "%s", root->facts.addr);
	else if (!strcmp(node->name, root->shown[SHOWN_FIRST].file) || !t->out->host)
		snprintf(name, sizeof(name), "the node of %s", basename(node->name));
	else
		snprintf(name, sizeof(name), "%s", node->name);
	return with_others(t, name, t->out->host_count, "nodes");
}

static const char *name_peer(struct telling *t)
{
	const struct clue *root = t->root;

	if (root->peer)
		return with_others(t, nid_str(root->peer).text, t->out->peer_count, "peers");
	return LND_EVENT_HAS(&root->facts, peer_addr) ? root->facts.peer_addr : "a peer";
}

static const char *name_for_command(struct telling *t, lnd_nid_t nid)
{
	return nid ? with_others(t, nid_str(nid).text, 1, "") : "NID";
}

static const char *look_up(void *context, const char *key);

static const char *name_rail(struct telling *t)
{
	const struct lnd_event *facts = &t->root->facts;
	bool named = LND_EVENT_HAS(facts, device) || LND_EVENT_HAS(facts, netdev);
	char name[LND_FIELD_CHARS] = "";

	if (!named)
		return name_node(t);
	wording_add(name, sizeof(name),
		    LND_EVENT_HAS(facts, device) ? "{device}[:{port}][/{netdev}]" : "{netdev}",
		    look_up, t);
	wording_add(name, sizeof(name), t->root->nid ? " ({node})" : " on {node}", look_up, t);
	return memcpy(t->value, name, sizeof(name));
}

static const char *look_up(void *context, const char *key)
{
	struct telling *t = context;
	const struct clue *root = t->root;
	const struct lnd_field_info *field;

	if (!strcmp(key, "dialler") || !strcmp(key, "listener"))
		key = (*key == 'l') == (root->key.role == ROLE_LISTENER) ? "node" : "peer";
	if (!strcmp(key, "patient"))
		return root->peer ? name_peer(t) : root->key.nid ? "that interface" : "interfaces";
	if (!strcmp(key, "node"))
		return name_node(t);
	if (!strcmp(key, "peer"))
		return name_peer(t);
	if (!strcmp(key, "own_nid"))
		return name_for_command(t, root->nid);
	if (!strcmp(key, "peer_nid"))
		return name_for_command(t, root->peer);
	if (!strcmp(key, "rail"))
		return name_rail(t);
	if (!strcmp(key, "event"))
		return lnd_kind_name(root->facts.kind);
	if (!strcmp(key, "spare"))
		return t->outage.spare ? with_others(t, nid_str(t->outage.spare).text, 1, "") :
					 NULL;
	if (!strcmp(key, "down_ns"))
		return t->outage.down_ns ?
			       with_others(t, duration_str(t->outage.down_ns).text, 1, "") :
			       NULL;
	if (!strcmp(key, "injection"))
		return root->fault && LND_EVENT_HAS(&root->fault->facts, fault) ?
			       root->fault->facts.fault :
			       NULL;
	field = lnd_field_named(key);
	if (event_format(&root->facts, field->field, t->value) < 0)
		return NULL;
	if (field->field == LND_FIELD_duration_ns)
		return with_others(t, duration_str(root->facts.duration_ns).text, 1, "");
	return t->value;
}

static void say(struct telling *t, const char *wording)
{
	wording_add(t->out->summary, sizeof(t->out->summary), wording, look_up, t);
}

static void tell_outage(struct telling *t)
{
	const struct outage *outage = &t->outage;
	enum diagnosis_id id = t->root->id;

	if (id == D_PORT_FLAP)
		say(t, outage->down_ns ? " It was down for {down_ns} in all." : "");
	else if (outage->ended)
		say(t, " It came back[ after {down_ns}].");
	else if (id == D_NI_DOWN && t->root->first.clock)
		say(t, " It does not log a return.");
	else if (id != D_NI_DOWN && diagnosis_of(t->root)->severity == SEVERITY_ERROR)
		say(t, " Nothing here shows it coming back.");
	if (outage->failed_over)
		say(t, " Traffic moved to another rail.");
	else if (outage->spare)
		say(t, " Traffic could go on over {spare}, which stayed up.");
	if (!outage->used_by_lnet)
		say(t, " Nothing here shows that LNet uses it.");
}

static void tell(struct telling *t)
{
	const struct clue *root = t->root;
	struct finding *out = t->out;

	say(t, diagnosis_of(root)->summary);
	if (is_rail(root->id))
		tell_outage(t);
	else if (root->ended && root->id != D_FAULT)
		say(t, " The connection then came up.");
	else if (failed_over(root) && root->id != D_FAILOVER)
		say(t, " Traffic moved to another rail.");
	if (is_negotiation_cut_short(root))
		say(t, " But nothing here shows the connection coming up.");
	if (all_came_back(root))
		say(t, " It came back with a new incarnation, so it had been restarted.");
	if (lost_operations(root) && root->id != D_SEND_FAILED)
		say(t, " Operations failed.");
	if (may_be_foreign(root))
		say(t, " Nothing shows that this was LNet, and not another user of RDMA.");
	if (root->injected && root->id != D_FAULT)
		say(t, " This was injected[ ({injection})].");
	wording_add(out->advice, sizeof(out->advice),
		    root->injected && root->id != D_FAULT ?
			    "Nothing, since it was a drill. In earnest: " :
			    "",
		    look_up, t);
	wording_add(out->advice, sizeof(out->advice), diagnosis_of(root)->advice, look_up, t);
}

/* A crowd shows which end is at fault where one pair cannot. */
static enum side side_of(const struct telling *t)
{
	const struct clue *root = t->root;
	enum side side = diagnosis_of(root)->side;

	if (side == SIDE_DIALLER || side == SIDE_LISTENER)
		return (side == SIDE_LISTENER) == (root->key.role == ROLE_LISTENER) ? SIDE_LOCAL :
										      SIDE_PEER;
	if (diagnosis_of(root)->rank != RANK_PATH)
		return side;
	if (all_came_back(root) || (t->out->host_count > 1 && t->out->peer_count <= 1))
		return SIDE_PEER;
	return t->out->peer_count > 1 ? SIDE_UNKNOWN : side;
}

static bool has_log_of(const struct explainer *explainer, lnd_nid_t nid)
{
	TABLE_FOR_EACH(const struct node, node, &explainer->nodes)
		if (node_has_nid(node, nid))
			return true;
	return false;
}

static void assign_blame(struct telling *t)
{
	static const char *const names[] = {
		[SIDE_UNKNOWN] = "unknown", [SIDE_LOCAL] = "local", [SIDE_PEER] = "peer",
		[SIDE_BOTH] = "both",	    [SIDE_PATH] = "path",   [SIDE_NEITHER] = "neither"
	};
	const struct clue *root = t->root;
	struct finding *out = t->out;
	enum side side = side_of(t);
	bool own_log = root->key.role == ROLE_LISTENER || !root->peer;

	out->side = names[side];
	if (side == SIDE_LOCAL || side == SIDE_PEER)
		wording_add(out->at_fault, sizeof(out->at_fault),
			    side == SIDE_LOCAL ? "{node}" : "{peer}", look_up, t);
	if (diagnosis_of(root)->rank == RANK_PATH && out->peer_count > 1)
		say(t, " If so many failed together, suspect this node's own link, or a switch.");
	if (!diagnosis_of(root)->candidates[0] || all_came_back(root) || root->injected)
		return;
	out->candidates = diagnosis_of(root)->candidates;
	if (out->peer_count > 1 || root->key.node == &t->explainer->others)
		return;
	if (!own_log && has_log_of(t->explainer, root->peer))
		say(t, " The evidence from {peer} gives no reason.");
	else if (!own_log || root->key.source != LND_SOURCE_LOG || !root->first.clock)
		wording_add(out->settled_by, sizeof(out->settled_by), own_log ? "{node}" : "{peer}",
			    look_up, t);
}

static void add_evidence(struct finding *out, const struct evidence *evidence, bool new_file_only)
{
	if (!evidence->file || out->evidence_count == FINDING_EVIDENCE)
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

/* The root's lines, then each file's first, then those of the causes before those of symptoms. */
static void choose_evidence(const struct clue *root, struct finding *out)
{
	if (root->fault)
		add_evidence(out, &root->fault->shown[SHOWN_FIRST], false);
	for (int i = 0; i < SHOWN; i++)
		add_evidence(out, &root->shown[i], false);
	for (int pass = 0; pass < 4; pass++)
		for (const struct clue *clue = root; clue; clue = clue->next_member)
			if (pass % 2 || diagnosis_of(clue)->rank > RANK_SYMPTOM)
				add_evidence(out, &clue->shown[SHOWN_FIRST], pass < 2);
	for (const struct clue *clue = root; clue; clue = clue->next_member)
		add_evidence(out, &clue->shown[SHOWN_END], false);
	qsort(out->evidence, out->evidence_count, sizeof(*out->evidence), by_place);
}

static bool is_new(struct table *seen, uint64_t key)
{
	size_t before = seen->count;

	return table_get(seen, &key) && seen->count > before;
}

static void count_ends(const struct clue *root, struct finding *out)
{
	struct table peers = { sizeof(uint64_t), sizeof(uint64_t), SIZE_MAX, .count = 0 };
	struct table hosts = peers;

	for (const struct clue *clue = root; clue; clue = clue->next_member) {
		if (clue != root && !clue->folded)
			continue;
		if (clue->peer && is_new(&peers, clue->peer) && peers.count <= FINDING_NAMES)
			out->peers[peers.count - 1] = clue->peer;
		if (is_new(&hosts, (uintptr_t)clue->key.node) && hosts.count <= FINDING_NAMES)
			out->hosts[hosts.count - 1] = clue->key.node->name;
	}
	out->peer_count = peers.count;
	out->host_count = hosts.count;
	table_clear(&peers);
	table_clear(&hosts);
}

/* The same trouble shows in several kinds of line, and at both ends; count it by one of them. */
static bool tells_of_same(const struct clue *root, const struct clue *clue)
{
	return clue->key.node == root->key.node && clue->key.id == root->key.id &&
	       clue->key.kind == root->key.kind && clue->key.source == root->key.source &&
	       clue->key.peer == root->key.peer && clue->key.nid == root->key.nid &&
	       clue->key.detail == root->key.detail;
}

static void count(const struct clue *root, struct finding *out)
{
	out->first = root->first;
	out->last = root->last;
	for (const struct clue *clue = root; clue; clue = clue->next_member) {
		if (!clue->folded && !tells_of_same(root, clue))
			continue;
		out->count += clue->count;
		out->skipped += clue->skipped;
		if (clue->first.clock != root->first.clock ||
		    (clue->first.clock == CLOCK_SINCE_BOOT && clue->key.node != root->key.node))
			continue;
		if (clue->first.ns < out->first.ns)
			out->first = clue->first;
		if (clue->last.ns > out->last.ns)
			out->last = clue->last;
	}
}

void explainer_finding(const struct explainer *explainer, size_t index, struct finding *out)
{
	const struct clue *root = explainer->findings[index];
	struct telling t = { .explainer = explainer, .root = root, .out = out };

	*out = (struct finding){ .cause = diagnosis_of(root)->cause,
				 .severity = root->severity,
				 .injected = root->injected,
				 .host = LND_EVENT_HAS(&root->facts, host) ? root->key.node->name :
									     NULL,
				 .nid = root->nid,
				 .peer = root->peer,
				 .facts = &root->facts };
	if (is_rail(root->id))
		t.outage = rail_outage(root);
	count(root, out);
	count_ends(root, out);
	choose_evidence(root, out);
	tell(&t);
	assign_blame(&t);
	if (!strncmp(out->summary, "the ", 4) || !strncmp(out->summary, "one ", 4) ||
	    !strncmp(out->summary, "a ", 2))
		out->summary[0] += 'A' - 'a';
}
