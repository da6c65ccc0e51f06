// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "readers/lnet_text.h"

#include "model/nid.h"
#include "util/yaml.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define LONGEST_ROW	  512
#define NET_SHOW_MAX_SIZE (4U << 20)
#define MAX_NIS		  1024

enum { NI_NID, NI_STATUS, NI_MAX = 6, NI_CREDITS, NI_MIN, NI_COLUMNS };
enum {
	PEER_NID,
	PEER_STATE = 2,
	PEER_MAX = 4,
	PEER_CREDITS = 7,
	PEER_MIN,
	PEER_QUEUE,
	PEER_COLUMNS
};

struct row {
	char line[LONGEST_ROW];
	const char *cells[PEER_COLUMNS];
	lnd_nid_t nid;
};

/* The next line that starts with a NID other than 0@lo, and has at least @columns. */
static bool next_row(FILE *in, size_t columns, struct row *row)
{
	while (fgets(row->line, sizeof(row->line), in)) {
		char *rest = row->line;
		size_t count = 0;

		while (count < columns && (row->cells[count] = strtok_r(rest, " \t\r\n", &rest)))
			count++;
		if (count == columns && !nid_parse(row->cells[0], &row->nid, NULL) &&
		    row->nid != LND_NID_LO)
			return true;
	}
	return false;
}

/* Sums wrap rather than overflow, whatever the text holds. */
static void add_cell(int32_t *sum, const char *cell)
{
	*sum = (int32_t)((uint32_t)*sum + (uint32_t)strtol(cell, NULL, 10));
}

static struct kernel_ni *find_or_add(struct kernel_nis *all, lnd_nid_t nid)
{
	const struct kernel_ni *found = kernel_ni_find(all, nid);
	struct kernel_ni *grown;

	if (found)
		return &all->nis[found - all->nis];
	grown = all->count < MAX_NIS ? reallocarray(all->nis, all->count + 1, sizeof(*grown)) :
				       NULL;
	if (!grown)
		return NULL;
	all->nis = grown;
	grown[all->count] = (struct kernel_ni){ .nid = nid };
	return &grown[all->count++];
}

/* An NI has a row for each CPU partition, with that partition's share of the credits. */
int lnet_parse_nis(FILE *in, struct kernel_nis *out)
{
	struct row row;

	while (next_row(in, NI_COLUMNS, &row)) {
		struct kernel_ni *ni = find_or_add(out, row.nid);

		if (!ni)
			return -ENOMEM;
		ni->up = !strcmp(row.cells[NI_STATUS], "up");
		ni->has_credits = true;
		add_cell(&ni->max_credits, row.cells[NI_MAX]);
		add_cell(&ni->credits, row.cells[NI_CREDITS]);
		add_cell(&ni->min_credits, row.cells[NI_MIN]);
	}
	return ferror(in) ? -EIO : 0;
}

int lnet_parse_peers(FILE *in, struct kernel_peers *out)
{
	size_t room = out->count;
	struct row row;

	while (next_row(in, PEER_COLUMNS, &row)) {
		struct kernel_peer *peer;

		if (out->count == room) {
			room = 2 * room + 16;
			peer = reallocarray(out->peers, room, sizeof(*peer));
			if (!peer)
				return -ENOMEM;
			out->peers = peer;
		}
		peer = &out->peers[out->count++];
		*peer = (struct kernel_peer){ .nid = row.nid };
		snprintf(peer->state, sizeof(peer->state), "%s", row.cells[PEER_STATE]);
		add_cell(&peer->max_credits, row.cells[PEER_MAX]);
		add_cell(&peer->credits, row.cells[PEER_CREDITS]);
		add_cell(&peer->min_credits, row.cells[PEER_MIN]);
		peer->queued_bytes = strtoull(row.cells[PEER_QUEUE], NULL, 10);
	}
	return ferror(in) ? -EIO : 0;
}

static const char *text_of(const struct yaml *map, const char *key)
{
	const struct yaml *value = yaml_get(map, key);

	return value ? value->text : "";
}

static uint64_t number_of(const struct yaml *map, const char *key)
{
	return strtoull(text_of(map, key), NULL, 10);
}

static int read_ni(const struct yaml *entry, struct kernel_nis *out)
{
	const struct yaml *health = yaml_get(entry, "health stats");
	const struct yaml *totals = yaml_get(entry, "statistics");
	struct kernel_ni *ni;
	lnd_nid_t nid;

	if (nid_parse(text_of(entry, "nid"), &nid, NULL) || nid == LND_NID_LO)
		return 0;
	ni = find_or_add(out, nid);
	if (!ni)
		return -ENOMEM;
	ni->up = !strcmp(text_of(entry, "status"), "up");
	ni->has_details = health != NULL;
	snprintf(ni->netdev, sizeof(ni->netdev), "%s", text_of(yaml_get(entry, "interfaces"), "0"));
	ni->fatal = number_of(health, "fatal_error") != 0;
	ni->health = (uint32_t)number_of(health, "health value");
	ni->sent_messages = number_of(totals, "send_count");
	ni->received_messages = number_of(totals, "recv_count");
	ni->dropped_messages = number_of(totals, "drop_count");
	return 0;
}

int lnet_parse_net_show(const char *text, size_t len, struct kernel_nis *out, struct lnd_error *why)
{
	const struct yaml_options options = { .max_size = NET_SHOW_MAX_SIZE,
					      .allow_duplicates = true };
	struct yaml_file file;
	int err = yaml_load_memory("lnetctl net show", text, len, &options, &file, why);

	if (err)
		return err;
	for (const struct yaml *net = yaml_first(yaml_get(file.root, "net")); net; net = net->next)
		for (const struct yaml *ni = yaml_first(yaml_get(net, "local NI(s)")); ni && !err;
		     ni = ni->next)
			err = read_ni(ni, out);
	yaml_free(&file);
	return err ? lnd_fail(why, err, "no room for the NIs that lnetctl lists") : 0;
}
