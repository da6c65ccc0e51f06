/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* A random drill, as lines of keys and values that can be taken away one by one. */
#ifndef INJECT_SOAK_PLAN_H
#define INJECT_SOAK_PLAN_H

#include <lnd/tunables.h>

#define PLAN_LINES 112
#define PLAN_TERMS 40

#define PLAN_FIRST_ROUTER 4 /* among the nodes; its rail 0 is on o2ib, and its rail 1 on o2ib1 */
#define PLAN_MOST_ROUTERS 2

enum plan_section { PLAN_LINK, PLAN_NODES, PLAN_TRAFFIC, PLAN_STEPS, PLAN_EXPECT };

enum plan_format {
	PLAN_WORD,
	PLAN_NUMBER,
	PLAN_TIME,
	PLAN_RATE,
	PLAN_SIZES, /* from 0 to the number */
	PLAN_NID,
	PLAN_ROUTES, /* of the line's node; the number is the second router's priority */
	PLAN_NIDS,   /* the number is how many of the line's node's */
};

/* What shrinking may do to a term and leave a drill that a correct core passes. */
enum plan_freedom { PLAN_FIXED = 0, PLAN_DROP = 1, PLAN_HALVE = 2 };

struct plan_term {
	const char *key, *word;
	uint64_t number;
	uint8_t format;	 /* enum plan_format */
	uint8_t freedom; /* enum plan_freedom's bits */
};

struct plan_line {
	enum plan_section section;
	unsigned int node; /* in PLAN_NODES */
	bool pinned;	   /* shrinking must keep it */
	size_t term_count;
	struct plan_term terms[PLAN_TERMS];
};

struct plan {
	uint64_t seed, duration;
	const char *description;
	bool one_net; /* every rail is on o2ib, rather than each on a net of its own */
	/* With any, the first node is on o2ib and the others on o2ib1, each with all its rails. */
	unsigned int routers;
	size_t line_count;
	struct plan_line lines[PLAN_LINES];
};

/* @adapter is one of drill_adapter_names, or NULL for seeds to take each in turn. */
void plan_generate(struct plan *plan, uint64_t seed, const char *adapter);

const char *plan_node_name(unsigned int node);
lnd_nid_t plan_nid(const struct plan *plan, unsigned int node, unsigned int rail);

/* Whether each of two nodes can dial the other. */
bool plan_can_connect(const struct lnd_tunables *a, const struct lnd_tunables *b);

/* The drill, to be freed; NULL if there is no memory. */
char *plan_to_yaml(const struct plan *plan);

#endif
