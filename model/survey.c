// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "model/survey.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A count that falls from above this has wrapped. One that falls from below was reset. */
#define NEAR_WRAP (3ULL << 30)

struct survey {
	const struct snapshot *found;
	const struct event_filter *filter;
	struct model *model;
	struct host *host;
};

/* What NIs and peer NIs have in common. */
struct counts_found {
	struct reading sent, received, drops, timeouts, failures, min_credits, max_credits;
	bool is_busy; /* sends are in flight that @sent does not count yet */
};

/* Returns by how much it grew, which the first reading cannot tell. */
static uint64_t tally_grow(struct tally *tally, struct reading reading, bool wraps)
{
	uint64_t now = reading.value, growth = now - tally->last;
	bool was_known = tally->known;

	tally->known = reading.known;
	if (!reading.known)
		return 0;
	if (now < tally->last)
		growth = wraps && tally->last > NEAR_WRAP && tally->last <= UINT32_MAX ?
				 (uint32_t)growth :
				 now;
	tally->last = now;
	tally->total += growth;
	return was_known ? growth : 0;
}

static uint64_t tally_add(struct tally *tally, struct reading reading)
{
	return tally_grow(tally, reading, true);
}

/* Bytes are counted in 64 bits. */
static uint64_t tally_add_bytes(struct tally *tally, struct reading reading)
{
	return tally_grow(tally, reading, false);
}

static struct reading rate_of(uint64_t growth, uint64_t from, uint64_t to)
{
	if (!from || to < from + LND_MSEC)
		return (struct reading){ 0 };
	return reading_of((int64_t)(growth * 1000 / ((to - from) / LND_MSEC)));
}

/* Returns whether errors rose. */
static bool add_counts(struct kernel_counts *counts, const struct counts_found *found, uint64_t now)
{
	bool can_compare = counts->messages[FLOW_SENT].known && found->sent.known;
	uint64_t sent = tally_add(&counts->messages[FLOW_SENT], found->sent);
	uint64_t received = tally_add(&counts->messages[FLOW_RECEIVED], found->received);

	counts->messages_per_second =
		rate_of(sent + received, can_compare ? counts->moment : 0, now);
	if (!can_compare)
		counts->watched_since = found->sent.known ? now : 0;
	if (sent || received)
		counts->last_message = now;
	if (!found->is_busy || !found->sent.known)
		counts->busy_since = 0;
	else if (sent || !counts->busy_since)
		counts->busy_since = now;
	counts->moment = now;
	counts->min_credits = found->min_credits;
	counts->max_credits = found->max_credits;
	return tally_add(&counts->drops, found->drops) +
	       tally_add(&counts->timeouts, found->timeouts) +
	       tally_add(&counts->failures, found->failures);
}

static void forget_counts(struct kernel_counts *counts)
{
	add_counts(counts, &(struct counts_found){ 0 }, 0);
}

/* @port may be NULL, and @nid 0. */
static bool is_wanted(const struct survey *survey, const struct rdma_port *port, lnd_nid_t nid)
{
	struct lnd_event ev = { 0 };

	if (nid)
		LND_EVENT_SET(&ev, nid, nid);
	if (port) {
		LND_EVENT_SET_TEXT(&ev, device, port->device);
		LND_EVENT_SET_TEXT(&ev, netdev, port->netdev);
		LND_EVENT_SET(&ev, port, port->port);
	}
	return !survey->filter || filter_passes_place(survey->filter, &ev);
}

/* An injected event leaves sysfs as it was, so the event stands while its fault does. */
static bool may_set_port(const struct survey *survey, const struct port *port)
{
	struct fault_scope scope = { .host = survey->host,
				     .device = port->device,
				     .port = port->port };

	return port->changed < survey->found->time &&
	       !(port->up.known && !port->up.value &&
		 faults_cover(&survey->model->faults, &scope, survey->model->now));
}

static struct reading errors_of(const struct snapshot *found, const struct port *port)
{
	struct reading sum = { 0 };

	for (size_t i = 0; i < found->counter_count; i++)
		if (found->counters[i].port == port->port &&
		    !strcmp(found->counters[i].device, port->device))
			sum = reading_of((int64_t)(sum.value + found->counters[i].value));
	return sum;
}

static void apply_port(const struct survey *survey, const struct rdma_port *found)
{
	struct reading errors;
	struct port *port;
	bool was_cleared;

	if (!is_wanted(survey, found, 0))
		return;
	model_port(survey->model, survey->host, found->device, 0);
	port = model_port(survey->model, survey->host, found->device, found->port);
	if (!port->port)
		return;
	snprintf(port->netdev, sizeof(port->netdev), "%s", found->netdev);
	if (may_set_port(survey, port))
		port->up = reading_of(found->active);
	errors = errors_of(survey->found, port);
	was_cleared = (uint64_t)errors.value < port->errors.last;
	if (tally_add(&port->errors, errors) && !was_cleared)
		port->last_error = survey->found->time;
	/* When one counter is cleared, the others must not count again. */
	port->errors.total = port->errors.last;
}

