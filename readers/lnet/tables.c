// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "readers/lnet/tables.h"

#include "readers/lnet/debugfs.h"
#include "readers/lnet/value.h"
#include "util/text.h"

#include <arpa/inet.h>
#include <errno.h>
#include <string.h>

#define BLANKS	   " \t\r\n"
#define MOST_PEERS (1U << 20)
#define MOST_RAILS 4096

#define COPY(to, cell) snprintf(to, sizeof(to), "%s", strcmp(cell, "-") ? (cell) : "")

struct row {
	struct tables_reader *reader;
	struct snapshot *out;
	uint32_t number;
	const char *cells[MAX_COLUMNS];
};

struct peer_place {
	lnd_nid_t nid;
	size_t index;
};

static struct reading number_in(const struct row *row, int column)
{
	return lnet_number(row->cells[column]);
}

static struct reading health_in(const struct row *row, int column)
{
	struct reading health = number_in(row, column);

	health.known &= health.value >= 0 && health.value <= FULL_HEALTH;
	return health;
}

static struct reading plus(struct reading a, struct reading b)
{
	return (struct reading){ a.known && b.known, (uint32_t)a.value + (uint32_t)b.value };
}

static int read_ni_counts(const struct row *row)
{
	enum {
		STATUS = 1,
		NETDEV,
		SENT,
		RECEIVED,
		DROPS,
		FATAL,
		HEALTH,
		INTERRUPT,
		TIMEOUT = 12,
		ERROR
	};
	lnd_nid_t nid = snapshot_read_nid(row->out, row->cells[0], row->number);
	struct reading fatal = number_in(row, FATAL);
	struct ni_state *ni;

	if (!nid || row->out->ni_count > MOST_RAILS)
		return nid ? -E2BIG : 0;
	ni = (struct ni_state *)snapshot_ni(row->out, nid) ?: snapshot_add_ni(row->out);
	if (!ni)
		return -ENOMEM;
	ni->nid = nid;
	ni->line = row->number;
	/* The flag and the status must be of one moment, so debugfs's status gives way. */
	if (lnet_state(row->cells[STATUS]) != TRI_UNKNOWN)
		ni->status = lnet_state(row->cells[STATUS]);
	ni->fatal = fatal.known ? tri_of(fatal.value) : TRI_UNKNOWN;
	COPY(ni->netdev, row->cells[NETDEV]);
	ni->health = health_in(row, HEALTH);
	ni->sent_messages = number_in(row, SENT);
	ni->received_messages = number_in(row, RECEIVED);
	ni->drops = number_in(row, DROPS);
	ni->timeouts = number_in(row, TIMEOUT);
	ni->failures = number_in(row, ERROR);
	for (int column = INTERRUPT; column < TIMEOUT; column++)
		ni->failures = plus(ni->failures, number_in(row, column));
	return 0;
}

static int index_peers(struct tables_reader *reader)
{
	table_clear(&reader->peers);
	reader->peers = TABLE_OF(struct peer_place, nid, MOST_PEERS);
	for (size_t i = 0; i < reader->out->peer_ni_count; i++) {
		struct peer_place *place = table_get(&reader->peers, &reader->out->peer_nis[i].nid);

		if (!place)
			return i < MOST_PEERS ? -ENOMEM : -E2BIG;
		place->index = i;
	}
	return 0;
}

/* These add to the rows of debugfs's table, which comes first. *@peer is NULL if it lacks the
 * row's. */
static int find_peer(const struct row *row, struct peer_ni_state **peer)
{
	lnd_nid_t nid = snapshot_read_nid(row->out, row->cells[0], row->number);
	int err = row->reader->peers.limit ? 0 : index_peers(row->reader);
	const struct peer_place *place = table_find(&row->reader->peers, &nid);

	*peer = !err && place ? &row->out->peer_nis[place->index] : NULL;
	return err;
}

static int read_still_peer(const struct row *row)
{
	struct peer_ni_state *peer;
	int err = find_peer(row, &peer);

	if (peer && number_in(row, 1).value > 0)
		peer->still_ns = number_in(row, 1).value;
	return err;
}

