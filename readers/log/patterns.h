/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The lines that LNet and the RDMA drivers print, and the events that they stand for. */
#ifndef READERS_LOG_PATTERNS_H
#define READERS_LOG_PATTERNS_H

#include <lnd/event.h>

/*
 * In @text, {key} takes the value of that field of the event, {seconds} that of duration_ns, and
 * {} passes over anything. What follows the pattern on the line is ignored. The first match wins.
 */
struct log_pattern {
	const char *text;
	enum lnd_event_kind kind;
	const char *cause;
	enum lnd_reason reason;
	enum lnd_direction direction;
	void (*finish)(struct lnd_event *ev, const char *message);
};

/* Each ends with a NULL text. */
extern const struct log_pattern log_lnet_patterns[], log_driver_patterns[];

#endif
