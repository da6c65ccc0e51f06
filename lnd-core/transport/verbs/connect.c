// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Endpoints and the connection manager. */
#include "private.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define FIRST_RESOLVE_MS 10
#define RESOLVE_MS	 5000
#define O2IB_SERVICE	 987
/* Holds every message without a payload, and keeps an mlx5 request within four blocks. */
#define WANTED_INLINE 220
/* What mlx5 pins for a slot: those blocks, and up to as much again to reach a power of two. */
#define PINNED_FOR_SLOT 512
/* CM events in one poll. */
#define CM_BUDGET 16

static int set_option(struct rdma_cm_id *id, int name, void *value, size_t size)
{
	return rdma_set_option(id, RDMA_OPTION_ID, name, value, size) ? verbs_errno() : 0;
}

static int bind_port(struct verbs_ep *ep, uint16_t port)
{
	struct sockaddr_in addr = host_sockaddr(ep->party.rail->base.nid, port);

	return rdma_bind_addr(ep->id, (struct sockaddr *)&addr) ? verbs_errno() : 0;
}

/* As ko2iblnd does: downwards from 1023, sharing the port with other diallers. */
static int bind_privileged(struct verbs_ep *ep)
{
	struct host_rail *rail = &ep->party.rail->base;
	int reuse = 1;
	int err = set_option(ep->id, RDMA_OPTION_ID_REUSEADDR, &reuse, sizeof(reuse));

	if (err)
		return err;
	for (uint16_t port = IPPORT_RESERVED - 1; port >= IPPORT_RESERVED / 2; port--) {
		if (port == rail->service || port == O2IB_SERVICE)
			continue;
		err = bind_port(ep, port);
		if (err != -EADDRINUSE && err != -EADDRNOTAVAIL)
			break;
	}
	rail->unprivileged = err == -EACCES;
	return err;
}

static int open_dialler(struct verbs_ep *ep, const struct lnd_ep_req *req)
{
	struct verbs_rail *rail = ep->party.rail;
	uint8_t tos = (uint8_t)req->tos;
	int err = 0;

	if (rdma_create_id(rail->verbs->channel, &ep->id, &ep->party, RDMA_PS_TCP))
		return verbs_errno();
	if (req->tos >= 0)
		err = set_option(ep->id, RDMA_OPTION_ID_TOS, &tos, sizeof(tos));
	if (!err && (!req->privileged_port || rail->base.unprivileged || bind_privileged(ep)))
		err = bind_port(ep, 0);
	return err;
}

/* A kernel too old for the option keeps the long timeout. */
static void set_ack_timeout(struct verbs_ep *ep, uint8_t timeout, bool accepting)
{
	/* Left alone, a listener would take on the dialler's short one. */
	if (!timeout && accepting && ep->party.rail->ethernet)
		timeout = HOST_LONG_ACK_TIMEOUT;
	if (timeout)
		set_option(ep->id, RDMA_OPTION_ID_ACK_TIMEOUT, &timeout, sizeof(timeout));
}

static int try_qp(struct verbs_ep *ep, const struct lnd_ep_req *req, uint32_t max_inline)
{
	struct ibv_qp_init_attr attr = {
		.qp_context = &ep->base.handle,
		.send_cq = ep->cq->cq,
		.recv_cq = ep->cq->cq,
		.qp_type = IBV_QPT_RC,
		.cap = { .max_send_wr = req->send_slots,
			 .max_recv_wr = req->recv_slots,
			 .max_send_sge = 1,
			 .max_recv_sge = 1,
			 .max_inline_data = max_inline },
	};

	if (rdma_create_qp(ep->id, ep->party.rail->domain->pd, &attr))
		return verbs_errno();
	ep->max_inline = attr.cap.max_inline_data;
	return 0;
}

