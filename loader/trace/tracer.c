// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "loader/trace/tracer.h"

#include "loader/trace/devices.h"
#include "loader/trace/hooks.h"
#include "loader/trace/lustre.h"
#include "loader/trace/messages.h"
#include "loader/trace/prefilter.h"
#include "loader/trace/preflight.h"
#include "loader/trace/processes.h"
#include "readers/log/fault_log.h"
#include "util/units.h"

#include <errno.h>
#include <linux/rtnetlink.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <unistd.h>

#define BATCH_RECORDS 4096
/* After a batch the ring is left to fill for this long, which spares a wake-up for each event. */
#define BATCH_PAUSE	  (2 * LND_MSEC)
#define RESCAN_PATIENCE	  (100 * LND_MSEC) /* for the ring to empty */
#define MODULE_START_POLL (10 * LND_MSEC)
#define OPS_PERIOD	  LND_SEC
#define MISSES_PERIOD	  LND_SEC
#define NETLINK_BURST	  256

struct tracer {
	struct maps maps;
	struct ring_buffer *ring;
	struct hooks *hooks;	     /* NULL unless the kernel is traced */
	struct messages *messages;   /* likewise */
	struct processes *processes; /* NULL unless processes are */
	struct emitter out;
	struct inventory inventory;
	struct conns conns;
	struct devices devices;
	struct lustre lustre;

	int epoll_fd;
	int timer_fd;
	int netlink_fd; /* tells of links and addresses that change */
	int fault_fd;	/* the kernel's log, if we may read it */
	bool ring_wakes;
	bool sums_ops;

	uint64_t now; /* at the start of this drain */
	size_t taken; /* records in this batch */
	uint64_t rescan_from;
	uint64_t faults_read;
	struct lnd_event fault; /* read from the log, and waiting for the records before it */
	uint64_t fault_time;	/* 0 if there is none */
	uint64_t ops_due;
	uint64_t misses_due;
	uint64_t muted_version; /* of the inventory */
	uint64_t missed[ALL_HOOKS];
	uint64_t told_lost[ALL_HOOKS];
};

static bool mutes_devices(const struct tracer *tracer)
{
	return tracer->hooks &&
	       (tracer->out.filter->device_count || tracer->out.filter->nids.count);
}

static void refresh_inventory(struct tracer *tracer)
{
	inventory_refresh(&tracer->inventory, tracer->now);
	if (!mutes_devices(tracer) || tracer->muted_version == tracer->inventory.version)
		return;
	tracer->muted_version = tracer->inventory.version;
	prefilter_mute_devices(tracer->maps.state, tracer->out.filter, &tracer->inventory.ports,
			       maps_fd(&tracer->maps, "lnd_muted"));
}

static void want_rescan(struct tracer *tracer)
{
	if (!tracer->rescan_from)
		tracer->rescan_from = tracer->now;
}

static void take_module(struct tracer *tracer, const struct record *record)
{
	enum module_id module = hooks_take_module(tracer->hooks, record);

	if (module == LNET)
		lustre_forget(&tracer->lustre);
	if (module != MODULES)
		want_rescan(tracer);
}

static void take_process_event(struct tracer *tracer, const struct process_record *record)
{
	struct lnd_event ev;

	if (!process_event_read(record, &ev))
		return;
	processes_follow(tracer->processes, record->head.pid);
	if (LND_EVENT_HAS(&ev, nid))
		inventory_learn(&tracer->inventory, ev.nid);
	emit(&tracer->out, &ev, record->head.time);
}

