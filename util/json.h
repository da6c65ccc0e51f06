/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Commands' results as JSON, over json-c. Text from outside is made valid UTF-8 on the way in. */
#ifndef UTIL_JSON_H
#define UTIL_JSON_H

#include <inttypes.h>
#include <json-c/json.h>
#include <lnd/base.h>
#include <stdio.h>

/* RHEL 8's json-c has no unsigned integers. Numbers that large are printed, and never read. */
#if JSON_C_MAJOR_VERSION == 0 && JSON_C_MINOR_VERSION < 14
#define json_tokener_get_parse_end(tokener) ((size_t)(tokener)->char_offset)

static inline uint64_t json_object_get_uint64(const struct json_object *value)
{
	int64_t number = json_object_get_int64(value);

	return number < 0 ? 0 : (uint64_t)number;
}

static inline struct json_object *json_object_new_uint64(uint64_t number)
{
	char text[24];

	if (number <= INT64_MAX)
		return json_object_new_int64((int64_t)number);
	snprintf(text, sizeof(text), "%" PRIu64, number);
	return json_object_new_double_s((double)number, text);
}
#endif

/* Room for json_quote() of a text of @len bytes. */
#define JSON_QUOTED_CHARS(len) (6 * (len) + 2)

/*
 * Write @text at @out as a JSON string, unterminated, and return its end. Whatever could steer
 * a terminal is escaped, and a malformed byte becomes U+FFFD.
 */
char *json_quote(char *out, const char *text);

/* A string value that prints as json_quote() does. */
struct json_object *json_text(const char *text);

/* A new reference to what was @parsed, whose strings now print so too. */
struct json_object *json_adopt(struct json_object *parsed);

/* Add a key to @object. A NULL @text leaves it out, and so does a @real that is not finite. */
void json_put_text(struct json_object *object, const char *key, const char *text);
void json_put_number(struct json_object *object, const char *key, uint64_t number);
void json_put_real(struct json_object *object, const char *key, double real);
void json_put_flag(struct json_object *object, const char *key, bool flag);

/* Add an empty array or object, which @object owns, and return it. */
struct json_object *json_put_array(struct json_object *object, const char *key);
struct json_object *json_put_object(struct json_object *object, const char *key);

/* Print @object on one line, and free it. */
void json_print_line(FILE *out, struct json_object *object);

#endif
