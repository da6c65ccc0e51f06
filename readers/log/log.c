// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "readers/log/log.h"

#include "readers/lnet/pasted.h"
#include "readers/log/fault_log.h"
#include "readers/log/journal.h"
#include "readers/log/match.h"
#include "util/paste.h"
#include "util/table.h"
#include "util/text.h"

#include <ctype.h>
#include <errno.h>
#include <json-c/json.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define HOST_CHARS   sizeof(((struct lnd_event *)0)->host)
#define MAX_HOSTS    8192
#define MAX_WRAPS    4
#define WRAPPED_SIZE 2048
#define PLACE_CHARS  64

/* Several nodes' lines may be mixed, and a line can lean on the one before it from its node. */
struct host {
	char name[HOST_CHARS];
	char place[PLACE_CHARS]; /* in Lustre's source, of the last line */
	uint64_t last_line;
	struct source_event last;

	/* A defect or a queue that one line has named, for the next, which names the peer. */
	char defect[24], queue[24];
	uint64_t waited_ns;
};

struct log_reader {
	struct input *in;
	struct source_totals *totals;
	struct log_matcher *matcher;
	struct json_tokener *tokener;
	struct journal_entry entry;
	struct log_clock clock;
	bool sure;

	struct table hosts;
	struct host *host;	  /* of the last event */
	char heading[HOST_CHARS]; /* the host of lines that name none */
	uint64_t rule_line;	  /* the last row of dashes */
	char above_rule[HOST_CHARS];

	struct lnd_event scratch;
	char wrapped[WRAPPED_SIZE], joined[WRAPPED_SIZE];
};

/* "LNetError: 17:0:(o2iblnd_cb.c:3062:kiblnd_rejected()) words", or the same of Lustre. */
struct lnet_line {
	enum log_voice voice;
	bool is_error;
	const char *place;
	size_t place_len;
	const char *words;
	uint64_t repeated; /* rsyslog folded this many into it */
};

static void set_name(char name[HOST_CHARS], const char *text, size_t len)
{
	memset(name, 0, HOST_CHARS);
	memcpy(name, text, len < HOST_CHARS ? len : HOST_CHARS - 1);
}

struct log_reader *log_reader_new(struct input *in, struct source_totals *totals)
{
	struct log_reader *reader = calloc(1, sizeof(*reader));
	const char *name = input_host(in) ?: input_name(in);

	if (!reader)
		return NULL;
	reader->in = in;
	reader->totals = totals;
	reader->clock.modified = input_modified(in);
	reader->hosts = (struct table){ HOST_CHARS, sizeof(struct host), MAX_HOSTS, .count = 0 };
	/* The end of a long path tells the most. */
	if (strlen(name) >= HOST_CHARS)
		name += strlen(name) - (HOST_CHARS - 1);
	set_name(reader->heading, name, strlen(name));
	reader->matcher = log_matcher_new();
	reader->tokener = json_tokener_new();
	if (reader->matcher && reader->tokener)
		return reader;
	log_reader_free(reader);
	return NULL;
}

void log_reader_free(struct log_reader *reader)
{
	if (!reader)
		return;
	table_clear(&reader->hosts);
	if (reader->tokener)
		json_tokener_free(reader->tokener);
	free(reader->matcher);
	free(reader);
}

bool log_reader_is_sure(const struct log_reader *reader)
{
	return reader->sure;
}

const char *log_reader_host(const struct log_reader *reader)
{
	return reader->heading;
}

static bool is_rule(const char *text)
{
	size_t len = strspn(text, "-");

	return len >= 8 && !text[len];
}

/* dshbak and clush -b put a host between rows of dashes, and tail a file between arrows. */
static void note_heading(struct log_reader *reader, const struct input_line *line)
{
	const char *text = line->text, *host;
	size_t len;

	if (is_rule(text)) {
		if (reader->rule_line && reader->rule_line + 2 == line->number &&
		    *reader->above_rule)
			memcpy(reader->heading, reader->above_rule, HOST_CHARS);
		reader->rule_line = line->number;
		reader->above_rule[0] = 0;
	} else if (reader->rule_line && reader->rule_line + 1 == line->number) {
		set_name(reader->above_rule, text, strcspn(text, " "));
	} else if (!strncmp(text, "==> ", 4) && strstr(text + 4, " <==")) {
		set_name(reader->heading, text + 4, strstr(text + 4, " <==") - text - 4);
	} else if ((host = paste_prompt_host(text + strspn(text, "> "), &len))) {
		set_name(reader->heading, host, len);
	}
}

