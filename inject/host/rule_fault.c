// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* drop and delay, as faults that a watchdog applies and undoes. */
#include "inject/host/lnet_rules.h"
#include "inject/host/real.h"
#include "loader/system/lnet.h"
#include "loader/system/rdma.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static int open_lnet(struct lnet_device *device, struct lnd_error *why)
{
	int err = lnet_rules_open(device);

	return err ? lnd_fail(why, -EIO, "cannot open /dev/lnet: %s", strerror(-err)) : 0;
}

static int make_plan(const struct host_fault *fault, struct lnet_rules *plan, struct lnd_error *why)
{
	struct snapshot node = { 0 };
	struct lnd_error failure;
	int err = rdma_ports_read(&node.ports, why);

	if (!err &&
	    (kernel_nis_read(false, &node, &failure) || kernel_routes_glance(&node, &failure)))
		err = lnd_fail(why, -EIO, "%s needs LNet's NIs and routes: %s",
			       host_fault_name(fault->kind), failure.text);
	err = err ?: lnet_rules_plan(fault, &node, plan, why);
	snapshot_free(&node);
	return err;
}

static int try_rules(const struct host_fault *fault, bool adds, struct lnd_error *why)
{
	struct lnet_device device = { .fd = -1 };
	struct lnet_rules plan = { 0 };
	int err = make_plan(fault, &plan, why) ?: open_lnet(&device, why);

	err = err ?: lnet_rules_check(&device, fault, &plan, why);
	if (!err && adds)
		err = lnet_rules_add(&device, fault, &plan, why);
	lnet_device_close(&device);
	free(plan.at);
	return err;
}

static int check(const struct host_fault *fault, struct lnd_error *why)
{
	return try_rules(fault, false, why);
}

static int apply(const struct real_record *record, struct lnd_error *why)
{
	return try_rules(&record->fault, true, why);
}

static int undo(struct real_record *record, struct lnd_error *why)
{
	struct lnet_device device;
	int err;

	if (!kernel_lnet_is_loaded())
		return 0;
	err = open_lnet(&device, why) ?: lnet_rules_delete(&device, &record->fault, why);
	lnet_device_close(&device);
	return err;
}

const struct real_ops rule_ops = { .check = check, .apply = apply, .undo = undo };
