// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "readers/recording/reader.h"

#include "readers/recording/event.h"
#include "util/json.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LONGEST_LINE	(1 << 20)
#define DEEPEST_NESTING 16

/* How often something was wrong, and where first. */
struct flaw {
	uint64_t count;
	uint64_t line;
};

struct recording_reader {
	struct json_tokener *tokener;
	uint64_t line;
	uint64_t events;   /* lines that held one, known or not */
	uint64_t promised; /* the sum of the headers' counts */
	bool unfinished;   /* a header has no count yet */
	bool ends_in_mid_line;
	struct flaw damaged;
	struct flaw unknown;
	struct flaw bad_values;
	char unknown_kind[40];
	struct recording_part part; /* its number is 0 unless the last line was its header */
};

static bool starts_as(const char *text, size_t len, const char *start)
{
	return !memcmp(text, start, len < strlen(start) ? len : strlen(start));
}

/* Another tool may have put the keys in another order. journalctl writes JSON too. */
static bool has_our_keys(const char *line, size_t len)
{
	char *text = strndup(line, len);
	struct json_object *object = text ? json_tokener_parse(text) : NULL, *format;
	bool ours = json_object_object_get_ex(object, "event", NULL) ||
		    (json_object_object_get_ex(object, "format", &format) && format &&
		     !strcmp(json_object_get_string(format), RECORDING_FORMAT));

	ours = ours && !json_object_object_get_ex(object, "MESSAGE", NULL);
	json_object_put(object);
	free(text);
	return ours;
}

static size_t blanks(const char *text, size_t len)
{
	size_t count = 0;

	while (count < len && text[count] && strchr(" \t\r\n", text[count]))
		count++;
	return count;
}

bool recording_recognise(const char *start, size_t len)
{
	size_t skipped = blanks(start, len);

	if (skipped == len)
		return false;
	start += skipped;
	len -= skipped;
	if (starts_as(start, len, RECORDING_MAGIC) || starts_as(start, len, "{\"time\":\""))
		return true;
	return start[0] == '{' && has_our_keys(start, len);
}

struct recording_reader *recording_reader_new(void)
{
	struct recording_reader *reader = calloc(1, sizeof(*reader));

	if (!reader)
		return NULL;
	reader->tokener = json_tokener_new_ex(DEEPEST_NESTING);
	if (reader->tokener)
		return reader;
	free(reader);
	return NULL;
}

void recording_reader_free(struct recording_reader *reader)
{
	if (reader)
		json_tokener_free(reader->tokener);
	free(reader);
}

static void note(const struct recording_reader *reader, struct flaw *flaw)
{
	if (!flaw->count++)
		flaw->line = reader->line;
}

static int note_damage(struct recording_reader *reader)
{
	note(reader, &reader->damaged);
	return 0;
}

static const char *text_of(struct json_object *object, const char *key, const char *otherwise)
{
	struct json_object *value = json_object_object_get(object, key);

	return value ? json_object_get_string(value) : otherwise;
}

static int read_header(struct recording_reader *reader, struct json_object *header,
		       struct lnd_error *why)
{
	struct json_object *events;

	if (json_object_get_int64(json_object_object_get(header, "version")) != RECORDING_VERSION)
		return lnd_fail(why, -EPROTONOSUPPORT,
				"the recording is in format version %.20s (written by %.40s), and "
				"lndtrace " LND_VERSION " reads version %d; upgrade lndtrace",
				text_of(header, "version", "none"),
				text_of(header, "writer", "an unknown program"), RECORDING_VERSION);
	snprintf(reader->part.began, sizeof(reader->part.began), "%s",
		 text_of(header, "began", ""));
	reader->part.number = json_object_get_uint64(json_object_object_get(header, "part"));
	reader->part.events_before =
		json_object_get_uint64(json_object_object_get(header, "events_before"));
	if (!json_object_object_get_ex(header, "events", &events))
		return 0;
	reader->unfinished |= !events;
	reader->promised += json_object_get_uint64(events);
	return 0;
}