/* Syslog leaves the domain out of a host's name. */
static bool names_own_host(const struct log_reader *reader, const struct log_prefix *prefix)
{
	const char *own = input_host(reader->in);

	return own && !strncmp(own, prefix->host, prefix->host_len) && own[prefix->host_len] == '.';
}

static struct host *host_of(struct log_reader *reader, const struct log_prefix *prefix)
{
	char name[HOST_CHARS];

	if (prefix->host_len && !names_own_host(reader, prefix))
		set_name(name, prefix->host, prefix->host_len);
	else
		memcpy(name, reader->heading, HOST_CHARS);
	if (reader->host && !memcmp(reader->host->name, name, HOST_CHARS))
		return reader->host;
	if (reader->hosts.count == MAX_HOSTS)
		table_clear(&reader->hosts);
	reader->host = table_get(&reader->hosts, name);
	return reader->host;
}

/* A console message's number, as in "105-4:" or "11b-b:". */
static const char *skip_number(const char *at)
{
	size_t len = 0;

	while (len < 3 && isxdigit((unsigned char)at[len]))
		len++;
	return len && at[len] == '-' && at[len + 1] && at[len + 2] == ':' ? at + len + 3 : at;
}

static void take_place(const char *at, struct lnet_line *out)
{
	const char *open = at, *close;

	while ((*open >= '0' && *open <= '9') || *open == ':')
		open++;
	close = *open == '(' ? strchr(open, ')') : NULL;
	if (close && close[1] == ')') {
		out->place = open;
		out->place_len = close - open;
		at = close + 2;
	} else {
		at = skip_number(at);
	}
	while (*at == ' ' || *at == '\t')
		at++;
	out->words = at;
}

/* Returns what follows "LNet:", "LustreError:" or their like in @message, or NULL. */
static const char *find_tag(const char *message, struct lnet_line *out)
{
	for (const char *at = message; (at = strchr(at, 'L')); at++) {
		bool is_lnet = at[1] == 'N' && at[2] == 'e' && at[3] == 't';
		const char *end;

		if (!is_lnet && (at[1] != 'u' || strncmp(at, "Lustre", 6) != 0))
			continue;
		end = at + (is_lnet ? 4 : 6);
		out->voice = is_lnet ? LOG_LNET : LOG_LUSTRE;
		out->is_error = *end == 'E' && !strncmp(end, "Error", 5);
		end += out->is_error ? 5 : 0;
		if (*end == ':' && (at == message || strchr(" \t]=:;\"", at[-1])))
			return end + 1;
	}
	out->voice = LOG_LNET;
	out->is_error = false;
	return NULL;
}

static bool find_lnet(const struct log_prefix *prefix, struct lnet_line *out)
{
	const char *message = prefix->message, *at;

	*out = (struct lnet_line){ .words = "" };
	if (prefix->debug_log) {
		out->voice = prefix->debug_lnet ? LOG_LNET : LOG_LUSTRE;
		out->is_error = prefix->debug_error;
		take_place(message, out);
		return prefix->debug_lnet || !prefix->debug_trace;
	}
	at = find_tag(message, out);
	if (at) {
		if (*message == 'm' && !strncmp(message, "message repeated ", 17))
			out->repeated = strtoul(message + 17, NULL, 10);
		while (*at == ' ' || *at == '\t')
			at++;
		take_place(at, out);
		return true;
	}
	at = prefix->stamped && *message != 'L' ? NULL : strstr(message, "(o2iblnd");
	if (at)
		take_place(at, out);
	return at && out->place;
}

static uint64_t skipped_count(const char *words)
{
	char *end;
	uint64_t count;

	if (*words != 'S' || strncmp(words, "Skipped ", 8) != 0)
		return 0;
	count = strtoul(words + 8, &end, 10);
	return count <= INT32_MAX && !strncmp(end, " prev", 5) ? count : 0;
}

