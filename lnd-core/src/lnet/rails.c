// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* Which of a peer's links are dialled, which are left, and when waiting is in vain. */
#include "rails.h"

#include "discovery.h"
#include "gateway.h"
#include "health.h"
#include "initiator.h"
#include "lnd-core/src/lnd/handshake.h"
#include "lnd-core/src/lnd/report.h"
#include "lnd-core/src/lnd/silence.h"
#include "lnd-core/src/wire/negotiate.h"

#define FIRST_DIAL_BACKOFF   LND_MSEC
#define LONGEST_DIAL_BACKOFF LND_SEC
#define YOUNG_DIAL	     (20 * LND_MSEC)
#define SHUN_FOR	     LND_SEC

static bool is_good(const struct link *link)
{
	return link_usable(link) && !link->failed;
}

/* Before discovery, a dialler with two rails expects that the peer has two as well. */
bool peer_has_spare_rail(struct peer *peer, bool dialling)
{
	struct lnd_node *node = peer->node;
	uint32_t rails = 0;

	if (!node->tun.ack_timeout)
		return false;
	list_each(link, &peer->links, struct link, in_peer)
		rails += is_good(link);
	if (rails == 1 && dialling && !peer->discovered && !node->forwarding &&
	    !node->tun.lnet_peer_discovery_disabled && peer->links.next == peer->links.prev) {
		rails = 0;
		for (uint32_t i = 0; i < node->ni_count; i++)
			rails += node->nis[i]->up;
	}
	return rails > 1;
}

static uint32_t count_ops(struct conn *conn)
{
	uint32_t count = 0;

	list_each(op, &conn->ops, struct op, done.entry)
		count += !op->is.control;
	return count;
}

static void report_failover(struct link *link, const struct link *refuge)
{
	struct lnd_node *node = link->ni->node;
	struct lnd_event ev;

	event_of_link(&ev, LND_EV_FAILOVER, link);
	LND_EVENT_SET(&ev, to_nid, refuge->ni->nid);
	LND_EVENT_SET(&ev, to_peer, refuge->remote->nid);
	LND_EVENT_SET(&ev, count, link->stranded);
	if (link_usable(link))
		LND_EVENT_SET_TEXT(&ev, cause, link->failure->cause);
	else
		LND_EVENT_SET_TEXT(&ev, cause,
				   failures[link->ni->up ? FAIL_PEER_NI_DOWN : FAIL_NI_DOWN].cause);
	report(node, &ev);
	node->totals.failovers++;
	link->carrying = false;
	link->stranded = 0;
}

/* The peer has just dialled from an NI that it once said was down. Newer word is on its way. */
static bool belies_old_news(const struct conn *conn)
{
	return conn->ni->up && !conn->dialled && conn->opened_at > conn->link->remote->told_at &&
	       conn->node->now < conn->opened_at + YOUNG_DIAL;
}

/* A kernel peer cannot take a resend, so what is in flight to one gets its chance to finish. */
static void leave(struct link *link)
{
	struct peer *peer = link->remote->peer;
	const struct lnd_tunables *tun = &peer->node->tun;
	bool resendable = (peer->discovered ? peer->liblnd : discovery_is_running(peer)) &&
			  tun->lnet_health_sensitivity && tun->lnet_retry_count;

	link->left = true;
	list_each(conn, &link->conns, struct conn, in_link) {
		if ((resendable && !belies_old_news(conn)) || conn->state == CONN_DIALLING) {
			conn_close(conn, link->ni->up ? FAIL_PEER_NI_DOWN : FAIL_NI_DOWN);
		} else if (conn->state == CONN_ESTABLISHED) {
			ops_rescue(conn, false);
		}
	}
}

static struct link *find_refuge(struct peer *peer)
{
	list_each(conn, &peer->ready, struct conn, in_peer)
		if (link_usable(conn->link))
			return conn->link;
	return NULL;
}

static void leave_bad_links(struct peer *peer, const struct link *refuge)
{
	list_each(link, &peer->links, struct link, in_peer) {
		if (!link_usable(link) && !link->left)
			leave(link);
		if (link->carrying && (!link_usable(link) || link->failed))
			report_failover(link, refuge);
	}
}

/*
 * A queue pair's timeout is fixed once it is connected. So a link has one set of
 * connections that give up quickly, and another for while it is the last rail.
 */
static bool lacks_conns(struct link *link)
{
	int32_t count = 0;

	list_each(conn, &link->conns, struct conn, in_link)
		count += conn->state != CONN_CLOSING &&
			 (conn->ack_timeout != 0) == link->remote->peer->has_spare_rail;
	return count < link->ni->node->tun.conns_per_peer && !link->wants_no_more;
}

