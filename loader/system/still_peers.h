/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* A silent peer leaves no line and no count for many seconds. Only its queue tells, by not moving.
 */
#ifndef LOADER_SYSTEM_STILL_PEERS_H
#define LOADER_SYSTEM_STILL_PEERS_H

#include "model/snapshot.h"

/* The table HEADING_STILL for two readings, to be freed. NULL if they cannot tell. */
char *still_peers_between(const struct snapshot *earlier, const struct snapshot *later);

/* The same for this host. It takes two seconds if any peer has a queue. */
char *still_peers_find(void);

#endif
