// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* The fabric, its devices and ports, and the rails that nodes open on them. */
#include "fabric.h"

#include "lnd-core/src/base/opts.h"

#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static const struct sim_adapter adapters[] = {
	[LND_SIM_IDEAL] = { 0 },
	[LND_SIM_CONNECTX] = { .least_ack_timeout = 16, .waits_twice = true, .no_sqd = true },
	[LND_SIM_BASIC] = { .ignores_late_naks = true, .no_windows = true, .no_sqd = true },
	[LND_SIM_SMALL] = { .max_slots = 300 },
};

int lnd_sim_new(const struct lnd_sim_opts *given, struct lnd_sim **out, struct lnd_error *why)
{
	struct lnd_sim_opts opts;
	struct lnd_sim *sim;
	int err = opts_read(&opts, sizeof(opts), given, why);

	if (err)
		return err;
	if (opts.disorder > 100)
		return lnd_fail(why, -EINVAL, "disorder is %llu; it is a percentage, 0 to 100",
				(unsigned long long)opts.disorder);
	if (opts.latency_ns > LND_SEC)
		return lnd_fail(why, -EINVAL, "a link's latency may be at most 1 s");
	if (opts.adapter >= COUNT(adapters))
		return lnd_fail(why, -EINVAL, "adapter is %llu, which is no enum lnd_sim_adapter",
				(unsigned long long)opts.adapter);
	sim = calloc(1, sizeof(*sim));
	if (!sim)
		return lnd_fail(why, -ENOMEM, "no memory for a simulator");
	if (!opts.bits_per_sec)
		opts.bits_per_sec = 10000000000ULL;
	if (!opts.latency_ns)
		opts.latency_ns = 2 * LND_USEC;
	sim->opts = opts;
	sim->adapter = &adapters[opts.adapter];
	sim->dice = opts.seed;
	*out = sim;
	return 0;
}

static void port_free(void *item)
{
	struct sim_port *port = item;

	if (port->number == 1)
		free(port->device);
	free(port);
}

void lnd_sim_free(struct lnd_sim *sim)
{
	if (!sim)
		return;
	sim_timers_drop(sim);
	tdestroy(sim->ports, port_free);
	for (struct sim_work *work = sim->spare_work, *next; work; work = next) {
		next = work->next;
		free(work);
	}
	free(sim);
}

void sim_violation(struct sim_host *host, const char *format, ...)
{
	struct lnd_sim *sim = host->sim;
	char text[400];
	va_list args;

	if (host->excused || sim->violations++)
		return;
	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	lnd_fail(&sim->first_violation, 0, "%s: node %s at %.6f s", text,
		 lnd_nid_str(host->name).text, (double)sim->now / LND_SEC);
}

uint64_t lnd_sim_violations(const struct lnd_sim *sim, struct lnd_error *first)
{
	if (first)
		*first = sim->first_violation;
	return sim->violations;
}

static int compare_ports(const void *a, const void *b)
{
	const struct sim_port *left = a, *right = b;

	return (left->addr > right->addr) - (left->addr < right->addr);
}

struct sim_port *sim_port_find(struct lnd_sim *sim, uint32_t addr)
{
	struct sim_port wanted = { .addr = addr };
	struct sim_port **found = tfind(&wanted, &sim->ports, compare_ports);

	return found ? *found : NULL;
}

static struct sim_device *device_new(struct lnd_sim *sim, uint32_t addr, const char *name)
{
	struct sim_device *device = calloc(1, sizeof(*device));

	if (!device)
		return NULL;
	if (name)
		snprintf(device->name, sizeof(device->name), "%s", name);
	else
		snprintf(device->name, sizeof(device->name), "sim-%u.%u.%u.%u", addr >> 24,
			 addr >> 16 & 255, addr >> 8 & 255, addr & 255);
	device->windows =
		(!sim->opts.disorder || dice_chance(&sim->dice, 0.5)) && !sim->adapter->no_windows;
	device->max_slots = sim->adapter->max_slots;
	return device;
}

