// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "inject/host/connections.h"

#include "inject/host/nldev.h"
#include "model/nid.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct search {
	const struct host_fault *fault;
	struct connections *found;
};

static int add(void *ctx, const struct nldev_connection *one)
{
	const struct search *search = ctx;
	struct connections *found = search->found;
	lnd_nid_t peer = search->fault->peer;
	struct lndtrace_connection *more;

	if (strcmp(one->module, LNDTRACE_LND) != 0 || one->port != search->fault->port ||
	    (peer && one->peer_ipv4 != nid_ipv4(peer)))
		return 0;
	more = reallocarray(found->at, found->count + 1, sizeof(*more));
	if (!more)
		return -ENOMEM;
	found->at = more;
	more[found->count++] = (struct lndtrace_connection){ one->id, one->qp };
	return 0;
}

int connections_read(const struct host_fault *fault, struct connections *out, struct lnd_error *why)
{
	int err;

	*out = (struct connections){ 0 };
	err = nldev_each_connection(fault->device, add, &(struct search){ fault, out });
	if (!err)
		return 0;
	free(out->at);
	*out = (struct connections){ 0 };
	return lnd_fail(why, -EIO, "cannot list the connections on %s: %s", fault->device,
			strerror(-err));
}
