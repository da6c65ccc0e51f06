/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The model as "top" shows it: a table for each type of row, the worst first. */
#ifndef REPORT_TOP_OVERVIEW_H
#define REPORT_TOP_OVERVIEW_H

#include "diagnose/trouble.h"

#include <stdio.h>

enum row_type { ROW_NI, ROW_LNET, ROW_BUFFERS, ROW_ROUTE, ROW_PEER, ROW_TYPES };

enum overview_column {
	COLUMN_DEPTH,
	COLUMN_CREDITS,
	COLUMN_HEALTH,
	COLUMN_LOWEST,
	COLUMN_QUEUED,
	COLUMN_MESSAGE_RATE,
	COLUMN_LATENCY,
	COLUMN_DROPS,
	COLUMN_TIMEOUTS,
	COLUMN_CONNECTIONS,
	COLUMN_REJECTS,
	COLUMN_FLAPS,
	COLUMN_ERRORS,
	COLUMN_STARVED,
	COLUMN_PORT_ERRORS,
	COLUMN_SENT,
	COLUMN_RECEIVED,
	COLUMN_FORWARDED,
	COLUMN_RATE,
	COLUMN_RESENDS,
	COLUMN_BUFFERS,
	COLUMN_FREE,
	COLUMN_LOWEST_FREE,
	COLUMN_STALLED,
	COLUMN_SENT_MESSAGES,
	COLUMN_RECEIVED_MESSAGES,
	OVERVIEW_COLUMNS
};

/* A port that has no NI is shown as an NI without a NID. Names belong to the model. */
struct overview_row {
	enum row_type type;
	const char *host;
	lnd_nid_t nid;			/* for a route, its gateway's */
	char name[EVENT_CHARS(device)]; /* of an NI's device, a route's net, or a size of buffers */
	uint32_t port;
	struct reading up;
	bool injected;
	struct trouble trouble;
	enum lnd_reason last_reject;
	struct reading values[OVERVIEW_COLUMNS];
};

/* A copy, so that the model can move on while this is sorted and printed. */
struct overview {
	uint64_t now, events, lost, faults;
	bool lacks_peers; /* of some host, not all could be read */
	bool is_traced;	  /* else there are only snapshots, and the three counts are not known */
	size_t host_count;
	const char *first_host;
	size_t count, counts[ROW_TYPES];
	uint32_t known[ROW_TYPES]; /* a bit for each column that has a value in some row */
	bool has_trouble[ROW_TYPES];
	struct overview_row *rows;
};

/* Returns 0 or -ENOMEM. */
int overview_take(struct overview *overview, const struct model *model);
void overview_sort(struct overview *overview);
void overview_free(struct overview *overview);

/*
 * Print the sorted @overview, with at most @peers peers from number @first_peer on. Unless that is
 * SIZE_MAX, only the first few routes are shown, to leave room for the peers.
 */
int overview_print(const struct overview *overview, size_t first_peer, size_t peers, FILE *out);

/* How many lines that makes between the summary and the table of peers. */
size_t overview_lines_above_peers(const struct overview *overview);

/* One object for the summary, then one for each row. */
void overview_print_json(const struct overview *overview, FILE *out);

#endif
