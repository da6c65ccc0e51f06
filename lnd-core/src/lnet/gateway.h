/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Whether each gateway is alive, and forwards. */
#ifndef CORE_GATEWAY_H
#define CORE_GATEWAY_H

#include "route.h"

/* Find or add. Returns as remote_get() does. */
int gateway_get(struct lnd_node *node, lnd_nid_t nid, struct gateway **out);
/* There is reason to ask it again: do so, unless that was done a moment ago. */
void gateway_check_soon(struct gateway *gateway);
/* Whether a sound link leads to it on its net; from our NID @from alone, unless that is 0. */
bool gateway_has_link(const struct gateway *gateway, lnd_nid_t from);
/* @peer is a gateway, and this is its latest word. */
void gateways_hear(struct peer *peer, const struct lnd_ping_info *info);
/* @peer is a gateway, and its links may have changed. */
void gateways_review(struct peer *peer);

#endif
