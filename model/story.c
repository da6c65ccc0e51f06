// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "model/story.h"

#include "model/event.h"
#include "model/snapshot.h"
#include "util/hash.h"
#include "util/text.h"
#include "util/units.h"
#include "util/wording.h"

#include <string.h>

/* As util/wording.h has them. Fields that a wording does not use follow it as key=value. */
struct wording {
	enum event_tone tone;
	const char *text;
};

#define CREDITS "[; credits {credits}, owed {owed}, reserved {reserved}]"
#define BLAME	"[, blame {blame}]"
#define OFFER	"[, queue depth {queue_depth}][, {max_frags} fragments]"

/* clang-format off */
static const struct wording wordings[] = {
	[LND_EV_PORT_ERR] = { TONE_BAD, "link lost" },
	[LND_EV_PORT_ACTIVE] = { TONE_GOOD, "link is up" },
	[LND_EV_DEVICE_FATAL] = { TONE_BAD, "device failed" },
	[LND_EV_LID_CHANGE] = { TONE_WARNING, "LID changed" },
	[LND_EV_PKEY_CHANGE] = { TONE_WARNING, "P_Key table changed" },
	[LND_EV_SM_CHANGE] = { TONE_WARNING, "subnet manager changed" },
	[LND_EV_GID_CHANGE] = { TONE_PLAIN, "GID table changed" },
	[LND_EV_CLIENT_REREGISTER] = { TONE_WARNING, "subnet manager asks to register again" },
	[LND_EV_QP_EVENT] = { TONE_WARNING, "[{cause}][ on QP {qp}][ (code {code})]" },
	[LND_EV_CQ_ERROR] = { TONE_BAD, "completion queue failed[: {cause}][ (code {code})]" },
	[LND_EV_UNKNOWN_EVENT] = { TONE_WARNING, "device event[ {code}], which has no name here" },
	[LND_EV_DEVICE_REMOVED] = { TONE_BAD, "device is going away" },
	[LND_EV_DEVICE_ADDED] = { TONE_GOOD, "device is available" },
	[LND_EV_RESET_START] = { TONE_WARNING, "device reset begins[: {cause}]" },
	[LND_EV_RESET_END] = { TONE_GOOD, "device reset done[ in {duration_ns}]" },
	[LND_EV_HANDLER_STAYED] = { TONE_WARNING, "handler[ {name}] stayed on the offline device" },
	[LND_EV_LINK_DOWN] = { TONE_BAD, "interface lost its link" },
	[LND_EV_LINK_UP] = { TONE_GOOD, "interface has its link back" },
	[LND_EV_ADDR_CHANGE] = { TONE_WARNING, "address changed[: {cause}]" },
	[LND_EV_CONN_REQUEST] = { TONE_PLAIN, "request[ {direction}]" OFFER },
	[LND_EV_CONN_ACCEPT] = { TONE_PLAIN, "accept[ {direction}]" OFFER },
	[LND_EV_CONN_UP] = { TONE_GOOD, "[, in {duration_ns}]" },
	[LND_EV_CONN_DOWN] = { TONE_PLAIN, "closed[: {cause}][ ({error})]" BLAME },
	[LND_EV_CONN_FAILED] = { .tone = TONE_BAD },
	[LND_EV_ADDR_ERROR] = { TONE_BAD, "address did not resolve[ ({error})]" },
	[LND_EV_ROUTE_ERROR] = { TONE_BAD, "no route to the peer[ ({error})]" },
	[LND_EV_UNREACHABLE] = { TONE_BAD, "no answer from the peer[ ({error})]" },
	[LND_EV_CM_IGNORED] = { TONE_PLAIN, "ignored[ {cause}][ while {state}][ ({error})]" },
	[LND_EV_DEPTH_LOWERED] = { TONE_WARNING, "queue depth lowered[ from {offered_depth}][ to {queue_depth}] to fit the device" },
	[LND_EV_QUEUE_ERROR] = { TONE_BAD, "cannot create a queue[ of {size} entries][: {cause}][ ({error})]" },
	[LND_EV_PROTOCOL_ERROR] = { TONE_BAD, "peer broke the protocol[: {cause}]" },
	[LND_EV_PEER_RESTARTED] = { TONE_WARNING, "peer has restarted" },
	[LND_EV_TIMEOUT] = { TONE_BAD, "[{op} ]timed out[ after {duration_ns}][: {cause}]" CREDITS },
	[LND_EV_CREDIT_STALL] = { TONE_WARNING, "waiting[ {duration_ns}] for a credit[: {cause}]" CREDITS BLAME },
	[LND_EV_QUIESCED] = { TONE_PLAIN, "quiesce ended[ after {duration_ns}][ ({error})]" },
	[LND_EV_NI_DOWN] = { TONE_BAD, "out of use[: {cause}]" },
	[LND_EV_NI_UP] = { TONE_GOOD, "in use[ again after {duration_ns}][: {cause}]" },
	[LND_EV_NI_HELD] = { TONE_WARNING, "held back[ for {duration_ns}][ after flap {count}]" },
	[LND_EV_PEER_NI_DOWN] = { TONE_WARNING, "peer says this interface is down" },
	[LND_EV_PEER_NI_UP] = { TONE_GOOD, "peer says this interface is up" },
	[LND_EV_HEALTH] = { TONE_PLAIN, "health[ {health}][: {cause}]" },
	[LND_EV_FAILOVER] = { TONE_WARNING, "traffic moved[ to {to_nid}][ -> {to_peer}][: {cause}][, {count} in flight]" },
	[LND_EV_RESEND] = { TONE_WARNING, "resent[ {op}][ of {bytes}][, attempt {attempts}]" },
	[LND_EV_DUPLICATE] = { TONE_PLAIN, "dropped a repeated[ {op}] request" },
	[LND_EV_RECOVERY] = { TONE_PLAIN, "recovery ping[ {attempts}] ended[ with {error}]" },
	[LND_EV_DISCOVERED] = { TONE_PLAIN, "learnt the peer's interfaces[: {count}][ ({cause})]" },
	[LND_EV_OP_FAILED] = { TONE_BAD, "[{op} ][of {bytes} ]failed[ after {duration_ns}][: {cause}][ ({error})]" },
	[LND_EV_POOL] = { TONE_PLAIN, "[{name} ]pool[ {cause}][: {in_use} of {size} in use][, limit {limit}][ ({error})]" },
	[LND_EV_NI_STATS] = { TONE_PLAIN, "[{state}][, health {health}][, sent {sent_bytes} in {sent_messages}][, received {received_bytes} in {received_messages}][, {credits} credits][, {stalls} waits for {stall_ns}][, descriptors {in_use}/{size}/{limit}]" },
	[LND_EV_CONN_STATS] = { TONE_PLAIN, "[queue depth {queue_depth}]" CREDITS "[; health {health}]" },
	[LND_EV_OP_STATS] = { TONE_PLAIN, "[{count} ][{op} ][by {name}]" },
	[LND_EV_MESSAGE] = { TONE_PLAIN, "[{op}][ of {bytes}][, returns {credits} credits]" },
	[LND_EV_LOG_MESSAGE] = { TONE_WARNING, "[{detail}]" },
	[LND_EV_FAULT_START] = { TONE_FAULT, "injecting[ {fault}][ for {duration_ns}]" },
	[LND_EV_FAULT_END] = { TONE_FAULT, "undid[ {fault}][, hits {count}]" },
	[LND_EV_LOST] = { TONE_BAD, "[{count} ]events were lost[ from {name}]" },
	[LND_EV_HOOK_ATTACHED] = { TONE_PLAIN, "attached[ {name}][ ({cause})]" },
	[LND_EV_HOOK_DETACHED] = { TONE_WARNING, "detached[ {name}][ ({cause})]" },
	[LND_EV_BLIND] = { TONE_WARNING, "could not see[ {name}][ for {duration_ns}][: {cause}]" },
	[LND_EV_PROCESS_EXIT] = { TONE_PLAIN, "process[ {pid}] ended" },
	[LND_EV_STALL] = { TONE_BAD, "messages are stuck[: {count} waiting][ for {duration_ns}][ ({cause})]" },
	[LND_EV_STALL_END] = { TONE_GOOD, "messages are no longer stuck[ after {duration_ns}][, {count} waited][ ({cause})]" },
	[LND_EV_ROUTE_DOWN] = { TONE_BAD, "route[ to {net}] through this gateway is down[: {cause}]" },
	[LND_EV_ROUTE_UP] = { TONE_GOOD, "route[ to {net}] through this gateway is up[ again after {duration_ns}]" },
	[LND_EV_COMPLETION_ERROR] = { TONE_BAD, "[{op} ]failed[: {cause}][ (status {code})][, {count} times]" },
	[LND_EV_RPC_TIMEOUT] = { TONE_BAD, "RPC[ {code}][ to {name}] failed[: {cause}]" },
	[LND_EV_TARGET_LOST] = { TONE_BAD, "no Lustre connection[ with {name}][: {cause}][ ({error})]" },
	[LND_EV_TARGET_RESTORED] = { TONE_GOOD, "Lustre connection[ with {name}] restored" },
	[LND_EV_BULK_ERROR] = { TONE_BAD, "bulk[ {op}][ of {name}] failed[: {cause}][ ({error})]" },
	[LND_EV_EVICTION] = { TONE_BAD, "eviction[ {direction}][, by {name}][: {cause}][ for {duration_ns}][ ({error})]" },
	[LND_EV_MOUNT_FAILED] = { TONE_BAD, "[{name} ]did not mount[: {cause}][ ({error})]" },
	[LND_EV_STARTUP_FAILED] = { TONE_BAD, "[{name} ][{net} ]did not start[: {cause}][ ({error})]" },
	[LND_EV_ASSERTION] = { TONE_BAD, "assertion failed[ in {name}][ ({cause})]" },
	[LND_EV_HOST_INFO] = { TONE_PLAIN, "[{cause}][ {name}][ {to_peer}]" },
	[LND_EV_COUNTER] = { TONE_WARNING, "[{count} ][{cause}][ ({name})]" BLAME },
	[LND_EV_LUSTRE_MESSAGE] = { TONE_PLAIN, "[{cause}][ ({error})]" },
	[LND_EV_COMMAND_FAILED] = { TONE_BAD, "lnetctl[ {name}] failed[: {cause}][ ({error})]" },
	[LND_EV_DEVICE_WARNING] = { TONE_WARNING, "driver warns[: {cause}]" },
};

