// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "negotiate.h"

#include "lnd-core/src/base/common.h"
#include "wire.h"

#include <arpa/inet.h>

/* Every default kernel accepts this; 2.15 and later offer one more. */
#define SAFE_FRAGS 256

void lnd_limits_of(const struct lnd_tunables *tunables, struct lnd_limits *limits)
{
	bool fixed = !tunables->map_on_demand;
	uint16_t frags = tunables->max_frags ? tunables->max_frags : SAFE_FRAGS;

	*limits = (struct lnd_limits){
		.version = tunables->version,
		.queue_depth = tunables->peer_credits,
		.offer_frags = frags,
		.max_frags = tunables->max_frags || fixed ? frags : LND_MAX_FRAGS,
		.fixed_frags = fixed,
	};
}

static uint16_t depth_limit(const struct lnd_limits *limits, uint16_t version)
{
	return version == 1 ? LND_V1_DEPTH : limits->queue_depth;
}

struct lnd_offer negotiate_offer(const struct lnd_limits *dialler, uint16_t version)
{
	return (struct lnd_offer){ version, depth_limit(dialler, version), dialler->offer_frags };
}

enum lnd_reason negotiate_judge(const struct lnd_limits *listener, const struct lnd_offer *offer)
{
	/* Version 1 has no way to name a limit. */
	bool v1 = offer->version == 1;

	if (offer->version > listener->version || offer->queue_depth < LEAST_DEPTH ||
	    !offer->max_frags)
		return LND_REASON_FATAL;
	if (offer->queue_depth > depth_limit(listener, offer->version))
		return v1 ? LND_REASON_FATAL : LND_REASON_QUEUE_DEPTH;
	if (offer->max_frags > listener->max_frags ||
	    (listener->fixed_frags && offer->max_frags < listener->max_frags))
		return v1 ? LND_REASON_FATAL : LND_REASON_MAX_FRAGS;
	return LND_REASON_NONE;
}

struct lnd_reject negotiate_reject(const struct lnd_limits *listener, uint16_t version,
				   enum lnd_reason reason)
{
	version = MIN(version, listener->version);
	return (struct lnd_reject){
		.magic = LND_MSG_MAGIC,
		.version = version_on_wire(version),
		.reason = reason,
		.limits = { depth_limit(listener, version), listener->max_frags, LND_MSG_SIZE },
	};
}

static bool lower(uint16_t *value, uint16_t limit, uint16_t least)
{
	if (limit >= *value || limit < least)
		return false;
	*value = limit;
	return true;
}

bool negotiate_retry(const struct lnd_limits *dialler, enum lnd_reason reason,
		     const struct lnd_reject *reject, struct lnd_offer *offer)
{
	uint16_t version = reject->magic ? version_number(reject->version) : offer->version;
	bool other_version = version != offer->version;

	if (version > dialler->version)
		return false;
	if (reason == LND_REASON_FATAL && version < offer->version)
		reason = LND_REASON_VERSION;
	switch (reason) {
	case LND_REASON_QUEUE_DEPTH:
		return lower(&offer->queue_depth, reject->limits.queue_depth, LEAST_DEPTH);
	case LND_REASON_MAX_FRAGS:
		return !dialler->fixed_frags &&
		       lower(&offer->max_frags, reject->limits.max_frags, 1);
	case LND_REASON_VERSION:
	case LND_REASON_RACE:
	case LND_REASON_STALE:
	case LND_REASON_CM_STALE:
		if (other_version)
			*offer = negotiate_offer(dialler, version);
		return other_version || reason != LND_REASON_VERSION;
	default:
		return false;
	}
}

bool negotiate_accepts(const struct lnd_limits *dialler, const struct lnd_offer *offer,
		       const struct lnd_offer *granted)
{
	return granted->version == offer->version && granted->queue_depth >= LEAST_DEPTH &&
	       granted->queue_depth <= offer->queue_depth &&
	       granted->max_frags >= (dialler->fixed_frags ? offer->max_frags : 1) &&
	       granted->max_frags <= offer->max_frags;
}

bool negotiate_wins_race(lnd_nid_t own, lnd_nid_t peer)
{
	return (lnd_nid_net(peer) ^ htonl(lnd_nid_addr(peer))) <
	       (lnd_nid_net(own) ^ htonl(lnd_nid_addr(own)));
}

void lnd_negotiate(const struct lnd_limits *dialler, const struct lnd_limits *listener,
		   struct lnd_handshake *out)
{
	struct lnd_offer offer = negotiate_offer(dialler, dialler->version);
	struct lnd_reject reject;
	enum lnd_reason reason;

	*out = (struct lnd_handshake){ .first = offer };
	do {
		out->last = offer;
		reason = negotiate_judge(listener, &offer);
		out->connects = reason == LND_REASON_NONE;
		if (out->connects)
			return;
		out->rejects[out->reject_count++] = reason;
		reject = negotiate_reject(listener, offer.version, reason);
	} while (out->reject_count < LND_HANDSHAKE_REJECTS &&
		 negotiate_retry(dialler, reason, &reject, &offer));
}
