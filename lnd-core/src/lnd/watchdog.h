/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* A connection's timeouts, keepalives and probes. */
#ifndef CORE_WATCHDOG_H
#define CORE_WATCHDOG_H

#include "conn.h"

void conn_watchdog(struct timer *timer);
uint64_t connect_timeout(const struct lnd_node *node);

#endif