void dial_if_due(struct link *link)
{
	if (link->ni->phase != NI_OPEN || link->attempts || !lacks_conns(link))
		return;
	if (link->dial_after > link->ni->node->now)
		peer_review_at(link->remote->peer, link->dial_after);
	else
		link_dial(link);
}

/* With no good link and no connection, every link is tried: a flag may be false. */
static void dial_links(struct peer *peer)
{
	bool desperate = list_empty(&peer->ready);

	list_each(link, &peer->links, struct link, in_peer)
		desperate &= !is_good(link);
	list_each(link, &peer->links, struct link, in_peer) {
		if (desperate || is_good(link))
			dial_if_due(link);
		recovery_start(link, peer->node->tun.recovery_ms * LND_MSEC);
	}
}

static bool has_work(struct peer *peer)
{
	list_each(conn, &peer->ready, struct conn, in_peer)
		if (conn_has_ops(conn))
			return true;
	return !list_empty(&peer->urgent);
}

/*
 * A dial begun during an outage may be deep in its retries, and a fresh one is quicker. But a young
 * one may have been accepted, and carry the peer's messages already, so it gets time to finish.
 */
static void retire_old_dial(struct link *link)
{
	struct conn *dial = link->dialling;

	if (dial && dial->state == CONN_DIALLING &&
	    link->ni->node->now < dial->opened_at + YOUNG_DIAL) {
		dial->from_outage = true;
		peer_review_at(link->remote->peer, dial->opened_at + YOUNG_DIAL);
	} else {
		link_abandon_dial(link);
	}
}

void peer_review(struct peer *peer)
{
	struct link *refuge = find_refuge(peer);

	if (!peer_make_links(peer))
		peer_review_at(peer, peer->node->now + MEMORY_RETRY);
	list_each(link, &peer->links, struct link, in_peer)
		if (link->dialling && link->dialling->from_outage && !link->ready)
			retire_old_dial(link);
	if (refuge)
		leave_bad_links(peer, refuge);
	peer->has_spare_rail = peer_has_spare_rail(peer, true);
	list_each(conn, &peer->ready, struct conn, in_peer)
		silence_watch(conn, peer->has_spare_rail);
	if (peer->push_due && !list_empty(&peer->ready))
		discovery_push(peer);
	/* Without work nothing is dialled, and the next operation asks again. */
	if (!list_empty(&peer->queue) || (refuge ? peer->is_gateway : has_work(peer))) {
		peer->review_due = false;
		dial_links(peer);
		discovery_ask_again(peer);
	}
	list_each(link, &peer->links, struct link, in_peer) {
		if (link->ready ? link->filling : !list_empty(&link->queue))
			dial_if_due(link);
		link->filling = false;
	}
	if (peer->is_gateway)
		gateways_review(peer);
}

void peer_review_later(struct timer *timer)
{
	peer_changed(OWNER(timer, struct peer, review));
}

static void end_dial(struct link *link)
{
	link->dialling = NULL;
	link->attempts = 0;
	timer_cancel(&link->ni->node->timers, &link->redial);
	peer_changed(link->remote->peer);
}

void link_abandon_dial(struct link *link)
{
	if (link->dialling)
		conn_close(link->dialling, FAIL_ABANDONED);
	end_dial(link);
}

void link_conn_opened(struct conn *conn)
{
	struct link *link = conn->link;
	struct peer *peer = link->remote->peer;

	if (conn->dialled)
		end_dial(link);
	link->filling = conn->dialled && peer->node->tun.conns_per_peer > 1;
	link->offer = conn->terms;
	link->ready++;
	link->failed = false;
	link->stranded = 0;
	link->races_won = 0;
	link->gave_up_at = LND_NEVER;
	peer->heard = true;
	if (peer->shunned == link->ni)
		peer->shunned = NULL;
	list_append(&peer->ready, &conn->in_peer);
	peer_changed(peer);
}

/* Health is lowered once for each outage, not for each attempt during it. */
static void note_failure(struct link *link, const struct failure *failure, enum blame blame)
{
	struct lnd_node *node = link->ni->node;

	link->failure = failure;
	link->dial_after = node->now;
	if (link->failures++)
		link->dial_after +=
			backoff(FIRST_DIAL_BACKOFF, link->failures - 2, LONGEST_DIAL_BACKOFF);
	if (!blame || link->failed)
		return;
	link->failed = !link->ready;
	link->failed_at = node->now;
	health_blame(link, blame, failure->cause);
}

