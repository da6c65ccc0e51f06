/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Who a host-wide fault would hit, and whether a rail would be left. */
#ifndef INJECT_HOST_IMPACT_H
#define INJECT_HOST_IMPACT_H

#include "inject/host/fault.h"
#include "inject/host/holders.h"
#include "inject/kmod/lndtrace_inject.h"
#include "loader/system/lnet.h"
#include "loader/system/netdev.h"
#include "loader/system/rdma.h"

#define IMPACT_NIS 64

struct impact {
	lnd_nid_t nis[IMPACT_NIS]; /* of the kernel's LNet */
	size_t ni_count;
	struct holders holders; /* less the modules that a faked event is kept from */

	bool has_connections; /* the fault is on ko2iblnd's connections */
	size_t connections;   /* that it is aimed at now */

	bool has_handlers; /* the fault is faked, and the module is loaded to tell */
	struct lndtrace_handlers handlers;
	bool reaches_kernel;	    /* one of them gets the event, and is a consumer itself */
	struct stacked_netdev bond; /* one that would fail over; else its name is empty */

	bool last_rail;		    /* no healthy one would be left, counting active faults */
	bool nis_unknown;	    /* LNet is loaded, but its state cannot be read */
	struct lnd_error nis_error; /* why not */
};

/* Returns 0, with @impact to be freed, or -errno. */
int impact_read(const struct host_fault *fault, struct impact *impact, struct lnd_error *why);
void impact_free(struct impact *impact);

struct host_view {
	struct snapshot now;
	struct host_fault *faults; /* that are active */
	size_t fault_count;
};

/* The pure part of impact_read(): fill in the NIs and last_rail of a zeroed @impact. */
void impact_weigh(const struct host_fault *fault, const struct host_view *host,
		  struct impact *impact);

/* Whether it hits anything but this process and its descendants, and so needs consent. */
bool impact_hits_anyone(const struct impact *impact);

/* Refuse a fault in LNet that has no NI to hit, or a peer that cannot be on the rail. */
int impact_check_aim(const struct host_fault *fault, const struct impact *impact,
		     struct lnd_error *why);

/* Returns -EBUSY, and the reason, if it takes --force to go ahead. */
int impact_check(const struct host_fault *fault, const struct impact *impact,
		 struct lnd_error *why);

/*
 * Take the host's lock, so that two injectors cannot each leave the last rail to the other. Hold it
 * from impact_read() until the fault has started. Returns a descriptor to close, -EAGAIN if
 * another has it, or -errno.
 */
int impact_lock(struct lnd_error *why);

#endif
