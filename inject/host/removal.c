// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Removing a Soft-RoCE device, and adding it again. */
#include "inject/host/holders.h"
#include "inject/host/nldev.h"
#include "inject/host/real.h"

#include <errno.h>
#include <net/if.h>
#include <stdio.h>
#include <string.h>

static int check(const struct host_fault *fault, struct lnd_error *why)
{
	struct holders holders;
	char pid[32] = "the kernel";
	int err;

	if (!nldev_is_rxe(fault->device))
		return lnd_fail(why, -EOPNOTSUPP,
				"only Soft-RoCE devices can be removed and put back, and %s is not "
				"one; device-fatal works on any",
				fault->device);
	err = holders_read(fault->device, &holders, why);
	if (err || !holders.count)
		return err;
	if (holders.at->pid)
		snprintf(pid, sizeof(pid), "process %d", holders.at->pid);
	err = lnd_fail(why, -EBUSY,
		       "%s is held by %s (%s)%s, and removing it would hang until they let go; "
		       "stop them first",
		       fault->device, holders.at->name, pid,
		       holders.count > 1 ? " and others" : "");
	holders_free(&holders);
	return err;
}

static int apply(const struct real_record *record, struct lnd_error *why)
{
	int err = nldev_delete(record->fault.device);

	if (err)
		return lnd_fail(why, -EIO, "cannot remove %s: %s", record->fault.device,
				strerror(-err));
	return 0;
}

static int undo(struct real_record *record, struct lnd_error *why)
{
	const struct host_fault *fault = &record->fault;
	int err;

	if (nldev_is_rxe(fault->device) || !if_nametoindex(fault->netdev))
		return 0;
	err = nldev_add_rxe(fault->device, fault->netdev);
	if (err)
		return lnd_fail(why, -EIO, "cannot add %s to %s again: %s", fault->device,
				fault->netdev, strerror(-err));
	return 0;
}

const struct real_ops removal_ops = { .check = check, .apply = apply, .undo = undo };
