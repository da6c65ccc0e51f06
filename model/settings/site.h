/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The nodes of a site. Those with the same settings, and the same notes on them, are one group. */
#ifndef MODEL_SETTINGS_SITE_H
#define MODEL_SETTINGS_SITE_H

#include "model/settings/facts.h"
#include "util/table.h"

#define SITE_MAX_GROUPS 2000

struct site_group {
	uint64_t key;
	uint32_t index;
	struct config *config; /* of its first node */
	struct facts facts;
	uint64_t nets_hash; /* the same for groups on the same nets */
	size_t count;
	char **nodes;
	char *name;	       /* "cn[001-512]" */
	uint64_t unknown_nids; /* a bit for each net on which a node's address is not known */
};

struct site_nid {
	lnd_nid_t nid;
	const struct site_group *group;
	const char *node;
	const char *rival; /* another node with this NID, or NULL */
	const struct site_group *rival_group;
};

/* Some of a site's groups. */
struct group_set {
	size_t count;
	uint32_t *indexes;
};

struct site {
	struct site_group **groups;
	size_t group_count, node_count;
	struct group_set may_route; /* those on several nets, or that forward */
	bool keeps_apart;	    /* each node is a group of its own */
	struct table by_key, nids;
};

struct site site_empty(void);
void site_free(struct site *site);

/* Takes @config over, even if it fails. Returns 0, -E2BIG or -ENOMEM. */
int site_add(struct site *site, const char *name, struct config *config, struct lnd_error *why);

/* After the last node. False without memory. */
bool site_name_groups(struct site *site);

/* The nodes of @set, folded; free it. NULL without memory. */
char *site_fold(const struct site *site, const struct group_set *set);

/* The largest group on the same nets, of which @group is a variant; NULL if it is that itself. */
const struct site_group *site_model_of(const struct site *site, const struct site_group *group);

/* What sets @group apart from @model. Either fact may be NULL, where that group lacks it. */
void site_visit_differences(const struct site_group *group, const struct site_group *model,
			    void (*visit)(void *context, const struct fact *own,
					  const struct fact *usual),
			    void *context);

#endif