static void take_kernel_record(struct tracer *tracer, const struct record *record)
{
	switch (record->hook) {
	case HOOK_DISPATCH ... HOOK_LUSTRE_CQ_EVENT:
		return devices_take_async(&tracer->devices, (const struct async_record *)record);
	case HOOK_DEVICE_ADD:
	case HOOK_DEVICE_REMOVE:
		return devices_take_change(&tracer->devices, record);
	case HOOK_CM_EVENT ... HOOK_DESTROY:
		return conns_take(&tracer->conns, (const struct cm_record *)record);
	case HOOK_MAD_SEND:
		return conns_take_wire_reject(&tracer->conns,
					      (const struct wire_reject_record *)record);
	case HOOK_LUSTRE_CONNECT_END:
		return conns_take_lustre_failure(&tracer->conns,
						 (const struct lustre_failure_record *)record);
	case HOOK_LUSTRE_LINK ... HOOK_LUSTRE_MESSAGE:
		return lustre_take(&tracer->lustre, record);
	default:
		return take_module(tracer, record);
	}
}

/* The ring is mapped read-only, so a record that lacks its device's name is copied. */
static void take_nameless_record(struct tracer *tracer, const struct record *record, size_t size)
{
	union {
		struct record head;
		struct async_record async;
		struct cm_record cm;
		struct wire_reject_record reject;
	} copy;

	memcpy(&copy, record, size < sizeof(copy) ? size : sizeof(copy));
	hooks_name_device(tracer->hooks, &copy.head);
	take_kernel_record(tracer, &copy.head);
}

static bool has_fault(struct tracer *tracer)
{
	if (tracer->fault_time || tracer->fault_fd < 0)
		return tracer->fault_time;
	tracer->faults_read = clock_ns(CLOCK_MONOTONIC);
	return fault_log_read(tracer->fault_fd, &tracer->fault, &tracer->fault_time);
}

static void take_faults(struct tracer *tracer, uint64_t until)
{
	while (has_fault(tracer) && tracer->fault_time <= until) {
		refresh_inventory(tracer);
		inventory_describe_device(&tracer->inventory, &tracer->fault);
		emit(&tracer->out, &tracer->fault, tracer->fault_time);
		tracer->fault_time = 0;
	}
}

static int take_record(void *context, void *data, size_t size)
{
	const struct record *record = data;
	struct tracer *tracer = context;

	if (tracer->fault_time || record->time >= tracer->faults_read)
		take_faults(tracer, record->time);
	if (record->hook == HOOK_PROCESS_EVENT) {
		take_process_event(tracer, data);
	} else {
		if (record->hook == HOOK_DEVICE_ADD)
			inventory_expire(&tracer->inventory);
		refresh_inventory(tracer);
		if (record->device && !record->name[0])
			take_nameless_record(tracer, record, size);
		else
			take_kernel_record(tracer, record);
	}
	return ++tracer->taken == BATCH_RECORDS || tracer->out.err ? -EAGAIN : 0;
}

/* Returns whether the ring is empty now. */
static bool take_batch(struct tracer *tracer)
{
	tracer->taken = 0;
	return ring_buffer__consume(tracer->ring) >= 0;
}

static uint64_t lost_by(const struct tracer *tracer, enum hook_id id)
{
	return __atomic_load_n(&tracer->maps.state->lost[id], __ATOMIC_RELAXED) +
	       tracer->missed[id];
}

static void count_misses(struct tracer *tracer)
{
	for (enum hook_id id = 0; tracer->hooks && id < KERNEL_HOOKS; id++)
		tracer->missed[id] = hooks_missed(tracer->hooks, id);
	tracer->misses_due = tracer->now + MISSES_PERIOD;
}

static void tell_of_losses(struct tracer *tracer)
{
	for (enum hook_id id = 0; id < ALL_HOOKS; id++) {
		uint64_t lost = lost_by(tracer, id);
		struct lnd_event ev;

		if (lost <= tracer->told_lost[id])
			continue;
		lnd_event_init(&ev, LND_EV_LOST);
		LND_EVENT_SET(&ev, count, lost - tracer->told_lost[id]);
		LND_EVENT_SET_TEXT(&ev, name, hook_name(id));
		emit(&tracer->out, &ev, clock_ns(CLOCK_MONOTONIC));
		tracer->told_lost[id] = lost;
		if (id == HOOK_MODULE_LOAD || id == HOOK_MODULE_FREE)
			want_rescan(tracer);
	}
}

