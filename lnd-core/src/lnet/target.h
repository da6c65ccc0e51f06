/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Serving a peer's operation. */
#ifndef CORE_TARGET_H
#define CORE_TARGET_H

#include "lnd-core/src/lnd/conn.h"
#include "lnd-core/src/wire/handle.h"

/* Past this many queued answers for each credit, a peer's requests wait. */
#define ANSWERS_PER_CREDIT 6

static inline bool target_is_swamped(const struct conn *conn)
{
	return conn->answers > ANSWERS_PER_CREDIT * conn->credits.depth;
}

static inline bool lnet_wants_ack(const struct lnd_lnet_header *put)
{
	return (put->handle[0] & put->handle[1]) != HANDLE_NO_ACK;
}

/* An inline PUT that wants no answer. */
enum rx_outcome target_take_put(struct conn *conn, struct lnd_msg *msg);
/* Any other request. */
enum rx_outcome target_request(struct conn *conn, struct lnd_msg *msg);
void target_ack(struct tx *tx, const struct lnd_lnet_header *request, int32_t result);

#endif
