// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* A fault's life: it waits for its time, watches for its occasion, starts and ends. */
#include "injector.h"
#include "lnd-core/transport/dice.h"

#include <stdlib.h>
#include <string.h>

#define ON_DEVICE                                                         \
	(FAULT_BIT(LND_FAULT_DEVICE_FATAL) | FAULT_BIT(LND_FAULT_RESET) | \
	 FAULT_BIT(LND_FAULT_REMOVE) | FAULT_BIT(LND_FAULT_SMALL_DEVICE))
#define ON_PORT (FAULT_BIT(LND_FAULT_PORT_ERR) | FAULT_BIT(LND_FAULT_FLAP))
/* These can keep a node from being made, and so must lapse even if none polls. */
#define STOPS_A_START                                               \
	(FAULT_BIT(LND_FAULT_RESET) | FAULT_BIT(LND_FAULT_REMOVE) | \
	 FAULT_BIT(LND_FAULT_FAIL_ALLOC) | FAULT_BIT(LND_FAULT_FAIL_REGISTER))

static uint64_t later(uint64_t now, uint64_t delay)
{
	return delay < LND_NEVER - now ? now + delay : LND_NEVER;
}

static bool is_aimed_at(const struct fault *fault, const struct fault_rail *rail, lnd_nid_t peer)
{
	return (!rail || !fault->spec.nid || fault->spec.nid == rail->nid) &&
	       (!peer || !fault->spec.peer || fault->spec.peer == peer);
}

bool fault_shares_device(const struct injector *in, const struct fault *fault,
			 const struct fault_rail *rail)
{
	const struct fault_rail *home = fault_rail_named(in, fault->spec.nid);

	if (!fault->spec.nid)
		return true;
	return home && rail->standby == fault->standby &&
	       strcmp(home->place.device, rail->place.device) == 0;
}

bool fault_covers(const struct injector *in, const struct fault *fault,
		  const struct fault_rail *rail, lnd_nid_t peer)
{
	uint64_t kind = FAULT_BIT(fault->spec.kind);

	if (!rail || !fault->spec.nid || !(kind & (ON_DEVICE | ON_PORT)))
		return is_aimed_at(fault, rail, peer);
	return fault_shares_device(in, fault, rail) &&
	       (kind & ON_DEVICE ||
		fault_rail_named(in, fault->spec.nid)->place.port == rail->place.port);
}

static bool is_lucky(struct injector *in, const struct fault *fault)
{
	return fault->spec.probability <= 0 || dice_chance(&in->dice, fault->spec.probability);
}

static void summarize(struct injector *in)
{
	in->active = 0;
	in->watching = false;
	for (struct fault *fault = in->faults; fault; fault = fault->next) {
		if (fault->state == FAULT_ACTIVE)
			in->active |= FAULT_BIT(fault->spec.kind);
		in->watching |= fault->state == FAULT_WATCHING;
	}
}

static void set_state(struct injector *in, struct fault *fault, enum fault_state state,
		      uint64_t due)
{
	fault->state = state;
	fault->due = due;
	fault_wake_at(in, due);
	summarize(in);
}

static void note(struct injector *in, const struct fault *fault, enum lnd_event_kind kind)
{
	const struct fault_rail *home = fault_rail_named(in, fault->spec.nid);
	struct lnd_event ev = { 0 };

	lnd_event_init(&ev, kind);
	LND_EVENT_SET_TEXT(&ev, fault, fault->info->name);
	LND_EVENT_SET(&ev, code, (uint32_t)fault->id);
	if (fault->spec.nid)
		LND_EVENT_SET(&ev, nid, fault->spec.nid);
	if (fault->spec.peer)
		LND_EVENT_SET(&ev, peer, fault->spec.peer);
	if (home) {
		LND_EVENT_SET_TEXT(&ev, device, home->place.device);
		LND_EVENT_SET(&ev, port, home->place.port);
	}
	if (kind == LND_EV_FAULT_START && fault->spec.duration_ns &&
	    fault->info->shape != LND_SHAPE_ONCE)
		LND_EVENT_SET(&ev, duration_ns, fault->spec.duration_ns);
	if (kind == LND_EV_FAULT_END && lnd_fault_counts_hits(fault->info))
		LND_EVENT_SET(&ev, count, fault->hits);
	fault_note(in, &ev);
}

