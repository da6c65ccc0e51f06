/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What decides whether a machine is fit for tracing and for RDMA. */
#ifndef MODEL_MACHINE_H
#define MODEL_MACHINE_H

#include "model/snapshot.h"

#include <sys/utsname.h>

/* An error's text is empty if there was none. */
struct machine {
	struct utsname system;
	enum tri ring_buffer; /* BPF's; finding out takes CAP_BPF */
	bool kprobes, uprobes, kernel_btf;
	bool ib_core, ib_core_btf, rdma_core, rdma_cm;
	bool admin;		       /* CAP_SYS_ADMIN */
	struct lnd_error rights_error; /* why it may not trace, lockdown aside */
	char lockdown[24];
	uint64_t locked_memory; /* the limit; UINT64_MAX for none */

	bool lnet_loaded;
	enum tri logs_neterror;
	struct snapshot snapshot;
	struct lnd_error ports_error, lnet_error;
};

#endif
