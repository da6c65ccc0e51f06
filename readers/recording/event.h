/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* An event from its JSON. */
#ifndef READERS_RECORDING_EVENT_H
#define READERS_RECORDING_EVENT_H

#include <lnd/event.h>

struct json_object;

/*
 * Read @object into @ev, passing over keys that this version does not know. Returns how many
 * known keys it left out for a bad value; -ENOENT for an unknown kind; -EINVAL if it is no event.
 */
int event_from_json(struct json_object *object, struct lnd_event *ev);

#endif
