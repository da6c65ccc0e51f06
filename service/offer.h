/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The matches that a service keeps for as long as its node lasts. */
#ifndef SERVICE_OFFER_H
#define SERVICE_OFFER_H

#include <lnd/lnd.h>

#define MAX_OFFERS 8

struct offer {
	uint32_t portal;
	uint64_t match_bits;
	uint64_t flags;
	struct lnd_buffer buffer;
	lnd_completion_fn fn;
};

/* Attach all of at most MAX_OFFERS, or none. Returns as lnd_match_attach() does. */
int offers_attach(struct lnd_node *node, const struct offer *offers, size_t count, void *ctx,
		  struct lnd_error *why);

void ignore_completion(void *ctx, const struct lnd_completion *done);

#endif
