// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Faults of a port, a device or an address: their events, and queries that agree with them. */
#include "injector.h"

#include <stdlib.h>
#include <string.h>

#define STANDBY_SUFFIX "-standby"

struct fault_rail *fault_rail_named(const struct injector *in, lnd_nid_t nid)
{
	struct fault_rail *rail = in->rails;

	while (rail && rail->nid != nid)
		rail = rail->next;
	return rail;
}

static void tell_rail(struct injector *in, struct fault_rail *rail, enum lnd_tp_kind kind,
		      uint32_t code, uint32_t port)
{
	fault_push(&in->queue, rail,
		   &(struct lnd_tp_event){ .kind = kind,
					   .injected = true,
					   .owner = rail->owner,
					   .code = code,
					   .port = port },
		   false);
}

/* The rail's state with every fault applied. All is down if the query fails. */
static struct lnd_rail_state state_of(struct injector *in, struct fault_rail *rail)
{
	struct lnd_rail_state state;

	if (fault_rail_query(&in->tp, (struct lnd_rail *)rail, &state))
		return (struct lnd_rail_state){ 0 };
	return state;
}

/* As on hardware, every rail on the device hears of an event on any of its ports. */
static void raise_async(struct injector *in, struct fault *fault, struct fault_rail *rail,
			uint32_t code)
{
	const struct fault_rail *home = fault_rail_named(in, fault->spec.nid);

	if (!fault_shares_device(in, fault, rail))
		return;
	tell_rail(in, rail, LND_TP_ASYNC, code, (home ? home : rail)->place.port);
	fault->hits++;
}

/* A port is said to be active only if it truly is, and no other fault has it down. */
static void restore_port(struct injector *in, const struct fault *fault, struct fault_rail *rail)
{
	if (fault_covers(in, fault, rail, 0) && state_of(in, rail).port_active)
		tell_rail(in, rail, LND_TP_ASYNC, LND_ASYNC_PORT_ACTIVE, rail->place.port);
}

/* The device event that begins a fault, or -1. */
static int64_t async_code(const struct fault *fault)
{
	switch (fault->spec.kind) {
	case LND_FAULT_PORT_ERR:
	case LND_FAULT_FLAP:
		return LND_ASYNC_PORT_ERR;
	case LND_FAULT_PORT_ACTIVE:
		return LND_ASYNC_PORT_ACTIVE;
	case LND_FAULT_DEVICE_FATAL:
		return LND_ASYNC_DEVICE_FATAL;
	case LND_FAULT_LID_CHANGE:
		return LND_ASYNC_LID_CHANGE;
	case LND_FAULT_PKEY_CHANGE:
		return LND_ASYNC_PKEY_CHANGE;
	case LND_FAULT_SM_CHANGE:
		return LND_ASYNC_SM_CHANGE;
	case LND_FAULT_GID_CHANGE:
		return LND_ASYNC_GID_CHANGE;
	case LND_FAULT_CLIENT_REREGISTER:
		return LND_ASYNC_CLIENT_REREGISTER;
	case LND_FAULT_DEVICE_EVENT:
		return fault->value;
	default:
		return -1;
	}
}

static bool has_moved(struct injector *in, const struct fault_rail *rail)
{
	return fault_find(in, LND_FAULT_ADDR_MOVE, rail, 0) != NULL;
}

/* A node that did not follow the address away sees it come back. */
static void move_address(struct injector *in, const struct fault *fault, struct fault_rail *rail)
{
	if (!fault_covers(in, fault, rail, 0))
		return;
	if (has_moved(in, rail) != rail->standby)
		tell_rail(in, rail, LND_TP_ADDR_MOVED, 0, 0);
	else if (!rail->standby && state_of(in, rail).has_addr)
		tell_rail(in, rail, LND_TP_ADDR_BACK, 0, rail->place.port);
}

static void begin_on_rail(struct injector *in, struct fault *fault, struct fault_rail *rail)
{
	enum lnd_fault_kind kind = fault->spec.kind;

	if (async_code(fault) >= 0)
		raise_async(in, fault, rail, (uint32_t)async_code(fault));
	else if (!fault_covers(in, fault, rail, 0))
		return;
	else if (kind == LND_FAULT_LINK_DOWN)
		tell_rail(in, rail, LND_TP_LINK_DOWN, 0, rail->place.port);
	else if (kind == LND_FAULT_ADDR_LOST)
		tell_rail(in, rail, LND_TP_ADDR_LOST, 0, rail->place.port);
	else if (kind == LND_FAULT_RESET)
		tell_rail(in, rail, LND_TP_RESET_START, 0, 0);
	else if (kind == LND_FAULT_REMOVE)
		tell_rail(in, rail, LND_TP_REMOVED, 0, 0);
}

