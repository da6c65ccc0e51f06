// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "inject/drill/node/node.h"

#include "loader/system/lnet.h"
#include "loader/system/rdma.h"
#include "model/nid.h"

#include <errno.h>

static void look_at_local(struct member *member, size_t first, size_t end, struct ni_look *looks)
{
	for (size_t rail = first; rail < end; rail++) {
		struct lnd_ni_info info = { .sz = sizeof(info) };
		bool exists =
			member->party.node && !lnd_ni_inspect(member->party.node, rail, &info);

		looks[rail] = (struct ni_look){ exists && info.up, exists, info.health };
	}
}

static void check_kernel(struct member *member)
{
	if (!kernel_lnet_is_loaded())
		run_fail(member->run, -EOPNOTSUPP, "%s is this host's LNet, which is not loaded",
			 member->spec->name);
}

static void look_at_kernel(struct member *member, size_t first, size_t end, struct ni_look *looks)
{
	struct run *run = member->run;
	struct snapshot kernel = { 0 };
	struct lnd_error why;

	if (rdma_ports_read(&kernel.ports, &why) || kernel_nis_read(true, &kernel, &why))
		run_fail(run, -EOPNOTSUPP, "%s", why.text);
	for (size_t rail = first; rail < end && !run->error; rail++) {
		lnd_nid_t nid = member_nid(member, rail);
		const struct ni_state *ni = snapshot_ni(&kernel, nid);

		if (!ni)
			run_fail(run, -EOPNOTSUPP, "this host's LNet has no NI %s",
				 nid_str(nid).text);
		else if (ni_is_usable(ni) == TRI_UNKNOWN)
			run_fail(run, -EOPNOTSUPP,
				 "cannot tell whether %s has a link; see 'lndtrace doctor'",
				 nid_str(nid).text);
		else
			looks[rail] = (struct ni_look){ ni_is_usable(ni) == TRI_TRUE,
							ni->health.known, ni->health.value };
	}
	snapshot_free(&kernel);
}

const struct node_ops node_ops[] = {
	[DRILL_NODE_LOCAL] = { .is_in_process = true,
			       .is_in_reach = true,
			       .open = member_open,
			       .look = look_at_local },
	[DRILL_NODE_EXTERNAL] = { 0 },
	[DRILL_NODE_KERNEL] = { .is_in_reach = true,
				.is_traced = true,
				.check = check_kernel,
				.look = look_at_kernel },
};
