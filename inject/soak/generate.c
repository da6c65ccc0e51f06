// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * From a seed to a plan. Simulated time is free and messages are not, so traffic
 * comes in short bursts, and each fault is aimed at the inside of one.
 */
#include "inject/drill/drill.h"
#include "inject/soak/generator.h"

#define MOST_EPISODES  4
#define BURST_BYTES    (384 << 10)
#define BURST_OPS      80
#define LONG_BURST_OPS 2000 /* enough to fill a session's window behind one that is stuck */
#define DISCOVERY      (2 * LND_MSEC)
#define DRAIN	       (5 * LND_MSEC) /* past a deadline, for a buffer to come back */
#define CANCEL_GRACE   (250 * LND_MSEC)
/* Outlasts a keepalive that finds a half-open connection, and any operation's deadline. */
#define SETTLE (200 * LND_SEC)

static const struct setting {
	const char *name;
	unsigned int chance;
	enum effect { PLAIN, BOUNDS_A_POOL, WEAKENS_FAILOVER } effect;
	const char *values[6];
} settings[] = {
	{ "peer_credits", 40, PLAIN, { "9", "16", "32", "32", "128", "255" } },
	{ "peer_credits_hiw", 15, PLAIN, { "4", "7", "16", "31" } },
	{ "concurrent_sends", 20, PLAIN, { "4", "8", "16", "64" } },
	{ "credits", 15, BOUNDS_A_POOL, { "8", "32" } },
	{ "ntx", 15, BOUNDS_A_POOL, { "8", "16", "64" } },
	{ "fmr_pool_size", 15, BOUNDS_A_POOL, { "2", "4", "16" } },
	{ "answer_store", 10, BOUNDS_A_POOL, { "0", "4096", "65536" } },
	{ "max_ops", 5, PLAIN, { "8", "32" } },
	{ "conns_per_peer", 15, PLAIN, { "2", "3" } },
	{ "version", 12, PLAIN, { "1" } },
	{ "max_frags", 15, PLAIN, { "1", "16", "256", "257" } },
	{ "map_on_demand", 5, PLAIN, { "0" } },
	{ "cksum", 10, PLAIN, { "1" } },
	{ "swap_bytes", 15, PLAIN, { "1" } },
	{ "race", 25, PLAIN, { "kernel" } },
	{ "require_privileged_port", 5, PLAIN, { "1" } },
	{ "keepalive", 10, PLAIN, { "10", "30" } },
	{ "pool_idle", 25, PLAIN, { "1", "5" } },
	{ "probe_ms", 10, PLAIN, { "1", "10" } },
	{ "recovery_ms", 10, PLAIN, { "10", "1000" } },
	{ "flap_hold_ms", 10, PLAIN, { "0", "10" } },
	{ "timeout", 30, WEAKENS_FAILOVER, { "0", "1", "1", "5" } },
	{ "lnet_transaction_timeout", 30, WEAKENS_FAILOVER, { "3", "10" } },
	{ "lnet_retry_count", 15, WEAKENS_FAILOVER, { "0", "1", "3" } },
	{ "lnet_health_sensitivity", 8, WEAKENS_FAILOVER, { "0", "1000" } },
	{ "lnet_peer_discovery_disabled", 8, WEAKENS_FAILOVER, { "1" } },
	{ "lnet_recovery_limit", 5, WEAKENS_FAILOVER, { "1" } },
	{ "push", 5, WEAKENS_FAILOVER, { "0" } },
	{ "retry_count", 15, WEAKENS_FAILOVER, { "0", "1", "7" } },
	{ "ack_timeout", 15, WEAKENS_FAILOVER, { "0", "8", "11" } },
	{ "silence_ms", 15, WEAKENS_FAILOVER, { "14", "100", "5000" } },
};

