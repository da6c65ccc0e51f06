/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* A client and a server, with two rails each, on the simulator. */
#ifndef TESTS_SERVICE_RIG_H
#define TESTS_SERVICE_RIG_H

#include <lnd/lnd.h>
#include <lnd/sim.h>

#define RIG_CLIENT  0x00050000c0000201ULL /* 192.0.2.1@o2ib */
#define RIG_SERVER  0x00050000c0000202ULL
#define RIG_CLIENT1 0x00050001c6336401ULL /* 198.51.100.1@o2ib1 */
#define RIG_SERVER1 0x00050001c6336402ULL

struct service_rig {
	struct lnd_sim *sim;
	struct lnd_transport *transports[2];
	struct lnd_node *client, *server;
};

void service_rig_start(struct service_rig *rig);

/* Let this much virtual time pass. */
void service_rig_run(struct service_rig *rig, uint64_t ns);

/* Frees the nodes that are not NULL, and fails if one broke the fabric's rules. */
void service_rig_stop(struct service_rig *rig);

#endif
