/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The kinds of node that a drill can have. Each is a row of one table. */
#ifndef INJECT_DRILL_NODE_NODE_H
#define INJECT_DRILL_NODE_NODE_H

#include "inject/drill/runner.h"

/* By enum drill_node_kind. */
extern const struct node_ops node_ops[];

/* Start a member that runs in this process, now or at its time. */
void member_open(struct member *member);

#endif
