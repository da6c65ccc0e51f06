/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/*
 * Sets of NIDs in Lustre's range syntax, separated by spaces or commas:
 *   192.0.2.1@o2ib  192.0.2.[1-9,20]@o2ib  192.0.[2-8/2].*@o2ib  192.0.2.0/24@o2ib  *@o2ib1
 *   2001:db8::1@tcp  2001:db8::/64@tcp  [1-9]@kfi
 */
#ifndef MODEL_NIDSET_H
#define MODEL_NIDSET_H

#include "model/nid.h"

#define NIDSET_MAX_RANGES 4096

/* The addresses on one net that lie in first..last at a multiple of step, and pass @octets. */
struct nid_range {
	uint32_t net;
	uint32_t first;
	uint32_t last;
	uint32_t step;
	uint8_t octets[4][32]; /* a bit for each value of each octet, the leftmost octet first */
	bool any;	       /* of either size */

	bool is_ipv6; /* then only the net and these count */
	uint8_t prefix[16];
	uint32_t prefix_bits;
};

/* All zeros is the empty set. */
struct nidset {
	struct nid_range *ranges;
	size_t count;
};

/* Add the ranges in @text. Returns 0, -EINVAL or -ENOMEM; a failure leaves @set as it was. */
int nidset_add(struct nidset *set, const char *text, struct lnd_error *why);

bool nidset_has(const struct nidset *set, lnd_nid_t nid);

/* Leaves @set empty. */
void nidset_free(struct nidset *set);

#endif
