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

static struct overview_row *add_row(struct overview *overview, const struct host *host,
				    const char *device, uint32_t port)
{
	struct overview_row *row = &overview->rows[overview->count++];

	*row = (struct overview_row){ .host = host->name, .port = port };
	snprintf(row->device, sizeof(row->device), "%s", device);
	return row;
}

/* Where nothing reports on the NI itself, its port stands in. */
static void add_state(struct overview_row *row, const struct host *host, const struct ni *ni)
{
	uint64_t flaps = both(ni->downs);
	bool is_reported = ni->up.known || flaps;

	row->up = ni->up;
	for (const struct port *port = host->ports; port && !is_reported; port = port->next) {
		if (lies_on(ni, port)) {
			row->up = port->up;
			flaps = both(port->events[LND_EV_PORT_ERR]);
		}
	}
	row->values[COLUMN_FLAPS] = count_of(flaps);
}

static void add_ni(struct overview *overview, const struct model *model, const struct host *host,
		   const struct ni *ni)
{
	uint64_t rejects = both(ni->handshakes[HANDSHAKE_REJECTED]);
	uint64_t errors = 0;
	struct overview_row *row;

	for (size_t i = 0; i < ERROR_KINDS; i++)
		errors += both(ni->errors[i]);
	if (!ni->nid && !rejects && !errors)
		return;
	row = add_row(overview, host, ni->device, ni->port);
	row->nid = ni->nid;
	row->injected = ni_is_injected(model, host, ni);
	add_state(row, host, ni);
	row->values[COLUMN_CREDITS] = ni->credits;
	row->values[COLUMN_HEALTH] = ni->health;
	row->values[COLUMN_CONNECTIONS] = count_of(connections_of(ni->connections));
	row->values[COLUMN_REJECTS] = count_of(rejects);
	row->values[COLUMN_ERRORS] = count_of(errors);
	row->values[COLUMN_STALLS] = count_of(both(ni->starvations));
	if (!ni->has_bytes)
		return;
	row->values[COLUMN_SENT] = count_of(ni->totals.bytes[FLOW_SENT]);
	row->values[COLUMN_RECEIVED] = count_of(ni->totals.bytes[FLOW_RECEIVED]);
	row->values[COLUMN_RATE] = count_of(rate_of(ni, model->now));
}

static void add_bare_port(struct overview *overview, const struct host *host,
			  const struct port *port)
{
	struct overview_row *row;

	for (const struct ni *ni = host->nis; ni; ni = ni->next)
		if (lies_on(ni, port))
			return;
	row = add_row(overview, host, port->device, port->port);
	row->up = port->up;
	row->values[COLUMN_FLAPS] = count_of(both(port->events[LND_EV_PORT_ERR]));
}

static void add_peer(struct overview *overview, const struct peer *peer)
{
	struct overview_row *row = add_row(overview, peer->host, "", 0);

	row->type = ROW_PEER;
	row->nid = peer->nid;
	row->last_reject = peer->last_reject;
	row->values[COLUMN_CONNECTIONS] = count_of(connections_of(peer->connections));
	row->values[COLUMN_REJECTS] = count_of(peer->rejects);
	row->values[COLUMN_FLAPS] = count_of(peer->disconnects);
	row->values[COLUMN_ERRORS] = count_of(peer->errors);
	row->values[COLUMN_STALLS] = count_of(peer->starvations);
	if (!peer->nid)
		return;
	row->up = peer->up;
	row->values[COLUMN_DEPTH] = peer->queue_depth;
	row->values[COLUMN_CREDITS] = peer->credits;
	row->values[COLUMN_HEALTH] = peer->health;
}

static void add_host(struct overview *overview, const struct model *model, const struct host *host)
{
	overview->events += host->events;
	overview->lost += host->lost;
	overview->faults += faults_active(&model->faults, host, NULL, model->now);
	for (const struct ni *ni = host->nis; ni; ni = ni->next)
		add_ni(overview, model, host, ni);
	for (const struct port *port = host->ports; port; port = port->next)
		if (port->port)
			add_bare_port(overview, host, port);
}

int overview_take(struct overview *overview, const struct model *model)
{
	*overview = (struct overview){
		.now = model->now,
		.host_count = model->host_count,
		.first_host = model->hosts ? model->hosts->name : "",
		.rows = calloc(model->rails + model->peers.count + 2 * model->host_count + 1,
			       sizeof(*overview->rows)),
	};
	if (!overview->rows)
		return -ENOMEM;
	for (const struct host *host = model->hosts; host; host = host->next)
		add_host(overview, model, host);
	overview->ni_count = overview->count;
	for (const struct host *host = model->hosts; host; host = host->next)
		for (const struct peer *peer = host->peers; peer; peer = peer->next)
			if (peer->nid || host->peer_overflow)
				add_peer(overview, peer);
	return 0;
}

static uint64_t trouble_of(const struct overview_row *row)
{
	uint64_t trouble = 0;

	for (enum overview_column column = COLUMN_REJECTS; column <= COLUMN_STALLS; column++)
		trouble += (uint64_t)row->values[column].value;
	return trouble;
}

static int compare_numbers(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

/* NIs keep their places, since they are few and are watched. */
static int compare_rows(const void *left, const void *right)
{
	const struct overview_row *a = left;
	const struct overview_row *b = right;
	int order = compare_numbers(a->type, b->type);

	if (!order && a->type == ROW_PEER)
		order = compare_numbers(b->up.known && !b->up.value, a->up.known && !a->up.value) ?:
				compare_numbers(trouble_of(b), trouble_of(a));
	if (!order && a->host != b->host)
		order = strverscmp(a->host, b->host);
	if (!order)
		order = compare_numbers(a->nid - 1, b->nid - 1); /* 0 goes last */
	return order ?: strverscmp(a->device, b->device) ?: compare_numbers(a->port, b->port);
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
