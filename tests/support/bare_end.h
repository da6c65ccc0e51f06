/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* One end of a simulated connection with no node above it, for tests to work by hand. */
#ifndef TESTS_BARE_END_H
#define TESTS_BARE_END_H

#include <lnd/sim.h>
#include <lnd/wire.h>

#define BARE_RECEIVES	24
#define BARE_SEND_SLOTS 32
#define BARE_BULK	(64 << 10)

struct bare_end {
	struct lnd_transport *tp;
	struct lnd_rail *rail;
	struct lnd_ep *ep;
	struct lnd_mr *mr;
	struct lnd_ep_req req;
	struct lnd_tp_event event; /* the last that bare_next() gave */
	uint32_t sends;
	struct {
		char receives[BARE_RECEIVES][LND_MSG_SIZE];
		char sends[BARE_SEND_SLOTS][LND_MSG_SIZE];
		char bulk[BARE_BULK];
	} memory;
};

/* Call an operation of @end's transport. */
#define BARE(end, op, ...) (end)->tp->ops->op((end)->tp, ##__VA_ARGS__)

/* Listen on @nid, with all of @end->memory registered. These abort if they fail. */
void bare_open(struct bare_end *end, struct lnd_transport *tp, lnd_nid_t nid);
void bare_close(struct bare_end *end);

/* Replace the endpoint, and post @receives. Each has its buffer as its tag. */
void bare_ep_open(struct bare_end *end, struct lnd_request *request, uint32_t receives);

/* Send a copy of @msg, after @write from the bulk memory under @key unless that is NULL. */
int bare_send(struct bare_end *end, const void *msg, uint32_t len, const struct lnd_write *write,
	      uint32_t key);

/* Run the simulation until the next event, or for @timeout. Returns whether there is one. */
bool bare_next(struct bare_end *end, uint64_t timeout);

#endif
