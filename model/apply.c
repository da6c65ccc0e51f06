// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* What each event does to the model. */
#include "model/event.h"
#include "model/filter.h"
#include "model/hook.h"
#include "model/model.h"

#include <stdio.h>
#include <string.h>

#define TEXT_OF(ev, key)  (LND_EVENT_HAS(ev, key) ? (ev)->key : "")
#define VALUE_OF(ev, key) (LND_EVENT_HAS(ev, key) ? (ev)->key : 0)
#define READ(reading, ev, key) \
	((reading) = LND_EVENT_HAS(ev, key) ? reading_of((ev)->key) : (reading))

/* An event, and what it concerns. */
struct subject {
	struct model *model;
	const struct lnd_event *ev;
	struct host *host;
	struct ni *ni;
	struct peer *peer; /* a scratch one if the event names none */
	bool injected;
	uint64_t weight; /* 0 for an echo, which changes state but no counter */
};

static bool comes_from(const struct lnd_event *ev, enum lnd_source source)
{
	return VALUE_OF(ev, source) == source;
}

static void count_for_peer(const struct subject *at, enum peer_count count, uint64_t weight)
{
	at->peer->counts[count] += weight;
	if (at->peer->nid && !at->peer->listed)
		at->host->peers->counts[count] += weight;
}

static void note_error(const struct subject *at)
{
	at->ni->last_error = at->peer->last_error = at->model->now;
}

/* The port that the event names, or that lies under its netdev or its NI. */
static struct port *port_of(const struct subject *at)
{
	const struct lnd_event *ev = at->ev;
	bool is_link = ev->kind >= LND_EV_LINK_DOWN;

	if (LND_EVENT_HAS(ev, device) && (LND_EVENT_HAS(ev, port) || !is_link))
		return model_port(at->model, at->host, ev->device, VALUE_OF(ev, port));
	for (struct port *port = at->host->ports; port; port = port->next)
		if (port->port && LND_EVENT_HAS(ev, netdev) && !strcmp(port->netdev, ev->netdev))
			return port;
	return model_port(at->model, at->host, at->ni->device, at->ni->port);
}

static struct fault_scope scope_of(const struct subject *at)
{
	struct fault_scope scope = fault_scope_of(at->ev, at->host);

	if (!scope.pid)
		scope.pid = at->ni->pid;
	if (!scope.device[0]) {
		const struct port *port = port_of(at);

		scope.device = port->device;
		scope.port = port->port;
	}
	return scope;
}

static bool is_under_fault(const struct subject *at)
{
	const struct faults *faults = &at->model->faults;
	struct fault_scope scope = scope_of(at);

	if (faults_cover(faults, &scope, at->model->now))
		return true;
	if (!LND_EVENT_HAS(at->ev, peer))
		return false;
	for (const struct host *host = at->model->hosts; host; host = host->next) {
		const struct ni *far = host_find_ni(host, at->ev->peer);

		if (far && ni_is_under_fault(at->model, host, far))
			return true;
	}
	return false;
}

/* Make the series of the event's rails exist, and note what lies under each NI. */
static void learn_rails(const struct subject *at)
{
	const struct lnd_event *ev = at->ev;
	lnd_nid_t nids[EVENT_MAX_NIDS];

	if (comes_from(ev, LND_SOURCE_CORE)) {
		at->peer->pid = at->ni->pid = VALUE_OF(ev, pid);
		at->peer->in_liblnd = at->ni->in_liblnd = true;
	}
	if (!LND_EVENT_HAS(ev, device) || ev->kind == LND_EV_DEVICE_REMOVED)
		return;
	model_port(at->model, at->host, ev->device, 0);
	if (VALUE_OF(ev, port)) {
		struct port *port = model_port(at->model, at->host, ev->device, ev->port);

		if (port->port && !port->netdev[0])
			snprintf(port->netdev, sizeof(port->netdev), "%s", TEXT_OF(ev, netdev));
	}
	for (size_t i = event_local_nids(ev, nids); i--;) {
		struct ni *ni = model_ni(at->model, at->host, nids[i]);

		if (ni->nid && strcmp(ni->device, ev->device) != 0) {
			snprintf(ni->device, sizeof(ni->device), "%s", ev->device);
			ni->port = 0;
		}
		if (ni->nid && VALUE_OF(ev, port))
			ni->port = ev->port;
	}
}

