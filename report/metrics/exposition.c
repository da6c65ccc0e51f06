// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Every metric: its name, its help, and where in the model its samples are. */
#include "report/metrics/exposition.h"

#include "model/nid.h"
#include "report/metrics/series.h"
#include "util/text.h"

#include <stdlib.h>
#include <string.h>

enum scope { PER_PROGRAM, PER_HOST, PER_PORT, PER_NI, PER_POOL, PER_PEER };

/* One host, and within it the thing that a metric's scope names. */
struct cursor {
	struct series series;
	const struct model *model;
	const struct host *host;
	const struct port *port;
	const struct ni *ni;
	const struct peer *peer;
	const void *member; /* at the metric's offset in that thing */
};

struct metric {
	const char *name;
	const char *type;
	enum scope scope;
	size_t offset;
	void (*write)(struct cursor *at);
	const char *help;
};

static const char *const flow_names[] = { "sent", "received" };
static const char *const op_names[] = { "put", "get" };

static void write_value(struct cursor *at)
{
	series_value(&at->series, *(const uint64_t *)at->member);
}

static void write_reading(struct cursor *at)
{
	bool is_lumped = at->peer ? !at->peer->nid : at->ni && !at->ni->nid;

	if (!is_lumped)
		series_reading(&at->series, *(const struct reading *)at->member);
}

static void write_by_injected(struct cursor *at)
{
	series_by_injected(&at->series, at->member);
}

static void write_named_value(struct cursor *at, const char *key, const char *name, uint64_t value)
{
	size_t before = series_label(&at->series, key, name);

	series_value(&at->series, value);
	at->series.len = before;
}

static void write_named_pair(struct cursor *at, const char *key, const char *name,
			     const uint64_t values[2])
{
	size_t before = series_label(&at->series, key, name);

	series_by_injected(&at->series, values);
	at->series.len = before;
}

static void write_build_info(struct cursor *at)
{
	write_named_value(at, "version", LND_VERSION, 1);
}

static void write_hooks(struct cursor *at)
{
	for (size_t i = 0; i < MODEL_MAX_HOOKS && at->host->hooks[i].name[0]; i++) {
		const struct hook *hook = &at->host->hooks[i];
		size_t before = series_label(&at->series, "hook", hook->name);

		write_named_value(at, "module", hook->module, hook->attached);
		at->series.len = before;
	}
}

static void write_faults(struct cursor *at)
{
	for (size_t i = 0; i < MODEL_MAX_FAULT_KINDS && at->host->faults[i].name[0]; i++)
		write_named_value(at, "fault", at->host->faults[i].name,
				  at->host->faults[i].started);
}

static void write_active_faults(struct cursor *at)
{
	for (size_t i = 0; i < MODEL_MAX_FAULT_KINDS && at->host->faults[i].name[0]; i++) {
		const char *name = at->host->faults[i].name;

		write_named_value(
			at, "fault", name,
			faults_active(&at->model->faults, at->host, name, at->model->now));
	}
}

static bool is_about_a_port(enum lnd_event_kind kind)
{
	return kind != LND_EV_DEVICE_FATAL && (kind < LND_EV_QP_EVENT || kind >= LND_EV_LINK_DOWN);
}

static void write_device_events(struct cursor *at)
{
	const struct port *port = at->port;

	for (enum lnd_event_kind kind = LND_EV_PORT_ERR; kind <= LAST_DEVICE_KIND; kind++) {
		const uint64_t *counts = port->events[kind];

		if (counts[0] || counts[1] ||
		    (port->device[0] && is_about_a_port(kind) == (port->port != 0)))
			write_named_pair(at, "event", lnd_kind_name(kind), counts);
	}
}

static void write_ni_injected(struct cursor *at)
{
	if (at->ni->nid && at->ni->up.known)
		series_value(&at->series, ni_is_injected(at->model, at->host, at->ni));
}

static void write_connections(struct cursor *at)
{
	series_value(&at->series, connections_of(at->member));
}

static void write_handshakes(struct cursor *at)
{
	static const char *const results[] = { "established", "rejected", "failed" };

	for (size_t i = 0; i < HANDSHAKE_RESULTS; i++)
		write_named_pair(at, "result", results[i], at->ni->handshakes[i]);
}

static void write_handshake_times(struct cursor *at)
{
	series_histogram(&at->series, &at->ni->handshake_ns, handshake_bounds);
}

static void write_disconnects(struct cursor *at)
{
	write_named_pair(at, "result", "clean", at->ni->disconnects[false]);
	write_named_pair(at, "result", "error", at->ni->disconnects[true]);
}

/* Whether LNet gives rise to such rejects, so that their series start at zero. */
static bool is_usual_reject(enum lnd_reason reason, bool harmful)
{
	switch (reason) {
	case LND_REASON_RACE:
	case LND_REASON_STALE:
	case LND_REASON_TOO_EARLY:
		return !harmful;
	case LND_REASON_VERSION:
	case LND_REASON_MAX_FRAGS:
	case LND_REASON_QUEUE_DEPTH:
		return true;
	case LND_REASON_NO_RESOURCES:
	case LND_REASON_FATAL:
	case LND_REASON_SERVICE_ID:
	case LND_REASON_NO_LISTENER:
	case LND_REASON_CM_TIMEOUT:
		return harmful;
	default:
		return false;
	}
}

