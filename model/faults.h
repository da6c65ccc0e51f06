/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * The injected faults in force. Most of what a fault causes carries no mark of it: Lustre does
 * not know why its port failed. So whatever happens on a fault's target counts as injected too.
 */
#ifndef MODEL_FAULTS_H
#define MODEL_FAULTS_H

#include <lnd/event.h>

#define FAULTS_MAX 256

/* How long a fault's effects are still put down to it. */
#define FAULT_GRACE_NS (30 * LND_SEC)

/* A fault that gave no duration, and whose end was never seen, must not mute alerts for ever. */
#define FAULT_LONGEST_NS (3600 * LND_SEC)

/* Where something happened. What is unknown is 0, or "". */
struct fault_scope {
	const void *host; /* only compared */
	uint32_t pid;
	lnd_nid_t nid, peer;
	const char *device;
	uint32_t port;
	bool is_hardware; /* the kernel saw it happen to a device, which no process can fake */
	bool is_vague;	  /* nothing can tell what is unknown, so that may be a fault's target */
};

struct fault {
	const void *host;
	char name[sizeof(((struct lnd_event *)0)->fault)];
	char device[sizeof(((struct lnd_event *)0)->device)];
	uint32_t port;
	lnd_nid_t nid;
	uint32_t pid;
	bool in_process;
	bool ended;
	uint64_t start;
	uint64_t end; /* expected, until it has ended */
};

/* All zeros is empty. */
struct faults {
	size_t count;
	struct fault list[FAULTS_MAX];
};

/* What @ev itself says of where it happened. It points into @ev. */
struct fault_scope fault_scope_of(const struct lnd_event *ev, const void *host);

/* The fault that the fault-start @ev begins on @target. */
struct fault fault_of(const struct lnd_event *ev, const struct fault_scope *target, uint64_t now);

/* Whether the fault-end @ev, on @target, is that of @fault. */
bool fault_is_ended_by(const struct fault *fault, const struct lnd_event *ev,
		       const struct fault_scope *target);

/* The rule, for one who knows that the fault was in force: whether @scope is within its reach. */
bool fault_reaches(const struct fault *fault, const struct fault_scope *scope);

/* The whole rule: whether what happened in @scope, from @first to @last, is put down to @fault. */
bool fault_explains(const struct fault *fault, const struct fault_scope *scope, uint64_t first,
		    uint64_t last);

/* @ev is a fault-start or a fault-end, on @target. */
void faults_apply(struct faults *faults, const struct lnd_event *ev,
		  const struct fault_scope *target, uint64_t now);

/* End the faults that lived inside a process. */
void faults_end_process(struct faults *faults, const void *host, uint32_t pid, uint64_t now);

bool faults_cover(const struct faults *faults, const struct fault_scope *scope, uint64_t now);

/* How many are active on @host: those called @name or, if that is NULL, all. */
uint64_t faults_active(const struct faults *faults, const void *host, const char *name,
		       uint64_t now);

/* A fault's name, for one that gives none. */
const char *fault_name_of(const struct lnd_event *ev);

#endif
