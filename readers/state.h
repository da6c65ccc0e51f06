/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Events from a snapshot of a node: `lnetctl net show` or `export`, debugfs's `nis`, or ours. */
#ifndef READERS_STATE_H
#define READERS_STATE_H

#include "model/snapshot.h"
#include "readers/log/log.h"
#include "readers/source.h"

struct state_reader;

/* Whether a snapshot starts with this line. */
bool state_recognise(const char *line);

/*
 * Reads @in, whose next line is that one. lnetctl's output ends at a line that is for @log, which
 * also knows whose the output is. Returns 0 or a negative errno.
 */
int state_open(struct input *in, struct log_reader *log, struct source_totals *totals,
	       struct state_reader **out, struct lnd_error *why);
const struct snapshot *state_snapshot(const struct state_reader *reader);
void state_close(struct state_reader *reader);

/* As source_next(). */
int state_next(struct state_reader *reader, const struct source_event **out);

#endif
