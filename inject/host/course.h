/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * The course of a host-wide fault: guards, consent, the fault, its undo, and LNet's recovery. It is
 * the only way to start one. No call sleeps, so an event loop can drive many courses, but those
 * that read LNet's state may run lnetctl. Errors are as in fault.h.
 */
#ifndef INJECT_HOST_COURSE_H
#define INJECT_HOST_COURSE_H

#include "inject/host/impact.h"
#include "inject/host/verify.h"

#include <errno.h>

/* Only consent is missing: the fault would hit others, and @yes is not set. */
#define COURSE_NEEDS_CONSENT (-ENOKEY)

enum verifying { VERIFY_IF_POSSIBLE, VERIFY_ALWAYS, VERIFY_NEVER };

enum course_stage {
	COURSE_QUEUED, /* for the host's lock */
	COURSE_APPLYING,
	COURSE_HOLDING,
	COURSE_RECOVERING,
	COURSE_DONE,
};

/* Set the first group, aim the fault with host_fault_aim(), and leave the rest zero. */
struct course {
	struct host_fault fault;
	enum verifying verifying;
	uint64_t recover_ns;
	bool yes, force, dry_run;
	void (*event)(void *ctx, const struct lnd_event *ev);	 /* of the fault, and of its NIs */
	void (*foresee)(void *ctx, const struct impact *impact); /* may be NULL */
	void *ctx;

	enum course_stage stage;
	uint64_t due_ns; /* of the next step */
	struct ni_watch watches[IMPACT_NIS];
	size_t watch_count;
	uint64_t held_ns;     /* when the fault was last known to be in force */
	uint64_t detailed_ns; /* when the fatal flags were last read during the fault */
	uint64_t stopped_ns;
	uint64_t told_time; /* of the fault's last event, since the epoch */
	bool needs_details;
	int lock; /* held while applying */
};

/* Try the guards ahead of time, and tell foresee() who would be hit. It may load the module. */
int course_check(const struct course *course, struct lnd_error *why);

/* Go as far as is possible now, starting with the guards again. After an error it is done. */
int course_step(struct course *course, struct lnd_error *why);

/* Have the next steps undo the fault. One that is still queued ends with -ECANCELED. */
void course_stop(struct course *course);

/* Step it until it is done, sleeping in between. A request in util/stop.h stops it. */
int course_finish(struct course *course, struct lnd_error *why);

/* Of a course that is done: whether it hit something, and no NI failed or was left in doubt. */
bool course_passed(const struct course *course);

#endif
