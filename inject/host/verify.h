/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Whether the kernel's NIs went down under a fault, and came back after it. It only judges. */
#ifndef INJECT_HOST_VERIFY_H
#define INJECT_HOST_VERIFY_H

#include "inject/host/fault.h"
#include "loader/system/lnet.h"
#include "model/nid.h"

enum ni_verdict {
	NI_RECOVERED,
	NI_NOT_KNOWN,  /* its state shows nothing of what the fault did */
	NI_BACK_EARLY, /* before the undo */
	NI_NEVER_DOWN,
	NI_STAYED_DOWN,
	NI_WAS_DOWN, /* before the fault */
};

struct ni_watch {
	lnd_nid_t nid;
	bool was_up;
	bool up;
	bool present;
	bool unread;	/* the last sample failed */
	enum tri fatal; /* only lnetctl tells */
	enum ni_trouble trouble;
	uint64_t down_ns;    /* when it was first seen down, or 0 */
	uint64_t up_ns;	     /* when it was last seen to come up, or 0 */
	uint64_t back_ns;    /* when it was first seen up after going down, or 0 */
	uint64_t cleared_ns; /* when it was first seen down without its fatal flag, or 0 */
};

void ni_watch_init(struct ni_watch *watch, lnd_nid_t nid, const struct snapshot *before);

/* Take in a sample, or NULL for one that failed. Returns whether the NI went down or came up. */
bool ni_watch_update(struct ni_watch *watch, const struct snapshot *sample, uint64_t now_ns);

/* When a fault of @kind was first seen to have lost its hold on the NI, or 0. */
uint64_t ni_watch_released_ns(const struct ni_watch *watch, enum lnd_fault_kind kind);

/* @held_ns is the last time at which the fault is known to have been in force. */
enum ni_verdict ni_watch_verdict(const struct ni_watch *watch, enum lnd_fault_kind kind,
				 uint64_t held_ns);
const char *ni_verdict_name(enum ni_verdict verdict);
bool ni_verdict_passes(enum ni_verdict verdict);

struct ni_remedy {
	char command[64 + NID_CHARS];
};

/* What brings up an NI that has only kept its status; else an empty command. */
struct ni_remedy ni_watch_remedy(const struct ni_watch *watch);

#endif
