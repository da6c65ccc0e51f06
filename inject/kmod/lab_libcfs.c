// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * For the lab, and never shipped: is called libcfs, and calls a look-alike of its debug log with
 * the formats that the tracer matches, about 192.0.2.2@o2ib. It prints nothing.
 *
 *   echo send|receive|rdma|register|other|route NUMBER >/sys/module/libcfs/parameters/say
 *
 * NUMBER is a status, or for a route whether it is up now.
 */
#include <linux/module.h>

#define PEER "192.0.2.2@o2ib"

static int libcfs_debug = -1, libcfs_subsystem_debug = -1;
module_param(libcfs_debug, int, 0644);
module_param(libcfs_subsystem_debug, int, 0644);

void libcfs_debug_msg(void *where, const char *format, ...);

__attribute__((noipa)) void libcfs_debug_msg(void *where, const char *format, ...)
{
	barrier();
}

static int say(const char *text, const struct kernel_param *parameter)
{
	char what[16];
	int number;

	if (sscanf(text, "%15s %d", what, &number) != 2)
		return -EINVAL;
	if (!strcmp(what, "send"))
		libcfs_debug_msg(NULL, "Tx -> %s cookie %#llx sending %d waiting %d: failed %d\n",
				 PEER, 77ULL, 1, 2, number);
	else if (!strcmp(what, "receive"))
		libcfs_debug_msg(NULL, "Rx from %s failed: %d\n", PEER, number);
	else if (!strcmp(what, "rdma"))
		libcfs_debug_msg(NULL, "RDMA (tx: %p) failed: %d\n", what, number);
	else if (!strcmp(what, "register"))
		libcfs_debug_msg(NULL, "FastReg failed: %d\n", number);
	else if (!strcmp(what, "route"))
		libcfs_debug_msg(NULL, "route to %s through %s has gone from %s to %s\n", "o2ib1",
				 PEER, number ? "down" : "up", number ? "up" : "down");
	else
		libcfs_debug_msg(NULL, "Rx from %s took %d\n", PEER, number);
	return 0;
}

static const struct kernel_param_ops say_ops = { .set = say };

module_param_cb(say, &say_ops, NULL, 0200);
MODULE_DESCRIPTION("A stand-in for Lustre's libcfs, for tests");
MODULE_LICENSE("Dual BSD/GPL");
