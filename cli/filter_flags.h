/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
#ifndef CLI_FILTER_FLAGS_H
#define CLI_FILTER_FLAGS_H

#include "model/filter.h"

#include <argp.h>

/*
 * An argp child for --device (-d), --nid (-n), --event (-e) and --exclude (-x). At ARGP_KEY_INIT,
 * point its state->child_inputs[] entry at a zeroed struct event_filter.
 */
extern const struct argp filter_flags;

/* The argument of --since or --until, since the epoch. It exits if @text is no time. */
uint64_t option_time(const char *flag, const char *text);

#endif
