/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Turns ko2iblnd's messages about failed work requests into events. */
#ifndef LOADER_TRACE_COMPLETIONS_H
#define LOADER_TRACE_COMPLETIONS_H

#include "bpf/records.h"
#include "loader/trace/emitter.h"
#include "loader/trace/inventory.h"
#include "util/table.h"

struct completions {
	const struct inventory *inventory;
	struct emitter *out;
	struct table recent;
};

void completions_init(struct completions *completions, const struct inventory *inventory,
		      struct emitter *out);
void completions_free(struct completions *completions);

/*
 * One broken connection fails all of its requests. So only the first of a sort is told at once,
 * and a flush tells how many more there were. Other messages are passed over.
 */
void completions_take(struct completions *completions, const struct message_record *record);
void completions_flush(struct completions *completions);

#endif
