/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Reads the kernel's histograms of PUTs and GETs, and tells how they grew. */
#ifndef LOADER_TRACE_OPS_H
#define LOADER_TRACE_OPS_H

#include "bpf/records.h"
#include "loader/trace/emitter.h"

struct op_series {
	struct op_key key;
	struct op_totals totals;
};

/* Set @fd and @out; leave the rest zero. */
struct ops {
	int fd;
	struct emitter *out;
	struct op_series *series; /* as last read */
	size_t count;
};

/* Emit a copy of @subject for each figure that grew since @before, which becomes @totals. */
void ops_tell_growth(struct emitter *out, const struct lnd_event *subject, struct op_totals *before,
		     const struct op_totals *totals);

void ops_report(struct ops *ops);

/* Report on a process that has ended, and free its place in the map. */
void ops_forget(struct ops *ops, uint32_t pid);

void ops_free(struct ops *ops);

#endif
