// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "inject/drill/node/node.h"

#include "inject/drill/hosts.h"

static void look_at_local(struct member *member, size_t first, size_t end, struct ni_look *looks)
{
	for (size_t rail = first; rail < end; rail++) {
		struct lnd_ni_info info = { .sz = sizeof(info) };
		bool exists =
			member->party.node && !lnd_ni_inspect(member->party.node, rail, &info);

		looks[rail] = (struct ni_look){ exists && info.up, exists, .health = info.health };
	}
}

const struct node_ops node_ops[] = {
	[DRILL_NODE_LOCAL] = { .is_in_process = true,
			       .is_in_reach = true,
			       .open = member_open,
			       .look = look_at_local },
	[DRILL_NODE_EXTERNAL] = { 0 },
	[DRILL_NODE_KERNEL] = { .is_in_reach = true, .has_agent = true, .look = host_look },
	[DRILL_NODE_MACHINE] = { .is_in_reach = true, .has_agent = true },
};
