/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What is true of one event by itself, and its fields as text. */
#ifndef MODEL_EVENT_H
#define MODEL_EVENT_H

#include "model/nid.h"

#include <lnd/event.h>

/* As lnd_event_format() and lnd_event_parse(), for NIDs of every type. */
int event_format(const struct lnd_event *ev, enum lnd_field field, char text[LND_FIELD_CHARS]);
int event_parse(struct lnd_event *ev, enum lnd_field field, const char *text,
		struct lnd_error *why);

/* Whether JSON holds this number as a string, because jq would round it. */
bool field_is_identifier(enum lnd_field field);

/* Its time; failing that, its time since boot; failing that, @otherwise. */
static inline uint64_t event_moment(const struct lnd_event *ev, uint64_t otherwise)
{
	if (LND_EVENT_HAS(ev, time))
		return ev->time;
	return LND_EVENT_HAS(ev, uptime_ns) ? ev->uptime_ns : otherwise;
}

static inline bool event_is_injected(const struct lnd_event *ev)
{
	return LND_EVENT_HAS(ev, injected) && ev->injected;
}

/* Whether a reject is a step of a healthy handshake, after which the dialler gets through. */
bool reject_is_harmless(const struct lnd_event *ev);

/* Whether it is of a connection that names addresses but no NID: another protocol's. */
bool event_is_foreign(const struct lnd_event *ev);

/* Whether @kind is a periodic reading rather than something that happened. */
bool kind_is_statistic(enum lnd_event_kind kind);

#endif
