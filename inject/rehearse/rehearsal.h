/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* An acceptance test of a server and a client: which faults go on which rails, as a drill. */
#ifndef INJECT_REHEARSE_REHEARSAL_H
#define INJECT_REHEARSE_REHEARSAL_H

#include "inject/agent/agents.h"

#include <stdio.h>

#define REHEARSAL_MAX_FAULTS 16

/* Those of which least is likely to last come first, since a rehearsal stops at what does. */
#define REHEARSAL_FAULTS "silent,qp-error,port-err,device-fatal"

/* The client is hit first, as fewer depend on it. */
enum end { END_CLIENT, END_SERVER, ENDS };

extern const char *const end_names[ENDS];

struct rehearsal_fault {
	enum lnd_fault_kind kind; /* LND_FAULT_NONE for "silent", which depends on the rail */
	uint64_t hold;		  /* 0 for one that is a single event */
};

struct rehearsal_step {
	enum end end;
	size_t rail; /* among its host's facts */
	struct lnd_fault fault;
};

struct rehearsal {
	/* What is asked for. */
	const char *hosts[ENDS];
	const char *dir;   /* on the client; NULL means lst */
	const char *rails; /* NIDs, "client" or "server", with commas; NULL means all */
	struct rehearsal_fault faults[REHEARSAL_MAX_FAULTS];
	size_t fault_count;
	uint64_t size, inflight;
	uint64_t baseline, recover_within;
	uint64_t max_stall; /* 0 is no limit */

	/* What is found and planned. */
	const struct host_facts *facts[ENDS];
	uint64_t chosen[ENDS]; /* a bit for each rail */
	bool is_spared[ENDS];  /* it has only one rail to the other */
	struct rehearsal_step steps[REHEARSAL_MAX_FAULTS * ENDS * LND_MAX_NIS];
	size_t step_count;
};

/* Read a @list such as "qp-error,silent=40s". A @hold of 0 means each fault's own. 0 or -EINVAL. */
int rehearsal_set_faults(struct rehearsal *rehearsal, const char *list, uint64_t hold,
			 struct lnd_error *why);

/* Whether a @list could name rails, whatever the hosts have. 0 or -EINVAL. */
int rehearsal_check_rails(const char *list, struct lnd_error *why);

/*
 * From the facts, choose the rails and list the steps. Returns 0, -EINVAL for a rail that was
 * wrongly named, -ENETDOWN if an NI is in trouble already, or -EOPNOTSUPP if there is nothing to
 * rehearse.
 */
int rehearsal_plan(struct rehearsal *rehearsal, struct lnd_error *why);

/*
 * Ask the hosts' guards about each step, settle what "silent" is on each rail, and list on @out
 * whom the steps would hit, unless that is NULL. Returns as agents.h, and -EBUSY if a guard refuses
 * one.
 */
int rehearsal_foresee(struct rehearsal *rehearsal, struct agents *agents, FILE *out, bool json,
		      struct lnd_error *why);

/* If every recovery took no time. */
uint64_t rehearsal_duration(const struct rehearsal *rehearsal);

void rehearsal_write_drill(FILE *out, const struct rehearsal *rehearsal);

#endif
