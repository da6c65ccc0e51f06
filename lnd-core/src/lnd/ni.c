// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "ni.h"

#include "lnd-core/src/base/opts.h"
#include "report.h"
#include "tx.h"

#define FLAP_WINDOW	  (10 * LND_SEC)
#define LONGEST_FLAP_HOLD (60 * LND_SEC)
#define REOPEN_QUICKLY	  (50 * LND_MSEC)
#define QUICK_REOPENS	  400

static const char *reason_name(uint32_t reasons)
{
	static const char *const names[] = { "port-err",       "device-fatal",	"link-down",
					     "addr-lost",      "unknown-event", "reset",
					     "device-removed", "addr-moved",	"ni-removed" };

	return names[__builtin_ctz(reasons)];
}

struct ni *ni_find(const struct lnd_node *node, lnd_nid_t nid)
{
	for (uint32_t i = 0; i < node->ni_count; i++)
		if (node->nis[i]->nid == nid)
			return node->nis[i];
	return NULL;
}

bool ni_speaks_for_device(const struct ni *ni, uint32_t port)
{
	const struct ni *speaker = NULL;

	for (uint32_t i = 0; i < ni->node->ni_count; i++) {
		const struct ni *other = ni->node->nis[i];

		if ((other->down & DOWN_DELETED) ||
		    strcmp(other->state.device, ni->state.device) != 0)
			continue;
		if (other->state.port == port)
			return other == ni;
		speaker = speaker ? speaker : other;
	}
	return speaker == ni;
}

int ni_register(struct ni *ni, void *addr, size_t len, bool writable, struct lnd_mr **mr,
		struct lnd_error *why)
{
	struct lnd_mr *opened;
	int err = CALL(ni->node, mr_open, ni->rail, addr, len, writable, &opened, why);

	if (err)
		return err;
	*mr = opened;
	ni->node->totals.registrations++;
	return 0;
}

void ni_deregister(struct ni *ni, struct lnd_mr *mr)
{
	CALL(ni->node, mr_close, mr);
	ni->node->totals.registrations--;
}

char *ni_alloc_buffers(struct ni *ni, size_t size, struct lnd_mr **mr, struct lnd_error *why)
{
	char *buffers = memory_alloc(&ni->node->memory, size);

	if (buffers && ni_register(ni, buffers, size, true, mr, why)) {
		memory_free(&ni->node->memory, buffers, size);
		return NULL;
	}
	return buffers;
}

void ni_free_buffers(struct ni *ni, char *buffers, size_t size, struct lnd_mr *mr)
{
	ni_deregister(ni, mr);
	memory_free(&ni->node->memory, buffers, size);
}

static void report_change(struct ni *ni, struct lnd_event *ev)
{
	LND_EVENT_SET_TEXT(ev, netdev, ni->state.netdev);
	if (ni->injected)
		LND_EVENT_SET(ev, injected, true);
	report(ni->node, ev);
}

static void tell_links(struct ni *ni)
{
	list_each(link, &ni->links, struct link, in_ni)
		link_tell(link, LINK_CHANGED);
}

static void set_up(struct ni *ni, bool up, const char *cause)
{
	struct lnd_node *node = ni->node;
	struct lnd_event ev;

	event_of_ni(&ev, up ? LND_EV_NI_UP : LND_EV_NI_DOWN, ni);
	LND_EVENT_SET_TEXT(&ev, cause, cause);
	if (up)
		LND_EVENT_SET(&ev, duration_ns, node->now - ni->changed_at);
	report_change(ni, &ev);
	ni->up = up;
	ni->changed_at = node->now;
	tell_links(ni);
	node->up->ni_changed(ni, false);
}

void ni_go_down(struct ni *ni, enum ni_down reason)
{
	struct lnd_node *node = ni->node;
	bool was_held = ni->hold.when != LND_NEVER;

	timer_cancel(&node->timers, &ni->hold);
	ni->down |= reason;
	if (was_held || (ni->up && ni->changed_at && node->now - ni->changed_at < FLAP_WINDOW))
		ni->flaps++;
	else if (ni->up)
		ni->flaps = 0;
	if (ni->up)
		set_up(ni, false, reason_name(reason));
}

static void end_hold(struct timer *timer)
{
	set_up(OWNER(timer, struct ni, hold), true, NULL);
}

