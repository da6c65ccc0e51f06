/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* An event as one line of JSON. */
#ifndef REPORT_EVENTS_JSON_H
#define REPORT_EVENTS_JSON_H

#include <lnd/event.h>

/* Room for any event. */
#define EVENT_JSON_CHARS 10240

/* Write @ev and a newline, terminated, without allocating. Returns the length. */
size_t event_to_json(const struct lnd_event *ev, char line[EVENT_JSON_CHARS]);

#endif
