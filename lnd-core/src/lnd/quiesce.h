/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Pausing a connection's send queue. */
#ifndef CORE_QUIESCE_H
#define CORE_QUIESCE_H

#include "conn.h"

/* See whether a paused connection has drained, if its device will not say so. */
void quiesce_review(struct conn *conn);
void quiesce_end(struct conn *conn, int status);

#endif
