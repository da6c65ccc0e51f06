// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "report/top/overview.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Totals are reported each second while they change. */
#define RATE_LASTS_NS (2500 * LND_MSEC)

static struct reading count_of(uint64_t count)
{
	return reading_of(count < INT64_MAX ? (int64_t)count : INT64_MAX);
}

static uint64_t both(const uint64_t counts[2])
{
	return counts[false] + counts[true];
}

static uint64_t rate_of(const struct ni *ni, uint64_t now)
{
	uint64_t rate = 0;

	for (size_t i = 0; i < MODEL_MAX_SENDERS; i++)
		if (ni->senders[i].present && now - ni->senders[i].moment < RATE_LASTS_NS)
			rate += ni->senders[i].bytes_per_second;
	return rate;
}

static bool lies_on(const struct ni *ni, const struct port *port)
{
	return port->port && ni->port == port->port && !strcmp(ni->device, port->device);
}

static struct reading tally_of(struct tally tally)
{
	return (struct reading){ tally.known, count_of(tally.total).value };
}

/* A count of events proves that something measured it; a zero does not. */
static struct reading if_measured(bool is_measured, uint64_t count)
{
	return (struct reading){ is_measured || count, count_of(count).value };
}

static struct overview_row *add_row(struct overview *overview, enum row_type type,
				    const struct host *host, const char *name)
{
	struct overview_row *row = &overview->rows[overview->count++];

	*row = (struct overview_row){ .type = type, .host = host->name };
	snprintf(row->name, sizeof(row->name), "%s", name);
	return row;
}

static void add_kernel_counts(struct reading *values, const struct kernel_counts *counts)
{
	values[COLUMN_LOWEST] = counts->min_credits;
	values[COLUMN_MESSAGE_RATE] = counts->messages_per_second;
	values[COLUMN_DROPS] = tally_of(counts->drops);
	values[COLUMN_TIMEOUTS] = tally_of(counts->timeouts);
	values[COLUMN_SENT_MESSAGES] = tally_of(counts->messages[FLOW_SENT]);
	values[COLUMN_RECEIVED_MESSAGES] = tally_of(counts->messages[FLOW_RECEIVED]);
}

static void add_op_counts(struct reading *values, const struct op_counts *ops, uint64_t now)
{
	bool is_fresh = now - ops->latest.moment < RATE_LASTS_NS;

	if (is_fresh && ops->latest.count)
		values[COLUMN_LATENCY] = count_of(ops->latest.latency_ns / ops->latest.count);
	if (!ops->in_kernel)
		return;
	values[COLUMN_SENT] = count_of(ops->bytes[FLOW_SENT]);
	values[COLUMN_RECEIVED] = count_of(ops->bytes[FLOW_RECEIVED]);
	values[COLUMN_RATE] = count_of(is_fresh ? ops->latest.bytes : 0);
	values[COLUMN_RESENDS] = count_of(ops->resent);
}

/* Where nothing reports on the NI itself, its port stands in. */
static void add_state(struct overview_row *row, const struct host *host, const struct ni *ni)
{
	uint64_t flaps = both(ni->downs);
	bool is_reported = ni->up.known || flaps;

	row->up = ni->up;
	for (const struct port *port = host->ports; port; port = port->next) {
		if (!lies_on(ni, port))
			continue;
		row->values[COLUMN_PORT_ERRORS] = tally_of(port->errors);
		if (!is_reported) {
			row->up = port->up;
			flaps = both(port->events[LND_EV_PORT_ERR]);
		}
	}
	row->values[COLUMN_FLAPS] = if_measured(host->is_traced || ni->up.known, flaps);
}