/* When a rail goes silent, its idle connections would only delay finding that it is back. */
static void close_idle_conns(struct link *link)
{
	list_each(conn, &link->conns, struct conn, in_link)
		if (conn->state == CONN_ESTABLISHED && !conn_has_ops(conn) &&
		    list_empty(&conn->txs[TX_POSTED]))
			conn_close(conn, FAIL_SUPERSEDED);
}

void link_shun(struct link *link)
{
	struct peer *peer = link->remote->peer;

	peer->shunned = link->ni;
	peer->shunned_until = peer->node->now + SHUN_FOR;
}

void link_conn_closed(struct conn *conn, bool was_established)
{
	struct link *link = conn->link;

	peer_changed(link->remote->peer);
	if (was_established) {
		list_remove(&conn->in_peer);
		link->ready--;
		link->stranded += count_ops(conn);
		link->wants_no_more = false;
		if (conn->failure->silence) {
			link_shun(link);
			close_idle_conns(link);
		}
		if (conn->node->now - conn->opened_at > LONGEST_DIAL_BACKOFF)
			link->failures = 0;
		note_failure(link, conn->failure, conn->blame);
	} else if (conn->dialled && conn->blame) {
		link_gave_up(link, conn->failure);
	} else if (conn->dialled && conn->failure != &failures[FAIL_RETRYING]) {
		end_dial(link);
	}
}

/* What may have taken effect is resent until its deadline; what has not, while there is hope. */
static void fail_waiting(struct list *queue, uint64_t queued_by, const struct failure *failure,
			 bool hope)
{
	list_each(op, queue, struct op, done.entry)
		if (op->queued_at <= queued_by && (op->is.control || !(hope || op->is.posted)))
			op_fail(op, failure->error, failure->cause);
}

/* An operation waits in vain once every link has been given up since it was queued. */
static void give_up_on_peer(struct peer *peer, const struct failure *failure)
{
	uint64_t since = LND_NEVER;
	bool passing = false;

	list_each(link, &peer->links, struct link, in_peer) {
		if (link->ni->phase != NI_OPEN) {
			passing |= !(link->ni->down & DOWN_DELETED);
			continue;
		}
		if (link->gave_up_at == LND_NEVER)
			return;
		since = MIN(since, link->gave_up_at);
		passing |= !link->failure->final;
	}
	fail_waiting(&peer->queue, since, failure, passing && peer->discovered && peer->liblnd);
	fail_waiting(&peer->urgent, since, failure, false);
}

static void report_gave_up(struct link *link, const struct failure *failure)
{
	struct lnd_node *node = link->ni->node;
	struct lnd_event ev;

	event_of_link(&ev, LND_EV_CONN_FAILED, link);
	LND_EVENT_SET_TEXT(&ev, cause, failure->cause);
	LND_EVENT_SET(&ev, error, failure->error);
	LND_EVENT_SET(&ev, attempts, link->attempts);
	LND_EVENT_SET(&ev, duration_ns, node->now - link->dial_started);
	if (!link->ready)
		LND_EVENT_SET_TEXT(&ev, blame, blame_name(failure->blame));
	if (link->rejected_for)
		LND_EVENT_SET(&ev, reason, link->rejected_for);
	if (failure == &failures[FAIL_NO_LISTENER])
		LND_EVENT_SET_TEXT(&ev, detail,
				   "the host is up, but LNet is down or on another port");
	report(node, &ev);
}

void link_gave_up(struct link *link, const struct failure *failure)
{
	struct lnd_node *node = link->ni->node;
	struct peer *peer = link->remote->peer;

	report_gave_up(link, failure);
	end_dial(link);
	if (link->ready) {
		link->wants_no_more = true;
		return;
	}
	if (link->rejected_for == LND_REASON_MAX_FRAGS || link->rejected_for == LND_REASON_FATAL ||
	    link->offer.version != link->first_offer.version)
		link->offer = negotiate_offer(&node->limits, node->limits.version);
	note_failure(link, failure, failure->blame);
	link->gave_up_at = node->now;
	fail_waiting(&link->queue, node->now, failure, false);
	if (list_empty(&peer->ready))
		give_up_on_peer(peer, failure);
}

void link_changed(struct link *link)
{
	peer_changed(link->remote->peer);
	if (!link_usable(link)) {
		list_each(op, &link->queue, struct op, done.entry)
			if (op->is.control)
				op_fail(op, ECONNABORTED, failures[FAIL_NI_DOWN].cause);
		return;
	}
	if (!link->ready)
		retire_old_dial(link);
	link->failed = false;
	link->left = false;
	link->failures = 0;
	link->dial_after = 0;
	link->gave_up_at = LND_NEVER;
	link->recovery_tries = 0;
	link->failed_at = link->ni->node->now;
	timer_cancel(&link->ni->node->timers, &link->recovery);
	recovery_start(link, 0);
}
