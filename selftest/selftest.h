/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * Tries what lndtrace assumes of a kernel, a Lustre and an adapter. It loads no module, fakes no
 * event, changes no setting and sends nothing to another host.
 */
#ifndef SELFTEST_SELFTEST_H
#define SELFTEST_SELFTEST_H

#include "loader/trace/tracer.h"

#include <stdio.h>

/* Print the report. Returns 0, or -EINVAL, before any output, if @tracing's BTF file is wrong. */
int selftest_run(const struct tracer_opts *tracing, FILE *out, bool json, struct lnd_error *why);

#endif
