// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
/*
 * checked_peer TRANSPORT NIDS PEER BYTES: one end of two-way checked traffic, which
 * SIGUSR1 starts and SIGUSR2 stops. It prints its counts as JSON ten times a second.
 */
#include "service/transports.h"
#include "tests/support/checked_traffic.h"

#include <err.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#define REPORT_EVERY (100 * LND_MSEC)
#define LIFETIME     (900 * LND_SEC)

static volatile sig_atomic_t sending;

static void on_signal(int number)
{
	sending = number == SIGUSR1;
}

static void report(const struct checked_node *checked)
{
	const struct {
		const char *key;
		uint64_t value;
	} counts[] = {
		{ "sending", checked->sending },
		{ "pending", checked->started - checked->completed },
		{ "puts", checked->puts },
		{ "gets", checked->gets },
		{ "failed", checked->failed },
		{ "received", checked->received },
		{ "wrong", checked->twice + checked->corrupt + checked->duplicated },
		{ "conn_down", checked->events[LND_EV_CONN_DOWN] },
		{ "ni_down", checked->events[LND_EV_NI_DOWN] },
		{ "ni_up", checked->events[LND_EV_NI_UP] },
		{ "failover", checked->events[LND_EV_FAILOVER] },
		{ "resend", checked->events[LND_EV_RESEND] },
		{ "restarted", checked->events[LND_EV_PEER_RESTARTED] },
	};

	for (size_t i = 0; i < sizeof(counts) / sizeof(*counts); i++)
		printf("%s\"%s\":%" PRIu64, i ? "," : "{", counts[i].key, counts[i].value);
	puts("}");
	fflush(stdout);
}

int main(int argc, char **argv)
{
	struct checked_node *checked;
	struct lnd_transport *tp;
	struct lnd_error why;
	uint64_t end, next = 0;

	if (argc != 5)
		errx(2, "usage: checked_peer TRANSPORT NIDS PEER BYTES");
	signal(SIGUSR1, on_signal);
	signal(SIGUSR2, on_signal);
	if (transport_open(&(struct transport_choice){ .name = argv[1] }, &tp, &why))
		errx(1, "%s", why.text);
	checked = checked_node_new(tp, argv[2], argv[3], (uint32_t)strtoul(argv[4], NULL, 10));
	end = lnd_node_now(checked->node) + LIFETIME;
	for (uint64_t now = 0; now < end; now = lnd_node_now(checked->node)) {
		checked->sending = sending;
		checked_node_fill(checked);
		if (now >= next) {
			report(checked);
			next = now + REPORT_EVERY;
		}
		lnd_node_wait(checked->node, REPORT_EVERY / 4);
	}
	checked_node_free(checked);
	return 0;
}
