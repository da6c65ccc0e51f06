// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Endpoints and the connection manager, with the IB CM's sizes, retries and reject codes. */
#include "fabric.h"

#include <lnd/wire.h>
#include <stdlib.h>
#include <string.h>

#define REQUEST_BYTES 56
#define REPLY_BYTES   196
#define REJECT_BYTES  148

#define RESOLVE_TIME   (10 * LND_USEC)
#define RESOLVE_TRIES  3
#define CM_TRIES       16
#define CM_TIMEOUT     (4096ULL << 20)
#define CM_GAVE_UP     4 /* the reject code for a request that was abandoned */
#define DRAIN_TIME     LND_USEC
#define MOST_LATE      (200 * LND_USEC)
#define PRIVILEGED     1023
#define FIRST_ANY_PORT 32768

/* A CM message on its way, or with no @from an event that its own host is slow to report. */
struct sim_packet {
	struct sim_timer timer;
	LIST_ENTRY(sim_packet) on_ep;
	struct sim_ep *to;
	struct sim_port *from;
	struct lnd_tp_event event;
	uint8_t data[REPLY_BYTES];
};

static void packet_arrives(struct sim_timer *timer);

static void post_packet(struct sim_ep *to, struct sim_port *from, const struct lnd_tp_event *event,
			uint64_t delay)
{
	struct lnd_sim *sim = to->host->sim;
	struct sim_packet *packet = calloc(1, sizeof(*packet));

	if (!packet)
		return; /* lost, as any packet may be */
	packet->timer.fire = packet_arrives;
	packet->to = to;
	packet->from = from;
	packet->event = *event;
	if (event->data)
		memcpy(packet->data, event->data, event->len);
	packet->event.data = packet->data;
	LIST_INSERT_HEAD(&to->inbound, packet, on_ep);
	sim_timer_set(sim, &packet->timer, sim->now + delay);
}

static void send_packet(struct sim_ep *to, struct sim_port *from, const struct lnd_tp_event *event)
{
	post_packet(to, from, event, to->host->sim->opts.latency_ns);
}

static void send_reject(struct sim_ep *to, struct sim_port *from, uint32_t code, const void *data,
			size_t len)
{
	uint8_t padded[REJECT_BYTES] = { 0 };

	if (len)
		memcpy(padded, data, MIN(len, sizeof(padded)));
	send_packet(to, from,
		    &(struct lnd_tp_event){ .kind = LND_TP_REJECTED,
					    .code = code,
					    .data = padded,
					    .len = sizeof(padded) });
}

static void report_now(struct sim_ep *ep, const struct lnd_tp_event *event)
{
	struct sim_event *queued;

	if (ep->drained)
		return;
	queued = sim_emit_ep(ep, event->kind);
	queued->event.status = event->status;
	queued->event.code = event->code;
	if (event->len)
		sim_attach_data(ep->host, queued, event->data, event->len);
}

static void report(struct sim_ep *ep, const struct lnd_tp_event *event)
{
	struct lnd_sim *sim = ep->host->sim;
	uint64_t late = sim_lateness(sim, MOST_LATE), again = sim_lateness(sim, MOST_LATE);

	if (late)
		post_packet(ep, NULL, event, late);
	else
		report_now(ep, event);
	if (again)
		post_packet(ep, NULL, event, late + again);
}

static void enter(struct sim_ep *ep, enum sim_cm_state state)
{
	ep->state = state;
	ep->cm_tries = 0;
	sim_timer_cancel(ep->host->sim, &ep->cm_timer);
}

static void give_up(struct sim_ep *ep, enum lnd_tp_kind kind, int status)
{
	enter(ep, CM_OVER);
	report(ep, &(struct lnd_tp_event){ .kind = kind, .status = status });
}

void sim_cm_heard(struct sim_ep *ep)
{
	if (ep->state != CM_REPLYING)
		return;
	enter(ep, CM_CONNECTED);
	report(ep, &(struct lnd_tp_event){ .kind = LND_TP_ESTABLISHED });
}

/* A reply, at a dialler. One that is repeated is confirmed again. */
static void take_reply(struct sim_ep *ep, const struct lnd_tp_event *event)
{
	if (ep->state == CM_REQUESTING) {
		enter(ep, CM_CONNECTED);
		ep->ready = true;
		report(ep, event);
	}
	if (ep->state == CM_CONNECTED && ep->peer)
		send_packet(ep->peer, ep->port,
			    &(struct lnd_tp_event){ .kind = LND_TP_ESTABLISHED });
}

static void take_packet(struct sim_ep *ep, const struct lnd_tp_event *event)
{
	if (ep->state == CM_OVER)
		return;
	if (event->kind != LND_TP_ESTABLISHED) {
		enter(ep, CM_OVER);
		report(ep, event);
	} else if (ep->dialled) {
		take_reply(ep, event);
	} else {
		sim_cm_heard(ep);
	}
}

