// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "model/model.h"

#include "model/hook.h"
#include "model/nid.h"

#include <lnd/fault.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define OTHERS		"other"
#define COMPLETION_HOOK "libcfs_debug_msg"

/* clang-format off */
const enum lnd_event_kind error_kinds[ERROR_KINDS] = {
	LND_EV_ADDR_ERROR, LND_EV_ROUTE_ERROR, LND_EV_UNREACHABLE, LND_EV_CONN_FAILED,
	LND_EV_QUEUE_ERROR, LND_EV_PROTOCOL_ERROR, LND_EV_TIMEOUT, LND_EV_OP_FAILED,
};

const char *const op_kind_names[OP_KINDS] = { "put", "get", "reply", "ack" };

const uint64_t handshake_bounds[HISTOGRAM_BOUNDS + 1] = {
	LND_MSEC, 5 * LND_MSEC, 25 * LND_MSEC, 100 * LND_MSEC, 500 * LND_MSEC, 2500 * LND_MSEC,
	10 * LND_SEC,
};

const uint64_t recovery_bounds[HISTOGRAM_BOUNDS + 1] = {
	100 * LND_MSEC, LND_SEC, 2500 * LND_MSEC, 5 * LND_SEC, 15 * LND_SEC, 60 * LND_SEC,
	300 * LND_SEC,
};

/* Powers of two, so that each of the kernel's buckets lies within one of these. */
const uint64_t latency_bounds[HISTOGRAM_BOUNDS + 1] = {
	1ULL << 12, 1ULL << 14, 1ULL << 16, 1ULL << 18, 1ULL << 20, 1ULL << 22, 1ULL << 24,
	1ULL << 26, 1ULL << 28, 1ULL << 30, 1ULL << 32, 1ULL << 34,
};

const uint64_t size_bounds[HISTOGRAM_BOUNDS + 1] = {
	1 << 8, 1 << 10, 1 << 12, 1 << 14, 1 << 16, 1 << 18, 1 << 20,
};
/* clang-format on */

struct model *model_new(size_t max_listed_peers)
{
	struct model *model = calloc(1, sizeof(*model));

	if (!model)
		return NULL;
	model->peers = (struct table){ .key_size = offsetof(struct peer, next),
				       .record_size = sizeof(struct peer),
				       .limit = MODEL_MAX_PEERS };
	model->stalls = (struct table){ .key_size = offsetof(struct stall, next),
					.record_size = sizeof(struct stall),
					.limit = MODEL_MAX_STALLS };
	model->routes = (struct table){ .key_size = offsetof(struct route, next),
					.record_size = sizeof(struct route),
					.limit = MODEL_MAX_ROUTES };
	model->max_listed_peers = max_listed_peers;
	model->echoes = echoes_table();
	return model;
}

#define FREE_LIST(head)                           \
	while (head) {                            \
		typeof(head) first_node = (head); \
		(head) = first_node->next;        \
		free(first_node);                 \
	}

static void free_host(struct host *host)
{
	FREE_LIST(host->ports)
	FREE_LIST(host->nis)
	free(host->peers);
	free(host->lnet.buffers);
	free(host);
}

void model_free(struct model *model)
{
	if (!model)
		return;
	table_clear(&model->peers);
	table_clear(&model->stalls);
	table_clear(&model->routes);
	table_clear(&model->echoes);
	while (model->hosts) {
		struct host *host = model->hosts;

		model->hosts = host->next;
		free_host(host);
	}
	free(model);
}

static struct host *new_host(const char *name)
{
	struct host *host = calloc(1, sizeof(*host));
	const struct lnd_fault_info *fault;

	if (!host)
		return NULL;
	host->ports = calloc(1, sizeof(*host->ports));
	host->nis = calloc(1, sizeof(*host->nis));
	host->peers = calloc(1, sizeof(*host->peers));
	if (!host->ports || !host->nis || !host->peers) {
		free_host(host);
		return NULL;
	}
	snprintf(host->name, sizeof(host->name), "%s", name);
	host->peers->host = host;
	host->peers->name = (struct nid_text){ OTHERS };
	for (size_t i = 0; (fault = lnd_fault_at(i)); i++)
		host_count_fault(host, fault->name, 0);
	return host;
}

static struct host **find_host(struct model *model, const char *name)
{
	struct host **link = &model->hosts;

