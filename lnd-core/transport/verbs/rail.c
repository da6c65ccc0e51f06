// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* A rail: its device, its listener and its device's events. */
#include "lnd-core/transport/host/claim.h"
#include "private.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LISTEN_BACKLOG	    1024 /* the kernel's own bound */
#define SOFT_ROCE_VENDOR_ID 0xffffff

static int bound_id(struct verbs_rail *rail, uint16_t port, struct rdma_cm_id **out)
{
	struct sockaddr_in addr = host_sockaddr(rail->base.nid, port);
	struct rdma_cm_id *id;
	int err;

	if (rdma_create_id(rail->verbs->channel, &id, &rail->party, RDMA_PS_TCP))
		return verbs_errno();
	err = rdma_bind_addr(id, (struct sockaddr *)&addr) ? verbs_errno() : 0;
	if (!err && !id->verbs) /* a loopback address binds to no device */
		err = -ENODEV;
	if (err)
		rdma_destroy_id(id);
	else
		*out = id;
	return err;
}

static int find_device(struct verbs_rail *rail, struct lnd_error *why)
{
	int err = bound_id(rail, 0, &rail->id);

	if (err == -ENODEV || err == -EADDRNOTAVAIL || err == -ENOENT)
		return lnd_fail(why, -ENODEV,
				"%s is on %s, which has no RDMA device that we may open; "
				"'rdma link' lists the interfaces that have one",
				lnd_nid_str(rail->base.nid).text, rail->base.net.netdev);
	if (err)
		return lnd_fail(why, err, "cannot bind to %s: %s", lnd_nid_str(rail->base.nid).text,
				strerror(-err));
	return 0;
}

static int start_listening(struct verbs_rail *rail)
{
	int err = bound_id(rail, rail->base.service, &rail->listener);

	if (err)
		return err == -EADDRNOTAVAIL ? -EADDRINUSE : err; /* by a wildcard listener */
	if (rdma_listen(rail->listener, LISTEN_BACKLOG)) {
		err = verbs_errno();
		rdma_destroy_id(rail->listener);
		return err;
	}
	rail->base.listening = true;
	return 0;
}

static bool uses_windows(const struct verbs_rail *rail)
{
	const struct ibv_device_attr *limits = &rail->domain->limits;

	if (!(limits->device_cap_flags &
	      (IBV_DEVICE_MEM_WINDOW_TYPE_2A | IBV_DEVICE_MEM_WINDOW_TYPE_2B)))
		return false;
	/* When Soft-RoCE retransmits it binds again, which fails and ends the connection. */
	if (rail->verbs->sinks == LND_SINKS_BEST)
		return !rail->soft_roce;
	return rail->verbs->sinks == LND_SINKS_WINDOWS;
}

static int join_device(struct verbs_rail *rail, struct lnd_error *why)
{
	struct host *host = &rail->verbs->host;
	struct ibv_comp_channel *channel = ibv_create_comp_channel(rail->id->verbs);
	int err = channel ? host_watch(host, &rail->completions, channel->fd) : verbs_errno();
	struct ibv_port_attr port;

	if (err) {
		if (channel)
			ibv_destroy_comp_channel(channel);
		return lnd_fail(why, err, "cannot open a completion channel on %s: %s",
				ibv_get_device_name(rail->id->verbs->device), strerror(-err));
	}
	rail->soft_roce = rail->domain->limits.vendor_id == SOFT_ROCE_VENDOR_ID;
	rail->windows = uses_windows(rail);
	rail->ethernet = ibv_query_port(rail->id->verbs, rail->id->port_num, &port) == 0 &&
			 port.link_layer == IBV_LINK_LAYER_ETHERNET;
	rail->inbox.host = host;
	rail->inbox.channel = channel;
	verbs_inbox_join(rail->domain->device, &rail->inbox);
	return 0;
}

/* Undo as much as was done. */
static void rail_free(struct verbs_rail *rail, bool broken)
{
	struct verbs_request *request = &rail->verbs->request;

	if (request->id && request->rail == rail)
		verbs_reject(&rail->verbs->host.tp, (struct lnd_request *)request, NULL, 0);
	verbs_unpark(rail);
	if (rail->base.listening) {
		struct host_rail *heir = host_rail_twin(&rail->base, false);

		rdma_destroy_id(rail->listener);
		if (heir)
			start_listening((struct verbs_rail *)heir);
	}
	if (rail->inbox.channel) {
		verbs_inbox_leave(rail->domain->device, &rail->inbox);
		host_unwatch(&rail->verbs->host, &rail->completions);
		ibv_destroy_comp_channel(rail->inbox.channel);
	}
	if (rail->id)
		rdma_destroy_id(rail->id);
	if (rail->domain)
		verbs_domain_put(rail->domain, broken);
	host_rail_close(&rail->base);
	free(rail);
}

