/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Which peers have series of their own, where not all may. */
#ifndef REPORT_METRICS_LISTING_H
#define REPORT_METRICS_LISTING_H

#include "model/model.h"

/* A peer takes the place of a listed one only if its trouble is of a worse rank. */
void peers_list_worst(struct model *model);

#endif