/* Drivers say ENOMEM both for a queue that is too large, and for one that cannot be pinned. */
static bool is_short_of_pinned_memory(const struct verbs_rail *rail, uint32_t slots)
{
	size_t len = (size_t)slots * PINNED_FOR_SLOT;
	void *trial = mmap(NULL, len, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct ibv_mr *mr;
	bool is_short;

	if (trial == MAP_FAILED)
		return false;
	mr = ibv_reg_mr(rail->domain->pd, trial, len, IBV_ACCESS_LOCAL_WRITE);
	is_short = !mr && host_is_pin_limit(verbs_errno());
	if (mr)
		ibv_dereg_mr(mr);
	munmap(trial, len);
	return is_short;
}

static int create_qp(struct verbs_ep *ep, const struct lnd_ep_req *req)
{
	struct verbs_rail *rail = ep->party.rail;
	int err;

	if (ep->id->verbs != rail->id->verbs)
		return -ENODEV; /* the address has just moved */
	if (MAX(req->send_slots, req->recv_slots) > (uint32_t)rail->domain->limits.max_qp_wr)
		return -E2BIG;
	ep->cq_entries = req->send_slots + req->recv_slots;
	err = verbs_cq_reserve(rail, ep->cq_entries, &ep->cq);
	if (err)
		return host_is_pin_limit(err) ? -EDQUOT : err;
	err = try_qp(ep, req, WANTED_INLINE) ? try_qp(ep, req, 0) : 0;
	if (host_is_pin_limit(err) && is_short_of_pinned_memory(rail, ep->cq_entries))
		return -EDQUOT;
	/* max_qp_wr is the best case: drivers refuse less than that with either of these. */
	return err == -EINVAL || err == -ENOMEM ? -E2BIG : err;
}

int verbs_ep_open(struct lnd_transport *tp, struct lnd_rail *rail, struct lnd_request *handle,
		  const struct lnd_ep_req *req, struct lnd_ep **out)
{
	struct verbs_request *request = (struct verbs_request *)handle;
	struct verbs_ep *ep = calloc(1, sizeof(*ep));
	int err = ep ? host_ep_init((struct host *)tp, &ep->base, req) : -ENOMEM;

	if (err) {
		free(ep);
		return err;
	}
	ep->party = (struct verbs_party){ .rail = (struct verbs_rail *)rail, .ep = ep };
	ep->param = (struct rdma_conn_param){ .flow_control = 1,
					      .retry_count = req->retry_count,
					      .rnr_retry_count = req->rnr_retry_count };
	if (request)
		ep->id = request->id;
	else
		err = open_dialler(ep, req);
	if (!err)
		err = create_qp(ep, req);
	if (err) {
		if (request)
			ep->id = NULL;
		verbs_ep_destroy(tp, (struct lnd_ep *)ep);
		return err;
	}
	set_ack_timeout(ep, req->ack_timeout, request);
	ep->id->context = &ep->party;
	ep->has_spoken = request;
	if (request)
		request->id = NULL;
	*out = (struct lnd_ep *)ep;
	return 0;
}

/*
 * The kernel misses an ARP reply that beats its own bookkeeping, and then looks again
 * only at the timeout. So start with a short one and double it.
 */
static void resolve_addr(struct verbs_ep *ep)
{
	struct sockaddr_in from = ep->id->route.addr.src_sin;

	ep->resolve_ms = ep->resolve_ms ? 2 * ep->resolve_ms : FIRST_RESOLVE_MS;
	if (rdma_resolve_addr(ep->id, (struct sockaddr *)&from, (struct sockaddr *)&ep->peer,
			      ep->resolve_ms))
		host_ep_fail(&ep->base, LND_TP_ADDR_ERROR, verbs_errno());
}

int verbs_connect(struct lnd_transport *tp, struct lnd_ep *handle, lnd_nid_t peer, const void *data,
		  size_t len)
{
	struct verbs_ep *ep = (struct verbs_ep *)handle;

	if (len > sizeof(ep->private_data))
		return -EINVAL;
	if (len)
		memcpy(ep->private_data, data, len);
	ep->param.private_data = ep->private_data;
	ep->param.private_data_len = (uint8_t)len;
	verbs_flush(tp);
	ep->peer = host_sockaddr(peer, ep->party.rail->base.service);
	resolve_addr(ep);
	return 0;
}

int verbs_accept(struct lnd_transport *tp, struct lnd_ep *handle, const void *data, size_t len)
{
	struct verbs_ep *ep = (struct verbs_ep *)handle;
	struct rdma_conn_param param = ep->param;

	if (len > UINT8_MAX)
		return -EINVAL;
	param.private_data = data;
	param.private_data_len = (uint8_t)len;
	verbs_flush(tp);
	return rdma_accept(ep->id, &param) ? verbs_errno() : 0;
}

void verbs_reject(struct lnd_transport *tp, struct lnd_request *handle, const void *data,
		  size_t len)
{
	struct verbs_request *request = (struct verbs_request *)handle;

	rdma_reject(request->id, data, (uint8_t)len);
	rdma_destroy_id(request->id);
	request->id = NULL;
	host_forget((struct host *)tp, request);
}

static void move_to_error(struct verbs_ep *ep)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_ERR };

	ibv_modify_qp(ep->id->qp, &attr, IBV_QP_STATE);
}

