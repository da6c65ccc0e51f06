// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Endpoints, and the faults of connecting and disconnecting. */
#include "injector.h"

#include <stdlib.h>
#include <string.h>

#define MOST_SWALLOWED 256

/* Returns whether it was hit. */
static bool strike_ep(struct injector *in, const struct fault *fault, struct fault_ep *ep)
{
	enum lnd_fault_kind kind = fault->spec.kind;

	if (kind == LND_FAULT_CM_EVENT) {
		bool is_error =
			fault->value >= LND_TP_ADDR_ERROR && fault->value <= LND_TP_CONNECT_ERROR;

		fault_tell(in, ep,
			   (struct lnd_tp_event){
				   .kind = fault->value,
				   .status = is_error ? -ETIMEDOUT : 0,
				   .code = fault->value == LND_TP_REJECTED ? LND_CM_CONSUMER : 0 });
		return true;
	}
	if (!ep->connected || ep->closing || ep->broken)
		return false;
	if (kind == LND_FAULT_DISCONNECT) {
		fault_tell(in, ep, (struct lnd_tp_event){ .kind = LND_TP_DISCONNECTED });
	} else if (kind == LND_FAULT_QP_ERROR || kind == LND_FAULT_CQ_ERROR) {
		fault_tell(in, ep,
			   (struct lnd_tp_event){ .kind = LND_TP_EP_ASYNC,
						  .code = kind == LND_FAULT_QP_ERROR ?
								  LND_ASYNC_QP_FATAL :
								  LND_ASYNC_CQ_ERR });
		fault_break(in, ep, -ECANCELED);
	} else {
		return false;
	}
	return true;
}

void fault_strike_eps(struct injector *in, struct fault *fault)
{
	for (struct fault_ep *ep = TAILQ_FIRST(&in->eps); ep; ep = TAILQ_NEXT(ep, link))
		if (!ep->swallowed && !ep->drained && fault_covers(in, fault, ep->rail, ep->peer))
			fault->hits += strike_ep(in, fault, ep);
}

static int ep_new(struct injector *in, struct fault_rail *rail, struct lnd_request *request,
		  const struct lnd_ep_req *req, struct fault_ep **out)
{
	struct fault_ep *ep = calloc(1, sizeof(*ep) + req->recv_slots * sizeof(ep->receives[0]));
	struct lnd_ep_req ours = *req;
	int err;

	if (!ep)
		return -ENOMEM;
	ours.owner = ep;
	err = INNER(in, ep_open, rail->inner, request, &ours, &ep->inner);
	if (err) {
		free(ep);
		return err;
	}
	ep->rail = rail;
	ep->req = *req;
	STAILQ_INIT(&ep->posts);
	STAILQ_INIT(&ep->held);
	TAILQ_INSERT_TAIL(&in->eps, ep, link);
	*out = ep;
	return 0;
}

/* A request cannot be left unanswered, but an endpoint can be left unaccepted. */
static void swallow(struct injector *in, struct fault_rail *rail, struct lnd_request *request,
		    lnd_nid_t peer)
{
	const struct lnd_ep_req least = { .send_slots = 1, .recv_slots = 1, .tos = -1 };
	struct fault_ep *ep;

	if (in->swallowed == MOST_SWALLOWED || ep_new(in, rail, request, &least, &ep)) {
		INNER(in, reject, request, NULL, 0);
		return;
	}
	ep->peer = peer;
	ep->swallowed = true;
	in->swallowed++;
}

bool fault_filter_request(struct injector *in, struct fault_rail *rail, struct lnd_tp_event *event)
{
	lnd_nid_t peer = lnd_nid_make(lnd_nid_net(rail->nid), event->peer_addr);
	struct fault *fault;

	fault_occasion(in, UPON_REQUEST, LND_DIR_RECEIVED, rail, peer);
	if (fault_find(in, LND_FAULT_BLACKHOLE, rail, peer)) {
		swallow(in, rail, event->request, peer);
		return false;
	}
	fault = fault_find(in, LND_FAULT_REJECT, rail, peer);
	if (fault) {
		struct lnd_reject reject =
			fault_forge_reject(fault->value, event->data, event->len);

		INNER(in, reject, event->request, &reject, sizeof(reject));
		fault_note_reject(in, rail, peer, &reject);
		return false;
	}
	fault_count_hit(in, LND_FAULT_SLOW_START, rail, peer);
	in->requests[in->request_count].request = event->request;
	in->requests[in->request_count++].peer = peer;
	return true;
}

int fault_ep_open(struct lnd_transport *tp, struct lnd_rail *handle, struct lnd_request *request,
		  const struct lnd_ep_req *req, struct lnd_ep **out)
{
	struct injector *in = injector_of(tp);
	struct fault_rail *rail = (struct fault_rail *)handle;
	struct fault *small = fault_find(in, LND_FAULT_SMALL_DEVICE, rail, 0);
	struct fault_ep *ep;
	int err;

	fault_count_hit(in, LND_FAULT_SMALL_DEVICE, rail, 0);
	if (small && MAX(req->send_slots, req->recv_slots) > small->value)
		return -E2BIG;
	err = ep_new(in, rail, request, req, &ep);
	if (err)
		return err;
	for (uint32_t i = 0; i < in->request_count; i++)
		if (in->requests[i].request == request)
			ep->peer = in->requests[i].peer;
	*out = (struct lnd_ep *)ep;
	return 0;
}

int fault_connect(struct lnd_transport *tp, struct lnd_ep *handle, lnd_nid_t peer, const void *data,
		  size_t len)
{
	struct injector *in = injector_of(tp);
	struct fault_ep *ep = (struct fault_ep *)handle;

	ep->peer = peer;
	fault_occasion(in, UPON_CONNECT, LND_DIR_SENT, ep->rail, peer);
	if (len > sizeof(ep->dial) || !fault_holds_dial(in, ep))
		return INNER(in, connect, ep->inner, peer, data, len);
	if (len)
		memcpy(ep->dial, data, len);
	ep->dial_len = len;
	ep->dial_held = true;
	fault_count_hit(in, LND_FAULT_HOLD_CONNECT, ep->rail, peer);
	return 0;
}

int fault_accept(struct lnd_transport *tp, struct lnd_ep *handle, const void *data, size_t len)
{
	struct fault_ep *ep = (struct fault_ep *)handle;
	int err = INNER(injector_of(tp), accept, ep->inner, data, len);

	ep->connected = err == 0;
	return err;
}

void fault_disconnect(struct lnd_transport *tp, struct lnd_ep *handle)
{
	struct injector *in = injector_of(tp);
	struct fault_ep *ep = (struct fault_ep *)handle;

	ep->closing = true;
	ep->dial_held = false;
	if (ep->broken)
		fault_settle(in, ep);
	else if (!STAILQ_EMPTY(&ep->posts) || !STAILQ_EMPTY(&ep->held) || ep->spare.buffer)
		fault_break(in, ep, -ECANCELED);
	else
		INNER(in, disconnect, ep->inner);
}

void fault_ep_destroy(struct lnd_transport *tp, struct lnd_ep *handle)
{
	struct injector *in = injector_of(tp);
	struct fault_ep *ep = (struct fault_ep *)handle;

	INNER(in, ep_destroy, ep->inner);
	for (struct fault_post *post = STAILQ_FIRST(&ep->posts), *next; post; post = next) {
		next = STAILQ_NEXT(post, link);
		free(post);
	}
	fault_free_events(&ep->held);
	fault_drop_events(in, ep);
	in->swallowed -= ep->swallowed;
	TAILQ_REMOVE(&in->eps, ep, link);
	free(ep);
}
