// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/* A connection's one timer: timeouts, stalls, keepalives and silence. */
#include "watchdog.h"

#include "report.h"
#include "send.h"
#include "share.h"
#include "silence.h"

#define STALL_WORTH_TELLING LND_SEC

uint64_t connect_timeout(const struct lnd_node *node)
{
	return MAX(5, node->send_timeout / LND_SEC / 4) * LND_SEC;
}

/* Sends that do not complete hold up the queues behind them, so they are looked for first. */
static enum failure_id timeout_cause(struct conn *conn, const struct tx *late)
{
	if (late->is.sends)
		return FAIL_COMPLETIONS_LATE;
	if (late->is.place == TX_POSTED)
		return late->is.awaits_peer ? FAIL_NO_ANSWER : FAIL_COMPLETIONS_LATE;
	return conn->stalled_since == LND_NEVER ? FAIL_COMPLETIONS_LATE : FAIL_NO_CREDITS;
}

static void time_out(struct conn *conn, const struct tx *late)
{
	enum failure_id why = timeout_cause(conn, late);
	struct lnd_event ev;

	event_of_conn(&ev, LND_EV_TIMEOUT, conn);
	event_set_credits(&ev, conn);
	LND_EVENT_SET_TEXT(&ev, cause, failures[why].cause);
	LND_EVENT_SET_TEXT(&ev, op, lnd_msg_type_name(late->is.type));
	LND_EVENT_SET(&ev, duration_ns,
		      conn->node->now - late->deadline + conn->node->send_timeout);
	report(conn->node, &ev);
	conn_close(conn, why);
}

static const struct tx *find_late(struct conn *conn, uint64_t *next)
{
	for (int place = TX_POSTED; place >= 0; place--)
		list_each(tx, &conn->txs[place], struct tx, entry)
			if (is_due(conn, tx->deadline, next))
				return tx;
	return NULL;
}

static void report_stall(struct conn *conn)
{
	struct lnd_event ev;

	conn->stall_reported = true;
	event_of_conn(&ev, LND_EV_CREDIT_STALL, conn);
	event_set_credits(&ev, conn);
	LND_EVENT_SET_TEXT(&ev, cause,
			   credits_allow_message(&conn->credits) ? "no-reserved" : "no-credits");
	LND_EVENT_SET_TEXT(&ev, blame, blame_name(BLAME_PEER));
	LND_EVENT_SET(&ev, duration_ns, conn->node->now - conn->stalled_since);
	report(conn->node, &ev);
}

void conn_watchdog(struct timer *timer)
{
	struct conn *conn = OWNER(timer, struct conn, timer);
	struct lnd_node *node = conn->node;
	uint64_t keepalive = node->tun.keepalive * LND_SEC;
	uint64_t next = LND_NEVER;
	const struct tx *late;

	if (conn->state != CONN_ESTABLISHED) {
		conn_close(conn, FAIL_CONNECT_TIMEOUT);
		return;
	}
	late = find_late(conn, &next);
	if (late) {
		time_out(conn, late);
		return;
	}
	if (conn->stalled_since != LND_NEVER && !conn->stall_reported &&
	    is_due(conn, conn->stalled_since + STALL_WORTH_TELLING, &next))
		report_stall(conn);
	if (keepalive && is_due(conn, conn->last_sent + keepalive, &next)) {
		conn->noop_wanted = true;
		conn_mark(conn);
		/* Version 1 may lack a credit for the NOOP, yet must learn if its peer left. */
		if (!conn->paused && !conn->credits.posted && !credits_allow_noop(&conn->credits)) {
			conn->last_sent = node->now;
			conn_probe(conn);
		}
	}
	share_review(conn, &next);
	silence_review(conn, &next);
	if (conn->state == CONN_ESTABLISHED)
		timer_set(&node->timers, timer, next);
}
