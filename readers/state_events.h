/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What each part of a snapshot, or of lnetctl's output, says as events. */
#ifndef READERS_STATE_EVENTS_H
#define READERS_STATE_EVENTS_H

#include "model/snapshot.h"
#include "util/yaml.h"

#include <lnd/event.h>

#define STATE_MAX_EVENTS 16

/* The events of one part, each with its line and the values that it rests on. */
struct state_events {
	struct state_event {
		struct lnd_event event;
		uint32_t line;
		char text[256];
	} items[STATE_MAX_EVENTS];
	size_t count;
};

/* Add the events of part @index. Returns false if there is no such part. */
bool state_describe_part(const struct snapshot *snapshot, size_t index, struct state_events *out);

/* The section that `lnetctl stats show` prints. */
void state_describe_statistics(const struct yaml *section, struct state_events *out);

/* An entry of any other section, which gives an event if it is one of lnetctl's errors. */
void state_describe_failure(const struct yaml *section, const struct yaml *entry,
			    struct state_events *out);

#endif
