// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * A reliable connection on the wire. Each queue pair has one piece in flight, so
 * those that share a port take turns. Bytes are read and written when they arrive.
 */
#include "fabric.h"

#include <string.h>

#define PIECE	     (8 * SIM_PACKET)
#define HEADER_BYTES 58 /* of each packet */
#define LONG_ACK     19 /* 2.1 s */
#define RNR_WAIT     (655 * LND_MSEC)
#define RNR_FOREVER  7
#define MOST_LATE    (50 * LND_USEC)

static uint64_t ack_timeout(const struct sim_ep *ep)
{
	const struct sim_adapter *adapter = ep->host->sim->adapter;
	uint8_t asked = ep->req.ack_timeout ? ep->req.ack_timeout : LONG_ACK;

	return 4096ULL << MAX(asked, adapter->least_ack_timeout) << adapter->waits_twice;
}

static bool is_writing(const struct sim_work *work)
{
	return work->write_index < work->send.write_count;
}

static bool is_begun(const struct sim_work *work)
{
	return work->write_index || work->write_offset;
}

/* A WRITE of several packets takes at least two pieces, so that a fault can find it half done. */
static uint32_t next_piece(const struct sim_work *work)
{
	uint32_t len;

	if (!is_writing(work))
		return work->send.len;
	len = work->send.writes[work->write_index].len;
	return MIN(len - work->write_offset, MIN(PIECE, MAX(SIM_PACKET, (len + 1) / 2)));
}

/* The work has done all that it does; it completes once @acked, and those before it, have come. */
static void await_ack(struct sim_ep *ep, uint64_t acked)
{
	struct sim_work *work = ep->sending;

	work->acked = acked;
	ep->sending = work->next;
	/* An ACK covers all before it, so this one makes up for any that was lost. */
	if (!ep->ack_timer.set || (ep->ack_tries && work->kind != WORK_REVOKE))
		sim_timer_set(ep->host->sim, &ep->ack_timer, acked);
}

static void check_sq_drained(struct sim_ep *ep)
{
	if (ep->owes_sq_drained && ep->oldest == ep->sending && !ep->wire_timer.set) {
		ep->owes_sq_drained = false;
		sim_qp_raise(ep, LND_ASYNC_SQ_DRAINED);
	}
}

static void occupy_ports(struct sim_ep *ep, uint64_t earliest)
{
	struct lnd_sim *sim = ep->host->sim;
	struct sim_port *from = ep->port, *to = ep->far_port;
	uint32_t bytes = ep->chunk + HEADER_BYTES * (ep->chunk / SIM_PACKET + 1);
	uint64_t start = MAX(MAX(earliest, ep->sending->posted), from->sending_until);

	from->sending_until = start + (uint64_t)(bytes * from->ns_per_byte);
	to->receiving_until = MAX(from->sending_until + sim->opts.latency_ns,
				  to->receiving_until + (uint64_t)(bytes * to->ns_per_byte));
	sim_timer_set(sim, &ep->wire_timer, to->receiving_until);
}

void sim_transmit(struct sim_ep *ep, uint64_t earliest)
{
	struct lnd_sim *sim = ep->host->sim;

	while (!ep->failed && !ep->wire_timer.set) {
		struct sim_work *work = ep->sending;

		if (!work || (ep->paused && !is_begun(work))) {
			check_sq_drained(ep);
			return;
		}
		if (work->kind != WORK_REVOKE) {
			ep->chunk = next_piece(work);
			occupy_ports(ep, earliest);
			return;
		}
		sim_key_unbind(work->key);
		work->key->exposed = false;
		await_ack(ep, sim->now + sim_lateness(sim, MOST_LATE));
	}
}

/* The piece's own send fails with @status; what arrived before it is complete. */
static void refuse(struct sim_ep *ep, int status)
{
	while (ep->oldest != ep->sending)
		sim_complete_send(ep, 0);
	sim_qp_fail(ep, status);
}

static void give_up(struct sim_timer *timer)
{
	sim_qp_fail(OWNER(timer, struct sim_ep, wire_timer), -ETIMEDOUT);
}

