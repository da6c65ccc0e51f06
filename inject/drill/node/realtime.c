// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "inject/drill/node/realtime.h"

#include "inject/drill/hosts.h"
#include "loader/trace/tracer.h"
#include "service/transports.h"
#include "util/clock.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#define TEND_NS	     (20 * LND_MSEC)  /* also the longest sleep */
#define MOST_TICK_NS (100 * LND_MSEC) /* any more was time in which we did not run */
#define MOST_HOLD_NS (20 * LND_SEC)
#define REORDER_NS   (100 * LND_MSEC) /* how late the tracer may tell of an event */
#define MARK_NS	     (50 * LND_MSEC)
#define MOST_HELD    65536 /* events */

struct alarm {
	struct alarm *next;
	uint64_t when;
	void (*fn)(void *ctx);
	void *ctx;
};

struct held_event {
	uint64_t at;
	struct lnd_event ev;
};

uint64_t realtime_now(struct run *run)
{
	const struct realtime *rt = run->world;

	return rt->now;
}

uint64_t realtime_stopwatch(struct run *run)
{
	(void)run;
	return clock_ns(CLOCK_MONOTONIC);
}

uint64_t realtime_wall(struct run *run)
{
	(void)run;
	return clock_ns(CLOCK_REALTIME);
}

static void mark_clocks(struct realtime *rt, uint64_t wall)
{
	size_t next = rt->mark_count % REALTIME_MARKS;

	if (rt->mark_count &&
	    wall < rt->marks[(rt->mark_count - 1) % REALTIME_MARKS].wall + MARK_NS)
		return;
	rt->marks[next].wall = wall;
	rt->marks[next].now = rt->now;
	rt->mark_count++;
}

uint64_t realtime_then(struct run *run, uint64_t wall)
{
	const struct realtime *rt = run->world;
	uint64_t then = rt->now, later = realtime_wall(run);

	for (size_t back = 1; back <= MIN(rt->mark_count, REALTIME_MARKS); back++) {
		size_t i = (rt->mark_count - back) % REALTIME_MARKS;

		if (rt->marks[i].wall <= wall)
			return MIN(then, rt->marks[i].now + (wall - rt->marks[i].wall));
		then = rt->marks[i].now;
		later = rt->marks[i].wall;
	}
	return then - MIN(then, later - MIN(wall, later));
}

void realtime_pause(struct run *run)
{
	struct realtime *rt = run->world;

	rt->is_paused = true;
}

int realtime_timer(struct run *run, uint64_t when, void (*fn)(void *ctx), void *ctx)
{
	struct realtime *rt = run->world;
	struct alarm *alarm = malloc(sizeof(*alarm));
	struct alarm **link = &rt->alarms;

	if (!alarm)
		return -ENOMEM;
	while (*link && (*link)->when <= when)
		link = &(*link)->next;
	*alarm = (struct alarm){ *link, when, fn, ctx };
	*link = alarm;
	return 0;
}

int realtime_transport(struct run *run, const char *name, struct lnd_transport **out)
{
	struct transport_choice choice = { .name = name, .provider = run->opts->provider };
	struct lnd_error why;
	int err = transport_open(&choice, out, &why);

	return err ? run_fail(run, err == -EINVAL ? err : -EOPNOTSUPP, "%s", why.text) : 0;
}

/* Publish the events from before @time. */
static void release_events(struct run *run, uint64_t time)
{
	struct realtime *rt = run->world;
	size_t count = 0;

	for (; count < rt->event_count && rt->events[count].ev.time < time; count++)
		run_publish(run, &rt->events[count].ev, rt->events[count].at);
	rt->event_count -= count;
	if (count)
		memmove(rt->events, rt->events + count, rt->event_count * sizeof(*rt->events));
}

static void hold_event(struct run *run, const struct lnd_event *ev, uint64_t at)
{
	struct realtime *rt = run->world;
	size_t place;

	if (rt->event_count == MOST_HELD)
		release_events(run, LND_NEVER);
	if (rt->event_count == rt->event_room) {
		size_t room = rt->event_room ? 2 * rt->event_room : 64;
		struct held_event *events = reallocarray(rt->events, room, sizeof(*events));

		if (!events) {
			run_fail(run, -ENOMEM, "out of memory");
			return;
		}
		rt->events = events;
		rt->event_room = room;
	}
	for (place = rt->event_count++; place && rt->events[place - 1].ev.time > ev->time; place--)
		rt->events[place] = rt->events[place - 1];
	rt->events[place] = (struct held_event){ at, *ev };
}

void realtime_event(struct run *run, const struct lnd_event *ev)
{
	rails_event(run, ev);
	hold_event(run, ev, run_now(run));
}

int realtime_traced_event(const struct lnd_event *ev, void *ctx)
{
	struct run *run = ctx;
	const struct realtime *rt = run->world;

	/* One tracer serves many runs, and this one reports its own faults. */
	if (run->judge && ev->time >= rt->opened && ev->time <= rt->stopped &&
	    ev->kind != LND_EV_FAULT_START && ev->kind != LND_EV_FAULT_END)
		run_report(run, ev);
	return 0;
}

