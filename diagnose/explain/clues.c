// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Folds events into clues as they are read. */
#include "diagnose/explain/clue.h"
#include "model/faults.h"
#include "model/story.h"
#include "util/hash.h"
#include "util/text.h"

#include <errno.h>
#include <stdlib.h>

#define LAST_EPISODE 7
#define FLAP_LOSSES  3
#define RESTART_SEEN (600 * LND_SEC)

/* One event on its way in. */
struct arrival {
	const struct source_event *item;
	const struct lnd_event *ev;
	const char *file;
	struct node *node;
	struct moment when;
	const struct evidence *prelude;
};

struct explainer *explainer_new(void)
{
	struct explainer *explainer = calloc(1, sizeof(*explainer));

	if (!explainer)
		return NULL;
	strcpy(explainer->others.name, "one of many more nodes");
	explainer->nodes = TABLE_OF(struct node, name, MAX_NODES);
	explainer->clues = TABLE_OF(struct clue, key, MAX_CLUES + DIAGNOSES);
	return explainer;
}

void explainer_free(struct explainer *explainer)
{
	if (!explainer)
		return;
	TABLE_FOR_EACH(struct node, node, &explainer->nodes)
		free(node->prelude);
	for (size_t i = 0; i < explainer->file_count; i++)
		free(explainer->files[i]);
	table_clear(&explainer->nodes);
	table_clear(&explainer->clues);
	free(explainer->files);
	free(explainer->findings);
	free(explainer);
}

static struct node *node_of(struct explainer *explainer, const struct lnd_event *ev,
			    const char *file)
{
	const char *text = LND_EVENT_HAS(ev, host) ? ev->host : file;
	struct node *node = explainer->last_node;
	char name[sizeof(node->name)];

	if (node && !strncmp(node->name, text, sizeof(name) - 1))
		return node;
	memset(name, 0, sizeof(name));
	memcpy(name, text, strnlen(text, sizeof(name) - 1));
	node = table_get(&explainer->nodes, name);
	explainer->last_node = node;
	return node ? node : &explainer->others;
}

bool node_has_nid(const struct node *node, lnd_nid_t nid)
{
	for (size_t i = 0; i < node->nid_count; i++)
		if (node->nids[i] == nid)
			return true;
	return false;
}

/* A listener's log also names the NIDs that it was asked for and does not have. */
static void learn_nid(const struct arrival *in)
{
	const struct lnd_event *ev = in->ev;
	struct node *node = in->node;

	if (LND_EVENT_HAS(ev, nid) && !node->is_capture && ev->kind != LND_EV_REJECT &&
	    ev->kind != LND_EV_CONN_REQUEST && ev->kind != LND_EV_FAULT_START &&
	    ev->kind != LND_EV_FAULT_END && node->nid_count < NODE_NIDS &&
	    !node_has_nid(node, ev->nid))
		node->nids[node->nid_count++] = ev->nid;
}

static void show(struct evidence *evidence, const struct arrival *in)
{
	size_t len = strnlen(in->item->text, EVIDENCE_CHARS);
	const char *text = in->item->text;
	struct story_text place, story;

	evidence->file = in->file;
	evidence->line = in->item->line;
	evidence->is_frame = in->node->is_capture && !in->item->is_json;
	if (in->item->is_json) {
		event_place(in->ev, &place);
		event_story(NULL, in->ev, &story);
		snprintf(evidence->text, EVIDENCE_CHARS, "%s %.100s: %.180s",
			 lnd_kind_name(in->ev->kind), place.text, story.text);
		return;
	}
	if (len == EVIDENCE_CHARS)
		len--;
	while (len && (text[len - 1] == ' ' || text[len - 1] == '\t'))
		len--;
	memcpy(evidence->text, text, len);
	evidence->text[len] = 0;
}

static enum role role_in(const struct lnd_event *ev, enum diagnosis_id id)
{
	if (!(diagnoses[id].flags & HANDSHAKE))
		return ROLE_NONE;
	return ev->kind == LND_EV_REJECT && LND_EVENT_HAS(ev, direction) &&
			       ev->direction == LND_DIR_SENT ?
		       ROLE_LISTENER :
		       ROLE_DIALLER;
}

