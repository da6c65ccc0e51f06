// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "util/json.h"

#include "util/text.h"

#include <json-c/json_visit.h>
#include <json-c/printbuf.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#define REPLACEMENT_CHARACTER 0xfffd
#define LAST_CHARACTER	      0x10ffff

/* Write one character that is not plain ASCII, and return its length. */
static size_t quote_character(char **out, const char *text)
{
	wchar_t code;
	size_t len = mbrtowc(&code, text, strnlen(text, MB_LEN_MAX), &(mbstate_t){ 0 });

	if (len > MB_LEN_MAX || code > LAST_CHARACTER) {
		code = REPLACEMENT_CHARACTER;
		len = 1;
	}
	if (code > 0xffff || text_printable_len(text))
		*out = mempcpy(*out, text, len);
	else
		*out += sprintf(*out, "\\u%04x", (unsigned int)code);
	return len;
}

char *json_quote(char *out, const char *text)
{
	*out++ = '"';
	while (*text) {
		if (*text >= ' ' && *text <= '~') {
			if (*text == '"' || *text == '\\')
				*out++ = '\\';
			*out++ = *text++;
			continue;
		}
		text += quote_character(&out, text);
	}
	*out++ = '"';
	return out;
}

static int serialize_text(struct json_object *value, struct printbuf *buffer, int level, int flags)
{
	const char *text = json_object_get_string(value);
	char *quoted = malloc(JSON_QUOTED_CHARS(strlen(text)));
	int err;

	(void)level;
	(void)flags;
	if (!quoted)
		return -1;
	err = printbuf_memappend(buffer, quoted, (int)(json_quote(quoted, text) - quoted));
	free(quoted);
	return err;
}

struct json_object *json_text(const char *text)
{
	struct json_object *value = json_object_new_string(text);

	if (value)
		json_object_set_serializer(value, serialize_text, NULL, NULL);
	return value;
}

static int adopt_text(struct json_object *value, int flags, struct json_object *parent,
		      const char *key, size_t *index, void *ctx)
{
	(void)flags, (void)parent, (void)key, (void)index, (void)ctx;
	if (json_object_is_type(value, json_type_string))
		json_object_set_serializer(value, serialize_text, NULL, NULL);
	return JSON_C_VISIT_RETURN_CONTINUE;
}

struct json_object *json_adopt(struct json_object *parsed)
{
	json_c_visit(parsed, 0, adopt_text, NULL);
	return json_object_get(parsed);
}

static struct json_object *put(struct json_object *object, const char *key,
			       struct json_object *value)
{
	json_object_object_add(object, key, value);
	return value;
}

void json_put_text(struct json_object *object, const char *key, const char *text)
{
	if (text)
		put(object, key, json_text(text));
}

void json_put_number(struct json_object *object, const char *key, uint64_t number)
{
	put(object, key, json_object_new_uint64(number));
}

void json_put_real(struct json_object *object, const char *key, double real)
{
	char text[32];

	if (!isfinite(real))
		return;
	snprintf(text, sizeof(text), "%.12g", real);
	put(object, key, json_object_new_double_s(real, text));
}

void json_put_flag(struct json_object *object, const char *key, bool flag)
{
	put(object, key, json_object_new_boolean(flag));
}

struct json_object *json_put_array(struct json_object *object, const char *key)
{
	return put(object, key, json_object_new_array());
}

struct json_object *json_put_object(struct json_object *object, const char *key)
{
	return put(object, key, json_object_new_object());
}

void json_print_line(FILE *out, struct json_object *object)
{
	const char *line = json_object_to_json_string_ext(
		object, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE);

	if (line)
		fprintf(out, "%s\n", line);
	json_object_put(object);
}
