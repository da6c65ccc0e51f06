// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "diagnose/doctor/network.h"

#include "diagnose/trouble.h"

#include <stdarg.h>
#include <stdio.h>

#define MOST_NAMED 10 /* of the peers in trouble, and of the routes */

struct network {
	const struct model *model;
	const struct host *host;
	checkup_sink sink;
	void *context;
};

/* The worst of those offered, in order. */
struct worst {
	size_t count, in_trouble, sick;
	struct named_trouble {
		struct trouble trouble;
		char name[3 * NID_CHARS];
	} named[MOST_NAMED + 1];
};

__attribute__((format(printf, 5, 6))) static void report(const struct network *network,
							 const char *check,
							 enum checkup_status status,
							 const char *fix, const char *format, ...)
{
	char detail[512];
	int len = 0;
	va_list args;

	if (network->model->host_count > 1)
		len = snprintf(detail, sizeof(detail), "%s: ", network->host->name);
	va_start(args, format);
	vsnprintf(detail + len, sizeof(detail) - len, format, args);
	va_end(args);
	network->sink(&(struct checkup_result){ check, status, detail, fix }, network->context);
}

static void report_trouble(const struct network *network, const char *check, const char *name,
			   const struct trouble *trouble)
{
	report(network, check, trouble->is_sick ? CHECKUP_PROBLEM : CHECKUP_NOTE, trouble->fix,
	       trouble->statement ? "%s %s" : "%s: %s", name, trouble->statement ?: trouble->why);
}

static void check_ni(const struct network *network, const struct ni *ni)
{
	struct trouble trouble = ni_trouble(network->model, network->host, ni);
	struct nid_text nid = nid_str(ni->nid);
	char mark_up[160];

	snprintf(mark_up, sizeof(mark_up), "lnetctl net set --nid %s --health 1000", nid.text);
	if (trouble.rank == TROUBLE_DOWN && ni->why_down == NI_TROUBLE_STUCK)
		trouble.fix = mark_up;
	if (trouble.rank)
		report_trouble(network, "lnet", nid.text, &trouble);
	else if (ni->up.known)
		report(network, "lnet", CHECKUP_OK, NULL, "%s is up", nid.text);
	else
		report(network, "lnet", CHECKUP_NOTE, NULL,
		       "cannot tell whether %s has a link, as LNet gives no fatal flag for it",
		       nid.text);
}

static void offer(struct worst *worst, const struct named_trouble *offered)
{
	size_t at = worst->in_trouble < MOST_NAMED ? worst->in_trouble : MOST_NAMED;

	worst->in_trouble++;
	worst->sick += offered->trouble.is_sick;
	for (; at && trouble_compare(&offered->trouble, &worst->named[at - 1].trouble) < 0; at--)
		worst->named[at] = worst->named[at - 1];
	worst->named[at] = *offered;
}

static void report_worst(const struct network *network, const char *check,
			 const struct worst *worst)
{
	for (size_t i = 0; i < worst->in_trouble && i < MOST_NAMED; i++)
		report_trouble(network, check, worst->named[i].name, &worst->named[i].trouble);
	if (worst->in_trouble > MOST_NAMED)
		report(network, check, worst->sick > MOST_NAMED ? CHECKUP_PROBLEM : CHECKUP_NOTE,
		       "list them with 'lndtrace top'", "and %zu more, of %zu",
		       worst->in_trouble - MOST_NAMED, worst->count);
}

static void report_unread(const struct network *network, const char *check)
{
	report(network, check, CHECKUP_PROBLEM,
	       "mend what kept them from being read, and try again",
	       "cannot tell whether every %s is well, as not all could be read", check);
}

static void check_peers(const struct network *network)
{
	size_t unknown = 0, unwatched = 0, unused = 0;
	struct worst worst = { 0 };

	for (const struct peer *peer = network->host->peers->next; peer; peer = peer->next) {
		struct named_trouble offered = { .trouble = peer_trouble(network->model, peer) };

		worst.count += peer->kernel.moment || offered.trouble.rank;
		unknown += peer->kernel.moment && !peer->health.known;
		unused += offered.trouble.is_unused;
		unwatched += peer->kernel.busy_since && !peer->kernel.messages_per_second.known;
		if (!offered.trouble.rank)
			continue;
		snprintf(offered.name, sizeof(offered.name), "%s", peer->name.text);
		offer(&worst, &offered);
	}
	report_worst(network, "peer", &worst);
	if (network->host->lacks_peers)
		report_unread(network, "peer");
	else if (unknown)
		report(network, "peer", CHECKUP_NOTE, NULL,
		       "the health of %zu of %zu peer NIs is not known", unknown, worst.count);
	else if (worst.count && !worst.sick && !unused)
		report(network, "peer", CHECKUP_OK, NULL, "every peer NI has full health (%zu)",
		       worst.count);
	if (unwatched && !network->host->sees_stalls)
		report(network, "peer", CHECKUP_NOTE, "give two snapshots, taken 2 s or more apart",
		       "cannot tell whether the sends in flight are stalled");
}

static void check_routes(const struct network *network)
{
	struct worst worst = { 0 };

	for (const struct route *route = network->host->routes; route; route = route->next) {
		struct named_trouble offered = { .trouble = route_trouble(network->model, route) };

		worst.count += route->up.known;
		if (!offered.trouble.rank)
			continue;
		snprintf(offered.name, sizeof(offered.name), "the route to %s through %s is down",
			 net_str(route->net).text, nid_str(route->gateway).text);
		offer(&worst, &offered);
	}
	report_worst(network, "route", &worst);
	if (network->host->lacks_routes)
		report_unread(network, "route");
	else if (worst.count && !worst.in_trouble)
		report(network, "route", CHECKUP_OK, NULL, "every route is up (%zu)", worst.count);
}

static void check_buffers(const struct network *network)
{
	const struct lnet *lnet = &network->host->lnet;
	struct worst worst = { .count = lnet->buffer_count };
	bool is_known = lnet->buffer_count;

	for (size_t i = 0; i < lnet->buffer_count; i++) {
		struct named_trouble offered = { .trouble = buffers_trouble(&lnet->buffers[i]) };

		snprintf(offered.name, sizeof(offered.name), "the pool of %s buffers",
			 buffer_size_name(lnet->buffers[i].size));
		is_known &= lnet->buffers[i].free.known && lnet->buffers[i].min_free.known;
		if (offered.trouble.rank)
			offer(&worst, &offered);
	}
	report_worst(network, "router", &worst);
	if (lnet->forwards.value && !is_known)
		report(network, "router", CHECKUP_NOTE, NULL,
		       "it forwards, but whether it has run out of buffers is not known");
	else if (worst.count && !worst.in_trouble)
		report(network, "router", CHECKUP_OK, NULL,
		       "it forwards, and has never run out of buffers");
}

void checkup_network(const struct model *model, checkup_sink sink, void *context)
{
	for (const struct host *host = model->hosts; host; host = host->next) {
		const struct network network = { model, host, sink, context };

		for (const struct ni *ni = host->nis; ni; ni = ni->next)
			if (ni->in_kernel)
				check_ni(&network, ni);
		check_peers(&network);
		check_routes(&network);
		check_buffers(&network);
	}
}
