/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The names that a host's events can give for its RDMA ports. */
#ifndef INJECT_AGENT_PORTS_H
#define INJECT_AGENT_PORTS_H

#include "inject/agent/message.h"

/* Add "ports": each port's device, port and netdev, alone and with each ipv4 that it has. */
void ports_put(struct json_object *message);

#endif
