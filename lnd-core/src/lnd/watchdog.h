/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* A connection's timeouts, keepalives and probes. */
#ifndef CORE_WATCHDOG_H
#define CORE_WATCHDOG_H

#include "conn.h"

void conn_watchdog(struct timer *timer);
uint64_t connect_timeout(const struct lnd_node *node);

/* Whether @when has come. If not, *@next is no later than it. */
static inline bool is_due(const struct conn *conn, uint64_t when, uint64_t *next)
{
	if (when > conn->node->now)
		*next = MIN(*next, when);
	return when <= conn->node->now;
}

#endif