static void write_rejects(struct cursor *at)
{
#define REASON_NUMBER(number, ...) number,
	static const enum lnd_reason reasons[] = { LND_REJECT_REASONS(REASON_NUMBER) };
	static const char *const directions[] = { "", "sent", "received" };
	size_t before = at->series.len;

	for (size_t i = 0; i < REASON_SLOTS * ARRAY_SIZE(directions) * 2; i++) {
		size_t slot = i / 2 / ARRAY_SIZE(directions);
		size_t direction = i / 2 % ARRAY_SIZE(directions);
		bool harmful = i % 2;
		const uint64_t *counts = at->ni->rejects[slot][direction][harmful];

		if (!counts[0] && !counts[1] &&
		    !(direction && is_usual_reject(reasons[slot], harmful)))
			continue;
		series_label(&at->series, "reason", lnd_reason_name(reasons[slot]));
		series_label(&at->series, "direction", directions[direction]);
		write_named_pair(at, "harmful", harmful ? "true" : "false", counts);
		at->series.len = before;
	}
}

static void write_errors(struct cursor *at)
{
	for (size_t i = 0; i < ERROR_KINDS; i++)
		write_named_pair(at, "event", lnd_kind_name(error_kinds[i]), at->ni->errors[i]);
}

static void write_histograms(struct cursor *at, const char *key, const char *const names[2],
			     const uint64_t *bounds)
{
	for (size_t i = 0; i < 2; i++) {
		size_t before = series_label(&at->series, key, names[i]);

		series_histogram(&at->series, (const struct histogram *)at->member + i, bounds);
		at->series.len = before;
	}
}

static void write_recoveries(struct cursor *at)
{
	if (at->ni->nid)
		write_histograms(at, "injected", (const char *const[]){ "false", "true" },
				 recovery_bounds);
}

static void write_op_histograms(struct cursor *at)
{
	if (at->ni->has_ops || (at->ni->pid && at->ni->nid))
		write_histograms(at, "op", op_names,
				 at->series.in_seconds ? latency_bounds : size_bounds);
}

static void write_flows(struct cursor *at)
{
	for (size_t i = 0; i < FLOWS; i++)
		write_named_value(at, "direction", flow_names[i],
				  ((const uint64_t *)at->member)[i]);
}

static void write_messages(struct cursor *at)
{
	if (at->ni->has_bytes || at->ni->senders[0].moment)
		write_flows(at);
}

static void write_bytes(struct cursor *at)
{
	if (at->ni->has_bytes)
		write_flows(at);
}

static void write_stalls(struct cursor *at)
{
	if (at->ni->has_bytes)
		write_value(at);
}

#define HOST(member) PER_HOST, offsetof(struct host, member)
#define PORT(member) PER_PORT, offsetof(struct port, member)
#define NI(member)   PER_NI, offsetof(struct ni, member)
#define POOL(member) PER_POOL, offsetof(struct pool, member)
#define PEER(member) PER_PEER, offsetof(struct peer, member)