/* @others starts with the defaults, so that the next node can always keep those. */
static void pick_settings(struct generator *g, struct lnd_tunables *others, size_t count)
{
	struct lnd_tunables *ours = &others[count];
	bool is_crowded = g->weather == CROWD && count == g->plan->routers + CROWD_SERVER + 1;

	*ours = others[0];
	for (const struct setting *s = settings; s < settings + ARRAY_SIZE(settings); s++) {
		struct lnd_tunables changed = *ours;
		size_t values = 1;
		const char *value;
		bool fits;

		if (!percent(g, is_crowded && s->effect == BOUNDS_A_POOL ? 50 : s->chance) ||
		    (s->effect == WEAKENS_FAILOVER && g->weather == ONE_RAIL))
			continue;
		while (values < ARRAY_SIZE(s->values) && s->values[values])
			values++;
		value = s->values[between(g, 0, values - 1)];
		fits = !lnd_tunables_set(&changed, s->name, value, NULL) &&
		       !lnd_tunables_check(&changed, NULL);
		for (size_t i = 0; fits && i < count; i++)
			fits = plan_can_connect(&changed, &others[i]);
		if (fits) {
			*ours = changed;
			put_word(g, s->name, value, PLAN_DROP);
		}
	}
}

/* @tunables holds the defaults, and has room for theirs. */
static void pick_routers(struct generator *g, struct lnd_tunables *tunables)
{
	if (percent(g, 25))
		g->plan->routers = g->weather == ONE_RAIL || percent(g, 60) ? 2 : 1;
	for (unsigned int i = 0; i < g->plan->routers; i++) {
		begin_line(g, PLAN_NODES);
		g->line->node = PLAN_FIRST_ROUTER + i;
		put(g, "nids", PLAN_NIDS, 2, PLAN_FIXED);
		put_word(g, "forwarding", "enabled", PLAN_FIXED);
		/* The dead cost the others a second each time that they fill these. */
		if (percent(g, 40) && g->weather != CROWD)
			put_word(g, "large_router_buffers", PICK(g, "1", "4", "32"), PLAN_DROP);
		if (percent(g, 40) && g->weather != CROWD)
			put_word(g, "small_router_buffers", PICK(g, "1", "16", "128"), PLAN_DROP);
		pick_settings(g, tunables, i + 1);
	}
}

static void pick_nodes(struct generator *g, struct lnd_tunables *tunables)
{
	bool is_one_rail = g->weather == ONE_RAIL && !router_is_weak(g);
	unsigned int usual_rails = between(g, is_one_rail ? 2 : 1, percent(g, 15) ? 3 : 2);

	g->node_count = percent(g, 75) ? 2 : between(g, 3, MOST_NODES);
	if (g->weather == CROWD)
		g->node_count = CROWD_ROLES;
	g->plan->one_net = percent(g, 25);
	for (unsigned int node = 0; node < g->node_count; node++) {
		g->rails[node] = is_one_rail || percent(g, 80) ? usual_rails : between(g, 1, 3);
		begin_line(g, PLAN_NODES);
		g->line->node = node;
		put(g, "nids", PLAN_NIDS, g->rails[node], is_one_rail ? PLAN_FIXED : PLAN_HALVE);
		if (!is_one_rail && g->rails[node] > 1 && percent(g, 15))
			put(g, "same_device", PLAN_NIDS, 2, PLAN_DROP);
		if (!is_one_rail && percent(g, 40))
			put_word(g, "knows_peers", "false", PLAN_DROP);
		put_routes(g);
		pick_settings(g, tunables, g->plan->routers + node + 1);
	}
	g->weak_node = between(g, 0, g->node_count - 1);
	g->weak_rail = between(g, 0, router_is_weak(g) ? 1 : usual_rails - 1);
}

static void pick_link(struct generator *g, const char *adapter)
{
	size_t count = 1;

	while (drill_adapter_names[count])
		count++;
	begin_line(g, PLAN_LINK);
	/* No dice, so that a seed is otherwise the same drill on every adapter. */
	put_word(g, "adapter", adapter ?: drill_adapter_names[g->plan->seed % count], PLAN_DROP);
	if (percent(g, 65))
		put(g, "disorder", PLAN_NUMBER, spread(g, 2, 100), PLAN_DROP);
	if (percent(g, 15))
		put_word(g, "speed", PICK(g, "1Gb/s", "100Gb/s"), PLAN_DROP);
	if (percent(g, 15))
		put(g, "latency", PLAN_TIME, some_time(g, 500, 20 * LND_USEC), PLAN_DROP);
}