static int read_object(struct recording_reader *reader, struct json_object *object,
		       struct lnd_event *ev, struct lnd_error *why)
{
	int left_out = event_from_json(object, ev);

	if (left_out == -EINVAL && !strcmp(text_of(object, "format", ""), RECORDING_FORMAT))
		return read_header(reader, object, why);
	/* Such as the summary that ends the output of a command. */
	if (left_out == -EINVAL)
		return json_object_object_get(object, "event") ? note_damage(reader) : 0;
	reader->events++;
	if (left_out == -ENOENT) {
		if (!reader->unknown.count)
			snprintf(reader->unknown_kind, sizeof(reader->unknown_kind), "%s",
				 text_of(object, "event", ""));
		note(reader, &reader->unknown);
		return 0;
	}
	if (left_out)
		note(reader, &reader->bad_values);
	return 1;
}

int recording_read_line(struct recording_reader *reader, const char *line, size_t len,
			struct lnd_event *ev, struct lnd_error *why)
{
	struct json_object *object;
	size_t end;
	int result;

	reader->line++;
	reader->part.number = 0;
	if (blanks(line, len) == len)
		return 0;
	reader->ends_in_mid_line = false;
	if (len > LONGEST_LINE)
		return note_damage(reader);
	json_tokener_reset(reader->tokener);
	object = json_tokener_parse_ex(reader->tokener, line, (int)len);
	end = json_tokener_get_parse_end(reader->tokener);
	reader->ends_in_mid_line = json_tokener_get_error(reader->tokener) == json_tokener_continue;
	if (json_object_is_type(object, json_type_object) &&
	    blanks(line + end, len - end) == len - end)
		result = read_object(reader, object, ev, why);
	else
		result = note_damage(reader);
	json_object_put(object);
	return result;
}

const struct recording_part *recording_new_part(const struct recording_reader *reader)
{
	return reader->part.number ? &reader->part : NULL;
}

static void __attribute__((format(printf, 2, 3)))
add_clause(struct lnd_error *warning, const char *format, ...)
{
	char clause[200];
	va_list args;

	va_start(args, format);
	vsnprintf(clause, sizeof(clause), format, args);
	va_end(args);
	lnd_fail(warning, 0, "%s%s%s", warning->text, warning->text[0] ? "; " : "", clause);
}

static const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

static void tell_of_the_end(const struct recording_reader *reader, uint64_t damaged,
			    struct lnd_error *warning)
{
	if (reader->ends_in_mid_line)
		add_clause(warning,
			   "the recording is cut short in line %" PRIu64 "; read the %" PRIu64
			   " whole event%s before it",
			   reader->line, reader->events, plural(reader->events));
	else if (reader->unfinished)
		add_clause(warning,
			   "the recording was not closed: it is still being written, or was cut "
			   "short; read its %" PRIu64 " whole event%s",
			   reader->events, plural(reader->events));
	else if (reader->events + damaged < reader->promised)
		add_clause(warning,
			   "the recording is cut short: it has %" PRIu64 " of its %" PRIu64
			   " events",
			   reader->events, reader->promised);
}

bool recording_warning(struct recording_reader *reader, struct lnd_error *warning)
{
	uint64_t damaged = reader->damaged.count - reader->ends_in_mid_line;
	const struct flaw *unknown = &reader->unknown;
	const struct flaw *bad = &reader->bad_values;

	warning->text[0] = '\0';
	tell_of_the_end(reader, damaged, warning);
	if (damaged)
		add_clause(warning,
			   "skipped %" PRIu64 " damaged line%s, first at line %" PRIu64
			   " (each must be one JSON object)",
			   damaged, plural(damaged), reader->damaged.line);
	if (unknown->count)
		add_clause(warning,
			   "skipped %" PRIu64 " event%s that this version does not know, first "
			   "'%s' at line %" PRIu64,
			   unknown->count, plural(unknown->count), reader->unknown_kind,
			   unknown->line);
	if (bad->count)
		add_clause(warning,
			   "left out unreadable values of %" PRIu64
			   " event%s, first at line %" PRIu64,
			   bad->count, plural(bad->count), bad->line);
	return warning->text[0];
}
