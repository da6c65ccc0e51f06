// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Puts a tree of incidents into words, and says who is at fault. */
#include "diagnose/explain/incident.h"
#include "model/event.h"
#include "util/text.h"
#include "util/units.h"
#include "util/wording.h"

#include <inttypes.h>

#define COUNTERS_TOLD 8

struct telling {
	const struct explainer *explainer;
	const struct incident *root;
	const struct lnd_event *facts;
	struct finding *out;
	struct outage outage;
	char value[LND_FIELD_CHARS];
};

static const char *with_others(struct telling *t, const char *name, size_t count, const char *what)
{
	if (count > 1)
		snprintf(t->value, sizeof(t->value), "%s (and %zu more %s%s)", name, count - 1,
			 what, count > 2 ? "s" : "");
	else
		snprintf(t->value, sizeof(t->value), "%s", name);
	return t->value;
}

static const char *name_node(struct telling *t)
{
	const struct incident *root = t->root;
	const struct node *node = root->key.node;
	lnd_nid_t nid = root->nid ? root->nid : node->nid_count == 1 ? node->nids[0] : 0;
	char name[128];

	if (nid)
		snprintf(name, sizeof(name), "%s", nid_str(nid).text);
	else if (LND_EVENT_HAS(t->facts, addr))
		snprintf(name, sizeof(name), "%s", t->facts->addr);
	else if (!node->is_named && node != &t->explainer->others)
		snprintf(name, sizeof(name), "the node of %s", basename(node->name));
	else
		snprintf(name, sizeof(name), "%s", node->name);
	return with_others(t, name, t->out->host_count, "node");
}

static const char *name_peer(struct telling *t)
{
	const struct incident *root = t->root;

	if (root->peer)
		return with_others(t, nid_str(root->peer).text,
				   root->crowd == CROWD_AT_PEER ? 1 : t->out->peer_count, "peer");
	return LND_EVENT_HAS(t->facts, peer_addr) ? t->facts->peer_addr : "a peer";
}

static const char *name_for_command(struct telling *t, lnd_nid_t nid)
{
	return nid ? with_others(t, nid_str(nid).text, 1, "") : "NID";
}

static const char *look_up(void *context, const char *key);

static const char *name_rail(struct telling *t)
{
	const struct lnd_event *facts = t->facts;
	bool named = LND_EVENT_HAS(facts, device) || LND_EVENT_HAS(facts, netdev);
	char name[LND_FIELD_CHARS] = "";

	if (!named)
		return name_node(t);
	wording_add(name, sizeof(name),
		    LND_EVENT_HAS(facts, device) ? "{device}[:{port}][/{netdev}]" : "{netdev}",
		    look_up, t);
	wording_add(name, sizeof(name), t->root->nid ? " ({node})[ on {host}]" : " on {place}",
		    look_up, t);
	return memcpy(t->value, name, sizeof(name));
}

static const char *name_cable(struct telling *t)
{
	const char *words = NULL;

	FOR_EACH_MEMBER(member, t->root) {
		if (has_cause(member, "unplugged") && !words)
			words = "its cable was pulled";
		if (!has_cause(member, "cable-error"))
			continue;
		if (!LND_EVENT_HAS(member->facts, detail))
			return "its cable or module is bad";
		snprintf(t->value, sizeof(t->value), "the driver reports a cable error (%s)",
			 member->facts->detail);
		return t->value;
	}
	return words;
}