void ni_clear(struct ni *ni, uint32_t reasons)
{
	struct lnd_node *node = ni->node;
	bool was_down = ni->down != 0;
	struct lnd_event ev;

	ni->down &= ~reasons;
	if (!was_down || ni->down)
		return;
	if (!ni->flaps || !node->tun.flap_hold_ms) {
		set_up(ni, true, NULL);
		return;
	}
	event_of_ni(&ev, LND_EV_NI_HELD, ni);
	LND_EVENT_SET(&ev, count, ni->flaps);
	LND_EVENT_SET(&ev, duration_ns,
		      backoff(node->tun.flap_hold_ms * LND_MSEC, ni->flaps - 1, LONGEST_FLAP_HOLD));
	report_change(ni, &ev);
	timer_set(&node->timers, &ni->hold, node->now + ev.duration_ns);
}

static uint32_t reasons_in(const struct lnd_rail_state *state)
{
	return (state->port_active ? 0 : DOWN_PORT) | (state->link_up ? 0 : DOWN_LINK) |
	       (state->has_addr ? 0 : DOWN_ADDR);
}

static int open_rail(struct ni *ni, struct lnd_error *why)
{
	struct lnd_node *node = ni->node;
	const struct lnd_rail_req req = {
		.owner = ni,
		.nid = ni->nid,
		.service = node->tun.service,
		.credits = node->tun.credits,
		.peer_credits = node->tun.peer_credits,
		.auth_key = ni->opts.auth_key,
		.auth_key_len = ni->opts.auth_key_len,
	};
	struct lnd_rail_state state = { 0 };
	int err = CALL(node, rail_open, &req, !ni->opts.dial_only, &ni->rail, why);

	if (err)
		return err;
	err = CALL(node, rail_query, ni->rail, &state);
	if (err) {
		CALL(node, rail_close, ni->rail, false);
		return lnd_fail(why, err, "cannot query the device of %s: %s",
				lnd_nid_str(ni->nid).text, strerror(-err));
	}
	ni->state = state;
	ni->phase = NI_OPEN;
	return 0;
}

static void close_rail(struct ni *ni)
{
	pool_retire(&ni->txs);
	pool_retire(&ni->keys);
	regions_leave_ni(ni);
	CALL(ni->node, rail_close, ni->rail, (ni->down & (DOWN_RESET | DOWN_REMOVED)) != 0);
	ni->phase = NI_CLOSED;
	ni->reopen_tries = 0;
}

static void reopen(struct ni *ni)
{
	struct lnd_rail_state old = ni->state;
	uint32_t stale = ni->down;
	struct lnd_event ev;

	if (open_rail(ni, NULL)) {
		ni_step_at(ni,
			   ni->node->now +
				   (ni->reopen_tries++ < QUICK_REOPENS ? REOPEN_QUICKLY : LND_SEC));
		return;
	}
	if (ni->down & DOWN_RESET) {
		event_of_ni(&ev, LND_EV_RESET_END, ni);
		LND_EVENT_SET(&ev, duration_ns, ni->node->now - ni->closed_at);
	} else if ((ni->down & DOWN_REMOVED) || old.port != ni->state.port ||
		   strcmp(old.device, ni->state.device) != 0) {
		event_of_ni(&ev, LND_EV_DEVICE_ADDED, ni);
	} else {
		/* The same port as before: a query cannot tell that its fault is over. */
		lnd_event_init(&ev, LND_EV_NONE);
		stale &= ~(DOWN_PORT | DOWN_FATAL);
	}
	if (ev.kind && ((ni->down & DOWN_MOVED) || ni_speaks_for_device(ni, 0)))
		report_change(ni, &ev);
	ni->down |= reasons_in(&ni->state);
	ni_clear(ni, stale & ~reasons_in(&ni->state));
	if (!ni->up)
		tell_links(ni);
}

static void report_stayer(void *ctx, const char *name)
{
	struct ni *ni = ctx;
	struct lnd_event ev;

	event_of_ni(&ev, LND_EV_HANDLER_STAYED, ni);
	LND_EVENT_SET_TEXT(&ev, name, name);
	report(ni->node, &ev);
}

static void start_closing(struct ni *ni)
{
	if ((ni->closing & DOWN_REMOVED) && ni_speaks_for_device(ni, 0))
		handlers_on_device(&ni->node->handlers, ni->state.device, report_stayer, ni);
	for (; ni->closing; ni->closing &= ni->closing - 1)
		ni_go_down(ni, ni->closing & -ni->closing);
	if (ni->phase != NI_OPEN)
		return;
	ni->phase = NI_CLOSING;
	ni->closed_at = ni->node->now;
	list_each(link, &ni->links, struct link, in_ni) {
		list_each(conn, &link->conns, struct conn, in_link)
			conn_close(conn, FAIL_NI_CLOSED);
		link_tell(link, LINK_CHANGED);
	}
}

static void check_suspect(struct ni *ni)
{
	struct lnd_rail_state state = { 0 };

	if (!CALL(ni->node, rail_query, ni->rail, &state) && !reasons_in(&state))
		ni_clear(ni, DOWN_SUSPECT);
	else
		ni_step_at(ni, ni->node->now + REOPEN_QUICKLY);
}