void verbs_disconnect(struct lnd_transport *tp, struct lnd_ep *handle)
{
	struct verbs_ep *ep = (struct verbs_ep *)handle;

	verbs_flush(tp);
	/* It fails before there is a connection; destroying the id then tells the peer. */
	if (ep->has_spoken && verbs_rail_may_speak(ep->party.rail))
		ep->has_spoken = rdma_disconnect(ep->id) != 0;
	host_ep_disconnect(&ep->base);
}

/* Destroying the QP is the one way to be sure of it that never waits for the link. */
void verbs_ep_stop(struct host_ep *base)
{
	struct verbs_ep *ep = (struct verbs_ep *)base;

	base->ended = true;
	verbs_flush(&base->host->tp);
	if (ep->id && ep->id->qp) {
		move_to_error(ep);
		/* A window that is still bound would pin the QP. */
		while (!LIST_EMPTY(&ep->keys))
			verbs_key_withdraw(LIST_FIRST(&ep->keys));
		rdma_destroy_qp(ep->id);
	}
	if (ep->cq)
		verbs_cq_release(ep->cq, ep->cq_entries);
	ep->cq = NULL;
}

static void ep_free(struct verbs_ep *ep)
{
	if (ep->id)
		rdma_destroy_id(ep->id);
	free(ep);
}

void verbs_ep_destroy(struct lnd_transport *tp, struct lnd_ep *handle)
{
	struct verbs_ep *ep = (struct verbs_ep *)handle;

	(void)tp;
	host_ep_release(&ep->base);
	ep->party.ep = NULL;
	if (ep->has_spoken && !verbs_rail_may_speak(ep->party.rail))
		SLIST_INSERT_HEAD(&ep->party.rail->parked, ep, parked_link);
	else
		ep_free(ep);
}

void verbs_unpark(struct verbs_rail *rail)
{
	while (!SLIST_EMPTY(&rail->parked)) {
		struct verbs_ep *ep = SLIST_FIRST(&rail->parked);

		SLIST_REMOVE_HEAD(&rail->parked, parked_link);
		ep_free(ep);
	}
}

static void on_request(struct verbs *verbs, const struct rdma_cm_event *cm)
{
	const struct rdma_conn_param *param = &cm->param.conn;
	const struct verbs_party *listener = cm->listen_id->context;
	const struct sockaddr_in *from = &cm->id->route.addr.dst_sin;
	struct host_rail *rail = host_rail_addressed(&listener->rail->base, param->private_data,
						     param->private_data_len);
	struct lnd_tp_event *ev;

	if (verbs->request.id)
		verbs_reject(&verbs->host.tp, (struct lnd_request *)&verbs->request, NULL, 0);
	verbs->request = (struct verbs_request){ .id = cm->id, .rail = (struct verbs_rail *)rail };
	cm->id->context = &verbs->request.rail->party;
	ev = host_emit(&verbs->host, &verbs->request, rail->owner, LND_TP_REQUEST);
	ev->request = (struct lnd_request *)&verbs->request;
	ev->peer_addr = ntohl(from->sin_addr.s_addr);
	ev->peer_port = ntohs(from->sin_port);
	host_attach(&verbs->host, ev, param->private_data, param->private_data_len);
}

static uint32_t reject_code(const struct rdma_cm_event *cm)
{
	if (cm->status >= 0)
		return (uint32_t)cm->status;
	/* iWARP gives an errno. */
	return cm->param.conn.private_data_len ? HOST_REJECT_CONSUMER : HOST_REJECT_NO_LISTENER;
}

