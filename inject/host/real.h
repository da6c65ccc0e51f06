/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * Real faults, which here include LNet's rules, and the record under /run that says how to undo
 * each. There is at most one on a device. Its watchdog holds a lock on the record, so one without a
 * lock has lost its watchdog.
 */
#ifndef INJECT_HOST_REAL_H
#define INJECT_HOST_REAL_H

#include "inject/host/fault.h"
#include "inject/host/routes.h"

struct real_record {
	struct host_fault fault;
	bool made_qdisc;
	struct saved_routes routes;
};

struct real_ops {
	/* Refuse what is unsafe or cannot work. */
	int (*check)(const struct host_fault *fault, struct lnd_error *why);
	/* Note what the undo will need, and do what is slow. It changes nothing, and may be NULL.
	 */
	int (*prepare)(struct real_record *record, struct lnd_error *why);
	int (*apply)(const struct real_record *record, struct lnd_error *why);
	/* Safe however far the fault got, and from any process. */
	int (*undo)(struct real_record *record, struct lnd_error *why);
};

extern const struct real_ops link_down_ops, blackhole_ops, removal_ops, rule_ops;

/* Open a file in our folder under /run, making that if need be. Returns it or -errno. */
int run_folder_open(const char *name, int flags, struct lnd_error *why);

int real_check(const struct host_fault *fault, struct lnd_error *why);

/* Lock @device's record, and return it; -EBUSY if the device has a fault, watched or not. */
int real_record_claim(const char *device, struct lnd_error *why);

int real_record_write(int fd, const struct real_record *record, struct lnd_error *why);

/* Tell the tracer that device events until @end_ns may be @fault's doing. */
void real_note_span(const struct host_fault *fault, uint64_t end_ns);

/* Undo the fault of a locked record, log that, and empty the record if it worked. */
int real_undo(int fd, struct real_record *record, const char *cause, struct lnd_error *why);

/* Do what a watchdog that was killed can no longer do. */
int real_undo_orphan(const char *device, struct lnd_error *why);

/* The process that has locked @device's record, or 0. Not for use by that process. */
pid_t real_watchdog_of(const char *device);

/* As host_faults_list(). The id of a fault that has lost its watchdog is still that process's. */
int real_faults_list(struct host_fault **faults, struct lnd_error *why);

#endif
