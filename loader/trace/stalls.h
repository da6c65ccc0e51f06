/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Tells when the messages between an NI and a peer NI stop moving, and when that is over. */
#ifndef LOADER_TRACE_LNET_STALLS_H
#define LOADER_TRACE_LNET_STALLS_H

#include "loader/trace/emitter.h"
#include "loader/trace/flights.h"
#include "loader/trace/inventory.h"

#define WALK_PERIOD (250 * LND_MSEC)
/* Counted in walks, so that a pause of the whole machine is no stall. */
#define STALL_WALKS 4

struct stalls {
	struct table all;
	struct inventory *inventory;
	struct emitter *out;
};

void stalls_init(struct stalls *stalls, struct inventory *inventory, struct emitter *out);
void stalls_free(struct stalls *stalls);

/* After each walk. */
void stalls_judge(struct stalls *stalls, struct flights *flights, uint64_t now);

/* End them all, with @detail as the reason, because they can be followed no longer. */
void stalls_abandon(struct stalls *stalls, const char *detail, uint64_t now);

#endif
