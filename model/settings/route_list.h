/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* A kernel node's routes, as liblnd takes them. */
#ifndef MODEL_SETTINGS_ROUTE_LIST_H
#define MODEL_SETTINGS_ROUTE_LIST_H

#include <lnd/node.h>

struct config;

/* These append to *@routes, which is to be freed. They return 0, -EINVAL or -ENOMEM. */
int route_list_from_config(const struct config *config, struct lnd_route **routes, size_t *count,
			   struct lnd_error *why);
/* @text is as lnet's option "routes": "o2ib1 192.0.2.[1-2]@o2ib; tcp 2 192.0.2.3@o2ib:1". */
int route_list_from_text(const char *text, struct lnd_route **routes, size_t *count,
			 struct lnd_error *why);

#endif