static uint64_t pick_size(struct generator *g)
{
	if (percent(g, 2))
		return LND_MAX_TRANSFER;
	if (percent(g, 10))
		return between(g, LND_INLINE_MAX - 1, LND_INLINE_MAX + 2);
	return percent(g, 35) ? spread(g, 1, LND_INLINE_MAX) : spread(g, 4096, 64 << 10);
}

/* By a timeout or a cancel. It ends the flow's line, and adds one that holds the flow to it. */
static void set_deadline(struct generator *g, uint64_t timeout)
{
	bool cancels = percent(g, 35);

	put(g, cancels ? "cancel" : "timeout", PLAN_TIME, timeout, PLAN_FIXED);
	begin_flow_expectation(g);
	put(g, "max_stall", PLAN_TIME, timeout + cancels * CANCEL_GRACE + DRAIN, PLAN_FIXED);
}

static bool operations_may_fail(const struct generator *g)
{
	return g->weather == STORM || g->weather == CROWD;
}

static void pick_manner(struct generator *g, bool is_put)
{
	if (percent(g, 50))
		put_word(g, "buffer", PICK(g, "plain", "scattered"), PLAN_DROP);
	if (!is_put && percent(g, 50))
		put_word(g, "exact", "true", PLAN_DROP);
	if (is_put && percent(g, 40))
		put_word(g, "match", PICK(g, "shared", "requests"), PLAN_DROP);
	if (is_put && g->weather != ONE_RAIL && percent(g, 15))
		put_word(g, "ack", "false", PLAN_DROP);
}

void soak_pick_flow_options(struct generator *g, bool is_put)
{
	pick_manner(g, is_put);
	if (operations_may_fail(g) && percent(g, 20))
		set_deadline(g, some_time(g, 20 * LND_USEC, LND_SEC));
}

/* Large operations whose time runs out part-way, among others that have the usual timeout. */
static void pick_impatient_burst(struct generator *g, const struct episode *e)
{
	bool is_put = percent(g, 30);
	uint64_t size = percent(g, 5) ? LND_MAX_TRANSFER : spread(g, 32 << 10, 128 << 10);
	uint64_t start = e->start + between(g, 0, e->length / LND_USEC) * LND_USEC;

	begin_flow(g, e->from, e->to, is_put ? "put" : "get");
	put(g, "size", PLAN_NUMBER, size, PLAN_HALVE);
	put(g, "inflight", PLAN_NUMBER, between(g, 1, 2), PLAN_HALVE);
	put(g, "start", PLAN_TIME, start, PLAN_FIXED);
	put(g, "count", PLAN_NUMBER, between(g, 1, 3), PLAN_HALVE);
	pick_manner(g, is_put);
	/* At the usual speed, a byte takes a little under 1 ns. */
	set_deadline(g, some_time(g, size / 4, 2 * size));
}

/* Returns about how long it takes. */
static uint64_t pick_burst(struct generator *g, unsigned int from, unsigned int to, uint64_t start)
{
	bool is_put = percent(g, 60);
	uint64_t size = pick_size(g), count = MIN(MAX(BURST_BYTES / size, 1), BURST_OPS);
	uint64_t inflight = spread(g, 1, 64);

	if (size <= 64 && percent(g, 5))
		count = LONG_BURST_OPS;
	count = between(g, (count + 3) / 4, count);
	inflight = MIN(inflight, count);
	begin_flow(g, from, to, is_put ? "put" : "get");
	put(g, "size", percent(g, 25) ? PLAN_SIZES : PLAN_NUMBER, size, PLAN_HALVE);
	put(g, "inflight", PLAN_NUMBER, inflight, PLAN_HALVE);
	put(g, "start", PLAN_TIME, start, PLAN_FIXED);
	put(g, "count", PLAN_NUMBER, count, PLAN_HALVE);
	soak_pick_flow_options(g, is_put);
	return count * (size * 3 / 4 + 10 * LND_USEC / MIN(inflight, 8)) + 10 * LND_USEC;
}

