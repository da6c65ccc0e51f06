// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "loader/feed/survey.h"

#include "model/nid.h"
#include "util/units.h"

#include <stdio.h>

#define KERNEL_PID 0

int survey_take(struct survey *survey, bool with_peers, struct lnd_error *why)
{
	int err;

	*survey = (struct survey){ .started = clock_ns(CLOCK_REALTIME) };
	err = kernel_snapshot_read(&survey->found, why);
	survey->has_ports = survey->found.has_ports;
	survey->has_nis = !err || survey->found.has_nis;
	if (!with_peers)
		survey->found.peer_ni_count = 0;
	return err ?: snapshot_check_whole(&survey->found, why);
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
static bool may_set_port(const struct survey *survey, const struct model *model,
			 const struct host *host, const struct port *port)
{
	struct fault_scope scope = { .host = host, .device = port->device, .port = port->port };

	return port->port && port->changed < survey->started &&
	       !(port->up.known && !port->up.value &&
		 faults_cover(&model->faults, &scope, model->now));
}

static void apply_ports(const struct survey *survey, struct model *model, struct host *host)
{
	for (size_t i = 0; i < survey->found.ports.count; i++) {
		const struct rdma_port *found = &survey->found.ports.ports[i];
		struct port *port;

		if (!is_wanted(survey, found, 0))
			continue;
		model_port(model, host, found->device, 0);
		port = model_port(model, host, found->device, found->port);
		if (port->port)
			snprintf(port->netdev, sizeof(port->netdev), "%s", found->netdev);
		if (may_set_port(survey, model, host, port))
			port->up = reading_of(found->active);
	}
}

static void apply_ni(const struct survey *survey, struct model *model, struct host *host,
		     const struct ni_state *found)
{
	const struct rdma_port *port =
		rdma_port_of_addr(&survey->found.ports, nid_ipv4(found->nid));
	const struct totals totals = { .messages = { found->sent_messages.value,
						     found->received_messages.value } };
	struct ni *ni = model_ni(model, host, is_wanted(survey, port, found->nid) ? found->nid : 0);
	enum tri usable = ni_is_usable(found);

	if (!ni->nid)
		return;
	ni->in_kernel = true;
	if (port && nid_is_o2ib(found->nid)) {
		snprintf(ni->device, sizeof(ni->device), "%s", port->device);
		ni->port = port->port;
	}
	if (ni->changed < survey->started && usable == TRI_UNKNOWN)
		ni->up.known = false;
	else if (ni->changed < survey->started)
		ni_set_up(model, host, ni, usable == TRI_TRUE, false, 0);
	ni->credits = found->credits;
	ni->health = found->health;
	if (found->sent_messages.known && found->received_messages.known)
		ni_add_totals(ni, KERNEL_PID, &totals, model->now);
}

static void apply_nis(const struct survey *survey, struct model *model, struct host *host)
{
	for (size_t i = 0; i < survey->found.ni_count; i++)
		apply_ni(survey, model, host, &survey->found.nis[i]);
	for (struct ni *ni = host->nis; ni; ni = ni->next)
		if (ni->in_kernel && !snapshot_ni(&survey->found, ni->nid))
			ni->in_kernel = ni->up.known = ni->health.known = ni->credits.known = false;
}

void survey_apply(const struct survey *survey, struct model *model, struct host *host)
{
	if (survey->has_ports)
		apply_ports(survey, model, host);
	if (survey->has_nis)
		apply_nis(survey, model, host);
	for (size_t i = 0; i < survey->found.peer_ni_count; i++) {
		const struct peer_ni_state *found = &survey->found.peer_nis[i];
		struct peer *peer;

		if (!is_wanted(survey, NULL, found->nid))
			continue;
		peer = model_peer(model, host, found->nid);
		peer->credits = found->credits;
		if (found->up != TRI_UNKNOWN)
			peer->up = reading_of(found->up == TRI_TRUE);
	}
}

void survey_free(struct survey *survey)
{
	snapshot_free(&survey->found);
}
