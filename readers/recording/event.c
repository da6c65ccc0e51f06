// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "readers/recording/event.h"

#include "model/event.h"

#include <errno.h>
#include <json-c/json.h>
#include <stdio.h>
#include <string.h>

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
	return event_parse(ev, info->field, text, NULL);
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
	err = event_parse(ev, info->field, text, NULL);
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
