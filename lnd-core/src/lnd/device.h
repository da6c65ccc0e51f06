/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Events about devices, ports, links and addresses. */
#ifndef CORE_DEVICE_H
#define CORE_DEVICE_H

#include "ni.h"

void device_event(struct ni *ni, const struct lnd_tp_event *event);

#endif
