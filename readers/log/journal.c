// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "readers/log/journal.h"

#include <json-c/json.h>
#include <stdlib.h>
#include <string.h>

/* A message that is not clean UTF-8 comes as an array of bytes. */
static bool get_field(struct json_object *fields, const char *key, char *to, size_t size)
{
	struct json_object *value;
	size_t len = 0;

	if (!json_object_object_get_ex(fields, key, &value))
		return false;
	if (json_object_is_type(value, json_type_array)) {
		for (; len < size - 1 && len < json_object_array_length(value); len++)
			to[len] = (char)json_object_get_int(json_object_array_get_idx(value, len));
	} else if (value) {
		len = strnlen(json_object_get_string(value), size - 1);
		memcpy(to, json_object_get_string(value), len);
	}
	to[len] = 0;
	return true;
}

/* "-o json-pretty" gives each field a line, which lacks the braces. */
static struct json_object *parse_fields(struct json_tokener *tokener, const char *line)
{
	struct json_object *fields;

	json_tokener_reset(tokener);
	if (*line != '{')
		json_tokener_parse_ex(tokener, "{", 1);
	fields = json_tokener_parse_ex(tokener, line, (int)strlen(line));
	if (json_tokener_get_error(tokener) == json_tokener_continue)
		fields = json_tokener_parse_ex(tokener, "}", 1);
	return fields;
}

bool journal_parse(struct json_tokener *tokener, const char *line, struct journal_entry *entry,
		   struct log_prefix *prefix)
{
	struct json_object *fields = parse_fields(tokener, line);
	bool found = get_field(fields, "MESSAGE", entry->message, sizeof(entry->message));
	char micros[24];

	if (found) {
		prefix->stamped = true;
		prefix->message = entry->message;
	}
	if (found && get_field(fields, "__REALTIME_TIMESTAMP", micros, sizeof(micros))) {
		prefix->has_epoch = true;
		prefix->epoch_ns = strtoull(micros, NULL, 10) * LND_USEC;
	}
	if (found && get_field(fields, "_HOSTNAME", entry->host, sizeof(entry->host))) {
		prefix->host = entry->host;
		prefix->host_len = strlen(entry->host);
	}
	json_object_put(fields);
	return found;
}