static int read_peer_counts(const struct row *row)
{
	enum {
		PRIMARY = 1,
		QUEUE,
		SENT,
		RECEIVED,
		DROPS,
		HEALTH,
		REFUSED,
		TIMEOUT,
		ERROR,
		NETWORK
	};
	struct peer_ni_state *peer;
	int err = find_peer(row, &peer);

	if (!peer)
		return err;
	peer->line = row->number;
	if (nid_parse(row->cells[PRIMARY], &peer->primary, NULL))
		peer->primary = 0;
	peer->queued_bytes = number_in(row, QUEUE);
	peer->health = health_in(row, HEALTH);
	peer->sent_messages = number_in(row, SENT);
	peer->received_messages = number_in(row, RECEIVED);
	peer->drops = number_in(row, DROPS);
	peer->timeouts = plus(number_in(row, TIMEOUT), number_in(row, NETWORK));
	peer->failures = plus(number_in(row, REFUSED), number_in(row, ERROR));
	return 0;
}

static int read_resends(const struct row *row)
{
	row->out->totals.resends = number_in(row, 0);
	row->out->totals.response_timeouts = number_in(row, 1);
	return 0;
}

static int read_port(const struct row *row)
{
	struct rdma_port *port;

	if (row->out->ports.count > MOST_RAILS)
		return -E2BIG;
	port = snapshot_add_port(row->out);
	if (!port)
		return -ENOMEM;
	COPY(port->device, row->cells[0]);
	port->port = number_in(row, 1).value;
	COPY(port->state, row->cells[2]);
	port->active = !strcmp(port->state, "ACTIVE");
	COPY(port->link_layer, row->cells[3]);
	COPY(port->netdev, row->cells[4]);
	return 0;
}

static int read_addr(const struct row *row)
{
	struct rdma_port *port = (struct rdma_port *)rdma_port_named(
		&row->out->ports, row->cells[3], number_in(row, 4).value);
	struct rdma_port_addr *addr;
	struct in_addr inet;

	if (!port || port->addr_count == RDMA_PORT_ADDRS ||
	    inet_pton(AF_INET, row->cells[0], &inet) != 1)
		return -EINVAL;
	addr = &port->addrs[port->addr_count++];
	addr->ipv4 = ntohl(inet.s_addr);
	COPY(addr->netdev, row->cells[1]);
	addr->standby = number_in(row, 2).value;
	return 0;
}

static int read_counter(const struct row *row)
{
	struct counter_state *counter;

	if (!number_in(row, 1).known)
		return 0;
	counter = snapshot_add_counter(row->out);
	if (!counter)
		return -ENOMEM;
	COPY(counter->name, row->cells[0]);
	counter->value = number_in(row, 1).value;
	COPY(counter->device, row->cells[2]);
	counter->port = number_in(row, 3).value;
	return 0;
}

#define LISTS(all) offsetof(struct snapshot, all)

static const struct table_kind {
	const char *heading; /* its first words */
	debugfs_row_reader *read_line;
	int (*read_row)(const struct row *row);
	size_t lists; /* the flag that says that it is there, or 0 */
} kinds[] = {
	{ "nid status", debugfs_nis_row, NULL, LISTS(has_nis) },
	{ "nid refs", debugfs_peers_row, NULL, LISTS(has_peers) },
	{ "net hops", debugfs_routes_row, NULL, LISTS(has_routes) },
	{ "ref rtr_ref", debugfs_routers_row, NULL, 0 },
	{ "pages count", debugfs_buffers_row, NULL, 0 },
	{ HEADING_STATS, debugfs_stats_row, NULL, 0 },
	{ HEADING_NI_COUNTS, NULL, read_ni_counts, LISTS(has_nis) },
	{ HEADING_PEER_COUNTS, NULL, read_peer_counts, 0 },
	{ HEADING_STILL, NULL, read_still_peer, LISTS(has_still_peers) },
	{ HEADING_RESENDS, NULL, read_resends, 0 },
	{ HEADING_PORTS, NULL, read_port, LISTS(has_ports) },
	{ HEADING_ADDRS, NULL, read_addr, 0 },
	{ HEADING_COUNTERS, NULL, read_counter, 0 },
};

/* Whether the first words of @line are @words, however they are spaced. */
static bool starts_with(const char *line, const char *words)
{
	while (*words) {
		size_t len = strcspn(words, " ");

		line += strspn(line, BLANKS);
		if (strncmp(line, words, len) != 0 || !strchr(BLANKS, line[len]))
			return false;
		line += len;
		words += len + (words[len] == ' ');
	}
	return true;
}