static uint64_t detail_of(const struct lnd_event *ev, enum diagnosis_id id)
{
	uint64_t hash = 0;

	if (LND_EVENT_HAS(ev, fault))
		hash = hash_text(hash, ev->fault);
	if (LND_EVENT_HAS(ev, peer_addr) && !LND_EVENT_HAS(ev, peer))
		hash = hash_bytes(hash, ev->peer_addr, strcspn(ev->peer_addr, ":"));
	if (id == D_CM_REJECT && LND_EVENT_HAS(ev, reason))
		hash += ev->reason;
	if (LND_EVENT_HAS(ev, nid) || LND_EVENT_HAS(ev, peer))
		return hash;
	if (LND_EVENT_HAS(ev, device))
		return hash_text(hash, ev->device) + (LND_EVENT_HAS(ev, port) ? ev->port : 0);
	return LND_EVENT_HAS(ev, netdev) ? hash_text(hash, ev->netdev) : hash;
}

static struct clue_key key_of(const struct arrival *in, enum diagnosis_id id)
{
	const struct lnd_event *ev = in->ev;
	bool rail = is_rail(id);

	return (struct clue_key){
		.node = in->node,
		.nid = LND_EVENT_HAS(ev, nid) ? ev->nid : 0,
		.peer = LND_EVENT_HAS(ev, peer) && !rail ? ev->peer : 0,
		.detail = detail_of(ev, id),
		.id = id,
		.kind = rail ? 0 : ev->kind,
		.role = role_in(ev, id),
		.source = LND_EVENT_HAS(ev, source) ? ev->source : 0,
		.injected = event_is_injected(ev),
	};
}

/* Past the limit, what is new is kept only by its diagnosis. */
static struct clue *get_clue(struct explainer *explainer, const struct clue_key *key)
{
	struct clue *clue = table_find(&explainer->clues, key);
	struct node *node = key->node;

	if (clue)
		return clue;
	if (explainer->clues.count >= MAX_CLUES)
		return table_get(&explainer->clues,
				 &(struct clue_key){ .node = &explainer->others, .id = key->id });
	clue = table_get(&explainer->clues, key);
	if (clue && (is_rail(key->id) || key->id == D_FAULT) && node->rail_count < NODE_RAILS) {
		node->rail_count++;
		clue->next_rail = node->rails;
		node->rails = clue;
	}
	return clue;
}

static struct clue *current_episode(struct explainer *explainer, struct clue_key *key,
				    struct moment when)
{
	struct clue *first = get_clue(explainer, key);
	struct clue *clue = first && first->current ? first->current : first;

	if (!clue || !clue->count || clue->key.episode == LAST_EPISODE ||
	    explainer->clues.count >= MAX_CLUES ||
	    (clue->last.clock == when.clock && moments_apart(clue->last, when) <= EPISODE_GAP))
		return clue;
	key->episode = clue->key.episode + 1;
	first->current = get_clue(explainer, key);
	if (first->current)
		first->current->was_up = clue->ended;
	return first->current;
}

/* Whether this is another loss. LNet logs each loss and no return; other sources repeat one. */
static bool note_loss(struct clue *clue, const struct arrival *in)
{
	bool each_is_new = clue->key.id == D_NI_DOWN && in->when.ns != clue->down_at;

	if (in->item->repeats)
		return true;
	if (clue->count && !clue->ended && !each_is_new)
		return false;
	clue->burst = moments_apart(clue->last, in->when) <= EPISODE_GAP ? clue->burst + 1 : 1;
	clue->flapped |= clue->burst >= FLAP_LOSSES;
	clue->down_at = in->when.ns;
	return true;
}

static int add_to_clue(struct explainer *explainer, const struct arrival *in, enum diagnosis_id id)
{
	struct clue_key key = key_of(in, id);
	struct clue *clue = current_episode(explainer, &key, in->when);
	bool counted = LND_EVENT_HAS(in->ev, count) && key.source == LND_SOURCE_LOG;
	uint64_t count = counted || id == D_INCOMPLETE ? 0 : 1;

	if (!clue)
		return -ENOMEM;
	if (is_rail(id) && !note_loss(clue, in))
		return 0;
	if (!count)
		count = LND_EVENT_HAS(in->ev, count) && in->ev->count ? in->ev->count : 1;
	if (!clue->count) {
		clue->facts = *in->ev;
		clue->first = in->when;
		if (in->prelude)
			clue->shown[SHOWN_PRELUDE] = *in->prelude;
	}
	/* Putting a recording's event into words is too slow to do for each. */
	if (!clue->count || !in->item->is_json || clue->count < FLAP_LOSSES)
		show(&clue->shown[clue->count ? SHOWN_LAST : SHOWN_FIRST], in);
	clue->count += count;
	clue->skipped += in->item->repeats ? count : 0;
	clue->last = in->when;
	clue->ended = false;
	return 0;
}

