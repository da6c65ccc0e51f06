// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "report/metrics/catalogue.h"

#include "diagnose/trouble.h"
#include "util/text.h"

static const char *const flow_names[] = { "sent", "received" };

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

static void write_histograms(struct cursor *at, const char *key, const char *const *names,
			     size_t count, const uint64_t *bounds)
{
	for (size_t i = 0; i < count; i++) {
		size_t before = series_label(&at->series, key, names[i]);

		series_histogram(&at->series, (const struct histogram *)at->member + i, bounds);
		at->series.len = before;
	}
}

static void write_recoveries(struct cursor *at)
{
	if (at->ni->nid)
		write_histograms(at, "injected", (const char *const[]){ "false", "true" }, 2,
				 recovery_bounds);
}

static void write_op_histograms(struct cursor *at)
{
	if (at->ni->has_ops || (at->ni->pid && at->ni->nid))
		write_histograms(at, "op", op_kind_names,
				 at->ni->ops.in_kernel ? OP_KINDS : OP_REPLY,
				 at->series.in_seconds ? latency_bounds : size_bounds);
}

static void write_pair(struct cursor *at, uint64_t sent, uint64_t received)
{
	write_named_value(at, "direction", flow_names[FLOW_SENT], sent);
	write_named_value(at, "direction", flow_names[FLOW_RECEIVED], received);
}

static void write_flows(struct cursor *at)
{
	const uint64_t *values = at->member;

	write_pair(at, values[FLOW_SENT], values[FLOW_RECEIVED]);
}

/* What liblnd and the kernel count under one name. */
static void write_sums(struct cursor *at, const struct tally kernel[FLOWS])
{
	const uint64_t *values = at->member;

	if (at->ni->has_bytes || at->ni->senders[0].moment || kernel[FLOW_SENT].known)
		write_pair(at, values[FLOW_SENT] + kernel[FLOW_SENT].total,
			   values[FLOW_RECEIVED] + kernel[FLOW_RECEIVED].total);
}

static void write_messages(struct cursor *at)
{
	write_sums(at, at->ni->kernel.messages);
}

static void write_bytes(struct cursor *at)
{
	if (!at->ni->nid)
		write_sums(at, at->host->lnet.bytes);
	else if (at->ni->has_bytes)
		write_flows(at);
}

static void write_tally(struct cursor *at)
{
	const struct tally *tally = at->member;

	if (tally->known)
		series_value(&at->series, tally->total);
}

static void write_tallies(struct cursor *at)
{
	const struct tally *tallies = at->member;

	if (tallies[FLOW_SENT].known)
		write_pair(at, tallies[FLOW_SENT].total, tallies[FLOW_RECEIVED].total);
}

static void write_stalled_messages(struct cursor *at)
{
	series_reading(&at->series, ni_stalled_messages(at->host, at->ni));
}

static void write_stall(struct cursor *at, const struct stall *stall)
{
	size_t before =
		series_label(&at->series, "nid",
			     stall->ni && stall->ni->nid ? nid_str(stall->ni->nid).text : "");
	uint64_t age = at->model->now > stall->since ? at->model->now - stall->since : 0;

	write_named_value(at, "cause", stall->cause, at->series.in_seconds ? age : stall->count);
	at->series.len = before;
}

static void write_peer_stalls(struct cursor *at)
{
	struct stall surveyed;

	for (const struct stall *stall = at->peer->stalls; stall; stall = stall->next)
		write_stall(at, stall);
	if (!at->peer->stalls && stall_in_counts(&at->peer->kernel, at->peer->credits, &surveyed))
		write_stall(at, &surveyed);
}

static void write_peer_latency(struct cursor *at)
{
	if (at->peer->ops.in_kernel)
		series_histogram(&at->series, at->member, latency_bounds);
}

static void write_peer_connections(struct cursor *at)
{
	uint64_t open = connections_of(at->peer->connections);

	for (const struct peer *peer = at->peer->next; peer && !at->peer->nid; peer = peer->next)
		open += peer->listed ? 0 : connections_of(peer->connections);
	series_value(&at->series, open);
}