static void hear_of_network_changes(struct tracer *tracer)
{
	char message[1];
	int heard = 0;

	while (heard < NETLINK_BURST &&
	       (recv(tracer->netlink_fd, message, sizeof(message), 0) >= 0 || errno == ENOBUFS))
		heard++;
	if (!heard)
		return;
	inventory_expire(&tracer->inventory);
	/* No record would prompt this for a device that is muted. */
	if (mutes_devices(tracer))
		refresh_inventory(tracer);
}

static int watch_fd(const struct tracer *tracer, int operation, int fd, bool wakes)
{
	struct epoll_event interest = { .events = wakes ? EPOLLIN : 0 };

	return epoll_ctl(tracer->epoll_fd, operation, fd, &interest) ? -errno : 0;
}

static uint64_t sooner(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

/* With nothing due no timer runs, and an idle tracer is never woken. */
static void plan_next_drain(struct tracer *tracer, bool emptied)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	uint64_t due = tracer->sums_ops ? tracer->ops_due : LND_NEVER;
	bool pause = emptied && tracer->taken;
	struct itimerspec timer = { 0 };

	if (pause || tracer->fault_time)
		due = sooner(due, now + BATCH_PAUSE);
	if (tracer->messages)
		due = sooner(due, messages_due(tracer->messages));
	if (tracer->rescan_from)
		due = sooner(due, now + MODULE_START_POLL);
	if (tracer->hooks)
		due = sooner(due, tracer->lustre.look_due);
	if (tracer->ring_wakes == pause) {
		tracer->ring_wakes = !pause;
		watch_fd(tracer, EPOLL_CTL_MOD, maps_fd(&tracer->maps, "lnd_ring"), !pause);
	}
	if (due != LND_NEVER)
		timer.it_value =
			(struct timespec){ (time_t)(due / LND_SEC), (long)(due % LND_SEC) };
	timerfd_settime(tracer->timer_fd, TFD_TIMER_ABSTIME, &timer, NULL);
}

static void rescan(struct tracer *tracer)
{
	tracer->rescan_from = hooks_rescan(tracer->hooks) ? tracer->now : 0;
	lustre_look(&tracer->lustre, tracer->hooks);
}

int tracer_drain(struct tracer *tracer, tracer_sink sink, void *context)
{
	bool some_ended = false;
	bool emptied;

	emitter_start(&tracer->out, sink, context);
	tracer->now = clock_ns(CLOCK_MONOTONIC);
	if (tracer->hooks)
		hear_of_network_changes(tracer);
	if (tracer->processes) {
		processes_find_ended(tracer->processes);
		some_ended = processes_have_ended(tracer->processes);
	}
	emptied = take_batch(tracer);
	if (emptied)
		take_faults(tracer, LND_NEVER);
	if (tracer->now >= tracer->misses_due)
		count_misses(tracer);
	tell_of_losses(tracer);
	if (tracer->messages &&
	    (tracer->rescan_from || tracer->now >= messages_due(tracer->messages)))
		messages_tend(tracer->messages);
	if (tracer->rescan_from && (emptied || tracer->now > tracer->rescan_from + RESCAN_PATIENCE))
		rescan(tracer);
	if (tracer->hooks && emptied && tracer->now >= tracer->lustre.look_due)
		lustre_look(&tracer->lustre, tracer->hooks);
	if (some_ended && emptied)
		processes_tell_ended(tracer->processes);
	if (tracer->sums_ops && tracer->now >= tracer->ops_due) {
		processes_report_ops(tracer->processes);
		tracer->ops_due = tracer->now + OPS_PERIOD;
	}
	plan_next_drain(tracer, emptied);
	return tracer->out.err;
}