static void apply_ni(const struct survey *survey, const struct ni_state *found)
{
	const struct rdma_port *port =
		rdma_port_of_addr(&survey->found->ports, nid_ipv4(found->nid));
	const struct counts_found counts = {
		found->sent_messages,
		found->received_messages,
		found->drops,
		found->timeouts,
		found->failures,
		found->min_credits,
		found->max_credits,
		.is_busy = found->credits.known && found->credits.value < found->max_credits.value,
	};
	struct ni *ni = model_ni(survey->model, survey->host,
				 is_wanted(survey, port, found->nid) ? found->nid : 0);
	enum tri usable = ni_is_usable(found);
	uint64_t now = survey->found->time;

	if (!ni->nid)
		return;
	/* After a survey that could not tell, an outage goes on, and is not a new one. */
	ni->up.known |= ni->in_kernel && ni->changed;
	ni->in_kernel = true;
	if (port && nid_is_o2ib(found->nid)) {
		snprintf(ni->device, sizeof(ni->device), "%s", port->device);
		ni->port = port->port;
	}
	if (ni->changed < now && usable == TRI_UNKNOWN)
		ni->up.known = false;
	else if (ni->changed < now)
		ni_set_up(survey->model, survey->host, ni, usable == TRI_TRUE, false, 0);
	ni->why_down = ni_why_down(found);
	ni->credits = found->credits;
	ni->health = found->health;
	if (add_counts(&ni->kernel, &counts, now))
		ni->last_error = now;
}

/* Whether a table is missing because it could not be read, and not because there is none. */
static bool lacks(const struct survey *survey, bool has_table)
{
	return !has_table && survey->found->gap.text[0];
}

static void apply_nis(const struct survey *survey)
{
	bool is_unread = lacks(survey, survey->found->has_nis);

	for (size_t i = 0; i < survey->found->ni_count; i++)
		apply_ni(survey, &survey->found->nis[i]);
	for (struct ni *ni = survey->host->nis; ni; ni = ni->next) {
		if (!ni->in_kernel || snapshot_ni(survey->found, ni->nid))
			continue;
		ni->in_kernel = is_unread;
		ni->up.known &= is_unread && survey->host->is_traced; /* events keep it true */
		ni->health.known = ni->credits.known = false;
		forget_counts(&ni->kernel);
	}
}

/* NULL if it is not wanted, or beyond the bound. */
static struct peer *peer_of(const struct survey *survey, lnd_nid_t nid)
{
	struct peer *peer =
		model_peer(survey->model, survey->host, is_wanted(survey, NULL, nid) ? nid : 0);

	return peer->nid ? peer : NULL;
}

/* Where LNet does not say whether a peer is up, an event's word lasts only so long. */
static void review_peer_up(struct peer *peer, uint64_t now)
{
	if (peer->kernel.last_message == now && peer->last_error < now)
		peer->up.value = true;
	else if (peer->up.value)
		peer->up.known &= peer->in_liblnd || connections_of(peer->connections);
	else if (now > peer->last_error + UNUSED_NS && now > peer->last_told_down + UNUSED_NS)
		peer->up.known &= peer->in_liblnd;
}

static void apply_peer(const struct survey *survey, const struct peer_ni_state *found)
{
	const struct counts_found counts = {
		found->sent_messages, found->received_messages,
		found->drops,	      found->timeouts,
		found->failures,      found->min_credits,
		found->max_credits,   .is_busy = peer_ni_is_busy(found),
	};
	struct peer *peer = peer_of(survey, found->nid);

	if (!peer)
		return;
	if (add_counts(&peer->kernel, &counts, survey->found->time))
		peer->last_error = survey->found->time;
	peer->health = found->health;
	peer->credits = found->credits;
	peer->queued_bytes = found->queued_bytes;
	if (found->up != TRI_UNKNOWN)
		peer->up = reading_of(found->up == TRI_TRUE);
	else
		review_peer_up(peer, survey->found->time);
	peer->primary = found->primary;
}

static void tell_primary(const struct survey *survey, const struct peer *peer)
{
	struct peer *primary = model_find_peer(survey->model, survey->host, peer->primary);

	if (primary)
		primary->last_rail_message = survey->found->time;
}

/* @peer is not in the survey. If all of LNet's are, no message waits for it any more. */
static void forget_peer(const struct survey *survey, struct peer *peer)
{
	const struct snapshot *found = survey->found;

	if (peer->stalls && found->has_peers && !found->unread &&
	    is_wanted(survey, NULL, peer->nid))
		peer_end_stalls(survey->model, peer, NULL, found->time);
	if (!peer->kernel.moment)
		return;
	peer->up.known = peer->health.known = false;
	peer->credits.known = peer->queued_bytes.known = false;
	forget_counts(&peer->kernel);
}

