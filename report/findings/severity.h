/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* How a finding starts. */
#ifndef REPORT_FINDINGS_SEVERITY_H
#define REPORT_FINDINGS_SEVERITY_H

#include "model/severity.h"

#include <stdio.h>

/* Print the name and a colon, in colour on a terminal. */
void severity_print(FILE *out, enum severity severity);

#endif
