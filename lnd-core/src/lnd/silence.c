// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * Finding a silent rail by our own clock, since adapters keep to an ACK timeout only loosely.
 * Silence alone proves nothing, for the whole fabric may have paused. So a connection is given up
 * only while its peer answers on another. Steps are counted, not timed, so that a stop of our
 * own process is not held against the peer.
 */
#include "silence.h"

#include "lnd-core/src/base/opts.h"
#include "send.h"
#include "watchdog.h"

#define STEPS	      14 /* in silence_ms */
#define STEPS_TO_MUTE 3
/* One step sees that the peer answers elsewhere and nudges; the next ones wait for the answer. */
#define CONTRASTS 3
/* A WRITE shows no progress until it ends, and a larger one may just be slow. */
#define QUICK_WRITE (64 << 10)

static void set_mute(struct conn *conn, bool mute)
{
	if (conn->mute == mute)
		return;
	conn->mute = mute;
	link_tell(conn->link, LINK_ROOM);
}

static void end_doubt(struct conn *conn)
{
	conn->doubt = (struct doubt){ 0 };
	set_mute(conn, false);
}

static bool may_be_slow(struct conn *conn)
{
	list_each(tx, &conn->txs[TX_POSTED], struct tx, entry)
		if (tx->is.sends)
			return tx->is.bulk && tx->frag_count && tx->mapping.len > QUICK_WRITE;
	return false;
}

static void take_step(struct conn *conn)
{
	struct lnd_node *node = conn->node;
	uint64_t lately = node->now - MIN(node->now, node->tun.silence_ms * LND_MSEC / 2);
	struct doubt *doubt = &conn->doubt;

	if (++doubt->steps >= STEPS_TO_MUTE) {
		set_mute(conn, true);
		doubt->contrasts = node->up->heard_elsewhere(conn, MAX(lately, doubt->since)) ?
					   doubt->contrasts + 1 :
					   0;
	}
	if (doubt->steps < STEPS || doubt->contrasts == 1)
		conn_nudge(conn);
	else if (doubt->contrasts >= CONTRASTS &&
		 (!may_be_slow(conn) || node->up->would_resend(conn)))
		conn_close(conn, FAIL_SILENT);
}

static bool awaits_peer(const struct conn *conn)
{
	return !list_empty(&conn->ops) || conn->queued || !list_empty(&conn->txs[TX_POSTED]);
}

static bool transport_has_heard(struct conn *conn)
{
	return OPTS_HAVE(conn->node->ops, answers) && CALL(conn->node, answers, conn->ep);
}

static void review_doubt(struct conn *conn, uint64_t *next)
{
	struct lnd_node *node = conn->node;
	uint64_t step = node->tun.silence_ms * LND_MSEC / STEPS;
	struct doubt *doubt = &conn->doubt;

	if (doubt->since && !is_due(conn, doubt->next_step, next))
		return;
	if (doubt->since && conn_has_sends(conn) && !transport_has_heard(conn)) {
		take_step(conn);
	} else {
		end_doubt(conn);
		doubt->since = node->now;
		/* Only a send in flight shows whether the peer's device answers. */
		if (!conn_has_sends(conn))
			conn_probe(conn);
	}
	doubt->next_step = node->now + step;
	*next = MIN(*next, doubt->next_step);
}

void silence_review(struct conn *conn, uint64_t *next)
{
	bool watched = conn->has_spare_rail && !conn->paused && (awaits_peer(conn) || conn->mute);

	if (!watched || conn->last_heard >= conn->doubt.since)
		end_doubt(conn);
	if (watched && is_due(conn, conn->last_heard + conn->patience, next))
		review_doubt(conn, next);
}

void silence_watch(struct conn *conn, bool has_spare_rail)
{
	struct lnd_node *node = conn->node;

	conn->patience = has_spare_rail ? node->tun.probe_ms * LND_MSEC : LND_SEC;
	if (has_spare_rail && !conn->has_spare_rail)
		timer_hasten(&node->timers, &conn->timer, node->now + conn->patience);
	conn->has_spare_rail = has_spare_rail;
}
