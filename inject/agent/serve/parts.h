/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The parts of an agent. A process is one agent, so each keeps its state to itself. */
#ifndef INJECT_AGENT_SERVE_PARTS_H
#define INJECT_AGENT_SERVE_PARTS_H

#include "inject/agent/message.h"
#include "model/snapshot.h"

#include <poll.h>

#define AGENT_MAX_LOADS 64

/* Each request is served by one of these, which returns 0 or -errno. */
struct exchange {
	struct json_object *request, *answer;
	struct lnd_error why;
};

/* survey.c */

int survey_facts(struct exchange *exchange);

/* Add this host's NIs and routes to @message; and those of @peers that lack health, if any. */
void survey_state(struct json_object *message, const lnd_nid_t *peers, size_t peer_count);

/* lifeline.c */

/* Add the addresses at both ends of the connections that this process is reached by. */
void lifelines_list(struct json_object *message);

/* Take those of all the runner's agents. */
int lifelines_spare(struct exchange *exchange);

struct host_fault;

/* -EBUSY if @fault would cut one. */
int lifelines_check(const struct host_fault *fault, struct lnd_error *why);

/* watch.c */

int watch_begin(struct exchange *exchange);
int watch_peers(struct exchange *exchange);
void watch_end(void);

/* strikes.c */

int strikes_foresee(struct exchange *exchange);
int strikes_start(struct exchange *exchange);
int strikes_undo(struct exchange *exchange);

/* Returns whether any is not over. With @undo, it has them all undone. */
bool strikes_tend(bool undo);

/* loads.c */

int loads_open(struct exchange *exchange);
int loads_order(struct exchange *exchange);
int loads_halt(struct exchange *exchange);

/* Pass on what they say. Returns how many still run, with their @fds. With @halt, halts them. */
size_t loads_tend(bool halt, struct pollfd fds[AGENT_MAX_LOADS]);

#endif
