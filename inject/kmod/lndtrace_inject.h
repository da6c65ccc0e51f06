/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The interface of the lndtrace_inject module, for it and lndtrace. */
#ifndef LNDTRACE_INJECT_H
#define LNDTRACE_INJECT_H

#include <linux/ioctl.h>
#include <linux/types.h>

#ifdef __KERNEL__
#include <linux/string.h>
#else
#include <string.h>
#endif

#define LNDTRACE_INJECT_NAME "lndtrace_inject"
#define LNDTRACE_LND	     "ko2iblnd"

#define LNDTRACE_INJECT_MAX_MS		600000U
#define LNDTRACE_INJECT_MIN_PERIOD_MS	10U
#define LNDTRACE_INJECT_MAX_FAULTS	64U
#define LNDTRACE_INJECT_MAX_CONNECTIONS (1U << 20)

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
	/* These hit only ko2iblnd. The first two take an instant, and the others last. */
	LNDTRACE_QP_ERROR,
	LNDTRACE_DISCONNECT,
	LNDTRACE_REJECT,
	LNDTRACE_HOLD_COMPLETIONS,
};

/* What a reject can give, by o2ib's numbers. */
enum lndtrace_reason {
	LNDTRACE_NO_RESOURCES = 2,
	LNDTRACE_FATAL = 3,
	LNDTRACE_STALE = 5,
	LNDTRACE_MAX_FRAGS = 6,
	LNDTRACE_QUEUE_DEPTH = 7,
	LNDTRACE_TOO_EARLY = 9,
};

static inline int lndtrace_can_reject(__u32 reason)
{
	return reason == LNDTRACE_NO_RESOURCES || reason == LNDTRACE_FATAL ||
	       reason == LNDTRACE_STALE || reason == LNDTRACE_MAX_FRAGS ||
	       reason == LNDTRACE_QUEUE_DEPTH || reason == LNDTRACE_TOO_EARLY;
}

/* By the numbers that 'rdma resource show cm_id' gives. */
struct lndtrace_connection {
	__u32 cm_id;
	__u32 qp;
};

#define LNDTRACE_REACH_IPOIB 1U

/* Its size is part of each command, so a tool and a module that differ on it get ENOTTY. */
struct lndtrace_fault {
	char device[64];
	__u32 kind;
	__u32 port;	   /* 0 for device-fatal, and only for that */
	__u32 duration_ms; /* of one that lasts */
	__u32 period_ms;   /* between the events of a flap */
	__u64 id;	   /* set by the module, as is the next */
	__u64 start_ns;	   /* on CLOCK_MONOTONIC */
	__u64 flags;

	/* Only for those that hit ko2iblnd. */
	__u64 peer;	   /* an o2ib NID, or 0 for all */
	__u64 connections; /* the address of an array of those that it has now */
	__u32 connection_count;
	__u32 reason;
	__u64 hits; /* set by the module once it is over */
};

#define LNDTRACE_OWNER_CHARS 56
#define LNDTRACE_MAX_OWNERS  32

/* Who has an event handler on a device: modules, or the functions of what is built in. */
struct lndtrace_handlers {
	char device[64];
	__u32 count;
	char owners[LNDTRACE_MAX_OWNERS][LNDTRACE_OWNER_CHARS];
};

/*
 * Whether a faked event is kept from @owner, in whose hands it would have real effects. IPoIB drops
 * its carrier, paths and multicast groups. The core forgets the subnet manager's address and those
 * same groups, and leaves it to IPoIB to join again. Omni-Path's VNIC drops its carrier too, and is
 * always spared, since no guard knows its interfaces.
 */
static inline int lndtrace_spares(const char *owner, __u64 flags)
{
	if (!strcmp(owner, "opa_vnic") || !strcmp(owner, "opa_vnic_event"))
		return 1;
	return !(flags & LNDTRACE_REACH_IPOIB) &&
	       (!strcmp(owner, "ib_ipoib") || !strcmp(owner, "ipoib_event") ||
		!strcmp(owner, "ib_core") || !strcmp(owner, "ib_sa_event") ||
		!strcmp(owner, "mcast_event_handler"));
}

/*
 * EINVAL, ENODEV, ENXIO (no such port), ENETDOWN (port-active, but it is not), ENOSPC, or EUNATCH
 * (ko2iblnd cannot be probed).
 */
#define LNDTRACE_INJECT_START _IOWR(0xb9, 0x40, struct lndtrace_fault)
/* Get the active fault with the lowest id from @id up; or ENOENT. */
#define LNDTRACE_INJECT_NEXT _IOWR(0xb9, 0x41, struct lndtrace_fault)
/* Undo fault @id now; or ENOENT. */
#define LNDTRACE_INJECT_END _IOWR(0xb9, 0x42, struct lndtrace_fault)
/* Fill in the rest for @device; or EINVAL, ENODEV or E2BIG. */
#define LNDTRACE_INJECT_HANDLERS _IOWR(0xb9, 0x43, struct lndtrace_handlers)
/* Get fault @id on ko2iblnd, if it is one of the latest to have lasted and ended; or ENOENT. */
#define LNDTRACE_INJECT_ENDED _IOWR(0xb9, 0x44, struct lndtrace_fault)

#endif
