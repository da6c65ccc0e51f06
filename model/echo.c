// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "model/echo.h"

#include "model/model.h"
#include "util/hash.h"

/* After this much silence, reports of the same happening start afresh. */
#define ECHO_NS (2 * LND_SEC)

#define MAX_ECHOES     8192
#define ECHO_REPORTERS 6

struct echo {
	uint64_t happening; /* a hash */
	uint64_t moment;
	uint32_t counted;
	struct echo_reporter {
		uint32_t id;
		uint32_t reports;
	} reporters[ECHO_REPORTERS];
};

struct table echoes_table(void)
{
	return TABLE_OF(struct echo, happening, MAX_ECHOES);
}

static uint64_t mix(uint64_t hash, const struct lnd_event *ev, enum lnd_field field)
{
	const struct lnd_field_info *info = lnd_field_at(field);
	const char *value = (const char *)ev + info->offset;

	if (!lnd_event_has(ev, field))
		return hash_text(hash, "");
	return info->type == LND_TYPE_TEXT ? hash_text(hash, value) :
					     hash_bytes(hash, value, info->size);
}

static uint64_t happening_of(const struct lnd_event *ev)
{
	uint64_t hash =
		mix(hash_bytes(HASH_START, &ev->kind, sizeof(ev->kind)), ev, LND_FIELD_host);

	if (ev->kind == LND_EV_LINK_DOWN || ev->kind == LND_EV_LINK_UP)
		return mix(hash, ev, LND_FIELD_netdev);
	if (ev->kind <= LAST_DEVICE_KIND)
		return mix(mix(hash, ev, LND_FIELD_device), ev, LND_FIELD_port);
	if (ev->kind == LND_EV_REJECT)
		hash = mix(mix(hash, ev, LND_FIELD_direction), ev, LND_FIELD_reason);
	return mix(mix(hash, ev, LND_FIELD_nid), ev, LND_FIELD_peer);
}

static uint32_t reporter_of(const struct lnd_event *ev)
{
	uint64_t hash = mix(HASH_START, ev, LND_FIELD_source);

	if (LND_EVENT_HAS(ev, source) && ev->source == LND_SOURCE_CORE)
		hash = mix(mix(hash, ev, LND_FIELD_pid), ev, LND_FIELD_nid);
	return (uint32_t)hash | 1;
}

bool event_is_echo(struct table *echoes, const struct lnd_event *ev, uint64_t now)
{
	uint64_t happening = happening_of(ev);
	struct echo *echo = table_find(echoes, &happening);
	uint32_t id = reporter_of(ev);

	if (!echo || (now > echo->moment ? now - echo->moment : echo->moment - now) > ECHO_NS)
		echo = table_put(echoes, &happening);
	if (!echo)
		return false;
	echo->moment = now;
	for (size_t i = 0; i < ECHO_REPORTERS; i++) {
		struct echo_reporter *reporter = &echo->reporters[i];

		if (reporter->id && reporter->id != id)
			continue;
		reporter->id = id;
		if (++reporter->reports <= echo->counted)
			return true;
		echo->counted = reporter->reports;
		return false;
	}
	return true;
}
