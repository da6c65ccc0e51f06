/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The hosts of a run's kernel and machine nodes, each served by an agent. */
#ifndef INJECT_DRILL_HOSTS_H
#define INJECT_DRILL_HOSTS_H

#include "inject/agent/link.h"
#include "inject/drill/runner.h"

struct run_host {
	struct run *run;
	struct agent *agent;
	struct member *member; /* the first that is on it */
	bool is_lost;

	/* Its last messages of each kind; NULL until one has come. */
	struct json_object *tick, *state, *beginning;
	struct json_object *first_state;
	uint64_t lost_before; /* events, in earlier runs */
	uint64_t changed;     /* when a fault last started or ended on it, since the epoch */
	uint64_t heard;	      /* when its last message came, since the epoch */
	uint32_t stalls;      /* that are open, towards the drill's nodes */
	lnd_nid_t stalled_peer;
};

/* hosts.c */

int hosts_open(struct run *run);

/* Their faults end, and their load stops. */
void hosts_close(struct run *run);

/* Take what they have said, waiting up to @ms for the first of it. */
void hosts_listen(struct run *run, int ms);

/* Wait for a reading of each from after now. */
void hosts_catch_up(struct run *run);

/* Up to when all their events have come, since the epoch. */
uint64_t hosts_horizon(const struct run *run);

/* Have them read, or no longer read, the health of their peers. */
void hosts_watch_peers(struct run *run, bool watches);

/* host_state.c */

/* Wait for a state that is recent, and from after @changed. Returns whether it came. */
bool host_await_state(struct run_host *host);

uint64_t host_rail_bytes(const struct run_host *host, lnd_nid_t nid);
void host_look(struct member *member, size_t first, size_t end, struct ni_look *looks);

/* Whether @member has routes through @gateway, and then whether all are @up. */
bool host_look_at_routes(struct member *member, const struct member *gateway, enum tri *up);

/* By a reading from after @since, since the epoch. If not, @what says what has not. */
bool host_has_recovered(const struct member *member, uint64_t since, struct lnd_error *what);

/* host_faults.c */

enum drill_way host_choose_way(struct run *run, const struct drill_step *step);
void host_strike(struct strike *strike);
void host_undo(struct strike *strike);
void host_take_strike(struct run_host *host, struct json_object *message);

/* Whether its fault is being applied or undone. */
bool host_strike_is_changing(const struct strike *strike);

#endif