static bool is_place(const struct host *host, const struct lnet_line *lnet)
{
	size_t len = lnet->place_len < PLACE_CHARS ? lnet->place_len : PLACE_CHARS - 1;

	return !host->place[len] && (!len || !memcmp(host->place, lnet->place, len));
}

static void set_place(struct host *host, const struct lnet_line *lnet)
{
	size_t len = lnet->place_len < PLACE_CHARS ? lnet->place_len : PLACE_CHARS - 1;

	if (len)
		memcpy(host->place, lnet->place, len);
	host->place[len] = 0;
}

/* Carry what one line of a pair says over to the other. */
static void join_pair(struct host *host, struct lnd_event *ev)
{
	bool has_cause = LND_EVENT_HAS(ev, cause);

	if (ev->kind == LND_EV_LOG_MESSAGE && !strncmp(ev->cause, "bad-", 4)) {
		memccpy(host->defect, ev->cause, 0, sizeof(host->defect) - 1);
	} else if (ev->kind == LND_EV_LOG_MESSAGE && LND_EVENT_HAS(ev, name)) {
		memccpy(host->queue, ev->name, 0, sizeof(host->queue) - 1);
		host->waited_ns = LND_EVENT_HAS(ev, duration_ns) ? ev->duration_ns : 0;
	} else if (ev->kind == LND_EV_PROTOCOL_ERROR && !has_cause) {
		LND_EVENT_SET_TEXT(ev, cause, host->defect);
		host->defect[0] = 0;
	} else if (ev->kind == LND_EV_TIMEOUT && !has_cause && host->queue[0]) {
		LND_EVENT_SET_TEXT(ev, cause, host->queue);
		LND_EVENT_SET(ev, duration_ns, host->waited_ns);
		host->queue[0] = 0;
	}
}

static bool is_continuation(struct log_reader *reader, const char *text, struct log_prefix *prefix)
{
	struct lnet_line unused;

	log_prefix_parse(text, prefix);
	return *prefix->message && !prefix->stamped && !find_tag(text, &unused) &&
	       !pasted_starts_output(text) && !paste_is_decoration(text) &&
	       *prefix->message != '{' && *prefix->message != '"' &&
	       !log_match(reader->matcher, LOG_OTHER, prefix->message, &reader->scratch);
}

bool log_reader_wants(struct log_reader *reader, const char *text)
{
	struct log_prefix prefix;
	struct lnet_line unused;
	size_t len;
	const char *host = paste_prompt_host(text, &len);

	if (host)
		return strncmp(reader->heading, host, len) != 0 || strlen(reader->heading) != len;
	if (is_rule(text) || !strncmp(text, "==> ", 4))
		return true;
	log_prefix_parse(text, &prefix);
	if (prefix.stamped || find_tag(text, &unused))
		return true;
	return !strchr(" \t-", *text) &&
	       log_match(reader->matcher, LOG_OTHER, prefix.message, &reader->scratch);
}

static void append(char *to, const char *gap, const char *text)
{
	size_t len = strlen(to);

	if (len && to[len - 1] == '\\')
		len--;
	snprintf(to + len, WRAPPED_SIZE - len, "%s%s", gap, text);
}

static bool match_words(struct log_reader *reader, const struct lnet_line *lnet)
{
	return log_match(reader->matcher, lnet->voice, lnet->words, &reader->scratch);
}

/* A request's line says what happened at its start, but to whom only near its end. */
static bool match_enough(struct log_reader *reader, const struct lnet_line *lnet)
{
	return match_words(reader, lnet) &&
	       (*lnet->words != '@' || LND_EVENT_HAS(&reader->scratch, peer));
}

/* Whether @text, a whole line, is one that is understood. */
static bool match_whole(struct log_reader *reader, const char *text, struct lnet_line *lnet)
{
	struct log_prefix prefix;
	struct lnet_line whole;

	log_prefix_parse(text, &prefix);
	if (!find_lnet(&prefix, &whole) ||
	    !(skipped_count(whole.words) || match_enough(reader, &whole)))
		return false;
	*lnet = whole;
	return true;
}

/*
 * Mail breaks a long line at a space, and a terminal anywhere. Join what follows in both ways
 * until it makes sense. @line, @prefix and @lnet then no longer point into the stream.
 * The scratch event is then that of @lnet, or of no kind.
 */
