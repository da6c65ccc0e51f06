// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * Sends small PUTs on the simulator, for callgrind to count at one end:
 *   protocol_cost initiator|target ack|no-ack PEERS PUTS
 * The node that is counted has PEERS connected peers. It prints its allocations.
 */
#include "util/units.h"

#include <lnd/lnd.h>
#include <lnd/sim.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <valgrind/callgrind.h>

#define IN_FLIGHT 8
#define WARM_UP	  1000

static struct lnd_transport_ops plain, counted;
static void (*run_node)(void *node);
static uint64_t allocations, to_send, pending;
static struct lnd_node *sender;
static char payload[256];
static struct lnd_op put;

static void must(int err)
{
	if (err) {
		fprintf(stderr, "protocol_cost: %s\n", strerror(abs(err)));
		exit(1);
	}
}

static void run_counted(void *node)
{
	CALLGRIND_TOGGLE_COLLECT;
	run_node(node);
	CALLGRIND_TOGGLE_COLLECT;
}

static void drive_counted(struct lnd_transport *tp, void (*run)(void *node), void *node)
{
	run_node = run;
	plain.drive(tp, run_counted, node);
}

static void *alloc_counted(struct lnd_transport *tp, size_t size)
{
	allocations++;
	return plain.alloc(tp, size);
}

static void send_next(void)
{
	must(lnd_put(sender, &put));
	to_send--;
	pending++;
}

static void sent(void *ctx, const struct lnd_completion *done)
{
	must(done->status);
	pending--;
	if (to_send)
		send_next();
}

static void arrived(void *ctx, const struct lnd_completion *done)
{
}

static void send_all(struct lnd_sim *sim, struct lnd_node *from, lnd_nid_t to, uint64_t count)
{
	sender = from;
	put.peer = to;
	for (to_send = count; to_send && pending < IN_FLIGHT;)
		send_next();
	while (pending)
		must(lnd_sim_run(sim, lnd_sim_now(sim) + 100 * LND_USEC));
}

static lnd_nid_t nid_at(uint64_t index)
{
	return lnd_nid_make(LND_NET_O2IB << 16, 0xc6120001 + index);
}

static struct lnd_node *add_node(struct lnd_sim *sim, uint64_t index)
{
	const struct lnd_match_opts match = { sizeof(match), 1,
					      .buffer = { payload, sizeof(payload) },
					      .flags = LND_MATCH_PUT, .fn = arrived };
	struct lnd_transport *tp;
	struct lnd_node *node;

	must(lnd_sim_transport_new(sim, &tp));
	if (!index) {
		counted = plain = *tp->ops;
		counted.drive = drive_counted;
		counted.alloc = alloc_counted;
		tp->ops = &counted;
	}
	must(lnd_node_new(tp, NULL, &node, NULL));
	must(lnd_ni_add(node, nid_at(index), NULL, NULL));
	must(lnd_match_attach(node, &match, NULL));
	return node;
}

int main(int argc, char **argv)
{
	struct lnd_node *measured, *peer = NULL;
	uint64_t peers, puts;
	struct lnd_sim *sim;
	bool initiates;

	must(argc != 5 || parse_number(argv[3], 1, 100000, &peers, NULL) ||
	     parse_number(argv[4], 1, UINT32_MAX, &puts, NULL));
	initiates = !strcmp(argv[1], "initiator");
	put = (struct lnd_op){ sizeof(put), .portal = 1, .buffer = { payload, sizeof(payload) },
			       .flags = strcmp(argv[2], "ack") ? 0 : LND_OP_ACK, .fn = sent };
	must(lnd_sim_new(NULL, &sim, NULL));
	measured = add_node(sim, 0);
	for (uint64_t i = 1; i <= peers; i++) {
		peer = add_node(sim, i);
		send_all(sim, peer, nid_at(0), 1);
	}
	send_all(sim, initiates ? measured : peer, nid_at(initiates ? peers : 0), WARM_UP);
	allocations = 0;
	CALLGRIND_START_INSTRUMENTATION;
	send_all(sim, sender, put.peer, puts);
	CALLGRIND_STOP_INSTRUMENTATION;
	printf("%llu\n", (unsigned long long)allocations);
	return 0;
}