static void end_clue(struct clue *clue, const struct arrival *in)
{
	if (!clue->count || clue->ended)
		return;
	clue->ended = true;
	clue->last = in->when;
	if (in->when.ns > clue->down_at)
		clue->down_ns += in->when.ns - clue->down_at;
	show(&clue->shown[SHOWN_END], in);
}

static bool is_same_fault(const struct lnd_event *start, const struct lnd_event *end)
{
	struct fault_scope began = fault_scope_of(start, NULL), ended = fault_scope_of(end, NULL);
	struct fault fault = fault_of(start, &began, 0);

	return fault_is_ended_by(&fault, end, &ended);
}

static void note_return(struct explainer *explainer, const struct arrival *in)
{
	const struct lnd_event *ev = in->ev;
	lnd_nid_t nid = LND_EVENT_HAS(ev, nid) ? ev->nid : 0;
	struct clue_key key = key_of(in, D_LINK_DOWN);
	struct clue *link;

	for (struct clue *clue = in->node->rails; clue; clue = clue->next_rail) {
		if (!clue->count || (clue->key.id == D_FAULT) != (ev->kind == LND_EV_FAULT_END))
			continue;
		if (ev->kind == LND_EV_FAULT_END ?
			    is_same_fault(&clue->facts, ev) :
			    rails_match(&clue->facts, clue->key.nid, ev, nid))
			end_clue(clue, in);
	}
	/* Drivers also say "down" of a port that never was up. */
	if (key.source == LND_SOURCE_LOG && !nid && explainer->clues.count < MAX_CLUES) {
		link = get_clue(explainer, &key);
		if (link && !link->count)
			link->was_up = true;
	}
}

static void note_connection(struct explainer *explainer, const struct arrival *in)
{
	static const enum diagnosis_id ids[] = { D_DEPTH_NEGOTIATED,   D_FRAGS_NEGOTIATED,
						 D_VERSION_NEGOTIATED, D_TOO_EARLY,
						 D_PEER_RESTARTED,     D_SELF_RESTARTED,
						 D_EITHER_RESTARTED,   D_NO_LISTENER,
						 D_NO_RESOURCES };

	for (size_t i = 0; i < 4 * ARRAY_SIZE(ids); i++) {
		struct clue_key key = key_of(in, ids[i / 4]);
		struct clue *clue;

		key.kind = LND_EV_REJECT;
		key.role += key.role && i % 2;
		key.injected = i / 2 % 2;
		clue = table_find(&explainer->clues, &key);
		if (clue)
			end_clue(clue->current ? clue->current : clue, in);
	}
}

/* A stale reject just after LNet started here is about this node. */
static enum diagnosis_id diagnose(const struct arrival *in)
{
	enum diagnosis_id id = diagnose_event(in->ev);
	struct moment started = in->node->started;

	if (id == D_EITHER_RESTARTED && started.clock && started.clock == in->when.clock &&
	    moments_apart(started, in->when) < RESTART_SEEN)
		return D_SELF_RESTARTED;
	return id;
}

static int take(struct explainer *explainer, const struct arrival *in)
{
	enum diagnosis_id id = diagnose(in);

	if (id)
		return add_to_clue(explainer, in, id);
	switch (in->ev->kind) {
	case LND_EV_NI_UP:
		if (LND_EVENT_HAS(in->ev, cause) && !strcmp(in->ev->cause, "added"))
			in->node->started = in->when;
		note_return(explainer, in);
		break;
	case LND_EV_PORT_ACTIVE:
	case LND_EV_LINK_UP:
	case LND_EV_RESET_END:
	case LND_EV_DEVICE_ADDED:
	case LND_EV_FAULT_END:
		note_return(explainer, in);
		break;
	case LND_EV_CONN_UP:
		note_connection(explainer, in);
		break;
	default:
		break;
	}
	return 0;
}

