/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The names of the ways in which a work request fails. */
#ifndef MODEL_COMPLETION_H
#define MODEL_COMPLETION_H

#include <stdint.h>

/* An event's cause for @status, which is numbered as enum ib_wc_status. */
const char *completion_cause(uint32_t status);

#endif
