/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* How each way in makes each fault. */
#ifndef INJECT_HOST_KINDS_H
#define INJECT_HOST_KINDS_H

#include "inject/host/fault.h"

struct real_ops;

struct host_kind {
	enum lnd_fault_kind kind;
	uint32_t module_kind;	     /* enum lndtrace_fault_kind, or 0 */
	enum lnd_async_code event;   /* the preload's first, or 0 */
	const struct real_ops *real; /* or NULL */
	bool lasts;
	bool whole_device;
};

/* Never NULL: a kind that no way has gets an empty row. */
const struct host_kind *host_kind_of(enum lnd_fault_kind kind);

enum lnd_fault_kind host_kind_from_module(uint32_t module_kind);

#endif
