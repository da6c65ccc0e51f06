// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "service/offer.h"

#include <assert.h>
#include <string.h>

int offers_attach(struct lnd_node *node, const struct offer *offers, size_t count, void *ctx,
		  struct lnd_error *why)
{
	struct lnd_match *matches[MAX_OFFERS];

	assert(count <= MAX_OFFERS);
	for (size_t i = 0; i < count; i++) {
		const struct lnd_match_opts opts = { .sz = sizeof(opts),
						     .portal = offers[i].portal,
						     .match_bits = offers[i].match_bits,
						     .flags = offers[i].flags,
						     .buffer = offers[i].buffer,
						     .fn = offers[i].fn,
						     .ctx = ctx };
		int err = lnd_match_attach(node, &opts, &matches[i]);

		if (!err)
			continue;
		while (i > 0)
			lnd_match_detach(matches[--i]);
		return lnd_fail(why, err, "cannot serve portal %u: %s", opts.portal,
				strerror(-err));
	}
	return 0;
}

void ignore_completion(void *ctx, const struct lnd_completion *done)
{
	(void)ctx;
	(void)done;
}