static void add_ni(struct overview *overview, const struct model *model, const struct host *host,
		   const struct ni *ni)
{
	bool is_seen = sees_connections(host, ni->nid, ni->in_liblnd);
	uint64_t rejects = both(ni->handshakes[HANDSHAKE_REJECTED]);
	uint64_t errors = both(ni->completion_errors) + ni->kernel.failures.total;
	struct overview_row *row;

	for (size_t i = 0; i < ERROR_KINDS; i++)
		errors += both(ni->errors[i]);
	if (!ni->nid && !rejects && !errors)
		return;
	row = add_row(overview, ROW_NI, host, ni->device);
	row->nid = ni->nid;
	row->port = ni->port;
	row->injected = ni_is_injected(model, host, ni);
	row->trouble = ni_trouble(model, host, ni);
	add_state(row, host, ni);
	add_kernel_counts(row->values, &ni->kernel);
	add_op_counts(row->values, &ni->ops, model->now);
	row->values[COLUMN_CREDITS] = ni->credits;
	row->values[COLUMN_HEALTH] = ni->health;
	row->values[COLUMN_STALLED] = ni_stalled_messages(host, ni);
	row->values[COLUMN_CONNECTIONS] =
		if_measured(ni_knows_connections(ni), connections_of(ni->connections));
	row->values[COLUMN_REJECTS] = if_measured(is_seen, rejects);
	row->values[COLUMN_ERRORS] = if_measured(is_seen || ni->kernel.failures.known, errors);
	row->values[COLUMN_STARVED] = if_measured(ni->in_liblnd, both(ni->starvations));
	if (!ni->has_bytes)
		return;
	row->values[COLUMN_SENT] = count_of(ni->totals.bytes[FLOW_SENT]);
	row->values[COLUMN_RECEIVED] = count_of(ni->totals.bytes[FLOW_RECEIVED]);
	row->values[COLUMN_RATE] = count_of(rate_of(ni, model->now));
}

static void add_bare_port(struct overview *overview, const struct model *model,
			  const struct host *host, const struct port *port)
{
	struct overview_row *row;

	for (const struct ni *ni = host->nis; ni; ni = ni->next)
		if (lies_on(ni, port))
			return;
	row = add_row(overview, ROW_NI, host, port->device);
	row->port = port->port;
	row->up = port->up;
	row->trouble = port_trouble(model, port);
	row->values[COLUMN_FLAPS] =
		if_measured(host->is_traced, both(port->events[LND_EV_PORT_ERR]));
	row->values[COLUMN_PORT_ERRORS] = tally_of(port->errors);
}

static void add_peer(struct overview *overview, const struct model *model, const struct peer *peer)
{
	struct overview_row *row = add_row(overview, ROW_PEER, peer->host, "");
	bool is_seen = sees_connections(peer->host, peer->nid, peer->in_liblnd);
	const uint64_t *counts = peer->counts;

	row->nid = peer->nid;
	row->last_reject = peer->last_reject;
	row->trouble = peer_trouble(model, peer);
	row->values[COLUMN_CONNECTIONS] = if_measured(peer->has_connected || peer->in_liblnd,
						      connections_of(peer->connections));
	row->values[COLUMN_REJECTS] = if_measured(is_seen, counts[PEER_REJECTS]);
	row->values[COLUMN_FLAPS] = if_measured(is_seen, counts[PEER_DISCONNECTS]);
	row->values[COLUMN_ERRORS] = if_measured(
		is_seen || peer->kernel.failures.known,
		counts[PEER_ERRORS] + counts[PEER_COMPLETION_ERRORS] + peer->kernel.failures.total);
	row->values[COLUMN_STARVED] = if_measured(peer->in_liblnd, counts[PEER_STARVATIONS]);
	if (!peer->nid)
		return;
	row->up = peer->up;
	row->values[COLUMN_DEPTH] = peer->queue_depth;
	row->values[COLUMN_CREDITS] = peer->credits;
	row->values[COLUMN_HEALTH] = peer->health;
	row->values[COLUMN_QUEUED] = peer->queued_bytes;
	add_kernel_counts(row->values, &peer->kernel);
	add_op_counts(row->values, &peer->ops, model->now);
}

static void add_lnet(struct overview *overview, const struct host *host)
{
	const struct lnet *lnet = &host->lnet;
	struct reading *values =
		add_row(overview, ROW_LNET, host, lnet->forwards.value ? "router" : "node")->values;

	values[COLUMN_SENT] = tally_of(lnet->bytes[FLOW_SENT]);
	values[COLUMN_RECEIVED] = tally_of(lnet->bytes[FLOW_RECEIVED]);
	values[COLUMN_RATE] = lnet->bytes_per_second;
	values[COLUMN_DROPS] = tally_of(lnet->drops);
	values[COLUMN_TIMEOUTS] = tally_of(lnet->response_timeouts);
	values[COLUMN_RESENDS] = tally_of(lnet->resends);
	if (lnet->forwards.value)
		values[COLUMN_FORWARDED] = tally_of(lnet->forwarded_bytes);
}

static void add_to(struct reading *sum, struct reading share)
{
	if (share.known)
		*sum = reading_of(sum->value + share.value);
}