static void packet_arrives(struct sim_timer *timer)
{
	struct sim_packet *packet = OWNER(timer, struct sim_packet, timer);
	struct sim_ep *ep = packet->to;

	LIST_REMOVE(packet, on_ep);
	if (!packet->from)
		report_now(ep, &packet->event);
	else if (sim_carry(ep->host->sim, packet->from, ep->port, 0))
		take_packet(ep, &packet->event);
	free(packet);
}

static struct sim_rail *find_listener(struct sim_port *port, uint16_t service)
{
	struct sim_rail *rail = LIST_FIRST(&port->rails);

	while (rail && !(rail->listening && rail->service == service))
		rail = LIST_NEXT(rail, on_port);
	return rail;
}

static void request_arrives(struct sim_ep *ep)
{
	struct sim_rail *listener = find_listener(ep->far_port, ep->rail->service);
	struct sim_request *request;
	struct sim_event *queued;

	if (ep->request || ep->peer)
		return; /* a repeat of one that is in hand */
	if (!listener) {
		send_reject(ep, ep->far_port, LND_CM_NO_LISTENER, NULL, 0);
		return;
	}
	request = calloc(1, sizeof(*request));
	if (!request)
		return;
	request->rail = listener;
	request->from = ep->port;
	request->dialler = ep;
	ep->request = request;
	LIST_INSERT_HEAD(&listener->requests, request, on_rail);
	queued = sim_emit(listener->host, LND_TP_REQUEST, listener, listener->owner);
	queued->event.request = (struct lnd_request *)request;
	queued->event.peer_addr = ep->port->addr;
	queued->event.peer_port =
		ep->req.privileged_port ? PRIVILEGED : FIRST_ANY_PORT + ep->qp % FIRST_ANY_PORT;
	sim_attach_data(listener->host, queued, ep->private_data, REQUEST_BYTES);
}

/* Silent loss does not stop this: neighbours are cached, or found outside the RDMA path. */
static void resolve(struct sim_ep *ep)
{
	struct lnd_sim *sim = ep->host->sim;

	ep->far_port = sim_port_find(sim, lnd_nid_addr(ep->dialled));
	if (!sim_port_is_up(ep->port)) {
		give_up(ep, LND_TP_ADDR_ERROR, -ENETUNREACH);
	} else if (ep->far_port && sim_port_is_up(ep->far_port)) {
		enter(ep, CM_REQUESTING);
		sim_timer_set(sim, &ep->cm_timer, sim->now + sim->opts.latency_ns);
	} else if (ep->cm_tries++ < RESOLVE_TRIES) {
		sim_timer_set(sim, &ep->cm_timer, sim->now + LND_SEC);
	} else {
		give_up(ep, LND_TP_ADDR_ERROR, -EHOSTUNREACH);
	}
}

static void send_reply(struct sim_ep *ep)
{
	if (ep->peer && ep->peer->state != CM_OVER)
		send_packet(ep->peer, ep->port,
			    &(struct lnd_tp_event){ .kind = LND_TP_ESTABLISHED,
						    .data = ep->private_data,
						    .len = REPLY_BYTES });
	else
		send_reject(ep, ep->far_port, CM_GAVE_UP, NULL, 0);
}

static void cm_tick(struct sim_timer *timer)
{
	struct sim_ep *ep = OWNER(timer, struct sim_ep, cm_timer);
	struct lnd_sim *sim = ep->host->sim;

	if (ep->state == CM_RESOLVING) {
		resolve(ep);
		return;
	}
	if (ep->cm_tries++ == CM_TRIES) {
		give_up(ep, LND_TP_UNREACHABLE, -ETIMEDOUT);
		return;
	}
	if (ep->state == CM_REPLYING)
		send_reply(ep);
	else if (sim_carry(sim, ep->port, ep->far_port, 0))
		request_arrives(ep);
	sim_timer_set(sim, timer, sim->now + CM_TIMEOUT);
}

/* Stop connecting, and tell the peer once: if that is lost, it is left half open. */
static void hang_up(struct sim_ep *ep)
{
	if (ep->request)
		ep->request->dialler = NULL;
	ep->request = NULL;
	if (ep->peer && ep->ready && ep->peer->ready)
		send_packet(ep->peer, ep->port,
			    &(struct lnd_tp_event){ .kind = LND_TP_DISCONNECTED });
	else if (ep->peer)
		send_reject(ep->peer, ep->port, ep->dialled ? CM_GAVE_UP : LND_CM_CONSUMER, NULL,
			    0);
	enter(ep, CM_OVER);
}

static void drain(struct sim_timer *timer)
{
	static const enum lnd_tp_kind strays[] = { LND_TP_DISCONNECTED, LND_TP_TIMEWAIT_EXIT,
						   LND_TP_UNREACHABLE, LND_TP_CONNECT_ERROR };
	struct sim_ep *ep = OWNER(timer, struct sim_ep, drain_timer);
	struct lnd_sim *sim = ep->host->sim;

	hang_up(ep);
	sim_qp_fail(ep, -ECANCELED);
	if (sim_disorder(sim))
		sim_emit_ep(ep, strays[dice_roll(&sim->dice) % COUNT(strays)])->event.status =
			-ETIMEDOUT;
	sim_emit_ep(ep, LND_TP_DRAINED);
	ep->drained = true;
}

