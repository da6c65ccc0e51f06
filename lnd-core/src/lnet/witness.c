// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "witness.h"

#include "incoming.h"
#include "lnd-core/src/lnd/send.h"
#include "op.h"
#include "rails.h"

bool witness_heard(struct conn *silent, uint64_t since)
{
	struct peer *peer = silent->link->remote->peer;
	bool heard = false;

	list_each(link, &peer->links, struct link, in_peer) {
		if (!link->ready && link_usable(link) && !link->failed)
			dial_if_due(link);
		list_each(conn, &link->conns, struct conn, in_link) {
			if (conn == silent || conn->state != CONN_ESTABLISHED)
				continue;
			heard |= conn->last_heard > since;
			/* One that is in doubt nudges itself. */
			if (!conn->doubt.since &&
			    conn->last_heard + silent->patience <= peer->node->now)
				conn_nudge(conn);
		}
	}
	return heard;
}

static bool is_first_in_session(const struct lnd_lnet_header *request)
{
	return handle_has_session(le64toh(request->handle[0])) &&
	       !handle_attempt(le64toh(request->handle[1]));
}

bool witness_would_resend(struct conn *silent)
{
	const struct lnd_tunables *tun = &silent->node->tun;

	if (!tun->lnet_health_sensitivity || !tun->lnet_retry_count)
		return false;
	list_each(op, &silent->ops, struct op, done.entry)
		if (op->is.on_wire && !op->is.control && (!op->is.in_session || op->is.attempt))
			return false;
	list_each(tx, &silent->txs[TX_POSTED], struct tx, entry)
		if (tx->incoming && !is_first_in_session(&tx->incoming->request))
			return false;
	return true;
}