int tracer_finish(struct tracer *tracer, tracer_sink sink, void *context)
{
	emitter_start(&tracer->out, sink, context);
	tracer->now = clock_ns(CLOCK_MONOTONIC);
	/* Detaching takes a while, in which only some of a connection's hooks would be left. */
	tracer->maps.state->stopped = true;
	while (!take_batch(tracer) && !tracer->out.err)
		continue;
	if (tracer->hooks)
		hooks_detach(tracer->hooks);
	if (tracer->processes)
		processes_detach(tracer->processes);
	while (!tracer->out.err && !take_batch(tracer))
		continue;
	take_faults(tracer, LND_NEVER);
	completions_flush(&tracer->lustre.completions);
	if (tracer->messages)
		messages_finish(tracer->messages);
	if (tracer->processes)
		processes_report_ops(tracer->processes);
	count_misses(tracer);
	tell_of_losses(tracer);
	return tracer->out.err;
}

static int open_netlink(struct tracer *tracer)
{
	const struct sockaddr_nl groups = { .nl_family = AF_NETLINK,
					    .nl_groups = RTMGRP_LINK | RTMGRP_IPV4_IFADDR };

	tracer->netlink_fd =
		socket(AF_NETLINK, SOCK_RAW | SOCK_NONBLOCK | SOCK_CLOEXEC, NETLINK_ROUTE);
	if (tracer->netlink_fd < 0 ||
	    bind(tracer->netlink_fd, (const struct sockaddr *)&groups, sizeof(groups)))
		return -errno;
	return watch_fd(tracer, EPOLL_CTL_ADD, tracer->netlink_fd, true);
}

static int open_descriptors(struct tracer *tracer)
{
	int ring_fd = maps_fd(&tracer->maps, "lnd_ring");
	int err;

	tracer->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	tracer->timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
	if (tracer->epoll_fd < 0 || tracer->timer_fd < 0)
		return -errno;
	tracer->ring = ring_buffer__new(ring_fd, take_record, tracer, NULL);
	if (!tracer->ring)
		return -errno;
	tracer->ring_wakes = true;
	err = watch_fd(tracer, EPOLL_CTL_ADD, ring_fd, true);
	if (!err)
		err = watch_fd(tracer, EPOLL_CTL_ADD, tracer->timer_fd, true);
	if (!err && tracer->processes)
		err = watch_fd(tracer, EPOLL_CTL_ADD, processes_fd(tracer->processes), true);
	if (!err && tracer->hooks)
		err = open_netlink(tracer);
	if (!err && tracer->hooks)
		tracer->fault_fd = fault_log_open();
	if (!err && tracer->fault_fd >= 0)
		err = watch_fd(tracer, EPOLL_CTL_ADD, tracer->fault_fd, true);
	return err;
}

static uint32_t ring_size(uint64_t wanted)
{
	uint32_t size = TRACER_LEAST_BUFFER;

	while (size < (wanted ? wanted : TRACER_DEFAULT_BUFFER))
		size *= 2;
	return size;
}

static int start(struct tracer *tracer, const struct tracer_opts *opts, const struct rights *rights,
		 struct lnd_error *why)
{
	int err = 0;

	conns_init(&tracer->conns, &tracer->inventory, &tracer->out);
	lustre_init(&tracer->lustre, &tracer->inventory, &tracer->out);
	/* Only CAP_SYS_ADMIN may open a module's BTF in the kernel, which fentry needs. */
	if (traces_kernel(opts))
		err = hooks_open(opts, !opts->no_pin && rights->admin, &tracer->maps, &tracer->out,
				 &tracer->hooks, why);
	if (!err && traces_processes(opts))
		err = processes_open(opts, &tracer->maps, &tracer->out, &tracer->processes, why);
	if (err)
		return err;
	err = open_descriptors(tracer);
	if (err)
		return lnd_fail(why, err == -EINVAL ? -EIO : err,
				"cannot set up the event loop: %s", strerror(-err));
	tracer->now = clock_ns(CLOCK_MONOTONIC);
	tracer->ops_due = tracer->now + OPS_PERIOD;
	prefilter_set(tracer->maps.state, tracer->out.filter, opts->stats);
	refresh_inventory(tracer);
	tracer->maps.state->stopped = true;
	if (tracer->processes)
		err = processes_attach(tracer->processes, opts, why);
	if (!err && tracer->hooks) {
		err = hooks_attach(tracer->hooks, why);
		lustre_start(&tracer->lustre, tracer->hooks);
		/* A module may have been loading meanwhile. */
		want_rescan(tracer);
	}
	tracer->maps.state->stopped = false;
	if (!err && tracer->hooks)
		err = messages_open(opts->ops, &tracer->inventory, &tracer->out, &tracer->messages,
				    why);
	plan_next_drain(tracer, true);
	return err;
}