static const struct {
	enum lnd_reason reason;
	const char *text;
} reason_wordings[] = {
	{ LND_REASON_RACE, "both ends dialled at once" },
	{ LND_REASON_NO_RESOURCES, "no resources for a connection" },
	{ LND_REASON_FATAL, "fatal: the rejecter's log says why, often a wrong NID or net" },
	{ LND_REASON_VERSION, "another protocol version is wanted" },
	{ LND_REASON_STALE, "stale: one end has restarted" },
	{ LND_REASON_MAX_FRAGS, "fragments[ {offered_frags}] over[ {max_frags}]" },
	{ LND_REASON_QUEUE_DEPTH, "queue depth[ {offered_depth}] over[ {queue_depth}]" },
	{ LND_REASON_SERVICE_ID, "wrong service ID" },
	{ LND_REASON_TOO_EARLY, "too early: the interface is still starting" },
	{ LND_REASON_NO_LISTENER, "no listener: the host is up, but LNet is down or on another port" },
};

/* Causes that are not plain on their own. */
static const struct {
	enum lnd_event_kind kind;
	const char *cause;
	const char *text;
} cause_wordings[] = {
	{ LND_EV_FAULT_START, "module", ", by the kernel module" },
	{ LND_EV_FAULT_START, "real", ", for real" },
	{ LND_EV_FAULT_START, "lnet", ", in LNet" },
	{ LND_EV_FAULT_END, "lnet", "" },
	{ LND_EV_FAULT_END, "module", "" },
	{ LND_EV_FAULT_END, "real", "" },
	{ LND_EV_CONN_UP, "last-rail", "; a spare with long timeouts, as this is the last rail" },
};

