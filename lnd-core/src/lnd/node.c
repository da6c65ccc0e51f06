// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "node.h"

#include "report.h"

/* Events first, so that a user hears why before hearing what failed. */
void node_run_callbacks(struct lnd_node *node)
{
	while (node->due & (DUE_EVENTS | DUE_CALLBACKS)) {
		struct callback *callback;

		if (unlikely(node->due & DUE_EVENTS)) {
			report_to_handlers(node);
			if (!(node->due & DUE_CALLBACKS))
				return;
		}
		callback = list_first(&node->callbacks, struct callback, entry);
		if (callback->entry.next == &node->callbacks)
			node->due &= ~DUE_CALLBACKS;
		list_unlink(&callback->entry);
		callback->run(node, callback);
	}
}
