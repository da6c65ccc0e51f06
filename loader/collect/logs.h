/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* This host's logs, with dates, for a bundle. */
#ifndef LOADER_COLLECT_LOGS_H
#define LOADER_COLLECT_LOGS_H

#include <stdio.h>

/* The kernel's since boot, and what starting LNet printed. Reading them leaves them as they are. */
void answer_logs(FILE *out);

/* This empties LNet's debug buffer. */
void answer_debug_log(FILE *out);

#endif