/* What the line shows elsewhere, and what only --json has room for. */
static const enum lnd_field quiet_fields[] = {
	LND_FIELD_time, LND_FIELD_host, LND_FIELD_source, LND_FIELD_uptime_ns, LND_FIELD_device,
	LND_FIELD_port, LND_FIELD_netdev, LND_FIELD_nid, LND_FIELD_nids, LND_FIELD_peer,
	LND_FIELD_addr, LND_FIELD_peer_addr, LND_FIELD_conn, LND_FIELD_direction,
	LND_FIELD_version, LND_FIELD_incarnation, LND_FIELD_injected, LND_FIELD_pid, LND_FIELD_hiw,
	LND_FIELD_offered_depth, LND_FIELD_offered_frags, LND_FIELD_max_frags, LND_FIELD_detail,
};
/* clang-format on */

/* A story under way. @told has the bits of the fields that it has used. */
struct telling {
	const struct lnd_event *ev;
	uint64_t told[2];
	char *text;
	size_t len;
	char value[LND_FIELD_CHARS];
};

static void add(struct telling *telling, const char *text)
{
	size_t len = strlen(text);

	if (len > STORY_CHARS - 1 - telling->len)
		len = STORY_CHARS - 1 - telling->len;
	*(char *)mempcpy(telling->text + telling->len, text, len) = '\0';
	telling->len += len;
}