/* clang-format off */
static const struct metric metrics[] = {
	{ "lndtrace_build_info", "gauge", PER_PROGRAM, 0, write_build_info,
	  "Always 1, labelled with the exporter's version." },
	{ "lndtrace_events_total", "counter", HOST(events), write_value,
	  "Events read, without periodic readings." },
	{ "lndtrace_lost_events_total", "counter", HOST(lost), write_value,
	  "Events dropped before they could be read." },
	{ "lndtrace_blind_seconds_total", "counter", HOST(blind_ns), write_value,
	  "Time in which a loaded module's events could not be seen." },
	{ "lndtrace_hook_attached", "gauge", HOST(hooks), write_hooks,
	  "Whether a hook is attached; one of a module that is not loaded is 0." },
	{ "lndtrace_faults_total", "counter", HOST(faults), write_faults,
	  "Injected faults started." },
	{ "lndtrace_faults_active", "gauge", HOST(faults), write_active_faults,
	  "Injected faults in force." },
	{ "lndtrace_device_events_total", "counter", PORT(events), write_device_events,
	  "Events of an RDMA port or, where port is empty, of a whole device." },
	{ "lndtrace_port_up", "gauge", PORT(up), write_reading,
	  "Whether an RDMA port is active." },
	{ "lndtrace_ni_up", "gauge", NI(up), write_reading,
	  "Whether a local network interface (NI) is in use." },
	{ "lndtrace_ni_injected", "gauge", NI(up), write_ni_injected,
	  "Whether an NI is down because of an injected fault." },
	{ "lndtrace_ni_health", "gauge", NI(health), write_reading,
	  "An NI's LNet health value, from 0 to 1000." },
	{ "lndtrace_ni_credits", "gauge", NI(credits), write_reading,
	  "An NI's free send credits; negative while messages wait." },
	{ "lndtrace_ni_downs_total", "counter", NI(downs), write_by_injected,
	  "Times that an NI went out of use." },
	{ "lndtrace_recovery_duration_seconds", "histogram", NI(recovery_ns), write_recoveries,
	  "Time from an NI going out of use until it was in use again." },
	{ "lndtrace_failovers_total", "counter", NI(failovers), write_by_injected,
	  "Times that traffic to a peer left this NI for another rail." },
	{ "lndtrace_resends_total", "counter", NI(resends), write_by_injected,
	  "Operations sent again." },
	{ "lndtrace_connections", "gauge", NI(connections), write_connections,
	  "Open connections, of those seen since the exporter started." },
	{ "lndtrace_handshakes_total", "counter", NI(handshakes), write_handshakes,
	  "Connection requests, by how they ended." },
	{ "lndtrace_handshake_duration_seconds", "histogram", NI(handshake_ns),
	  write_handshake_times, "Time taken to establish a connection." },
	{ "lndtrace_rejects_total", "counter", NI(rejects), write_rejects,
	  "Rejected connection requests; a harmless one is a step of a normal handshake." },
	{ "lndtrace_disconnects_total", "counter", NI(disconnects), write_disconnects,
	  "Established connections that closed." },
	{ "lndtrace_errors_total", "counter", NI(errors), write_errors,
	  "Failures to connect, timeouts, protocol errors and failed operations." },
	{ "lndtrace_credit_stalls_total", "counter", NI(totals.stalls), write_stalls,
	  "Waits for a credit, however short." },
	{ "lndtrace_credit_stall_seconds_total", "counter", NI(totals.stall_ns), write_stalls,
	  "Time spent waiting for credits." },
	{ "lndtrace_credit_starvations_total", "counter", NI(starvations), write_by_injected,
	  "Waits for a credit that lasted a second or more." },
	{ "lndtrace_pool_objects", "gauge", POOL(size), write_reading,
	  "Objects in a pool." },
	{ "lndtrace_pool_objects_in_use", "gauge", POOL(in_use), write_reading,
	  "Objects of a pool that are in use." },
	{ "lndtrace_pool_objects_limit", "gauge", POOL(limit), write_reading,
	  "The most objects that a pool may grow to." },
	{ "lndtrace_pool_exhaustions_total", "counter", POOL(exhaustions), write_by_injected,
	  "Times that a pool ran out." },
	{ "lndtrace_messages_total", "counter", NI(totals.messages), write_messages,
	  "Messages through an NI." },
	{ "lndtrace_payload_bytes_total", "counter", NI(totals.bytes), write_bytes,
	  "Payload through an NI." },
	{ "lndtrace_operation_duration_seconds", "histogram", NI(latency_ns), write_op_histograms,
	  "Latency of the PUTs and GETs that succeeded." },
	{ "lndtrace_operation_credit_wait_seconds", "histogram", NI(credit_wait_ns),
	  write_op_histograms, "Time that those PUTs and GETs waited for credits." },
	{ "lndtrace_operation_size_bytes", "histogram", NI(op_bytes), write_op_histograms,
	  "Size of those PUTs and GETs." },
	{ "lndtrace_peer_connections", "gauge", PEER(connections), write_connections,
	  "Open connections with a peer, of those seen since the exporter started." },
	{ "lndtrace_peer_health", "gauge", PEER(health), write_reading,
	  "A peer NI's health value, from 0 to 1000." },
	{ "lndtrace_peer_queue_depth", "gauge", PEER(queue_depth), write_reading,
	  "The queue depth last agreed with a peer." },
	{ "lndtrace_peer_credits", "gauge", PEER(credits), write_reading,
	  "Send credits left on the connection with a peer that was last read." },
	{ "lndtrace_peer_rejects_total", "counter", PEER(rejects), write_value,
	  "Rejects to or from a peer, of any kind." },
	{ "lndtrace_peer_errors_total", "counter", PEER(errors), write_value,
	  "Errors with a peer, of any kind." },
	{ "lndtrace_peer_credit_starvations_total", "counter", PEER(starvations), write_value,
	  "Waits for a peer's credits that lasted a second or more." },
	{ "lndtrace_peer_overflow_events_total", "counter", HOST(peer_overflow), write_value,
	  "Events about peers beyond --max-peers, which count as the peer 'other'." },
};
/* clang-format on */

static void write_one(struct cursor *at, const struct metric *metric, const void *thing)
{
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
		for (at->peer = at->host->peers; at->peer; at->peer = at->peer->next) {
			at->series.len = labelled;
			series_label(&at->series, "peer", at->peer->name.text);
			write_one(at, metric, at->peer);
		}
	} else {
		for (at->ni = at->host->nis; at->ni; at->ni = at->ni->next) {
			at->series.len = labelled;
			write_ni(at, metric);
		}
	}
}

void metrics_write(const struct model *model, FILE *out)
{
	for (const struct metric *metric = metrics; metric < metrics + ARRAY_SIZE(metrics);
	     metric++) {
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
