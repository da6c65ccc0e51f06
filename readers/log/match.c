// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "readers/log/match.h"

#include "model/nid.h"

#include <assert.h>
#include <lnd/wire.h>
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
	const struct compiled *next; /* with the same first character */
	struct step steps[MAX_STEPS];
};

struct cached_nid {
	char text[NID_CHARS];
	size_t len;
	lnd_nid_t nid; /* 0 if it is none */
};

struct log_matcher {
	/* By first character. Those that start with a NID, or with another value, have their own.
	 */
	const struct compiled *literal[256], *after_nid, *after_value;
	struct cached_nid nids[CACHED_NIDS];
	struct compiled compiled[];
};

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

struct log_matcher *log_matcher_new(const struct log_pattern *patterns)
{
	struct log_matcher *matcher;
	size_t count = 0;

	while (patterns[count].text)
		count++;
	matcher = calloc(1, sizeof(*matcher) + count * sizeof(*matcher->compiled));
	while (matcher && count--) {
		struct compiled *compiled = &matcher->compiled[count];
		const struct compiled **list = &matcher->literal[*patterns[count].text & 0xff];

		compile(compiled, &patterns[count]);
		if (!compiled->steps[0].len)
			list = compiled->steps[0].value == NID ? &matcher->after_nid :
								 &matcher->after_value;
		compiled->next = *list;
		*list = compiled;
	}
	return matcher;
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

/* Text runs up to the next step's literal. */
static const char *take_text(const struct step *step, const char *at, const char *end,
			     struct lnd_event *ev)
{
	const char *stop = at;
	size_t len;

	for (;; stop++) {
		stop = memchr(stop, *step[1].literal, end - stop);
		if (!stop || (size_t)(end - stop) < step[1].len)
			return NULL;
		if (!memcmp(stop, step[1].literal, step[1].len))
			break;
	}
	len = stop - at;
	if (step->value == TEXT && len) {
		char *to = (char *)ev + step->field->offset;

		if (step->field->field != LND_FIELD_cause && memchr(at, ' ', len))
			return NULL;
		len = len < step->field->size ? len : step->field->size - 1;
		memcpy(to, at, len);
		to[len] = 0;
		lnd_event_mark(ev, step->field->field);
	}
	return stop;
}

static bool has_literal(const struct step *step, const char *at, const char *end)
{
	return !step->len || ((size_t)(end - at) >= step->len &&
			      at[step->len - 1] == step->literal[step->len - 1] &&
			      !memcmp(at, step->literal, step->len));
}

static bool run_steps(struct log_matcher *matcher, const struct step *step, const char *at,
		      const char *end, struct lnd_event *ev)
{
	for (; at && has_literal(step, at, end); step++) {
		lnd_nid_t nid = 0;

		at += step->len;
		if (step->value == END)
			return true;
		if (step->value == NID)
			at = take_nid(matcher, at, &nid);
		else if (step->value == TEXT || step->value == ANYTHING)
			at = take_text(step, at, end, ev);
		else
			at = take_number(step, at, ev);
		if (nid)
			set_number(ev, step->field, nid);
	}
	return false;
}

/* Try a list of patterns from step @first on. @nid is the value of the step before, if any. */
static const struct log_pattern *try_list(struct log_matcher *matcher, const struct compiled *list,
					  size_t first, lnd_nid_t nid, const char *at,
					  const char *end, struct lnd_event *ev)
{
	for (; list; list = list->next) {
		if (!has_literal(&list->steps[first], at, end))
			continue;
		lnd_event_init(ev, list->pattern->kind);
		if (nid)
			set_number(ev, list->steps[0].field, nid);
		if (run_steps(matcher, &list->steps[first], at, end, ev))
			return list->pattern;
	}
	return NULL;
}

static bool match(struct log_matcher *matcher, const char *message, const char *end,
		  struct lnd_event *ev)
{
	const struct log_pattern *pattern =
		try_list(matcher, matcher->literal[*message & 0xff], 0, 0, message, end, ev);
	lnd_nid_t nid = 0;
	const char *rest = !pattern && matcher->after_nid ? take_nid(matcher, message, &nid) : NULL;

	if (rest)
		pattern = try_list(matcher, matcher->after_nid, 1, nid, rest, end, ev);
	if (!pattern)
		pattern = try_list(matcher, matcher->after_value, 0, 0, message, end, ev);
	if (!pattern)
		return false;
	if (pattern->cause)
		LND_EVENT_SET_TEXT(ev, cause, pattern->cause);
	if (pattern->reason)
		LND_EVENT_SET(ev, reason, pattern->reason);
	if (pattern->direction)
		LND_EVENT_SET(ev, direction, pattern->direction);
	if (pattern->finish)
		pattern->finish(ev, message);
	return true;
}

static bool match_squeezed(struct log_matcher *matcher, const char *message, struct lnd_event *ev)
{
	char squeezed[MAX_MESSAGE + 1] = "";
	size_t len = 0;

	for (; *message && len < MAX_MESSAGE; message++) {
		char c = *message == '\t' ? ' ' : *message;

		if (c != ' ' || (len && squeezed[len - 1] != ' '))
			squeezed[len++] = c;
	}
	return match(matcher, squeezed, squeezed + len, ev);
}

bool log_match(struct log_matcher *matcher, const char *message, struct lnd_event *ev)
{
	if (!matcher->literal[*message & 0xff] && !matcher->after_nid)
		return false;
	if (match(matcher, message, message + strlen(message), ev))
		return true;
	return (strstr(message, "  ") || strchr(message, '\t')) &&
	       match_squeezed(matcher, message, ev);
}
