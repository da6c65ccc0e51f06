// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* A queue pair as its node sees it: posts, slots and completions. */
#include "fabric.h"

#include <stdlib.h>
#include <string.h>

void sim_qp_init(struct sim_ep *ep)
{
	ep->qp = ++ep->host->sim->last_qp;
	ep->wire_timer.fire = sim_wire_arrives;
	ep->ack_timer.fire = sim_ack_arrives;
	TAILQ_INIT(&ep->keys);
}

void sim_qp_raise(struct sim_ep *ep, enum lnd_async_code code)
{
	struct sim_event *queued = sim_emit_ep(ep, LND_TP_EP_ASYNC);

	queued->event.code = code;
	queued->event.qp = ep->qp;
}

static struct sim_event *complete(struct sim_ep *ep, enum lnd_tp_kind kind, void *tag, int status)
{
	struct sim_event *queued = sim_emit_ep(ep, kind);

	ep->unpolled_completions++;
	queued->event.tag = tag;
	queued->event.status = status;
	return queued;
}

void sim_complete_receive(struct sim_ep *ep, int status, uint32_t len)
{
	struct sim_receive *receive = &ep->receives[ep->first_receive];

	if (++ep->first_receive == ep->req.recv_slots)
		ep->first_receive = 0;
	ep->receive_count--;
	sim_mr_release(receive->mr);
	if (!ep->drained)
		complete(ep, LND_TP_RECEIVED, receive->tag, status)->event.len = len;
}

void sim_complete_send(struct sim_ep *ep, int status)
{
	struct lnd_sim *sim = ep->host->sim;
	struct sim_work *work = ep->oldest;

	ep->oldest = work->next;
	if (ep->sending == work)
		ep->sending = work->next;
	if (!ep->drained)
		complete(ep, work->key ? LND_TP_REVOKED : LND_TP_SENT, work->send.tag, status)
			->send_slots = work->slots;
	if (work->key)
		sim_key_release(work->key);
	if (work->write_index < work->send.write_count)
		LIST_REMOVE(work, on_host);
	if (work->send.write_count > 1)
		free((void *)work->send.writes);
	sim_mr_release((struct sim_mr *)work->send.msg_mr);
	sim_mr_release((struct sim_mr *)work->send.write_mr);
	work->next = sim->spare_work;
	sim->spare_work = work;
}

void sim_qp_fail(struct sim_ep *ep, int status)
{
	ep->failed = true;
	sim_timer_cancel(ep->host->sim, &ep->wire_timer);
	sim_timer_cancel(ep->host->sim, &ep->ack_timer);
	for (; ep->oldest; status = -ECANCELED)
		sim_complete_send(ep, status);
	while (ep->receive_count)
		sim_complete_receive(ep, -ECANCELED, 0);
}

static bool may_post(struct sim_ep *ep)
{
	if (unlikely(ep->closing))
		sim_violation(ep->host, "something was posted after a disconnect");
	return !ep->closing;
}

bool sim_qp_take_slots(struct sim_ep *ep, uint32_t count)
{
	if (!may_post(ep))
		return false;
	if (unlikely(count > ep->req.send_slots - ep->send_slots)) {
		sim_violation(ep->host, "a send queue of %u slots overflowed", ep->req.send_slots);
		return false;
	}
	ep->send_slots += count;
	return true;
}

int sim_recv(struct lnd_transport *tp, struct lnd_ep *handle, void *buffer, size_t len,
	     struct lnd_mr *mr, void *tag)
{
	struct sim_ep *ep = (struct sim_ep *)handle;
	uint32_t last = ep->first_receive + ep->receive_count;

	(void)tp;
	if (!may_post(ep) || !sim_mr_covers(ep, mr, buffer, len, true))
		return -EINVAL;
	if (unlikely(ep->recv_slots == ep->req.recv_slots)) {
		sim_violation(ep->host, "a receive queue of %u slots overflowed", ep->recv_slots);
		return -ENOMEM;
	}
	if (last >= ep->req.recv_slots)
		last -= ep->req.recv_slots;
	ep->receives[last] = (struct sim_receive){ buffer, tag, (struct sim_mr *)mr, len };
	ep->receives[last].mr->users++;
	ep->receive_count++;
	ep->recv_slots++;
	if (ep->failed)
		sim_complete_receive(ep, -ECANCELED, 0);
	return 0;
}

/* Takes @slots. Returns NULL if it cannot. */
static struct sim_work *work_new(struct sim_ep *ep, enum sim_work_kind kind, uint32_t slots)
{
	struct lnd_sim *sim = ep->host->sim;
	struct sim_work *work;

