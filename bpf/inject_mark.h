/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* How the hooks tell a faked event. The lndtrace_inject module is built with this file too. */
#ifndef BPF_INJECT_MARK_H
#define BPF_INJECT_MARK_H

#include <linux/types.h>

/*
 * The element of a struct ib_event is as wide as a pointer, and a port's number fills only its
 * first 32 bits. In an event that is faked through ib_dispatch_event(), the next 32 hold this.
 * A queue pair fills the element, so its faked event has this in the padding after the code.
 */
#define LNDTRACE_INJECT_MARK 0x6c6e6421U

/*
 * The module calls handlers itself, which no hook sees. So it first dispatches a GID change on
 * port 0, with this for an element. The RDMA core passes no driver's GID change on, and the hook
 * on ib_dispatch_event() is in place even before the module is loaded.
 */
struct lndtrace_notice {
	__u32 no_port;
	__u16 port;
	__u8 code;
	__u8 mark;
};

#define LNDTRACE_NOTICE_MARK 0x6c

#endif
