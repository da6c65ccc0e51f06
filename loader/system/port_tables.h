/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* This host's RDMA ports, with their addresses and error counters, as a snapshot's tables. */
#ifndef LOADER_SYSTEM_PORT_TABLES_H
#define LOADER_SYSTEM_PORT_TABLES_H

#include <lnd/base.h>
#include <stdio.h>

/* Returns 0 or -errno. */
int port_tables_write(FILE *out, struct lnd_error *why);

#endif
