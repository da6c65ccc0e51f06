/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* A node's keys "routes" and "forwarding". */
#ifndef INJECT_DRILL_PARSE_ROUTING_H
#define INJECT_DRILL_PARSE_ROUTING_H

#include "inject/drill/parse/keys.h"

/* After its NIDs. */
int drill_read_routing(const struct yaml *map, struct drill_node *node, struct lnd_error *why);

/* Whether @from has a NID on one of @to's nets, or a route to one. */
bool drill_node_reaches(const struct drill_node *from, const struct drill_node *to);

/* After every node: fail if one of @node's gateways is none of them. */
int drill_check_gateways(const struct drill *drill, const struct yaml *map,
			 const struct drill_node *node, struct lnd_error *why);

#endif