static struct telling begin(const struct lnd_event *ev, struct story_text *out)
{
	out->text[0] = '\0';
	return (struct telling){ .ev = ev, .text = out->text };
}

static void mark_told(struct telling *telling, enum lnd_field field)
{
	telling->told[field / 64] |= 1ULL << field % 64;
}

static const char *tell_value(void *context, const char *key)
{
	struct telling *telling = context;
	const struct lnd_field_info *info = lnd_field_named(key);
	const uint64_t *amount = (const uint64_t *)((const char *)telling->ev + info->offset);
	const char *unit = strrchr(key, '_');

	mark_told(telling, info->field);
	if (event_format(telling->ev, info->field, telling->value) < 0 ||
	    (info->type == LND_TYPE_ERRNO && !telling->ev->error))
		return NULL;
	if (unit && !strcmp(unit, "_ns"))
		snprintf(telling->value, LND_FIELD_CHARS, "%s", duration_str(*amount).text);
	else if (!strcmp(unit ? unit + 1 : key, "bytes"))
		snprintf(telling->value, LND_FIELD_CHARS, "%s", size_str(*amount).text);
	return telling->value;
}

static void add_wording(struct telling *telling, const char *wording)
{
	char *end = telling->text + telling->len;

	wording_add(end, STORY_CHARS - telling->len, wording, tell_value, telling);
	telling->len += strlen(end);
}

static void add_cause(struct telling *telling)
{
	const struct lnd_event *ev = telling->ev;

	for (size_t i = 0; LND_EVENT_HAS(ev, cause) && i < ARRAY_SIZE(cause_wordings); i++) {
		if (cause_wordings[i].kind == ev->kind &&
		    !strcmp(cause_wordings[i].cause, ev->cause)) {
			add(telling, cause_wordings[i].text);
			mark_told(telling, LND_FIELD_cause);
		}
	}
}

static void add_untold(struct telling *telling)
{
	const struct lnd_event *ev = telling->ev;
	bool detail = LND_EVENT_HAS(ev, detail) && ev->kind != LND_EV_LOG_MESSAGE;
	const struct lnd_field_info *info;

	for (size_t i = 0; i < ARRAY_SIZE(quiet_fields); i++)
		mark_told(telling, quiet_fields[i]);
	if (LND_EVENT_HAS(ev, error) && !ev->error)
		mark_told(telling, LND_FIELD_error);
	for (size_t i = 0; (info = lnd_field_at(i)); i++) {
		if (!((ev->present[i / 64] & ~telling->told[i / 64]) >> i % 64 & 1))
			continue;
		add(telling, telling->len ? " " : "");
		add(telling, info->key);
		add(telling, "=");
		add(telling, tell_value(telling, info->key) ?: "");
	}
	if (detail)
		add_wording(telling, telling->len ? "; {detail}" : "{detail}");
}

static void add_rail(struct telling *telling)
{
	add_wording(telling, "[{device}][:{port}]");
	if (telling->len)
		add_wording(telling, "[ ({netdev})]");
	else
		add_wording(telling, "[{netdev}]");
}

/* The CM's timeout is the one reject that the dialler sends: it withdraws its own request. */
static bool is_withdrawal(const struct lnd_event *ev)
{
	return ev->kind == LND_EV_REJECT && LND_EVENT_HAS(ev, reason) &&
	       ev->reason == LND_REASON_CM_TIMEOUT && LND_EVENT_HAS(ev, direction);
}

static bool far_end_dialled(const struct lnd_event *ev)
{
	bool is_answer =
		ev->kind == LND_EV_CONN_ACCEPT || (ev->kind == LND_EV_REJECT && !is_withdrawal(ev));

	return LND_EVENT_HAS(ev, direction) && (ev->direction == LND_DIR_SENT) == is_answer;
}

