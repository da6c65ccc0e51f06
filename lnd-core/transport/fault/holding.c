// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * Posts and completions that a fault holds back, and queue pairs that it breaks.
 *
 * Only a disconnect flushes the wrapped endpoint and ends a peer's WRITEs. So
 * breaking one disconnects it, and keeps its events until it has drained. They
 * then go out in the order that a failed queue pair would give. Messages that were
 * held are among them, since their senders were told that they had arrived.
 */
#include "injector.h"

#include <stdlib.h>
#include <string.h>

#define LONG_ACK 19 /* 2.1 s */
/* The defaults of probe_ms and silence_ms. */
#define PEERS_PATIENCE (890 * LND_MSEC)

void fault_tell(struct injector *in, struct fault_ep *ep, struct lnd_tp_event event)
{
	event.owner = ep->req.owner;
	event.injected = true;
	fault_push(&in->queue, ep, &event, false);
}

static void complete(struct injector *in, struct fault_ep *ep, enum lnd_tp_kind kind, void *tag,
		     int status)
{
	fault_tell(in, ep, (struct lnd_tp_event){ .kind = kind, .tag = tag, .status = status });
}

void fault_break(struct injector *in, struct fault_ep *ep, int status)
{
	ep->broken = true;
	ep->broken_status = status;
	INNER(in, disconnect, ep->inner);
}

/* Something has gone into a blackhole: a device would now count its retries. */
static void start_retries(struct injector *in, struct fault_ep *ep)
{
	uint64_t each = 4096ULL << (ep->req.ack_timeout ? ep->req.ack_timeout : LONG_ACK);

	if (!ep->gives_up)
		ep->gives_up = INNER(in, now) + each * (ep->req.retry_count + 1U);
	fault_wake_at(in, ep->gives_up);
}

static bool has_open_rail(struct injector *in)
{
	struct fault_ep *ep;

	TAILQ_FOREACH(ep, &in->eps, link)
	if (ep->connected && !ep->broken && !fault_on(in, LND_FAULT_BLACKHOLE, ep))
		return true;
	return false;
}

/* The peer's device still gets its ACKs, so end the connection when its node would have. */
static void start_peers_wait(struct injector *in, struct fault_ep *ep)
{
	if (ep->req.ack_timeout && !ep->peer_gives_up) {
		ep->peer_gives_up = INNER(in, now) + PEERS_PATIENCE;
		fault_wake_at(in, ep->peer_gives_up);
	}
	start_retries(in, ep);
}

static bool is_given_up(struct injector *in, struct fault_ep *ep)
{
	uint64_t now = INNER(in, now);

	if (ep->peer_gives_up > now)
		fault_wake_at(in, ep->peer_gives_up);
	else if (ep->peer_gives_up && has_open_rail(in))
		return true;
	return ep->gives_up && ep->gives_up <= now;
}

bool fault_holds_dial(struct injector *in, const struct fault_ep *ep)
{
	return fault_on(in, LND_FAULT_HOLD_CONNECT, ep) || fault_on(in, LND_FAULT_BLACKHOLE, ep);
}

static bool is_of_send_queue(const struct lnd_tp_event *event)
{
	return event->kind == LND_TP_SENT || event->kind == LND_TP_REVOKED;
}

static bool holds_event(struct injector *in, struct fault_ep *ep, const struct lnd_tp_event *event)
{
	if (is_of_send_queue(event))
		return fault_on(in, LND_FAULT_HOLD_COMPLETIONS, ep);
	if (event->kind != LND_TP_RECEIVED && event->kind != LND_TP_DISCONNECTED)
		return false;
	if (fault_on(in, LND_FAULT_BLACKHOLE, ep)) {
		start_peers_wait(in, ep);
		return true;
	}
	return ep->holds_messages && event->kind == LND_TP_RECEIVED;
}

/* Queue the held events that no fault holds, or of a broken endpoint those of one queue. */
static void release_events(struct injector *in, struct fault_ep *ep, bool of_send_queue)
{
	struct fault_event *held = STAILQ_FIRST(&ep->held), *next;

	STAILQ_INIT(&ep->held);
	for (; held; held = next) {
		bool stays = ep->broken ? is_of_send_queue(&held->event) != of_send_queue :
					  holds_event(in, ep, &held->event);
		struct fault_events *list = stays ? &ep->held : &in->queue;

		next = STAILQ_NEXT(held, link);
		held->event.injected |= ep->broken;
		STAILQ_INSERT_TAIL(list, held, link);
	}
}