static const char *name_eviction_reason(const struct incident *eviction)
{
	static const char *const reasons[][2] = {
		{ "lock-timeout", "for not answering about a lock" },
		{ "silent", "for its silence" },
		{ "recovery", "for not reconnecting after the target's restart" },
		{ "by-hand", "at an administrator's wish" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(reasons); i++)
		if (has_cause(eviction, reasons[i][0]))
			return reasons[i][1];
	return NULL;
}

/* The blanks that only a few diagnoses have. */
static const char *look_up_phrase(struct telling *t, const char *key)
{
	const struct incident *root = t->root;

	if (!strcmp(key, "cable"))
		return name_cable(t);
	if (!strcmp(key, "eviction_reason"))
		return name_eviction_reason(root);
	if (!strcmp(key, "network_sign"))
		return member_with(root, D_BULK_FAILED) ? "after network errors on its transfers" :
		       root->in_network			? "after network errors" :
					  "with no sign of network trouble in these files";
	if (!strcmp(key, "errno_meaning"))
		return startup_errno_meaning(LND_EVENT_HAS(t->facts, error) ? t->facts->error : 0);
	if (!strcmp(key, "lost_target"))
		return target_still_lost(root)->facts->name;
	if (!strcmp(key, "layer"))
		return has_cause(root, "lustre") ? "Lustre" : "LNet";
	if (!strcmp(key, "holdout"))
		return root->key.nid ? name_for_command(t, root->key.nid) : "its peers or threads";
	if (!strcmp(key, "known_peer"))
		return root->peer ? name_peer(t) : NULL;
	if (!strcmp(key, "place"))
		return root->key.node->is_named ?
			       with_others(t, root->key.node->name, t->out->host_count, "node") :
			       name_node(t);
	return NULL;
}

static const char *look_up(void *context, const char *key)
{
	struct telling *t = context;
	const struct incident *root = t->root;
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
		return lnd_kind_name(t->facts->kind);
	if (!strcmp(key, "spare"))
		return t->outage.spare ? with_others(t, nid_str(t->outage.spare).text, 1, "") :
					 NULL;
	if (!strcmp(key, "down_ns"))
		return t->outage.down_ns ?
			       with_others(t, duration_str(t->outage.down_ns).text, 1, "") :
			       NULL;
	if (!strcmp(key, "injection"))
		return root->fault && LND_EVENT_HAS(root->fault->facts, fault) ?
			       root->fault->facts->fault :
			       NULL;
	if (!strcmp(key, "host"))
		return root->key.node->is_named ? root->key.node->name : NULL;
	field = lnd_field_named(key);
	if (!field)
		return look_up_phrase(t, key);
	if (event_format(t->facts, field->field, t->value) < 0)
		return NULL;
	if (field->field == LND_FIELD_duration_ns)
		return with_others(t, duration_str(t->facts->duration_ns).text, 1, "");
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
	else if (outage->back_in_use)
		say(t, " LNet later sent on it again, so it had probably come back.");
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

static const char *name_ending(const struct incident *back)
{
	switch (back ? back->id : D_NONE) {
	case D_CONNECTED:
		return " The connection then came up.";
	case D_STALL_OVER:
		return " They were later delivered, resent or given up.";
	case D_NI_ADDED:
		return " It started later.";
	default:
		return " It came back.";
	}
}

static void tell_counters(struct telling *t)
{
	char *summary = t->out->summary;
	int told = 0;

	FOR_EACH_MEMBER(member, t->root) {
		const struct lnd_event *facts = member->facts;
		size_t len = strlen(summary);

		if (facts->kind != LND_EV_COUNTER || !LND_EVENT_HAS(facts, name) ||
		    !LND_EVENT_HAS(facts, count) || !same_node(member, t->root) ||
		    member->peer != t->root->peer || member->key.nid != t->root->key.nid ||
		    told == COUNTERS_TOLD)
			continue;
		snprintf(summary + len, sizeof(t->out->summary) - len, "%s %s %" PRIu64,
			 told++ ? "," : " Counted since an unknown time:", facts->name,
			 facts->count);
	}
	say(t, told ? "." : "");
}

/* What users felt of it. */
static void tell_effects(struct telling *t)
{
	const struct incident *root = t->root, *evicted = member_with(root, D_EVICTED);
	char *summary = t->out->summary;
	size_t len = strlen(summary);

	if (evicted && evicted != root) {
		lnd_nid_t client =
			evicted->key.role == ROLE_LISTENER ? evicted->peer : evicted->nid;

		snprintf(summary + len, sizeof(t->out->summary) - len,
			 " That led to the eviction of %s.",
			 client ? nid_str(client).text : "a client");
	}
	FOR_EACH_MEMBER(member, root) {
		if (is_refusal(root) && diagnosis_of(member)->rank == RANK_PATH) {
			say(t,
			    " It had been silent for minutes before, as when a node crashes and boots.");
			break;
		}
	}
	if (root->id != D_ROUTE_DOWN && member_with(root, D_ROUTE_DOWN))
		say(t, " Routes went down with it.");
	if (root->id != D_MOUNT_FAILED && member_with(root, D_MOUNT_FAILED))
		say(t, " A mount failed.");
	else if (!has_flag(root, LUSTRE) && !evicted &&
		 (member_with(root, D_RPC_TIMEOUT) || member_with(root, D_RPC_NOT_SENT) ||
		  member_with(root, D_TARGET_LOST) || member_with(root, D_BULK_FAILED)))
		say(t, " Lustre's requests failed or timed out.");
}

static void tell(struct telling *t)
{
	const struct incident *root = t->root;
	struct finding *out = t->out;

	say(t, diagnosis_of(root)->summary);
	if (is_rail(root->id))
		tell_outage(t);
	else if (all_ended(root) && root->id != D_FAULT)
		say(t, name_ending(root->ended_by));
	else if (failed_over(root) && root->id != D_FAILOVER)
		say(t, " Traffic moved to another rail.");
	else if (target_still_lost(root))
		say(t,
		    " Not all came back: nothing here shows the last loss of {lost_target} ending.");
	else if (root->ended && root->id != D_FAULT)
		say(t, " It recovered once, but nothing here shows the last failure ending.");
	tell_counters(t);
	tell_effects(t);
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
	const struct incident *root = t->root;
	enum side side = diagnosis_of(root)->side;

	if (root->crowd == CROWD_IN_FABRIC)
		return SIDE_PATH;
	if (root->crowd)
		return !root->blamed		    ? SIDE_UNKNOWN :
		       root->crowd == CROWD_AT_PEER ? SIDE_PEER :
						      SIDE_LOCAL;
	if (side == SIDE_DIALLER || side == SIDE_LISTENER)
		return (side == SIDE_LISTENER) == (root->key.role == ROLE_LISTENER) ? SIDE_LOCAL :
										      SIDE_PEER;
	if (diagnosis_of(root)->rank != RANK_PATH)
		return side;
	if (all_came_back(root))
		return SIDE_PEER;
	return t->out->peer_count > 1 ? SIDE_UNKNOWN : side;
}

static void tell_crowd(struct telling *t, enum side side)
{
	if (t->root->crowd == CROWD_IN_FABRIC)
		say(t,
		    " Many nodes lost many peers at once, so suspect what they share: a switch, a router or the subnet manager.");
	else if (t->root->crowd == CROWD_AT_PEER)
		say(t,
		    " Several nodes lost it at once, so the fault is with that node or its link.");
	else if (t->root->crowd && side == SIDE_LOCAL)
		say(t,
		    " It lost them all at once, so the fault is with this node, its own rail or the switch that it hangs on.");
	else if (t->root->crowd && member_with(t->root, D_ROUTE_DOWN))
		say(t, " It lost several routers together, so suspect its own link, or a switch.");
	else if (t->root->crowd)
		say(t, " If so many failed together, suspect this node's own link, or a switch.");
}

static void name_culprit(struct telling *t, enum side side)
{
	const struct node *node = side == SIDE_LOCAL ? t->root->key.node : t->root->far;
	struct finding *out = t->out;
	bool is_one =
		t->root->crowd || (side == SIDE_LOCAL ? out->host_count : out->peer_count) <= 1;

	wording_add(out->at_fault, sizeof(out->at_fault), side == SIDE_LOCAL ? "{node}" : "{peer}",
		    look_up, t);
	if (node && node->is_named && is_one)
		out->at_fault_host = node->name;
}

static void offer_candidates(struct telling *t)
{
	const struct incident *root = t->root;
	struct finding *out = t->out;
	bool own_log = root->key.role == ROLE_LISTENER || !root->peer;

	if (!diagnosis_of(root)->candidates[0] || all_came_back(root) || root->injected)
		return;
	out->candidates = diagnosis_of(root)->candidates;
	if (out->peer_count > 1 || root->key.node == &t->explainer->others)
		return;
	if (root->peer == LND_NID_LO)
		return;
	if (!own_log && root->far && root->far->end)
		say(t, " The evidence from {peer} gives no reason.");
	else if (!own_log || root->key.source != LND_SOURCE_LOG || !root->first.clock)
		wording_add(out->settled_by, sizeof(out->settled_by), own_log ? "{node}" : "{peer}",
			    look_up, t);
}

static void assign_blame(struct telling *t)
{
	static const char *const names[] = {
		[SIDE_UNKNOWN] = "unknown", [SIDE_LOCAL] = "local", [SIDE_PEER] = "peer",
		[SIDE_BOTH] = "both",	    [SIDE_PATH] = "path",   [SIDE_NEITHER] = "neither"
	};
	enum side side = side_of(t);

	t->out->side = names[side];
	if (side == SIDE_LOCAL || side == SIDE_PEER)
		name_culprit(t, side);
	tell_crowd(t, side);
	offer_candidates(t);
}

void explainer_finding(const struct explainer *explainer, size_t index, struct finding *out)
{
	const struct incident *root = explainer->findings[index];
	struct telling t = { explainer, root, &out->facts, .out = out };

	*out = (struct finding){ .cause = diagnosis_of(root)->cause,
				 .severity = root->severity,
				 .injected = root->injected,
				 .host = root->key.node->is_capture ? NULL : root->key.node->name,
				 .nid = root->nid,
				 .peer = root->peer };
	pool_facts(root, &out->facts);
	if (is_rail(root->id))
		t.outage = rail_outage(explainer, root);
	finding_tally(root, out);
	tell(&t);
	assign_blame(&t);
	if (!strncmp(out->summary, "the ", 4) || !strncmp(out->summary, "one ", 4) ||
	    !strncmp(out->summary, "a ", 2))
		out->summary[0] += 'A' - 'a';
}
