// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Gathers like events into stretches of time as they are read, in whatever order. */
#include "diagnose/explain/incident.h"
#include "diagnose/explain/prints.h"
#include "model/story.h"
#include "util/hash.h"
#include "util/text.h"

#include <errno.h>
#include <stdlib.h>

/* Like events with a longer pause between them may have different causes. */
#define STRETCH_GAP (120 * LND_SEC)

#define WORDING_LETTERS 16

static const size_t most_held[WEIGHTS] = {
	[WEIGHT_HARMLESS] = 131072, [WEIGHT_SYMPTOM] = 131072, [WEIGHT_CAUSE] = 131072
};

/* The stretches of one subject, by time. */
struct series {
	struct subject key;
	size_t count, room;
	struct incident **stretches;
};

struct shared_facts {
	uint64_t hash;
	struct lnd_event event;
};

/* One event on its way in. */
struct sighting {
	const struct source_event *item;
	const struct lnd_event *ev;
	const char *file;
	struct subject key;
	struct moment when;
	uint64_t print;
	enum weight weight;
};

void sightings_start(struct explainer *explainer)
{
	explainer->series = TABLE_OF(struct series, key, SIZE_MAX);
	explainer->facts = TABLE_OF(struct shared_facts, hash, SIZE_MAX);
}

static void free_stretch(struct incident *stretch)
{
	free(stretch->shown[SHOWN_FIRST]);
	free(stretch->shown[SHOWN_LAST]);
	free(stretch);
}

void sightings_free(struct explainer *explainer)
{
	TABLE_FOR_EACH(struct series, series, &explainer->series) {
		for (size_t i = 0; i < series->count; i++)
			free_stretch(series->stretches[i]);
		free(series->stretches);
	}
	table_clear(&explainer->series);
	table_clear(&explainer->facts);
	free(explainer->prints);
}

static bool is_state(enum diagnosis_id id)
{
	return is_rail(id) || (diagnoses[id].flags & STATE);
}

/* Each change of a state is kept apart, since their order tells what became of it. */
uint64_t stretch_gap(const struct subject *key)
{
	if (is_state(key->id))
		return 0;
	return key->clock ? STRETCH_GAP : LND_NEVER;
}

static enum role role_in(const struct lnd_event *ev, enum diagnosis_id id)
{
	bool sent = LND_EVENT_HAS(ev, direction) && ev->direction == LND_DIR_SENT;

	if (ev->kind == LND_EV_EVICTION)
		return sent ? ROLE_LISTENER : ROLE_DIALLER;
	if (!(diagnoses[id].flags & HANDSHAKE))
		return ROLE_NONE;
	return ev->kind == LND_EV_REJECT && sent ? ROLE_LISTENER : ROLE_DIALLER;
}

/* Its first letters tell one message from another, whatever numbers are in it. */
static uint64_t wording_of(const char *text)
{
	uint64_t hash = 0;

	for (int letters = 0; *text && letters < WORDING_LETTERS; text++) {
		if (*text <= 'f' || *text > 'z')
			continue;
		hash = print_mix(hash, *text);
		letters++;
	}
	return hash;
}

static uint64_t detail_of(const struct lnd_event *ev, enum diagnosis_id id)
{
	uint64_t hash = 0;

	if (id == D_NOT_UNDERSTOOD)
		return LND_EVENT_HAS(ev, detail) ? wording_of(ev->detail) : 0;
	if (LND_EVENT_HAS(ev, fault))
		hash = hash_text(hash, ev->fault);
	if (LND_EVENT_HAS(ev, net))
		hash = hash_text(hash, ev->net);
	if (LND_EVENT_HAS(ev, name) && (diagnoses[id].flags & BY_NAME))
		hash = hash_text(hash, ev->name);
	if (LND_EVENT_HAS(ev, cause) && (diagnoses[id].flags & BY_CAUSE))
		hash = hash_text(hash, ev->cause);
	if (LND_EVENT_HAS(ev, peer_addr) && !LND_EVENT_HAS(ev, peer))
		hash = hash_bytes(hash, ev->peer_addr, strcspn(ev->peer_addr, ":"));
	if (id == D_CM_REJECT && LND_EVENT_HAS(ev, reason))
		hash += ev->reason;
	if (LND_EVENT_HAS(ev, nid) || LND_EVENT_HAS(ev, peer))
		return hash;
	if (is_state(id) && LND_EVENT_HAS(ev, cause))
		hash = hash_text(hash, ev->cause);
	if (LND_EVENT_HAS(ev, device))
		return hash_text(hash, ev->device) + (LND_EVENT_HAS(ev, port) ? ev->port : 0);
	return LND_EVENT_HAS(ev, netdev) ? hash_text(hash, ev->netdev) : hash;
}

