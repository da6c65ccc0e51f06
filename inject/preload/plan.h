/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * The fault that lndtrace asks of the preload. Its events and the port's state follow from the
 * time alone, so the preload needs no thread and nothing has to stay alive to end it.
 */
#ifndef INJECT_PRELOAD_PLAN_H
#define INJECT_PRELOAD_PLAN_H

#include <lnd/event.h>

/* "DEVICE LISTENER" and then the plan's numbers, in their order. */
#define PLAN_VARIABLE "LND_PRELOAD_FAULT"

/* Times count from when the process first opens the device. */
struct plan {
	char device[64];
	char listener[16]; /* an abstract datagram socket, which is sent that time */
	uint64_t port;	   /* 0 for the whole device */
	uint64_t event;	   /* the first: an enum lnd_async_code */
	uint64_t after_ns;
	uint64_t duration_ns; /* 0 if it is one event */
	uint64_t period_ns;   /* nonzero for a flap */
};

struct step {
	uint64_t time_ns; /* LND_NEVER past the last */
	uint32_t event;
	uint32_t port;
};

/* Event number @index, on a device with @ports ports. */
static inline struct step plan_step(const struct plan *plan, uint32_t ports, uint64_t index)
{
	const struct step none = { .time_ns = LND_NEVER };
	uint64_t end_ns = plan->after_ns + plan->duration_ns;
	uint64_t period_ns = plan->period_ns ? plan->period_ns : plan->duration_ns;
	uint64_t time_ns = plan->after_ns + index * period_ns;

	if (!index)
		return (struct step){ plan->after_ns, plan->event, plan->port };
	if (!plan->duration_ns)
		return none;
	if (!plan->port)
		return index <= ports ? (struct step){ end_ns, LND_ASYNC_PORT_ACTIVE, index } :
					none;
	if (index % 2 == 0)
		return time_ns < end_ns ? (struct step){ time_ns, plan->event, plan->port } : none;
	if (time_ns - period_ns >= end_ns)
		return none;
	return (struct step){ time_ns < end_ns ? time_ns : end_ns, LND_ASYNC_PORT_ACTIVE,
			      plan->port };
}

static inline bool plan_holds_down(const struct plan *plan, uint32_t port, uint64_t time_ns)
{
	if ((plan->port && plan->port != port) || time_ns < plan->after_ns ||
	    time_ns - plan->after_ns >= plan->duration_ns)
		return false;
	return !plan->period_ns || (time_ns - plan->after_ns) / plan->period_ns % 2 == 0;
}

#endif
