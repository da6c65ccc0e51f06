/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* PUTs to the same bytes of a match. */
#ifndef CORE_OVERLAP_H
#define CORE_OVERLAP_H

#include "incoming.h"

/* Whether @request has to wait for PUTs that came before it. */
bool overlap_delays(struct lnd_match *match, const struct lnd_completion *request, bool small_put);
/* Give @put memory of its own for its bytes. Returns 0 or -EAGAIN. */
int overlap_stage(struct incoming *put);
/* Give @tx the sink for @put. As tx_map(). */
int overlap_map(struct incoming *put, struct tx *tx);
/* Put its bytes in place for its callback. Returns false if it will be deferred again instead. */
bool overlap_deliver(struct incoming *put);
/* Nothing more is written for it, unless it is mapped again. */
void overlap_leave(struct incoming *put);
void overlap_evict(struct timer *timer);

#endif
