/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The nodes of a benchmark, which run each load side by side, one on each thread. */
#ifndef SERVICE_CREW_H
#define SERVICE_CREW_H

#include "service/load.h"
#include "service/station.h"

struct crew;

/* A load ends at whichever comes first. @count is for all threads together. */
struct crew_limit {
	uint64_t duration_ns;
	uint64_t count;
};

/*
 * Open a station for each of @plan's threads; they take @peers in turn.
 * Returns as station_dial() does.
 */
int crew_new(struct station_plan *plan, const struct nid_list *peers, uint64_t timeout_ns,
	     struct crew **out, struct lnd_error *why);

/* Check that every peer takes test traffic. Returns as remote_greet() does. */
int crew_greet(struct crew *crew, struct lnd_error *why);

/* Warm up, and then measure. Failed operations are part of @result, and no error. */
int crew_run(struct crew *crew, const struct load_spec *spec, struct crew_limit limit,
	     struct load_result *result, struct lnd_error *why);

/* NULL is fine. */
void crew_free(struct crew *crew);

#endif