static void set_port_up(const struct subject *at, struct port *port, bool up)
{
	if (!port->port)
		return;
	port->up = reading_of(up);
	port->changed = at->model->now;
}

static void apply_device_event(const struct subject *at)
{
	enum lnd_event_kind kind = at->ev->kind;
	struct port *port = port_of(at);

	port->events[kind][at->injected] += at->weight;
	if (kind == LND_EV_PORT_ERR || kind == LND_EV_PORT_ACTIVE)
		set_port_up(at, port, kind == LND_EV_PORT_ACTIVE);
	if (kind != LND_EV_DEVICE_REMOVED && kind != LND_EV_DEVICE_ADDED)
		return;
	for (struct port *other = at->host->ports; other; other = other->next) {
		if (strcmp(other->device, port->device) != 0)
			continue;
		set_port_up(at, other, false);
		/* Of a device that has come back, the ports' state is yet to be seen. */
		other->up.known &= kind == LND_EV_DEVICE_REMOVED;
	}
}

static size_t reason_slot(enum lnd_reason reason)
{
#define REASON_CASE(number, constant, name) \
	case number:                        \
		return REASON_SLOT_##constant;
	switch (reason) {
		LND_REJECT_REASONS(REASON_CASE)
	default:
		return REASON_SLOT_UNKNOWN;
	}
}

static void apply_reject(const struct subject *at)
{
	const struct lnd_event *ev = at->ev;
	bool harmful = !event_is_foreign(ev) && !reject_is_harmless(ev);
	uint32_t direction =
		VALUE_OF(ev, direction) <= LND_DIR_RECEIVED ? VALUE_OF(ev, direction) : 0;

	at->ni->rejects[reason_slot(VALUE_OF(ev, reason))][direction][harmful][at->injected] +=
		at->weight;
	if (event_is_foreign(ev))
		return;
	at->ni->handshakes[HANDSHAKE_REJECTED][at->injected] += at->weight;
	count_for_peer(at, PEER_REJECTS, at->weight);
	if (harmful)
		note_error(at);
	at->peer->last_reject = VALUE_OF(ev, reason);
}

static enum witness witness_of(const struct lnd_event *ev)
{
	return comes_from(ev, LND_SOURCE_KERNEL) ? WITNESS_KERNEL : WITNESS_OTHER;
}

static void apply_conn_up(const struct subject *at)
{
	const struct lnd_event *ev = at->ev;

	at->ni->connections[witness_of(ev)]++;
	at->peer->connections[witness_of(ev)]++;
	at->peer->has_connected = true;
	at->peer->up = reading_of(true);
	READ(at->peer->queue_depth, ev, queue_depth);
	at->ni->handshakes[HANDSHAKE_ESTABLISHED][at->injected] += at->weight;
	if (!LND_EVENT_HAS(ev, duration_ns))
		return;
	histogram_add(&at->ni->handshake_ns, handshake_bounds, ev->duration_ns, at->weight);
	at->ni->handshake_ns.sum += ev->duration_ns * at->weight;
}

static void apply_conn_down(const struct subject *at)
{
	enum witness witness = witness_of(at->ev);

	/* A connection that is older than the trace was never counted. */
	if (at->peer->connections[witness]) {
		at->peer->connections[witness]--;
		at->ni->connections[witness] -= at->ni->connections[witness] > 0;
	}
	if (!connections_of(at->peer->connections) && !at->peer->kernel.moment)
		at->peer->credits.known = false;
	at->ni->disconnects[VALUE_OF(at->ev, error) != 0][at->injected] += at->weight;
	count_for_peer(at, PEER_DISCONNECTS, at->weight);
}