static struct arrival arrival_of(const struct source_event *item, const char *file,
				 struct node *node)
{
	const struct lnd_event *ev = &item->event;
	struct arrival in = { .item = item, .ev = ev, .file = file, .node = node };

	if (LND_EVENT_HAS(ev, time))
		in.when = (struct moment){ CLOCK_SINCE_EPOCH, ev->time };
	else if (LND_EVENT_HAS(ev, uptime_ns))
		in.when = (struct moment){ CLOCK_SINCE_BOOT, ev->uptime_ns };
	return in;
}

/* The kind of the line that should come after @ev, if that only leads up to one. */
static enum lnd_event_kind sequel_of(const struct lnd_event *ev)
{
	if (ev->kind != LND_EV_LOG_MESSAGE || !LND_EVENT_HAS(ev, cause))
		return LND_EV_NONE;
	if (!strcmp(ev->cause, "rejected"))
		return LND_EV_REJECT;
	if (!strcmp(ev->cause, "timed-out"))
		return LND_EV_TIMEOUT;
	return strncmp(ev->cause, "bad-", 4) ? LND_EV_NONE : LND_EV_PROTOCOL_ERROR;
}

static int flush_prelude(struct explainer *explainer, struct node *node)
{
	struct prelude *prelude = node->prelude;
	struct arrival in;

	if (!prelude || !prelude->waiting)
		return 0;
	prelude->waiting = false;
	prelude->item.text = prelude->evidence.text;
	in = arrival_of(&prelude->item, prelude->evidence.file, node);
	return take(explainer, &in);
}

void clues_flush(struct explainer *explainer)
{
	TABLE_FOR_EACH(struct node, node, &explainer->nodes)
		flush_prelude(explainer, node);
}

static int hold_prelude(struct explainer *explainer, const struct arrival *in)
{
	struct node *node = in->node;

	if (!node->prelude && node != &explainer->others)
		node->prelude = malloc(sizeof(*node->prelude));
	if (!node->prelude)
		return take(explainer, in);
	node->prelude->waiting = true;
	node->prelude->item = *in->item;
	node->prelude->item.is_json = false;
	show(&node->prelude->evidence, in);
	return 0;
}

static bool follows(const struct lnd_event *ev, const struct lnd_event *prelude)
{
	enum lnd_event_kind sequel = sequel_of(prelude);

	if (LND_EVENT_HAS(prelude, peer) && LND_EVENT_HAS(ev, peer) && prelude->peer != ev->peer)
		return false;
	/* A defect in a handshake is followed by its refusal. */
	return ev->kind == sequel ||
	       (sequel == LND_EV_PROTOCOL_ERROR &&
		(diagnose_event(ev) == D_BAD_REQUEST || diagnose_event(ev) == D_BAD_REPLY));
}

static int arrive(struct explainer *explainer, struct arrival *in)
{
	struct prelude *prelude = in->node->prelude;
	bool leads_up = sequel_of(in->ev);
	int err = 0;

	learn_nid(in);
	if (prelude && prelude->waiting && in->item->repeats && leads_up) {
		struct lnd_event *held = &prelude->item.event;

		LND_EVENT_SET(held, count,
			      in->ev->count + (LND_EVENT_HAS(held, count) ? held->count : 1));
		return 0;
	}
	if (prelude && prelude->waiting && follows(in->ev, &prelude->item.event)) {
		prelude->waiting = false;
		in->prelude = &prelude->evidence;
	} else {
		err = flush_prelude(explainer, in->node);
	}
	if (err)
		return err;
	return leads_up ? hold_prelude(explainer, in) : take(explainer, in);
}

int explainer_begin_file(struct explainer *explainer, const char *name)
{
	char **files = reallocarray(explainer->files, explainer->file_count + 1, sizeof(*files));

	if (!files)
		return -ENOMEM;
	explainer->files = files;
	files[explainer->file_count] = strdup(name);
	return files[explainer->file_count++] ? 0 : -ENOMEM;
}

int explainer_take(struct explainer *explainer, const struct source_event *item)
{
	const char *file = explainer->files[explainer->file_count - 1];
	struct arrival in = arrival_of(item, file, node_of(explainer, &item->event, file));

	if (LND_EVENT_HAS(in.ev, source) && in.ev->source == LND_SOURCE_CAPTURE)
		in.node->is_capture = true;
	return arrive(explainer, &in);
}
