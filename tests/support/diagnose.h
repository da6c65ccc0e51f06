/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Runs bytes through every step of `lndtrace explain`. */
#ifndef TESTS_SUPPORT_DIAGNOSE_H
#define TESTS_SUPPORT_DIAGNOSE_H

#include "diagnose/explain/explain.h"
#include "readers/source.h"

struct diagnosed {
	int err;
	struct source_totals totals;
	char findings[1024]; /* "error wrong-nid, info race" */
};

/* Aborts if a finding lacks its evidence or its words. */
struct diagnosed diagnose_bytes(const void *data, size_t size);

#endif