static int unwrap(struct log_reader *reader, struct input_line *line, struct log_prefix *prefix,
		  struct lnet_line *lnet, struct lnd_error *why)
{
	struct input_line next;
	struct log_prefix rest = { .stamped = true };
	int got = 0, wraps = 0;

	if (line->len >= WRAPPED_SIZE / 2 || prefix->message == reader->entry.message)
		return 0;
	line->text = memcpy(reader->wrapped, line->text, line->len + 1);
	memcpy(reader->joined, line->text, line->len + 1);
	log_prefix_parse(line->text, prefix);
	find_lnet(prefix, lnet);
	for (; wraps < MAX_WRAPS && (got = input_line(reader->in, &next, why)) > 0; wraps++) {
		if (!is_continuation(reader, next.text, &rest)) {
			input_unread_line(reader->in);
			break;
		}
		append(reader->wrapped, " ", rest.message);
		append(reader->joined, "", next.text);
		if (match_whole(reader, reader->joined, lnet)) {
			line->text = reader->joined;
			break;
		}
		if (match_whole(reader, reader->wrapped, lnet))
			break;
	}
	if (wraps || !rest.stamped)
		match_words(reader, lnet);
	return got < 0 ? got : 0;
}

static void make_unknown(struct log_reader *reader, const struct input_line *line,
			 const struct lnet_line *lnet, struct lnd_event *ev)
{
	lnd_event_init(ev, lnet->voice == LOG_LNET ? LND_EV_LOG_MESSAGE : LND_EV_LUSTRE_MESSAGE);
	LND_EVENT_SET_TEXT(ev, cause, lnet->is_error ? "unknown-error" : "unknown");
	if (!reader->totals->unknown++)
		reader->totals->first_unknown = line->number;
}

static int emit(struct log_reader *reader, struct host *host, const struct input_line *line,
		const struct log_prefix *prefix, const struct source_event **out)
{
	struct lnd_event *ev = &host->last.event;

	log_prefix_stamp(prefix, &reader->clock, ev);
	memcpy(ev->host, host->name, HOST_CHARS);
	lnd_event_mark(ev, LND_FIELD_host);
	LND_EVENT_SET(ev, source, LND_SOURCE_LOG);
	host->last_line = line->number;
	host->last.line = line->number;
	host->last.text = prefix->message == reader->entry.message ? prefix->message : line->text;
	reader->totals->relevant++;
	reader->sure = true;
	*out = &host->last;
	return 1;
}

static void repeat_last(struct host *host, uint64_t count)
{
	LND_EVENT_SET(&host->last.event, count, count);
	host->last.repeats = true;
}

static bool has_high_bytes(const struct input_line *line)
{
	uint64_t bits = 0, word;
	size_t at = 0;

	for (; at + sizeof(word) <= line->len; at += sizeof(word)) {
		memcpy(&word, line->text + at, sizeof(word));
		bits |= word;
	}
	while (at < line->len)
		bits |= line->text[at++] & 0x80;
	return bits & 0x8080808080808080ULL;
}

/* Any program may log stray bytes, but among our words they may stand for spaces or dashes. */
static void tidy(struct log_reader *reader, struct input_line *line)
{
	const char *text = line->text;

	line->len = paste_tidy(line->text);
	if (!text_is_utf8(text) &&
	    (strstr(text, "LNet") || strstr(text, "o2ib") || strstr(text, "mlx")))
		source_warn(reader->totals,
			    "lines that are not UTF-8 may have been missed; " TEXT_UTF8_REMEDY);
}

/* For the kinds whose fields do not say all that the line does. */
static void keep_words(struct lnd_event *ev, const char *words)
{
	switch (ev->kind) {
	case LND_EV_PORT_ERR:
		if (!LND_EVENT_HAS(ev, cause) || strcmp(ev->cause, "cable-error") != 0)
			return;
		words = strstr(words, "Cable error") ?: words;
		break;
	case LND_EV_LOG_MESSAGE:
	case LND_EV_LUSTRE_MESSAGE:
	case LND_EV_STARTUP_FAILED:
	case LND_EV_MOUNT_FAILED:
	case LND_EV_COMMAND_FAILED:
	case LND_EV_ASSERTION:
	case LND_EV_DEVICE_WARNING:
		break;
	default:
		return;
	}
	LND_EVENT_SET_TEXT(ev, detail, words);
	if (!LND_EVENT_HAS(ev, detail))
		return;
	for (char *end = ev->detail + strlen(ev->detail); end > ev->detail && end[-1] == ' ';)
		*--end = 0;
}

