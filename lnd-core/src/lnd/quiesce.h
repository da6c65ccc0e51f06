/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Pausing a connection's send queue. */
#ifndef CORE_QUIESCE_H
#define CORE_QUIESCE_H

#include "conn.h"

void quiesce_end(struct conn *conn, int status);

#endif