static void count_starvation(const struct subject *at)
{
	at->ni->starvations[at->injected] += at->weight;
	count_for_peer(at, PEER_STARVATIONS, at->weight);
	note_error(at);
	READ(at->peer->credits, at->ev, credits);
}

static void apply_error(const struct subject *at)
{
	const struct lnd_event *ev = at->ev;
	bool unanswered = ev->kind == LND_EV_ADDR_ERROR || ev->kind == LND_EV_ROUTE_ERROR ||
			  ev->kind == LND_EV_UNREACHABLE;

	for (size_t i = 0; i < ERROR_KINDS; i++) {
		if (error_kinds[i] != ev->kind)
			continue;
		at->ni->errors[i][at->injected] += at->weight;
		count_for_peer(at, PEER_ERRORS, at->weight);
		note_error(at);
	}
	if (unanswered)
		at->ni->handshakes[HANDSHAKE_FAILED][at->injected] += at->weight;
	if (unanswered || ev->kind == LND_EV_CONN_FAILED)
		at->peer->up = reading_of(connections_of(at->peer->connections) > 0);
	/* ko2iblnd tells of a wait for credits only when it has timed out. */
	if (ev->kind == LND_EV_TIMEOUT && !comes_from(ev, LND_SOURCE_CORE) &&
	    LND_EVENT_HAS(ev, credits) && !ev->credits)
		count_starvation(at);
}

static void apply_pool(const struct subject *at, const char *name)
{
	const struct lnd_event *ev = at->ev;

	for (struct pool *pool = at->ni->pools; pool < at->ni->pools + MODEL_MAX_POOLS; pool++) {
		if (pool->name[0] && strcmp(pool->name, name) != 0)
			continue;
		snprintf(pool->name, sizeof(pool->name), "%s", name);
		READ(pool->size, ev, size);
		READ(pool->in_use, ev, in_use);
		READ(pool->limit, ev, limit);
		if (!strcmp(TEXT_OF(ev, cause), "exhausted"))
			pool->exhaustions[at->injected] += at->weight;
		return;
	}
}

static void apply_ni_stats(const struct subject *at)
{
	const struct lnd_event *ev = at->ev;
	const struct totals totals = {
		.messages = { VALUE_OF(ev, sent_messages), VALUE_OF(ev, received_messages) },
		.bytes = { VALUE_OF(ev, sent_bytes), VALUE_OF(ev, received_bytes) },
		.stalls = VALUE_OF(ev, stalls),
		.stall_ns = VALUE_OF(ev, stall_ns),
	};

	if (LND_EVENT_HAS(ev, state))
		ni_set_up(at->model, at->host, at->ni, !strcmp(ev->state, "up"), at->injected, 0);
	READ(at->ni->health, ev, health);
	READ(at->ni->credits, ev, credits);
	ni_add_totals(at->ni, VALUE_OF(ev, pid), &totals, at->model->now);
	at->ni->has_bytes |= LND_EVENT_HAS(ev, sent_bytes);
	if (LND_EVENT_HAS(ev, size))
		apply_pool(at, "descriptors");
}

static void apply_conn_stats(const struct subject *at)
{
	READ(at->peer->health, at->ev, health);
	READ(at->peer->queue_depth, at->ev, queue_depth);
	READ(at->peer->credits, at->ev, credits);
	if (!at->peer->nid || connections_of(at->peer->connections))
		return;
	at->peer->up = reading_of(true);
	at->peer->connections[WITNESS_OTHER]++;
	at->peer->has_connected = true;
	at->ni->connections[WITNESS_OTHER]++;
}

