/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* A node that PUTs to and GETs from another of its kind, and counts all that happens. */
#ifndef TESTS_CHECKED_TRAFFIC_H
#define TESTS_CHECKED_TRAFFIC_H

#include <lnd/lnd.h>

#define CHECKED_SLOTS 8 /* the even ones PUT, the odd ones GET */
#define CHECKED_KINDS 128

struct checked_node {
	struct lnd_transport *tp;
	struct lnd_node *node;
	lnd_nid_t peer;
	uint32_t size;
	bool sending;

	uint64_t started, completed, puts, gets, failed;
	uint64_t received;		     /* PUTs */
	uint64_t twice, corrupt, duplicated; /* completions, payloads and PUTs */
	uint64_t events[CHECKED_KINDS];	     /* by kind */
	struct lnd_event latest[CHECKED_KINDS];

	uint8_t *memory;
	struct lnd_region *region;
	uint64_t run; /* tells this process's PUTs from those of an earlier one */
	uint64_t rest_until;
	uint64_t in_flight[CHECKED_SLOTS], last_received[CHECKED_SLOTS];
};

/* It takes @tp. @nids is a list with commas. Failure ends the program. */
struct checked_node *checked_node_new(struct lnd_transport *tp, const char *nids, const char *peer,
				      uint32_t size);
void checked_node_free(struct checked_node *checked);

/* While @sending, start an operation in each free slot. */
void checked_node_fill(struct checked_node *checked);

#endif