/* With no @device, the port gets one of its own. */
static struct sim_port *port_new(struct lnd_sim *sim, uint32_t addr, struct sim_device *device,
				 const struct lnd_sim_port_opts *opts)
{
	struct sim_port *port = calloc(1, sizeof(*port)), **last;

	if (!port)
		return NULL;
	port->addr = addr;
	port->number = 1;
	port->device = device ? device : device_new(sim, addr, opts->device);
	if (!port->device || !tsearch(port, &sim->ports, compare_ports)) {
		if (!device)
			free(port->device);
		free(port);
		return NULL;
	}
	for (last = &port->device->ports; *last; last = &(*last)->sibling)
		port->number++;
	*last = port;
	port->ns_per_byte =
		8e9 / (double)(opts->bits_per_sec ? opts->bits_per_sec : sim->opts.bits_per_sec);
	if (opts->max_slots)
		port->device->max_slots = opts->max_slots;
	if (opts->cq_entries)
		port->device->cq_entries = opts->cq_entries;
	return port;
}

static struct sim_port *port_get(struct lnd_sim *sim, lnd_nid_t nid)
{
	static const struct lnd_sim_port_opts defaults;
	struct sim_port *port = sim_port_find(sim, lnd_nid_addr(nid));

	return port ? port : port_new(sim, lnd_nid_addr(nid), NULL, &defaults);
}

int lnd_sim_port_add(struct lnd_sim *sim, lnd_nid_t nid, const struct lnd_sim_port_opts *given,
		     struct lnd_error *why)
{
	struct lnd_sim_port_opts opts;
	struct sim_port *beside;
	int err = opts_read(&opts, sizeof(opts), given, why);

	if (err)
		return err;
	beside = opts.beside ? port_get(sim, opts.beside) : NULL;
	if (sim_port_find(sim, lnd_nid_addr(nid)))
		return lnd_fail(why, -EEXIST, "a port already has the address of %s",
				lnd_nid_str(nid).text);
	if ((opts.beside && !beside) ||
	    !port_new(sim, lnd_nid_addr(nid), beside ? beside->device : NULL, &opts))
		return lnd_fail(why, -ENOMEM, "no memory for a simulated port");
	return 0;
}

bool sim_port_is_up(const struct sim_port *port)
{
	return !port->unplugged && !port->device->absent;
}

static bool port_loses(struct lnd_sim *sim, struct sim_port *port)
{
	if (sim_port_is_up(port) && (port->loss <= 0 || !dice_chance(&sim->dice, port->loss)))
		return false;
	port->counters.lost_packets++;
	return true;
}

bool sim_carry(struct lnd_sim *sim, struct sim_port *from, struct sim_port *to, uint32_t bytes)
{
	if (port_loses(sim, from))
		return false;
	from->counters.sent_packets++;
	from->counters.sent_bytes += bytes;
	if (port_loses(sim, to))
		return false;
	to->counters.received_packets++;
	to->counters.received_bytes += bytes;
	return true;
}

int lnd_sim_counters(struct lnd_sim *sim, lnd_nid_t nid, struct lnd_sim_counters *counters)
{
	struct sim_port *port = sim_port_find(sim, lnd_nid_addr(nid));

	if (!port)
		return -ENODEV;
	opts_write(counters, &port->counters, sizeof(port->counters));
	return 0;
}

static void tell_port(struct sim_port *port, enum lnd_tp_kind kind, uint32_t code, uint32_t number)
{
	for (struct sim_rail *rail = LIST_FIRST(&port->rails); rail;
	     rail = LIST_NEXT(rail, on_port)) {
		struct sim_event *queued = sim_emit(rail->host, kind, rail, rail->owner);

		queued->event.code = code;
		queued->event.port = number;
	}
}

static void tell_device(struct sim_device *device, enum lnd_tp_kind kind, uint32_t code,
			uint32_t number)
{
	for (struct sim_port *port = device->ports; port; port = port->sibling)
		tell_port(port, kind, code, number);
}

