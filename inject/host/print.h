/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What inject prints besides events: who is hit, the verdicts, and an active fault. */
#ifndef INJECT_HOST_PRINT_H
#define INJECT_HOST_PRINT_H

#include "inject/host/course.h"
#include "util/json.h"

struct json_object *inject_impact_json(const struct host_fault *fault, const struct impact *impact);
void inject_print_impact(const struct host_fault *fault, const struct impact *impact, bool json);
void inject_print_verdicts(const struct course *course, bool json);
void inject_print_active(const struct host_fault *fault, bool cleared, bool json);

#endif
