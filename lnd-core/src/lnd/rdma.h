/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The exchanges around RDMA WRITEs. */
#ifndef CORE_RDMA_H
#define CORE_RDMA_H

#include "tx.h"

/* These three queue a mapped @tx. */
void rdma_request(struct tx *tx, uint8_t type);
void rdma_offer_sink(struct tx *tx, const struct lnd_msg *put_req);
void rdma_answer_get(struct tx *tx, struct lnd_msg *get_req);
/* PUT_NAK or GET_DONE, with no data. */
void rdma_decline(struct tx *tx, const struct lnd_msg *request, int32_t status);
enum rx_outcome rdma_answered(struct conn *conn, struct lnd_msg *msg);
void rdma_revoked(struct conn *conn, struct tx *tx, int status);
/* Expose its sink or add its WRITEs, and post it. */
int rdma_post(struct tx *tx);

#endif