static void end(struct injector *in, struct fault *fault)
{
	bool again = fault->spec.repeat > 0;

	fault->spec.repeat -= again;
	fault->seen = 0;
	set_state(in, fault, again ? FAULT_WATCHING : FAULT_DONE, LND_NEVER);
	note(in, fault, LND_EV_FAULT_END);
	if (fault->info->shape != LND_SHAPE_ONCE)
		fault_strike_rails(in, fault, false);
	fault_wake_at(in, 0); /* to let go of what it held */
}

/* When an active fault next does something. */
static uint64_t next_step(const struct fault *fault, uint64_t now)
{
	if (fault->spec.kind == LND_FAULT_FLAP)
		return MIN(fault->ends, later(now, fault->spec.delay_ns));
	return fault->ends;
}

static void start(struct injector *in, struct fault *fault)
{
	const struct fault_rail *home = fault_rail_named(in, fault->spec.nid);
	uint64_t now = INNER(in, now);

	fault->hits = 0;
	fault->standby = home && home->standby;
	fault->ends = fault->spec.duration_ns ? later(now, fault->spec.duration_ns) : LND_NEVER;
	set_state(in, fault, FAULT_ACTIVE, next_step(fault, now));
	note(in, fault, LND_EV_FAULT_START);
	fault_strike_rails(in, fault, true);
	if (fault->info->shape == LND_SHAPE_ONCE) {
		fault_strike_eps(in, fault);
		end(in, fault);
	}
}

static void step(struct injector *in, struct fault *fault, uint64_t now)
{
	if (fault->state == FAULT_WAITING) {
		if (fault->upon)
			set_state(in, fault, FAULT_WATCHING, LND_NEVER);
		else if (fault->info->shape == LND_SHAPE_EACH || is_lucky(in, fault))
			start(in, fault);
		else
			set_state(in, fault, FAULT_DONE, LND_NEVER);
	} else if (now >= fault->ends) {
		end(in, fault);
	} else {
		fault_strike_rails(in, fault, !fault->port_down);
		fault->due = next_step(fault, now);
	}
}

void fault_tick(struct injector *in)
{
	uint64_t now = INNER(in, now);

	if (now < in->next_due)
		return;
	for (struct fault *fault = in->faults; fault; fault = fault->next)
		if (fault->due <= now)
			step(in, fault, now);
	in->next_due = LND_NEVER;
	for (struct fault **link = &in->faults, *fault; (fault = *link);) {
		if (fault->state == FAULT_DONE) {
			*link = fault->next;
			free(fault);
		} else {
			fault_wake_at(in, fault->due);
			link = &fault->next;
		}
	}
	for (struct fault_ep *ep = TAILQ_FIRST(&in->eps), *next; ep; ep = next) {
		next = TAILQ_NEXT(ep, link);
		if (!ep->swallowed)
			fault_settle(in, ep);
		else if (!fault_on(in, LND_FAULT_BLACKHOLE, ep))
			fault_ep_destroy(&in->tp, (struct lnd_ep *)ep);
	}
	INNER(in, flush);
}

void fault_occasion(struct injector *in, uint32_t occasion, enum lnd_direction direction,
		    const struct fault_rail *rail, lnd_nid_t peer)
{
	for (struct fault *fault = in->faults; fault && in->watching; fault = fault->next) {
		if (fault->state != FAULT_WATCHING || fault->upon != occasion ||
		    (fault->spec.direction && fault->spec.direction != direction))
			continue;
		if (is_aimed_at(fault, rail, peer) && is_lucky(in, fault) &&
		    ++fault->seen >= fault->spec.nth)
			start(in, fault);
	}
}