void event_place(const struct lnd_event *ev, struct story_text *out)
{
	struct telling telling = begin(ev, out);
	bool has_far_end = LND_EVENT_HAS(ev, peer) || LND_EVENT_HAS(ev, peer_addr);
	const char *near = LND_EVENT_HAS(ev, nids) ? "{nids}" :
			   LND_EVENT_HAS(ev, nid)  ? "{nid}" :
			   LND_EVENT_HAS(ev, addr) ? "{addr}" :
						     NULL;

	if (!has_far_end || !near)
		add_rail(&telling);
	if (near) {
		add(&telling, telling.len ? " " : "");
		add_wording(&telling, near);
	}
	if (!has_far_end)
		return;
	add(&telling, telling.len ? " " : "");
	add(&telling, far_end_dialled(ev) ? "<- " : "-> ");
	add_wording(&telling, LND_EVENT_HAS(ev, peer) ? "{peer}" : "{peer_addr}");
}

static void add_reason(struct telling *telling)
{
	const struct lnd_event *ev = telling->ev;

	for (size_t i = 0; LND_EVENT_HAS(ev, reason) && i < ARRAY_SIZE(reason_wordings); i++) {
		if (reason_wordings[i].reason != ev->reason || event_is_foreign(ev))
			continue;
		add_wording(telling, reason_wordings[i].text);
		if (!strcmp(telling->text + telling->len - strlen("over"), "over"))
			add(telling, " the limit");
		mark_told(telling, LND_FIELD_reason);
		mark_told(telling, LND_FIELD_cm_reason);
		mark_told(telling, LND_FIELD_queue_depth);
		mark_told(telling, LND_FIELD_data);
		return;
	}
	add_wording(telling, LND_EVENT_HAS(ev, reason) ? "{reason}" : "no reason given");
	if (LND_EVENT_HAS(ev, reason) && ev->reason == LND_REASON_NO_LISTENER)
		add(telling, ": nothing listens on that port");
	add_wording(telling, "[ (CM reason {cm_reason})][, data {data}]");
}

/* The slot for the rejects between this event's ends, or NULL if it names none. */
static struct story_reject *slot_of(struct storyteller *teller, const struct lnd_event *ev,
				    uint64_t *pair)
{
	if (!teller || !LND_EVENT_HAS(ev, peer))
		return NULL;
	*pair = hash_bytes(HASH_START, &ev->peer, sizeof(ev->peer));
	if (LND_EVENT_HAS(ev, nid))
		*pair = hash_bytes(*pair, &ev->nid, sizeof(ev->nid));
	if (LND_EVENT_HAS(ev, host))
		*pair = hash_text(*pair, ev->host);
	return &teller->rejects[*pair % STORY_REJECTS];
}

static void tell_reject(struct storyteller *teller, struct telling *telling)
{
	const struct lnd_event *ev = telling->ev;
	uint64_t pair = 0;
	struct story_reject *slot = slot_of(teller, ev, &pair);
	const char *words;

	if (LND_EVENT_HAS(ev, direction))
		add(telling, ev->direction == LND_DIR_SENT ? "refused here: " : "peer refused: ");
	words = telling->text + telling->len;
	add_reason(telling);
	if (slot && reject_is_harmless(ev)) {
		slot->pair = pair;
		snprintf(slot->words, sizeof(slot->words), "%.*s", (int)strcspn(words, ":"), words);
	}
	if (LND_EVENT_HAS(ev, retry))
		add(telling, ev->retry ? "; will retry" : "; no retry");
	mark_told(telling, LND_FIELD_retry);
}

static void tell_withdrawal(struct telling *telling)
{
	add(telling, telling->ev->direction == LND_DIR_SENT ? "gave up waiting for an answer" :
							      "the dialler gave up");
	mark_told(telling, LND_FIELD_reason);
	mark_told(telling, LND_FIELD_cm_reason);
	mark_told(telling, LND_FIELD_cause);
}

