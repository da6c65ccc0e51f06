// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "model/event.h"

#include <errno.h>
#include <string.h>

#define IS_NID(key, type, ...) LND_TYPE_##type == LND_TYPE_NID,

/* A tracer in a storm asks this of every field. */
static bool is_nid(enum lnd_field field)
{
	static const bool nids[] = { LND_EVENT_FIELDS(IS_NID, IS_NID) };

	return field < sizeof(nids) && nids[field];
}

int event_format(const struct lnd_event *ev, enum lnd_field field, char text[LND_FIELD_CHARS])
{
	lnd_nid_t nid;

	if (!is_nid(field) || !lnd_event_has(ev, field))
		return lnd_event_format(ev, field, text);
	memcpy(&nid, (const char *)ev + lnd_field_at(field)->offset, sizeof(nid));
	if (!nid_is_large(nid))
		return lnd_event_format(ev, field, text);
	return (int)(stpcpy(text, nid_str(nid).text) - text);
}

int event_parse(struct lnd_event *ev, enum lnd_field field, const char *text, struct lnd_error *why)
{
	lnd_nid_t nid;

	if (!is_nid(field))
		return lnd_event_parse(ev, field, text, why);
	if (nid_parse(text, &nid, why))
		return -EINVAL;
	memcpy((char *)ev + lnd_field_at(field)->offset, &nid, sizeof(nid));
	lnd_event_mark(ev, field);
	return 0;
}

bool reject_is_harmless(const struct lnd_event *ev)
{
	switch (LND_EVENT_HAS(ev, reason) ? ev->reason : LND_REASON_NONE) {
	case LND_REASON_RACE:
	case LND_REASON_STALE:
	case LND_REASON_TOO_EARLY:
		return true;
	case LND_REASON_VERSION:
	case LND_REASON_MAX_FRAGS:
	case LND_REASON_QUEUE_DEPTH:
		return !LND_EVENT_HAS(ev, retry) || ev->retry;
	default:
		return false;
	}
}

bool event_is_foreign(const struct lnd_event *ev)
{
	if (LND_EVENT_HAS(ev, source) && ev->source == LND_SOURCE_LOG)
		return false;
	return (LND_EVENT_HAS(ev, addr) || LND_EVENT_HAS(ev, peer_addr)) &&
	       !LND_EVENT_HAS(ev, nid) && !LND_EVENT_HAS(ev, peer);
}

bool kind_is_statistic(enum lnd_event_kind kind)
{
	return kind == LND_EV_NI_STATS || kind == LND_EV_CONN_STATS || kind == LND_EV_OP_STATS;
}

bool field_is_identifier(enum lnd_field field)
{
	return field == LND_FIELD_conn || field == LND_FIELD_incarnation;
}
