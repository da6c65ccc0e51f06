/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The counters that a node reports each second while someone listens. */
#ifndef CORE_STATS_H
#define CORE_STATS_H

#include "lnd-core/src/base/timer.h"

/* Reports ni-stats and conn-stats. */
void report_stats(struct timer *timer);

#endif