static void add_op_stat(const struct lnd_event *ev, const char *name, struct histogram *histogram,
			const uint64_t *bounds, uint64_t value)
{
	size_t len = strlen(name);

	if (strncmp(TEXT_OF(ev, name), name, len) != 0)
		return;
	if (!ev->name[len])
		histogram_add(histogram, bounds, value, VALUE_OF(ev, count));
	else if (!strcmp(ev->name + len, "-sum"))
		histogram->sum += value;
}

static void add_op_counts(const struct subject *at, struct op_counts *ops, enum flow flow)
{
	const struct lnd_event *ev = at->ev;
	const char *name = TEXT_OF(ev, name);

	ops->in_kernel |= comes_from(ev, LND_SOURCE_KERNEL);
	if (at->model->now - ops->latest.moment > LND_SEC / 2)
		ops->latest = (typeof(ops->latest)){ .moment = at->model->now };
	if (!strcmp(name, "failed")) {
		ops->failed += VALUE_OF(ev, count);
	} else if (!strcmp(name, "resent")) {
		ops->resent += VALUE_OF(ev, count);
	} else if (!strcmp(name, "size-sum") && strcmp(TEXT_OF(ev, op), "reply") != 0) {
		/* A GET's size is that of its reply, which goes the other way and may be no
		 * message. */
		bool is_sent = (flow == FLOW_SENT) == (strcmp(TEXT_OF(ev, op), "get") != 0);

		ops->bytes[is_sent ? FLOW_SENT : FLOW_RECEIVED] += VALUE_OF(ev, bytes);
		ops->latest.bytes += VALUE_OF(ev, bytes);
	} else if (!strcmp(name, "latency-sum") && flow == FLOW_SENT) {
		ops->latest.count += VALUE_OF(ev, count);
		ops->latest.latency_ns += VALUE_OF(ev, duration_ns);
	}
}

static enum flow flow_of(const struct lnd_event *ev)
{
	return VALUE_OF(ev, direction) == LND_DIR_RECEIVED ? FLOW_RECEIVED : FLOW_SENT;
}

/* The histograms are of what this node sends. */
static void apply_op_stats(const struct subject *at)
{
	const struct lnd_event *ev = at->ev;
	uint64_t ns = VALUE_OF(ev, duration_ns);
	enum op_kind op = OP_KINDS - 1;
	struct ni *ni = at->ni;

	while (op != OP_PUT && strcmp(TEXT_OF(ev, op), op_kind_names[op]) != 0)
		op--;
	ni->has_ops = true;
	add_op_counts(at, &ni->ops, flow_of(ev));
	add_op_counts(at, &at->peer->ops, flow_of(ev));
	if (flow_of(ev) != FLOW_SENT)
		return;
	add_op_stat(ev, "latency", &ni->latency_ns[op], latency_bounds, ns);
	add_op_stat(ev, "latency", &at->peer->latency_ns, latency_bounds, ns);
	add_op_stat(ev, "credit-wait", &ni->credit_wait_ns[op], latency_bounds, ns);
	add_op_stat(ev, "size", &ni->op_bytes[op], size_bounds, VALUE_OF(ev, bytes));
}

static void end_stall(const struct subject *at)
{
	peer_end_stalls(at->model, at->peer, at->ni, UINT64_MAX);
}

static void begin_stall(const struct subject *at)
{
	const struct stall key = { .peer = at->peer, .ni = at->ni };
	uint64_t waited = VALUE_OF(at->ev, duration_ns), now = at->model->now;
	struct stall *stall;

	end_stall(at);
	at->ni->stalls[at->injected] += at->weight;
	count_for_peer(at, PEER_STALLS, at->weight);
	stall = at->peer->nid ? table_get(&at->model->stalls, &key) : NULL;
	if (!stall)
		return;
	snprintf(stall->cause, sizeof(stall->cause), "%s", TEXT_OF(at->ev, cause));
	stall->since = now > waited ? now - waited : 0;
	stall->count = VALUE_OF(at->ev, count) ?: 1;
	stall->next = at->peer->stalls;
	at->peer->stalls = stall;
	at->ni->stalled_messages += stall->count;
}

