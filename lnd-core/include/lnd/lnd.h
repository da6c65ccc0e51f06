/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * liblnd: Lustre's o2ib network driver in userspace. Include this, and the
 * header of a transport: <lnd/verbs.h>, <lnd/ofi.h> or <lnd/sim.h>.
 */
#ifndef LND_LND_H
#define LND_LND_H

#include <lnd/inspect.h>
#include <lnd/transfer.h>

#endif