static void end_on_rail(struct injector *in, const struct fault *fault, struct fault_rail *rail)
{
	enum lnd_fault_kind kind = fault->spec.kind;

	if (!fault_covers(in, fault, rail, 0))
		return;
	if (kind == LND_FAULT_LINK_DOWN && state_of(in, rail).link_up)
		tell_rail(in, rail, LND_TP_LINK_UP, 0, rail->place.port);
	else if (kind == LND_FAULT_ADDR_LOST && state_of(in, rail).has_addr)
		tell_rail(in, rail, LND_TP_ADDR_BACK, 0, rail->place.port);
}

void fault_strike_rails(struct injector *in, struct fault *fault, bool begins)
{
	enum lnd_fault_kind kind = fault->spec.kind;
	bool was_down = fault->port_down;

	fault->port_down = begins && (kind == LND_FAULT_PORT_ERR || kind == LND_FAULT_FLAP ||
				      kind == LND_FAULT_DEVICE_FATAL);
	for (struct fault_rail *rail = in->rails; rail; rail = rail->next) {
		if (!rail->inner)
			continue;
		if (kind == LND_FAULT_ADDR_MOVE) {
			move_address(in, fault, rail);
		} else if (begins) {
			begin_on_rail(in, fault, rail);
		} else if (was_down) {
			restore_port(in, fault, rail);
		} else {
			end_on_rail(in, fault, rail);
		}
	}
}

static int check_device(struct injector *in, const struct fault_rail *rail, struct lnd_error *why)
{
	if (fault_find(in, LND_FAULT_REMOVE, rail, 0))
		return lnd_fail(why, -ENODEV, "the device of %s is removed by an injected fault",
				lnd_nid_str(rail->nid).text);
	if (fault_find(in, LND_FAULT_RESET, rail, 0))
		return lnd_fail(why, -EBUSY, "the device of %s is being reset by an injected fault",
				lnd_nid_str(rail->nid).text);
	return 0;
}

static struct fault_rail *rail_get(struct injector *in, lnd_nid_t nid)
{
	struct fault_rail **link = &in->rails;

	while (*link && (*link)->nid != nid)
		link = &(*link)->next;
	if (!*link && (*link = calloc(1, sizeof(**link))))
		(*link)->nid = nid;
	return *link;
}

int fault_rail_open(struct lnd_transport *tp, const struct lnd_rail_req *req, bool listen,
		    struct lnd_rail **out, struct lnd_error *why)
{
	struct injector *in = injector_of(tp);
	struct fault_rail *rail = rail_get(in, req->nid);
	struct lnd_rail_req ours = *req;
	struct lnd_rail *inner;
	int err;

	if (!rail)
		return lnd_fail(why, -ENOMEM, "no memory for a rail");
	if (rail->inner)
		return lnd_fail(why, -EADDRINUSE, "%s is already open", lnd_nid_str(req->nid).text);
	rail->standby = has_moved(in, rail);
	err = rail->place.device[0] ? check_device(in, rail, why) : 0;
	if (err)
		return err;
	ours.owner = rail;
	err = INNER(in, rail_open, &ours, listen, &inner, why);
	if (err)
		return err;
	/* Only now is its device known, or known to be the same. */
	INNER(in, rail_query, inner, &rail->place);
	err = check_device(in, rail, why);
	if (err) {
		INNER(in, rail_close, inner, false);
		return err;
	}
	rail->inner = inner;
	rail->owner = req->owner;
	*out = (struct lnd_rail *)rail;
	return 0;
}

int fault_rail_query(struct lnd_transport *tp, struct lnd_rail *handle,
		     struct lnd_rail_state *state)
{
	struct injector *in = injector_of(tp);
	struct fault_rail *rail = (struct fault_rail *)handle;
	int err = INNER(in, rail_query, rail->inner, state);

	if (err)
		return err;
	for (struct fault *fault = in->faults; fault; fault = fault->next)
		if (fault->port_down && fault_covers(in, fault, rail, 0))
			state->port_active = false;
	if (fault_find(in, LND_FAULT_LINK_DOWN, rail, 0))
		state->link_up = false;
	if (fault_find(in, LND_FAULT_ADDR_LOST, rail, 0))
		state->has_addr = false;
	if (rail->standby)
		memcpy(state->device + strnlen(state->device,
					       sizeof(state->device) - sizeof(STANDBY_SUFFIX)),
		       STANDBY_SUFFIX, sizeof(STANDBY_SUFFIX));
	return 0;
}

void fault_rail_close(struct lnd_transport *tp, struct lnd_rail *handle, bool broken)
{
	struct injector *in = injector_of(tp);
	struct fault_rail *rail = (struct fault_rail *)handle;

	for (struct fault_ep *ep = TAILQ_FIRST(&in->eps), *next; ep && in->swallowed; ep = next) {
		next = TAILQ_NEXT(ep, link);
		if (ep->swallowed && ep->rail == rail)
			fault_ep_destroy(tp, (struct lnd_ep *)ep);
	}
	fault_drop_events(in, rail);
	INNER(in, rail_close, rail->inner, broken);
	rail->inner = NULL;
}
