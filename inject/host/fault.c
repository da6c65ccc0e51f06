// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "inject/host/fault.h"

#include "inject/host/kinds.h"
#include "inject/host/module.h"
#include "inject/host/real.h"
#include "inject/host/watchdog.h"
#include "loader/system/rdma.h"
#include "util/units.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool host_fault_has_watchdog(const struct host_fault *fault)
{
	return host_kind_of(fault->kind)->real;
}

int host_fault_check_rights(struct lnd_error *why)
{
	if (geteuid() == 0)
		return 0;
	return lnd_fail(why, -EPERM,
			"host-wide faults take root, and this is user %u; use sudo, or fault one "
			"program without root by adding '-- PROGRAM'",
			geteuid());
}

static int refuse_lifelines(const struct host_fault *fault, struct lnd_error *why)
{
	struct rdma_ports all;
	int err = rdma_ports_read(&all, why);

	for (size_t i = 0; i < all.count && !err; i++) {
		const struct rdma_port *port = &all.ports[i];

		if (port->netdev[0] && host_fault_covers(fault, port->device, port->port))
			err = routes_refuse_lifeline(port->netdev, why);
	}
	rdma_ports_free(&all);
	return err;
}

int host_fault_check(const struct host_fault *fault, struct lnd_error *why)
{
	int err = host_fault_check_rights(why);

	if (err)
		return err;
	if (host_fault_has_watchdog(fault))
		return real_check(fault, why);
	if (!host_kind_of(fault->kind)->module_kind)
		return lnd_fail(why, -EINVAL, "%s cannot be injected host-wide",
				host_fault_name(fault->kind));
	return fault->reach_ipoib ? refuse_lifelines(fault, why) : 0;
}

int host_fault_prepare(const struct host_fault *fault, struct lnd_error *why)
{
	int err = host_fault_check(fault, why);

	return err || host_fault_has_watchdog(fault) ? err : module_load(why);
}

int host_fault_start(struct host_fault *fault, struct lnd_error *why)
{
	fault->phase = HOST_FAULT_OVER;
	return host_fault_has_watchdog(fault) ? watchdog_start(fault, why) :
						module_start(fault, why);
}

static void mark_over(struct host_fault *fault)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	fault->phase = HOST_FAULT_OVER;
	if (now < fault->end_ns)
		fault->end_ns = now;
	if (host_fault_is_in_lnet(fault->kind))
		module_read_hits(fault);
}

int host_fault_poll(struct host_fault *fault, struct lnd_error *why)
{
	struct host_fault active;
	int found;

	if (fault->phase == HOST_FAULT_OVER)
		return 0;
	if (host_fault_has_watchdog(fault))
		return watchdog_poll(fault, why);
	found = module_next(fault->id, &active, why);
	if (found <= 0 || active.id != fault->id || active.start_ns != fault->start_ns)
		mark_over(fault);
	return found < 0 ? found : 0;
}

int host_fault_end(struct host_fault *fault, uint64_t asked_ns, struct lnd_error *why)
{
	int err;

	if (fault->phase == HOST_FAULT_OVER)
		return 0;
	if (host_fault_has_watchdog(fault))
		return watchdog_end(fault, asked_ns, why);
	err = host_fault_poll(fault, why);
	if (err || fault->phase == HOST_FAULT_OVER)
		return err;
	err = module_end(fault->id, why);
	mark_over(fault);
	return err;
}

int host_fault_clear(struct host_fault *fault, struct lnd_error *why)
{
	uint64_t asked_ns = clock_ns(CLOCK_MONOTONIC);
	int err;

	while (!(err = host_fault_end(fault, asked_ns, why)) && fault->phase != HOST_FAULT_OVER)
		usleep(10000);
	return err;
}

int host_faults_list(struct host_fault **faults, struct lnd_error *why)
{
	struct host_fault fault = { 0 };
	int count = real_faults_list(faults, why);
	int found = 0;

	while (count >= 0 && (found = module_next(fault.id + 1, &fault, why)) > 0) {
		struct host_fault *more = reallocarray(*faults, count + 1, sizeof(fault));

		if (!more) {
			found = lnd_fail(why, -ENOMEM, "out of memory");
			break;
		}
		*faults = more;
		more[count++] = fault;
	}
	if (found < 0) {
		free(*faults);
		*faults = NULL;
		return found;
	}
	return count;
}

bool host_fault_is_orphan(const struct host_fault *fault)
{
	return host_fault_has_watchdog(fault) && !real_watchdog_of(fault->device);
}

bool host_fault_drops_carrier(const struct host_fault *fault)
{
	return fault->reach_ipoib || fault->kind == LND_FAULT_LINK_DOWN;
}

bool host_fault_covers(const struct host_fault *fault, const char *device, uint32_t port)
{
	return !strcmp(fault->device, device) && (!fault->port || fault->port == port);
}

struct host_target_text host_fault_target(const struct host_fault *fault)
{
	struct host_target_text out;

	if (fault->port)
		snprintf(out.text, sizeof(out.text), "%s/%u", fault->device, fault->port);
	else
		snprintf(out.text, sizeof(out.text), "%s", fault->device);
	return out;
}

void host_fault_event(const struct host_fault *fault, enum lnd_event_kind kind, uint64_t time_ns,
		      struct lnd_event *ev)
{
	char host[sizeof(ev->host)] = "";

	gethostname(host, sizeof(host) - 1);
	lnd_event_init(ev, kind);
	LND_EVENT_SET(ev, time, clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_MONOTONIC) + time_ns);
	LND_EVENT_SET_TEXT(ev, host, host);
	LND_EVENT_SET(ev, source, LND_SOURCE_INJECTOR);
	if (kind == LND_EV_FAULT_START || kind == LND_EV_FAULT_END)
		LND_EVENT_SET_TEXT(ev, fault, host_fault_name(fault->kind));
	LND_EVENT_SET_TEXT(ev, device, fault->device);
	if (fault->port)
		LND_EVENT_SET(ev, port, fault->port);
	if (host_fault_ways(fault->kind) & HOST_FOR_REAL)
		LND_EVENT_SET_TEXT(ev, netdev, fault->netdev);
	if (fault->nid)
		LND_EVENT_SET(ev, nid, fault->nid);
	if (fault->peer && (kind == LND_EV_FAULT_START || kind == LND_EV_FAULT_END))
		LND_EVENT_SET(ev, peer, fault->peer);
	if (kind == LND_EV_FAULT_END && fault->has_hits)
		LND_EVENT_SET(ev, count, fault->hits);
	if (kind == LND_EV_FAULT_START && fault->duration_ns)
		LND_EVENT_SET(ev, duration_ns, fault->duration_ns);
	LND_EVENT_SET(ev, injected, true);
}