static void write_gateways(struct cursor *at)
{
	for (const struct peer *peer = at->host->peers; peer; peer = peer->next)
		if (peer->gateway_up.known)
			write_named_value(at, "gateway", peer->name.text, peer->gateway_up.value);
}

/* The kernel may have forgotten a peer that events once named. */
static void write_peer_count(struct cursor *at)
{
	uint64_t count = 0;

	for (const struct peer *peer = at->host->peers->next; peer; peer = peer->next)
		count += peer->kernel.moment || peer->in_liblnd || !at->host->has_peers;
	series_value(&at->series, count);
}

static void write_sick_peer_count(struct cursor *at)
{
	uint64_t count = 0;

	for (const struct peer *peer = at->host->peers; peer; peer = peer->next)
		count += peer_trouble(at->model, peer).is_sick;
	series_value(&at->series, count);
}

static void write_forwarded(struct cursor *at)
{
	if (at->host->lnet.forwards.value)
		write_tally(at);
}

static lnd_nid_t nid_of(const struct cursor *at)
{
	return at->peer ? at->peer->nid : at->ni->nid;
}

static bool by_events(const struct cursor *at)
{
	return at->host->is_traced;
}

static bool by_liblnd(const struct cursor *at)
{
	return at->peer ? at->peer->in_liblnd : at->ni->in_liblnd;
}

static bool by_liblnd_totals(const struct cursor *at)
{
	return at->ni->has_bytes && at->ni->senders[0].moment;
}

static bool by_any_totals(const struct cursor *at)
{
	return by_liblnd(at) || (!at->ni->nid && at->host->lnet.resends.known);
}

static bool by_events_or_state(const struct cursor *at)
{
	return by_events(at) || at->ni->up.known;
}

static bool by_connections(const struct cursor *at)
{
	return sees_connections(at->host, nid_of(at), by_liblnd(at));
}

static bool once_connected(const struct cursor *at)
{
	return at->peer ? at->peer->has_connected || by_liblnd(at) : ni_knows_connections(at->ni);
}

static bool by_the_walk(const struct cursor *at)
{
	return at->host->sees_stalls;
}

static bool by_completions(const struct cursor *at)
{
	return sees_completions(at->host, nid_of(at));
}

static bool by_kernel_ops(const struct cursor *at)
{
	return at->peer ? at->peer->ops.in_kernel : at->ni->ops.in_kernel;
}

static bool by_peer_list(const struct cursor *at)
{
	return at->host->has_peers || at->host->nis->in_liblnd;
}

static bool by_every_health(const struct cursor *at)
{
	for (const struct peer *peer = at->host->peers; peer; peer = peer->next)
		if (peer->kernel.moment && !peer->health.known)
			return false;
	return by_peer_list(at) && !at->host->lacks_peers;
}

#define HOST(member)	PER_HOST, offsetof(struct host, member)
#define PORT(member)	PER_PORT, offsetof(struct port, member)
#define NI(member)	PER_NI, offsetof(struct ni, member)
#define POOL(member)	PER_POOL, offsetof(struct pool, member)
#define PEER(member)	PER_PEER, offsetof(struct peer, member)
#define ROUTE(member)	PER_ROUTE, offsetof(struct route, member)
#define BUFFERS(member) PER_BUFFERS, offsetof(struct buffer_state, member)