static struct subject subject_of(const struct sighting *in, struct node *node, enum diagnosis_id id)
{
	const struct lnd_event *ev = in->ev;
	bool rail = is_rail(id);

	return (struct subject){
		.node = node,
		.nid = LND_EVENT_HAS(ev, nid) ? ev->nid : 0,
		.peer = LND_EVENT_HAS(ev, peer) && !rail ? ev->peer : 0,
		.detail = detail_of(ev, id),
		.id = id,
		.kind = rail ? 0 : ev->kind,
		.role = role_in(ev, id),
		.source = LND_EVENT_HAS(ev, source) ? ev->source : 0,
		.injected = event_is_injected(ev),
		.clock = in->when.clock,
		.leads_up = ev->kind == LND_EV_LOG_MESSAGE && event_leads_up(ev),
	};
}

/* Where a file has no times, the order of its lines is its clock. A counter has none. */
static struct moment moment_of(const struct source_event *item)
{
	const struct lnd_event *ev = &item->event;

	if (ev->kind == LND_EV_COUNTER)
		return (struct moment){ CLOCK_UNKNOWN, 0 };
	if (LND_EVENT_HAS(ev, time))
		return (struct moment){ CLOCK_SINCE_EPOCH, ev->time };
	if (LND_EVENT_HAS(ev, uptime_ns))
		return (struct moment){ CLOCK_SINCE_BOOT, ev->uptime_ns };
	return (struct moment){ CLOCK_UNKNOWN, item->line * LND_SEC };
}

/* It leaves the node out. syslog's copy of a line has lost the fraction of its second. */
static uint64_t print_of(const struct sighting *in)
{
	const struct subject *key = &in->key;
	bool coarse = key->source == LND_SOURCE_LOG && key->clock == CLOCK_SINCE_EPOCH &&
		      !is_state(key->id);
	uint64_t print = print_of_words(in->item);

	print = print_mix(print, coarse ? in->when.ns / LND_SEC : in->when.ns);
	print = print_mix(print_mix(print, key->nid), key->peer);
	return print_mix(print_mix(print, key->detail), key->id << 8 | key->role);
}

static enum weight weight_of(enum diagnosis_id id)
{
	if (is_state(id) || id == D_FAULT || id == D_FAULT_OVER || id == D_EVICTED)
		return WEIGHT_CAUSE;
	if (diagnoses[id].severity == SEVERITY_INFO || id == D_REJECTED || id == D_NOT_UNDERSTOOD)
		return WEIGHT_HARMLESS;
	return diagnoses[id].rank <= RANK_PATH ? WEIGHT_SYMPTOM : WEIGHT_CAUSE;
}

static bool is_fact(const struct sighting *in, enum lnd_field field)
{
	switch (field) {
	case LND_FIELD_time:
	case LND_FIELD_uptime_ns:
	case LND_FIELD_host:
	case LND_FIELD_nid:
	case LND_FIELD_peer:
	case LND_FIELD_conn:
	case LND_FIELD_qp:
	case LND_FIELD_incarnation:
	case LND_FIELD_data:
		return false;
	case LND_FIELD_count:
		return in->ev->kind == LND_EV_COUNTER || in->ev->kind == LND_EV_STALL;
	case LND_FIELD_detail:
		return in->key.id == D_LINK_DOWN ||
		       strstr(diagnoses[in->key.id].summary ?: "", "{detail}");
	default:
		return true;
	}
}

/* An event is large, and thousands of nodes say the same, so they share one copy. */
static const struct lnd_event *facts_of(struct explainer *explainer, const struct sighting *in)
{
	uint64_t hash = in->ev->kind, present[2] = { 0 };
	const struct lnd_field_info *info;
	struct shared_facts *facts;

	for (size_t i = 0; (info = lnd_field_at(i)); i++) {
		const char *value = (const char *)in->ev + info->offset;
		bool is_text = info->type == LND_TYPE_TEXT || info->type == LND_TYPE_LIST;

		if (!lnd_event_has(in->ev, info->field) || !is_fact(in, info->field))
			continue;
		present[i / 64] |= 1ULL << i % 64;
		hash = hash_bytes(print_mix(hash, i), value, is_text ? strlen(value) : info->size);
	}
	facts = table_get(&explainer->facts, &hash);
	if (facts && !facts->event.sz) {
		facts->event = *in->ev;
		facts->event.sz = sizeof(facts->event);
		memcpy(facts->event.present, present, sizeof(present));
	}
	return facts ? &facts->event : NULL;
}

