/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* How much a finding matters. */
#ifndef MODEL_SEVERITY_H
#define MODEL_SEVERITY_H

enum severity { SEVERITY_INFO, SEVERITY_WARNING, SEVERITY_ERROR, SEVERITIES };

/* "info", "warning" or "error". */
const char *severity_name(enum severity severity);

#endif
