/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Turns the record of an NI or a peer NI that LNet has blamed into its fall in health. */
#ifndef LOADER_TRACE_HEALTH_H
#define LOADER_TRACE_HEALTH_H

#include "loader/trace/nis.h"

void health_take(struct nis *nis, const struct health_record *record);

#endif
