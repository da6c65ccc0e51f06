/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* How much a finding matters. */
#ifndef MODEL_SEVERITY_H
#define MODEL_SEVERITY_H

#include <stdio.h>

enum severity { SEVERITY_INFO, SEVERITY_WARNING, SEVERITY_ERROR, SEVERITIES };

/* "info", "warning" or "error". */
const char *severity_name(enum severity severity);

/* Print the name and a colon, in colour on a terminal. */
void severity_print(FILE *out, enum severity severity);

#endif