static void retransmit(struct sim_ep *ep, bool gap_seen)
{
	struct lnd_sim *sim = ep->host->sim;

	ep->chunk = next_piece(ep->sending);
	if (gap_seen) {
		sim_timer_set(sim, &ep->wire_timer, sim->now + 2 * sim->opts.latency_ns);
		return;
	}
	if (ep->tries++ == ep->req.retry_count)
		ep->wire_timer.fire = give_up;
	sim_timer_set(sim, &ep->wire_timer, sim->now + ack_timeout(ep));
}

static bool peer_answers(const struct sim_ep *ep)
{
	return ep->peer && ep->peer->ready && !ep->peer->failed;
}

/* After a lost packet: whether a later one, and the receiver's NAK for the gap, get through. */
static bool gap_is_seen(struct sim_ep *ep)
{
	struct lnd_sim *sim = ep->host->sim;

	return (is_writing(ep->sending) || ep->sending->next) && peer_answers(ep) &&
	       sim_carry(sim, ep->port, ep->far_port, 0) &&
	       sim_carry(sim, ep->far_port, ep->port, 0);
}

void sim_follow_up(struct sim_ep *ep)
{
	struct lnd_sim *sim = ep->host->sim;

	if (!ep->tries || ep->gap_told || ep->failed || ep->paused || !peer_answers(ep) ||
	    !sim_carry(sim, ep->port, ep->far_port, 0))
		return;
	ep->gap_told = true;
	if (!sim_carry(sim, ep->far_port, ep->port, 0) ||
	    (sim->adapter->ignores_late_naks && ep->tries > 1))
		return;
	ep->wire_timer.fire = sim_wire_arrives;
	retransmit(ep, true);
}

static void check_overrun(struct sim_ep *ep)
{
	uint32_t entries = ep->port->device->cq_entries;

	if (unlikely(entries && ep->unpolled_completions > entries && !ep->failed)) {
		sim_qp_raise(ep, LND_ASYNC_CQ_ERR);
		sim_qp_fail(ep, -ECANCELED);
	}
}

/* Whether what goes wrong between these two is a bug in a node. */
static bool is_accountable(const struct sim_ep *ep)
{
	return !ep->peer->host->excused && !ep->peer->closing && !ep->closing;
}

/* Where @write lands, or NULL if the peer's device refuses it. */
static char *find_sink(struct sim_ep *ep, const struct lnd_write *write)
{
	struct sim_key *key = TAILQ_FIRST(&ep->peer->keys);
	uint64_t offset;

	while (key && key->value != ep->sending->send.write_key)
		key = TAILQ_NEXT(key, on_ep);
	offset = key ? write->to - sim_key_address(key) : 0;
	if (key && !key->mr->closed && offset <= key->len && write->len <= key->len - offset)
		return key->addr + offset;
	if (is_accountable(ep))
		sim_violation(ep->host, "a WRITE of %u bytes %s", write->len,
			      key ? "lay outside its sink" : "used a key that is not exposed");
	return NULL;
}

static void land_write(struct sim_ep *ep, uint32_t bytes)
{
	struct sim_work *work = ep->sending;
	const struct lnd_write *write = &work->send.writes[work->write_index];

	if (write->len) {
		char *sink = find_sink(ep, write);

		if (!sink) {
			sim_qp_raise(ep->peer, LND_ASYNC_QP_ACCESS_ERR);
			sim_qp_fail(ep->peer, -ECANCELED);
			refuse(ep, -EACCES);
			return;
		}
		memmove(sink + work->write_offset, (const char *)write->from + work->write_offset,
			bytes);
	}
	work->write_offset += bytes;
	if (work->write_offset < write->len)
		return;
	work->write_offset = 0;
	if (++work->write_index == work->send.write_count)
		LIST_REMOVE(work, on_host);
}

static COLD void receiver_not_ready(struct sim_ep *ep)
{
	struct lnd_sim *sim = ep->host->sim;

	if (is_accountable(ep))
		sim_violation(ep->host, "a send met an empty receive queue");
	if (ep->req.rnr_retry_count != RNR_FOREVER && ep->rnr_tries++ == ep->req.rnr_retry_count)
		refuse(ep, -ENOBUFS);
	else
		sim_timer_set(sim, &ep->wire_timer, sim->now + RNR_WAIT);
}

