/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Inside service/traffic.h: the request buffers of FLOW_REQUESTS. */
#ifndef SERVICE_REQUESTS_H
#define SERVICE_REQUESTS_H

#include "service/traffic.h"

#define REQUEST_PORTAL 3

/* Give @flow's target buffers for its spec, unless it has them. Returns 0 or -ENOMEM. */
int requests_open(const struct flow *flow);

/* Offer them to @party's new node. Returns 0 or a negative errno. */
int requests_attach(struct party *party);
void requests_free(struct party *party);

#endif
