// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "report/events/json.h"

#include "model/event.h"
#include "util/json.h"
#include "util/text.h"

#include <string.h>

/* A list's worst case, a control character and a comma by turns, is below that of plain text. */
#define VALUE_ROOM(key, ...)		+sizeof(",\"" #key "\":") + NID_CHARS + 2
#define TEXT_ROOM(key, type, size, ...) +sizeof(",\"" #key "\":[]") + JSON_QUOTED_CHARS(size)
_Static_assert(LND_FIELD_CHARS LND_EVENT_FIELDS(VALUE_ROOM, TEXT_ROOM) <= EVENT_JSON_CHARS,
	       "any event fits");

static char *write_list(char *out, char *items)
{
	*out++ = '[';
	while (items) {
		out = json_quote(out, strsep(&items, ","));
		*out++ = items ? ',' : ']';
	}
	return out;
}

#define KEY_CHARS		24
#define KEY_ROW(key, type, ...) { "\"" #key "\":", sizeof(#key) + 2, LND_TYPE_##type },

/* A tracer in a storm spends its time here, so each key is ready to be copied whole. */
static const struct key {
	char text[KEY_CHARS];
	uint8_t len;
	uint8_t type;
} keys[] = { LND_EVENT_FIELDS(KEY_ROW, KEY_ROW) };

static char *write_text(char *out, const struct lnd_event *ev, enum lnd_field field)
{
	char text[LND_FIELD_CHARS];

	event_format(ev, field, text);
	return keys[field].type == LND_TYPE_LIST ? write_list(out, text) : json_quote(out, text);
}

/* Only text needs escaping; every other type is spelt by us, straight into the line. */
static inline char *write_value(char *out, const struct lnd_event *ev, enum lnd_field field)
{
	const struct key *key = &keys[field];

	if (key->type == LND_TYPE_TEXT || key->type == LND_TYPE_LIST)
		return write_text(out, ev, field);
	if (key->type == LND_TYPE_FLAG ||
	    (key->type == LND_TYPE_NUMBER && !field_is_identifier(field)))
		return out + event_format(ev, field, out);
	*out++ = '"';
	out += event_format(ev, field, out);
	*out++ = '"';
	return out;
}

static char *write_fields(char *out, const struct lnd_event *ev, uint64_t present, size_t first)
{
	for (; present; present &= present - 1) {
		size_t field = first + __builtin_ctzll(present);

		if (field >= ARRAY_SIZE(keys))
			break;
		memcpy(out, keys[field].text, KEY_CHARS);
		out = write_value(out + keys[field].len, ev, field);
		*out++ = ',';
	}
	return out;
}

size_t event_to_json(const struct lnd_event *ev, char line[EVENT_JSON_CHARS])
{
	const uint64_t before_kind = (2ULL << LND_FIELD_source) - 1;
	const char *kind = lnd_kind_name(ev->kind);
	char *out = line;

	*out++ = '{';
	out = write_fields(out, ev, ev->present[0] & before_kind, 0);
	out = json_quote(stpcpy(out, "\"event\":"), kind ? kind : "unknown-event");
	*out++ = ',';
	out = write_fields(out, ev, ev->present[0] & ~before_kind, 0);
	if (ev->present[1])
		out = write_fields(out, ev, ev->present[1], 64);
	return (size_t)(stpcpy(out - 1, "}\n") - line);
}
