/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Driving a node. */
#ifndef CORE_LOOP_H
#define CORE_LOOP_H

#include "lnd-core/src/lnd/node.h"

/* Choose connections for marked peers, and post on marked connections. */
void node_settle(struct lnd_node *node);

/* Poll and arm until there is nothing to do, for a transport with virtual time. */
void node_drive(void *arg);

#endif