static void quote(struct evidence *evidence, const struct sighting *in)
{
	size_t len = strnlen(in->item->text, EVIDENCE_CHARS - 1);
	const char *text = in->item->text;
	struct story_text place, story;

	evidence->file = in->file;
	evidence->line = in->item->line;
	evidence->is_frame = in->key.source == LND_SOURCE_CAPTURE && !in->item->is_json;
	if (in->item->is_json) {
		event_place(in->ev, &place);
		event_story(NULL, in->ev, &story);
		snprintf(evidence->text, EVIDENCE_CHARS, "%s %.100s: %.180s",
			 lnd_kind_name(in->ev->kind), place.text, story.text);
		return;
	}
	while (len && (text[len - 1] == ' ' || text[len - 1] == '\t'))
		len--;
	memcpy(evidence->text, text, len);
	evidence->text[len] = 0;
}

static int show(struct incident *stretch, int which, const struct sighting *in)
{
	if (!stretch->shown[which])
		stretch->shown[which] = malloc(sizeof(struct evidence));
	if (!stretch->shown[which])
		return -ENOMEM;
	stretch->prints[which] = in->print;
	quote(stretch->shown[which], in);
	return 0;
}

static int start_with(struct explainer *explainer, struct incident *stretch,
		      const struct sighting *in)
{
	const struct lnd_event *facts = facts_of(explainer, in);

	if (!facts)
		return -ENOMEM;
	if (!stretch->shown[SHOWN_LAST]) {
		stretch->shown[SHOWN_LAST] = stretch->shown[SHOWN_FIRST];
		stretch->prints[SHOWN_LAST] = stretch->prints[SHOWN_FIRST];
		stretch->shown[SHOWN_FIRST] = NULL;
	}
	stretch->facts = facts;
	stretch->first = in->when;
	return show(stretch, SHOWN_FIRST, in);
}

/* Of lines with one time, the print picks the first, since their order must not. */
static int extend(struct explainer *explainer, struct incident *stretch, const struct sighting *in)
{
	uint64_t ns = in->when.ns, last = stretch->last.ns;

	if (ns < stretch->first.ns || (ns == stretch->first.ns && !in->item->repeats &&
				       in->print < stretch->prints[SHOWN_FIRST]))
		return start_with(explainer, stretch, in);
	if (ns < last || in->print == stretch->prints[SHOWN_FIRST])
		return 0;
	stretch->last = in->when;
	/* Putting a recording's event into words is too slow to do for each. */
	if (in->item->is_json && stretch->shown[SHOWN_LAST] && ns / LND_SEC == last / LND_SEC)
		return 0;
	return show(stretch, SHOWN_LAST, in);
}

/* An event in the pause between two stretches can make them one. */
static void close_gap(struct explainer *explainer, struct series *series, size_t at)
{
	struct incident *early = series->stretches[at], *late;
	int end;

	if (at + 1 == series->count)
		return;
	late = series->stretches[at + 1];
	if (late->first.ns - early->last.ns > stretch_gap(&series->key))
		return;
	end = late->shown[SHOWN_LAST] ? SHOWN_LAST : SHOWN_FIRST;
	early->last = late->last;
	early->count += late->count;
	early->skipped += late->skipped;
	early->prints[SHOWN_LAST] = late->prints[end];
	free(early->shown[SHOWN_LAST]);
	early->shown[SHOWN_LAST] = late->shown[end];
	late->shown[end] = NULL;
	free_stretch(late);
	series->count--;
	memmove(&series->stretches[at + 1], &series->stretches[at + 2],
		(series->count - at - 1) * sizeof(*series->stretches));
	explainer->held[weight_of(series->key.id)]--;
}

