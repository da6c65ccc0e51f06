/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What can be known of a tracer's options and of the machine before anything is loaded. */
#ifndef LOADER_TRACE_PREFLIGHT_H
#define LOADER_TRACE_PREFLIGHT_H

#include "loader/system/rights.h"
#include "loader/trace/tracer.h"

bool traces_processes(const struct tracer_opts *opts);
bool traces_kernel(const struct tracer_opts *opts);

/* Returns 0, or an error as tracer_open() does. */
int preflight(const struct tracer_opts *opts, const struct rights *rights, struct lnd_error *why);

#endif