static size_t words_in(const char *heading)
{
	size_t count = 1;

	for (; *heading; heading++)
		count += *heading == ' ';
	return count;
}

bool tables_start_snapshot(const char *line)
{
	return starts_with(line, SNAPSHOT_FIRST_WORD);
}

static int start_snapshot(struct tables_reader *reader, char *line, uint32_t number,
			  struct lnd_error *why)
{
	const char *cells[MAX_COLUMNS];

	row_split(line, cells);
	if (reader->out->time)
		return lnd_fail(
			why, -EINVAL,
			"a second snapshot starts on line %u; keep each in a file of its own",
			number);
	if (strcmp(cells[1], SNAPSHOT_VERSION) != 0 || lnet_number(cells[3]).value <= 0)
		return lnd_fail(why, -EINVAL,
				"line %u starts no snapshot of version " SNAPSHOT_VERSION
				"; read it with the lndtrace that saved it",
				number);
	COPY(reader->out->host, cells[2]);
	reader->out->time = lnet_number(cells[3]).value;
	reader->open = true;
	return 0;
}

/* Returns whether @line is a heading, or another line that is no row. */
static bool read_heading(struct tables_reader *reader, const char *line)
{
	if (starts_with(line, "Routing")) {
		/* One that is starting or stopping forwards too. */
		reader->out->forwards = tri_of(!starts_with(line, "Routing disabled"));
		return true;
	}
	if (starts_with(line, SNAPSHOT_GAP)) {
		line = strchr(line, ':') + 1;
		lnd_fail(&reader->out->gap, 0, "%s", line + strspn(line, BLANKS));
		return true;
	}
	if (starts_with(line, SNAPSHOT_LAST_LINE)) {
		reader->open = false;
		reader->kind = NULL;
		return true;
	}
	for (const struct table_kind *kind = kinds; kind < kinds + ARRAY_SIZE(kinds); kind++) {
		if (!starts_with(line, kind->heading))
			continue;
		reader->kind = kind;
		if (kind->lists)
			*((bool *)reader->out + kind->lists) = true;
		return true;
	}
	return false;
}

static int read_row(struct tables_reader *reader, char *line, uint32_t number)
{
	struct row row = { .reader = reader, .out = reader->out, .number = number };
	size_t count;

	if (reader->kind->read_line)
		return reader->kind->read_line(line, number, reader->out);
	count = row_split(line, row.cells);
	if (count != words_in(reader->kind->heading))
		return count ? -EINVAL : 0;
	return reader->kind->read_row(&row);
}

int tables_read_line(struct tables_reader *reader, char *line, uint32_t number,
		     struct lnd_error *why)
{
	int err;

	if (tables_start_snapshot(line))
		return start_snapshot(reader, line, number, why);
	if (read_heading(reader, line) || !reader->kind)
		return 0;
	err = read_row(reader, line, number);
	if (err == -ENOMEM)
		return lnd_fail(why, err, "out of memory on line %u", number);
	if (err == -E2BIG)
		return lnd_fail(why, -EINVAL,
				"by line %u it has over %d NIs or ports, or over %u peers", number,
				MOST_RAILS, MOST_PEERS);
	return err ? lnd_fail(why, err,
			      "line %u is no row of the table '%s'; use the file as it was saved",
			      number, reader->kind->heading) :
		     0;
}

int tables_finish(struct tables_reader *reader, struct lnd_error *why)
{
	table_clear(&reader->peers);
	snapshot_join_ports(reader->out);
	if (!reader->open)
		return 0;
	return lnd_fail(why, -EINVAL,
			"the snapshot is cut short, as it lacks the line '" SNAPSHOT_LAST_LINE
			"'; copy all of it");
}

int tables_read(char *text, struct snapshot *out, struct lnd_error *why)
{
	struct tables_reader reader = { .out = out };
	int err = 0, cut;

	for (uint32_t number = 1; text && !err; number++)
		err = tables_read_line(&reader, strsep(&text, "\n"), number, why);
	cut = tables_finish(&reader, err ? NULL : why);
	return err ?: cut;
}
