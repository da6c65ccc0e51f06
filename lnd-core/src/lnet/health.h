/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Health values, and the pings that restore them. */
#ifndef CORE_HEALTH_H
#define CORE_HEALTH_H

#include "peer.h"

void health_blame(struct link *link, enum blame blame, const char *cause);
void health_raise_local(struct ni *ni);
void health_raise_remote(struct link *link);
void recovery_start(struct link *link, uint64_t delay);
void recovery_of_link(struct timer *timer);
void recovery_of_ni(struct timer *timer);

#endif
