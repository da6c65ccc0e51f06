/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What "doctor" prints. */
#ifndef REPORT_FINDINGS_DOCTOR_H
#define REPORT_FINDINGS_DOCTOR_H

#include "diagnose/doctor/checkup.h"
#include "model/hook.h"

#include <stdio.h>

void checkup_print(FILE *out, const struct checkup_result *result);
void checkup_print_json(FILE *out, const struct checkup_result *result);

void hook_print_heading(FILE *out);
void hook_print(FILE *out, const struct hook_status *hook);
void hook_print_json(FILE *out, const struct hook_status *hook);

#endif
