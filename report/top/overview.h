/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The model as "top" shows it: a table of NIs and one of peers, those in trouble first. */
#ifndef REPORT_TOP_OVERVIEW_H
#define REPORT_TOP_OVERVIEW_H

#include "model/model.h"

#include <stdio.h>

enum row_type { ROW_NI, ROW_PEER };

enum overview_column {
	COLUMN_DEPTH,
	COLUMN_CREDITS,
	COLUMN_HEALTH,
	COLUMN_CONNECTIONS,
	COLUMN_REJECTS,
	COLUMN_FLAPS,
	COLUMN_ERRORS,
	COLUMN_STALLS,
	COLUMN_SENT,
	COLUMN_RECEIVED,
	COLUMN_RATE,
	OVERVIEW_COLUMNS
};

/* A port that has no NI is shown as an NI without a NID. Names belong to the model. */
struct overview_row {
	enum row_type type;
	const char *host;
	lnd_nid_t nid;
	char device[EVENT_CHARS(device)];
	uint32_t port;
	struct reading up;
	bool injected;
	enum lnd_reason last_reject;
	struct reading values[OVERVIEW_COLUMNS];
};

/* A copy, so that the model can move on while this is sorted and printed. */
struct overview {
	uint64_t now, events, lost, faults;
	size_t host_count;
	const char *first_host;
	size_t ni_count; /* the rows of peers follow these */
	size_t count;
	struct overview_row *rows;
};

/* Returns 0 or -ENOMEM. */
int overview_take(struct overview *overview, const struct model *model);
void overview_sort(struct overview *overview);
void overview_free(struct overview *overview);

/* Print the summary, the NIs, and at most @peers peers from number @first_peer on. */
int overview_print(const struct overview *overview, size_t first_peer, size_t peers, FILE *out);

/* One object for the summary, then one for each row. */
void overview_print_json(const struct overview *overview, FILE *out);

#endif
