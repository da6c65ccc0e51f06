/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Whether a machine is fit for tracing and for RDMA, and the fix where it is not. */
#ifndef DIAGNOSE_DOCTOR_CHECKUP_H
#define DIAGNOSE_DOCTOR_CHECKUP_H

#include "model/machine.h"

enum checkup_status {
	CHECKUP_OK,
	CHECKUP_NOTE,	 /* it works, with a limit */
	CHECKUP_PROBLEM, /* something does not */
};

struct checkup_result {
	const char *check;
	enum checkup_status status;
	const char *detail;
	const char *fix; /* NULL if there is nothing to do */
};

typedef void (*checkup_sink)(const struct checkup_result *result, void *context);

void checkup_run(const struct machine *machine, checkup_sink sink, void *context);

/* Report an error that reads "cause; remedy". */
void checkup_report_error(const char *check, enum checkup_status status,
			  const struct lnd_error *why, checkup_sink sink, void *context);

#endif