static bool is_spent(const struct fault *fault)
{
	return fault->spec.count && fault->hits >= fault->spec.count;
}

struct fault *fault_search(struct injector *in, enum lnd_fault_kind kind,
			   const struct fault_rail *rail, lnd_nid_t peer)
{
	for (struct fault *fault = in->faults; fault; fault = fault->next) {
		if (fault->state != FAULT_ACTIVE || fault->spec.kind != kind ||
		    !fault_covers(in, fault, rail, peer))
			continue;
		if (FAULT_BIT(kind) & STOPS_A_START && INNER(in, now) >= fault->ends)
			continue;
		if (fault->info->shape != LND_SHAPE_EACH)
			return fault;
		if (is_spent(fault) || !(fault->upon || is_lucky(in, fault)))
			continue;
		fault->hits++;
		if (is_spent(fault)) {
			fault->ends = 0;
			set_state(in, fault, FAULT_ACTIVE, 0);
		}
		return fault;
	}
	return NULL;
}

void fault_count_hit(struct injector *in, enum lnd_fault_kind kind, const struct fault_rail *rail,
		     lnd_nid_t peer)
{
	for (struct fault *fault = in->faults; fault; fault = fault->next)
		fault->hits += fault->state == FAULT_ACTIVE && fault->spec.kind == kind &&
			       fault_covers(in, fault, rail, peer);
}

uint64_t lnd_fault_hits(struct lnd_transport *tp, int id)
{
	if (!fault_is_injector(tp))
		return 0;
	for (const struct fault *fault = injector_of(tp)->faults; fault; fault = fault->next)
		if (fault->id == id && fault->state == FAULT_ACTIVE)
			return fault->hits;
	return 0;
}

int lnd_fault_add(struct lnd_transport *tp, const struct lnd_fault *spec, struct lnd_error *why)
{
	struct injector *in = injector_of(tp);
	struct fault parsed, *fault, **last;
	int err = fault_read(&parsed, spec, why);
	uint64_t now;

	if (err)
		return err;
	if (!fault_is_injector(tp))
		return lnd_fail(why, -EINVAL,
				"%s is no fault transport; wrap it with lnd_fault_transport_new()",
				tp->ops->name);
	if (parsed.spec.kind == LND_FAULT_DROP && parsed.value)
		return lnd_fail(why, -EOPNOTSUPP,
				"only the kernel's LNet takes a health error for drop; "
				"leave the value out, or use qp-error");
	fault = malloc(sizeof(*fault));
	if (!fault)
		return lnd_fail(why, -ENOMEM, "no memory for a fault");
	*fault = parsed;
	in->last_id = in->last_id % INT32_MAX + 1;
	fault->id = in->last_id;
	for (last = &in->faults; *last;)
		last = &(*last)->next;
	*last = fault;
	now = INNER(in, now);
	set_state(in, fault, FAULT_WAITING, later(now, fault->spec.after_ns));
	if (fault->due <= now)
		step(in, fault, now);
	INNER(in, wake);
	return in->last_id;
}

int lnd_fault_clear(struct lnd_transport *tp, int id)
{
	struct injector *in = injector_of(tp);
	int count = 0;

	if (!fault_is_injector(tp))
		return 0;
	for (struct fault *fault = in->faults; fault; fault = fault->next) {
		if (fault->state == FAULT_DONE || (id && fault->id != id))
			continue;
		fault->spec.repeat = 0;
		if (fault->state == FAULT_ACTIVE)
			end(in, fault);
		set_state(in, fault, FAULT_DONE, LND_NEVER);
		count++;
	}
	fault_wake_at(in, 0);
	INNER(in, wake);
	return count;
}
