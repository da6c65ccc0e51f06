// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "tests/support/bare_pair.h"

#include <lnd/fault.h>
#include <stdlib.h>

void bare_pair_open(struct bare_pair *pair)
{
	struct lnd_transport *near, *far;

	if (!pair->sim)
		assert_int_equal(lnd_sim_new(NULL, &pair->sim, NULL), 0);
	assert_int_equal(lnd_sim_transport_new(pair->sim, &near), 0);
	assert_int_equal(lnd_sim_transport_new(pair->sim, &pair->far_inner), 0);
	assert_int_equal(lnd_fault_transport_new(pair->far_inner, NULL, &far, NULL), 0);
	bare_open(&pair->near, near, NEAR_NID);
	bare_open(&pair->far, far, FAR_NID);
}

void bare_pair_close(struct bare_pair *pair)
{
	struct lnd_error first;
	uint64_t violations;

	bare_close(&pair->near);
	bare_close(&pair->far);
	lnd_transport_free(pair->near.tp);
	lnd_transport_free(pair->far.tp);
	lnd_transport_free(pair->far_inner);
	violations = lnd_sim_violations(pair->sim, &first);
	lnd_sim_free(pair->sim);
	pair->sim = NULL;
	if (pair->violation)
		assert_contains(first.text, pair->violation);
	else if (violations)
		fail_msg("%s", first.text);
	pair->violation = NULL;
}

int bare_pair_setup(void **state)
{
	*state = calloc(1, sizeof(struct bare_pair));
	if (*state)
		bare_pair_open(*state);
	return *state ? 0 : -1;
}

int bare_pair_teardown(void **state)
{
	bare_pair_close(*state);
	free(*state);
	return 0;
}

void bare_dial(struct bare_end *dialler, lnd_nid_t peer)
{
	struct lnd_msg request = { .magic = LND_MSG_MAGIC,
				   .version = LND_WIRE_V2,
				   .type = LND_MSG_CONNREQ,
				   .len = LND_CONN_MSG_LEN,
				   .params = { 32, 256, LND_MSG_SIZE } };

	bare_ep_open(dialler, NULL, 8);
	assert_int_equal(BARE(dialler, connect, dialler->ep, peer, &request, request.len), 0);
}

void bare_connect(struct bare_pair *pair, uint32_t receives)
{
	bare_dial(&pair->near, FAR_NID);
	bare_ep_open(&pair->far, bare_expect(&pair->far, LND_TP_REQUEST)->request, receives);
	assert_int_equal(BARE(&pair->far, accept, pair->far.ep, "yes", 3), 0);
	bare_expect(&pair->near, LND_TP_ESTABLISHED);
	bare_expect(&pair->far, LND_TP_ESTABLISHED);
}

static bool next_but_notes(struct bare_end *end, uint64_t time)
{
	uint64_t until = BARE(end, now) + time;

	while (bare_next(end, until - BARE(end, now)))
		if (end->event.kind != LND_TP_NOTE)
			return true;
	return false;
}

struct lnd_tp_event *bare_expect(struct bare_end *end, enum lnd_tp_kind kind)
{
	assert_true(next_but_notes(end, 3600 * LND_SEC));
	assert_int_equal(end->event.kind, kind);
	return &end->event;
}

void bare_expect_nothing(struct bare_end *end, uint64_t time)
{
	if (next_but_notes(end, time))
		fail_msg("an event of kind %d came", end->event.kind);
}
