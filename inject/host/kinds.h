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
	const char *victim; /* what one in the kernel's LNet counts as a hit; else NULL */
};

/* Never NULL: a kind that no way has gets an empty row. */
const struct host_kind *host_kind_of(enum lnd_fault_kind kind);

enum lnd_fault_kind host_kind_from_module(uint32_t module_kind);

/* The settings of an aimed fault as the kernel takes them. The first two are 0 if it has none. */
uint32_t host_fault_reason(const struct host_fault *fault);
uint32_t host_fault_health_error(const struct host_fault *fault);

/* Of a fault by LNet's rules: whether it acts on what is sent, and not on what arrives. */
static inline bool host_fault_acts_on_sends(const struct host_fault *fault)
{
	return fault->kind == LND_FAULT_DELAY || host_fault_health_error(fault);
}
uint32_t host_fault_one_in(const struct host_fault *fault);

/* Say that there is no NI for @fault to hit. Returns -ENODEV. */
int host_fault_lacks_ni(const struct host_fault *fault, struct lnd_error *why);

#endif
