// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * One node PUTs a greeting to another, on a simulated fabric so that it runs anywhere.
 * For real RDMA, take the transport from lnd_verbs_new() and use an address of this host.
 *
 *   cc put.c $(pkg-config --cflags --libs lnd) -o put && ./put
 */
#include <lnd/lnd.h>
#include <lnd/sim.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PORTAL	   10
#define MATCH_BITS 0x42

static struct lnd_error why;

static void must(int err)
{
	if (err < 0) {
		fprintf(stderr, "put: %s\n", *why.text ? why.text : strerror(-err));
		exit(1);
	}
}

static void arrived(void *inbox, const struct lnd_completion *done)
{
	printf("%s said: %.*s\n", lnd_nid_str(done->peer).text, (int)done->len, (char *)inbox);
}

/* Every operation that starts ends here, exactly once. */
static void acknowledged(void *finished, const struct lnd_completion *done)
{
	must(done->status);
	printf("%s took %u bytes\n", lnd_nid_str(done->peer).text, done->len);
	*(bool *)finished = true;
}

int main(void)
{
	const char *const names[2] = { "192.0.2.1@o2ib", "192.0.2.2@o2ib" };
	char greeting[] = "hello over o2ib", inbox[64];
	struct lnd_transport *transports[2];
	struct lnd_node *nodes[2];
	lnd_nid_t nids[2];
	struct lnd_sim *sim;
	bool finished = false;

	must(lnd_sim_new(NULL, &sim, &why));
	for (int i = 0; i < 2; i++) {
		must(lnd_sim_transport_new(sim, &transports[i]));
		must(lnd_node_new(transports[i], NULL, &nodes[i], &why));
		must(lnd_nid_parse(names[i], &nids[i], &why));
		must(lnd_ni_add(nodes[i], nids[i], NULL, &why)); /* add more for failover */
	}

	/* The target offers a buffer on a portal. Options carry their size; zero means default. */
	const struct lnd_match_opts match = {
		.sz = sizeof(match),
		.portal = PORTAL,
		.match_bits = MATCH_BITS,
		.buffer = { .addr = inbox, .len = sizeof(inbox) },
		.flags = LND_MATCH_PUT,
		.fn = arrived,
		.ctx = inbox,
	};
	must(lnd_match_attach(nodes[1], &match, NULL));

	/* The initiator connects by itself. The greeting is the library's until the completion. */
	const struct lnd_op put = {
		.sz = sizeof(put),
		.peer = nids[1],
		.portal = PORTAL,
		.match_bits = MATCH_BITS,
		.buffer = { .addr = greeting, .len = strlen(greeting) },
		.flags = LND_OP_ACK,
		.fn = acknowledged,
		.ctx = &finished,
	};
	must(lnd_put(nodes[0], &put));

	/* Callbacks run in here. On the simulator, the other node runs meanwhile too. */
	while (!finished)
		must(lnd_node_wait(nodes[0], LND_SEC));

	for (int i = 0; i < 2; i++) {
		lnd_node_free(nodes[i]);
		lnd_transport_free(transports[i]);
	}
	lnd_sim_free(sim);
	return 0;
}
