// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* One node's transport: its events, and when it runs. */
#include "fabric.h"

#include <stdlib.h>
#include <string.h>

#define REACTION   LND_USEC /* from an event until its node runs */
#define MOST_SPINS 10000

static void run_node(struct sim_host *host)
{
	struct lnd_sim *sim = host->sim;

	host->roused = true;
	if (!host->run || host->running || host->waiting)
		return;
	host->spins = host->last_run == sim->now ? host->spins + 1 : 0;
	host->last_run = sim->now;
	if (host->spins > MOST_SPINS) {
		sim_violation(host, "a deadline never moves on");
		sim->stuck = true;
		return;
	}
	host->running = true;
	host->run(host->node);
	host->running = false;
	if (host->event_count)
		sim_rouse(host);
}

static void fire_soon(struct sim_timer *timer)
{
	run_node(OWNER(timer, struct sim_host, soon));
}

/* The alarm is only ever brought forward, which spares the heap; so it may ring early. */
static void set_alarm(struct sim_host *host)
{
	if (host->deadline != LND_NEVER && (!host->alarm.set || host->deadline < host->alarm.when))
		sim_timer_set(host->sim, &host->alarm, host->deadline);
}

static void fire_alarm(struct sim_timer *timer)
{
	struct sim_host *host = OWNER(timer, struct sim_host, alarm);

	if (host->deadline > host->sim->now)
		set_alarm(host);
	else
		run_node(host);
}

void sim_rouse(struct sim_host *host)
{
	if (!host->soon.set)
		sim_timer_set(host->sim, &host->soon, host->sim->now + REACTION);
}

static void host_wake(struct lnd_transport *tp)
{
	struct sim_host *host = sim_host_of(tp);

	if (atomic_exchange(&host->woken, true))
		return;
	host->next_woken = atomic_load(&host->sim->woken);
	while (!atomic_compare_exchange_weak(&host->sim->woken, &host->next_woken, host))
		;
}

void sim_rouse_woken(struct lnd_sim *sim)
{
	for (struct sim_host *host = atomic_exchange(&sim->woken, NULL), *next; host; host = next) {
		next = host->next_woken;
		atomic_store(&host->woken, false);
		sim_rouse(host);
	}
}

static struct sim_event *event_at(struct sim_host *host, uint32_t index)
{
	return &host->events[(host->first_event + index) & (host->event_room - 1)];
}

static COLD bool grow_events(struct sim_host *host)
{
	uint32_t room = MAX(2 * host->event_room, 8);
	struct sim_event *events = malloc(room * sizeof(*events));

	if (!events) {
		sim_violation(host, "the simulator has no memory for an event");
		return false;
	}
	for (uint32_t i = 0; i < host->event_count; i++)
		events[i] = *event_at(host, i);
	free(host->events);
	host->events = events;
	host->first_event = 0;
	host->event_room = room;
	return true;
}

struct sim_event *sim_emit(struct sim_host *host, enum lnd_tp_kind kind, void *about, void *owner)
{
	static _Thread_local struct sim_event discarded;
	struct sim_event *queued = &discarded;

	if (host->event_count < host->event_room || grow_events(host))
		queued = event_at(host, host->event_count++);
	*queued = (struct sim_event){ .event = { .kind = kind, .owner = owner }, .about = about };
	sim_rouse(host);
	return queued;
}

struct sim_event *sim_emit_ep(struct sim_ep *ep, enum lnd_tp_kind kind)
{
	ep->unpolled++;
	return sim_emit(ep->host, kind, ep, ep->req.owner);
}

void sim_attach_data(struct sim_host *host, struct sim_event *queued, const void *data, size_t len)
{
	struct sim_blob *blob = malloc(sizeof(*blob) + len);

	if (!blob) {
		sim_violation(host, "the simulator has no memory for private data");
		return;
	}
	memcpy(blob->bytes, data, len);
	queued->event.data = blob->bytes;
	queued->event.len = len;
}

/* Keep an event's data until the next poll. */
static void lend_data(struct sim_host *host, const struct lnd_tp_event *event)
{
	struct sim_blob *blob = OWNER(event->data, struct sim_blob, bytes);

	blob->next = host->lent;
	host->lent = blob;
}

static void free_lent(struct sim_host *host)
{
	for (struct sim_blob *blob = host->lent, *next; blob; blob = next) {
		next = blob->next;
		free(blob);
	}
	host->lent = NULL;
}

void sim_drop_events(struct sim_host *host, const void *about)
{
	uint32_t kept = 0;

	for (uint32_t i = 0; i < host->event_count; i++) {
		struct sim_event *queued = event_at(host, i);

		if (queued->about != about)
			*event_at(host, kept++) = *queued;
		else if (queued->event.data)
			lend_data(host, &queued->event);
	}
	host->event_count = kept;
}

/* As on a real device, a slot is free only once its completion has been polled. */
static void account_polled(struct sim_host *host, const struct sim_event *queued)
{
	enum lnd_tp_kind kind = queued->event.kind;

	if (kind <= LND_TP_DRAINED) {
		struct sim_ep *ep = queued->about;

		ep->unpolled--;
		ep->unpolled_completions -= kind <= LND_TP_REVOKED;
		ep->recv_slots -= kind == LND_TP_RECEIVED;
		ep->send_slots -= queued->send_slots;
	} else if (kind == LND_TP_REQUEST) {
		((struct sim_request *)queued->event.request)->polled = true;
		host->unanswered++;
	}
	if (queued->event.data)
		lend_data(host, &queued->event);
}

