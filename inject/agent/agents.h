/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * The agents that this process has started, one on each host. They outlast a drill, so a host is
 * reached once. A host's name is as the launcher takes it, and "" is this host, with no launcher.
 *
 * Errors: -EINVAL for a bad name or launcher, -EINTR after a request in util/stop.h, -ENOMEM, and
 * -EIO for a host that cannot be reached, or cannot do what was asked.
 */
#ifndef INJECT_AGENT_AGENTS_H
#define INJECT_AGENT_AGENTS_H

#include "inject/agent/facts.h"

#include <lnd/fault.h>

#define AGENTS_MAX 1024

struct agents_opts {
	const char *launch;  /* as in util/launch.h; NULL means ssh */
	const char *program; /* lndtrace on other hosts; NULL means the one on their PATH */
	bool no_trace;
	bool force; /* agents_foresee() allows a fault on the last healthy rail */
};

struct agents;

/* It starts none. */
int agents_open(const struct agents_opts *opts, struct agents **out, struct lnd_error *why);

/* Their faults end and their load stops. NULL is fine. */
void agents_close(struct agents *agents);

/* Reach all these @hosts at once, and read their facts afresh. */
int agents_reach(struct agents *agents, const char *const *hosts, size_t count,
		 struct lnd_error *why);

/* Of a host that was reached, else NULL. They last until agents_close(). */
const struct host_facts *agents_facts(const struct agents *agents, const char *host);

/* What a host's guards say of a fault. */
struct foresight {
	enum { FORESEEN_FINE, FORESEEN_NEEDS_YES, FORESEEN_REFUSED } verdict;
	struct lnd_error why; /* unless it is fine */
	char hits[2048];      /* whom it would hit, in the lines of "inject --dry-run" */

	/* The same as JSON, or NULL. It lasts until the host is next asked. */
	struct json_object *impact;
};

/* Ask @host about @fault, at its nid. Nothing is injected, but the module may be loaded. */
int agents_foresee(struct agents *agents, const char *host, const struct lnd_fault *fault,
		   struct foresight *out, struct lnd_error *why);

#endif
