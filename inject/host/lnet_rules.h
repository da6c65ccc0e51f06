/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * LNet's own rules for dropping and delaying messages. It deletes them only by source and
 * destination, whoever added them, and never by itself. Errors are -errno.
 */
#ifndef INJECT_HOST_LNET_RULES_H
#define INJECT_HOST_LNET_RULES_H

#include "inject/host/fault.h"
#include "loader/system/lnet_ioctl.h"
#include "model/snapshot.h"

/* As the ioctl has it from Lustre 2.13. */
struct lnet_rule {
	lnd_nid_t source, destination, local;
	uint64_t portals;
	uint32_t types, padding;
	uint32_t one_in, interval;
	uint32_t detail; /* a mask of health errors, or the delay in seconds */
	uint32_t flags;
	uint64_t unused[5];
	uint64_t mark; /* ours, in room that LNet keeps and gives back unread */
};

struct lnet_rules {
	struct lnet_rule *at; /* to be freed, even after an error */
	size_t count;
};

/* As lnet_device_open(), for the calls here. */
int lnet_rules_open(struct lnet_device *device);

/* The rules that make @fault on a node with these ports, NIs and routes. It does no I/O. */
int lnet_rules_plan(const struct host_fault *fault, const struct snapshot *node,
		    struct lnet_rules *plan, struct lnd_error *why);

/* -EBUSY if LNet has a rule that undoing @plan would delete. */
int lnet_rules_check(const struct lnet_device *device, const struct host_fault *fault,
		     const struct lnet_rules *plan, struct lnd_error *why);

int lnet_rules_add(const struct lnet_device *device, const struct host_fault *fault,
		   const struct lnet_rules *plan, struct lnd_error *why);

/* Delete what there is of @fault's rules, and give it their hits. Others' rules stay. */
int lnet_rules_delete(const struct lnet_device *device, struct host_fault *fault,
		      struct lnd_error *why);

#endif