/* clang-format off */
static const struct metric metrics[] = {
	{ "lndtrace_build_info", "gauge", PER_PROGRAM, 0, write_build_info, NULL,
	  "Always 1, labelled with the exporter's version." },
	{ "lndtrace_events_total", "counter", HOST(events), write_value, by_events,
	  "Events read, without periodic readings." },
	{ "lndtrace_lost_events_total", "counter", HOST(lost), write_value, by_events,
	  "Events dropped before they could be read." },
	{ "lndtrace_blind_seconds_total", "counter", HOST(blind_ns), write_value, by_events,
	  "Time in which a loaded module's events could not be seen." },
	{ "lndtrace_hook_attached", "gauge", HOST(hooks), write_hooks, NULL,
	  "Whether a hook is attached; one of a module that is not loaded is 0." },
	{ "lndtrace_faults_total", "counter", HOST(faults), write_faults, by_events,
	  "Injected faults started." },
	{ "lndtrace_faults_active", "gauge", HOST(faults), write_active_faults, by_events,
	  "Injected faults in force." },
	{ "lndtrace_device_events_total", "counter", PORT(events), write_device_events, by_events,
	  "Events of an RDMA port or, where port is empty, of a whole device." },
	{ "lndtrace_port_up", "gauge", PORT(up), write_reading, NULL,
	  "Whether an RDMA port is active." },
	{ "lndtrace_ni_up", "gauge", NI(up), write_reading, NULL,
	  "Whether a local network interface (NI) is in use." },
	{ "lndtrace_ni_injected", "gauge", NI(up), write_ni_injected, NULL,
	  "Whether an NI is down because of an injected fault." },
	{ "lndtrace_ni_health", "gauge", NI(health), write_reading, NULL,
	  "An NI's LNet health value, from 0 to 1000." },
	{ "lndtrace_ni_credits", "gauge", NI(credits), write_reading, NULL,
	  "An NI's free send credits; negative while messages wait." },
	{ "lndtrace_ni_downs_total", "counter", NI(downs), write_by_injected, by_events_or_state,
	  "Times that an NI went out of use." },
	{ "lndtrace_recovery_duration_seconds", "histogram", NI(recovery_ns), write_recoveries, by_events_or_state,
	  "Time from an NI going out of use until it was in use again." },
	{ "lndtrace_failovers_total", "counter", NI(failovers), write_by_injected, by_liblnd,
	  "Times that traffic to a peer left this NI for another rail." },
	{ "lndtrace_resends_total", "counter", NI(resends), write_by_injected, by_any_totals,
	  "Messages sent again; the kernel counts them for the whole node." },
	{ "lndtrace_connections", "gauge", NI(connections), write_connections, once_connected,
	  "Open connections, of those seen since the exporter started." },
	{ "lndtrace_handshakes_total", "counter", NI(handshakes), write_handshakes, by_connections,
	  "Connection requests, by how they ended." },
	{ "lndtrace_handshake_duration_seconds", "histogram", NI(handshake_ns),
	  write_handshake_times, by_connections, "Time taken to establish a connection." },
	{ "lndtrace_rejects_total", "counter", NI(rejects), write_rejects, by_connections,
	  "Rejected connection requests; a harmless one is a step of a normal handshake." },
	{ "lndtrace_disconnects_total", "counter", NI(disconnects), write_disconnects, by_connections,
	  "Established connections that closed." },
	{ "lndtrace_errors_total", "counter", NI(errors), write_errors, by_connections,
	  "Failures to connect, timeouts, protocol errors and failed operations." },
	{ "lndtrace_credit_stalls_total", "counter", NI(totals.stalls), write_value, by_liblnd_totals,
	  "Waits for a credit, however short." },
	{ "lndtrace_credit_stall_seconds_total", "counter", NI(totals.stall_ns), write_value, by_liblnd_totals,
	  "Time spent waiting for credits." },
	{ "lndtrace_credit_starvations_total", "counter", NI(starvations), write_by_injected, by_liblnd,
	  "Waits for a credit that lasted a second or more." },
	{ "lndtrace_pool_objects", "gauge", POOL(size), write_reading, NULL,
	  "Objects in a pool." },
	{ "lndtrace_pool_objects_in_use", "gauge", POOL(in_use), write_reading, NULL,
	  "Objects of a pool that are in use." },
	{ "lndtrace_pool_objects_limit", "gauge", POOL(limit), write_reading, NULL,
	  "The most objects that a pool may grow to." },
	{ "lndtrace_pool_exhaustions_total", "counter", POOL(exhaustions), write_by_injected, NULL,
	  "Times that a pool ran out." },
	{ "lndtrace_messages_total", "counter", NI(totals.messages), write_messages, NULL,
	  "Messages through an NI." },
	{ "lndtrace_payload_bytes_total", "counter", NI(totals.bytes), write_bytes, NULL,
	  "Payload through an NI; the kernel counts it for the whole node." },
	{ "lndtrace_operation_duration_seconds", "histogram", NI(latency_ns), write_op_histograms, NULL,
	  "Latency of the sends that succeeded." },
	{ "lndtrace_operation_credit_wait_seconds", "histogram", NI(credit_wait_ns),
	  write_op_histograms, NULL, "Time that those sends waited for credits." },
	{ "lndtrace_operation_size_bytes", "histogram", NI(op_bytes), write_op_histograms, NULL,
	  "Size of those sends." },
	{ "lndtrace_peer_connections", "gauge", PEER(connections), write_peer_connections, once_connected,
	  "Open connections with a peer, of those seen since the exporter started." },
	{ "lndtrace_peer_health", "gauge", PEER(health), write_reading, NULL,
	  "A peer NI's health value, from 0 to 1000." },
	{ "lndtrace_peer_queue_depth", "gauge", PEER(queue_depth), write_reading, NULL,
	  "The queue depth last agreed with a peer." },
	{ "lndtrace_peer_credits", "gauge", PEER(credits), write_reading, NULL,
	  "Send credits left with a peer NI; negative while messages wait." },
	{ "lndtrace_peer_rejects_total", "counter", PEER(counts[PEER_REJECTS]), write_value, by_connections,
	  "Rejects to or from a peer, of any kind." },
	{ "lndtrace_peer_errors_total", "counter", PEER(counts[PEER_ERRORS]), write_value, by_connections,
	  "Errors with a peer, of any kind." },
	{ "lndtrace_peer_credit_starvations_total", "counter", PEER(counts[PEER_STARVATIONS]), write_value, by_liblnd,
	  "Waits for a peer's credits that lasted a second or more." },
	{ "lndtrace_peer_overflow_events_total", "counter", HOST(peer_overflow), write_value, by_events,
	  "Events about peers beyond --max-peers, which count as the peer 'other'." },
	{ "lndtrace_ni_credits_lowest", "gauge", NI(kernel.min_credits), write_reading, NULL,
	  "The fewest free send credits that an NI has had." },
	{ "lndtrace_ni_credits_limit", "gauge", NI(kernel.max_credits), write_reading, NULL,
	  "All of an NI's send credits." },
	{ "lndtrace_drops_total", "counter", NI(kernel.drops), write_tally, NULL,
	  "Messages that LNet dropped." },
	{ "lndtrace_timeouts_total", "counter", NI(kernel.timeouts), write_tally, NULL,
	  "Sends that timed out before they left an NI." },
	{ "lndtrace_send_failures_total", "counter", NI(kernel.failures), write_tally, NULL,
	  "Sends that failed for any other local reason." },
	{ "lndtrace_response_timeouts_total", "counter", HOST(lnet.response_timeouts),
	  write_tally, NULL, "ACKs and replies that never came." },
	{ "lndtrace_completion_errors_total", "counter", NI(completion_errors),
	  write_by_injected, by_completions, "Work requests that completed with an error." },
	{ "lndtrace_stalls_total", "counter", NI(stalls), write_by_injected, by_the_walk,
	  "Times that messages to a peer began to wait too long." },
	{ "lndtrace_stalled_messages", "gauge", NI(stalled_messages), write_stalled_messages, NULL,
	  "Messages that are waiting too long now." },
	{ "lndtrace_operation_bytes_total", "counter", NI(ops.bytes), write_flows, by_kernel_ops,
	  "Payload of the messages that --ops has summed." },
	{ "lndtrace_operation_failures_total", "counter", NI(ops.failed),
	  write_value, by_kernel_ops, "Attempts that --ops saw fail." },
	{ "lndtrace_operation_resends_total", "counter", NI(ops.resent), write_value, by_kernel_ops,
	  "Messages that --ops saw sent again." },
	{ "lndtrace_peers", "gauge", HOST(peers), write_peer_count, by_peer_list,
	  "Peer NIs known, with series or not." },
	{ "lndtrace_peers_in_trouble", "gauge", HOST(peers), write_sick_peer_count, by_every_health,
	  "Peer NIs that are stalled, down or short of health." },
	{ "lndtrace_peer_up", "gauge", PEER(up), write_reading, NULL,
	  "Whether a peer NI is reachable." },
	{ "lndtrace_peer_credits_lowest", "gauge", PEER(kernel.min_credits), write_reading, NULL,
	  "The fewest send credits that have been left with a peer NI." },
	{ "lndtrace_peer_queued_bytes", "gauge", PEER(queued_bytes), write_reading, NULL,
	  "Bytes on their way to a peer NI, sent or waiting." },
	{ "lndtrace_peer_messages_total", "counter", PEER(kernel.messages), write_tallies, NULL,
	  "Messages to and from a peer NI." },
	{ "lndtrace_peer_drops_total", "counter", PEER(kernel.drops), write_tally, NULL,
	  "Messages to or from a peer NI that LNet dropped." },
	{ "lndtrace_peer_timeouts_total", "counter", PEER(kernel.timeouts), write_tally, NULL,
	  "Sends that timed out in the network or at a peer NI." },
	{ "lndtrace_peer_send_failures_total", "counter", PEER(kernel.failures), write_tally, NULL,
	  "Sends that a peer NI refused, or that failed there in another way." },
	{ "lndtrace_peer_completion_errors_total", "counter", PEER(counts[PEER_COMPLETION_ERRORS]),
	  write_value, by_completions, "Work requests for a peer NI that completed with an error." },
	{ "lndtrace_peer_stalls_total", "counter", PEER(counts[PEER_STALLS]),
	  write_value, by_the_walk, "Times that messages to a peer NI began to wait too long." },
	{ "lndtrace_peer_stalled_messages", "gauge", PEER(stalls), write_peer_stalls, NULL,
	  "Messages in a stall, while it lasts." },
	{ "lndtrace_peer_stall_age_seconds", "gauge", PEER(stalls), write_peer_stalls, NULL,
	  "How long the oldest message of a stall has waited." },
	{ "lndtrace_peer_operation_duration_seconds", "histogram", PEER(latency_ns),
	  write_peer_latency, NULL, "Latency of the sends to a peer NI that succeeded." },
	{ "lndtrace_peer_operation_bytes_total", "counter", PEER(ops.bytes),
	  write_flows, by_kernel_ops, "Payload to and from a peer NI that --ops has summed." },
	{ "lndtrace_peer_operation_resends_total", "counter", PEER(ops.resent),
	  write_value, by_kernel_ops, "Messages to a peer NI that --ops saw sent again." },
	{ "lndtrace_route_up", "gauge", ROUTE(up), write_reading, NULL,
	  "Whether the route to a remote net through a gateway is in use." },
	{ "lndtrace_route_downs_total", "counter", ROUTE(downs), write_value, NULL,
	  "Times that a route went down." },
	{ "lndtrace_gateway_up", "gauge", HOST(peers), write_gateways, NULL,
	  "Whether LNet holds a gateway to be alive." },
	{ "lndtrace_lnet_unread", "gauge", HOST(lnet_unread), write_reading, NULL,
	  "Whether some of LNet's NIs, peers or routes could not be read." },
	{ "lndtrace_forwarding", "gauge", HOST(lnet.forwards), write_reading, NULL,
	  "Whether this node is a router." },
	{ "lndtrace_forwarded_messages_total", "counter", HOST(lnet.forwarded_messages),
	  write_forwarded, NULL, "Messages that this router passed on." },
	{ "lndtrace_forwarded_bytes_total", "counter", HOST(lnet.forwarded_bytes),
	  write_forwarded, NULL, "Payload that this router passed on." },
	{ "lndtrace_router_buffers", "gauge", BUFFERS(count), write_reading, NULL,
	  "Router buffers of one size in one CPU partition." },
	{ "lndtrace_router_buffers_free", "gauge", BUFFERS(free), write_reading, NULL,
	  "Free router buffers; negative while messages wait." },
	{ "lndtrace_router_buffers_free_lowest", "gauge", BUFFERS(min_free), write_reading, NULL,
	  "The fewest router buffers that have been free." },
};
/* clang-format on */

const struct metric *metric_at(size_t index)
{
	return index < ARRAY_SIZE(metrics) ? &metrics[index] : NULL;
}
