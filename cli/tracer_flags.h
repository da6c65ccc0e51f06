/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
#ifndef CLI_TRACER_FLAGS_H
#define CLI_TRACER_FLAGS_H

#include "cli/command.h"
#include "loader/trace/tracer.h"

/*
 * An argp child for --pid (-p), --program, --all-processes (-a), --stats, --ops, --no-kernel,
 * --pin, --no-pin, --wait, --btf and --buffer. At ARGP_KEY_INIT, point its state->child_inputs[]
 * entry at a struct tracer_opts that holds the command's defaults.
 */
extern const struct argp tracer_flags;

/* Say which events will go unseen, for want of a hook. */
void tracer_warn_of_gaps(const struct tracer *tracer);

/* tracer_open(), saying why not, or which events will go unseen. Returns an enum status. */
int tracer_open_or_explain(const struct tracer_opts *opts, struct tracer **out);

#endif