static void go_on_dialling(struct verbs_ep *ep, enum rdma_cm_event_type resolved)
{
	if (ep->base.ended)
		return;
	if (resolved == RDMA_CM_EVENT_ADDR_RESOLVED) {
		if (rdma_resolve_route(ep->id, RESOLVE_MS))
			host_ep_fail(&ep->base, LND_TP_ROUTE_ERROR, verbs_errno());
	} else if (!verbs_rail_may_speak(ep->party.rail)) {
		host_ep_fail(&ep->base, LND_TP_ROUTE_ERROR, -ENETDOWN);
	} else if (rdma_connect(ep->id, &ep->param)) {
		host_ep_fail(&ep->base, LND_TP_CONNECT_ERROR, verbs_errno());
	} else {
		ep->has_spoken = true;
	}
}

/* The CM events that are passed on as they are. */
static const uint8_t kind_of[] = {
	[RDMA_CM_EVENT_ADDR_ERROR] = LND_TP_ADDR_ERROR,
	[RDMA_CM_EVENT_ROUTE_ERROR] = LND_TP_ROUTE_ERROR,
	[RDMA_CM_EVENT_CONNECT_ERROR] = LND_TP_CONNECT_ERROR,
	[RDMA_CM_EVENT_UNREACHABLE] = LND_TP_UNREACHABLE,
	[RDMA_CM_EVENT_REJECTED] = LND_TP_REJECTED,
	[RDMA_CM_EVENT_ESTABLISHED] = LND_TP_ESTABLISHED,
	[RDMA_CM_EVENT_DISCONNECTED] = LND_TP_DISCONNECTED,
	[RDMA_CM_EVENT_TIMEWAIT_EXIT] = LND_TP_TIMEWAIT_EXIT,
};

/* Returns whether the event took the host's room for data. */
static bool on_ep_event(struct verbs_ep *ep, const struct rdma_cm_event *cm)
{
	enum lnd_tp_kind kind = cm->event < COUNT(kind_of) ? kind_of[cm->event] : 0;
	struct lnd_tp_event *ev;

	if (cm->event == RDMA_CM_EVENT_ADDR_RESOLVED || cm->event == RDMA_CM_EVENT_ROUTE_RESOLVED)
		go_on_dialling(ep, cm->event);
	if (kind == LND_TP_ADDR_ERROR && cm->status == -ETIMEDOUT &&
	    2 * ep->resolve_ms < RESOLVE_MS && !ep->base.ended) {
		resolve_addr(ep);
		return false;
	}
	if (!kind || ep->base.drained)
		return false;
	ev = host_ep_emit(&ep->base, kind);
	if (kind >= LND_TP_ADDR_ERROR && kind <= LND_TP_CONNECT_ERROR)
		ev->status = cm->status < -1 ? cm->status : -EIO; /* -1 is a bare failure */
	if (kind == LND_TP_REJECTED)
		ev->code = reject_code(cm);
	else if (kind != LND_TP_ESTABLISHED)
		return false;
	host_attach(ep->base.host, ev, cm->param.conn.private_data,
		    cm->param.conn.private_data_len);
	return true;
}

bool verbs_read_cm(struct verbs *verbs)
{
	bool has_data = false;

	for (int i = 0; i < CM_BUDGET && !has_data && host_room(&verbs->host); i++) {
		const struct verbs_party *party;
		struct rdma_cm_event *cm;

		if (rdma_get_cm_event(verbs->channel, &cm))
			return true;
		party = cm->id->context;
		if (cm->event == RDMA_CM_EVENT_CONNECT_REQUEST) {
			on_request(verbs, cm);
			has_data = true;
		} else if (cm->event == RDMA_CM_EVENT_DEVICE_REMOVAL) {
			host_rail_removed(&party->rail->base);
		} else if (cm->event == RDMA_CM_EVENT_ADDR_CHANGE) {
			host_rail_moved(&party->rail->base);
		} else if (party->ep) {
			has_data = on_ep_event(party->ep, cm);
		}
		rdma_ack_cm_event(cm);
	}
	return false;
}