static void apply_peers(const struct survey *survey)
{
	const struct snapshot *found = survey->found;

	survey->host->has_peers = found->has_peers;
	survey->host->lacks_peers =
		found->ni_count && (lacks(survey, found->has_peers) || found->unread);
	for (size_t i = 0; i < found->peer_ni_count; i++)
		apply_peer(survey, &found->peer_nis[i]);
	for (struct peer *peer = survey->host->peers; peer; peer = peer->next) {
		peer->gateway_up.known = false;
		if (peer->kernel.moment != found->time)
			forget_peer(survey, peer);
		else if (peer->kernel.last_message == found->time)
			tell_primary(survey, peer);
	}
	for (size_t i = 0; i < found->gateway_count; i++) {
		struct peer *peer = peer_of(survey, found->gateways[i].nid);

		if (peer)
			peer->gateway_up = reading_of(found->gateways[i].up == TRI_TRUE);
	}
}

static void apply_routes(const struct survey *survey)
{
	bool is_unread = lacks(survey, survey->found->has_routes);
	uint64_t now = survey->found->time;

	for (size_t i = 0; i < survey->found->route_count; i++) {
		const struct route_state *found = &survey->found->routes[i];
		struct route *route = NULL;

		if (found->up != TRI_UNKNOWN && is_wanted(survey, NULL, found->gateway))
			route = model_route(survey->model, survey->host, found->net,
					    found->gateway);
		if (route && route->changed < now)
			route_set_up(route, found->up == TRI_TRUE, now);
		if (route)
			route->surveyed = now;
	}
	survey->host->lacks_routes = survey->found->ni_count && is_unread;
	if (is_unread && survey->host->is_traced)
		return; /* what events have told of them stands */
	for (struct route *route = survey->host->routes; route; route = route->next)
		route->up.known &= route->surveyed == now || route->changed >= now;
}

static void apply_totals(const struct survey *survey)
{
	const struct lnet_totals *found = &survey->found->totals;
	struct lnet *lnet = &survey->host->lnet;
	struct ni *nameless = survey->host->nis;
	uint64_t bytes = tally_add_bytes(&lnet->bytes[FLOW_SENT], found->sent_bytes) +
			 tally_add_bytes(&lnet->bytes[FLOW_RECEIVED], found->received_bytes) +
			 tally_add_bytes(&lnet->forwarded_bytes, found->forwarded_bytes);
	uint64_t resent_before = lnet->resends.total;
	bool is_injected =
		tally_add(&lnet->resends, found->resends) &&
		faults_active(&survey->model->faults, survey->host, NULL, survey->model->now);

	nameless->resends[is_injected] += lnet->resends.total - resent_before;
	tally_add(&lnet->forwarded_messages, found->forwarded_messages);
	tally_add(&lnet->drops, found->drops);
	tally_add(&lnet->response_timeouts, found->response_timeouts);
	lnet->bytes_per_second = rate_of(bytes, lnet->moment, survey->found->time);
	lnet->bytes_per_second.known &= found->sent_bytes.known;
	lnet->moment = found->sent_bytes.known && survey->found->ni_count ? survey->found->time : 0;
}

/* A node that has stopped forwarding still lists its pools, which are empty. */
static void apply_router(const struct snapshot *found, struct lnet *lnet)
{
	size_t count = found->forwards == TRI_TRUE ? found->buffer_count : 0;

	lnet->forwards =
		(struct reading){ found->forwards != TRI_UNKNOWN, found->forwards == TRI_TRUE };
	free(lnet->buffers);
	lnet->buffers = count ? calloc(count, sizeof(*lnet->buffers)) : NULL;
	lnet->buffer_count = lnet->buffers ? count : 0;
	for (size_t i = 0; i < lnet->buffer_count; i++)
		lnet->buffers[i] = found->buffers[i];
}

void survey_apply(const struct snapshot *found, const struct event_filter *filter,
		  struct model *model, struct host *host)
{
	const struct survey survey = { found, filter, model, host };
	bool lacks_nis = lacks(&survey, found->has_nis);

	if (model->now < found->time)
		model->now = found->time;
	for (size_t i = 0; i < found->ports.count; i++)
		apply_port(&survey, &found->ports.ports[i]);
	apply_nis(&survey);
	apply_routes(&survey);
	apply_peers(&survey);
	apply_totals(&survey);
	apply_router(found, &host->lnet);
	host->lnet_unread =
		(struct reading){ lacks_nis || found->ni_count,
				  lacks_nis || host->lacks_peers || host->lacks_routes };
}
