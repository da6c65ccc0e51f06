/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* A node's settings as a list, by which nodes are told apart. Its addresses are not among them. */
#ifndef MODEL_SETTINGS_FACTS_H
#define MODEL_SETTINGS_FACTS_H

#include "model/settings/config.h"

struct fact {
	char name[64];	 /* "peer_credits on o2ib" */
	char value[120]; /* as it takes effect */
	uint64_t hash;	 /* of all of the value, which may be longer */
	int32_t asked;
	struct place place;
};

struct facts {
	size_t count;
	struct fact *all; /* to be freed */
};

/* False without memory. */
bool config_list_facts(const struct config *config, struct facts *out);

const struct fact *facts_find(const struct facts *facts, const char *name);

/* Its value is the gateways. */
const struct fact *facts_find_route(const struct facts *facts, uint32_t net);

/* The gateways of its routes to @net, folded; free it. NULL without memory. */
char *config_fold_gateways(const struct config *config, uint32_t net);

/* Whether @route is the first to its net. */
bool config_route_is_first(const struct config *config, const struct config_route *route);

#endif
