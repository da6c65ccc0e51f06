// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* The steps of a plan. */
#include "inject/soak/generator.h"

#include <lnd/fault.h>

#define KIND(constant) (1ULL << LND_FAULT_##constant)
/* LND_FAULT_NONE stands for loss, which only the simulator has. */
#define LOSS LND_FAULT_NONE
#define RAIL_FAULTS                                                                             \
	(KIND(PORT_ERR) | KIND(DEVICE_FATAL) | KIND(FLAP) | KIND(LINK_DOWN) | KIND(ADDR_LOST) | \
	 KIND(ADDR_MOVE) | KIND(RESET) | KIND(REMOVE) | KIND(BLACKHOLE))
#define ON_CONNECTIONS                                                                     \
	(KIND(QP_ERROR) | KIND(DISCONNECT) | KIND(CM_EVENT) | KIND(REJECT) | KIND(DELAY) | \
	 KIND(WITHHOLD_CREDITS) | KIND(HOLD_COMPLETIONS) | KIND(HOLD_CONNECT))
#define MILD_FAULTS                                                                   \
	(KIND(PORT_ACTIVE) | KIND(LID_CHANGE) | KIND(PKEY_CHANGE) | KIND(SM_CHANGE) | \
	 KIND(GID_CHANGE) | KIND(CLIENT_REREGISTER))
#define ROUTER_FAULTS                                                                   \
	(RAIL_FAULTS | KIND(RESTART) | KIND(DROP) | KIND(QP_ERROR) | KIND(DISCONNECT) | \
	 KIND(HOLD_COMPLETIONS))
#define WHOLE_NODE  (KIND(RESTART) | KIND(SLOW_START) | KIND(FAIL_ALLOC))
#define CAN_BE_REAL (KIND(LINK_DOWN) | KIND(BLACKHOLE) | KIND(REMOVE))

/* A seed uses few kinds, so that each meets itself and the others often. */
void soak_pick_fault_kinds(struct generator *g)
{
	while (!g->faults) {
		/* Not drop, whose refusals a soak would take for lost buffers. */
		for (size_t kind = LOSS; kind < LND_FAULT_DROP; kind++)
			if (percent(g, 1ULL << kind & MILD_FAULTS ? 3 : 15))
				g->faults |= 1ULL << kind;
		if (percent(g, 15))
			g->faults |= KIND(RESTART);
		if (g->weather == ONE_RAIL)
			g->faults &= router_is_weak(g) ? ROUTER_FAULTS : RAIL_FAULTS;
	}
}

static const char *pick_value(struct generator *g, enum lnd_fault_kind kind)
{
	switch (kind) {
	case LOSS:
		return PICK(g, "1%", "5%", "20%", "60%");
	case LND_FAULT_DEVICE_EVENT:
		return PICK(g, "0", "1", "5", "16", "99");
	case LND_FAULT_CM_EVENT:
		return PICK(g, "established", "rejected", "addr-error", "route-error",
			    "unreachable", "connect-error", "disconnected", "timewait-exit");
	case LND_FAULT_REJECT:
		return PICK(g, "race", "no-resources", "fatal", "version", "stale", "max-frags",
			    "queue-depth", "too-early", "no-listener", "stale-conn", "timeout");
	case LND_FAULT_CORRUPT_HEADER:
		return PICK(g, "magic", "version", "type", "length", "checksum", "source",
			    "destination", "incarnation");
	case LND_FAULT_SMALL_DEVICE:
		return PICK(g, "4", "16", "40", "100", "1024");
	default:
		return NULL;
	}
}

static void pick_router_target(struct generator *g, uint64_t kind_bit, unsigned int router)
{
	if (kind_bit & WHOLE_NODE || percent(g, 35))
		put_word(g, "target", plan_node_name(PLAN_FIRST_ROUTER + router), PLAN_FIXED);
	else
		put(g, "target", PLAN_NID,
		    plan_nid(g->plan, PLAN_FIRST_ROUTER + router, between(g, 0, 1)), PLAN_FIXED);
}

