/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * Events, as every source reports them. What a source cannot see is absent,
 * never zero: test a field with LND_EVENT_HAS before reading it.
 *
 * USDT probes, provider "lnd":
 *   event(const struct lnd_event *)       every event
 *   <probe>(const struct lnd_event *)     one kind, such as ni_down
 *   op(nid, peer, is_get, bytes, latency_ns, credit_wait_ns, status)
 *                                         each finished PUT or GET
 * "event" and "op" have semaphores. The statistics kinds and "op" cost
 * nothing until one is raised.
 */
#ifndef LND_EVENT_H
#define LND_EVENT_H

#include <lnd/base.h>
#include <lnd/event_table.h>

#define LND_KIND_CONSTANT(number, constant, ...) LND_EV_##constant = (number),
enum lnd_event_kind { LND_EV_NONE, LND_EVENT_KINDS(LND_KIND_CONSTANT) };

#define LND_REASON_CONSTANT(number, constant, name) LND_REASON_##constant = (number),
enum lnd_reason { LND_REASON_NONE, LND_REJECT_REASONS(LND_REASON_CONSTANT) };

#define LND_FIELD_CONSTANT(key, ...) LND_FIELD_##key,
enum lnd_field { LND_EVENT_FIELDS(LND_FIELD_CONSTANT, LND_FIELD_CONSTANT) };

enum lnd_source {
	LND_SOURCE_KERNEL = 1,
	LND_SOURCE_CORE,
	LND_SOURCE_LOG,
	LND_SOURCE_CAPTURE,
	LND_SOURCE_INJECTOR,
};

enum lnd_direction { LND_DIR_SENT = 1, LND_DIR_RECEIVED };

enum lnd_field_type {
	LND_TYPE_NUMBER,
	LND_TYPE_FLAG,
	LND_TYPE_TEXT,
	LND_TYPE_LIST, /* text items joined by commas; an array in JSON */
	LND_TYPE_TIME, /* since the epoch; RFC 3339 as text */
	LND_TYPE_NID,
	LND_TYPE_ERRNO, /* positive; its name as text */
	LND_TYPE_SOURCE,
	LND_TYPE_DIRECTION,
	LND_TYPE_REASON,
};

#define LND_VALUE_MEMBER(key, type, ctype, meaning) ctype key;
#define LND_TEXT_MEMBER(key, type, size, meaning)   char key[size];

/* Plain data: copy it freely. */
struct lnd_event {
	uint32_t sz;
	uint32_t kind;	     /* enum lnd_event_kind */
	uint64_t present[2]; /* a bit for each enum lnd_field */
	LND_EVENT_FIELDS(LND_VALUE_MEMBER, LND_TEXT_MEMBER)
};

/* Make @ev an event of @kind with no field present. */
static inline void lnd_event_init(struct lnd_event *ev, enum lnd_event_kind kind)
{
	ev->sz = sizeof(*ev);
	ev->kind = kind;
	ev->present[0] = 0;
	ev->present[1] = 0;
}

static inline bool lnd_event_has(const struct lnd_event *ev, enum lnd_field field)
{
	return (ev->present[field / 64] >> (field % 64) & 1) != 0;
}

static inline void lnd_event_mark(struct lnd_event *ev, enum lnd_field field)
{
	ev->present[field / 64] |= 1ULL << (field % 64);
}

#define LND_EVENT_HAS(ev, key)		  lnd_event_has(ev, LND_FIELD_##key)
#define LND_EVENT_SET(ev, key, value)	  ((ev)->key = (value), lnd_event_mark(ev, LND_FIELD_##key))
#define LND_EVENT_SET_TEXT(ev, key, text) lnd_event_set_text(ev, LND_FIELD_##key, text)

/* Set a text field, cut to fit. NULL or "" leaves it as it was. */
LND_API void lnd_event_set_text(struct lnd_event *ev, enum lnd_field field, const char *text);

struct lnd_kind_info {
	enum lnd_event_kind kind;
	const char *name;
	const char *fields; /* the usual keys, separated by spaces */
	const char *meaning;
};

struct lnd_field_info {
	enum lnd_field field;
	enum lnd_field_type type;
	const char *key;
	const char *meaning;
	uint32_t offset; /* in struct lnd_event */
	uint32_t size;
};

/* Walk the tables: these return NULL past the last row. */
LND_API const struct lnd_kind_info *lnd_kind_at(size_t index);
LND_API const struct lnd_field_info *lnd_field_at(size_t index);

/* Look a row up: these return NULL, or LND_EV_NONE, when there is none. */
LND_API const char *lnd_kind_name(enum lnd_event_kind kind);
LND_API enum lnd_event_kind lnd_kind_named(const char *name);
LND_API const struct lnd_field_info *lnd_field_named(const char *key);

/* "unknown" for a number that has no name; LND_REASON_NONE for a name that has no number. */
LND_API const char *lnd_reason_name(enum lnd_reason reason);
LND_API enum lnd_reason lnd_reason_named(const char *name);

/* Room for any field as text. */
#define LND_FIELD_CHARS 320

/* Write a field's value as text. Returns its length, or -ENOENT if it is absent. */
LND_API int lnd_event_format(const struct lnd_event *ev, enum lnd_field field,
			     char text[LND_FIELD_CHARS]);

/* Set a field from the text that lnd_event_format() gives. Returns 0 or -EINVAL. */
LND_API int lnd_event_parse(struct lnd_event *ev, enum lnd_field field, const char *text,
			    struct lnd_error *why);

/* Device events, numbered as enum ibv_event_type and the kernel's enum ib_event_type are. */
enum lnd_async_code {
	LND_ASYNC_CQ_ERR,
	LND_ASYNC_QP_FATAL,
	LND_ASYNC_QP_REQ_ERR,
	LND_ASYNC_QP_ACCESS_ERR,
	LND_ASYNC_COMM_EST,
	LND_ASYNC_SQ_DRAINED,
	LND_ASYNC_PATH_MIG,
	LND_ASYNC_PATH_MIG_ERR,
	LND_ASYNC_DEVICE_FATAL,
	LND_ASYNC_PORT_ACTIVE,
	LND_ASYNC_PORT_ERR,
	LND_ASYNC_LID_CHANGE,
	LND_ASYNC_PKEY_CHANGE,
	LND_ASYNC_SM_CHANGE,
	LND_ASYNC_SRQ_ERR,
	LND_ASYNC_SRQ_LIMIT_REACHED,
	LND_ASYNC_QP_LAST_WQE_REACHED,
	LND_ASYNC_CLIENT_REREGISTER,
	LND_ASYNC_GID_CHANGE,
	LND_ASYNC_WQ_FATAL,
};

/*
 * Make @ev the event for a device event's @code. It gets @port if the code is
 * about a port, and its cause and code where the kind alone does not tell.
 */
LND_API void lnd_event_init_async(struct lnd_event *ev, uint32_t code, uint32_t port);

#endif
