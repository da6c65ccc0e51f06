/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The handshake's decisions. They are pure, so that lnd_negotiate() can play them ahead. */
#ifndef CORE_NEGOTIATE_H
#define CORE_NEGOTIATE_H

#include <lnd/tunables.h>

#define LEAST_DEPTH 2

/* The most that a dialler can ask for in @version. */
struct lnd_offer negotiate_offer(const struct lnd_limits *dialler, uint16_t version);

/* LND_REASON_NONE to accept. */
enum lnd_reason negotiate_judge(const struct lnd_limits *listener, const struct lnd_offer *offer);

/* The reject for an offer in @version, with the listener's limits and no incarnation. */
struct lnd_reject negotiate_reject(const struct lnd_limits *listener, uint16_t version,
				   enum lnd_reason reason);

/* Whether to dial again after a reject. If so, @offer is what to ask for now. */
bool negotiate_retry(const struct lnd_limits *dialler, enum lnd_reason reason,
		     const struct lnd_reject *reject, struct lnd_offer *offer);

/* Whether an acceptance keeps within the offer. */
bool negotiate_accepts(const struct lnd_limits *dialler, const struct lnd_offer *offer,
		       const struct lnd_offer *granted);

/* Whether a listener that is itself dialling @peer keeps its own attempt, as kernels from 2.16 do.
 */
bool negotiate_wins_race(lnd_nid_t own, lnd_nid_t peer);

#endif
