// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* An event's fields as text, and back. */
#include "lnd-core/src/base/common.h"
#include "lnd-core/src/base/errno_name.h"

#include <ctype.h>
#include <errno.h>
#include <lnd/event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const char *const source_names[] = {
	"", "kernel", "core", "log", "capture", "injector", NULL
};
static const char *const direction_names[] = { "", "sent", "received", NULL };
static const char *const flag_names[] = { "false", "true", NULL };

/* The names of a type's values, in order from 0, if it has such a list. */
static const char *const *names_of(enum lnd_field_type type)
{
	if (type == LND_TYPE_SOURCE)
		return source_names;
	if (type == LND_TYPE_DIRECTION)
		return direction_names;
	return type == LND_TYPE_FLAG ? flag_names : NULL;
}

static bool is_text(const struct lnd_field_info *info)
{
	return info->type == LND_TYPE_TEXT || info->type == LND_TYPE_LIST;
}

static uint64_t load(const void *member, uint32_t size)
{
	if (size == sizeof(uint64_t))
		return *(const uint64_t *)member;
	return size == sizeof(uint32_t) ? *(const uint32_t *)member : *(const uint8_t *)member != 0;
}

static void store(void *member, uint32_t size, uint64_t value)
{
	if (size == sizeof(uint64_t))
		*(uint64_t *)member = value;
	else if (size == sizeof(uint32_t))
		*(uint32_t *)member = (uint32_t)value;
	else
		*(bool *)member = value != 0;
}

static const char *value_name(enum lnd_field_type type, uint64_t value)
{
	const char *const *names = names_of(type);

	if (type == LND_TYPE_REASON)
		return lnd_reason_name((enum lnd_reason)value);
	if (type == LND_TYPE_ERRNO)
		return errno_name(value);
	for (uint64_t i = 0; names && names[i]; i++)
		if (i == value && *names[i])
			return names[i];
	return NULL;
}

/* A tracer in a storm spends its time here, so these do without printf(). */
static int format_text(const char *from, size_t most, char *text)
{
	size_t len = 0;

	for (; len < most && from[len]; len++)
		text[len] = from[len];
	text[len] = '\0';
	return (int)len;
}

static int format_number(uint64_t value, int least_digits, char *text)
{
	int digits = 1;

	for (uint64_t rest = value; digits < least_digits || rest >= 10; rest /= 10)
		digits++;
	text[digits] = '\0';
	for (int i = digits; i--; value /= 10)
		text[i] = (char)('0' + value % 10);
	return digits;
}

static int format_time(uint64_t ns, char *text)
{
	static __thread struct {
		time_t seconds;
		char text[sizeof("1970-01-01T00:00:00.")];
	} last;
	time_t seconds = (time_t)(ns / LND_SEC);
	int len = sizeof(last.text) - 1;
	struct tm utc;

	if (!last.text[0] || last.seconds != seconds)
		strftime(last.text, sizeof(last.text), "%Y-%m-%dT%H:%M:%S.",
			 gmtime_r(&seconds, &utc));
	last.seconds = seconds;
	memcpy(text, last.text, len);
	len += format_number(ns % LND_SEC, 9, text + len);
	memcpy(text + len, "Z", sizeof("Z"));
	return len + 1;
}

int lnd_event_format(const struct lnd_event *ev, enum lnd_field field, char text[LND_FIELD_CHARS])
{
	const struct lnd_field_info *info = lnd_field_at(field);
	const char *member;
	const char *name;
	uint64_t value;

	if (!info || !lnd_event_has(ev, field))
		return -ENOENT;
	member = (const char *)ev + info->offset;
	if (is_text(info))
		return format_text(member, info->size - 1, text);
	value = load(member, info->size);
	if (info->type == LND_TYPE_TIME)
		return format_time(value, text);
	if (info->type == LND_TYPE_NID)
		return format_text(lnd_nid_str(value).text, LND_NID_CHARS, text);
	name = value_name(info->type, value);
	if (name)
		return format_text(name, LND_FIELD_CHARS - 1, text);
	return format_number(value, 1, text);
}

static bool parse_time(const char *text, uint64_t *ns)
{
	struct tm date = { 0 };
	struct tm zone = { 0 };
	const char *rest = strptime(text, "%Y-%m-%dT%H:%M:%S", &date);
	uint64_t fraction = 0;
	int64_t seconds;

	if (!rest)
		return false;
	if (*rest == '.') {
		for (uint64_t scale = LND_SEC / 10; isdigit((unsigned char)*++rest); scale /= 10)
			fraction += (uint64_t)(*rest - '0') * scale;
	}
	rest = strptime(rest, "%z", &zone);
	if (!rest || *rest)
		return false;
	seconds = timegm(&date) - zone.tm_gmtoff;
	*ns = (uint64_t)seconds * LND_SEC + fraction;
	return seconds >= 0 && (uint64_t)seconds < UINT64_MAX / LND_SEC;
}

static bool parse_name(enum lnd_field_type type, const char *text, uint64_t *value)
{
	const char *const *names = names_of(type);

	if (type == LND_TYPE_REASON) {
		*value = lnd_reason_named(text);
		return *value != LND_REASON_NONE;
	}
	for (*value = 0; names && names[*value]; ++*value)
		if (*text && !strcasecmp(names[*value], text))
			return true;
	for (*value = 1; type == LND_TYPE_ERRNO && *value <= MAX_ERRNO; ++*value) {
		const char *name = errno_name(*value);

		if (name && !strcasecmp(name, text))
			return true;
	}
	return false;
}

static bool parse_value(const struct lnd_field_info *info, const char *text, uint64_t *value)
{
	char *end;

	if (info->type == LND_TYPE_TIME)
		return parse_time(text, value);
	if (!isdigit((unsigned char)*text))
		return parse_name(info->type, text, value);
	errno = 0;
	*value = strtoull(text, &end, 10);
	return (info->type == LND_TYPE_NUMBER || info->type == LND_TYPE_ERRNO) && !*end && !errno &&
	       (info->size == sizeof(uint64_t) || *value <= UINT32_MAX);
}

int lnd_event_parse(struct lnd_event *ev, enum lnd_field field, const char *text,
		    struct lnd_error *why)
{
	static const char *const wanted[] = {
		[LND_TYPE_NUMBER] = "a whole number",
		[LND_TYPE_FLAG] = "true or false",
		[LND_TYPE_TIME] = "a time such as 2026-01-31T12:00:00Z",
		[LND_TYPE_ERRNO] = "an errno name such as ETIMEDOUT",
		[LND_TYPE_SOURCE] = "kernel, core, log, capture or injector",
		[LND_TYPE_DIRECTION] = "sent or received",
		[LND_TYPE_REASON] = "a reject reason such as queue-depth or no-listener",
	};
	const struct lnd_field_info *info = lnd_field_at(field);
	uint64_t value = 0;

	if (!info)
		return lnd_fail(why, -EINVAL, "there is no event field number %d", field);
	if (is_text(info)) {
		lnd_event_set_text(ev, field, text);
		return 0;
	}
	if (info->type == LND_TYPE_NID) {
		if (lnd_nid_parse(text, &value, why))
			return -EINVAL;
	} else if (!parse_value(info, text, &value)) {
		return lnd_fail(why, -EINVAL, "%s is '%.64s', but must be %s", info->key, text,
				wanted[info->type]);
	}
	store((char *)ev + info->offset, info->size, value);
	lnd_event_mark(ev, field);
	return 0;
}
