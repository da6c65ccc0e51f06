/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* What doctor says of a host's NIs, peers, routes and router buffers. */
#ifndef DIAGNOSE_DOCTOR_NETWORK_H
#define DIAGNOSE_DOCTOR_NETWORK_H

#include "diagnose/doctor/checkup.h"
#include "model/model.h"

/* With several hosts in @model, each result names its own. */
void checkup_network(const struct model *model, checkup_sink sink, void *context);

#endif
