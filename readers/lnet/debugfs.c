// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "readers/lnet/debugfs.h"

#include "readers/lnet/value.h"

#include <errno.h>
#include <string.h>

#define LONGEST_ROW 512

enum { NI_STATUS = 1, NI_ALIVE, NI_MAX = 6, NI_CREDITS, NI_MIN };
enum { PEER_STATE = 2, PEER_MAX = 4, PEER_CREDITS = 7, PEER_MIN, PEER_QUEUE };
enum { ROUTE_NET, ROUTE_HOPS, ROUTE_STATE = 3, ROUTE_GATEWAY };
enum { BUFFERS_PAGES, BUFFERS_COUNT, BUFFERS_FREE, BUFFERS_MIN };
enum {
	STATS_FORWARDED = 5,
	STATS_DROPS,
	STATS_SENT_BYTES,
	STATS_RECEIVED_BYTES,
	STATS_FORWARDED_BYTES
};

size_t row_split(char *line, const char *cells[MAX_COLUMNS])
{
	size_t count = 0;
	char *rest;

	for (size_t i = 0; i < MAX_COLUMNS; i++) {
		cells[i] = strtok_r(i ? NULL : line, " \t\r\n", &rest) ?: "";
		count += *cells[i] != '\0';
	}
	return count;
}

/* Returns the row's NID, or 0. Headings and prompts differ from rows in having no state. */
static lnd_nid_t split_row(char *line, uint32_t number, int state_column, const char **cells,
			   struct snapshot *out)
{
	row_split(line, cells);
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
					.min_credits = lnet_credits(cells[PEER_MIN]),
					.max_credits = lnet_credits(cells[PEER_MAX]),
					.queued_bytes = lnet_number(cells[PEER_QUEUE]) };
	return 0;
}

int debugfs_routes_row(char *line, uint32_t number, struct snapshot *out)
{
	const char *cells[MAX_COLUMNS];
	struct route_state found = { 0 }, *route;

	row_split(line, cells);
	lnd_net_parse(cells[ROUTE_NET], &found.net, NULL);
	found.up = lnet_state(cells[ROUTE_STATE]);
	if (found.up != TRI_UNKNOWN) {
		found.gateway = snapshot_read_nid(out, cells[ROUTE_GATEWAY], number);
	} else if (found.net && lnet_number(cells[ROUTE_HOPS]).known) {
		out->has_routes = false;
		lnd_fail(
			&out->gap, 0,
			"the route on line %u is neither up nor down; see it in 'lnetctl route show -v'",
			number);
	}
	if (!found.gateway)
		return 0;
	found.line = number;
	route = snapshot_add_route(out);
	if (route)
		*route = found;
	return route ? 0 : -ENOMEM;
}

/* 2.12 has nine columns, with the state in the fourth; later releases have four. */
int debugfs_routers_row(char *line, uint32_t number, struct snapshot *out)
{
	const char *cells[MAX_COLUMNS];
	size_t count = row_split(line, cells);
	enum tri up = lnet_state(cells[count == 9 ? 3 : 2]);
	lnd_nid_t nid = up == TRI_UNKNOWN ? 0 : snapshot_read_nid(out, cells[count - 1], number);
	struct gateway_state *gateway = nid ? snapshot_add_gateway(out) : NULL;

	if (!gateway)
		return nid ? -ENOMEM : 0;
	*gateway = (struct gateway_state){ nid, up };
	return 0;
}

/* The rows of one size follow each other, in the order of the partitions. */
int debugfs_buffers_row(char *line, uint32_t number, struct snapshot *out)
{
	const char *cells[MAX_COLUMNS];
	size_t count = row_split(line, cells);
	struct reading pages = lnet_number(cells[BUFFERS_PAGES]);
	struct buffer_state *pool;

	if (count != BUFFERS_MIN + 1 || !pages.known)
		return 0;
	pool = snapshot_add_buffers(out);
	if (!pool)
		return -ENOMEM;
	pool->line = number;
	pool->size = !pages.value ? BUFFER_TINY : pages.value == 1 ? BUFFER_SMALL : BUFFER_LARGE;
	if (pool > out->buffers && pool[-1].size == pool->size)
		pool->partition = pool[-1].partition + 1;
	pool->count = lnet_credits(cells[BUFFERS_COUNT]);
	pool->free = lnet_credits(cells[BUFFERS_FREE]);
	pool->min_free = lnet_credits(cells[BUFFERS_MIN]);
	return 0;
}

int debugfs_stats_row(char *line, uint32_t number, struct snapshot *out)
{
	const char *cells[MAX_COLUMNS];
	struct lnet_totals *totals = &out->totals;

	(void)number;
	if (row_split(line, cells) != STATS_FORWARDED_BYTES + 2)
		return 0;
	totals->forwarded_messages = lnet_number(cells[STATS_FORWARDED]);
	totals->drops = lnet_number(cells[STATS_DROPS]);
	totals->sent_bytes = lnet_number(cells[STATS_SENT_BYTES]);
	totals->received_bytes = lnet_number(cells[STATS_RECEIVED_BYTES]);
	totals->forwarded_bytes = lnet_number(cells[STATS_FORWARDED_BYTES]);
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