static void request_free(struct sim_request *request)
{
	request->rail->host->unanswered -= request->polled;
	if (request->dialler)
		request->dialler->request = NULL;
	LIST_REMOVE(request, on_rail);
	free(request);
}

int sim_ep_open(struct lnd_transport *tp, struct lnd_rail *rail_handle, struct lnd_request *asked,
		const struct lnd_ep_req *req, struct lnd_ep **out)
{
	struct sim_rail *rail = (struct sim_rail *)rail_handle;
	struct sim_request *request = (struct sim_request *)asked;
	struct sim_device *device = rail->port->device;
	struct sim_ep *ep;

	if (device->absent)
		return -ENODEV;
	if (MAX(req->send_slots, req->recv_slots) >
	    (device->max_slots ? device->max_slots : SIM_MAX_SLOTS))
		return -E2BIG;
	ep = calloc(1, sizeof(*ep) + req->recv_slots * sizeof(ep->receives[0]));
	if (!ep)
		return -ENOMEM;
	ep->host = sim_host_of(tp);
	ep->rail = rail;
	ep->port = rail->port;
	ep->req = *req;
	ep->cm_timer.fire = cm_tick;
	ep->drain_timer.fire = drain;
	sim_qp_init(ep);
	rail->eps++;
	ep->host->endpoints++;
	if (request) {
		ep->state = CM_ASKED;
		ep->far_port = request->from;
		ep->peer = request->dialler;
		if (ep->peer)
			ep->peer->peer = ep;
		request_free(request);
	}
	*out = (struct lnd_ep *)ep;
	return 0;
}

int sim_connect(struct lnd_transport *tp, struct lnd_ep *handle, lnd_nid_t peer, const void *data,
		size_t len)
{
	struct lnd_sim *sim = sim_host_of(tp)->sim;
	struct sim_ep *ep = (struct sim_ep *)handle;

	if (ep->state != CM_IDLE || ep->closing || len > REQUEST_BYTES)
		return -EINVAL;
	if (len)
		memcpy(ep->private_data, data, len);
	ep->dialled = peer;
	enter(ep, CM_RESOLVING);
	sim_timer_set(sim, &ep->cm_timer, sim->now + RESOLVE_TIME + sim_lateness(sim, MOST_LATE));
	return 0;
}

int sim_accept(struct lnd_transport *tp, struct lnd_ep *handle, const void *data, size_t len)
{
	struct lnd_sim *sim = sim_host_of(tp)->sim;
	struct sim_ep *ep = (struct sim_ep *)handle;

	if (ep->state != CM_ASKED || ep->closing || len > REPLY_BYTES)
		return -EINVAL;
	if (len)
		memcpy(ep->private_data, data, len);
	ep->ready = true;
	enter(ep, CM_REPLYING);
	send_reply(ep);
	sim_timer_set(sim, &ep->cm_timer, sim->now + CM_TIMEOUT);
	return 0;
}

void sim_reject(struct lnd_transport *tp, struct lnd_request *handle, const void *data, size_t len)
{
	struct sim_request *request = (struct sim_request *)handle;

	(void)tp;
	if (request->dialler)
		send_reject(request->dialler, request->rail->port, LND_CM_CONSUMER, data, len);
	request_free(request);
}

/* The queue pair works on until it has drained, so a peer's late WRITEs still land. */
void sim_disconnect(struct lnd_transport *tp, struct lnd_ep *handle)
{
	struct lnd_sim *sim = sim_host_of(tp)->sim;
	struct sim_ep *ep = (struct sim_ep *)handle;

	if (ep->closing) {
		sim_violation(ep->host, "an endpoint was disconnected twice");
		return;
	}
	ep->closing = true;
	sim_timer_set(sim, &ep->drain_timer, sim->now + DRAIN_TIME + sim_lateness(sim, MOST_LATE));
}

void sim_ep_destroy(struct lnd_transport *tp, struct lnd_ep *handle)
{
	struct sim_host *host = sim_host_of(tp);
	struct sim_ep *ep = (struct sim_ep *)handle;

	if (!ep->drained)
		hang_up(ep);
	ep->drained = true;
	sim_qp_fail(ep, -ECANCELED);
	sim_timer_cancel(host->sim, &ep->drain_timer);
	for (struct sim_packet *packet = LIST_FIRST(&ep->inbound), *next; packet; packet = next) {
		next = LIST_NEXT(packet, on_ep);
		sim_timer_cancel(host->sim, &packet->timer);
		free(packet);
	}
	while (!TAILQ_EMPTY(&ep->keys))
		sim_key_unbind(TAILQ_FIRST(&ep->keys));
	if (ep->unflushed)
		TAILQ_REMOVE(&host->unflushed, ep, on_unflushed);
	if (ep->unpolled)
		sim_drop_events(host, ep);
	if (ep->peer)
		ep->peer->peer = NULL;
	ep->rail->eps--;
	host->endpoints--;
	free(ep);
}