static void flush_broken(struct injector *in, struct fault_ep *ep)
{
	struct fault_post *post;

	release_events(in, ep, true);
	while ((post = STAILQ_FIRST(&ep->posts))) {
		STAILQ_REMOVE_HEAD(&ep->posts, link);
		complete(in, ep, post->key ? LND_TP_REVOKED : LND_TP_SENT, post->send.tag,
			 ep->broken_status);
		ep->broken_status = -ECANCELED;
		free(post);
	}
	release_events(in, ep, false);
	if (ep->spare.buffer)
		complete(in, ep, LND_TP_RECEIVED, ep->spare.tag, -ECANCELED);
	ep->spare.buffer = NULL;
	if (ep->closing && !ep->drained) {
		ep->drained = true;
		fault_tell(in, ep, (struct lnd_tp_event){ .kind = LND_TP_DRAINED });
	}
}

static int pass_post(struct injector *in, struct fault_ep *ep, const struct fault_post *post)
{
	int err;

	if (!post->key)
		return post->send.msg ? INNER(in, send, ep->inner, &post->send) :
					INNER(in, probe, ep->inner, post->send.tag);
	err = INNER(in, revoke, ep->inner, post->key, post->send.tag);
	if (!err)
		complete(in, ep, LND_TP_REVOKED, post->send.tag, 0);
	return err == -EINPROGRESS ? 0 : err;
}

static void release_posts(struct injector *in, struct fault_ep *ep)
{
	struct fault_post *post;

	while ((post = STAILQ_FIRST(&ep->posts))) {
		if (fault_on(in, LND_FAULT_BLACKHOLE, ep)) {
			start_retries(in, ep);
			return;
		}
		if (post->due > INNER(in, now)) {
			fault_wake_at(in, post->due);
			return;
		}
		if (pass_post(in, ep, post)) {
			fault_break(in, ep, -EIO);
			return;
		}
		STAILQ_REMOVE_HEAD(&ep->posts, link);
		free(post);
	}
}

static void release_dial(struct injector *in, struct fault_ep *ep)
{
	int err = INNER(in, connect, ep->inner, ep->peer, ep->dial, ep->dial_len);

	ep->dial_held = false;
	if (err)
		fault_tell(in, ep,
			   (struct lnd_tp_event){ .kind = LND_TP_ADDR_ERROR, .status = err });
}

void fault_settle(struct injector *in, struct fault_ep *ep)
{
	if (ep->broken && ep->inner_drained)
		flush_broken(in, ep);
	if (ep->broken || ep->closing)
		return;
	if (!fault_on(in, LND_FAULT_BLACKHOLE, ep)) {
		ep->gives_up = 0;
		ep->peer_gives_up = 0;
	} else if (is_given_up(in, ep)) {
		fault_break(in, ep, -ETIMEDOUT);
		return;
	}
	if (ep->dial_held && !fault_holds_dial(in, ep))
		release_dial(in, ep);
	if (!fault_on(in, LND_FAULT_WITHHOLD_CREDITS, ep)) {
		ep->holds_messages = false;
		fault_return_credits(in, ep);
	}
	release_events(in, ep, false);
	release_posts(in, ep);
}

static struct fault_receive *receive_at(struct fault_ep *ep, uint32_t index)
{
	index += ep->first_receive;
	return &ep->receives[index < ep->req.recv_slots ? index : index - ep->req.recv_slots];
}

/* The buffer that was posted with @tag, which is nearly always the oldest. */
static void *take_receive(struct fault_ep *ep, const void *tag)
{
	for (uint32_t i = 0; i < ep->receive_count; i++) {
		struct fault_receive *receive = receive_at(ep, i);
		void *buffer = receive->buffer;

		if (receive->tag != tag)
			continue;
		*receive = *receive_at(ep, 0);
		ep->first_receive = receive_at(ep, 1) - ep->receives;
		ep->receive_count--;
		return buffer;
	}
	return NULL;
}

static void see_event(struct injector *in, struct fault_ep *ep, struct lnd_tp_event *event)
{
	if (event->kind == LND_TP_RECEIVED) {
		struct lnd_msg *msg = take_receive(ep, event->tag);

		if (!in->faults || !msg || event->status || event->len < LND_HEADER_LEN)
			return;
		fault_see_message(in, ep, msg, event->len, LND_DIR_RECEIVED);
		if (in->active && !ep->closing && fault_tamper(in, ep, msg))
			event->injected = true;
	} else if (event->kind == LND_TP_ESTABLISHED) {
		ep->connected = true;
		fault_occasion(in, UPON_ESTABLISHED, LND_DIR_RECEIVED, ep->rail, ep->peer);
	} else if (event->kind == LND_TP_REJECTED) {
		fault_translate_reject(event);
	} else if (event->kind == LND_TP_DRAINED) {
		ep->inner_drained = true;
		ep->drained = !ep->broken;
	}
}

