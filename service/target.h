/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The far end of `bench` and of a drill's traffic. service/remote.h is the near end. */
#ifndef SERVICE_TARGET_H
#define SERVICE_TARGET_H

#include <lnd/lnd.h>

struct target;

struct target_totals {
	uint64_t puts, gets, bytes;
	uint64_t checked, corrupt, duplicated; /* of the PUTs in checked streams */
};

/* Start serving on @node. Returns 0, -ENOMEM or the transport's error. */
int target_new(struct lnd_node *node, struct target **out, struct lnd_error *why);

const struct target_totals *target_totals(const struct target *target);

/* Free its node first. NULL is fine. */
void target_free(struct target *target);

#endif
