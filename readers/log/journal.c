// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "readers/log/journal.h"

#include <json-c/json.h>
#include <stdlib.h>
#include <string.h>

/* A message that is not clean UTF-8 comes as an array of bytes. */
static size_t copy_value(struct json_object *value, char *to, size_t size)
{
	size_t len = 0;

	if (json_object_is_type(value, json_type_array)) {
		for (; len < size - 1 && len < json_object_array_length(value); len++)
			to[len] = (char)json_object_get_int(json_object_array_get_idx(value, len));
	} else if (value) {
		len = strnlen(json_object_get_string(value), size - 1);
		memcpy(to, json_object_get_string(value), len);
	}
	return len;
}

/*
 * An entry is flat, and most of it is of no use here, so only the wanted values are parsed. A
 * quoted @key cannot stand inside a string, where its quotes would be escaped.
 */
static bool get_field(struct json_tokener *tokener, const char *line, const char *key, char *to,
		      size_t size)
{
	const char *at = strstr(line, key);
	struct json_object *value;
	size_t len;

	if (!at)
		return false;
	at += strlen(key);
	at += strspn(at, " \t:");
	len = *at == '"' ? strcspn(at + 1, "\"\\") : 0;
	if (*at == '"' && at[1 + len] == '"') {
		len = len < size ? len : size - 1;
		memcpy(to, at + 1, len);
	} else {
		json_tokener_reset(tokener);
		value = json_tokener_parse_ex(tokener, at, (int)strlen(at) + 1);
		if (json_tokener_get_error(tokener) != json_tokener_success)
			return false;
		len = copy_value(value, to, size);
		json_object_put(value);
	}
	to[len] = 0;
	return true;
}

bool journal_parse(struct json_tokener *tokener, const char *line, struct journal_entry *entry,
		   struct log_prefix *prefix)
{
	char micros[24];

	if (!get_field(tokener, line, "\"MESSAGE\"", entry->message, sizeof(entry->message)))
		return false;
	prefix->stamped = true;
	prefix->message = entry->message;
	if (get_field(tokener, line, "\"__REALTIME_TIMESTAMP\"", micros, sizeof(micros))) {
		prefix->has_epoch = true;
		prefix->epoch_ns = strtoull(micros, NULL, 10) * LND_USEC;
	}
	if (get_field(tokener, line, "\"_HOSTNAME\"", entry->host, sizeof(entry->host))) {
		prefix->host = entry->host;
		prefix->host_len = strlen(entry->host);
	}
	return true;
}
