/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* A graceful close. */
#ifndef CORE_CLOSURE_H
#define CORE_CLOSURE_H

#include "lnd-core/src/lnd/node.h"

/* Listen for peers' goodbyes. Returns 0 or -ENOMEM. */
int closure_init(struct lnd_node *node);
/* End the one in progress, if any, with @status. */
void closure_end(struct lnd_node *node, int status);

#endif
