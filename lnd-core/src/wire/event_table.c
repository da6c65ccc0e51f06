// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* The event tables at run time. */
#include "lnd-core/src/base/common.h"

#include <lnd/event.h>
#include <string.h>

#define KIND_ROW(number, constant, probe, name, fields, meaning) { number, name, fields, meaning },
static const struct lnd_kind_info kinds[] = { LND_EVENT_KINDS(KIND_ROW) };

#define KIND_NAME(number, constant, probe, name, ...) [number] = (name),
static const char *const kind_names[] = { LND_EVENT_KINDS(KIND_NAME) };

#define FIELD_ROW(key, type, size, meaning) \
	{ LND_FIELD_##key, LND_TYPE_##type, #key, meaning, offsetof(struct lnd_event, key), size },
#define VALUE_ROW(key, type, ctype, meaning) FIELD_ROW(key, type, sizeof(ctype), meaning)
static const struct lnd_field_info fields[] = { LND_EVENT_FIELDS(VALUE_ROW, FIELD_ROW) };

#define REASON_ROW(number, constant, name) { number, name },
static const struct {
	enum lnd_reason reason;
	const char *name;
} reasons[] = { LND_REJECT_REASONS(REASON_ROW) };

static const struct {
	const char *cause;
	enum lnd_event_kind kind;
	bool has_port;
} async_events[] = {
	[LND_ASYNC_CQ_ERR] = { "cq-err", LND_EV_CQ_ERROR, false },
	[LND_ASYNC_QP_FATAL] = { "qp-fatal", LND_EV_QP_EVENT, false },
	[LND_ASYNC_QP_REQ_ERR] = { "qp-req-err", LND_EV_QP_EVENT, false },
	[LND_ASYNC_QP_ACCESS_ERR] = { "qp-access-err", LND_EV_QP_EVENT, false },
	[LND_ASYNC_COMM_EST] = { "comm-est", LND_EV_QP_EVENT, false },
	[LND_ASYNC_SQ_DRAINED] = { "sq-drained", LND_EV_QP_EVENT, false },
	[LND_ASYNC_PATH_MIG] = { "path-mig", LND_EV_QP_EVENT, false },
	[LND_ASYNC_PATH_MIG_ERR] = { "path-mig-err", LND_EV_QP_EVENT, false },
	[LND_ASYNC_DEVICE_FATAL] = { NULL, LND_EV_DEVICE_FATAL, false },
	[LND_ASYNC_PORT_ACTIVE] = { NULL, LND_EV_PORT_ACTIVE, true },
	[LND_ASYNC_PORT_ERR] = { NULL, LND_EV_PORT_ERR, true },
	[LND_ASYNC_LID_CHANGE] = { NULL, LND_EV_LID_CHANGE, true },
	[LND_ASYNC_PKEY_CHANGE] = { NULL, LND_EV_PKEY_CHANGE, true },
	[LND_ASYNC_SM_CHANGE] = { NULL, LND_EV_SM_CHANGE, true },
	[LND_ASYNC_SRQ_ERR] = { "srq-err", LND_EV_QP_EVENT, false },
	[LND_ASYNC_SRQ_LIMIT_REACHED] = { "srq-limit-reached", LND_EV_QP_EVENT, false },
	[LND_ASYNC_QP_LAST_WQE_REACHED] = { "qp-last-wqe-reached", LND_EV_QP_EVENT, false },
	[LND_ASYNC_CLIENT_REREGISTER] = { NULL, LND_EV_CLIENT_REREGISTER, true },
	[LND_ASYNC_GID_CHANGE] = { NULL, LND_EV_GID_CHANGE, true },
	[LND_ASYNC_WQ_FATAL] = { "wq-fatal", LND_EV_QP_EVENT, false },
};

_Static_assert(COUNT(fields) <= 8 * sizeof(((struct lnd_event *)0)->present),
	       "every field has a bit");

const struct lnd_kind_info *lnd_kind_at(size_t index)
{
	return index < COUNT(kinds) ? &kinds[index] : NULL;
}

const struct lnd_field_info *lnd_field_at(size_t index)
{
	return index < COUNT(fields) ? &fields[index] : NULL;
}

const char *lnd_kind_name(enum lnd_event_kind kind)
{
	return (size_t)kind < COUNT(kind_names) ? kind_names[kind] : NULL;
}

enum lnd_event_kind lnd_kind_named(const char *name)
{
	for (size_t i = 0; i < COUNT(kinds); i++)
		if (!strcmp(kinds[i].name, name))
			return kinds[i].kind;
	return LND_EV_NONE;
}

const struct lnd_field_info *lnd_field_named(const char *key)
{
	for (size_t i = 0; i < COUNT(fields); i++)
		if (fields[i].key[0] == key[0] && !strcmp(fields[i].key, key))
			return &fields[i];
	return NULL;
}

const char *lnd_reason_name(enum lnd_reason reason)
{
	for (size_t i = 0; i < COUNT(reasons); i++)
		if (reasons[i].reason == reason)
			return reasons[i].name;
	return "unknown";
}

enum lnd_reason lnd_reason_named(const char *name)
{
	for (size_t i = 0; i < COUNT(reasons); i++)
		if (!strcmp(reasons[i].name, name))
			return reasons[i].reason;
	return LND_REASON_NONE;
}

void lnd_event_set_text(struct lnd_event *ev, enum lnd_field field, const char *text)
{
	char *to = (char *)ev + fields[field].offset;
	size_t len;

	if (!text || !*text)
		return;
	len = strnlen(text, fields[field].size - 1);
	memmove(to, text, len);
	to[len] = '\0';
	lnd_event_mark(ev, field);
}

void lnd_event_init_async(struct lnd_event *ev, uint32_t code, uint32_t port)
{
	if (code >= COUNT(async_events)) {
		lnd_event_init(ev, LND_EV_UNKNOWN_EVENT);
		LND_EVENT_SET(ev, code, code);
		return;
	}
	lnd_event_init(ev, async_events[code].kind);
	if (async_events[code].has_port)
		LND_EVENT_SET(ev, port, port);
	if (async_events[code].cause) {
		LND_EVENT_SET_TEXT(ev, cause, async_events[code].cause);
		LND_EVENT_SET(ev, code, code);
	}
}
