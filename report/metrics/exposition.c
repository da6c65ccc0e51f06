// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "report/metrics/exposition.h"

#include "report/metrics/catalogue.h"

#include <stdlib.h>
#include <string.h>

static void write_one(struct cursor *at, const struct metric *metric, const void *thing)
{
	at->series.skips_zeros = metric->is_measured && !metric->is_measured(at);
	at->member = (const char *)thing + metric->offset;
	metric->write(at);
}

static void label_port(struct series *series, const char *device, uint32_t port)
{
	char number[16];

	snprintf(number, sizeof(number), "%.0u", port);
	series_label(series, "device", device);
	series_label(series, "port", number);
}

static void write_ni(struct cursor *at, const struct metric *metric)
{
	const struct ni *ni = at->ni;

	series_label(&at->series, "nid", ni->nid ? nid_str(ni->nid).text : "");
	label_port(&at->series, ni->device, ni->port);
	if (metric->scope == PER_NI) {
		write_one(at, metric, ni);
		return;
	}
	for (size_t i = 0; i < MODEL_MAX_POOLS && ni->pools[i].name[0]; i++) {
		size_t before = series_label(&at->series, "pool", ni->pools[i].name);

		write_one(at, metric, &ni->pools[i]);
		at->series.len = before;
	}
}

static void write_peers(struct cursor *at, const struct metric *metric, size_t labelled)
{
	for (at->peer = at->host->peers; at->peer; at->peer = at->peer->next) {
		if (at->peer->nid && !at->peer->listed)
			continue;
		at->series.len = labelled;
		series_plain_label(&at->series, "peer", at->peer->name.text);
		write_one(at, metric, at->peer);
	}
}

static void write_routes(struct cursor *at, const struct metric *metric, size_t labelled)
{
	for (const struct route *route = at->host->routes; route; route = route->next) {
		at->series.len = labelled;
		series_label(&at->series, "net", net_str(route->net).text);
		series_label(&at->series, "gateway", nid_str(route->gateway).text);
		write_one(at, metric, route);
	}
}

static void write_buffers(struct cursor *at, const struct metric *metric, size_t labelled)
{
	for (size_t i = 0; i < at->host->lnet.buffer_count; i++) {
		const struct buffer_state *buffers = &at->host->lnet.buffers[i];
		char partition[16];

		snprintf(partition, sizeof(partition), "%u", buffers->partition);
		at->series.len = labelled;
		series_label(&at->series, "size", buffer_size_name(buffers->size));
		series_label(&at->series, "partition", partition);
		write_one(at, metric, buffers);
	}
}

static void write_host(struct cursor *at, const struct metric *metric)
{
	size_t labelled;

	at->series.len = 0;
	series_label(&at->series, "host", at->host->name);
	labelled = at->series.len;
	if (metric->scope == PER_HOST) {
		write_one(at, metric, at->host);
	} else if (metric->scope == PER_PORT) {
		for (at->port = at->host->ports; at->port; at->port = at->port->next) {
			at->series.len = labelled;
			label_port(&at->series, at->port->device, at->port->port);
			write_one(at, metric, at->port);
		}
	} else if (metric->scope == PER_PEER) {
		write_peers(at, metric, labelled);
	} else if (metric->scope == PER_ROUTE) {
		write_routes(at, metric, labelled);
	} else if (metric->scope == PER_BUFFERS) {
		write_buffers(at, metric, labelled);
	} else {
		for (at->ni = at->host->nis; at->ni; at->ni = at->ni->next) {
			at->series.len = labelled;
			write_ni(at, metric);
		}
	}
}

void metrics_write(const struct model *model, FILE *out)
{
	const struct metric *metric;

	for (size_t i = 0; (metric = metric_at(i)); i++) {
		struct cursor at = { .series = { .out = out, .name = metric->name },
				     .model = model };

		at.series.in_seconds = strstr(metric->name, "_seconds");
		fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", metric->name, metric->help,
			metric->name, metric->type);
		if (metric->scope == PER_PROGRAM)
			metric->write(&at);
		else
			for (at.host = model->hosts; at.host; at.host = at.host->next)
				write_host(&at, metric);
	}
}

char *metrics_render(struct metrics_source source, size_t *len)
{
	char *text = NULL;
	FILE *page = open_memstream(&text, len);

	if (!page)
		return NULL;
	source.write(source.ctx, page);
	if (!(ferror(page) | fclose(page)))
		return text;
	free(text);
	return NULL;
}
