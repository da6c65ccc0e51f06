// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "loader/feed/survey.h"

#include "model/nid.h"
#include "util/units.h"

#include <stdio.h>
#include <string.h>

#define KERNEL_PID 0

int survey_take(struct survey *survey, bool with_peers, struct lnd_error *why)
{
	int ports_err;
	int err;

	*survey = (struct survey){ .started = clock_ns(CLOCK_REALTIME) };
	ports_err = rdma_ports_read(&survey->ports, why);
	survey->has_ports = !ports_err;
	err = kernel_nis_read(true, &survey->nis, why);
	survey->has_nis = !err;
	if (!err && with_peers)
		err = kernel_peers_read(&survey->peers, why);
	return err ? err : ports_err;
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
	for (size_t i = 0; i < survey->ports.count; i++) {
		const struct rdma_port *found = &survey->ports.ports[i];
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
		     const struct kernel_ni *found)
{
	const struct rdma_port *port = rdma_port_of_addr(&survey->ports, nid_ipv4(found->nid));
	const struct totals totals = { .messages = { found->sent_messages,
						     found->received_messages } };
	struct ni *ni = model_ni(model, host, is_wanted(survey, port, found->nid) ? found->nid : 0);

	if (!ni->nid)
		return;
	ni->in_kernel = true;
	if (port && nid_is_o2ib(found->nid)) {
		snprintf(ni->device, sizeof(ni->device), "%s", port->device);
		ni->port = port->port;
	}
	if (ni->changed < survey->started)
		ni_set_up(model, host, ni,
			  found->has_details ? found->up && !found->fatal : found->up, false, 0);
	if (found->has_credits)
		ni->credits = reading_of(found->credits);
	if (!found->has_details)
		return;
	ni->health = reading_of(found->health);
	ni_add_totals(ni, KERNEL_PID, &totals, model->now);
}

static void apply_nis(const struct survey *survey, struct model *model, struct host *host)
{
	for (size_t i = 0; i < survey->nis.count; i++)
		apply_ni(survey, model, host, &survey->nis.nis[i]);
	for (struct ni *ni = host->nis; ni; ni = ni->next)
		if (ni->in_kernel && !kernel_ni_find(&survey->nis, ni->nid))
			ni->in_kernel = ni->up.known = ni->health.known = ni->credits.known = false;
}

void survey_apply(const struct survey *survey, struct model *model, struct host *host)
{
	if (survey->has_ports)
		apply_ports(survey, model, host);
	if (survey->has_nis)
		apply_nis(survey, model, host);
	for (size_t i = 0; i < survey->peers.count; i++) {
		const struct kernel_peer *found = &survey->peers.peers[i];
		struct peer *peer;

		if (!is_wanted(survey, NULL, found->nid))
			continue;
		peer = model_peer(model, host, found->nid);
		peer->credits = reading_of(found->credits);
		if (strcmp(found->state, "NA") != 0)
			peer->up = reading_of(!strcmp(found->state, "up"));
	}
}

void survey_free(struct survey *survey)
{
	rdma_ports_free(&survey->ports);
	kernel_nis_free(&survey->nis);
	kernel_peers_free(&survey->peers);
}
