// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "readers/lnet/debugfs.h"

#include "readers/lnet/value.h"

#include <errno.h>
#include <string.h>

#define LONGEST_ROW 512
#define MAX_COLUMNS 9

enum { NI_STATUS = 1, NI_ALIVE, NI_MAX = 6, NI_CREDITS, NI_MIN };
enum { PEER_STATE = 2, PEER_CREDITS = 7, PEER_MIN };

/* Returns the row's NID, or 0. Headings and prompts differ from rows in having no state. */
static lnd_nid_t split_row(char *line, uint32_t number, int state_column, const char **cells,
			   struct snapshot *out)
{
	char *rest;

	for (size_t i = 0; i < MAX_COLUMNS; i++)
		cells[i] = strtok_r(i ? NULL : line, " \t\r\n", &rest) ?: "";
	if (lnet_state(cells[state_column]) == TRI_UNKNOWN &&
	    strcmp(cells[state_column], "NA") != 0 && nid_parse(cells[0], &(lnd_nid_t){ 0 }, NULL))
		return 0;
	return snapshot_read_nid(out, cells[0], number);
}

static void add_share(struct reading *sum, const char *cell)
{
	struct reading share = lnet_credits(cell);

	*sum = (struct reading){ sum->known && share.known, sum->value + share.value };
}

/* An NI has a row for each CPU partition, with that partition's share of the credits. */
int debugfs_nis_row(char *line, uint32_t number, struct snapshot *out)
{
	const char *cells[MAX_COLUMNS];
	lnd_nid_t nid = split_row(line, number, NI_STATUS, cells, out);
	struct ni_state *ni = out->ni_count ? &out->nis[out->ni_count - 1] : NULL;
	struct reading since_ping = lnet_credits(cells[NI_ALIVE]); /* -1 but on a router */

	if (!nid)
		return 0;
	if (!ni || ni->nid != nid || ni->status != lnet_state(cells[NI_STATUS])) {
		ni = snapshot_add_ni(out);
		if (!ni)
			return -ENOMEM;
		*ni = (struct ni_state){ nid, number, .status = lnet_state(cells[NI_STATUS]) };
		ni->credits = ni->max_credits = ni->min_credits = reading_of(0);
	}
	if (since_ping.known)
		ni->on_router = tri_of(since_ping.value >= 0);
	add_share(&ni->max_credits, cells[NI_MAX]);
	add_share(&ni->credits, cells[NI_CREDITS]);
	add_share(&ni->min_credits, cells[NI_MIN]);
	return 0;
}

int debugfs_peers_row(char *line, uint32_t number, struct snapshot *out)
{
	const char *cells[MAX_COLUMNS];
	lnd_nid_t nid = split_row(line, number, PEER_STATE, cells, out);
	struct peer_ni_state *peer = nid ? snapshot_add_peer_ni(out) : NULL;

	if (!peer)
		return nid ? -ENOMEM : 0;
	*peer = (struct peer_ni_state){ .nid = nid,
					.line = number,
					.up = lnet_state(cells[PEER_STATE]),
					.credits = lnet_credits(cells[PEER_CREDITS]),
					.min_credits = lnet_credits(cells[PEER_MIN]) };
	return 0;
}

int debugfs_read(FILE *table, debugfs_row_reader *read_row, struct snapshot *out)
{
	char line[LONGEST_ROW];
	int err = 0;

	for (uint32_t number = 1; !err && fgets(line, sizeof(line), table); number++)
		err = read_row(line, number, out);
	return ferror(table) ? -EIO : err;
}