static void apply_completion_error(const struct subject *at)
{
	uint64_t count = at->weight && LND_EVENT_HAS(at->ev, count) ? at->ev->count : at->weight;

	at->ni->completion_errors[at->injected] += count;
	count_for_peer(at, PEER_COMPLETION_ERRORS, count);
	note_error(at);
}

static void apply_route(const struct subject *at)
{
	struct route *route;
	uint32_t net;

	if (!VALUE_OF(at->ev, peer) || lnd_net_parse(TEXT_OF(at->ev, net), &net, NULL))
		return;
	route = model_route(at->model, at->host, net, at->ev->peer);
	if (route)
		route_set_up(route, at->ev->kind == LND_EV_ROUTE_UP, at->model->now);
}

static void apply_message(const struct subject *at)
{
	enum flow flow = flow_of(at->ev);

	at->ni->has_bytes = true;
	at->ni->totals.messages[flow]++;
	at->ni->totals.bytes[flow] += VALUE_OF(at->ev, bytes);
}

static void forget_process(struct ni *ni, uint32_t pid)
{
	bool has_other_sender = false;

	for (struct sender *sender = ni->senders; sender < ni->senders + MODEL_MAX_SENDERS;
	     sender++) {
		sender->present &= sender->pid != pid;
		has_other_sender |= sender->present;
	}
	if (ni->pid != pid)
		return;
	ni->connections[WITNESS_OTHER] = 0;
	for (struct pool *pool = ni->pools; pool < ni->pools + MODEL_MAX_POOLS; pool++)
		pool->size.known = pool->in_use.known = pool->limit.known = false;
	if (!ni->in_kernel && !has_other_sender)
		ni->up.known = ni->health.known = ni->credits.known = false;
}

/* Its counters stay, but its gauges would be stale. */
static void apply_process_exit(const struct subject *at, uint32_t pid)
{
	faults_end_process(&at->model->faults, at->host, pid, at->model->now);
	for (struct ni *ni = at->host->nis; ni; ni = ni->next)
		forget_process(ni, pid);
	for (struct peer *peer = at->host->peers; peer; peer = peer->next) {
		if (peer->pid != pid)
			continue;
		peer->connections[WITNESS_OTHER] = 0;
		peer->up.known = peer->health.known = peer->credits.known = false;
	}
}

static void apply_fault(const struct subject *at)
{
	struct fault_scope target = scope_of(at);

	faults_apply(&at->model->faults, at->ev, &target, at->model->now);
	if (at->ev->kind == LND_EV_FAULT_START)
		host_count_fault(at->host, fault_name_of(at->ev), 1);
}

static void apply_hook(const struct subject *at)
{
	const char *name = TEXT_OF(at->ev, name);
	bool attached = at->ev->kind == LND_EV_HOOK_ATTACHED;

	host_set_hook(at->host, name, NULL, attached);
	if (attached || strcmp(name, STALL_HOOK) != 0)
		return;
	/* Nothing is left to tell of their ends. */
	for (struct peer *peer = at->host->peers; peer; peer = peer->next)
		peer_end_stalls(at->model, peer, NULL, UINT64_MAX);
}

static void apply_to_host(const struct subject *at)
{
	const struct lnd_event *ev = at->ev;

	switch (ev->kind) {
	case LND_EV_FAULT_START:
	case LND_EV_FAULT_END:
		apply_fault(at);
		break;
	case LND_EV_LOST:
		at->host->lost += LND_EVENT_HAS(ev, count) ? ev->count : 1;
		break;
	case LND_EV_BLIND:
		at->host->blind_ns += VALUE_OF(ev, duration_ns);
		if (LND_EVENT_HAS(ev, nid))
			at->ni->up.known = false;
		break;
	case LND_EV_HOOK_ATTACHED:
	case LND_EV_HOOK_DETACHED:
		apply_hook(at);
		break;
	case LND_EV_PROCESS_EXIT:
		if (VALUE_OF(ev, pid))
			apply_process_exit(at, ev->pid);
		break;
	default:
		break;
	}
}

