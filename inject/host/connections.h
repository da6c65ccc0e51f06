/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The connections of the kernel's LND that a fault is aimed at. */
#ifndef INJECT_HOST_CONNECTIONS_H
#define INJECT_HOST_CONNECTIONS_H

#include "inject/host/fault.h"
#include "inject/kmod/lndtrace_inject.h"

struct connections {
	struct lndtrace_connection *at;
	size_t count;
};

/* Returns 0, with @out->at to be freed, or -errno. */
int connections_read(const struct host_fault *fault, struct connections *out,
		     struct lnd_error *why);

#endif
