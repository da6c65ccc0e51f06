/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What the tables of patterns, one for each source of lines, are written with. */
#ifndef READERS_LOG_PATTERNS_ROWS_H
#define READERS_LOG_PATTERNS_ROWS_H

#include <lnd/event.h>

/*
 * In @text, {key} takes the value of that field of the event, {seconds} that of duration_ns, and
 * {} passes over anything. What follows the pattern on the line is ignored, unless @then names a
 * table that it must match. A table ends with a NULL text. The first match wins, but patterns that
 * open with LOG_KEY_CHARS fixed characters are tried first, and those that open with a value last.
 */
struct log_pattern {
	const char *text;
	enum lnd_event_kind kind;
	const char *cause, *name;
	enum lnd_reason reason;
	enum lnd_direction direction;
	void (*finish)(struct lnd_event *ev, const char *message);
	const struct log_pattern *then;
};

#define LOG_KEY_CHARS  8
#define LOG_MAX_TABLES 6

/* Who speaks: "LNet:", "Lustre:", or anyone else. */
enum log_voice { LOG_LNET, LOG_LUSTRE, LOG_OTHER, LOG_VOICES };

/* Each voice's tables in order, up to a NULL. */
extern const struct log_pattern *const log_tables[LOG_VOICES][LOG_MAX_TABLES];

extern const struct log_pattern log_o2iblnd_patterns[], log_socklnd_patterns[],
	log_kfilnd_patterns[], log_efalnd_patterns[], log_lnet_patterns[], log_lustre_patterns[],
	log_driver_patterns[], log_program_patterns[];

/* Take the error from the line's first negative number, however "rc" is written around it. */
void finish_rc(struct lnd_event *ev, const char *message);

static inline void drop_field(struct lnd_event *ev, enum lnd_field field)
{
	ev->present[field / 64] &= ~(1ULL << field % 64);
}

#define WITH_RC		  .finish = finish_rc
#define IS(kind_, cause_) .kind = LND_EV_##kind_, .cause = cause_
#define NOTE(cause_)	  IS(LOG_MESSAGE, cause_)
#define BROKE(cause_)	  IS(PROTOCOL_ERROR, cause_)
#define NO_START(cause_)  IS(STARTUP_FAILED, cause_), WITH_RC
#define WE_REFUSE(reason_, cause_) \
	IS(REJECT, cause_), .reason = LND_REASON_##reason_, .direction = LND_DIR_SENT
#define REFUSED(reason_, cause_) \
	IS(REJECT, cause_), .reason = LND_REASON_##reason_, .direction = LND_DIR_RECEIVED

#endif
