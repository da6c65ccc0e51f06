/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* One connection's flow control, as pure decisions. */
#ifndef CORE_CREDITS_H
#define CORE_CREDITS_H

#include "lnd-core/src/base/common.h"

#include <lnd/tunables.h>

#define MAX_NOOPS 2

struct credits {
	uint32_t depth;
	uint32_t send;	   /* messages that the peer has room for */
	uint32_t reserved; /* answers that we have room for */
	uint32_t owed;	   /* buffers reposted that the peer has not heard of */
	uint32_t granted;  /* messages that the peer may still send */
	uint32_t hiw;
	uint32_t posted, max_posted; /* uncompleted sends */
	uint32_t noops;		     /* uncompleted */
	/* Version 1 keeps its last credit for a NOOP, so that credits can always go back. */
	uint32_t kept;
};

static inline void credits_init(struct credits *c, const struct lnd_tunables *tun,
				const struct lnd_offer *agreed)
{
	uint32_t depth = agreed->queue_depth;
	uint32_t hiw = tun->peer_credits_hiw ? tun->peer_credits_hiw : tun->peer_credits / 2;
	uint32_t sends = tun->concurrent_sends ? tun->concurrent_sends : tun->peer_credits;
	bool v1 = agreed->version == 1;

	*c = (struct credits){
		.depth = depth,
		.send = depth,
		.reserved = depth,
		.granted = depth,
		.hiw = v1 ? depth - 1 : MAX(depth * hiw / tun->peer_credits, 1),
		.max_posted = v1 ? MIN(sends, 2 * LND_V1_DEPTH) : sends,
		.kept = v1,
	};
}

static inline bool credits_allow_message(const struct credits *c)
{
	return c->send > c->kept;
}

static inline bool credits_allow_noop(const struct credits *c)
{
	if (c->posted >= c->max_posted || c->noops >= MAX_NOOPS)
		return false;
	return !c->kept || c->send > 1 || (c->send == 1 && c->owed);
}

/* What a message going out now returns. */
static inline uint8_t credits_hand_back(struct credits *c)
{
	uint32_t owed = c->owed;

	c->granted += owed;
	c->owed = 0;
	return (uint8_t)owed;
}

static inline bool credits_are_spent_by(const struct credits *c, uint8_t type)
{
	if (type == LND_MSG_NOOP)
		return c->kept;
	return type == LND_MSG_IMMEDIATE || type == LND_MSG_PUT_REQ || type == LND_MSG_GET_REQ;
}

/* Account for a message that arrived. Returns NULL, or the rule that it breaks. */
static inline const char *credits_receive(struct credits *c, uint8_t type, uint8_t returned)
{
	bool spends = credits_are_spent_by(c, type);

	if (unlikely(c->send + returned > c->depth))
		return "too-many-credits";
	if (unlikely(spends && !c->granted))
		return "credit-overrun";
	c->send += returned;
	c->granted -= spends;
	return NULL;
}

#endif