/* Agents trace for themselves. */
static void drain_tracer(struct run *run)
{
	if (run->opts->tracer && !run->drill->hosted_count)
		tracer_drain(run->opts->tracer, realtime_traced_event, run);
}

static void tend(struct run *run)
{
	struct realtime *rt = run->world;
	uint64_t time = realtime_wall(run);

	rt->tended = rt->ticked;
	mark_clocks(rt, time);
	drain_tracer(run);
	hosts_listen(run, 0);
	history_tend(run);
	rt->is_waiting = rt->tend && rt->tend(run);
	if (run->opts->tracer || run->host_count)
		time = MIN(time, hosts_horizon(run)) - REORDER_NS;
	if (!rt->is_waiting)
		release_events(run, time);
}

static void tick(struct run *run, uint64_t until)
{
	struct realtime *rt = run->world;
	uint64_t stopwatch = realtime_stopwatch(run);
	uint64_t passed = rt->ticked ? stopwatch - rt->ticked : 0;
	bool waits = rt->is_waiting || (rt->warms_up && !run->ended && !workload_is_warm(run));

	rt->ticked = stopwatch;
	rt->held = waits ? rt->held + passed : 0;
	if (!waits || rt->held > MOST_HOLD_NS)
		rt->now += passed < MOST_TICK_NS ? passed : MOST_TICK_NS;
	if (rt->now > until)
		rt->now = until;
	if (stopwatch - rt->tended >= TEND_NS)
		tend(run);
}

/* Those that are set meanwhile wait for the next turn, so the nodes always get theirs. */
static void ring_alarms(struct realtime *rt)
{
	struct alarm *due = rt->alarms;
	struct alarm **end = &due;

	while (*end && (*end)->when <= rt->now)
		end = &(*end)->next;
	rt->alarms = *end;
	*end = NULL;
	while (due) {
		struct alarm alarm = *due;

		free(due);
		due = alarm.next;
		alarm.fn(alarm.ctx);
	}
}

static bool drive_nodes(struct run *run)
{
	bool progressed = false;

	for (uint32_t i = 0; i < run->drill->member_count; i++)
		if (run->members[i].party.node && lnd_node_progress(run->members[i].party.node))
			progressed = true;
	return progressed;
}

static void sleep_until(struct run *run, uint64_t until)
{
	struct realtime *rt = run->world;
	uint64_t wake = rt->alarms && rt->alarms->when < until ? rt->alarms->when : until;
	uint64_t most = wake > rt->now ? wake - rt->now : 0;
	nfds_t count = 0;

	if (most > TEND_NS || (most && rt->held && rt->held <= MOST_HOLD_NS))
		most = TEND_NS;
	for (uint32_t i = 0; i < run->drill->member_count && most; i++) {
		struct lnd_node *node = run->members[i].party.node;
		uint64_t allowed = node ? lnd_node_arm(node) : LND_NEVER;

		most = allowed < most ? allowed : most;
		if (node)
			rt->fds[count++] =
				(struct pollfd){ .fd = lnd_node_fd(node), .events = POLLIN };
	}
	if (most)
		ppoll(rt->fds, count, &(struct timespec){ .tv_nsec = (long)most }, NULL);
}

void realtime_advance(struct run *run, uint64_t until)
{
	struct realtime *rt = run->world;

	rt->is_paused = false;
	rt->stopped = LND_NEVER;
	do {
		tick(run, until);
		ring_alarms(rt);
		if (!drive_nodes(run) && !rt->is_paused)
			sleep_until(run, until);
	} while (rt->now < until && !rt->is_paused && !run_is_stopped(run));
	rt->stopped = realtime_wall(run);
}

int realtime_open(struct run *run, size_t size)
{
	uint32_t locals = run->drill->in_process_count;
	struct realtime *rt;

	if (locals > DRILL_MAX_REAL_NODES)
		return run_fail(run, -EOPNOTSUPP,
				"it has %u nodes, and only the simulator takes more than %d",
				locals, DRILL_MAX_REAL_NODES);
	rt = run_alloc(run, 1, size);
	if (!rt)
		return run->error;
	run->world = rt;
	clock_keep_steady(clock_boot_time());
	rt->opened = realtime_wall(run);
	rt->warms_up = true;
	for (size_t i = 0; i < run->drill->step_count; i++)
		rt->warms_up &= run->drill->steps[i].at > 0;
	return 0;
}

void realtime_close(struct run *run)
{
	struct realtime *rt = run->world;

	if (!rt)
		return;
	if (run->judge) {
		drain_tracer(run);
		release_events(run, LND_NEVER);
	}
	while (rt->alarms) {
		struct alarm *alarm = rt->alarms;

		rt->alarms = alarm->next;
		free(alarm);
	}
	free(rt->events);
	free(rt);
	run->world = NULL;
}
