/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * What the parts of plan_generate() share. The order of evaluation of arguments
 * differs between compilers, so no call may have two that roll the dice.
 */
#ifndef INJECT_SOAK_GENERATOR_H
#define INJECT_SOAK_GENERATOR_H

#include "inject/soak/plan.h"
#include "util/text.h"

#include <stdlib.h>
#include <sys/param.h>

#define MOST_NODES	4
#define STALL_PER_FAULT (950 * LND_MSEC)
#define STALL_IN_CROWD	(500 * LND_MSEC)

#define STALL_BY_ROUTER (2 * LND_SEC)

/* What is done to the nodes, and so what can be demanded of them. */
enum weather {
	CALM,	  /* no fault: nothing fails */
	ONE_RAIL, /* one rail of several fails: nothing fails, or waits long */
	STORM,	  /* anything: operations may fail, but all is well once it has passed */
	CROWD,	  /* many peers die or leave: the one that stays neither fails nor waits long */
};

enum crowd_role { CROWD_SERVER, CROWD_HEALTHY, CROWD_NODE, CROWD_ROLES };

struct generator {
	struct plan *plan;
	struct plan_line *line;
	unsigned short dice[3];
	enum weather weather;
	unsigned int node_count, rails[MOST_NODES];
	unsigned int weak_node, weak_rail; /* of ONE_RAIL */
	uint64_t faults;		   /* a bit for each kind that this seed uses */
	unsigned int close_faults;	   /* of ONE_RAIL: how many one operation may meet */
	uint64_t healed;
};

/* A burst of traffic, for faults to aim at. */
struct episode {
	uint64_t start, length;
	unsigned int from, to;
};

static inline uint64_t between(struct generator *g, uint64_t least, uint64_t most)
{
	uint64_t high = (uint64_t)nrand48(g->dice), choices = most - least + 1;

	return least + (high << 31 | (uint64_t)nrand48(g->dice)) % MAX(choices, 1);
}

static inline bool percent(struct generator *g, unsigned int chance)
{
	return between(g, 0, 99) < chance;
}

/* Every order of magnitude is about as likely. */
static inline uint64_t spread(struct generator *g, uint64_t least, uint64_t most)
{
	least <<= between(g, 0, 63 - __builtin_clzll(most / least));
	return between(g, least, MIN(2 * least, most));
}

/* The same, with two significant digits. */
static inline uint64_t some_time(struct generator *g, uint64_t least, uint64_t most)
{
	uint64_t time = spread(g, least, most), unit = 1;

	while (time / unit >= 100)
		unit *= 10;
	return time / unit * unit;
}

#define PICK(g, ...)       \
	((const char *[]){ \
		__VA_ARGS__ })[between(g, 0, ARRAY_SIZE(((const char *[]){ __VA_ARGS__ })) - 1)]

static inline void begin_line(struct generator *g, enum plan_section section)
{
	g->line = &g->plan->lines[g->plan->line_count++];
	g->line->section = section;
	g->line->term_count = 0;
	g->line->pinned = section == PLAN_EXPECT;
}

static inline void put(struct generator *g, const char *key, enum plan_format format,
		       uint64_t number, unsigned int freedom)
{
	g->line->terms[g->line->term_count++] = (struct plan_term){
		.key = key, .number = number, .format = format, .freedom = freedom
	};
}

static inline void put_word(struct generator *g, const char *key, const char *word,
			    unsigned int freedom)
{
	put(g, key, PLAN_WORD, 0, freedom);
	g->line->terms[g->line->term_count - 1].word = word;
}

static inline void begin_flow(struct generator *g, unsigned int from, unsigned int to,
			      const char *op)
{
	begin_line(g, PLAN_TRAFFIC);
	put_word(g, "from", plan_node_name(from), PLAN_FIXED);
	put_word(g, "to", plan_node_name(to), PLAN_FIXED);
	put_word(g, "op", op, PLAN_FIXED);
}

/* Let the line's expectation hold when @count is 0, as a storm or shrinking can make it. */
static inline void allow_none(struct generator *g, const char *count)
{
	put_word(g, count, "\">=0\"", PLAN_FIXED);
}

/* End the flow's line, and begin one that expects something of that flow alone. */
static inline void begin_flow_expectation(struct generator *g)
{
	uint64_t name = g->plan->line_count;

	put(g, "name", PLAN_NUMBER, name, PLAN_DROP);
	begin_line(g, PLAN_EXPECT);
	put(g, "traffic", PLAN_NUMBER, name, PLAN_FIXED);
	allow_none(g, "sent");
	g->line->pinned = false;
}

/* In ONE_RAIL with routers, a router takes the part of the rail. */
static inline bool router_is_weak(const struct generator *g)
{
	return g->weather == ONE_RAIL && g->plan->routers;
}

/* For the node whose line this is. */
static inline void put_routes(struct generator *g)
{
	if (g->plan->routers)
		put(g, "routes", PLAN_ROUTES, percent(g, 25), PLAN_FIXED);
}

/* It may end the flow's line. */
void soak_pick_flow_options(struct generator *g, bool is_put);

/* The last line must be that of the node CROWD_NODE. */
void soak_pick_crowd(struct generator *g);

/* It is none of the node_count, which must be under MOST_NODES. */
void soak_pick_visitor(struct generator *g);

void soak_pick_fault_kinds(struct generator *g);
void soak_pick_fault(struct generator *g, const struct episode *e);

#endif
