/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* An event as one line of JSON. */
#ifndef LOADER_RECORD_JSON_H
#define LOADER_RECORD_JSON_H

#include <lnd/event.h>

/* Room for any event. */
#define EVENT_JSON_CHARS 10240

struct json_object;

/* Whether JSON holds this number as a string, because jq would round it. */
bool field_is_identifier(enum lnd_field field);

/* Write @ev and a newline, terminated, without allocating. Returns the length. */
size_t event_to_json(const struct lnd_event *ev, char line[EVENT_JSON_CHARS]);

/*
 * Read @object into @ev, passing over keys that this version does not know. Returns how many
 * known keys it left out for a bad value; -ENOENT for an unknown kind; -EINVAL if it is no event.
 */
int event_from_json(struct json_object *object, struct lnd_event *ev);

#endif