static int rail_fill(struct verbs_rail *rail, struct lnd_error *why)
{
	int err = claim_check_lnet("", rail->base.nid, rail->base.net.netdev, why);

	if (!err)
		err = find_device(rail, why);
	if (!err)
		err = verbs_domain_get(rail->id, &rail->domain, why);
	if (!err)
		err = join_device(rail, why);
	if (err || !rail->base.wants_requests || host_rail_twin(&rail->base, true))
		return err;
	err = start_listening(rail);
	return err ? host_listen_failed(&rail->base, err, why) : 0;
}

int verbs_rail_open(struct lnd_transport *tp, const struct lnd_rail_req *req, bool listen,
		    struct lnd_rail **out, struct lnd_error *why)
{
	struct verbs *verbs = (struct verbs *)tp;
	struct verbs_rail *rail;
	int err;

	if (req->auth_key_len)
		return lnd_fail(why, -EINVAL,
				"verbs has no authorization keys; only ofi takes one");
	rail = calloc(1, sizeof(*rail));
	if (!rail)
		return lnd_fail(why, -ENOMEM, "no memory for a rail");
	err = host_rail_open(&verbs->host, &rail->base, req, listen, "verbs", why);
	if (err) {
		free(rail);
		return err;
	}
	rail->verbs = verbs;
	rail->party.rail = rail;
	err = rail_fill(rail, why);
	if (err)
		rail_free(rail, false);
	else
		*out = (struct lnd_rail *)rail;
	return err;
}

void verbs_rail_close(struct lnd_transport *tp, struct lnd_rail *rail, bool broken)
{
	(void)tp;
	rail_free((struct verbs_rail *)rail, broken);
}

int verbs_rail_query(struct lnd_transport *tp, struct lnd_rail *handle,
		     struct lnd_rail_state *state)
{
	const struct verbs_rail *rail = (struct verbs_rail *)handle;
	int err = host_rail_query(&rail->base, state);
	struct ibv_port_attr port;

	(void)tp;
	snprintf(state->device, sizeof(state->device), "%s",
		 ibv_get_device_name(rail->id->verbs->device));
	state->port = rail->id->port_num;
	state->port_active = ibv_query_port(rail->id->verbs, rail->id->port_num, &port) == 0 &&
			     port.state == IBV_PORT_ACTIVE;
	return err;
}

/*
 * One CM packet that finds no route leaves a Soft-RoCE device deaf to all later ones.
 * Ask afresh, since a send fails before the link's notification is read.
 */
bool verbs_rail_may_speak(const struct verbs_rail *rail)
{
	struct lnd_rail_state state;

	return !rail->soft_roce || host_rail_query(&rail->base, &state) ||
	       (state.link_up && state.has_addr);
}

static void report_notice(struct verbs_rail *rail, const struct verbs_notice *notice)
{
	struct host *host = &rail->verbs->host;
	struct host_ep *ep = host_cookie_ep(host, notice->handle);
	struct lnd_tp_event *ev;

	if (ep && notice->code == IBV_EVENT_COMM_EST) {
		/* A message overtook the handshake's last packet, which may have been lost. */
		rdma_notify(((struct verbs_ep *)ep)->id, IBV_EVENT_COMM_EST);
		return;
	}
	if (notice->cq)
		verbs_cq_failed(rail->verbs, notice->cq);
	ev = ep ? host_ep_emit(ep, LND_TP_EP_ASYNC) :
		  host_emit(host, rail, rail->base.owner, LND_TP_ASYNC);
	ev->code = notice->code;
	ev->port = notice->port;
	ev->qp = notice->qp;
}

static void report_lost(struct verbs_rail *rail, uint64_t count)
{
	struct host *host = &rail->verbs->host;
	struct lnd_event *note = &host->data.note;
	struct lnd_tp_event *ev = host_emit(host, rail, NULL, LND_TP_NOTE);

	lnd_event_init(note, LND_EV_LOST);
	LND_EVENT_SET(note, count, count);
	LND_EVENT_SET_TEXT(note, name, "device-events");
	ev->data = note;
	ev->len = sizeof(*note);
}

bool verbs_rail_read_mail(struct verbs_rail *rail)
{
	while (atomic_load(&rail->inbox.has_mail)) {
		struct verbs_notice *notice;
		uint64_t lost;

		if (host_room(&rail->verbs->host) == 0)
			return false;
		notice = verbs_inbox_take(rail->domain->device, &rail->inbox, &lost);
		if (notice)
			report_notice(rail, notice);
		free(notice);
		if (lost) {
			report_lost(rail, lost);
			return false;
		}
	}
	return true;
}