int lnd_sim_set_link(struct lnd_sim *sim, lnd_nid_t nid, bool up)
{
	struct sim_port *port = port_get(sim, nid);

	if (!port)
		return -ENOMEM;
	if (port->unplugged != up)
		return 0;
	port->unplugged = !up;
	if (port->device->absent)
		return 0;
	tell_device(port->device, LND_TP_ASYNC, up ? LND_ASYNC_PORT_ACTIVE : LND_ASYNC_PORT_ERR,
		    port->number);
	tell_port(port, up ? LND_TP_LINK_UP : LND_TP_LINK_DOWN, 0, port->number);
	return 0;
}

int lnd_sim_set_loss(struct lnd_sim *sim, lnd_nid_t nid, double share)
{
	struct sim_port *port = port_get(sim, nid);

	if (!port)
		return -ENOMEM;
	port->loss = share;
	return 0;
}

int lnd_sim_set_present(struct lnd_sim *sim, lnd_nid_t nid, bool present)
{
	struct sim_port *port = port_get(sim, nid);

	if (!port)
		return -ENOMEM;
	if (!present && !port->device->absent)
		tell_device(port->device, LND_TP_REMOVED, 0, 0);
	port->device->absent = !present;
	return 0;
}

static bool port_is_taken(struct sim_port *port, const struct lnd_rail_req *req, bool listen)
{
	for (struct sim_rail *rail = LIST_FIRST(&port->rails); rail;
	     rail = LIST_NEXT(rail, on_port))
		if (rail->nid == req->nid ||
		    (listen && rail->listening && rail->service == req->service))
			return true;
	return false;
}

int sim_rail_open(struct lnd_transport *tp, const struct lnd_rail_req *req, bool listen,
		  struct lnd_rail **out, struct lnd_error *why)
{
	struct sim_host *host = sim_host_of(tp);
	struct sim_port *port = port_get(host->sim, req->nid);
	struct sim_rail *rail;

	if (port && port->device->absent)
		return lnd_fail(why, -ENODEV, "no device has the address of %s: %s was removed",
				lnd_nid_str(req->nid).text, port->device->name);
	if (port && port_is_taken(port, req, listen))
		return lnd_fail(why, -EADDRINUSE, "the address of %s is in use; choose another",
				lnd_nid_str(req->nid).text);
	rail = port ? calloc(1, sizeof(*rail)) : NULL;
	if (!rail)
		return lnd_fail(why, -ENOMEM, "no memory for a simulated rail");
	rail->host = host;
	rail->port = port;
	rail->owner = req->owner;
	rail->nid = req->nid;
	rail->service = req->service;
	rail->listening = listen;
	LIST_INSERT_HEAD(&port->rails, rail, on_port);
	LIST_INSERT_HEAD(&host->rails, rail, on_host);
	if (!host->name)
		host->name = req->nid;
	*out = (struct lnd_rail *)rail;
	return 0;
}

int sim_rail_query(struct lnd_transport *tp, struct lnd_rail *handle, struct lnd_rail_state *state)
{
	struct sim_port *port = ((struct sim_rail *)handle)->port;

	(void)tp;
	if (port->device->absent)
		return -ENODEV;
	*state = (struct lnd_rail_state){
		.port = port->number,
		.port_active = !port->unplugged,
		.link_up = !port->unplugged,
		.has_addr = true,
	};
	snprintf(state->device, sizeof(state->device), "%s", port->device->name);
	return 0;
}

void sim_rail_close(struct lnd_transport *tp, struct lnd_rail *handle, bool broken)
{
	struct sim_rail *rail = (struct sim_rail *)handle;

	(void)broken;
	for (struct sim_request *request = LIST_FIRST(&rail->requests), *next; request;
	     request = next) {
		next = LIST_NEXT(request, on_rail);
		sim_reject(tp, (struct lnd_request *)request, NULL, 0);
	}
	sim_drop_events(rail->host, rail);
	LIST_REMOVE(rail, on_port);
	LIST_REMOVE(rail, on_host);
	if (rail->eps || rail->mrs || rail->keys) {
		/* They point at the rail, so it leaks with them. */
		sim_violation(rail->host,
			      "a rail closed with %zu endpoints, %zu registrations and %zu keys",
			      rail->eps, rail->mrs, rail->keys);
		return;
	}
	free(rail);
}