static unsigned int another_node(struct generator *g, unsigned int node)
{
	return (node + between(g, 1, g->node_count - 1)) % g->node_count;
}

static struct episode pick_episode(struct generator *g, uint64_t start)
{
	struct episode e = { .start = start };

	e.from = g->weather == ONE_RAIL ? g->weak_node : between(g, 0, g->node_count - 1);
	e.to = another_node(g, e.from);
	if (percent(g, 50))
		e = (struct episode){ .start = start, .from = e.to, .to = e.from };
	e.length = pick_burst(g, e.from, e.to, start);
	if (percent(g, 60))
		pick_burst(g, e.to, e.from, start);
	if (percent(g, 25))
		pick_burst(g, another_node(g, e.to), e.to, start);
	if (g->weather == STORM && percent(g, 10))
		pick_impatient_burst(g, &e);
	if (g->weather != ONE_RAIL && percent(g, 10)) {
		begin_flow(g, e.from, e.to, "ping");
		put(g, "start", PLAN_TIME, start, PLAN_FIXED);
		put(g, "count", PLAN_NUMBER, between(g, 1, 8), PLAN_HALVE);
	}
	return e;
}

/* A few operations all the way through, to meet faults as they end and recovery as it runs. */
static void pick_trickle(struct generator *g)
{
	unsigned int from = between(g, 0, g->node_count - 1);
	bool is_put = percent(g, 50);
	uint64_t count = between(g, 8, 40);

	begin_flow(g, from, another_node(g, from), is_put ? "put" : "get");
	put(g, "size", PLAN_SIZES, 8192, PLAN_HALVE);
	put(g, "inflight", PLAN_NUMBER, between(g, 1, 8), PLAN_HALVE);
	put(g, "rate", PLAN_RATE, MAX(count * LND_SEC / (g->healed + LND_MSEC), 1), PLAN_FIXED);
	put(g, "count", PLAN_NUMBER, count, PLAN_HALVE);
	put(g, "stop", PLAN_TIME, (g->healed / LND_SEC + 2) * LND_SEC, PLAN_FIXED);
	soak_pick_flow_options(g, is_put);
}

/* Only what is sent to a peer that has been discovered can be sent again. */
static void introduce_nodes(struct generator *g)
{
	for (unsigned int from = 0; from < g->node_count; from++) {
		for (unsigned int to = 0; to < g->node_count; to++) {
			if (from == to)
				continue;
			begin_flow(g, from, to, "put");
			put(g, "size", PLAN_NUMBER, 8, PLAN_FIXED);
			put(g, "count", PLAN_NUMBER, 1, PLAN_FIXED);
			g->line->pinned = true;
		}
	}
}

/* A rail that has healed must be able to take over in its turn. */
static void fail_next_rail(struct generator *g)
{
	struct episode e = pick_episode(g, (g->healed + SETTLE) / LND_SEC * LND_SEC);

	g->weak_rail = (g->weak_rail + 1) % (router_is_weak(g) ? 2 : g->rails[g->weak_node]);
	soak_pick_fault(g, &e);
}

static void pick_episodes(struct generator *g)
{
	static const unsigned int most_faults[] = { [CALM] = 0, [ONE_RAIL] = 1, [STORM] = 3 };
	unsigned int episodes = between(g, 1, g->weather == ONE_RAIL ? 2 : MOST_EPISODES);
	uint64_t start = 0;

	if (g->weather == ONE_RAIL) {
		introduce_nodes(g);
		start = DISCOVERY;
		g->close_faults = episodes;
	}
	for (unsigned int i = 0; i < episodes; i++) {
		struct episode e = pick_episode(g, start);
		unsigned int faults = most_faults[g->weather];

		g->healed = MAX(g->healed, start);
		for (faults = faults ? between(g, 1, faults) : 0; faults; faults--)
			soak_pick_fault(g, &e);
		start += some_time(g, 100 * LND_USEC, 20 * LND_SEC);
	}
	if (percent(g, 60))
		pick_trickle(g);
	if (g->weather != ONE_RAIL && g->node_count < MOST_NODES && percent(g, 25))
		soak_pick_visitor(g);
	if (g->weather == ONE_RAIL && percent(g, 50))
		fail_next_rail(g);
}