bool fault_filter_ep(struct injector *in, struct fault_ep *ep, struct lnd_tp_event *event)
{
	bool is_completion = event->kind <= LND_TP_REVOKED;

	if (ep->swallowed)
		return false;
	event->owner = ep->req.owner;
	see_event(in, ep, event);
	if (unlikely(ep->broken)) {
		if (is_completion)
			fault_push(&ep->held, ep, event, false);
		fault_settle(in, ep);
		return false;
	}
	if (likely(!in->active) || ep->closing || !holds_event(in, ep, event))
		return true;
	if (is_of_send_queue(event))
		fault_count_hit(in, LND_FAULT_HOLD_COMPLETIONS, ep->rail, ep->peer);
	fault_push(&ep->held, ep, event, true);
	return false;
}

int fault_recv(struct lnd_transport *tp, struct lnd_ep *handle, void *buffer, size_t len,
	       struct lnd_mr *mr, void *tag)
{
	struct injector *in = injector_of(tp);
	struct fault_ep *ep = (struct fault_ep *)handle;
	struct fault_receive receive = { .tag = tag, .buffer = buffer };
	int err;

	if (unlikely(ep->broken)) {
		fault_push(&ep->held, ep,
			   &(struct lnd_tp_event){ .kind = LND_TP_RECEIVED,
						   .status = -ECANCELED,
						   .owner = ep->req.owner,
						   .tag = tag },
			   false);
		fault_settle(in, ep);
		return 0;
	}
	if (unlikely(ep->withheld && !ep->spare.buffer && len >= LND_HEADER_LEN)) {
		ep->spare = receive;
		fault_wake_at(in, 0);
		return 0;
	}
	err = INNER(in, recv, ep->inner, buffer, len, mr, tag);
	if (!err && ep->receive_count < ep->req.recv_slots)
		*receive_at(ep, ep->receive_count++) = receive;
	return err;
}

static bool must_queue(struct injector *in, const struct fault_ep *ep)
{
	return unlikely(ep->broken || !STAILQ_EMPTY(&ep->posts) ||
			fault_on(in, LND_FAULT_BLACKHOLE, ep));
}

static int hold_post(struct injector *in, struct fault_ep *ep, const struct lnd_send *send,
		     struct lnd_key *key, uint64_t delay)
{
	size_t write_bytes = send->write_count * sizeof(send->writes[0]);
	struct fault_post *post = malloc(sizeof(*post) + write_bytes);
	uint64_t now = INNER(in, now);

	if (!post)
		return -ENOMEM;
	post->due = now + MIN(delay, LND_NEVER - now);
	post->key = key;
	post->send = *send;
	post->send.writes = write_bytes ? memcpy(post->writes, send->writes, write_bytes) : NULL;
	STAILQ_INSERT_TAIL(&ep->posts, post, link);
	if (ep->broken)
		fault_settle(in, ep);
	else if (fault_on(in, LND_FAULT_BLACKHOLE, ep))
		start_retries(in, ep);
	else
		fault_wake_at(in, STAILQ_FIRST(&ep->posts)->due);
	return 0;
}

int fault_send(struct lnd_transport *tp, struct lnd_ep *handle, const struct lnd_send *send)
{
	struct injector *in = injector_of(tp);
	struct fault_ep *ep = (struct fault_ep *)handle;
	struct fault *delay;

	if (unlikely(in->watching) && send->len >= LND_HEADER_LEN)
		fault_see_message(in, ep, send->msg, send->len, LND_DIR_SENT);
	delay = fault_on(in, LND_FAULT_DELAY, ep);
	if (delay || must_queue(in, ep))
		return hold_post(in, ep, send, NULL, delay ? delay->spec.delay_ns : 0);
	return INNER(in, send, ep->inner, send);
}

int fault_probe(struct lnd_transport *tp, struct lnd_ep *handle, void *tag)
{
	struct injector *in = injector_of(tp);
	struct fault_ep *ep = (struct fault_ep *)handle;

	if (must_queue(in, ep))
		return hold_post(in, ep, &(struct lnd_send){ .tag = tag }, NULL, 0);
	return INNER(in, probe, ep->inner, tag);
}

/* It keeps its place behind held sends, one of which may be what gives the key out. */
int fault_revoke(struct lnd_transport *tp, struct lnd_ep *handle, struct lnd_key *key, void *tag)
{
	struct injector *in = injector_of(tp);
	struct fault_ep *ep = (struct fault_ep *)handle;

	if (likely(!ep->broken && STAILQ_EMPTY(&ep->posts)))
		return INNER(in, revoke, ep->inner, key, tag);
	return hold_post(in, ep, &(struct lnd_send){ .tag = tag }, key, 0) ? -ENOMEM : -EINPROGRESS;
}