/* A timer, so that it runs between polls and after handlers have been told. */
static void step(struct timer *timer)
{
	struct ni *ni = OWNER(timer, struct ni, step);

	if (ni->closing)
		start_closing(ni);
	if (ni->phase == NI_CLOSING && !ni->conn_count) {
		close_rail(ni);
		ni_step_at(ni, ni->node->now); /* the device's other NIs close first */
	} else if (ni->phase == NI_CLOSED && !ni->reset_held && !(ni->down & DOWN_DELETED)) {
		reopen(ni);
	} else if (ni->phase == NI_OPEN && (ni->down & DOWN_SUSPECT)) {
		check_suspect(ni);
	}
}

void ni_step_at(struct ni *ni, uint64_t when)
{
	timer_hasten(&ni->node->timers, &ni->step, when);
}

void ni_close_soon(struct ni *ni, enum ni_down reason)
{
	ni->closing |= reason;
	ni_step_at(ni, ni->node->now);
}

static void retry_for_memory(struct timer *timer)
{
	ni_mark(OWNER(timer, struct ni, memory_retry));
}

static struct ni *ni_new(struct lnd_node *node, lnd_nid_t nid)
{
	struct ni *ni = memory_zalloc(&node->memory, sizeof(*ni));

	if (!ni)
		return NULL;
	ni->node = node;
	ni->nid = nid;
	ni->index = node->ni_count;
	ni->credits = node->tun.credits;
	list_init(&ni->links);
	list_init(&ni->waiting_links);
	list_init(&ni->starved_conns);
	pool_init(&ni->txs, &tx_kind, node, ni, node->tun.ntx);
	pool_init(&ni->keys, &key_kind, node, ni, node->tun.fmr_pool_size);
	timer_init(&ni->step, step);
	timer_init(&ni->hold, end_hold);
	timer_init(&ni->recovery, NULL);
	timer_init(&ni->memory_retry, retry_for_memory);
	return ni;
}

void ni_free(struct ni *ni)
{
	struct timer *timers[] = { &ni->step, &ni->hold, &ni->recovery, &ni->memory_retry };

	if (ni->phase != NI_CLOSED)
		close_rail(ni);
	for (size_t i = 0; i < COUNT(timers); i++)
		timer_cancel(&ni->node->timers, timers[i]);
	memory_free(&ni->node->memory, ni, sizeof(*ni));
}

static void start(struct ni *ni)
{
	struct lnd_node *node = ni->node;
	uint32_t reasons = reasons_in(&ni->state);

	ni->health = FULL_HEALTH;
	ni->down = reasons;
	ni->up = true;
	if (reasons)
		set_up(ni, false, reason_name(reasons));
	else
		tell_links(ni);
	node->up->ni_changed(ni, true);
}

int lnd_ni_add(struct lnd_node *node, lnd_nid_t nid, const struct lnd_ni_opts *given,
	       struct lnd_error *why)
{
	struct ni *old = ni_find(node, nid);
	struct lnd_ni_opts opts;
	struct ni *ni;
	int err = opts_read(&opts, sizeof(opts), given, why);

	if (err)
		return err;
	if (lnd_nid_net(nid) >> 16 != LND_NET_O2IB)
		return lnd_fail(why, -EINVAL, "%s is not on an o2ib net, the only kind spoken here",
				lnd_nid_str(nid).text);
	if (old && (old->phase != NI_CLOSED || !(old->down & DOWN_DELETED)))
		return lnd_fail(why, -EEXIST, "the node has %s already, or is still removing it",
				lnd_nid_str(nid).text);
	if (!old && node->ni_count == LND_MAX_NIS)
		return lnd_fail(why, -ENOSPC, "a node takes at most %d NIDs", LND_MAX_NIS);
	ni = old ? old : ni_new(node, nid);
	if (!ni)
		return lnd_fail(why, -ENOMEM, "out of memory for an NI");
	node_enter(node);
	ni->opts = opts;
	err = open_rail(ni, why);
	if (err) {
		if (!old)
			ni_free(ni);
		return err;
	}
	if (!old)
		node->nis[node->ni_count++] = ni;
	start(ni);
	node_leave(node);
	return 0;
}

int lnd_ni_remove(struct lnd_node *node, lnd_nid_t nid)
{
	struct ni *ni = ni_find(node, nid);

	if (!ni || ((ni->down | ni->closing) & DOWN_DELETED))
		return -ENOENT;
	node_enter(node);
	ni->injected = false;
	ni_close_soon(ni, DOWN_DELETED);
	node_leave(node);
	return 0;
}
