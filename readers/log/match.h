/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Matches a message against the tables of patterns. */
#ifndef READERS_LOG_MATCH_H
#define READERS_LOG_MATCH_H

#include "readers/log/patterns/rows.h"

struct log_matcher;

/* NULL if there is no memory. Release it with free(). */
struct log_matcher *log_matcher_new(void);

/* Whether @message matches. @ev is its event, or of no kind. Runs of blanks count as one space. */
bool log_match(struct log_matcher *matcher, enum log_voice voice, const char *message,
	       struct lnd_event *ev);

#endif
