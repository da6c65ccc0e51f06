/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The interface of the lndtrace_inject module, for it, lndtrace and the BPF programs. */
#ifndef LNDTRACE_INJECT_H
#define LNDTRACE_INJECT_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define LNDTRACE_INJECT_NAME "lndtrace_inject"

/*
 * The element of a struct ib_event is as wide as a pointer, and a port's number fills only its
 * first 32 bits. In a faked event the next 32 hold this, and the kernel copies them to its clients.
 */
#define LNDTRACE_INJECT_MARK 0x6c6e6421U

#define LNDTRACE_INJECT_MAX_MS	      600000U
#define LNDTRACE_INJECT_MIN_PERIOD_MS 10U
#define LNDTRACE_INJECT_MAX_FAULTS    64U

enum lndtrace_fault_kind {
	/* These last. */
	LNDTRACE_PORT_ERR = 1,
	LNDTRACE_DEVICE_FATAL,
	LNDTRACE_FLAP,
	/* These are one event. */
	LNDTRACE_PORT_ACTIVE,
	LNDTRACE_LID_CHANGE,
	LNDTRACE_PKEY_CHANGE,
	LNDTRACE_SM_CHANGE,
	LNDTRACE_CLIENT_REREGISTER,
};

struct lndtrace_fault {
	char device[64];
	__u32 kind;
	__u32 port;	   /* 0 for device-fatal, and only for that */
	__u32 duration_ms; /* of one that lasts */
	__u32 period_ms;   /* between the events of a flap */
	__u64 id;	   /* set by the module, as is the next */
	__u64 start_ns;	   /* on CLOCK_MONOTONIC */
};

/* EINVAL, ENODEV, ENXIO (no such port), ENETDOWN (port-active, but it is not) or ENOSPC. */
#define LNDTRACE_INJECT_START _IOWR(0xb9, 0x40, struct lndtrace_fault)
/* Get the active fault with the lowest id from @id up; or ENOENT. */
#define LNDTRACE_INJECT_NEXT _IOWR(0xb9, 0x41, struct lndtrace_fault)
/* Undo fault @id now; or ENOENT. */
#define LNDTRACE_INJECT_END _IOWR(0xb9, 0x42, struct lndtrace_fault)

#endif
