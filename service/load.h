/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* One node's share of a benchmark: keep operations in flight to a target, and time them. */
#ifndef SERVICE_LOAD_H
#define SERVICE_LOAD_H

#include "service/latency.h"
#include "service/remote.h"

#include <stdatomic.h>

enum load_kind {
	LOAD_ECHO, /* a small PUT, answered by one of the same size */
	LOAD_SEND, /* a small PUT with no ACK; it has no latency */
	LOAD_PUT,  /* with an ACK */
	LOAD_GET,
};

struct load_spec {
	enum load_kind kind;
	uint32_t size;
	uint32_t inflight; /* 1 to TARGET_MAX_SLOTS */
	bool check;
	bool unregistered;	 /* keep our buffers out of regions */
	const atomic_bool *stop; /* ends a run early; may be NULL */
};

struct load_result {
	uint64_t started, ended;
	uint64_t ops; /* that succeeded */
	uint64_t failed, lost, duplicated, corrupt;
	int error; /* of the first that failed */
	struct latency latency;
};

struct load;

/* The timeout of @remote must be set. Returns 0 or a negative errno. */
int load_new(struct remote *remote, const struct load_spec *spec, struct load **out,
	     struct lnd_error *why);

/*
 * Start operations until @duration_ns has passed, @count have started or one has
 * failed, and wait for them all. Each run replaces the last one's times and @ops
 * in @result, and adds to its counts of what went wrong.
 */
void load_run(struct load *load, uint64_t duration_ns, uint64_t count, struct load_result *result);

/* Add to @result what only the target saw, and free @load. Returns 0 or a negative errno. */
int load_finish(struct load *load, struct load_result *result, struct lnd_error *why);

/* Add another thread's result to @into, which starts at zero. */
void load_result_merge(struct load_result *into, const struct load_result *from);

#endif
