/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The tests that every transport must pass: what <lnd/transport.h> promises. */
#ifndef TESTS_CONFORMANCE_H
#define TESTS_CONFORMANCE_H

#include <lnd/transport.h>

struct conformance {
	const char *name;
	lnd_nid_t nids[2]; /* the dialler's and the listener's */
	lnd_nid_t absent;  /* nonzero: a NID whose address no device has */
	uint16_t service;

	/* Around each test; they may be NULL. @misbehaved: it broke a rule on purpose. */
	void (*begin)(void);
	void (*end)(bool misbehaved);
	/* Side 0 or 1's transport. Transports are freed in the reverse order. */
	struct lnd_transport *(*open)(int side);
	/* Drop everything between the two, or stop that. It may be NULL. */
	void (*set_silent)(bool silent);

	uint32_t too_many_slots; /* nonzero: more than a send queue holds */
	bool writer_is_told;	 /* a WRITE that is refused completes with -EACCES */
	bool checks_bounds;	 /* of a sink, and not just of its registration */
	bool fragile_keys;	 /* an exposure does not survive a retransmission */
	bool pauses;
	bool privileged;       /* it may dial from ports under 1024 */
	bool shares_addresses; /* among NIDs on different nets */
};

/* Run those that apply, as one cmocka group. Returns how many failed. */
int conformance_run(const struct conformance *under_test);

#endif
