// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "loader/record/json.h"

#include "util/json.h"
#include "util/text.h"

#include <errno.h>
#include <string.h>

/* A list's worst case, a control character and a comma by turns, is below that of plain text. */
#define VALUE_ROOM(key, ...)		+sizeof(",\"" #key "\":") + LND_NID_CHARS + 2
#define TEXT_ROOM(key, type, size, ...) +sizeof(",\"" #key "\":[]") + JSON_QUOTED_CHARS(size)
_Static_assert(LND_FIELD_CHARS LND_EVENT_FIELDS(VALUE_ROOM, TEXT_ROOM) <= EVENT_JSON_CHARS,
	       "any event fits");

bool field_is_identifier(enum lnd_field field)
{
	return field == LND_FIELD_conn || field == LND_FIELD_incarnation;
}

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

	lnd_event_format(ev, field, text);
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
		return out + lnd_event_format(ev, field, out);
	*out++ = '"';
	out += lnd_event_format(ev, field, out);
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

static bool is_scalar(struct json_object *value)
{
	return !json_object_is_type(value, json_type_array) &&
	       !json_object_is_type(value, json_type_object);
}

/* Items that do not fit are dropped whole, since half a NID may be another NID. */
static int read_list(struct json_object *array, struct lnd_event *ev,
		     const struct lnd_field_info *info)
{
	char text[LND_FIELD_CHARS] = "";
	size_t len = 0;

	for (size_t i = 0; i < json_object_array_length(array); i++) {
		struct json_object *item = json_object_array_get_idx(array, i);

		if (!json_object_is_type(item, json_type_string))
			return -EINVAL;
		if (len + 1 + (size_t)json_object_get_string_len(item) >= info->size + !i)
			break;
		len += (size_t)sprintf(text + len, "%s%s", i ? "," : "",
				       json_object_get_string(item));
	}
	return lnd_event_parse(ev, info->field, text, NULL);
}

/* Data frames and databases write 8 as 8.0, and a space for the T of a time. */
static void copy_as_we_spell_it(struct json_object *value, const struct lnd_field_info *info,
				char text[LND_FIELD_CHARS])
{
	const char *given = json_object_get_string(value);
	size_t len = strnlen(given, LND_FIELD_CHARS - 1);
	const size_t date_len = strlen("2026-01-31");

	*(char *)mempcpy(text, given, len) = '\0';
	if (info->type == LND_TYPE_NUMBER && len > 2 && !strcmp(text + len - 2, ".0"))
		text[len - 2] = '\0';
	else if (info->type == LND_TYPE_TIME && len > date_len && text[date_len] == ' ')
		text[date_len] = 'T';
}

static int read_field(struct json_object *value, struct lnd_event *ev,
		      const struct lnd_field_info *info)
{
	char text[LND_FIELD_CHARS];
	int err;

	if (info->type == LND_TYPE_LIST && json_object_is_type(value, json_type_array))
		return read_list(value, ev, info);
	if (!is_scalar(value))
		return -EINVAL;
	copy_as_we_spell_it(value, info, text);
	err = lnd_event_parse(ev, info->field, text, NULL);
	/* A later version may have named a reason that this one has not. */
	if (err && info->field == LND_FIELD_reason)
		LND_EVENT_SET(ev, reason, LND_REASON_UNKNOWN);
	return err;
}

int event_from_json(struct json_object *object, struct lnd_event *ev)
{
	struct json_object *name = json_object_object_get(object, "event");
	int left_out = 0;

	if (!json_object_is_type(name, json_type_string))
		return -EINVAL;
	lnd_event_init(ev, lnd_kind_named(json_object_get_string(name)));
	if (ev->kind == LND_EV_NONE)
		return -ENOENT;
	json_object_object_foreach(object, key, value) {
		const struct lnd_field_info *info = lnd_field_named(key);

		if (info && value && read_field(value, ev, info))
			left_out++;
	}
	return left_out;
}