/* The first stretch that does not end too long before @ns. */
static size_t place_in(const struct series *series, uint64_t ns)
{
	uint64_t gap = stretch_gap(&series->key);
	size_t low = 0, high = series->count;

	while (low < high) {
		size_t middle = (low + high) / 2;
		uint64_t last = series->stretches[middle]->last.ns;

		if (last < ns && ns - last > gap)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool reaches(const struct series *series, size_t at, uint64_t ns)
{
	return at < series->count &&
	       (series->stretches[at]->first.ns <= ns ||
		series->stretches[at]->first.ns - ns <= stretch_gap(&series->key));
}

static int insert(struct explainer *explainer, struct series *series, size_t at,
		  const struct sighting *in)
{
	struct incident *stretch;

	if (series->count == series->room) {
		void *grown = reallocarray(series->stretches, 2 * series->room + 1,
					   sizeof(*series->stretches));

		if (!grown)
			return -ENOMEM;
		series->stretches = grown;
		series->room = 2 * series->room + 1;
	}
	stretch = calloc(1, sizeof(*stretch));
	if (!stretch)
		return -ENOMEM;
	stretch->key = series->key;
	stretch->last = in->when;
	if (start_with(explainer, stretch, in)) {
		free_stretch(stretch);
		return -ENOMEM;
	}
	memmove(&series->stretches[at + 1], &series->stretches[at],
		(series->count++ - at) * sizeof(*series->stretches));
	series->stretches[at] = stretch;
	explainer->held[in->weight]++;
	return 0;
}

static void count_in(struct explainer *explainer, struct incident *stretch,
		     const struct sighting *in, bool is_new_stretch)
{
	const struct lnd_event *ev = in->ev;
	bool stands_for_many = (in->key.source == LND_SOURCE_LOG && ev->kind != LND_EV_COUNTER) ||
			       in->key.id == D_INCOMPLETE || ev->kind == LND_EV_COMPLETION_ERROR;
	uint64_t count = stands_for_many && LND_EVENT_HAS(ev, count) && ev->count ? ev->count : 1;
	enum tri is_new =
		prints_add(&explainer->prints, print_mix(in->print, (uintptr_t)in->key.node),
			   in->weight == WEIGHT_HARMLESS);

	explainer->shortfall.unmatched += is_new == TRI_UNKNOWN;
	if (is_new == TRI_FALSE && !is_new_stretch)
		return;
	stretch->count += count;
	stretch->skipped += in->item->repeats ? count : 0;
}

/* Past the bound, what is new is kept only by its diagnosis. Returns NULL for a recovery. */
static struct series *give_way(struct explainer *explainer, struct sighting *in)
{
	if (in->weight == WEIGHT_HARMLESS)
		explainer->shortfall.harmless++;
	else
		explainer->shortfall.serious++;
	if (diagnoses[in->key.id].flags & RECOVERY)
		return NULL;
	in->key = (struct subject){ &explainer->others, .id = in->key.id, .role = in->key.role,
				    .source = in->key.source };
	in->when = (struct moment){ CLOCK_UNKNOWN, 0 };
	return table_get(&explainer->series, &in->key);
}

static int add(struct explainer *explainer, struct sighting *in)
{
	struct series *series = table_find(&explainer->series, &in->key);
	size_t at = series ? place_in(series, in->when.ns) : 0;
	bool is_new = !series || !reaches(series, at, in->when.ns);

	if (is_new && explainer->held[in->weight] >= most_held[in->weight]) {
		series = give_way(explainer, in);
		if (!series)
			return diagnoses[in->key.id].flags & RECOVERY ? 0 : -ENOMEM;
		at = 0;
		is_new = !series->count;
	} else if (!series) {
		series = table_get(&explainer->series, &in->key);
	}
	if (!series || (is_new ? insert(explainer, series, at, in) :
				 extend(explainer, series->stretches[at], in)))
		return -ENOMEM;
	count_in(explainer, series->stretches[at], in, is_new);
	close_gap(explainer, series, at);
	return 0;
}

int explainer_take(struct explainer *explainer, const struct source_event *item)
{
	struct sighting in = { item, &item->event, explainer->files[explainer->file_count - 1],
			       .when = moment_of(item) };
	struct node *node = node_learn(explainer, in.ev, in.file);
	enum diagnosis_id id = diagnose_event(in.ev);

	question_note(explainer, node, in.ev);
	if (!id)
		return 0;
	in.key = subject_of(&in, node, id);
	in.print = print_of(&in);
	in.weight = weight_of(id);
	return add(explainer, &in);
}

int sightings_gather(struct explainer *explainer)
{
	size_t count = 1;

	TABLE_FOR_EACH(struct series, series, &explainer->series)
		count += series->count;
	explainer->incidents = calloc(count, sizeof(*explainer->incidents));
	if (!explainer->incidents)
		return -ENOMEM;
	TABLE_FOR_EACH(struct series, series, &explainer->series)
		for (size_t i = 0; i < series->count; i++)
			explainer->incidents[explainer->incident_count++] = series->stretches[i];
	return 0;
}
