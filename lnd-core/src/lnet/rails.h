/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Which of a peer's links are dialled, and which are left. */
#ifndef CORE_RAILS_H
#define CORE_RAILS_H

#include "peer.h"

void peer_review(struct peer *peer);
void peer_review_later(struct timer *timer);
bool peer_has_spare_rail(struct peer *peer, bool dialling);
void link_conn_opened(struct conn *conn);
void link_conn_closed(struct conn *conn, bool was_established);
void link_gave_up(struct link *link, const struct failure *failure);
/* Dial, if the link lacks a connection and is not backing off. */
void dial_if_due(struct link *link);
void link_abandon_dial(struct link *link);
/* It may be silent: for a while, prefer links from another NI. */
void link_shun(struct link *link);
/* One of its ends went down or came up. */
void link_changed(struct link *link);

#endif
