/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Choosing the connection for each operation. */
#ifndef CORE_SELECT_H
#define CORE_SELECT_H

#include "op.h"

void select_for_peer(struct peer *peer);
void select_for_op(struct op *op);
void select_again(struct op *op);
void select_for_waiting_links(struct ni *ni);

#endif