static void tell_conn_up(struct storyteller *teller, struct telling *telling)
{
	const struct lnd_event *ev = telling->ev;
	bool has_depth = LND_EVENT_HAS(ev, queue_depth);
	bool lowered = has_depth && LND_EVENT_HAS(ev, offered_depth) &&
		       ev->offered_depth > ev->queue_depth;
	bool retried = LND_EVENT_HAS(ev, attempts) && ev->attempts > 1;
	uint64_t pair = 0;
	struct story_reject *slot = slot_of(teller, ev, &pair);

	if (slot && slot->pair == pair) {
		slot->pair = 0;
		add(telling, slot->words);
		add(telling, ", retried, ");
	} else if (retried) {
		add_wording(telling, lowered ? "queue depth {offered_depth} over {queue_depth}, "
					       "retried, " :
					       "retried, ");
	} else if (lowered) {
		add_wording(telling, "queue depth {offered_depth} offered, ");
	}
	add_wording(telling, strstr(telling->text, "queue depth") ?
				     "up[ at {queue_depth}]" :
				     "up[ at queue depth {queue_depth}]");
	if (retried && ev->attempts > 2)
		add_wording(telling, " on attempt {attempts}");
	mark_told(telling, LND_FIELD_attempts);
}

static void tell_giving_up(struct storyteller *teller, struct telling *telling)
{
	const struct lnd_event *ev = telling->ev;
	uint64_t pair = 0;
	struct story_reject *slot = slot_of(teller, ev, &pair);

	if (slot && slot->pair == pair)
		slot->pair = 0;
	add_wording(telling, "gave up[ at attempt {attempts}][ after {duration_ns}][: {cause}]");
	if (LND_EVENT_HAS(ev, cause) && LND_EVENT_HAS(ev, reason) &&
	    !strcmp(ev->cause, lnd_reason_name(ev->reason)))
		mark_told(telling, LND_FIELD_reason);
	else
		add_wording(telling, "[, {reason}]");
	add_wording(telling, "[ ({error})]" BLAME);
}

static struct wording wording_of(enum lnd_event_kind kind)
{
	return (size_t)kind < ARRAY_SIZE(wordings) ? wordings[kind] : (struct wording){ 0 };
}

void event_story(struct storyteller *teller, const struct lnd_event *ev, struct story_text *out)
{
	struct telling telling = begin(ev, out);
	const char *wording = wording_of(ev->kind).text;

	if (is_withdrawal(ev)) {
		tell_withdrawal(&telling);
	} else if (ev->kind == LND_EV_REJECT) {
		tell_reject(teller, &telling);
	} else if (ev->kind == LND_EV_CONN_UP) {
		tell_conn_up(teller, &telling);
	} else if (ev->kind == LND_EV_CONN_FAILED) {
		tell_giving_up(teller, &telling);
	}
	if (wording)
		add_wording(&telling, wording);
	add_cause(&telling);
	add_untold(&telling);
	if (event_is_injected(ev) && event_tone(ev) != TONE_FAULT)
		add(&telling, " [injected]");
}

enum event_tone event_tone(const struct lnd_event *ev)
{
	enum event_tone tone = wording_of(ev->kind).tone;

	if (ev->kind == LND_EV_REJECT)
		return reject_is_harmless(ev) ? TONE_WARNING : TONE_BAD;
	/* With a cause, it is a whole host that has gone. */
	if (ev->kind == LND_EV_BLIND && LND_EVENT_HAS(ev, cause))
		return TONE_BAD;
	if (tone == TONE_PLAIN && LND_EVENT_HAS(ev, error) && ev->error)
		return TONE_WARNING;
	return tone;
}

bool event_is_reaction(const struct lnd_event *ev)
{
	switch (ev->kind) {
	case LND_EV_NI_DOWN:
	case LND_EV_PEER_NI_DOWN:
	case LND_EV_ROUTE_DOWN:
	case LND_EV_CONN_DOWN:
	case LND_EV_CONN_FAILED:
	case LND_EV_COMPLETION_ERROR:
	case LND_EV_PROTOCOL_ERROR:
	case LND_EV_QUEUE_ERROR:
	case LND_EV_PEER_RESTARTED:
	case LND_EV_TIMEOUT:
	case LND_EV_CREDIT_STALL:
	case LND_EV_FAILOVER:
	case LND_EV_OP_FAILED:
		return true;
	case LND_EV_REJECT:
		return !reject_is_harmless(ev);
	case LND_EV_HEALTH:
		return LND_EVENT_HAS(ev, health) && ev->health < FULL_HEALTH;
	default:
		return false;
	}
}