static int host_poll(struct lnd_transport *tp, struct lnd_tp_event *events, int most)
{
	struct sim_host *host = sim_host_of(tp);
	int count = 0;

	if (host->unanswered)
		sim_violation(host, "a request was not answered before the next poll");
	free_lent(host);
	for (; count < most && host->event_count; count++) {
		const struct sim_event *queued = event_at(host, 0);

		account_polled(host, queued);
		events[count] = queued->event;
		host->first_event++;
		host->event_count--;
	}
	return count;
}

static bool host_arm(struct lnd_transport *tp, uint64_t *deadline)
{
	struct sim_host *host = sim_host_of(tp);

	host->deadline = *deadline;
	set_alarm(host);
	return host->event_count == 0;
}

static int host_wait(struct lnd_transport *tp, uint64_t deadline)
{
	struct sim_host *host = sim_host_of(tp);
	struct lnd_sim *sim = host->sim;

	if (host->event_count)
		return 0;
	host->roused = false;
	host->waiting = true;
	while (!host->roused && sim_step(sim, deadline))
		;
	host->waiting = false;
	if (host->roused) {
		/* The caller may not come back, and the node has not run yet. */
		if (host->run)
			sim_rouse(host);
		return 0;
	}
	if (deadline == LND_NEVER)
		return -EINTR; /* nothing will ever happen again */
	sim->now = MAX(sim->now, deadline);
	return 0;
}

static void host_drive(struct lnd_transport *tp, void (*run)(void *node), void *node)
{
	struct sim_host *host = sim_host_of(tp);

	host->run = run;
	host->node = node;
	if (run)
		sim_rouse(host);
}

static int host_fd(struct lnd_transport *tp)
{
	(void)tp;
	return -EOPNOTSUPP;
}

static uint64_t host_now(struct lnd_transport *tp)
{
	return sim_host_of(tp)->sim->now;
}

static uint64_t host_wall(struct lnd_transport *tp)
{
	struct sim_host *host = sim_host_of(tp);

	return lnd_sim_wall(host->sim) + host->clock_skew;
}

static uint64_t host_random(struct lnd_transport *tp)
{
	return dice_roll(&sim_host_of(tp)->dice);
}

static void host_destroy(struct lnd_transport *tp)
{
	struct sim_host *host = sim_host_of(tp);

	for (struct sim_rail *rail = LIST_FIRST(&host->rails), *next; rail; rail = next) {
		next = LIST_NEXT(rail, on_host);
		sim_violation(host, "the rail of %s leaked", lnd_nid_str(rail->nid).text);
		sim_rail_close(tp, (struct lnd_rail *)rail, false);
	}
	if (host->allocated)
		sim_violation(host, "%zd bytes of memory leaked", (ssize_t)host->allocated);
	host->run = NULL;
	if (host->endpoints)
		return; /* they point at the host, so it leaks with them */
	sim_rouse_woken(host->sim);
	sim_timer_cancel(host->sim, &host->soon);
	sim_timer_cancel(host->sim, &host->alarm);
	free_lent(host);
	free(host->events);
	free(host);
}

static const struct lnd_transport_ops sim_ops = {
	.sz = sizeof(sim_ops),
	.name = "sim",
	.destroy = host_destroy,
	.now = host_now,
	.wall = host_wall,
	.random = host_random,
	.alloc = sim_alloc,
	.free = sim_free,
	.rail_open = sim_rail_open,
	.rail_query = sim_rail_query,
	.rail_close = sim_rail_close,
	.ep_open = sim_ep_open,
	.connect = sim_connect,
	.accept = sim_accept,
	.reject = sim_reject,
	.disconnect = sim_disconnect,
	.ep_destroy = sim_ep_destroy,
	.pause = sim_pause,
	.mr_open = sim_mr_open,
	.mr_close = sim_mr_close,
	.key_open = sim_key_open,
	.key_close = sim_key_close,
	.expose = sim_expose,
	.revoke = sim_revoke,
	.recv = sim_recv,
	.send = sim_send,
	.probe = sim_probe,
	.flush = sim_flush,
	.poll = host_poll,
	.arm = host_arm,
	.fd = host_fd,
	.wait = host_wait,
	.wake = host_wake,
	.drive = host_drive,
};

int lnd_sim_transport_new(struct lnd_sim *sim, struct lnd_transport **out)
{
	struct sim_host *host = calloc(1, sizeof(*host));

	if (!host)
		return -ENOMEM;
	host->tp.ops = &sim_ops;
	host->sim = sim;
	host->dice = dice_roll(&sim->dice);
	host->soon.fire = fire_soon;
	host->alarm.fire = fire_alarm;
	host->deadline = LND_NEVER;
	TAILQ_INIT(&host->unflushed);

	/* Incarnations are microseconds, so nodes made at one time get clocks that differ. */
	sim->last_stamp = MAX(sim->last_stamp + LND_USEC, sim->now);
	host->clock_skew = sim->last_stamp - sim->now;
	*out = &host->tp;
	return 0;
}

void lnd_sim_excuse(struct lnd_transport *tp)
{
	sim_host_of(tp)->excused = true;
}
