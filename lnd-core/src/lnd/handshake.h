/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Dialling and listening. */
#ifndef CORE_HANDSHAKE_H
#define CORE_HANDSHAKE_H

#include "conn.h"

void link_dial(struct link *link);
void link_redial(struct timer *timer);
void handshake_request(struct ni *ni, const struct lnd_tp_event *event);
void handshake_accepted(struct conn *conn, const struct lnd_tp_event *event);
void handshake_rejected(struct conn *conn, const struct lnd_tp_event *event);

#endif