/* The partitions together, with the trouble and the lowest of the worst. */
static void add_buffers(struct overview *overview, const struct host *host, enum buffer_size size)
{
	struct overview_row *row = add_row(overview, ROW_BUFFERS, host, buffer_size_name(size));
	struct reading *lowest = &row->values[COLUMN_LOWEST_FREE];

	for (size_t i = 0; i < host->lnet.buffer_count; i++) {
		const struct buffer_state *share = &host->lnet.buffers[i];
		struct trouble trouble = buffers_trouble(share);

		if (share->size != size)
			continue;
		add_to(&row->values[COLUMN_BUFFERS], share->count);
		add_to(&row->values[COLUMN_FREE], share->free);
		if (!lowest->known || share->min_free.value < lowest->value)
			*lowest = share->min_free;
		if (trouble_compare(&trouble, &row->trouble) < 0)
			row->trouble = trouble;
	}
}

static void add_route(struct overview *overview, const struct model *model,
		      const struct route *route)
{
	struct overview_row *row =
		add_row(overview, ROW_ROUTE, route->host, net_str(route->net).text);

	row->nid = route->gateway;
	row->up = route->up;
	row->trouble = route_trouble(model, route);
	row->values[COLUMN_FLAPS] = count_of(route->downs);
}

static bool has_counted(const struct peer *peer)
{
	return memcmp(peer->counts, (uint64_t[PEER_COUNTS]){ 0 }, sizeof(peer->counts)) != 0;
}

static void add_host(struct overview *overview, const struct model *model, const struct host *host)
{
	overview->is_traced |= host->is_traced || !host->lnet.moment;
	overview->lacks_peers |= host->lacks_peers;
	overview->events += host->events;
	overview->lost += host->lost;
	overview->faults += faults_active(&model->faults, host, NULL, model->now);
	for (const struct ni *ni = host->nis; ni; ni = ni->next)
		add_ni(overview, model, host, ni);
	for (const struct port *port = host->ports; port; port = port->next)
		if (port->port)
			add_bare_port(overview, model, host, port);
	if (host->lnet.moment)
		add_lnet(overview, host);
	for (enum buffer_size size = 0; host->lnet.buffer_count && size < BUFFER_SIZES; size++)
		add_buffers(overview, host, size);
	for (const struct route *route = host->routes; route; route = route->next)
		if (route->up.known)
			add_route(overview, model, route);
	for (const struct peer *peer = host->peers; peer; peer = peer->next)
		if (peer->nid || has_counted(peer))
			add_peer(overview, model, peer);
}

int overview_take(struct overview *overview, const struct model *model)
{
	/* A host has a nameless NI and peer, its totals and its buffers. */
	size_t most = model->rails + model->peers.count + model->routes.count +
		      (3 + BUFFER_SIZES) * model->host_count;

	*overview = (struct overview){
		.now = model->now,
		.is_traced = !model->hosts,
		.host_count = model->host_count,
		.first_host = model->hosts ? model->hosts->name : "",
		.rows = calloc(most + 1, sizeof(*overview->rows)),
	};
	if (!overview->rows)
		return -ENOMEM;
	for (const struct host *host = model->hosts; host; host = host->next)
		add_host(overview, model, host);
	for (const struct overview_row *row = overview->rows;
	     row < overview->rows + overview->count; row++) {
		overview->counts[row->type]++;
		overview->has_trouble[row->type] |= row->trouble.rank != TROUBLE_NONE;
		for (size_t i = 0; i < OVERVIEW_COLUMNS; i++)
			overview->known[row->type] |= (uint32_t)row->values[i].known << i;
	}
	return 0;
}

static uint64_t errors_ever(const struct overview_row *row)
{
	uint64_t errors = 0;

	for (enum overview_column column = COLUMN_DROPS; column <= COLUMN_STARVED; column++)
		errors += column == COLUMN_CONNECTIONS ? 0 : (uint64_t)row->values[column].value;
	return errors;
}

static int compare_numbers(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

/* Among equals, all but peers keep their places, since they are few and are watched. */
static int compare_rows(const void *left, const void *right)
{
	const struct overview_row *a = left;
	const struct overview_row *b = right;
	int order = compare_numbers(a->type, b->type) ?: trouble_compare(&a->trouble, &b->trouble);

	if (!order && a->type == ROW_PEER)
		order = compare_numbers(errors_ever(b), errors_ever(a));
	if (!order && a->host != b->host)
		order = strverscmp(a->host, b->host);
	if (!order)
		order = compare_numbers(a->nid - 1, b->nid - 1); /* 0 goes last */
	return order ?: strverscmp(a->name, b->name) ?: compare_numbers(a->port, b->port);
}

void overview_sort(struct overview *overview)
{
	qsort(overview->rows, overview->count, sizeof(*overview->rows), compare_rows);
}

void overview_free(struct overview *overview)
{
	free(overview->rows);
	overview->rows = NULL;
}