/* The place is "(file.c:704:function(". */
static void name_function(struct lnd_event *ev, const struct lnet_line *lnet)
{
	const char *colon = lnet->place ? memrchr(lnet->place, ':', lnet->place_len) : NULL;
	char name[sizeof(ev->name)];

	if (!colon)
		return;
	snprintf(name, sizeof(name), "%.*s", (int)strcspn(colon + 1, "()"), colon + 1);
	LND_EVENT_SET_TEXT(ev, name, name);
}

static int read_lnet(struct log_reader *reader, struct host *host, struct input_line *line,
		     struct log_prefix *prefix, struct lnet_line *lnet, struct lnd_error *why)
{
	struct lnd_event *ev = &host->last.event;
	uint64_t skipped = skipped_count(lnet->words);

	if (!skipped && !match_enough(reader, lnet)) {
		int err = prefix->debug_trace ? 0 : unwrap(reader, line, prefix, lnet, why);

		if (err || prefix->debug_trace)
			return err;
		skipped = skipped_count(lnet->words);
	}
	if (skipped && host->last_line && is_place(host, lnet)) {
		repeat_last(host, skipped);
		return 1;
	}
	if (skipped || reader->scratch.kind == LND_EV_NONE)
		make_unknown(reader, line, lnet, ev);
	else
		*ev = reader->scratch;
	join_pair(host, ev);
	keep_words(ev, lnet->words);
	if (ev->kind == LND_EV_ASSERTION)
		name_function(ev, lnet);
	if (lnet->repeated)
		LND_EVENT_SET(ev, count, lnet->repeated);
	host->last.repeats = false;
	set_place(host, lnet);
	return 1;
}

/* A driver's line, LNet's words with no prefix at all, or syslog's count of repeats. */
static bool read_other(struct log_reader *reader, const struct input_line *line,
		       struct log_prefix *prefix)
{
	const char *message = prefix->message, *repeated;
	struct host *host = reader->host;

	if (host && host->last_line + 1 == line->number && prefix->has_date &&
	    (repeated = strstr(message, "last message repeated "))) {
		repeat_last(host, strtoul(repeated + 22, NULL, 10) % INT32_MAX);
		return true;
	}
	if (!log_match(reader->matcher, LOG_OTHER, message, &reader->scratch) &&
	    !(*message == 'l' && fault_log_parse(message, &reader->scratch)) &&
	    (prefix->stamped || !strstr(message, "o2ib") ||
	     !log_match(reader->matcher, LOG_LNET, message, &reader->scratch)))
		return false;
	host = host_of(reader, prefix);
	if (!host)
		return false;
	host->last.event = reader->scratch;
	keep_words(&host->last.event, message);
	host->last.repeats = false;
	strcpy(host->place, "elsewhere");
	join_pair(host, &host->last.event);
	return true;
}

int log_read_line(struct log_reader *reader, struct input_line *line,
		  const struct source_event **out, struct lnd_error *why)
{
	struct log_prefix prefix;
	struct lnet_line lnet;
	struct host *host;
	int got;

	if (has_high_bytes(line))
		tidy(reader, line);
	log_prefix_parse(line->text, &prefix);
	if (*prefix.message == '{' || *prefix.message == '"')
		journal_parse(reader->tokener, prefix.message, &reader->entry, &prefix);
	reader->sure |= prefix.stamped;
	if (!prefix.stamped) {
		note_heading(reader, line);
		if (paste_is_decoration(line->text) || line->text[0] == '#')
			return 0;
	}
	if (!find_lnet(&prefix, &lnet)) {
		if (prefix.debug_log || !read_other(reader, line, &prefix))
			return 0;
		return emit(reader, reader->host, line, &prefix, out);
	}
	host = host_of(reader, &prefix);
	if (!host)
		return lnd_fail(why, -ENOMEM, "out of memory reading %s", input_name(reader->in));
	got = read_lnet(reader, host, line, &prefix, &lnet, why);
	return got <= 0 ? got : emit(reader, host, line, &prefix, out);
}
