/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * Tells when the routes of the kernel's LNet go down and come up. With discovery on, LNet judges a
 * route at each send and logs only some changes, so its table has the last word where it is read.
 */
#ifndef LOADER_TRACE_ROUTES_H
#define LOADER_TRACE_ROUTES_H

#include "bpf/records.h"
#include "loader/trace/emitter.h"
#include "model/snapshot.h"
#include "util/table.h"

struct routes {
	struct emitter *out;
	struct table states;
	uint64_t readings; /* of the table; 0 while it cannot be read */
};

void routes_init(struct routes *routes, struct emitter *out);

/* Frees its memory, too. */
void routes_forget(struct routes *routes);

/* Returns whether @record is about a route, so that the table is worth reading again. */
bool routes_take_message(struct routes *routes, const struct message_record *record);

/* Every route that there is now; NULL if they cannot be read. */
void routes_take_table(struct routes *routes, const struct snapshot *lnet, uint64_t now);

#endif
