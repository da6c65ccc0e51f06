// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* A server with one healthy peer, and a crowd of others that stop answering or leave for good. */
#include "inject/soak/generator.h"

#define MOST_OPS_EACH 12
#define CROWD_BYTES   (512 << 10) /* of one traffic entry, over all of its flows */
#define LONGEST_DEATH (120 * LND_SEC)

struct crowd {
	uint64_t count;
	uint64_t death;
};

static void pick_crowd_flow(struct generator *g, const struct crowd *crowd, bool from_server,
			    uint64_t start)
{
	bool is_put = percent(g, from_server ? 60 : 30);
	uint64_t count = between(g, 4, MOST_OPS_EACH);
	uint64_t largest = MAX(CROWD_BYTES / count / crowd->count, 2 * LND_INLINE_MAX);

	begin_flow(g, from_server ? CROWD_SERVER : CROWD_NODE,
		   from_server ? CROWD_NODE : CROWD_SERVER, is_put ? "put" : "get");
	put(g, "size", PLAN_NUMBER,
	    percent(g, 50) ? spread(g, 1, LND_INLINE_MAX) : between(g, LND_INLINE_MAX, largest),
	    PLAN_HALVE);
	put(g, "inflight", PLAN_NUMBER, percent(g, 70) ? count : between(g, 1, count), PLAN_HALVE);
	put(g, "start", PLAN_TIME, start, PLAN_FIXED);
	put(g, "stop", PLAN_TIME, crowd->death + LND_SEC, PLAN_FIXED);
	put(g, "count", PLAN_NUMBER, count, PLAN_HALVE);
	soak_pick_flow_options(g, is_put);
}

/* Those that leave say goodbye, unless a fault has cut them off first. */
static void pick_death(struct generator *g, const struct crowd *crowd, struct plan_line *node)
{
	uint64_t length = some_time(g, LND_SEC, LONGEST_DEATH);
	bool leaves = percent(g, 60);

	g->healed = crowd->death + length;
	if (leaves) {
		g->line = node;
		put(g, "stop", PLAN_TIME, crowd->death + some_time(g, LND_USEC, length), PLAN_DROP);
		if (percent(g, 40))
			put(g, "close", PLAN_TIME, some_time(g, LND_MSEC, 10 * LND_SEC), PLAN_DROP);
	}
	if (leaves && percent(g, 30))
		return;
	begin_line(g, PLAN_STEPS);
	put(g, "at", PLAN_TIME, crowd->death, PLAN_FIXED);
	put_word(g, "inject",
		 PICK(g, "blackhole", "blackhole", "blackhole", "link-down", "withhold-credits",
		      "hold-completions", "hold-connect"),
		 PLAN_FIXED);
	put_word(g, "target", plan_node_name(CROWD_NODE), PLAN_FIXED);
	put(g, "for", PLAN_TIME, length, PLAN_HALVE);
	put_word(g, "optional", "true", PLAN_FIXED);
}

/* It may be the first that the two hear of each other. */
static void pick_healthy_flow(struct generator *g, const struct crowd *crowd, bool from_server)
{
	bool is_put = percent(g, 50);

	begin_flow(g, from_server ? CROWD_SERVER : CROWD_HEALTHY,
		   from_server ? CROWD_HEALTHY : CROWD_SERVER, is_put ? "put" : "get");
	put(g, "size", PLAN_SIZES, 16384, PLAN_HALVE);
	put(g, "inflight", PLAN_NUMBER, between(g, 1, 4), PLAN_HALVE);
	put(g, "rate", PLAN_RATE, spread(g, 1, 100), PLAN_FIXED);
	if (percent(g, 30))
		put(g, "start", PLAN_TIME, crowd->death + some_time(g, LND_MSEC, LND_SEC),
		    PLAN_FIXED);
	put(g, "count", PLAN_NUMBER, between(g, 8, 24), PLAN_HALVE);
	if (!is_put && percent(g, 50))
		put_word(g, "exact", "true", PLAN_DROP);
	begin_flow_expectation(g);
	put(g, "failed", PLAN_NUMBER, 0, PLAN_FIXED);
	put(g, "max_stall", PLAN_TIME, g->plan->routers ? STALL_BY_ROUTER : STALL_IN_CROWD,
	    PLAN_FIXED);
}

void soak_pick_crowd(struct generator *g)
{
	struct plan_line *node = g->line;
	struct crowd crowd;
	bool from_server;

	/* A server with little of something needs few peers to run out. The defaults need many. */
	crowd.count = percent(g, 5) ? between(g, 32, 80) : spread(g, 2, 10);
	crowd.death = some_time(g, 20 * LND_USEC, 50 * LND_MSEC);
	put(g, "count", PLAN_NUMBER, crowd.count, PLAN_HALVE);
	pick_death(g, &crowd, node);
	if (percent(g, 80))
		pick_crowd_flow(g, &crowd, false, 0);
	if (percent(g, 40))
		pick_crowd_flow(g, &crowd, true, 0);
	for (uint64_t flows = between(g, 1, 2); flows; flows--)
		pick_crowd_flow(g, &crowd, true, crowd.death);
	from_server = percent(g, 50);
	pick_healthy_flow(g, &crowd, from_server);
	if (percent(g, 50))
		pick_healthy_flow(g, &crowd, !from_server);
	/* From here on, only the two that stay take part. */
	g->node_count = CROWD_NODE;
}
