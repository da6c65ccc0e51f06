/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What the parts of the inject command share. */
#ifndef CLI_INJECT_H
#define CLI_INJECT_H

#include "inject/host/impact.h"
#include "inject/host/verify.h"

enum verifying { VERIFY_IF_POSSIBLE, VERIFY_ALWAYS, VERIFY_NEVER };

struct inject_request {
	struct host_fault fault;
	enum verifying verifying;
	uint64_t recover_ns;
	bool yes;
	bool force;
	bool dry_run;
	bool json;
};

/* Print the error, and return the exit status for it. */
int inject_fail(int err, const struct lnd_error *why);

/* These return an exit status. */
int inject_host_wide(struct inject_request *request);
int inject_list(bool clear, bool json);

void inject_print_impact(const struct inject_request *request, const struct impact *impact);

/* Returns whether no NI failed or was left in doubt. @held_ns is as for ni_watch_verdict(). */
bool inject_print_verdicts(const struct inject_request *request, const struct ni_watch *watches,
			   size_t count, uint64_t held_ns);

#endif