static void demand_progress(struct generator *g)
{
	uint64_t probe = (g->healed + SETTLE) / LND_SEC * LND_SEC;

	for (unsigned int from = 0; from < g->node_count; from++) {
		for (unsigned int to = 0; to < g->node_count; to++) {
			if (from == to)
				continue;
			begin_flow(g, from, to, from < to ? "put" : "get");
			put(g, "size", PLAN_SIZES, 8192, PLAN_HALVE);
			put(g, "start", PLAN_TIME, probe, PLAN_FIXED);
			put(g, "count", PLAN_NUMBER, 6, PLAN_HALVE);
		}
	}
	g->plan->duration = probe + LND_SEC;
	begin_line(g, PLAN_EXPECT);
	put(g, "failed", PLAN_NUMBER, 0, PLAN_FIXED);
	put(g, "max_stall", PLAN_TIME,
	    router_is_weak(g) ? STALL_BY_ROUTER : MAX(g->close_faults, 1) * STALL_PER_FAULT,
	    PLAN_FIXED);
	if (operations_may_fail(g)) {
		put(g, "since", PLAN_TIME, probe, PLAN_FIXED);
		allow_none(g, "sent");
		begin_line(g, PLAN_EXPECT);
		allow_none(g, "sent");
		allow_none(g, "delivered");
		put(g, "until", PLAN_TIME, probe, PLAN_FIXED);
	}
	begin_line(g, PLAN_EXPECT);
	put_word(g, "ni", "all", PLAN_FIXED);
	put_word(g, "state", "up", PLAN_FIXED);
	if (g->weather == CALM) {
		begin_line(g, PLAN_EXPECT);
		put_word(g, "never", "protocol-error", PLAN_FIXED);
	}
}

static enum weather pick_weather(struct generator *g)
{
	uint64_t roll = between(g, 0, 99);

	return roll < 8 ? CALM : roll < 30 ? ONE_RAIL : roll < 36 ? CROWD : STORM;
}

void plan_generate(struct plan *plan, uint64_t seed, const char *adapter)
{
	static const char *const descriptions[] = {
		[CALM] = "With no fault, nothing fails",
		[ONE_RAIL] = "When one rail fails, no operation does",
		[STORM] = "Whatever fails, all works again once it has healed",
		[CROWD] = "Peers that die or leave cost a healthy one nothing",
	};
	struct lnd_tunables tunables[1 + PLAN_MOST_ROUTERS + MOST_NODES];
	struct generator g = { .plan = plan };
	uint64_t mixed = seed;

	/* Neighbouring seeds must not give neighbouring states. */
	for (int round = 0; round < 3; round++)
		mixed = (mixed ^ mixed >> 29) * 0x9e3779b97f4a7c15ULL + 1;
	for (size_t i = 0; i < ARRAY_SIZE(g.dice); i++)
		g.dice[i] = mixed >> (16 + 16 * i);
	g.weather = pick_weather(&g);
	plan->seed = seed;
	plan->description = descriptions[g.weather];
	plan->line_count = 0;
	plan->routers = 0;
	pick_link(&g, adapter);
	lnd_tunables_init(tunables, sizeof(*tunables));
	pick_routers(&g, tunables);
	if (router_is_weak(&g))
		plan->description = "When one of two routers fails, no operation does";
	pick_nodes(&g, tunables);
	if (g.weather == CROWD) {
		soak_pick_crowd(&g);
	} else {
		soak_pick_fault_kinds(&g);
		pick_episodes(&g);
	}
	demand_progress(&g);
}
