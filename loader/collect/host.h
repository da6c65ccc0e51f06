/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* All that a bundle holds of this host. */
#ifndef LOADER_COLLECT_HOST_H
#define LOADER_COLLECT_HOST_H

#include <stdbool.h>
#include <stdio.h>

/* Print it as JSON lines. Nothing on the host changes, unless @debug_log is set. */
void answer_host(FILE *out, bool debug_log);

#endif
