/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* Stands between the ofi transport and libfabric's tcp provider: counts, fails and disguises. */
#ifndef TESTS_PROVIDER_SPY_H
#define TESTS_PROVIDER_SPY_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct provider_spy {
	/* What is open now. @objects counts every kind, and descriptions too. */
	atomic_int fabrics, domains, objects;
	atomic_int sends;    /* that the provider took */
	atomic_int fail_in;  /* nonzero: the call that counts it down to 0 fails */
	atomic_int mistakes; /* calls that broke the rules of the disguise */

	/* Set these only while no other thread runs. */
	int mr_mode;	  /* added to the provider's own */
	bool long_keys;	  /* with FI_MR_PROV_KEY */
	bool unordered;	  /* no FI_ORDER_SAW */
	bool cramped;	  /* every third post finds the queue full */
	bool cannot_size; /* says no to hints with queue sizes */
	bool shares_no_domain;

	/* What was last asked for. */
	struct {
		atomic_size_t tx_size, cq_count, max_message, key_len;
	} asked;
};

extern struct provider_spy spy;

/* Call it before any transport is made. */
void provider_spy_install(void);

#endif