static void pick_target(struct generator *g, uint64_t kind_bit, const struct episode *e)
{
	unsigned int node = percent(g, 50) ? e->from : e->to;
	unsigned int other = node == e->from ? e->to : e->from;

	if (router_is_weak(g)) {
		pick_router_target(g, kind_bit, g->weak_rail);
		return;
	}
	if (g->plan->routers && percent(g, 50))
		pick_router_target(g, kind_bit, between(g, 0, g->plan->routers - 1));
	else if (g->weather == ONE_RAIL)
		put(g, "target", PLAN_NID, plan_nid(g->plan, g->weak_node, g->weak_rail),
		    PLAN_FIXED);
	else if (kind_bit & WHOLE_NODE || percent(g, 25))
		put_word(g, "target", plan_node_name(node), PLAN_FIXED);
	else
		put(g, "target", PLAN_NID,
		    plan_nid(g->plan, node, between(g, 0, g->rails[node] - 1)), PLAN_FIXED);
	if (kind_bit & ON_CONNECTIONS && percent(g, 10))
		put(g, "peer", PLAN_NID, plan_nid(g->plan, other, 0), PLAN_DROP);
}

static void pick_occasion(struct generator *g, uint64_t until)
{
	size_t count = 0;
	const char *occasion;

	while (lnd_fault_occasion_at(count))
		count++;
	occasion = lnd_fault_occasion_at(between(g, 0, count - 1));
	if (percent(g, 30))
		occasion = PICK(g, "message", "PUT_ACK", "PUT_DONE", "LNET_ACK");
	put_word(g, "upon", occasion, PLAN_FIXED);
	put(g, "until", PLAN_TIME, until, PLAN_FIXED);
	if (percent(g, 50))
		put(g, "nth", PLAN_NUMBER, spread(g, 2, 16), PLAN_DROP | PLAN_HALVE);
	if (g->weather == STORM && percent(g, 25))
		put(g, "repeat", PLAN_NUMBER, between(g, 1, 4), PLAN_DROP | PLAN_HALVE);
}

static void pick_extent(struct generator *g, const struct lnd_fault_info *info, uint64_t duration)
{
	if (info->shape != LND_SHAPE_ONCE)
		put(g, "for", PLAN_TIME, duration, PLAN_HALVE);
	if (info->shape == LND_SHAPE_EACH && percent(g, 50))
		put(g, "count", PLAN_NUMBER, spread(g, 1, 16), PLAN_DROP | PLAN_HALVE);
	if (info->shape == LND_SHAPE_EACH && percent(g, 40))
		put_word(g, "probability", PICK(g, "0.1", "0.3", "0.7"), PLAN_DROP);
	if (info->kind == LND_FAULT_FLAP)
		put(g, "delay", PLAN_TIME, (duration / between(g, 2, 12) / LND_MSEC + 1) * LND_MSEC,
		    PLAN_FIXED);
	if (info->kind == LND_FAULT_DELAY)
		put(g, "delay", PLAN_TIME, some_time(g, LND_USEC, 2 * LND_SEC), PLAN_HALVE);
}

void soak_pick_fault(struct generator *g, const struct episode *e)
{
	static const struct lnd_fault_info loss = { .name = "loss", .shape = LND_SHAPE_STATE };
	uint64_t duration =
		some_time(g, 10 * LND_USEC, percent(g, 25) ? 60 * LND_SEC : 4 * LND_SEC);
	uint64_t at = e->start, kind;
	const struct lnd_fault_info *info;
	const char *value;
	bool upon;

	do
		kind = between(g, 0, 63);
	while (!(g->faults >> kind & 1));
	info = kind == LOSS ? &loss : lnd_fault_at(kind - 1);
	upon = kind != LOSS && percent(g, 35);
	if (!upon && percent(g, 85))
		at += between(g, 0, e->length / LND_USEC) * LND_USEC;
	begin_line(g, PLAN_STEPS);
	put(g, "at", PLAN_TIME, at, PLAN_FIXED);
	put_word(g, "inject", info->name, PLAN_FIXED);
	pick_target(g, 1ULL << kind, e);
	value = pick_value(g, kind);
	if (value)
		put_word(g, "value", value, PLAN_FIXED);
	pick_extent(g, info, duration);
	if (upon)
		pick_occasion(g, at + duration + 5 * LND_SEC);
	else if (1ULL << kind & CAN_BE_REAL && percent(g, 30))
		put_word(g, "via", "process", PLAN_DROP);
	/*
	 * An occasion may not come, a fault may find no connection or traffic, and in a storm one
	 * can keep another from happening.
	 */
	if (upon || lnd_fault_counts_hits(info) || kind == LOSS || kind == LND_FAULT_BLACKHOLE ||
	    g->weather == STORM || g->plan->routers)
		put_word(g, "optional", "true", PLAN_FIXED);
	g->healed = MAX(g->healed, at + 2 * duration + (upon ? 5 * LND_SEC : 0));
}