	while (*link && strcmp((*link)->name, name) != 0)
		link = &(*link)->next;
	return link;
}

struct host *model_host(struct model *model, const char *name)
{
	struct host **link;

	if (model->recent_host && !strcmp(model->recent_host->name, name))
		return model->recent_host;
	link = find_host(model, name);
	if (!*link && model->host_count >= MODEL_MAX_HOSTS) {
		name = OTHERS;
		link = find_host(model, name);
	}
	if (!*link) {
		*link = new_host(name);
		model->host_count += *link != NULL;
	}
	model->recent_host = *link;
	return *link;
}

static void *new_rail(struct model *model, struct host *host, size_t size)
{
	if (host->rails == MODEL_MAX_HOST_RAILS || model->rails == MODEL_MAX_RAILS)
		return NULL;
	host->rails++;
	model->rails++;
	return calloc(1, size);
}

struct port *model_port(struct model *model, struct host *host, const char *device, uint32_t port)
{
	struct port **link = &host->ports;

	if (!*device)
		return host->ports;
	for (; *link; link = &(*link)->next)
		if ((*link)->port == port && !strcmp((*link)->device, device))
			return *link;
	*link = new_rail(model, host, sizeof(**link));
	if (!*link)
		return host->ports;
	snprintf((*link)->device, sizeof((*link)->device), "%s", device);
	(*link)->port = port;
	return *link;
}

struct ni *host_find_ni(const struct host *host, lnd_nid_t nid)
{
	struct ni *ni = host->nis;

	while (ni && ni->nid != nid)
		ni = ni->next;
	return ni;
}

struct ni *model_ni(struct model *model, struct host *host, lnd_nid_t nid)
{
	struct ni **link = &host->nis;

	for (; *link; link = &(*link)->next)
		if ((*link)->nid == nid)
			return *link;
	*link = new_rail(model, host, sizeof(**link));
	if (!*link)
		return host->nis;
	(*link)->nid = nid;
	return *link;
}

struct peer *model_peer(struct model *model, struct host *host, lnd_nid_t nid)
{
	const struct peer key = { .host = host, .nid = nid };
	struct peer *peer = nid ? table_get(&model->peers, &key) : NULL;

	if (!peer)
		return host->peers;
	if (!peer->name.text[0]) {
		peer->name = nid_str(nid);
		peer->next = host->peers->next;
		host->peers->next = peer;
		peer->listed = model->listed_peers < model->max_listed_peers;
		model->listed_peers += peer->listed;
	}
	return peer;
}

struct peer *model_find_peer(const struct model *model, const struct host *host, lnd_nid_t nid)
{
	return table_find(&model->peers, &(struct peer){ .host = host, .nid = nid });
}

struct route *model_route(struct model *model, struct host *host, uint32_t net, lnd_nid_t gateway)
{
	size_t before = model->routes.count;
	struct route *route = table_get(
		&model->routes, &(struct route){ .host = host, .gateway = gateway, .net = net });

	if (model->routes.count > before) {
		route->next = host->routes;
		host->routes = route;
	}
	return route;
}

void route_set_up(struct route *route, bool up, uint64_t moment)
{
	if (route->up.known && route->up.value == up)
		return;
	/* One that was down when it was last known has not gone down again. */
	route->downs += !up && (route->up.value || !route->changed);
	route->up = reading_of(up);
	route->changed = moment;
}

void peer_end_stalls(struct model *model, struct peer *peer, const struct ni *ni, uint64_t moment)
{
	for (struct stall **link = &peer->stalls; *link;) {
		struct stall *stall = *link;

		if ((ni && stall->ni != ni) || stall->since >= moment) {
			link = &stall->next;
			continue;
		}
		*link = stall->next;
		stall->ni->stalled_messages -= stall->count;
		table_remove(&model->stalls, stall);
	}
}

void host_set_hook(struct host *host, const char *name, const char *module, bool attached)
{
	host->is_traced |= attached;
	if (!strcmp(name, STALL_HOOK))
		host->sees_stalls = attached;
	if (!strcmp(name, COMPLETION_HOOK))
		host->sees_completions = attached;
	for (struct hook *hook = host->hooks; *name && hook < host->hooks + MODEL_MAX_HOOKS;
	     hook++) {
		if (hook->name[0] && strncmp(hook->name, name, sizeof(hook->name) - 1) != 0)
			continue;
		snprintf(hook->name, sizeof(hook->name), "%s", name);
		if (module)
			snprintf(hook->module, sizeof(hook->module), "%s", module);
		hook->attached = attached;
		return;
	}
}

