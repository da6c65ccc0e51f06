/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* How a message gets from one group of nodes to another: directly, or through gateways. */
#ifndef DIAGNOSE_CHECK_PATHS_H
#define DIAGNOSE_CHECK_PATHS_H

#include "diagnose/check/predict.h"
#include "model/settings/site.h"

#define WAY_MAX_HOPS 5

/* From the best to the worst. */
enum way_state { WAY_WORKS, WAY_NOT_CHECKED, WAY_BROKEN, WAY_NONE /* nothing asks for one */ };

struct hop {
	uint32_t net;
	uint32_t depth;			 /* 0 on a net that agrees on none */
	const struct site_group *router; /* that it leads to; NULL for the last */
};

struct way {
	enum way_state state;
	const char *cause; /* NULL if it works */
	bool is_direct;	   /* then each hop is a net that they share, and any will do */
	bool is_assumed;   /* a gateway was taken to be a node whose address is not known */
	size_t hop_count;
	struct hop hops[WAY_MAX_HOPS];
	char text[360]; /* which names the ends only if they are at fault */
};

struct path {
	enum way_state state;
	const char *cause;
	struct way there, back;
};

void way_find(const struct site *site, const struct site_group *from, const struct site_group *to,
	      struct way *out);
void path_find(const struct site *site, const struct site_group *from, const struct site_group *to,
	       struct path *out);

/* As far as the far net, whether or not a node on it is given. Returns the gateway's group or NULL.
 */
const struct site_group *way_of_route(const struct site *site, const struct site_group *from,
				      const struct config_route *route, struct way *out);

/* Whether its settings speak of forwarding or of router buffers. */
bool group_is_meant_to_route(const struct site_group *group);

/* What A finds when it dials B: on each net that they share, or else by its routes. At least 1. */
size_t predict_pair(const struct site *site, const struct site_group *dialler,
		    const struct site_group *listener, struct prediction out[CONFIG_MAX_NETS]);

#endif
