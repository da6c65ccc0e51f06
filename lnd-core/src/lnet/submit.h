/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Work that other threads hand to a node. */
#ifndef CORE_SUBMIT_H
#define CORE_SUBMIT_H

#include "lnd-core/src/lnd/node.h"

static inline bool has_submitted_work(struct lnd_node *node)
{
	return atomic_load(&node->submitted) != NULL;
}

/* Run what there is now, and not what that submits. Returns how much it was. */
int submitted_work_run(struct lnd_node *node);
/* Run all that is left. Afterwards no thread that submitted any of it touches the node. */
void submitted_work_finish(struct lnd_node *node);

#endif
