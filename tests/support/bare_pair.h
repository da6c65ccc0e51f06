/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* A cmocka fixture: two bare ends on one fabric, the second behind a fault transport. */
#ifndef TESTS_BARE_PAIR_H
#define TESTS_BARE_PAIR_H

#include "tests/support/bare_end.h"
#include "tests/support/test.h"

#define NEAR_NID 0x00050000c0000201ULL /* 192.0.2.1@o2ib */
#define FAR_NID	 0x00050000c0000202ULL

struct bare_pair {
	struct lnd_sim *sim;
	struct lnd_transport *far_inner;
	struct bare_end near, far;
	const char *violation; /* part of the one that the test is to cause */
};

/* Set bare_pair.sim first, for a fabric that is not the default. */
void bare_pair_open(struct bare_pair *pair);
/* Checks that the fabric saw no violation, or the expected one. */
void bare_pair_close(struct bare_pair *pair);
int bare_pair_setup(void **state);
int bare_pair_teardown(void **state);
#define BARE_TEST(test) cmocka_unit_test_setup_teardown(test, bare_pair_setup, bare_pair_teardown)

/* @dialler's request leaves: a CONNREQ for a depth of 32. */
void bare_dial(struct bare_end *dialler, lnd_nid_t peer);
/* The near end dials, and the far one accepts with @receives. */
void bare_connect(struct bare_pair *pair, uint32_t receives);

/* The next event other than a note must be of @kind, within a simulated hour. */
struct lnd_tp_event *bare_expect(struct bare_end *end, enum lnd_tp_kind kind);
/* There must be none but notes for this long. */
void bare_expect_nothing(struct bare_end *end, uint64_t time);

#endif