int tracer_open(const struct tracer_opts *opts, struct tracer **out, struct lnd_error *why)
{
	struct tracer *tracer;
	struct rights rights;
	int err;

	rights_read(&rights);
	err = preflight(opts, &rights, why);
	if (err)
		return err;
	tracer = calloc(1, sizeof(*tracer));
	if (!tracer)
		return lnd_fail(why, -ENOMEM, "out of memory");
	tracer->epoll_fd = tracer->timer_fd = tracer->netlink_fd = tracer->fault_fd = -1;
	tracer->maps.ring_bytes = ring_size(opts->buffer_bytes);
	tracer->sums_ops = opts->ops && traces_processes(opts);
	tracer->devices = (struct devices){ .inventory = &tracer->inventory,
					    .conns = &tracer->conns,
					    .out = &tracer->out };
	emitter_init(&tracer->out, opts->filter);
	maps_quiet_libbpf();
	err = start(tracer, opts, &rights, why);
	if (err)
		tracer_close(tracer);
	else
		*out = tracer;
	return err;
}

void tracer_close(struct tracer *tracer)
{
	if (!tracer)
		return;
	hooks_close(tracer->hooks);
	messages_close(tracer->messages);
	processes_close(tracer->processes);
	ring_buffer__free(tracer->ring);
	maps_close(&tracer->maps);
	if (tracer->netlink_fd >= 0)
		close(tracer->netlink_fd);
	if (tracer->fault_fd >= 0)
		close(tracer->fault_fd);
	if (tracer->timer_fd >= 0)
		close(tracer->timer_fd);
	if (tracer->epoll_fd >= 0)
		close(tracer->epoll_fd);
	lustre_free(&tracer->lustre);
	conns_free(&tracer->conns);
	inventory_free(&tracer->inventory);
	free(tracer);
}

int tracer_fd(const struct tracer *tracer)
{
	return tracer->epoll_fd;
}

uint64_t tracer_lost(const struct tracer *tracer)
{
	uint64_t lost = 0;

	for (enum hook_id id = 0; id < ALL_HOOKS; id++)
		lost += lost_by(tracer, id);
	return lost;
}

bool tracer_outlived_processes(const struct tracer *tracer)
{
	return tracer->processes && processes_are_over(tracer->processes);
}

bool tracer_hook_at(const struct tracer *tracer, size_t index, struct hook_status *out)
{
	size_t kernel_hooks = tracer->hooks ? KERNEL_HOOKS : 0;
	size_t message_hooks = tracer->messages ? messages_hook_count(tracer->messages) : 0;

	if (index < kernel_hooks) {
		hooks_status(tracer->hooks, index, out);
		lustre_amend_status(&tracer->lustre, index, out);
		return true;
	}
	index -= kernel_hooks;
	if (tracer->hooks && index-- == 0) {
		*out = tracer->lustre.route_status;
		return true;
	}
	if (index < message_hooks) {
		messages_hook_status(tracer->messages, index, out);
		return true;
	}
	index -= message_hooks;
	if (!tracer->processes || index > tracer->sums_ops)
		return false;
	*out = (struct hook_status){ .name = hook_name(HOOK_PROCESS_EVENT + index),
				     .purpose = index ? "histograms of liblnd's PUTs and GETs" :
							"liblnd's events",
				     .mechanism = "usdt" };
	return true;
}

void tracer_findings(const struct tracer *tracer, struct tracer_findings *out)
{
	*out = (struct tracer_findings){ .layout = &tracer->maps.state->layout };
	if (tracer->messages)
		messages_findings(tracer->messages, &out->messages);
}
