/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Running one program under the preload, which needs no rights and touches nothing else. */
#ifndef INJECT_HOST_LAUNCH_H
#define INJECT_HOST_LAUNCH_H

#include "inject/host/fault.h"

struct launch {
	char *const *argv;
	uint64_t after_ns;				      /* from when it opens the device */
	void (*event)(void *ctx, const struct lnd_event *ev); /* fault-start and fault-end */
	void *ctx;

	int wait_status;
	bool opened; /* whether it ever opened the device through the preload */
};

/*
 * Run the program to its end, passing on the signals that would end this process. @fault has been
 * aimed, and stays pending if it never began. Returns 0, or -errno if the program did not start.
 */
int launch_run(struct launch *launch, struct host_fault *fault, struct lnd_error *why);

#endif