static void apply_to_ni(const struct subject *at)
{
	const struct lnd_event *ev = at->ev;

	switch (ev->kind) {
	case LND_EV_REJECT:
		apply_reject(at);
		break;
	case LND_EV_CONN_UP:
		apply_conn_up(at);
		break;
	case LND_EV_CONN_DOWN:
		apply_conn_down(at);
		break;
	case LND_EV_CREDIT_STALL:
		count_starvation(at);
		break;
	case LND_EV_NI_DOWN:
	case LND_EV_NI_UP:
		ni_set_up(at->model, at->host, at->ni, ev->kind == LND_EV_NI_UP, at->injected,
			  VALUE_OF(ev, duration_ns));
		break;
	case LND_EV_PEER_NI_DOWN:
	case LND_EV_PEER_NI_UP:
		at->peer->up = reading_of(ev->kind == LND_EV_PEER_NI_UP);
		if (!at->peer->up.value)
			at->peer->last_told_down = at->model->now;
		break;
	case LND_EV_HEALTH:
		READ(*(LND_EVENT_HAS(ev, nid) ? &at->ni->health : &at->peer->health), ev, health);
		break;
	case LND_EV_FAILOVER:
		at->ni->failovers[at->injected] += at->weight;
		break;
	case LND_EV_RESEND:
		at->ni->resends[at->injected] += at->weight;
		break;
	case LND_EV_POOL:
		apply_pool(at, LND_EVENT_HAS(ev, name) ? ev->name : "unknown");
		break;
	case LND_EV_NI_STATS:
		apply_ni_stats(at);
		break;
	case LND_EV_CONN_STATS:
		apply_conn_stats(at);
		break;
	case LND_EV_OP_STATS:
		apply_op_stats(at);
		break;
	case LND_EV_STALL:
		begin_stall(at);
		break;
	case LND_EV_STALL_END:
		end_stall(at);
		break;
	case LND_EV_COMPLETION_ERROR:
		apply_completion_error(at);
		break;
	case LND_EV_ROUTE_DOWN:
	case LND_EV_ROUTE_UP:
		apply_route(at);
		break;
	case LND_EV_MESSAGE:
		apply_message(at);
		break;
	default:
		apply_error(at);
		break;
	}
}

static uint64_t weight_of(struct model *model, const struct lnd_event *ev)
{
	if (!kind_is_statistic(ev->kind) && event_is_echo(&model->echoes, ev, model->now))
		return 0;
	/* "Skipped N previous similar messages" */
	return comes_from(ev, LND_SOURCE_LOG) && LND_EVENT_HAS(ev, count) ? ev->count : 1;
}

void model_apply(struct model *model, const struct lnd_event *ev)
{
	struct peer nobody = { 0 };
	struct subject at = { .model = model, .ev = ev, .peer = &nobody };

	model->now = event_moment(ev, model->now);
	at.host = model_host(model, TEXT_OF(ev, host));
	if (!at.host)
		return;
	at.host->is_traced = true;
	at.host->events += !kind_is_statistic(ev->kind);
	at.ni = model_ni(model, at.host, VALUE_OF(ev, nid));
	if (LND_EVENT_HAS(ev, peer)) {
		at.peer = model_peer(model, at.host, ev->peer);
		at.host->peer_overflow += !at.peer->listed;
	}
	learn_rails(&at);
	at.injected = event_is_injected(ev) || (model->faults.count && is_under_fault(&at));
	at.weight = weight_of(model, ev);
	if (ev->kind <= LAST_DEVICE_KIND)
		apply_device_event(&at);
	else if (ev->kind >= LND_EV_FAULT_START && ev->kind <= LND_EV_PROCESS_EXIT)
		apply_to_host(&at);
	else if (ev->kind == LND_EV_REJECT || !event_is_foreign(ev))
		apply_to_ni(&at);
}
