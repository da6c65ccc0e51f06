/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Messages that arrive, and their buffers. */
#ifndef CORE_RECEIVE_H
#define CORE_RECEIVE_H

#include "conn.h"

void conn_received(struct conn *conn, struct rx *rx, const struct lnd_tp_event *event);
int conn_post_receive(struct conn *conn, struct rx *rx);
void conn_replay_early(struct conn *conn);
void ni_feed_starved(struct ni *ni);

#endif
