/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What this process may do with BPF. */
#ifndef LOADER_SYSTEM_RIGHTS_H
#define LOADER_SYSTEM_RIGHTS_H

#include <lnd/base.h>

struct rights {
	bool admin;   /* CAP_SYS_ADMIN, which includes the next two */
	bool bpf;     /* CAP_BPF */
	bool perfmon; /* CAP_PERFMON */
	long perf_paranoia;
	char lockdown[24]; /* "none", "integrity" or "confidentiality"; "" if the kernel has none */
};

void rights_read(struct rights *out);

/* Returns 0, or -EPERM with what is missing and how to get it. */
int rights_allow_tracing(const struct rights *rights, struct lnd_error *why);

#endif