	if (unlikely(!ep->ready && !ep->failed)) {
		sim_violation(ep->host, "something was sent before its connection was made");
		return NULL;
	}
	if (!sim->spare_work)
		sim->spare_work = calloc(1, sizeof(*work));
	work = sim->spare_work;
	if (!work || !sim_qp_take_slots(ep, slots))
		return NULL;
	sim->spare_work = work->next;
	work->next = NULL;
	work->kind = kind;
	work->key = NULL;
	work->slots = slots;
	work->write_index = 0;
	work->write_offset = 0;
	work->posted = sim->now;
	return work;
}

static void enqueue(struct sim_ep *ep, struct sim_work *work)
{
	struct sim_host *host = ep->host;

	if (ep->oldest)
		ep->newest->next = work;
	else
		ep->oldest = work;
	ep->newest = work;
	if (!ep->sending)
		ep->sending = work;
	if (ep->failed) {
		sim_complete_send(ep, -ECANCELED);
	} else if (!ep->unflushed) {
		ep->unflushed = true;
		TAILQ_INSERT_TAIL(&host->unflushed, ep, on_unflushed);
	}
}

void sim_flush(struct lnd_transport *tp)
{
	struct sim_host *host = sim_host_of(tp);

	for (struct sim_ep *ep = TAILQ_FIRST(&host->unflushed); ep;
	     ep = TAILQ_NEXT(ep, on_unflushed)) {
		ep->unflushed = false;
		sim_follow_up(ep);
		sim_transmit(ep, host->sim->now);
	}
	TAILQ_INIT(&host->unflushed);
}

static bool send_is_registered(struct sim_ep *ep, const struct lnd_send *send)
{
	for (uint32_t i = 0; i < send->write_count; i++)
		if (!sim_mr_covers(ep, send->write_mr, send->writes[i].from, send->writes[i].len,
				   false))
			return false;
	return sim_mr_covers(ep, send->msg_mr, send->msg, send->len, false);
}

int sim_send(struct lnd_transport *tp, struct lnd_ep *handle, const struct lnd_send *send)
{
	struct sim_ep *ep = (struct sim_ep *)handle;
	struct lnd_write *writes = NULL;
	struct sim_work *work;

	if (!send_is_registered(ep, send))
		return -EINVAL;
	if (send->write_count > 1 && !(writes = malloc(send->write_count * sizeof(*writes))))
		return -ENOMEM;
	work = work_new(ep, WORK_SEND, send->write_count + 1);
	if (!work) {
		free(writes);
		return -ENOMEM;
	}
	work->slots += ep->expose_slots;
	ep->expose_slots = 0;
	work->send = *send;
	((struct sim_mr *)send->msg_mr)->users++;
	if (send->write_count) {
		work->send.writes = memcpy(writes ? writes : &work->only_write, send->writes,
					   send->write_count * sizeof(*writes));
		((struct sim_mr *)send->write_mr)->users++;
		LIST_INSERT_HEAD(&sim_host_of(tp)->writing, work, on_host);
	} else {
		work->send.write_mr = NULL;
	}
	enqueue(ep, work);
	return 0;
}

int sim_probe(struct lnd_transport *tp, struct lnd_ep *handle, void *tag)
{
	struct sim_ep *ep = (struct sim_ep *)handle;
	struct sim_work *work = work_new(ep, WORK_PROBE, 1);

	(void)tp;
	if (!work)
		return -ENOMEM;
	work->send = (struct lnd_send){ .tag = tag };
	enqueue(ep, work);
	return 0;
}

int sim_revoke(struct lnd_transport *tp, struct lnd_ep *handle, struct lnd_key *key_handle,
	       void *tag)
{
	struct sim_ep *ep = (struct sim_ep *)handle;
	struct sim_key *key = (struct sim_key *)key_handle;
	struct sim_work *work;

	if (key->ep != ep || key->revoking) {
		sim_violation(sim_host_of(tp), "a key was revoked that is not exposed there");
		return -EINVAL;
	}
	if (!ep->port->device->windows) {
		sim_key_unbind(key);
		key->exposed = false;
		return 0;
	}
	work = work_new(ep, WORK_REVOKE, 1);
	if (!work)
		return -ENOMEM;
	work->send = (struct lnd_send){ .tag = tag };
	work->key = key;
	key->revoking = true;
	enqueue(ep, work);
	return -EINPROGRESS;
}

int sim_pause(struct lnd_transport *tp, struct lnd_ep *handle, bool paused)
{
	struct lnd_sim *sim = sim_host_of(tp)->sim;
	struct sim_ep *ep = (struct sim_ep *)handle;

	if (!ep->ready || ep->failed)
		return -EINVAL;
	if (sim->adapter->no_sqd)
		return -EOPNOTSUPP;
	ep->paused = paused;
	ep->owes_sq_drained = paused;
	sim_transmit(ep, sim->now);
	return 0;
}
