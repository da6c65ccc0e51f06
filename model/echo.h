/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * One happening may be reported several times over: a port's failure by the kernel and by each
 * liblnd NI on that port, a reject by a log and by a capture. It should count once.
 */
#ifndef MODEL_ECHO_H
#define MODEL_ECHO_H

#include "util/table.h"

#include <lnd/event.h>

/* An empty table of recent happenings, to be freed with table_clear(). */
struct table echoes_table(void);

/* Whether another reporter has just told of @ev, as many times as its own now has. */
bool event_is_echo(struct table *echoes, const struct lnd_event *ev, uint64_t now);

#endif
