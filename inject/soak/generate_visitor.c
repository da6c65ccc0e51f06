// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* One more node, which comes for a burst of traffic and closes gracefully in the middle of it. */
#include "inject/soak/generator.h"

#define LONGEST_CLOSE (20 * LND_SEC)

static void pick_visit_flow(struct generator *g, unsigned int from, unsigned int to,
			    const struct episode *e)
{
	bool is_put = percent(g, 50);

	begin_flow(g, from, to, is_put ? "put" : "get");
	put(g, "size", PLAN_SIZES, spread(g, 64, 32 << 10), PLAN_HALVE);
	put(g, "inflight", PLAN_NUMBER, spread(g, 1, 16), PLAN_HALVE);
	put(g, "start", PLAN_TIME, e->start, PLAN_FIXED);
	put(g, "stop", PLAN_TIME, e->start + e->length + LND_MSEC, PLAN_FIXED);
	put(g, "count", PLAN_NUMBER, between(g, 1, 40), PLAN_HALVE);
	soak_pick_flow_options(g, is_put);
}

void soak_pick_visitor(struct generator *g)
{
	struct episode e = { .from = g->node_count };
	bool is_storm = g->weather == STORM;

	e.to = between(g, 0, g->node_count - 1);
	e.start = between(g, 0, g->healed / LND_USEC) * LND_USEC;
	e.length = some_time(g, 10 * LND_USEC, 2 * LND_MSEC);
	g->rails[e.from] = g->rails[e.to];
	begin_line(g, PLAN_NODES);
	g->line->node = e.from;
	put(g, "nids", PLAN_NIDS, g->rails[e.from], PLAN_HALVE);
	put_routes(g);
	put(g, "stop", PLAN_TIME, e.start + e.length, PLAN_FIXED);
	put(g, "close", PLAN_TIME, some_time(g, is_storm ? 10 * LND_USEC : LND_SEC, LONGEST_CLOSE),
	    PLAN_FIXED);
	for (uint64_t flows = between(g, 1, 2); flows; flows--)
		pick_visit_flow(g, e.from, e.to, &e);
	g->healed = MAX(g->healed, e.start + e.length + LONGEST_CLOSE);
	if (!is_storm)
		return;
	if (percent(g, 40))
		pick_visit_flow(g, e.to, e.from, &e);
	for (uint64_t faults = between(g, 0, 2); faults; faults--)
		soak_pick_fault(g, &e);
}