/* Returns whether the peer took it. */
static bool land_message(struct sim_ep *ep)
{
	const struct lnd_send *send = &ep->sending->send;
	struct sim_ep *peer = ep->peer;
	struct sim_receive *receive = &peer->receives[peer->first_receive];

	if (unlikely(!peer->receive_count)) {
		receiver_not_ready(ep);
		return false;
	}
	if (unlikely(send->len > receive->len || receive->mr->closed)) {
		sim_complete_receive(peer, -EIO, 0);
		sim_qp_fail(peer, -ECANCELED);
		refuse(ep, -EIO);
		return false;
	}
	memcpy(receive->buffer, send->msg, send->len);
	sim_complete_receive(peer, 0, send->len);
	check_overrun(peer);
	ep->rnr_tries = 0;
	return true;
}

/* Returns whether every packet of the piece arrived; @bytes is what did before the first loss. */
static bool carry_piece(struct sim_ep *ep, uint32_t *bytes)
{
	*bytes = 0;
	do {
		uint32_t packet = MIN(ep->chunk - *bytes, SIM_PACKET);

		if (!sim_carry(ep->host->sim, ep->port, ep->far_port, packet) || !peer_answers(ep))
			return false;
		*bytes += packet;
	} while (*bytes < ep->chunk);
	return true;
}

static bool sources_are_gone(const struct lnd_send *send)
{
	return (send->msg_mr && ((struct sim_mr *)send->msg_mr)->closed) ||
	       (send->write_mr && ((struct sim_mr *)send->write_mr)->closed);
}

void sim_wire_arrives(struct sim_timer *timer)
{
	struct sim_ep *ep = OWNER(timer, struct sim_ep, wire_timer);
	struct lnd_sim *sim = ep->host->sim;
	struct sim_work *work = ep->sending;
	uint32_t bytes;
	bool whole;

	if (unlikely(sources_are_gone(&work->send))) {
		refuse(ep, -EIO);
		return;
	}
	whole = carry_piece(ep, &bytes);
	if (whole || bytes) {
		ep->tries = 0;
		ep->gap_told = false;
		if (is_writing(work))
			land_write(ep, bytes);
		else if (whole && (work->kind == WORK_PROBE || land_message(ep)))
			await_ack(ep,
				  sim->now + sim->opts.latency_ns + sim_lateness(sim, MOST_LATE));
		sim_cm_heard(ep->peer);
	}
	if (whole)
		sim_transmit(ep, sim->now - sim->opts.latency_ns);
	else if (!ep->failed)
		retransmit(ep, gap_is_seen(ep));
}

/* The first ACK is already on its way; a later one needs the peer to get a repeat. */
static bool ack_passes(struct sim_ep *ep)
{
	struct lnd_sim *sim = ep->host->sim;

	if (ep->oldest->kind == WORK_REVOKE)
		return true;
	if (ep->ack_tries && !(peer_answers(ep) && sim_carry(sim, ep->port, ep->far_port, 0)))
		return false;
	return sim_carry(sim, ep->far_port, ep->port, 0);
}

void sim_ack_arrives(struct sim_timer *timer)
{
	struct sim_ep *ep = OWNER(timer, struct sim_ep, ack_timer);
	struct lnd_sim *sim = ep->host->sim;

	if (ep->ack_tries > ep->req.retry_count && sim->now >= ep->ack_deadline) {
		sim_qp_fail(ep, -ETIMEDOUT); /* although it arrived */
		return;
	}
	if (!ack_passes(ep)) {
		if (sim->now >= ep->ack_deadline || !ep->ack_tries) {
			ep->ack_tries++;
			ep->ack_deadline = sim->now + ack_timeout(ep);
		}
		sim_timer_set(sim, timer, ep->ack_deadline);
		return;
	}
	ep->ack_tries = 0;
	sim_complete_send(ep, 0);
	if (ep->oldest != ep->sending)
		sim_timer_set(sim, timer, ep->oldest->acked);
	check_sq_drained(ep);
	check_overrun(ep);
}
