// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "report/events/print.h"

#include "report/events/json.h"
#include "util/json.h"
#include "util/text.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <time.h>

#define KIND_WIDTH   13
#define PLACE_WIDTH  40
#define WIDEST_PLACE 48
#define WIDEST_HOST  48
#define TIME_CHARS   40
#define DIM	     "\033[2m"
#define RESET	     "\033[0m"

static const char *const tone_colors[] = {
	[TONE_PLAIN] = "\033[1m",  [TONE_GOOD] = "\033[1;32m",	[TONE_WARNING] = "\033[1;33m",
	[TONE_BAD] = "\033[1;31m", [TONE_FAULT] = "\033[1;35m",
};

static void format_seconds(char text[TIME_CHARS], const char *sign, uint64_t ns)
{
	snprintf(text, TIME_CHARS, "%s%llu.%06llu", sign, ns / LND_SEC, ns % LND_SEC / LND_USEC);
}

static void format_clock(char text[TIME_CHARS], bool date, uint64_t ns)
{
	time_t seconds = (time_t)(ns / LND_SEC);
	struct tm local;
	size_t len =
		strftime(text, TIME_CHARS, date ? "%F %T" : "%T", localtime_r(&seconds, &local));

	snprintf(text + len, TIME_CHARS - len, ".%06llu", ns % LND_SEC / LND_USEC);
}

static void format_time(struct event_printer *printer, const struct lnd_event *ev,
			char text[TIME_CHARS])
{
	bool dated = LND_EVENT_HAS(ev, time);
	uint64_t ns;

	if (!dated && !LND_EVENT_HAS(ev, uptime_ns)) {
		snprintf(text, TIME_CHARS, "-");
		return;
	}
	ns = dated ? ev->time : ev->uptime_ns;
	if (!printer->origin_is_set) {
		printer->origin_is_set = true;
		printer->origin = ns;
	}
	if (printer->relative && ns < printer->origin)
		format_seconds(text, "-", printer->origin - ns);
	else if (printer->relative)
		format_seconds(text, "", ns - printer->origin);
	else if (dated)
		format_clock(text, printer->dates, ns);
	else
		format_seconds(text, "boot+", ns);
}

/* Print @text safely, and return about how many columns it took. */
static int print_safely(FILE *out, const char *text)
{
	size_t plain = 0;
	int columns;

	while (text[plain] >= ' ' && text[plain] <= '~')
		plain++;
	fwrite(text, 1, plain, out);
	text += plain;
	text_print(out, text);
	for (columns = (int)plain; *text;) {
		size_t len = text_printable_len(text);

		columns += len ? 1 : (int)strlen("\\x00");
		text += len ? len : 1;
	}
	return columns;
}

static void pad(FILE *out, int columns, int width)
{
	do
		putc_unlocked(' ', out);
	while (columns++ <= width);
}

static void print_column(FILE *out, const char *text, int *width, int widest)
{
	int columns = print_safely(out, text);

	if (columns > *width && columns <= widest)
		*width = columns;
	pad(out, columns, *width);
}

static void print_words(struct event_printer *printer, const struct lnd_event *ev)
{
	const char *kind = lnd_kind_name(ev->kind) ?: lnd_kind_name(LND_EV_UNKNOWN_EVENT);
	int time_width = printer->relative ? 11 : printer->dates ? 26 : 15;
	const char *reset = printer->color ? RESET : "";
	FILE *out = printer->out;
	char time[TIME_CHARS];
	struct story_text words;

	format_time(printer, ev, time);
	fprintf(out, "%s%*s%s  ", printer->color ? DIM : "", time_width, time, reset);
	if (printer->hosts)
		print_column(out, LND_EVENT_HAS(ev, host) ? ev->host : "-", &printer->host_width,
			     WIDEST_HOST);
	fprintf(out, "%s%-*s%s ", printer->color ? tone_colors[event_tone(ev)] : "", KIND_WIDTH,
		kind, reset);
	if (printer->place_width < PLACE_WIDTH)
		printer->place_width = PLACE_WIDTH;
	event_place(ev, &words);
	print_column(out, words.text[0] ? words.text : "-", &printer->place_width, WIDEST_PLACE);
	event_story(&printer->teller, ev, &words);
	print_safely(out, words.text);
	putc_unlocked('\n', out);
}

int event_print(struct event_printer *printer, const struct lnd_event *ev)
{
	char line[EVENT_JSON_CHARS];

	errno = 0;
	if (printer->json) {
		fwrite(line, 1, event_to_json(ev, line), printer->out);
	} else {
		flockfile(printer->out);
		print_words(printer, ev);
		funlockfile(printer->out);
	}
	return ferror_unlocked(printer->out) ? -(errno ? errno : EIO) : 0;
}

void event_print_kinds(FILE *out, bool json)
{
	const struct lnd_kind_info *kind;

	for (size_t i = 0; (kind = lnd_kind_at(i)); i++) {
		struct json_object *row;

		if (!json) {
			fprintf(out, "%-18s %s\n", kind->name, kind->meaning);
			continue;
		}
		row = json_object_new_object();
		json_put_text(row, "name", kind->name);
		json_put_text(row, "meaning", kind->meaning);
		json_print_line(out, row);
	}
}

void event_print_counts(FILE *out, const uint64_t *counts)
{
	const struct lnd_kind_info *kind;

	for (size_t i = 0; (kind = lnd_kind_at(i)); i++)
		if (counts[kind->kind])
			fprintf(out, "%10" PRIu64 "  %s\n", counts[kind->kind], kind->name);
}
