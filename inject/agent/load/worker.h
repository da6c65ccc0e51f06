/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * The process that makes one load. Its standard input brings the job, then "go", any "drain", and
 * its end. It is not the agent, so that it can stop the load and clean up however the agent dies.
 */
#ifndef INJECT_AGENT_LOAD_WORKER_H
#define INJECT_AGENT_LOAD_WORKER_H

#include "inject/agent/message.h"

#define WORKER_PATIENCE_NS (150 * LND_SEC) /* for what is in flight at the end */

/* What has ended since the last report. */
struct load_progress {
	uint64_t began; /* of the longest, since the epoch */
	uint64_t longest;
	uint64_t oldest; /* nothing that began before this is unfinished; 0 if that is not known */
	uint64_t delivered, bytes, failed, corrupt, lost;
	int error;	       /* the errno of what failed, or 0 */
	struct lnd_error what; /* went wrong, or "" */
};

/* A process has one load, so each kind keeps its state to itself. */
struct worker_ops {
	const char *name;
	int (*open)(struct json_object *job, struct lnd_error *why);
	int (*go)(struct lnd_error *why);
	int (*tick)(struct lnd_error *why);   /* also before go() */
	int (*finish)(struct lnd_error *why); /* stop, and report the last of it */
	void (*close)(void);		      /* also after a failed open() */
	void (*drain)(void); /* report an oldest of now, in time; NULL if every report has one */
};

extern const struct worker_ops lst_worker, file_worker;

/* From any thread. */
void worker_report(const struct load_progress *progress);

/* Returns 0, or an error that it has told the agent. */
int worker_main(void);

#endif
