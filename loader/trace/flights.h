/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Follows the messages in flight from one walk to the next: when each began, and if it moves. */
#ifndef LOADER_TRACE_LNET_FLIGHTS_H
#define LOADER_TRACE_LNET_FLIGHTS_H

#include "bpf/message_records.h"
#include "util/table.h"

#include <lnd/base.h>

struct flight {
	struct message_id id;
	lnd_nid_t nid;
	lnd_nid_t peer;
	enum message_wait wait;
	uint64_t start; /* or, unless @start_is_exact, the latest that it can have been */
	bool start_is_exact;
	bool is_gone;
	uint64_t walk;	/* the last that saw it */
	uint32_t still; /* walks since it, or one ahead of it in its queue, moved on */

	bool was_stuck; /* for stalls.c */
	bool is_listed; /* for traffic.c */
};

struct flights {
	struct table all; /* of struct flight */
	struct table queues;
	uint64_t walk;
	uint64_t known_at; /* when the last walk began that saw every message; 0 if none has */
};

void flights_init(struct flights *flights);
void flights_free(struct flights *flights);

/* A walk is one begin, a see for each message, and an end. Times are CLOCK_MONOTONIC. */
void flights_begin(struct flights *flights);

/* @now is after it was read. A message may be seen twice. Returns false if there is no room. */
bool flights_see(struct flights *flights, const struct seen_message *seen, uint64_t now);

/* Those that were not seen are marked as gone, and stay until the next walk begins. */
void flights_end(struct flights *flights, uint64_t began, bool saw_all);

/* Returns false if it is no NID. */
bool nid_from_kernel(const struct kernel_nid *bytes, lnd_nid_t *nid);

#endif