void host_count_fault(struct host *host, const char *name, uint64_t count)
{
	for (size_t i = 0; i < MODEL_MAX_FAULT_KINDS; i++) {
		struct fault_count *fault = &host->faults[i];

		if (fault->name[0] && strcmp(fault->name, name) != 0)
			continue;
		snprintf(fault->name, sizeof(fault->name), "%s", name);
		fault->started += count;
		return;
	}
}

void histogram_add(struct histogram *histogram, const uint64_t *bounds, uint64_t value,
		   uint64_t count)
{
	size_t bucket = 0;

	while (bounds[bucket] && value > bounds[bucket])
		bucket++;
	histogram->counts[bucket] += count;
}

bool ni_is_under_fault(const struct model *model, const struct host *host, const struct ni *ni)
{
	struct fault_scope scope = {
		.host = host, .pid = ni->pid, .nid = ni->nid, .device = ni->device, .port = ni->port
	};

	return faults_cover(&model->faults, &scope, model->now);
}

void ni_set_up(struct model *model, const struct host *host, struct ni *ni, bool up, bool injected,
	       uint64_t outage_ns)
{
	bool was_down = ni->up.known && !ni->up.value;

	if (ni->up.known && ni->up.value == up) {
		/* One source may know that it was us, and another report it first. */
		ni->outage_is_injected |= injected && !up;
		return;
	}
	if (!up) {
		ni->outage_had_fault = ni_is_under_fault(model, host, ni);
		ni->outage_is_injected = injected || ni->outage_had_fault;
		ni->downs[ni->outage_is_injected]++;
	} else if (was_down || outage_ns) {
		struct histogram *recoveries =
			&ni->recovery_ns[was_down ? ni->outage_is_injected : injected];

		if (!outage_ns && model->now > ni->changed)
			outage_ns = model->now - ni->changed;
		histogram_add(recoveries, recovery_bounds, outage_ns, 1);
		recoveries->sum += outage_ns;
	}
	ni->up = reading_of(up);
	ni->changed = model->now;
}

bool ni_is_injected(const struct model *model, const struct host *host, const struct ni *ni)
{
	if (!ni->up.known || ni->up.value || !ni->outage_is_injected)
		return false;
	if (ni->outage_had_fault)
		return ni_is_under_fault(model, host, ni);
	return model->now - ni->changed < FAULT_LONGEST_NS;
}

/* Process @pid's slot; failing that, the one that has been silent longest. */
static struct sender *sender_of(struct ni *ni, uint32_t pid)
{
	struct sender *oldest = ni->senders;

	for (struct sender *sender = ni->senders; sender < ni->senders + MODEL_MAX_SENDERS;
	     sender++) {
		if (sender->present && sender->pid == pid)
			return sender;
		if (oldest->present && (!sender->present || sender->moment < oldest->moment))
			oldest = sender;
	}
	*oldest = (struct sender){ .pid = pid };
	return oldest;
}

/* A total that has fallen has started again from zero. */
static uint64_t grow(uint64_t *sum, uint64_t before, uint64_t now)
{
	uint64_t growth = now >= before ? now - before : now;

	*sum += growth;
	return growth;
}

void ni_add_totals(struct ni *ni, uint32_t pid, const struct totals *totals, uint64_t moment)
{
	struct sender *sender = sender_of(ni, pid);
	const struct totals *before = &sender->totals;
	uint64_t bytes = 0;

	for (int flow = 0; flow < FLOWS; flow++) {
		grow(&ni->totals.messages[flow], before->messages[flow], totals->messages[flow]);
		bytes += grow(&ni->totals.bytes[flow], before->bytes[flow], totals->bytes[flow]);
	}
	grow(&ni->totals.stalls, before->stalls, totals->stalls);
	grow(&ni->totals.stall_ns, before->stall_ns, totals->stall_ns);
	if (sender->present && moment > sender->moment && moment - sender->moment >= LND_MSEC)
		sender->bytes_per_second = bytes * 1000 / ((moment - sender->moment) / LND_MSEC);
	sender->present = true;
	sender->moment = moment;
	sender->totals = *totals;
}
