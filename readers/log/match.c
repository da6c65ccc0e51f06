// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "readers/log/match.h"

#include "model/nid.h"
#include "util/paste.h"

#include <assert.h>
#include <ctype.h>
#include <lnd/wire.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define MAX_STEPS   10
#define MAX_MESSAGE 512 /* more is never needed for a match */
#define CACHED_NIDS 64

enum value { END, ANYTHING, TEXT, NUMBER, SECONDS, VERSION, ERRNO, NID };

/* Literal text, then a value. */
struct step {
	const char *literal;
	size_t len;
	enum value value;
	const struct lnd_field_info *field;
};

struct compiled {
	const struct log_pattern *pattern;
	const struct compiled *next; /* in its list of the index */
	const struct index *then;
	struct step steps[MAX_STEPS];
};

/* Patterns by how they open: with a long literal, a short one, a NID or another value. */
struct index {
	const struct compiled *by_key[256], *by_char[256], *after_nid, *after_value;
	struct compiled compiled[];
};

struct cached_nid {
	char text[NID_CHARS];
	size_t len;
	lnd_nid_t nid; /* 0 if it is none */
};

struct log_matcher {
	struct cached_nid nids[CACHED_NIDS];
};

/* @present has the fields that were taken from @message before this table. */
struct attempt {
	struct log_matcher *matcher;
	const char *message, *end;
	struct lnd_event *ev;
	uint64_t present[2];
};

/* Made once, since a site's logs come in thousands of files. */
static const struct index *indexes[LOG_VOICES];

static void compile_value(struct step *step, const char *name, size_t len)
{
	char key[24] = "";

	memcpy(key, name, len);
	step->field = lnd_field_named(strcmp(key, "seconds") ? key : "duration_ns");
	assert(step->field || !len);
	if (!step->field)
		step->value = ANYTHING;
	else if (step->field->type == LND_TYPE_NID)
		step->value = NID;
	else if (step->field->type == LND_TYPE_ERRNO)
		step->value = ERRNO;
	else if (step->field->type == LND_TYPE_TEXT)
		step->value = TEXT;
	else if (step->field->field == LND_FIELD_duration_ns)
		step->value = SECONDS;
	else
		step->value = step->field->field == LND_FIELD_version ? VERSION : NUMBER;
}

static void compile(struct compiled *out, const struct log_pattern *pattern)
{
	const char *text = pattern->text;

	out->pattern = pattern;
	for (struct step *step = out->steps;; step++) {
		assert(step < out->steps + MAX_STEPS);
		step->literal = text;
		step->len = strcspn(text, "{");
		text += step->len;
		if (!*text++)
			return;
		compile_value(step, text, strcspn(text, "}"));
		text += strcspn(text, "}") + 1;
	}
}

static uint8_t key_of(const char *text)
{
	uint64_t word;

	memcpy(&word, text, LOG_KEY_CHARS);
	return word * 0x9e3779b97f4a7c15ULL >> 56;
}

static void append(struct index *index, const struct compiled *compiled)
{
	const struct step *first = compiled->steps;
	const struct compiled **list = &index->by_char[*first->literal & 0xff];

	if (first->len >= LOG_KEY_CHARS)
		list = &index->by_key[key_of(first->literal)];
	else if (!first->len)
		list = first->value == NID ? &index->after_nid : &index->after_value;
	while (*list)
		list = (const struct compiled **)&(*list)->next;
	*list = compiled;
}

static struct index *index_new(const struct log_pattern *const *tables)
{
	struct compiled *compiled;
	struct index *index;
	size_t count = 0;

	for (size_t i = 0; tables[i]; i++)
		for (const struct log_pattern *row = tables[i]; row->text; row++)
			count++;
	index = calloc(1, sizeof(*index) + count * sizeof(*compiled));
	if (!index)
		return NULL;
	compiled = index->compiled;
	for (size_t i = 0; tables[i]; i++) {
		for (const struct log_pattern *row = tables[i]; row->text; row++, compiled++) {
			const struct log_pattern *then[] = { row->then, NULL };

			compile(compiled, row);
			append(index, compiled);
			compiled->then = row->then ? index_new(then) : NULL;
			if (row->then && !compiled->then) {
				free(index);
				return NULL;
			}
		}
	}
	return index;
}

static void make_indexes(void)
{
	for (int voice = 0; voice < LOG_VOICES; voice++)
		indexes[voice] = index_new(log_tables[voice]);
}

struct log_matcher *log_matcher_new(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, make_indexes);
	for (int voice = 0; voice < LOG_VOICES; voice++)
		if (!indexes[voice])
			return NULL;
	return calloc(1, sizeof(struct log_matcher));
}

static bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static bool is_alnum(char c)
{
	return is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

static void set_number(struct lnd_event *ev, const struct lnd_field_info *field, uint64_t number)
{
	void *to = (char *)ev + field->offset;

	if (field->size == sizeof(uint64_t))
		*(uint64_t *)to = number;
	else
		*(uint32_t *)to = number;
	lnd_event_mark(ev, field->field);
}

/* Logs name few peers many times. */
static lnd_nid_t parse_nid(struct log_matcher *matcher, const char *addr, size_t addr_len,
			   const char *net, size_t net_len)
{
	size_t len = addr_len + 1 + net_len;
	struct cached_nid *cached;

	if (len >= NID_CHARS)
		return 0;
	cached = &matcher->nids[(addr[addr_len - 1] + 10U * addr[addr_len > 1 ? addr_len - 2 : 0] +
				 len) %
				CACHED_NIDS];
	if (cached->len != len || cached->text[addr_len] != '@' ||
	    memcmp(cached->text, addr, addr_len) != 0 ||
	    memcmp(cached->text + addr_len + 1, net, net_len) != 0) {
		memcpy(cached->text, addr, addr_len);
		cached->text[addr_len] = '@';
		memcpy(cached->text + addr_len + 1, net, net_len);
		cached->text[len] = 0;
		cached->len = len;
		if (nid_parse(cached->text, &cached->nid, NULL))
			cached->nid = 0;
	}
	return cached->nid;
}

/*
 * Returns where the NID ends, or NULL. Mail archives write " at " for "@". One that somebody
 * has masked is still a NID, but @nid is 0.
 */
static const char *take_nid(struct log_matcher *matcher, const char *at, lnd_nid_t *nid)
{
	const char *addr = at, *addr_end, *net;

	for (; is_alnum(*at) || *at == '.' || (*at && strchr(":*-_<>?", *at)); at++)
		if (*at == '-' && is_digit(at[1]))
			addr = at + 1; /* after a PID */
	addr_end = at;
	if (*at == '@')
		net = at + 1;
	else if (*at == ' ' && !strncmp(at, " at ", 4))
		net = at + 4;
	else
		return NULL;
	for (at = net; is_alnum(*at);)
		at++;
	if (addr == addr_end || at == net)
		return NULL;
	*nid = parse_nid(matcher, addr, addr_end - addr, net, at - net);
	return at;
}

static const char *take_number(const struct step *step, const char *at, struct lnd_event *ev)
{
	unsigned int base = step->value == VERSION ? 16 : 10;
	uint64_t number = 0;
	bool negative;

	if (step->value == ERRNO && !strncmp(at, "rc = ", 5))
		at += 5;
	negative = *at == '-';
	at += negative;
	if (!is_digit(*at))
		return NULL;
	for (; is_digit(*at); at++)
		number = number * base + (*at - '0');
	if (step->value == VERSION) {
		if (number == LND_WIRE_V1 || number == LND_WIRE_V2)
			set_number(ev, step->field, number - LND_WIRE_V1 + 1);
	} else if (step->value == ERRNO) {
		if (number && number < 4096)
			set_number(ev, step->field, number);
	} else if (negative) {
		/* The kernel's -1 for "unknown": absent, but 0 for whoever finishes the event. */
		memset((char *)ev + step->field->offset, 0, step->field->size);
	} else {
		set_number(ev, step->field, step->value == SECONDS ? number * LND_SEC : number);
	}
	return at;
}

/* Text runs up to the next step's literal. At the end of a pattern, it is one word. */
static const char *find_stop(const struct step *next, const char *at, const char *end)
{
	const char *stop = at;

	if (!next->len) {
		stop += strcspn(at, " \t");
		while (stop > at && strchr(".,:;", stop[-1]))
			stop--;
		return stop;
	}
	for (;; stop++) {
		stop = memchr(stop, *next->literal, end - stop);
		if (!stop || (size_t)(end - stop) < next->len)
			return NULL;
		if (stop[next->len - 1] == next->literal[next->len - 1] &&
		    !memcmp(stop, next->literal, next->len))
			return stop;
	}
}

static const char *take_text(const struct step *step, const char *at, const char *end,
			     struct lnd_event *ev)
{
	bool is_word = step->value == TEXT && step->field->field != LND_FIELD_cause;
	const char *blank = is_word ? memchr(at, ' ', end - at) : NULL;
	const char *stop;
	size_t len;

	if (blank && (size_t)(end - blank) > step[1].len)
		end = blank + step[1].len;
	stop = find_stop(&step[1], at, end);
	if (!stop)
		return NULL;
	len = stop - at;
	if (step->value == TEXT && len) {
		char *to = (char *)ev + step->field->offset;

		len = len < step->field->size ? len : step->field->size - 1;
		memcpy(to, at, len);
		to[len] = 0;
		for (; step->field->field == LND_FIELD_op && *to; to++)
			*to = (char)tolower((unsigned char)*to);
		lnd_event_mark(ev, step->field->field);
	}
	return stop;
}

static inline bool has_literal(const struct step *step, const char *at, const char *end)
{
	return !step->len || ((size_t)(end - at) >= step->len &&
			      at[step->len - 1] == step->literal[step->len - 1] &&
			      !memcmp(at, step->literal, step->len));
}

/* Returns where the pattern ends, or NULL. */
static const char *run_steps(const struct attempt *attempt, const struct step *step, const char *at)
{
	for (; at && has_literal(step, at, attempt->end); step++) {
		lnd_nid_t nid = 0;

		at += step->len;
		if (step->value == END)
			return at;
		if (step->value == NID)
			at = take_nid(attempt->matcher, at, &nid);
		else if (step->value == TEXT || step->value == ANYTHING)
			at = take_text(step, at, attempt->end, attempt->ev);
		else
			at = take_number(step, at, attempt->ev);
		if (nid)
			set_number(attempt->ev, step->field, nid);
	}
	return NULL;
}

static void apply(const struct log_pattern *pattern, const char *message, struct lnd_event *ev)
{
	if (pattern->kind)
		ev->kind = pattern->kind;
	if (pattern->cause)
		LND_EVENT_SET_TEXT(ev, cause, pattern->cause);
	if (pattern->name)
		LND_EVENT_SET_TEXT(ev, name, pattern->name);
	if (pattern->reason)
		LND_EVENT_SET(ev, reason, pattern->reason);
	if (pattern->direction)
		LND_EVENT_SET(ev, direction, pattern->direction);
	if (pattern->finish)
		pattern->finish(ev, message);
}

static bool try_index(const struct attempt *attempt, const struct index *index, const char *at);

static bool try_rest(const struct attempt *outer, const struct index *index, const char *at)
{
	struct attempt attempt = *outer;

	memcpy(attempt.present, attempt.ev->present, sizeof(attempt.present));
	return try_index(&attempt, index, at);
}

/* Try a list of patterns from step @first on. @nid is the value of the step before, if any. */
static bool try_list(const struct attempt *attempt, const struct compiled *list, size_t first,
		     lnd_nid_t nid, const char *at)
{
	for (; list; list = list->next) {
		const char *rest;

		if (!has_literal(&list->steps[first], at, attempt->end))
			continue;
		memcpy(attempt->ev->present, attempt->present, sizeof(attempt->present));
		if (nid)
			set_number(attempt->ev, list->steps[0].field, nid);
		rest = run_steps(attempt, &list->steps[first], at);
		if (rest && (!list->then || try_rest(attempt, list->then, rest))) {
			apply(list->pattern, attempt->message, attempt->ev);
			return true;
		}
	}
	return false;
}

static bool try_index(const struct attempt *attempt, const struct index *index, const char *at)
{
	lnd_nid_t nid = 0;
	const char *rest;

	if ((attempt->end - at >= LOG_KEY_CHARS &&
	     try_list(attempt, index->by_key[key_of(at)], 0, 0, at)) ||
	    try_list(attempt, index->by_char[*at & 0xff], 0, 0, at))
		return true;
	rest = index->after_nid ? take_nid(attempt->matcher, at, &nid) : NULL;
	return (rest && try_list(attempt, index->after_nid, 1, nid, rest)) ||
	       try_list(attempt, index->after_value, 0, 0, at);
}

static bool match(struct log_matcher *matcher, const struct index *index, const char *message,
		  struct lnd_event *ev)
{
	struct attempt attempt = { matcher, message, message + strlen(message), ev, { 0 } };

	lnd_event_init(ev, LND_EV_NONE);
	return try_index(&attempt, index, message);
}

static bool match_tidied(struct log_matcher *matcher, const struct index *index,
			 const char *message, struct lnd_event *ev)
{
	char tidied[MAX_MESSAGE + 1];
	size_t len = 0;

	for (; *message && len < MAX_MESSAGE; message++) {
		char c = *message == '\t' ? ' ' : *message;

		if (c != ' ' || (len && tidied[len - 1] != ' '))
			tidied[len++] = c;
	}
	tidied[len] = 0;
	if (match(matcher, index, tidied, ev))
		return true;
	return paste_restore_nids(tidied) < len && match(matcher, index, tidied, ev);
}

/* Whether it has a tab, two spaces in a row or " at ". */
static bool is_untidy(const char *message)
{
	for (const char *at = message; (at = strchr(at, ' ')); at++)
		if (at[1] == ' ' || (at[1] == 'a' && at[2] == 't' && at[3] == ' '))
			return true;
	return strchr(message, '\t');
}

/* Most lines of a log are nobody's that we know, so they are turned away by their opening. */
static bool may_be_known(const struct index *index, const char *message)
{
	const char *colon;

	if (index->by_char[*message & 0xff] ||
	    (strnlen(message, LOG_KEY_CHARS) == LOG_KEY_CHARS && index->by_key[key_of(message)]))
		return true;
	colon = strchr(message, ':');
	while (colon && colon[1] != ' ')
		colon = strchr(colon + 1, ':');
	for (const struct compiled *row = index->after_value; colon && row; row = row->next)
		if (colon[2] == row->steps[1].literal[2] &&
		    !strncmp(colon, row->steps[1].literal, LOG_KEY_CHARS))
			return true;
	return false;
}

bool log_match(struct log_matcher *matcher, enum log_voice voice, const char *message,
	       struct lnd_event *ev)
{
	const struct index *index = indexes[voice];

	ev->kind = LND_EV_NONE;
	if (voice == LOG_OTHER && !may_be_known(index, message))
		return false;
	if (match(matcher, index, message, ev))
		return true;
	return is_untidy(message) && match_tidied(matcher, index, message, ev);
}
